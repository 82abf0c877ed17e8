// The master's I/O: it feeds events to the state machine in ../machine, carries out its orders and writes
// jobs' outcomes.
import { answer } from '../../cluster/rpc.ts';
import type { NodeId, View } from '../../cluster/types.ts';
import type { Stop } from '../../runtime.ts';
import type { Entry, JobEntry } from '../../storage/catalog/entries.ts';
import { activityOf } from '../machine/activity.ts';
import { ReliableChannel, type Frame } from '../reliable-channel.ts';
import { serveHistories } from './live-history.ts';
import { writeOutcome } from './outcome.ts';
import {
  activityTopic,
  cancelQuestion,
  orders,
  progressTopic,
  reports,
  unlinked,
  WATCH_LEASE_MS,
  watchTopic,
  type MasterOrder,
  type WorkerReport,
  type JobHistory,
} from '../protocol.ts';
import { apply, createSchedule, decide, type ScheduleEvent } from '../machine/schedule.ts';
import type { ScheduleEffect, Schedule } from '../machine/state.ts';
import { readSubmission, type Unreadable } from '../submission.ts';
import type { SchedulingPorts } from '../types.ts';
import { historyOf } from '../machine/conclusion.ts';
import { runsResult } from '../machine/runs.ts';
import { bytesIn } from '../../storage/catalog/catalog-index.ts';

const CHECK_CHANNELS_EVERY_MS = 2000;
/** Closes the channel of a worker that still sends heartbeats but acknowledges no orders. */
const SILENCE_MS_MAX = 15_000;
const PUBLISH_EVERY_MS = 80;
/** With many jobs and many watchers the activity is sent less often. */
const PUBLISH_MS_PER_JOB_SENT = 0.25;
const HOLDERS_EVERY_MS = 250;

export class Master implements Disposable {
  readonly #ports: SchedulingPorts;
  readonly #schedule: Schedule;
  readonly #channels = new Map<
    NodeId,
    { channel: ReliableChannel<MasterOrder, WorkerReport>; boot: string }
  >();
  readonly #unreadable = new Map<string, Unreadable>();
  /** Jobs whose outcome is being written. */
  readonly #concluding = new Map<string, JobHistory>();
  /** When each watcher's lease ends. */
  readonly #watchers = new Map<NodeId, number>();
  readonly #stops: Stop[];
  readonly #timers = new Map<'decide' | 'publish' | 'holders', { at: number; stop: Stop }>();
  readonly #lifetime: AbortSignal;
  #publishedAt = -Infinity;
  #resumed = false;
  #deciding = false;
  #closed = false;

