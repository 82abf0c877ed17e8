import type { Plan } from '../../engine/types.ts';
import { toProblem } from '../../errors.ts';
import type { Stop } from '../../runtime.ts';
import { acceptsJob } from '../machine/eligible-workers.ts';
import { Fetcher } from './fetcher.ts';
import { StageInputs } from './stage-inputs.ts';
import { HeldOutputs } from './held-outputs.ts';
import { LOG_LENGTH_MAX } from '../machine/journal.ts';
import { endingOf } from '../task-output.ts';
import {
  isTaskOutput,
  type Ending,
  type WorkerCapacity,
  type MasterOrder,
  type Progress,
  type WorkerReport,
  type AttemptSpec,
} from '../protocol.ts';
import type { PlannedJob } from '../submission.ts';
import type { RunnableJob, RunsWork, SchedulingPorts, Work, WorkResult } from '../types.ts';
import { widthOf } from '../machine/state.ts';

interface LocalJob {
  readonly runnable: RunnableJob;
  readonly plan: Plan;
  readonly fetcher: Fetcher;
  readonly stageInputs: StageInputs;
  /** How many more characters of the job's log this PC may send. The master would not keep more. */
  logRoom: number;
  boundaries: Uint8Array[];
  /** Set while its runs are paused. It calls off their move to another PC. */
  stopWaiting?: Stop;
  /** The attempts that are waiting or running. */
  readonly attempts: Map<string, LocalAttempt>;
}

interface LocalAttempt {
  readonly job: LocalJob;
  readonly ticket: AttemptSpec;
  readonly work: Work | RunsWork;
  readonly control: AbortController;
  readonly startedAt: number;
  fraction: number;
  /** What it has logged since the master was last told. */
  log: string;
}

/** Longer than a PC stays in use after somebody has only touched its mouse. */
export const PAUSE_MS_MAX = 10 * 60_000;
const PROGRESS_EVERY_MS = 150;
/** Progress is not acknowledged, so it is also repeated now and then in case the last was lost. */
const PROGRESS_REPEATS_EVERY = 10;

/** Runs this PC's attempts in its slots. They go on when the master changes. */
export class Slots implements Disposable {
  readonly heldOutputs: HeldOutputs;
  readonly #ports: SchedulingPorts;
  readonly #master: { report(report: WorkerReport): void; progress(progress: Progress): void };
  readonly #jobs = new Map<string, LocalJob>();
  /** A stopped attempt keeps its slot until it has really ended, so the next may have to wait a moment. */
  readonly #occupying = new Set<LocalAttempt>();
  readonly #waiting = new Set<LocalAttempt>();
  #capacity: WorkerCapacity;
  #stopProgress: Stop | undefined;

  constructor(
    ports: SchedulingPorts,
    capacity: WorkerCapacity,
    master: { report(report: WorkerReport): void; progress(progress: Progress): void },
  ) {
    this.#ports = ports;
    this.heldOutputs = new HeldOutputs(ports);
    this.#capacity = capacity;
    this.#master = master;
  }

