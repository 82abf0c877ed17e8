// How the local API opens the chunks of a dataset that it shows or sends.
import { setTimeout as delay } from 'node:timers/promises';
import { UserError } from '../../../errors.ts';
import type { Chunk, Contents, OpenChunk } from '../../../formats/types.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { ClusterServices } from '../../server/services.ts';

/** Long enough for a failover, after which the new master knows the holders again. */
const RETRY_FOR_MS = 15_000;
const RETRY_MS = 250;
/** A chunk can be damaged on this PC's disk, and once more in the cache. Further failures have another cause. */
const REPORTS_PER_CHUNK_MAX = 2;

/** A chunk that is asked for by its own id has no dataset. */
type Wanted = Pick<Dataset, 'homes'> & Partial<Pick<Dataset, 'id' | 'name'>>;

/** With no `part`, all of them. */
export function chunksOfPart({ chunks, parts }: Contents, part?: number): Chunk[] {
  const before = (index: number): number =>
    (parts?.chunkCounts ?? []).slice(0, index).reduce((sum, count) => sum + count, 0);
  return part === undefined ? chunks : chunks.slice(before(part), before(part + 1));
}

async function unavailableError(
  { storage, cluster }: ClusterServices,
  { homes }: Wanted,
  id: string,
  signal: AbortSignal,
): Promise<UserError> {
  const holders = (await storage.locate([id], signal).catch(() => undefined))?.get(id) ?? [];
  const wanted = new Set([...holders, ...(homes[id] ?? [])]);
  const absent = cluster.view().members.filter((member) => wanted.has(member.id) && !member.online);
  const pcs = new Intl.ListFormat('en', { type: 'disjunction' }).format(absent.map((member) => member.name));
  const advice = pcs ? `Switch on ${pcs}, then try again.` : 'Its copies are lost or damaged.';
  return new UserError('chunk-unavailable', `Part of the data is on no PC that is online. ${advice}`, {
    pcs,
  });
}

/**
 * Opens a dataset's chunks, riding out a failover, and says why when it cannot. By default each copy is verified
 * first, since a stream cannot take back what it has sent.
 */
export function chunksOf(
  services: ClusterServices,
  dataset: Wanted,
  open = services.storage.openInOrder([]),
): OpenChunk {
  const { catalog, runtime } = services;
  return async (id, signal) => {
    for (
      const start = runtime.now();
      runtime.now() - start < RETRY_FOR_MS;
      await delay(RETRY_MS, null, { signal })
    ) {
      try {
        return await open(id, signal);
      } catch (error) {
        if (!(error instanceof UserError) || error.code !== 'chunk-unavailable') throw error;
      }
      if (dataset.id !== undefined && !catalog.isKept(dataset.id)) {
        const name = dataset.name ?? dataset.id;
        throw new UserError('dataset-deleted', `The dataset "${name}" was deleted while it was being read.`, {
          name,
        });
      }
    }
    throw await unavailableError(services, dataset, id, signal);
  };
}

/** Remembers which chunk each lent file is, so that the one which fails its checksum can be reported. */
export class CorruptionReporter {
  readonly open: OpenChunk;
  readonly #services: ClusterServices;
  readonly #idsByPath = new Map<unknown, string>();
  readonly #reports = new Map<string, number>();

  constructor(services: ClusterServices, open: OpenChunk) {
    this.#services = services;
    this.open = async (id, signal) => {
      const loan = await open(id, signal);
      this.#idsByPath.set(loan.path, id);
      return loan;
    };
  }

  /** Starts again with another copy when one is damaged. */
  async read<Value>(work: (open: OpenChunk) => Promise<Value>): Promise<Value> {
    for (;;) {
      try {
        return await work(this.open);
      } catch (error) {
        if (!(await this.#report(error))) throw error;
      }
    }
  }

  /** A damaged copy fails this stream, but is reported so that the next stream gets another. */
  async *stream<Item>(items: AsyncIterable<Item>): AsyncGenerator<Item> {
    try {
      yield* items;
    } catch (error) {
      await this.#report(error);
      throw error;
    }
  }

  /** Reports a damaged copy. True if the error was one, and another copy is worth trying. */
  async #report(error: unknown): Promise<boolean> {
    const isCorrupt = error instanceof UserError && error.code === 'chunk-corrupt';
    const id = isCorrupt ? this.#idsByPath.get(error.detail?.path) : undefined;
    if (id === undefined) return false;
    await this.#services.storage.reportCorrupt(id);
    const reports = (this.#reports.get(id) ?? 0) + 1;
    this.#reports.set(id, reports);
    return reports <= REPORTS_PER_CHUNK_MAX;
  }
}
