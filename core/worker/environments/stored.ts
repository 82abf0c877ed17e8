import prettyBytes from 'pretty-bytes';
import { UserError } from '../../errors.ts';
import type { Environment } from '../../job/environments/types.ts';
import type { Dataset } from '../../storage/catalog/entries.ts';
import type { Catalog } from '../../storage/types.ts';

export type EnvironmentDataset = Dataset & { contents: { environment: Environment } };

export const environmentGone = (): UserError =>
  new UserError(
    'environment-gone',
    "The job's packages are no longer stored. Start it again from its files.",
  );

export function noRoom(roomBytes: number): UserError {
  const freeBytes = Math.max(0, roomBytes);
  const message = `The job's packages need more than the ${prettyBytes(freeBytes)} that the PC can spare. Free some disk space, or raise its diskCap setting.`;
  return new UserError('environment-no-room', message, { freeBytes });
}

/** Also finds a deleted environment, which a job that has not ended may still use. */
export function storedEnvironment(catalog: Pick<Catalog, 'dataset'>, id: string): EnvironmentDataset {
  const dataset = catalog.dataset(id);
  if (!dataset?.contents.environment) throw environmentGone();
  return dataset as EnvironmentDataset;
}

export function requireStored(catalog: Catalog, id: string): EnvironmentDataset {
  if (!catalog.isKept(id)) throw environmentGone();
  return storedEnvironment(catalog, id);
}
