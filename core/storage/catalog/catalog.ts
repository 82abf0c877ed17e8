// The catalog: a set of immutable entries that every PC keeps, merged by set union, less those that are forgotten.
// This file adds entries. catalog-index.ts says what they mean, and catalog-sync.ts exchanges them.
import type { NodeId } from '../../cluster/types.ts';
import { UserError } from '../../errors.ts';
import type { CatalogSync } from './catalog-sync.ts';
import type { Context } from '../context.ts';
import { entrySchema, type NewEntry, type SettingEntry } from './entries.ts';
import { encodeEntry, type StoredEntry } from './entry-bytes.ts';
import { COPIES } from '../replication/placement.ts';
import type { CatalogReplica } from './catalog-replica.ts';
import type { Catalog } from '../types.ts';

/** How long a deletion that no disk could take waits for the space that it frees. */
const FREEING = { tries: 20, everyMs: 500 };

export function createCatalog(context: Context, replica: CatalogReplica, sync: CatalogSync): Catalog {
  const { index } = replica;
  const { runtime } = context;
  /** The last revision issued for each key, so that the last of several overlapping calls to `set` wins. */
  const issuedRevisions = new Map<string, number>();

  /** Also waits for the master, since other PCs catch up with it before they read. */
  function replicate(entry: StoredEntry, savedHere: boolean, holds = savedHere): Promise<number> {
    let copies = savedHere ? 1 : 0;
    const { master } = context.cluster.view();
    const waiting = new Set<NodeId>(context.online().map(({ id }) => id));
    waiting.delete(context.self);
    return new Promise((resolve) => {
      const check = (): void => {
        if (waiting.size === 0 || (copies >= COPIES && !waiting.has(master!))) resolve(copies);
      };
      for (const peer of waiting) {
        void sync.deliver(peer, entry, holds).then((saved) => {
          waiting.delete(peer);
          if (saved) copies++;
          check();
        });
      }
      check();
    });
  }

  /** With every disk full to the last byte, the chunks must go before the deletion can be written down. */
  async function deleteToMakeRoom(deletion: StoredEntry): Promise<number> {
    for (let tries = 0; tries < FREEING.tries; tries++) {
      const copies = await replicate(deletion, await replica.receive([deletion]), true);
      if (copies > 0) return copies;
      await context.sleep(FREEING.everyMs);
    }
    throw new UserError(
      'deletion-unsaved',
      'The dataset is deleted, but that freed too little space to write the deletion down, so a restart would ' +
        'list it again. Delete a larger dataset, or free some disk space.',
    );
  }

  const readersOf = (ids: string[]): string[] => [...new Set(ids.flatMap((id) => index.activeReaders(id)))];

  async function add(unchecked: NewEntry): Promise<number> {
    const entry = entrySchema.parse(unchecked);
    if (entry.kind === 'deletion') entry.readers = readersOf([entry.target, ...(entry.appends ?? [])]);
    if (entry.kind === 'dataset' && entry.replaces) entry.readers = readersOf(entry.replaces);
    const stored = encodeEntry(entry);
    // Save here first, so that after a crash this disk alone tells whether the entry exists anywhere.
    const savedHere = await replica.save([stored]);
    await context.searched();
    const copies = await replicate(stored, savedHere);
    if (copies === 0) {
      if (entry.kind === 'deletion') return deleteToMakeRoom(stored);
      throw new UserError(
        'all-disks-full',
        'No PC that is on could write to its disk. Free some space on one.',
      );
    }
    if (!savedHere) await replica.receive([stored]);
    return copies;
  }

  function revise(key: string, value: SettingEntry['value']): SettingEntry {
    const revision = Math.max(issuedRevisions.get(key) ?? 0, index.setting(key)?.revision ?? 0) + 1;
    issuedRevisions.set(key, revision);
    return { kind: 'setting', id: runtime.newId(), at: runtime.wallClock(), key, revision, value };
  }

  return {
    add,
    catchUp: (signal) => context.withMaster((master) => sync.reconcile(master, signal), signal),
    onEntry: replica.onEntry,
    datasets: () => index.datasets(),
    dataset: (id) => index.dataset(id),
    current: (id) => index.current(id),
    membersOf: (id) => index.membersOf(id),
    unionStarting: (members, sources) => index.unionStarting(members, sources),
    typedForms: (id) => index.typedForms(id),
    isKept: (id) => index.isKept(id),
    datasetsHolding: (id) => index.datasetsHolding(id),
    grantees: (id) => index.grantees(id),
    shareChanges: (id) => index.shareChanges(id),
    storedBy: (personId) => index.storedBy(personId),
    jobs: () => index.jobs(),
    runningJobs: () => index.runningJobs(),
    hasEnded: (id) => index.hasEnded(id),
    isForgotten: (id) => index.isForgotten(id),
    job: (id) => index.job(id),
    outcome: (id) => index.outcome(id),
    setting: (key) => index.setting(key)?.value,
    settings: (prefix) => index.settings(prefix),
    revise,
    async set(key, value) {
      await add(revise(key, value));
    },
  };
}
