import { mkdtempDisposable } from 'node:fs/promises';
import { join } from 'node:path';
import type { NodeId } from '../../../cluster/types.ts';
import type { SealedChunk } from '../../../formats/types.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import { startedOnlyOn } from '../../../storage/replication/late-copies.ts';
import type { WriterOptions } from '../../../storage/types.ts';
import type { Stored } from '../../contract/calls.ts';
import type { Caller } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { granteesCalled } from '../access/sharing.ts';
import { refresh, requireFreeName } from './lookup.ts';
import { addChecked } from './pending-entries.ts';
import { totals } from './summaries.ts';
import { Allowance } from '../people/quota.ts';

/** Enough to keep the disks and the wire busy while the next chunk is cut. */
const CHUNKS_IN_FLIGHT_MAX = 5;

type Produce = (
  folder: string,
  onChunk: (chunk: SealedChunk) => Promise<void>,
  signal: AbortSignal,
) => Promise<Dataset['contents']>;

/** Who may read a new dataset besides its owner: those named in `share`, or whoever may read `cutFrom`. */
export interface Readers {
  share?: string[];
  cutFrom?: string;
}

/** Stores the chunks that `produce` makes, and resolves once they and their catalog entry are acknowledged. */
export async function storeDataset(
  services: NodeServices,
  name: string | null,
  caller: Caller,
  produce: Produce,
  { share, cutFrom, copiesLater }: Readers & Pick<WriterOptions, 'copiesLater'> = {},
): Promise<Stored> {
  const { catalog, runtime } = services;
  if (name !== null) {
    await refresh(catalog, caller.signal);
    requireFreeName(catalog, name, caller.person);
  }
  const sharedWith = granteesCalled(catalog, share);
  const id = runtime.newId();
  await using folder = await mkdtempDisposable(join(services.scratchFolder, 'import-'));
  const isOfLateInput =
    cutFrom !== undefined && startedOnlyOn(catalog.dataset(cutFrom), services.cluster.view().self);
  using writer = services.storage.openWriter(id, {
    pending: true,
    unconfirmed: true,
    copiesLater: name === null && (copiesLater || isOfLateInput),
  });
  using allowance = cutFrom ? undefined : new Allowance(catalog, caller, id);
  const failed = new AbortController();
  const signal = AbortSignal.any([caller.signal, failed.signal]);
  const homes: Record<string, NodeId[]> = {};
  const inFlight = new Set<Promise<void>>();
  const onChunk = async (chunk: SealedChunk): Promise<void> => {
    allowance?.take(chunk.bytes);
    const adding: Promise<void> = writer
      .add(chunk, signal)
      .then(
        (holders) => void (homes[chunk.id] = holders),
        (error) => failed.abort(error),
      )
      .finally(() => inFlight.delete(adding));
    inFlight.add(adding);
    if (inFlight.size >= CHUNKS_IN_FLIGHT_MAX) await Promise.race(inFlight);
    signal.throwIfAborted();
  };
  const contents = await produce(folder.path, onChunk, signal).catch((error) => failed.abort(error));
  await Promise.all(inFlight);
  if (!contents || signal.aborted) throw signal.reason;
  const confirmed = await writer.confirm(homes, signal);

  // Somebody else may have taken the name during a long upload.
  if (name !== null) {
    await refresh(catalog, caller.signal);
    requireFreeName(catalog, name, caller.person);
  }
  // A result may have taken the room during a long upload.
  allowance?.take(0);
  const entryCopies = await addChecked(catalog, {
    kind: 'dataset',
    id,
    at: runtime.wallClock(),
    name,
    owner: caller.person,
    sharedWith,
    ...(cutFrom && { cutFrom }),
    contents,
    homes: confirmed,
  });
  await allowance?.confirm({ id: runtime.newId(), at: runtime.wallClock() });
  const copies = Object.values(confirmed).reduce(
    (fewest, holders) => Math.min(fewest, holders.length),
    entryCopies,
  );
  return { dataset: id, files: contents.files, ...totals(contents.chunks), copies };
}