  /**
   * Stops the attempts that no longer fit the capacity, the youngest first. With `mayPause` the PC is expected
   * back soon, and runs are paused for a while instead, as they have no way to save their work.
   */
  setCapacity(capacity: WorkerCapacity, mayPause: boolean): void {
    this.#capacity = capacity;
    for (const job of this.#jobs.values()) {
      const { entry } = job.runnable;
      const givesWay =
        !acceptsJob(capacity, entry) && acceptsJob({ ...capacity, availability: 'free' }, entry);
      this.#setPaused(job, mayPause && givesWay && job.plan.runs !== undefined && job.attempts.size > 0);
    }
    let room = capacity.slots;
    for (const attempt of [...this.#occupying, ...this.#waiting]) {
      if (attempt.control.signal.aborted) continue;
      const { runnable, stopWaiting } = attempt.job;
      const stays = acceptsJob(capacity, runnable.entry) || (stopWaiting && this.#occupying.has(attempt));
      if (!stays || (room -= widthOf(runnable)) < 0) this.#yield(attempt);
    }
    this.#fill();
  }

  open(planned: PlannedJob): void {
    const { entry, plan, inputs, sides } = planned;
    if (this.#jobs.has(entry.id)) return;
    const { reducers, splits, stages } = plan;
    const runnable = { entry, reducers, splitCount: splits.length, stages, inputs, sides };
    const report = (sent: WorkerReport): void => this.#master.report(sent);
    const fetcher = new Fetcher(this.#ports, runnable, report);
    const stageInputs = new StageInputs(this.#ports, planned, runnable, report);
    const initial = { logRoom: LOG_LENGTH_MAX, boundaries: [], attempts: new Map() };
    this.#jobs.set(entry.id, { runnable, plan, fetcher, stageInputs, ...initial });
    this.#ports.executor.prepare(runnable);
    this.#stopProgress ??= this.#startProgress();
  }

  obey(order: Exclude<MasterOrder, { type: 'ping' | 'facts' | 'job' }>): void {
    if (order.type === 'drop') this.heldOutputs.drop(order.job, order.attempt);
    const job = this.#jobs.get(order.job);
    if (!job) return;
    switch (order.type) {
      case 'boundaries':
        job.boundaries = order.keys;
        return;
      case 'start':
        return this.#accept(job, order.ticket);
      case 'drop': {
        const attempt = job.attempts.get(order.attempt);
        if (attempt) this.#stop(attempt);
        return;
      }
      case 'host':
        return order.wanted ? job.fetcher.host(order.partition) : job.fetcher.unhost(order.partition);
      case 'sources':
        if (order.stage !== undefined) return job.stageInputs.announce(order.stage, order.sources);
        return job.fetcher.announce(order.sources);
    }
  }

  /** Reports every output, attempt and hosted partition to a new master. */
  reportAll(): void {
    const now = this.#ports.runtime.now();
    for (const report of this.heldOutputs.reports()) this.#master.report(report);
    for (const [job, { attempts, fetcher, stageInputs }] of this.#jobs) {
      for (const { ticket: spec, startedAt } of attempts.values()) {
        const earlier = { ageMs: now - startedAt, runMs: now - startedAt };
        this.#master.report({ type: 'attempt', job, ticket: spec, earlier, ending: null });
      }
      fetcher.forgetAnnouncements();
      stageInputs.bytes = 0;
      for (const partition of fetcher.partitions.keys())
        this.#master.report({ type: 'hosting', job, partition });
    }
  }

  release(id: string): void {
    const [wasOpen, hadOutputs] = [this.#close(id), this.heldOutputs.forget(id)];
    if (wasOpen || hadOutputs) this.#ports.executor.release(id);
  }

  /** Those that are open or have outputs here. */
  jobIds(): string[] {
    return [...this.#jobs.keys(), ...this.heldOutputs.jobIds()];
  }

  /** The jobs are not released, so that their map outputs are still there after a restart. */
  [Symbol.dispose](): void {
    for (const id of this.#jobs.keys()) this.#close(id);
  }

  #setPaused(job: LocalJob, paused: boolean): void {
    const { executor, runtime } = this.#ports;
    if (paused === (job.stopWaiting !== undefined)) return;
    job.stopWaiting?.();
    job.stopWaiting = undefined;
    if (!executor.setPaused(job.runnable.entry.id, paused) || !paused) return;
    job.stopWaiting = runtime.after(PAUSE_MS_MAX, () => {
      for (const attempt of job.attempts.values()) this.#yield(attempt);
    });
  }

  #yield(attempt: LocalAttempt): void {
    this.#stop(attempt);
    this.#reportEnd(attempt.job, attempt.ticket, { kind: 'yielded' });
  }

  #close(id: string): boolean {
    const job = this.#jobs.get(id);
    if (!job) return false;
    this.#jobs.delete(id);
    job.stopWaiting?.();
    for (const attempt of job.attempts.values()) this.#stop(attempt);
    job.fetcher[Symbol.dispose]();
    if (this.#jobs.size === 0) {
      this.#stopProgress?.();
      this.#stopProgress = undefined;
    }
    return true;
  }

  #accept(job: LocalJob, spec: AttemptSpec): void {
    const { entry } = job.runnable;
    if (!acceptsJob(this.#capacity, entry)) return this.#reportEnd(job, spec, { kind: 'yielded' });
    // An environment brings its own programs, which are not here until it is installed.
    if (!entry.environment && !this.#ports.executor.hasPrograms(entry.traits.programs)) {
      return this.#reportEnd(job, spec, { kind: 'lacks-programs' });
    }
    const work = workOf(job, spec);
    if (!work) return this.#reportEnd(job, spec, { kind: 'sources-lost', attempts: [] });
    const initial = { startedAt: this.#ports.runtime.now(), fraction: 0, log: '' };
    const attempt: LocalAttempt = { job, ticket: spec, work, control: new AbortController(), ...initial };
    job.attempts.set(spec.id, attempt);
    this.#waiting.add(attempt);
    this.#fill();
  }

  #fill(): void {
    for (const attempt of this.#waiting) {
      const taken = [attempt, ...this.#occupying].reduce((sum, { job }) => sum + widthOf(job.runnable), 0);
      if (taken > this.#capacity.slots) return;
      this.#waiting.delete(attempt);
      this.#occupying.add(attempt);
      void this.#run(attempt);
    }
  }

  async #run(attempt: LocalAttempt): Promise<void> {
    const { executor, runtime } = this.#ports;
    const { job, ticket: spec, work } = attempt;
    const { signal } = attempt.control;
    const jobId = job.runnable.entry.id;
    const watcher = {
      progress: (fraction: number): void => void (attempt.fraction = fraction),
      log: (text: string): void => void (attempt.log += text),
    };
    const perform = async (): Promise<WorkResult> =>
      (work.kind === 'stage' && (await job.stageInputs.fetch(work, signal))) ||
      executor.run(job.runnable, spec.id, work, watcher, signal);
    const result = await perform().catch((error: unknown): WorkResult => {
      if (!signal.aborted) runtime.log.error({ error }, 'An attempt ended unexpectedly');
      return { kind: 'failed', blame: 'pc', failure: toProblem(error) };
    });
    const ending = endingOf(result, job.plan);
    this.#sendLog(attempt);
    this.#occupying.delete(attempt);
    job.attempts.delete(spec.id);
    if (!signal.aborted) {
      if (isTaskOutput(ending)) this.heldOutputs.add(jobId, spec, attempt.startedAt, ending);
      this.#reportEnd(job, spec, ending);
    } else if (ending.kind === 'map-output') executor.discard(jobId, spec.id);
    this.#fill();
  }

  #sendLog(attempt: LocalAttempt): void {
    const { job, ticket: spec, log: text } = attempt;
    attempt.log = '';
    if (text === '' || job.logRoom <= 0) return;
    job.logRoom -= text.length;
    this.#master.report({ type: 'log', job: job.runnable.entry.id, attempt: spec.id, text });
  }

  #reportEnd(job: LocalJob, spec: AttemptSpec, ending: Ending): void {
    this.#master.report({ type: 'attempt', job: job.runnable.entry.id, ticket: spec, earlier: null, ending });
    if (ending.kind !== 'sources-lost') return;
    if (spec.stage === undefined) return job.fetcher.refetch(spec.task, ending.attempts);
    this.#master.report({
      type: 'missing',
      job: job.runnable.entry.id,
      attempts: ending.attempts,
      why: 'gone',
    });
  }

  #stop(attempt: LocalAttempt): void {
    attempt.job.attempts.delete(attempt.ticket.id);
    this.#waiting.delete(attempt);
    attempt.control.abort();
  }

  #startProgress(): Stop {
    let last = '';
    let turn = 0;
    return this.#ports.runtime.every(PROGRESS_EVERY_MS, () => {
      for (const attempt of this.#occupying) this.#sendLog(attempt);
      const progress = [...this.#jobs].map(([id, job]) => ({
        job: id,
        attempts: [...this.#occupying]
          .filter((attempt) => attempt.job === job)
          .map(({ ticket: spec, fraction }): [string, number] => [spec.id, fraction]),
        runs: [...job.fetcher.partitions.values()].reduce((total, { runCount }) => total + runCount, 0),
        bytes: job.fetcher.bytes + job.stageInputs.bytes,
      }));
      const text = JSON.stringify(progress);
      if (text !== last || ++turn % PROGRESS_REPEATS_EVERY === 0) this.#master.progress(progress);
      last = text;
    });
  }
}

function workOf(job: LocalJob, spec: AttemptSpec): Work | RunsWork | undefined {
  const { splits, sampled } = job.plan;
  if (spec.stage !== undefined) return job.stageInputs.workOf(spec.stage, spec.task);
  if (spec.runs) return { kind: 'runs', split: splits[spec.task]!, count: spec.runs };
  if (spec.kind === 'sample') return { kind: 'sample', split: splits[sampled[spec.task]!]! };
  if (spec.kind === 'map') return { kind: 'map', split: splits[spec.task]!, boundaries: job.boundaries };
  const sources = job.fetcher.runsOf(spec.task, spec.basis);
  return sources && { kind: 'reduce', partition: spec.task, sources };
}
