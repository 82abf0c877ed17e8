import { Emitter } from '../runtime.ts';
import type { Context } from './context.ts';
import type { Entry } from './entries.ts';
import { Ledger } from './ledger.ts';
import { SetDigest } from './set-digest.ts';

/** This node's copy of the catalog. An entry shows only once it is synced here, unless the disk is full. */
export class Replica {
  readonly ledger = new Ledger();
  readonly digest = new SetDigest();
  readonly #context: Context;
  readonly #added = new Emitter<Entry>();
  readonly onEntry = this.#added.on;
  /** In the ledger but not on the disk. */
  readonly #unsaved = new Set<Entry>();

  constructor(context: Context) {
    this.#context = context;
    this.#index(context.disk.entries());
    context.onTick(() => this.#unsaved.size > 0 && void this.save([]));
  }

  /** Whether all of these are now synced here. */
  async save(entries: Entry[]): Promise<boolean> {
    const batch = [...this.#unsaved, ...entries.filter(({ id }) => !this.ledger.entries.has(id))];
    try {
      if (batch.length > 0) await this.#context.disk.appendEntries(batch);
    } catch (error) {
      this.#context.runtime.log.warn({ error }, 'could not write to the catalog');
      return false;
    }
    for (const entry of batch) this.#unsaved.delete(entry);
    this.#announce(this.#index(batch));
    return true;
  }

  /** For entries that another PC has, which this one must follow even if it cannot store them. */
  async receive(entries: Entry[]): Promise<boolean> {
    if (await this.save(entries)) return true;
    const fresh = this.#index(entries);
    for (const entry of fresh) this.#unsaved.add(entry);
    this.#announce(fresh);
    return false;
  }

  #index(entries: Entry[]): Entry[] {
    return entries.filter((entry) => {
      if (this.ledger.entries.has(entry.id)) return false;
      this.ledger.add(entry);
      this.digest.add(entry.id);
      return true;
    });
  }

  #announce(entries: Entry[]): void {
    if (this.#context.stopping.aborted) return;
    for (const entry of entries) this.#added.emit(entry);
  }
}
