// Decides which tasks get a backup attempt, and on which PC.
import { possibleHosts, suits } from './eligible-workers.ts';
import { canRead, hasQueuedInput } from './queue.ts';
import {
  freeSlots,
  isQueued,
  type Attempt,
  type JobState,
  type WorkerState,
  type Phase,
  type Schedule,
  type TaskState,
} from './state.ts';
import { host, runMs, effectiveSize } from './tasks.ts';

/** Before this, an attempt's rate says more about starting up than about its PC. */
const JUDGED_AFTER_MS = 600;
/** How much longer than a fresh attempt the rest of a straggler must be expected to take. */
const GAIN_FACTOR = 2;
const GAIN_MS = 300;
/** With no other task to compare it with, only an attempt that has stood still this long is a straggler. */
const LONE_STALL_MS = 10_000;
const OVERDUE_RUN_FACTOR = 3;
const PAUSED_RUN_MS_MIN = 30_000;
/** A partition that is still being fetched this long after most reduces ended gets a second host. */
const SLOW_FETCH_MS = 3000;

/** The rate is taken from the first report on, because a task that reads ahead starts with a jump. */
function remainingAtItsRate(schedule: Schedule, attempt: Attempt): number {
  const { fraction, advancedAt, firstReport } = attempt;
  if (!firstReport) return 0;
  const msPerWhole =
    fraction > firstReport.fraction
      ? (advancedAt - firstReport.at) / (fraction - firstReport.fraction)
      : (runMs(schedule, attempt) - (schedule.now - advancedAt)) / fraction;
  return (1 - fraction) * msPerWhole;
}

/** An attempt that has made no progress for a while is expected to need at least that long again. */
export function remainingMs(schedule: Schedule, attempt: Attempt): number {
  return Math.max(schedule.now - attempt.advancedAt, remainingAtItsRate(schedule, attempt));
}

/** The median time per input byte. Running tasks count too, because the first to finish are the quick ones. */
function typicalMsPerSize(schedule: Schedule, job: JobState, phase: Phase): number | undefined {
  const wonPace = phase.wonMs / phase.wonSize;
  const paces = Array<number>(Math.min(phase.won, job.running.size + 1)).fill(wonPace);
  for (const attempt of job.running) {
    const { task, fraction } = attempt;
    if (task.phase !== phase) continue;
    const ms = runMs(schedule, attempt);
    if (fraction > 0) paces.push((ms + remainingAtItsRate(schedule, attempt)) / task.size);
    else if (phase.won > 0) paces.push(Math.max(wonPace, ms / task.size));
  }
  if (phase.won === 0 && paces.length < 2) return undefined;
  return paces.sort((a, b) => a - b)[(paces.length - 1) >> 1];
}

/** A run shows no progress, and may rightly take much longer than others, so it is given much more time. */
function isOverdueRun(schedule: Schedule, attempt: Attempt): boolean {
  const { job, task } = attempt;
  const { made, ms } = job.runs!;
  const { pausedMs = 0 } = attempt.record;
  // Once the wait has cost as much as starting again would, it is time to start again.
  if (pausedMs > Math.max(PAUSED_RUN_MS_MIN, runMs(schedule, attempt) - pausedMs)) return true;
  if (made === 0) return false;
  const relativeSize = Math.max(1, (task.size * made) / job.maps.wonSize);
  return runMs(schedule, attempt) > LONE_STALL_MS + OVERDUE_RUN_FACTOR * relativeSize * (ms / made);
}

/** Lists the tasks that deserve a backup attempt, the furthest from its end first. */
export function findStragglers(schedule: Schedule, job: JobState): void {
  job.stragglers = [];
  if (!job.entry.options.backupTasks || hasQueuedInput(job)) return;
  const paces = new Map(job.phases.map((phase) => [phase, typicalMsPerSize(schedule, job, phase)]));
  const straggles = (attempt: Attempt): boolean => {
    const { task } = attempt;
    if (task.running.length > 1) return false;
    if (job.runs) return isOverdueRun(schedule, attempt);
    const showsRate = attempt.fraction > (attempt.firstReport?.fraction ?? 0);
    if (!showsRate && schedule.workers.get(attempt.record.node)!.slowUntil > schedule.now) return true;
    if (runMs(schedule, attempt) < JUDGED_AFTER_MS) return false;
    const pace = paces.get(task.phase);
    if (pace === undefined) return schedule.now - attempt.advancedAt > LONE_STALL_MS;
    const freshMs = pace * effectiveSize(task);
    // Whatever its progress says, an attempt that is long overdue is likely to go on for a while.
    const overdueMs = runMs(schedule, attempt) - freshMs;
    return Math.max(overdueMs, remainingMs(schedule, attempt)) > GAIN_FACTOR * freshMs + GAIN_MS;
  };
  job.stragglers = [...job.running]
    .filter(straggles)
    .sort((a, b) => remainingMs(schedule, b) - remainingMs(schedule, a))
    .map((attempt) => attempt.task);
  hostSecondCopies(schedule, job, [
    ...job.stragglers.filter((task) => task.phase === job.reduces),
    ...slowFetches(schedule, job),
  ]);
}

function slowFetches(schedule: Schedule, job: JobState): TaskState[] {
  const { tasks, won, needed } = job.reduces;
  if (needed === 0 || won < needed || job.maps.needed > 0) return [];
  const lastEndMs = tasks.reduce((last, task) => Math.max(last, task.winner?.record.endMs ?? 0), 0);
  return schedule.now - job.startedAt - lastEndMs > SLOW_FETCH_MS ? tasks.filter(isQueued) : [];
}

/** A reduce can be backed up only where its partition has been fetched. */
function hostSecondCopies(schedule: Schedule, job: JobState, tasks: TaskState[]): void {
  const lone = tasks.filter((task) => task.hosts.length === 1);
  if (lone.length === 0) return;
  const hosts = possibleHosts(schedule, job);
  const spare = (worker: WorkerState): number => {
    const hosted = [...(job.workers.get(worker.id)?.hosted.keys() ?? [])];
    return (
      freeSlots(worker) -
      hosted.filter(({ running }) => running.every(({ record }) => record.node !== worker.id)).length
    );
  };
  for (const task of lone) {
    const worker = hosts.find(
      (each) => spare(each) > 0 && !task.hosts.includes(each.id) && mayBackUp(schedule, job, task, each),
    );
    if (worker) host(schedule, job, task, worker.id);
  }
}

function mayBackUp(schedule: Schedule, job: JobState, task: TaskState, worker: WorkerState): boolean {
  const original = task.running[0]?.record.node;
  if (original === worker.id || !suits(schedule, job, task, worker.id)) return false;
  // A slow PC may still back up an attempt that has stalled.
  return (
    worker.slowUntil <= schedule.now || schedule.now - (task.running[0]?.advancedAt ?? 0) > LONE_STALL_MS
  );
}

export function nextBackup(schedule: Schedule, job: JobState, worker: WorkerState): TaskState | undefined {
  const workerJob = job.workers.get(worker.id);
  const hasInput = (task: TaskState): boolean =>
    task.phase !== job.reduces
      ? canRead(schedule, job, task, worker.id)
      : !!workerJob?.fetched.has(task) && workerJob.hosted.get(task) === job.reduces.fingerprint;
  return job.stragglers.find(
    (task) =>
      task.needed &&
      task.running.length === 1 &&
      task.phase.fingerprint !== null &&
      hasInput(task) &&
      mayBackUp(schedule, job, task, worker),
  );
}
