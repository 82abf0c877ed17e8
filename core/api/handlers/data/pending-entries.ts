// An entry shows in the catalog only once it is synced, so checks such as for a free name also look at those being added.
import type { NewEntry } from '../../../storage/catalog/entries.ts';
import type { Catalog } from '../../../storage/types.ts';

const pendingByCatalog = new WeakMap<Catalog, Set<NewEntry>>();

/** The entries that this PC is still adding. */
export const pendingEntries = (catalog: Catalog): NewEntry[] => [...(pendingByCatalog.get(catalog) ?? [])];

const turnsByCatalog = new WeakMap<Catalog, Map<string, Promise<unknown>>>();

/** Runs `work` once the earlier work with this key has ended, so that it sees the entry which that added. */
export async function inTurn<Value>(
  catalog: Catalog,
  key: string,
  work: () => Promise<Value>,
): Promise<Value> {
  const turns = turnsByCatalog.get(catalog) ?? new Map<string, Promise<unknown>>();
  const turn = (turns.get(key) ?? Promise.resolve()).then(work, work);
  turnsByCatalog.set(catalog, turns.set(key, turn));
  try {
    return await turn;
  } finally {
    if (turns.get(key) === turn) turns.delete(key);
  }
}

/** Call it with no `await` after the entry's checks, so that the second of two conflicting calls sees the first. */
export async function addChecked(catalog: Catalog, entry: NewEntry): Promise<number> {
  const pending = pendingByCatalog.get(catalog) ?? new Set();
  pendingByCatalog.set(catalog, pending.add(entry));
  try {
    return await catalog.add(entry);
  } finally {
    pending.delete(entry);
  }
}
