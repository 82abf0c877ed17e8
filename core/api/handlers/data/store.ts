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
import { granteesCalled, share as shareWith } from '../access/sharing.ts';
import { refresh } from './lookup.ts';
import { addChecked, inTurn } from './pending-entries.ts';
import { totals } from './summaries.ts';
import { appending, earlierUnder, replacing, requireFit, type Existing } from './versions.ts';
import { Allowance } from '../people/quota.ts';

/** Enough to keep the disks and the wire busy while the next chunk is cut. */
const CHUNKS_IN_FLIGHT_MAX = 5;

type Produce = (
  folder: string,
  onChunk: (chunk: SealedChunk) => Promise<void>,
  signal: AbortSignal,
  /** The dataset that the chunks will be appended to. */
  extended?: Dataset,
) => Promise<Dataset['contents']>;

export interface Storing extends Pick<WriterOptions, 'copiesLater'> {
  /** Who may read it besides its owner: those named in `share`, or whoever may read `cutFrom`. */
  share?: string[];
  cutFrom?: string;
  existing?: Existing;
  isFormatChosen?: boolean;
}

/** Stores the chunks that `produce` makes, and resolves once they and their catalog entry are acknowledged. */
export async function storeDataset(
  services: NodeServices,
  name: string | null,
  caller: Caller,
  produce: Produce,
  { share, cutFrom, existing, isFormatChosen, copiesLater }: Storing = {},
): Promise<Stored> {
  const { catalog, runtime } = services;
  const findEarlier = async (): Promise<Dataset | undefined> => {
    if (name === null) return undefined;
    await refresh(catalog, caller.signal);
    return earlierUnder(catalog, name, caller.person, existing);
  };
  const first = name === null ? undefined : await inTurn(catalog, name, findEarlier);
  const [toExtend, toReplace] = existing === 'append' ? [first, undefined] : [undefined, first];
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
    allowance?.take(chunk.bytes, toReplace);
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
  const contents = await produce(folder.path, onChunk, signal, toExtend).catch((error) =>
    failed.abort(error),
  );
  await Promise.all(inFlight);
  if (!contents || signal.aborted) throw signal.reason;
  const confirmed = await writer.confirm(homes, signal);

  const enter = async (): Promise<{ entryCopies: number; earlier?: Dataset }> => {
    // Somebody else may have taken the name, or replaced the dataset, during a long upload.
    const earlier = await findEarlier();
    const extended = existing === 'append' ? earlier : undefined;
    if (extended) {
      requireFit(name!, extended.contents, contents);
    }
    // A result may have taken the room during a long upload.
    allowance?.take(0, extended ? undefined : earlier);
    const entryCopies = await addChecked(catalog, {
      kind: 'dataset',
      id,
      at: runtime.wallClock(),
      name,
      owner: caller.person,
      sharedWith,
      ...(cutFrom && { cutFrom }),
      ...(name !== null && isFormatChosen && { isFormatChosen }),
      ...(earlier && (extended ? appending(catalog, earlier) : replacing(catalog, earlier, sharedWith))),
      contents,
      homes: confirmed,
    });
    return { entryCopies, earlier };
  };
  const { entryCopies, earlier } = await inTurn(catalog, name ?? id, enter);
  // Taking a replacement back would leave nothing under the name.
  if (!earlier || existing === 'append')
    await allowance?.confirm({ id: runtime.newId(), at: runtime.wallClock() });
  const extended = existing === 'append' ? earlier : undefined;
  if (extended && share) await shareWith(services, extended.id, share);
  const copies = Object.values(confirmed).reduce(
    (fewest, holders) => Math.min(fewest, holders.length),
    entryCopies,
  );
  return { dataset: extended?.id ?? id, files: contents.files, ...totals(contents.chunks), copies };
}
