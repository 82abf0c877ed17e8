import type { Context } from '../context.ts';
import type { CatalogIndex } from '../catalog/catalog-index.ts';
import type { Catalog } from '../types.ts';

const NOTE = 'provisional-owners';
/** After a restart: time to meet the others, who have the entry if this disk was too full for it. */
const RESTART_GRACE_MS = 3000;
/** How long an input that was stored for one job waits for that job. */
const UNUSED_INPUT_MS = 12 * 3_600_000;
const UNUSED_INPUT_AFTER_RESTART_MS = 10 * 60_000;

/**
 * Owners for which this node has stored chunks and has yet to add the entry. Only this node can know that it
 * never will, so it notes them on its disk, and says so in the catalog when it gives up or restarts.
 */
export class PendingUploads {
  readonly #context: Context;
  readonly #index: CatalogIndex;
  readonly #catalog: Catalog;
  readonly #owners: Set<string>;

  constructor(context: Context, index: CatalogIndex, catalog: Catalog) {
    this.#context = context;
    this.#index = index;
    this.#catalog = catalog;
    this.#owners = new Set(context.disk.note(NOTE) as string[] | undefined);
    for (const owner of this.#owners) {
      const settle = async (): Promise<void> => {
        await context.sleep(RESTART_GRACE_MS);
        await catalog.catchUp(context.stopping);
        await this.#settle(owner, UNUSED_INPUT_AFTER_RESTART_MS);
      };
      context.background('clearing an unfinished upload', settle());
    }
  }

  /** Notes the owner on disk, so that its copies can be cleared after a crash. Carries on if the disk is full. */
  async begin(owner: string): Promise<void> {
    const { disk, runtime } = this.#context;
    // Settled owners are removed from the note here, which saves a write for each.
    for (const other of this.#owners) if (this.#isSettled(other)) this.#owners.delete(other);
    this.#owners.add(owner);
    await disk
      .setNote(NOTE, [...this.#owners])
      .catch((error: unknown) => runtime.log.warn({ error }, 'could not note an upload'));
  }

  end(owner: string): void {
    this.#context.background('clearing an unfinished upload', this.#settle(owner, UNUSED_INPUT_MS));
  }

  #isSettled(owner: string): boolean {
    const index = this.#index;
    if (index.isAbandoned(owner)) return true;
    const dataset = index.dataset(owner);
    if (dataset?.contents.typedFrom) return true;
    return !index.isAwaited(owner) && (dataset?.name !== null || index.wasRead(owner));
  }

  async #settle(owner: string, unusedInputMs: number): Promise<void> {
    const { runtime } = this.#context;
    if (!this.#owners.has(owner) || this.#isSettled(owner)) return;
    if (this.#index.entries.has(owner)) await this.#context.sleep(unusedInputMs);
    if (this.#isSettled(owner)) return;
    await this.#catalog.add({
      kind: 'abandonment',
      id: runtime.newId(),
      at: runtime.wallClock(),
      target: owner,
    });
  }
}
