import prettyBytes from 'pretty-bytes';
import type { NodeId } from '../../cluster/types.ts';
import { shorten } from '../../engine/errors.ts';
import type { Problem } from '../../errors.ts';
import type { Failure } from '../../job/types.ts';
import { eligibleWorkers, reconsiderEligibility } from './eligible-workers.ts';
import type { Ending, TaskOutput } from '../protocol.ts';
import { evictPartitions } from './shuffle.ts';
import {
  nameOf,
  workerJobState,
  failureHistoryOf,
  type Attempt,
  type JobState,
  type Schedule,
  type TaskState,
} from './state.ts';
import { end, unhost } from './tasks.ts';

const FAILED_PCS_MAX = 4;
const FAILURES_MIN = 3;
const PROBATION_MS = 1000;
const STRIKES_MAX = 3;
const QUARANTINE_MS = { first: 60_000, most: 30 * 60_000 };
const EXCLUDED_MS = 10_000;
const UNREADABLE_MS = { first: 250, most: 30_000 };
const DEATHS_MAX = 3;
const HELD_MS = { first: 60_000, most: 24 * 60 * 60_000 };

const backOff = ({ first, most }: { first: number; most: number }, times: number): number =>
  Math.min(most, first * 2 ** times);

/** Handles an attempt that ended without an output. Only a failure counts against its task. */
export function handleUnfinished(
  schedule: Schedule,
  attempt: Attempt,
  ending: Exclude<Ending, TaskOutput>,
): void {
  const { job, task } = attempt;
  const { node } = attempt.record;
  if (ending.kind === 'failed') return fail(schedule, attempt, ending.blame, ending.failure);
  if (ending.kind === 'input-unavailable') {
    const known = job.unreadable.get(ending.chunkId) ?? { until: 0, tries: 0 };
    if (known.until <= schedule.now) {
      const until = schedule.now + backOff(UNREADABLE_MS, known.tries);
      job.unreadable.set(ending.chunkId, { until, tries: known.tries + 1 });
      job.queue.stale = true;
    }
    // Another PC may be able to reach a copy that this one cannot.
    avoidNode(schedule, job, task, node);
  }
  end(schedule, attempt, 'yielded');
  if (ending.kind === 'sources-lost') job.workers.get(node)?.fetched.delete(task);
  if (ending.kind === 'disk-full') noRoom(schedule, job, node, ending);
  if (ending.kind === 'lacks-programs') {
    const programs = job.entry.traits.programs.join(', ');
    const message = `Waiting for a PC that has ${programs}. Install that for all users, add its folder to programFolders, or name its package with --with.`;
    exclude(schedule, job, node, { code: 'programs-missing', message, detail: { programs } });
    const lacks = (member: NodeId): boolean => job.excluded.get(member)?.problem.code === 'programs-missing';
    if (job.runs && schedule.members.keys().every(lacks)) {
      const fault = `No PC has ${programs}. Check its spelling, install it for all users, add its folder to programFolders, or name its package with --with.`;
      job.failure ??= { code: 'no-such-program', message: fault, detail: { programs } };
    }
  }
}

export function noRoom(
  schedule: Schedule,
  job: JobState,
  node: NodeId,
  { neededBytes, freeBytes }: { neededBytes: number; freeBytes: number },
): void {
  const pc = nameOf(schedule, node);
  // The need is a guess from the task's input, which a task that filled the disk has shown to be too low.
  const need = neededBytes > freeBytes ? `at least ${prettyBytes(neededBytes)}` : 'more';
  const sizes = `${pc} has ${prettyBytes(Math.max(0, freeBytes))} to spare, and a task needs ${need}`;
  const message = `Waiting for disk space: ${sizes}. Delete datasets, free some space, or add a PC.`;
  exclude(schedule, job, node, { code: 'waiting-for-disk', message, detail: { pc, neededBytes, freeBytes } });
}

function exclude(schedule: Schedule, job: JobState, node: NodeId, problem: Problem): void {
  job.excluded.set(node, { until: schedule.now + EXCLUDED_MS, problem });
  job.eligible = null;
  evictPartitions(schedule, job);
}

function avoidNode(schedule: Schedule, job: JobState, task: TaskState, node: NodeId): void {
  failureHistoryOf(job, task).avoid.add(node);
  unhost(schedule, job, task, node);
}

