import * as z from 'zod';
import { question } from '../../cluster/rpc.ts';
import type { Member, NodeId } from '../../cluster/types.ts';
import type { CatalogSync } from '../catalog/catalog-sync.ts';
import { drainKey } from '../catalog/setting-keys.ts';
import type { Context } from '../context.ts';
import type { Copies } from '../chunks/copies.ts';
import type { ReplicaTransfer } from './replica-transfer.ts';
import type { Locations } from '../chunks/locations.ts';
import { chooseHolders, COPIES } from './placement.ts';
import type { Copy } from '../ports.ts';
import { chooseNewHolders } from './repair-plan.ts';
import type { CatalogReplica } from '../catalog/catalog-replica.ts';

const LOCATE_BATCH = 64;

const drainStateSchema = z.object({
  chunksLeft: z.int(),
  bytesLeft: z.number(),
  /** How many other PCs each chunk goes to: three, or as many as are on. */
  copies: z.int(),
  done: z.boolean(),
  obstacle: z.enum(['no-other-pc', 'no-room']).nullable(),
});
export type DrainState = z.infer<typeof drainStateSchema>;
export const drainState = question('chunks/drain-state', z.null(), drainStateSchema);

export interface DrainParts {
  context: Context;
  replica: CatalogReplica;
  sync: CatalogSync;
  copies: Copies;
  locations: Locations;
  transfer: ReplicaTransfer;
}

/**
 * Moves copies off this PC: all of them while it is being drained, and otherwise enough to be back within its
 * disk limits. With fewer than three other PCs a copy is given to each, and also stays here.
 */
export class Drain {
  readonly #parts: DrainParts;
  /** Copies that stay here for lack of three other PCs, and that every other PC that is on has verified. */
  readonly #shared = new Set<string>();
  #othersKey = '';
  #isCatalogShared = false;
  #lacksRoom = false;

  constructor(parts: DrainParts) {
    this.#parts = parts;
    const { context, replica, copies } = parts;
    const work = context.debounced('moving copies away', 0, () => this.#work());
    const whileDraining = (): void => {
      if (!this.#isDraining) return;
      this.#reset();
      work();
    };
    replica.onEntry((entry) => {
      if (entry.kind === 'setting' && entry.key === drainKey(context.self)) this.#reset('');
      whileDraining();
    });
    copies.onChange((id) => {
      this.#shared.delete(id);
      whileDraining();
    });
    context.onView(whileDraining);
    context.onTick(() => this.#mustShed() && work());
    context.answer(drainState, () => this.#state());
    whileDraining();
  }

  get #isDraining(): boolean {
    return this.#parts.replica.index.isDraining(this.#parts.context.self);
  }

  /** A job's temporary files may dip below the floor for a while, which is no reason to move anything. */
  #mustShed(): boolean {
    const { copies, replica } = this.#parts;
    if (this.#isDraining || copies.roomUnderCap() < 0) return true;
    return !replica.index.hasRunningJobs && copies.usage().chunks > 0 && copies.roomAboveFloor() < 0;
  }

  #others(): Member[] {
    const { context, replica } = this.#parts;
    return context.online().filter(({ id }) => id !== context.self && !replica.index.isDraining(id));
  }

  /** Forgets what has been verified when the set of other PCs changes. */
  #reset(
    othersKey = this.#others()
      .map(({ id, boot }) => id + boot)
      .sort()
      .join(),
  ): void {
    if (othersKey === this.#othersKey) return;
    this.#othersKey = othersKey;
    this.#shared.clear();
    this.#isCatalogShared = this.#lacksRoom = false;
  }

  #left(): Copy[] {
    const { copies, replica } = this.#parts;
    const isNeeded = ({ id, owners }: Copy): boolean => replica.index.liveOwners(id, owners).length > 0;
    return copies.all().filter((copy) => !this.#shared.has(copy.id) && isNeeded(copy));
  }

  #state(): DrainState {
    this.#reset();
    const left = this.#left();
    const copies = Math.min(COPIES, this.#others().length);
    return {
      chunksLeft: left.length,
      bytesLeft: left.reduce((sum, { fileBytes }) => sum + fileBytes, 0),
      copies,
      done: this.#isDraining && this.#isCatalogShared && left.length === 0,
      obstacle: copies === 0 ? 'no-other-pc' : this.#lacksRoom && left.length > 0 ? 'no-room' : null,
    };
  }

  async #work(): Promise<void> {
    const { locations, sync } = this.#parts;
    this.#reset();
    const othersKey = this.#othersKey;
    const others = this.#others();
    const takers = new Set(others.filter(({ diskLow }) => !diskLow));
    if (others.length === 0 || (!this.#isDraining && (others.length < COPIES || takers.size === 0))) return;
    const goOn = (): boolean => this.#mustShed() && othersKey === this.#othersKey;

    const left = this.#left().sort((a, b) => b.fileBytes - a.fileBytes);
    for (let start = 0; start < left.length && goOn(); start += LOCATE_BATCH) {
      const ids = left.slice(start, start + LOCATE_BATCH).map(({ id }) => id);
      for (const [id, holders] of await locations.locate(ids)) {
        if (!goOn()) return;
        const isSafe = await this.#moveAway(id, holders, others, takers);
        if (isSafe && others.length < COPIES && goOn()) this.#shared.add(id);
      }
    }
    if (!this.#isDraining || !goOn()) return;
    await Promise.all(chooseHolders([], others).map(({ id }) => sync.reconcile(id)));
    this.#isCatalogShared = goOn();
  }

  /** A PC that fails to take a copy leaves `takers`, and another is tried. The next tick starts afresh. */
  async #moveAway(id: string, holders: NodeId[], others: Member[], takers: Set<Member>): Promise<boolean> {
    const { copies, transfer } = this.#parts;
    let staying = chooseHolders(
      [],
      others.filter((pc) => holders.includes(pc.id)),
    );
    for (;;) {
      const targets = [...staying, ...chooseNewHolders(staying, [...takers])];
      this.#lacksRoom = targets.length < Math.min(COPIES, others.length);
      if (this.#lacksRoom) return false;
      const confirmed = await transfer.leave(
        id,
        targets.map((pc) => pc.id),
      );
      const failed = targets.find((pc) => !confirmed.includes(pc.id));
      if (!failed) return true;
      if (!copies.get(id)) return false;
      takers.delete(failed);
      staying = targets.filter((pc) => confirmed.includes(pc.id));
    }
  }
}
