// Replication: where a chunk's copies go, and how they are repaired, rebalanced and drained.
// repair-plan.ts decides what to copy, and this file carries the plan out.
import * as z from 'zod';
import { question } from '../../cluster/rpc.ts';
import type { NodeId } from '../../cluster/types.ts';
import { chunkIdSchema } from '../../formats/types.ts';
import type { AbsenceTracker } from './absence-tracker.ts';
import type { Context } from '../context.ts';
import { transferTimeoutMs, type ReplicaTransfer } from './replica-transfer.ts';
import type { Locations } from '../chunks/locations.ts';
import { COPIES_DELAY_MS, lateChunksOf } from './late-copies.ts';
import { COPIES } from './placement.ts';
import { planRepairs, type RepairStep, type Room } from './repair-plan.ts';
import type { CatalogReplica } from '../catalog/catalog-replica.ts';

/** Lets the holders of a new chunk report before it seems short of copies, and batches a burst of changes. */
const PLAN_DELAY_MS = 1000;
/** Catches what no event announces, such as a changed setting. */
const PLAN_EVERY_MS = 60_000;
const SOURCES_MAX = 8;
const RETRY_PC_MS = { first: 2000, most: 10 * 60_000 };

/** Answers with the PCs that confirmed a copy, or null if the PC that was asked has no good one. */
const repair = question(
  'chunks/repair',
  z.object({ id: chunkIdSchema, to: z.array(z.string()).max(COPIES), leave: z.boolean() }),
  z.array(z.string()).nullable(),
);

export interface RepairParts {
  context: Context;
  replica: CatalogReplica;
  locations: Locations;
  absences: AbsenceTracker;
  transfer: ReplicaTransfer;
  holdsHere(this: void, id: string): boolean;
}

/**
 * The master plans, and the holders copy. A step from a stale or second master does no harm: it makes a spare
 * copy, or drops one after three others have vouched. Each source sends one chunk at a time.
 */
export class Repair {
  readonly #parts: RepairParts;
  readonly #plan: () => void;
  #queues = new Map<NodeId, RepairStep[]>();
  readonly #busySources = new Set<NodeId>();
  readonly #busyChunks = new Set<string>();
  /** PCs that failed to take a copy are passed over, for twice as long if they soon fail again. */
  readonly #backoffs = new Map<NodeId, { until: number; forMs: number }>();
  /** Chunks that are not to be copied yet. */
  #delays: { ids: string[]; until: number }[] = [];
  #turn = 0;
  #stopTimer = (): void => {};

  constructor(parts: RepairParts) {
    this.#parts = parts;
    const { context, replica, locations, transfer, holdsHere } = parts;
    const plan = context.debounced('planning repairs', PLAN_DELAY_MS, () => this.#planNow());
    this.#plan = () => (context.isMaster ? plan() : this.#queues.clear());
    context.answer(repair, async ({ id, to, leave }) => {
      const confirmed = await (leave ? transfer.leave(id, to) : transfer.share(id, to));
      return confirmed.length > 0 || holdsHere(id) ? confirmed : null;
    });
    context.onView(() => {
      for (const node of this.#backoffs.keys()) if (!context.isOnline(node)) this.#backoffs.delete(node);
      this.#plan();
    });
    replica.onEntry((entry) => {
      if (entry.kind === 'deletion') this.#backoffs.clear();
      const ids = context.isMaster ? lateChunksOf(entry) : [];
      if (ids.length > 0) this.#delays.push({ ids, until: context.runtime.now() + COPIES_DELAY_MS });
      this.#plan();
    });
    locations.onChange((ids) => {
      if (ids.length === 0 || ids.some((id) => replica.index.chunk(id))) this.#plan();
    });
    this.#plan();
  }

  #planNow(): void {
    const { context, replica, locations, absences } = this.#parts;
    const { index } = replica;
    this.#stopTimer();
    if (!context.isMaster) return;
    if (context.cluster.view().searching) return this.#plan();

    this.#delays = this.#delays.filter(({ until }) => until > context.runtime.now());
    const delayed = new Set(this.#delays.flatMap(({ ids }) => ids));
    const waitsMs = [...this.#backoffs.values(), ...this.#delays].map(
      ({ until }) => until - context.runtime.now(),
    );
    const graces = new Map<NodeId, number>();
    const counts = (node: NodeId): boolean => {
      if (!graces.has(node)) graces.set(node, absences.graceMs(node));
      return graces.get(node)! > 0;
    };
    const chunks = Array.from(index.neededChunks(), ({ id, bytes }) => ({
      id,
      bytes,
      holders: locations.holders(id),
      homes: index.homes(id),
    }));
    const steps = planRepairs(chunks, this.#room(counts)).filter(
      ({ id }) => !this.#busyChunks.has(id) && !delayed.has(id),
    );
    this.#queues = Map.groupBy(steps, ({ from }) => from);
    const nextMs = Math.min(PLAN_EVERY_MS, ...[...waitsMs, ...graces.values()].filter((ms) => ms > 0));
    this.#stopTimer = context.after(nextMs, this.#plan);
    this.#dispatch();
  }

  #room(counts: Room['counts']): Room {
    const { context, replica, absences } = this.#parts;
    const pcs = context.cluster.view().members.map(({ id, hardware, alwaysOn, online, diskLow }) => ({
      id,
      hardware,
      alwaysOn,
      online,
      draining: replica.index.isDraining(id),
      accepts: !diskLow && context.runtime.now() >= (this.#backoffs.get(id)?.until ?? 0),
      settled: absences.presentMs(id) >= context.limits().repairAfterMs,
    }));
    return {
      pcs,
      counts,
      idle: !replica.index.hasRunningJobs,
      night: absences.isNight,
      turn: this.#turn++,
    };
  }

  #backOff(node: NodeId): void {
    const { context } = this.#parts;
    const now = context.runtime.now();
    const last = this.#backoffs.get(node);
    if (!context.isOnline(node) || (last && now < last.until)) return;
    const isAgain = last && now - last.until < 2 * PLAN_EVERY_MS;
    const forMs = isAgain ? Math.min(2 * last.forMs, RETRY_PC_MS.most) : RETRY_PC_MS.first;
    this.#backoffs.set(node, { until: now + forMs, forMs });
  }

  #dispatch(): void {
    for (const [source, queue] of this.#queues) {
      if (this.#busySources.size === SOURCES_MAX) return;
      const step = this.#busySources.has(source) ? undefined : queue.shift();
      if (step) this.#parts.context.background('repairing', this.#runStep(step));
    }
  }

  async #runStep({ id, bytes, from, to, leave }: RepairStep): Promise<void> {
    const { context, replica } = this.#parts;
    const { runtime } = context;
    const startedAt = runtime.now();
    this.#busySources.add(from);
    this.#busyChunks.add(id);
    try {
      const timeoutMs = 2 * transferTimeoutMs(bytes);
      const confirmed = await context.ask(from, repair, { id, to, leave }, timeoutMs).catch(() => null);
      const failed = confirmed ? to.find((node) => !confirmed.includes(node)) : undefined;
      runtime.log.debug({ chunk: id, from, to, leave, confirmed }, 'repaired');
      if (failed !== undefined) this.#backOff(failed);
      if (failed !== undefined || !confirmed) this.#queues.delete(from);
      // A running job gets at least half of the source's disk and link.
      if (replica.index.hasRunningJobs) await context.sleep(runtime.now() - startedAt);
    } finally {
      this.#busySources.delete(from);
      this.#busyChunks.delete(id);
    }
    this.#plan();
    this.#dispatch();
  }
}
