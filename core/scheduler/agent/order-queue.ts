import type { Stop } from '../../runtime.ts';
import type { MasterOrder } from '../protocol.ts';
import type { Slots } from './slots.ts';
import { readSubmission } from '../submission.ts';
import type { SchedulingPorts } from '../types.ts';

/** A job's entries nearly always arrive by themselves, a moment after the master's first order. */
const CATCH_UP_EVERY_MS = 250;

type JobOrder = Exclude<MasterOrder, { type: 'ping' | 'facts' }>;

/** Passes the master's orders to the slots. Those of a job wait until this PC's catalog has the job and its datasets. */
export class OrderQueue implements Disposable {
  readonly #ports: SchedulingPorts;
  readonly #slots: Slots;
  readonly #held = new Map<string, Exclude<JobOrder, { type: 'job' }>[]>();
  readonly #lifetime = new AbortController();
  #stopTimer: Stop | undefined;

  constructor(ports: SchedulingPorts, slots: Slots) {
    this.#ports = ports;
    this.#slots = slots;
  }

  receive(order: JobOrder): void {
    if (order.type === 'job') {
      if (!this.#held.has(order.job)) this.#held.set(order.job, []);
      this.openKnownJobs();
    } else if (this.#held.has(order.job)) this.#held.get(order.job)!.push(order);
    else this.#slots.obey(order);
  }

  openKnownJobs(): void {
    const { catalog } = this.#ports;
    for (const [job, orders] of this.#held) {
      if (!catalog.hasEnded(job)) {
        const entry = catalog.job(job);
        const submission = entry && readSubmission(catalog, entry);
        if (typeof submission !== 'object') continue;
        this.#slots.open(submission);
      }
      this.#held.delete(job);
      for (const order of orders) this.#slots.obey(order);
    }
    this.#catchUpSoon();
  }

  /** Drops the waiting orders, since the master sends fresh ones on a new channel. */
  forget(): void {
    this.#held.clear();
  }

  [Symbol.dispose](): void {
    this.forget();
    this.#lifetime.abort();
    this.#stopTimer?.();
  }

  #catchUpSoon(): void {
    if (this.#held.size === 0) return;
    const { catalog, runtime } = this.#ports;
    this.#stopTimer ??= runtime.after(CATCH_UP_EVERY_MS, async () => {
      // A failure is tried again below.
      if (this.#held.size > 0) await catalog.catchUp(this.#lifetime.signal).catch(() => {});
      this.#stopTimer = undefined;
      this.#catchUpSoon();
    });
  }
}
