// The worker's side of scheduling: it obeys the master's orders, fetches partitions and reports back.
// The tasks themselves run in core/worker, behind the Executor interface.
import { isDeepStrictEqual } from 'node:util';
import { enginesOf, type NodeId } from '../../cluster/types.ts';
import type { Stop } from '../../runtime.ts';
import { drainKey, pauseKey } from '../../storage/catalog/setting-keys.ts';
import { OrderQueue } from './order-queue.ts';
import { JournalReplica } from '../journal/journal-replica.ts';
import { batchesOf } from '../machine/journal.ts';
import { ReliableChannel, type Frame } from '../reliable-channel.ts';
import {
  orders,
  progressTopic,
  reports,
  unlinked,
  type WorkerCapacity,
  type MasterOrder,
  type WorkerReport,
} from '../protocol.ts';
import { Slots } from './slots.ts';
import type { SchedulingPorts } from '../types.ts';

/** Connects this PC's slots and its journal replica to whichever node is the master. */
export class Agent implements Disposable {
  readonly #ports: SchedulingPorts;
  readonly #slots: Slots;
  readonly #orderQueue: OrderQueue;
  readonly #replica: JournalReplica;
  readonly #stops: Stop[];
  #channel: ReliableChannel<WorkerReport, MasterOrder> | undefined;
  /** The id and boot of the master that the channel was opened to. */
  #master = '';
  #capacity: WorkerCapacity;
  #state: 'loading' | 'working' | 'closed' = 'loading';

  constructor(ports: SchedulingPorts) {
    const { cluster, catalog } = ports;
    this.#ports = ports;
    this.#capacity = this.#currentCapacity();
    this.#replica = new JournalReplica(ports);
    this.#slots = new Slots(ports, this.#capacity, {
      report: (report) => this.#channel?.send(report),
      progress: (progress) => this.#channel && cluster.send(this.#channel.peer, progressTopic, progress),
    });
    this.#orderQueue = new OrderQueue(ports, this.#slots);
    this.#stops = [
      cluster.onView(() => this.#refresh()),
      cluster.on(orders.topic, (frame, from) => this.#receive(frame, from)),
      cluster.on(unlinked, ({ role, link: channelId }, from) => {
        if (
          role !== 'master' ||
          from !== this.#channel?.peer ||
          (channelId ?? this.#channel.id) !== this.#channel.id
        )
          return;
        if (this.#channel.otherEnd === null) this.#channel.resend();
        else this.#reconnect(from);
      }),
      catalog.onEntry((entry) => {
        this.#orderQueue.openKnownJobs();
        if (entry.kind === 'setting') this.#refresh();
        if (entry.kind !== 'outcome' && entry.kind !== 'forgetting') return;
        const jobs =
          entry.kind === 'outcome'
            ? [entry.job]
            : [...this.#slots.jobIds(), ...this.#replica.journals.keys()];
        for (const job of jobs.filter((id) => catalog.hasEnded(id))) {
          this.#slots.release(job);
          this.#replica.forget(job);
        }
      }),
    ];
    void Promise.allSettled([this.#replica.load(), this.#slots.heldOutputs.recover()]).then(() => {
      if (this.#state === 'loading') this.#state = 'working';
      this.#refresh();
    });
  }

  [Symbol.dispose](): void {
    this.#state = 'closed';
    for (const stop of this.#stops) stop();
    this.#channel?.[Symbol.dispose]();
    this.#channel = undefined;
    this.#orderQueue[Symbol.dispose]();
    this.#slots[Symbol.dispose]();
    this.#replica[Symbol.dispose]();
  }

  #currentCapacity(): WorkerCapacity {
    const { cluster, catalog } = this.#ports;
    const { self, members } = cluster.view();
    const profile = members.find(({ id }) => id === self)!;
    const { slots, availability, allowsPrograms, platform, hardware } = profile;
    const excused = catalog.setting(drainKey(self)) === true || catalog.setting(pauseKey(self)) === true;
    const own = availability === 'in-use' ? members.filter((member) => member.hardware === hardware) : [];
    return {
      slots,
      availability: excused ? 'paused' : availability,
      allowsPrograms,
      platform,
      engines: enginesOf(profile),
      own: own.map(({ id }) => id),
    };
  }

  #refresh(): void {
    if (this.#state !== 'working') return;
    const capacity = this.#currentCapacity();
    if (!isDeepStrictEqual(capacity, this.#capacity)) {
      this.#capacity = capacity;
      // Send the capacity first, or the master would give this PC the tasks that it is about to stop.
      this.#channel?.send({ type: 'offer', offer: capacity });
    }
    const { self, master, members } = this.#ports.cluster.view();
    const { reason } = members.find(({ id }) => id === self)!;
    // A paused run keeps its memory, so it is stopped when the PC needs that.
    this.#slots.setCapacity(
      capacity,
      capacity.availability === 'in-use' && (reason === 'person' || reason === 'busy'),
    );
    const identity = `${master} ${members.find(({ id }) => id === master)?.boot}`;
    if (identity === this.#master) return;
    this.#master = identity;
    this.#reconnect(master);
  }

  #reconnect(master: NodeId | null): void {
    const old = this.#channel;
    old?.[Symbol.dispose]();
    if (old?.otherEnd && old.peer !== master) {
      this.#ports.cluster.send(old.peer, unlinked, { role: 'worker', link: old.otherEnd });
    }
    this.#channel = undefined;
    this.#orderQueue.forget();
    if (master === null) return;
    const channel = (this.#channel = new ReliableChannel(this.#ports, master, reports, orders));
    channel.send({ type: 'offer', offer: this.#capacity });
    for (const [job, journal] of this.#replica.journals)
      for (const batch of batchesOf(job, [...journal.values()])) channel.send(batch);
    this.#slots.reportAll();
    channel.send({ type: 'joined' });
  }

  #receive(frame: Frame, from: NodeId): void {
    const { cluster, catalog } = this.#ports;
    const channel = this.#channel;
    if (channel?.peer !== from || frame.to !== channel.id) {
      return cluster.send(from, unlinked, { role: 'worker', link: frame.from });
    }
    // A master on an older epoch may have been deposed. One that was not will resend the frame.
    if (frame.epoch < cluster.view().epoch) return;
    if (!channel.owns(frame)) return this.#reconnect(from);
    for (const order of channel.receive(frame)) {
      if (order.type === 'ping') continue;
      if (order.type !== 'facts') this.#orderQueue.receive(order);
      else if (!catalog.hasEnded(order.job)) this.#replica.keep(order.facts);
    }
  }
}