function fail(schedule: Schedule, attempt: Attempt, blame: 'job' | 'pc', failure: Failure): void {
  const { job, task, record } = attempt;
  const { failures } = failureHistoryOf(job, task);
  // Failures are capped for each PC, because a job may retry for days while it waits for another PC.
  if (failures.filter(({ node }) => node === record.node).length < FAILURES_MIN)
    failures.push({ node: record.node, failure });
  record.failure = failure;
  avoidNode(schedule, job, task, record.node);
  end(schedule, attempt, 'failed');
  workerJobState(job, record.node).probationUntil = schedule.now + PROBATION_MS;

  const failedOn = new Set(failures.map(({ node }) => node));
  const everywhere = eligibleWorkers(schedule, job).isSubsetOf(failedOn);
  if (blame === 'job') {
    // Guarded code behaves alike on every PC. A native program may be broken on just one, so a second PC is asked.
    const native = job.entry.traits.programs.length > 0 && failure.code !== 'stalled';
    if (!native || everywhere || failedOn.size > 1) job.failure ??= failure;
    return;
  }
  const exhausted = everywhere && failures.length >= FAILURES_MIN;
  if (failedOn.size >= FAILED_PCS_MAX || (exhausted && failedOn.size >= schedule.members.size)) {
    job.failure ??= failure;
  } else if (exhausted) {
    const pc = nameOf(schedule, record.node);
    const error = shorten(failure.message);
    const message = `Waiting for another PC, because a task keeps failing on ${pc}: ${error}`;
    exclude(schedule, job, record.node, { code: 'pcs-failing', message, detail: { pc, error } });
  }
}

/** When a task succeeds, each other PC that it failed on gets a strike towards quarantine. */
export function updateReputations(schedule: Schedule, { job, task, record }: Attempt): void {
  const own = schedule.reputations.get(record.node);
  if (own) own.strikes = Math.max(0, own.strikes - 1);
  for (const { node, failure } of task.failureHistory?.failures.splice(0) ?? []) {
    const workerJob = job.workers.get(node);
    if (workerJob) workerJob.probationUntil = 0;
    if (node !== record.node) strike(schedule, node, failure);
  }
}

function strike(schedule: Schedule, node: NodeId, failure: Failure): void {
  const boot = schedule.members.get(node)?.boot;
  const reputation = schedule.reputations.get(node) ?? { boot, strikes: 0, quarantines: 0, quarantine: null };
  schedule.reputations.set(node, reputation);
  if (reputation.quarantine || ++reputation.strikes < STRIKES_MAX) return;
  const pc = nameOf(schedule, node);
  const error = shorten(failure.message);
  const message = `${pc} is benched: it failed tasks that then succeeded on other PCs. Its last error: ${error}`;
  const problem = { code: 'benched', message, detail: { pc, error } };
  reputation.quarantine = { until: schedule.now + backOff(QUARANTINE_MS, reputation.quarantines++), problem };
  reputation.strikes = STRIKES_MAX - 1;
  reconsiderEligibility(schedule);
  for (const job of schedule.jobs.values()) evictPartitions(schedule, job);
}

/** Records that a PC went down under an attempt. A task that may be the cause is held back, for longer each time. */
export function noteDeath(
  schedule: Schedule,
  { job, task, record }: Attempt,
  boot: string | undefined,
): void {
  const failureHistory = failureHistoryOf(job, task);
  failureHistory.deaths.push({ node: record.node, boot });
  if (new Set(failureHistory.deaths.map(({ node }) => node)).size < DEATHS_MAX) return;
  failureHistory.heldUntil = schedule.now + backOff(HELD_MS, failureHistory.deaths.length - DEATHS_MAX);
}

/** A PC that returns with the same boot was only unreachable, so its tasks did not bring it down. */
export function forgetDeaths(job: JobState, node: NodeId, boot: string | undefined): void {
  for (const task of job.withFailureHistory) {
    const failureHistory = task.failureHistory!;
    failureHistory.deaths = failureHistory.deaths.filter(
      (death) => death.node !== node || death.boot !== boot,
    );
    if (failureHistory.deaths.length < DEATHS_MAX) failureHistory.heldUntil = 0;
  }
}

export function liftExpiredExclusions(schedule: Schedule): void {
  for (const reputation of schedule.reputations.values()) {
    if (!reputation.quarantine || reputation.quarantine.until > schedule.now) continue;
    reputation.quarantine = null;
    reconsiderEligibility(schedule);
  }
  for (const job of schedule.jobs.values()) {
    for (const [node, { until }] of job.excluded) {
      if (until <= schedule.now && job.excluded.delete(node)) job.eligible = null;
    }
    for (const chunk of job.unreadable.values()) {
      if (chunk.until === 0 || chunk.until > schedule.now) continue;
      chunk.until = 0;
      job.queue.stale = true;
    }
  }
}
