// An input whose submitter waits for the job starts with one copy, on the submitter's PC. Repair makes the others.
import type { NodeId } from '../../cluster/types.ts';
import type { Dataset, Entry } from '../catalog/entries.ts';

/** A smaller chunk is copied at once, since that costs next to nothing. */
export const LATE_CHUNK_BYTES_MIN = 2 ** 20;
/** Repair waits this long, as a job that ends sooner would only be slowed by the copying. */
export const COPIES_DELAY_MS = 5000;

/** Whether this is data for one job, of which some part was stored on that PC alone. */
export function startedOnlyOn(dataset: Dataset | undefined, node: NodeId): boolean {
  if (dataset?.name !== null) return false;
  return Object.values(dataset.homes).some((homes) => homes.length === 1 && homes[0] === node);
}

/** The chunks of a job's input, or of a typed form, that this entry lists with one copy. */
export function lateChunksOf(entry: Entry): string[] {
  const mayBeLate =
    (entry.kind === 'dataset' && entry.name === null) ||
    (entry.kind === 'outcome' && !!entry.result?.typedFrom);
  return mayBeLate ? Object.keys(entry.homes).filter((id) => entry.homes[id]!.length === 1) : [];
}
