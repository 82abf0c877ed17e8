import { Emitter } from '../../runtime.ts';
import type { Context } from '../context.ts';
import type { Entry } from './entries.ts';
import { parseEntry, type StoredEntry } from './entry-bytes.ts';
import { CatalogIndex } from './catalog-index.ts';
import { heldIds } from './forgetting.ts';
import { SetDigest } from './set-digest.ts';

/** This node's copy of the catalog. An entry shows only once it is synced here, unless the disk is full. */
export class CatalogReplica {
  readonly index = new CatalogIndex();
  readonly digest = new SetDigest();
  readonly #context: Context;
  readonly #stored = new Map<string, StoredEntry>();
  readonly #added = new Emitter<Entry>();
  /** Gives only the entries that this version understands. */
  readonly onEntry = this.#added.on;
  /** Entries that are in the index, but that a full disk refused. */
  readonly #unsaved = new Map<string, StoredEntry>();
  /** Entries that have left the index, and are still on the disk. */
  readonly #unerased = new Set<string>();
  /** As `heldIds` gives them, until the next entry comes. */
  #held: Set<string> | undefined;

  constructor(context: Context) {
    this.#context = context;
    this.#addToIndex(context.disk.entries());
    context.onTick(() => this.#erase());
    context.onTick(() => this.#unsaved.size > 0 && void this.save([...this.#unsaved.values()]));
  }

  /** As its author wrote it, whether or not this version understands it. */
  stored(id: string): StoredEntry | undefined {
    return this.#stored.get(id);
  }

  /** False for an entry that is here, or that has left the catalog for good. */
  wants(id: string): boolean {
    return !this.#stored.has(id) && !this.#hasLeft(id);
  }

  /** Whether all of these are now synced here. */
  async save(entries: StoredEntry[]): Promise<boolean> {
    const batch = entries.filter(({ id }) => this.wants(id) || this.#unsaved.has(id));
    for (const { id } of batch) this.#unerased.delete(id);
    // Retry the unsaved entries too. If that fails, write the batch alone, as a deletion may still fit.
    const all = [...new Set([...this.#unsaved.values(), ...batch])];
    if (!(await this.#write(all)) && (all.length === batch.length || !(await this.#write(batch))))
      return false;
    this.#announce(this.#addToIndex(batch));
    return true;
  }

  /** As `save`, for entries that are already in effect elsewhere. They are indexed even if the disk is full. */
  async receive(entries: StoredEntry[]): Promise<boolean> {
    if (await this.save(entries)) return true;
    for (const entry of entries) if (this.wants(entry.id)) this.#unsaved.set(entry.id, entry);
    this.#announce(this.#addToIndex(entries.filter(({ id }) => this.#unsaved.has(id))));
    return false;
  }

  async #write(batch: StoredEntry[]): Promise<boolean> {
    try {
      if (batch.length > 0) await this.#context.disk.appendEntries(batch);
    } catch (error) {
      this.#context.runtime.log.warn({ error }, 'could not write to the catalog');
      return false;
    }
    for (const { id } of batch) this.#unsaved.delete(id);
    return true;
  }

  /** Returns the entries that are new and that this version can read. */
  #addToIndex(entries: StoredEntry[]): Entry[] {
    const added = entries.flatMap((stored) => {
      const { id } = stored;
      if (this.#stored.has(id)) return [];
      this.#stored.set(id, stored);
      this.digest.add(id);
      const { entry, mentions } = parseEntry(stored);
      if (entry) this.index.add(entry);
      else this.#context.runtime.log.info({ entry: id }, 'kept an entry that this version cannot read');
      if (mentions) this.index.addUnknown(id, mentions);
      return entry ?? [];
    });
    this.#held = undefined;
    if (added.some(({ id, kind }) => kind === 'forgetting' || this.index.isGone(id))) this.#removeGone();
    return added.filter(({ id }) => this.#stored.has(id));
  }

  #hasLeft(id: string): boolean {
    return this.index.isGone(id) && !(this.#held ??= heldIds(this.index)).has(id);
  }

  #removeGone(): void {
    const ids = new Set(this.#stored.keys().filter((id) => this.#hasLeft(id)));
    this.#held = undefined;
    if (ids.size === 0) return;
    for (const id of ids) {
      this.#stored.delete(id);
      this.#unsaved.delete(id);
      this.#unerased.add(id);
    }
    this.digest.remove(ids);
    this.index.remove(ids);
    this.#erase();
  }

  /** Waits while a full disk has refused an entry, as that may hold their marks. */
  #erase(): void {
    if (this.#unerased.size === 0 || this.#unsaved.size > 0) return;
    const ids = [...this.#unerased];
    this.#unerased.clear();
    this.#context.disk.removeEntries(ids).catch((error: unknown) => {
      this.#context.runtime.log.debug({ error }, 'could not erase forgotten entries');
      for (const id of ids) if (!this.#stored.has(id)) this.#unerased.add(id);
    });
  }

  #announce(entries: Entry[]): void {
    if (this.#context.stopping.aborted) return;
    for (const entry of entries) {
      try {
        this.#added.emit(entry);
      } catch (error) {
        this.#context.runtime.log.error({ error, entry: entry.id }, 'could not act on an entry');
      }
    }
  }
}
