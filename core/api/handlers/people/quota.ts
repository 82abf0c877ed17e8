// Holds uploads and new jobs to their owner's quota. The scheduler does so for results, in machine/quotas.ts.
import bytes from 'bytes';
import { UserError } from '../../../errors.ts';
import { bytesIn } from '../../../storage/catalog/catalog-index.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { Catalog } from '../../../storage/types.ts';
import type { Use } from '../../contract/people-calls.ts';
import type { Caller } from '../../server/call-group.ts';
import { refresh } from '../data/lookup.ts';
import { directoryOf } from './directory.ts';

const LARGEST_LISTED = 5;

type Who = Pick<Caller, 'person' | 'admin'>;

export const quotaOf = (catalog: Catalog, { person, admin }: Who): number | null =>
  admin ? null : directoryOf(catalog).quotaOf(person.id);

export const useOf = (catalog: Catalog, who: Who): Use => ({
  usedBytes: bytesIn(catalog.storedBy(who.person.id)),
  quotaBytes: quotaOf(catalog, who),
});

function quotaFull(catalog: Catalog, { person }: Who, quotaBytes: number, lead: string): UserError {
  const stored = catalog.storedBy(person.id);
  const largest = stored
    .map((dataset) => ({ dataset, size: bytesIn([dataset]) }))
    .sort((a, b) => b.size - a.size)
    .slice(0, LARGEST_LISTED);
  const lines = largest.map(({ dataset: { id, name, contents }, size }) => {
    const what = contents.environment
      ? `${id} (packages: labreduce env rm ${id})`
      : (name ?? `${id} (a job's input)`);
    return `\n  ${bytes(size)!.padStart(9)}  ${what}`;
  });
  const usedBytes = bytesIn(stored);
  const advice =
    lines.length === 0
      ? 'Ask an admin for more.'
      : `Ask an admin for more, or delete something with: labreduce rm NAME. The largest are:${lines.join('')}`;
  const named = largest.flatMap(({ dataset, size }) =>
    dataset.name === null || dataset.contents.environment ? [] : `${dataset.name} (${bytes(size)})`,
  );
  return new UserError(
    'quota-full',
    `${lead}: you store ${bytes(usedBytes)} of ${bytes(quotaBytes)}. ${advice}`,
    {
      usedBytes,
      quotaBytes,
      largest: named.join(', ') || null,
    },
  );
}

export function requireQuotaLeft(catalog: Catalog, who: Who): void {
  const quota = quotaOf(catalog, who);
  if (quota !== null && useOf(catalog, who).usedBytes >= quota)
    throw quotaFull(catalog, who, quota, 'Your quota is full');
}

const allowancesByCatalog = new WeakMap<Catalog, Set<Allowance>>();

/** The bytes of one dataset that is being stored. They count against the other uploads of its owner at this node. */
export class Allowance implements Disposable {
  readonly #catalog: Catalog;
  readonly #caller: Caller;
  readonly #dataset: string;
  readonly #all: Set<Allowance>;
  #bytes = 0;

  constructor(catalog: Catalog, caller: Caller, dataset: string) {
    this.#catalog = catalog;
    this.#caller = caller;
    this.#dataset = dataset;
    this.#all = allowancesByCatalog.get(catalog) ?? new Set();
    allowancesByCatalog.set(catalog, this.#all.add(this));
  }

  /** Throws if they do not fit, even without the dataset that this one replaces. */
  take(count: number, replaced?: Dataset): void {
    this.#bytes += count;
    const [catalog, caller] = [this.#catalog, this.#caller];
    const quota = quotaOf(catalog, caller);
    if (quota === null) return;
    let total = useOf(catalog, caller).usedBytes;
    if (replaced && catalog.isKept(replaced.id)) total -= bytesIn([replaced]);
    for (const each of this.#all)
      if (each.#caller.person.id === caller.person.id && !catalog.dataset(each.#dataset))
        total += each.#bytes;
    if (total <= quota) return;
    // The other uploads may fit once this one is out of their way.
    this.#all.delete(this);
    throw quotaFull(catalog, caller, quota, 'This does not fit in your quota');
  }

  /** Call it once the entry is added. If an upload at another PC took the room meanwhile, it takes the dataset back. */
  async confirm(deletion: { id: string; at: number }): Promise<void> {
    const [catalog, caller] = [this.#catalog, this.#caller];
    const quota = quotaOf(catalog, caller);
    if (quota === null) return;
    await refresh(catalog, new AbortController().signal);
    if (useOf(catalog, caller).usedBytes <= quota) return;
    await catalog.add({ kind: 'deletion', ...deletion, target: this.#dataset });
    throw quotaFull(catalog, caller, quota, 'This does not fit in your quota');
  }

  [Symbol.dispose](): void {
    this.#all.delete(this);
  }
}