  /** An outcome is still written after this node steps down, until `lifetime` aborts. */
  constructor(ports: SchedulingPorts, lifetime: AbortSignal) {
    const { cluster, catalog, storage, runtime } = ports;
    this.#ports = ports;
    this.#lifetime = lifetime;
    this.#schedule = createSchedule({
      now: runtime.now(),
      term: runtime.newId().slice(0, 8),
      self: cluster.view().self,
      holders: (id) => storage.holders(id),
      storedBytes: (person) => bytesIn(ports.catalog.storedBy(person)),
    });
    this.#stops = [
      cluster.on(reports.topic, (frame, from) => this.#receive(frame, from)),
      cluster.on(progressTopic, (progress, from) => this.#apply({ type: 'progress', from, progress })),
      cluster.on(unlinked, ({ role, link: channelId }, from) => {
        if (role === 'worker' && channelId === this.#channels.get(from)?.channel.id)
          this.#disconnect(from, false);
      }),
      cluster.on(watchTopic, (_, from) => {
        this.#watchers.set(from, runtime.now() + WATCH_LEASE_MS);
        this.#publishSoon();
      }),
      serveHistories(ports, (id) => {
        const job = this.#schedule.jobs.get(id);
        if (!job) return this.#concluding.get(id);
        return { ...historyOf(job), ...(job.runs && { runs: runsResult(job).contents }) };
      }),
      answer(cluster, cancelQuestion, (job) => {
        this.#apply({ type: 'cancel', job });
        return null;
      }),
      catalog.onEntry((entry) => this.#entered(entry)),
      storage.onHoldersChange(() => {
        if (this.#schedule.jobs.size === 0) return;
        this.#at('holders', runtime.now() + HOLDERS_EVERY_MS, () => this.#apply({ type: 'holders-changed' }));
      }),
      runtime.every(CHECK_CHANNELS_EVERY_MS, () => this.#checkChannels()),
    ];
    this.viewChanged(cluster.view());
    this.#checkChannels();
  }

  viewChanged(view: View): void {
    this.#apply({ type: 'view', view });
    for (const [node, { boot }] of this.#channels) {
      const member = this.#schedule.members.get(node);
      if (!member?.online || member.boot !== boot) this.#disconnect(node, true);
    }
    // A node that has just restarted is its own master for a moment, and should not redo the room's work.
    if (this.#resumed || view.searching) return;
    this.#resumed = true;
    for (const entry of this.#ports.catalog.runningJobs()) this.#submit(entry);
  }

  [Symbol.dispose](): void {
    this.#closed = true;
    for (const stop of this.#stops) stop();
    for (const { stop } of this.#timers.values()) stop();
    for (const { channel } of this.#channels.values()) channel[Symbol.dispose]();
  }

  #apply(event: ScheduleEvent): void {
    if (this.#closed) return;
    apply(this.#schedule, event, this.#ports.runtime.now());
    if (this.#deciding) return;
    this.#deciding = true;
    void Promise.resolve().then(() => this.#decide());
  }

  #decide(): void {
    this.#deciding = false;
    if (this.#closed) return;
    for (const effect of decide(this.#schedule, this.#ports.runtime.now())) {
      if (effect.type === 'order') this.#channels.get(effect.to)?.channel.send(effect.order);
      else void this.#conclude(effect);
    }
    this.#at('decide', this.#schedule.wakeAt, () => this.#decide());
    this.#publishSoon();
  }

  /** Each timer keeps the earliest time that it is given. */
  #at(name: 'decide' | 'publish' | 'holders', at: number, action: () => void): void {
    const { runtime } = this.#ports;
    const timer = this.#timers.get(name);
    if (at >= (timer?.at ?? Infinity)) return;
    timer?.stop();
    const stop = runtime.after(Math.max(0, Math.ceil(at - runtime.now())), () => {
      this.#timers.delete(name);
      action();
    });
    this.#timers.set(name, { at, stop });
  }

  #publishSoon(): void {
    if (this.#watchers.size === 0) return;
    const everyMs =
      PUBLISH_EVERY_MS + this.#watchers.size * this.#schedule.jobs.size * PUBLISH_MS_PER_JOB_SENT;
    this.#at('publish', this.#publishedAt + everyMs, () => {
      this.#publishedAt = this.#ports.runtime.now();
      const activity = activityOf(this.#schedule, this.#unreadable);
      for (const [watcher, until] of this.#watchers) {
        if (until < this.#publishedAt) this.#watchers.delete(watcher);
        else this.#ports.cluster.send(watcher, activityTopic, activity);
      }
    });
  }

  #receive(frame: Frame, from: NodeId): void {
    const member = this.#schedule.members.get(from);
    if (!member?.online) return;
    let channel = this.#channels.get(from)?.channel;
    if (!channel?.owns(frame)) {
      if (frame.to !== null)
        return this.#ports.cluster.send(from, unlinked, { role: 'master', link: frame.from });
      this.#disconnect(from, false);
      channel = new ReliableChannel(this.#ports, from, orders, reports);
      this.#channels.set(from, { channel, boot: member.boot });
    }
    for (const report of channel.receive(frame)) {
      if ('job' in report && this.#hasEnded(report.job)) continue;
      this.#apply({ type: 'report', from, report });
    }
  }

  #hasEnded(job: string): boolean {
    return !this.#schedule.jobs.has(job) && (this.#concluding.has(job) || this.#ports.catalog.hasEnded(job));
  }

  #disconnect(node: NodeId, died: boolean): void {
    const connection = this.#channels.get(node);
    if (!connection) return;
    connection.channel[Symbol.dispose]();
    this.#channels.delete(node);
    this.#apply({ type: 'disconnected', node, diedInBoot: died ? connection.boot : null });
    // Orders decided for the old channel must not go out on the next one.
    this.#schedule.effects = this.#schedule.effects.filter(
      (effect) => effect.type !== 'order' || effect.to !== node,
    );
  }

  #checkChannels(): void {
    for (const { id, online } of this.#schedule.members.values()) {
      const channel = this.#channels.get(id)?.channel;
      if (!channel) {
        if (online) this.#ports.cluster.send(id, unlinked, { role: 'master', link: null });
      } else if (channel.silentMs() > SILENCE_MS_MAX) this.#disconnect(id, false);
      else if (this.#schedule.jobs.size > 0 && channel.silentMs() === 0) channel.send({ type: 'ping' });
    }
  }

  #entered(entry: Entry): void {
    if (entry.kind === 'job') return this.#submit(entry);
    if (entry.kind === 'outcome') this.#apply({ type: 'ended', job: entry.job });
    const { catalog } = this.#ports;
    if (entry.kind === 'forgetting') {
      // This PC was away while they ended and were forgotten, so it will never see their outcomes.
      for (const job of this.#schedule.jobs.keys())
        if (catalog.hasEnded(job)) this.#apply({ type: 'ended', job });
      for (const job of this.#unreadable.keys()) if (catalog.hasEnded(job)) this.#unreadable.delete(job);
    }
    for (const id of this.#unreadable.keys()) this.#submit(catalog.job(id)!);
  }

  #submit(entry: JobEntry): void {
    const isTakenUp = this.#schedule.jobs.has(entry.id) || this.#hasEnded(entry.id);
    const submission = isTakenUp ? undefined : readSubmission(this.#ports.catalog, entry);
    if (typeof submission === 'string') this.#unreadable.set(entry.id, submission);
    else this.#unreadable.delete(entry.id);
    if (typeof submission === 'object') this.#apply({ type: 'submitted', submission });
    else this.#publishSoon();
  }

  async #conclude({ conclusion, history }: Extract<ScheduleEffect, { type: 'conclude' }>): Promise<void> {
    this.#concluding.set(conclusion.job, {
      ...history,
      ...(conclusion.result?.runs && { runs: conclusion.result }),
    });
    const missing = await writeOutcome(this.#ports, conclusion, history, this.#lifetime);
    this.#concluding.delete(conclusion.job);
    if (missing.length > 0) this.#apply({ type: 'result-missing', job: conclusion.job, chunks: missing });
  }
}
