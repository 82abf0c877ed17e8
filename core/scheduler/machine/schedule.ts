// The master's decisions, as a state machine with no I/O: events and the time go in, and orders come out.
// dispatch.ts fills slots, retry-policy.ts handles failures, and stragglers.ts decides on backup attempts.
import type { NodeId, View } from '../../cluster/types.ts';
import { reconsiderEligibility } from './eligible-workers.ts';
import { fillSlots, preempt } from './dispatch.ts';
import { createJob } from './job.ts';
import { forgetSpentAttempts, replicateJournals, noteRate } from './journal.ts';
import { advancePhases, conclude, removeJob, reopen } from './phases.ts';
import type { WorkerCapacity, Progress, WorkerReport } from '../protocol.ts';
import { refreshQueue } from './queue.ts';
import { applyProgress, applyReport } from './reports.ts';
import { forgetDeaths, liftExpiredExclusions, noteDeath } from './retry-policy.ts';
import {
  announceOutputs,
  evictPartitions,
  placePartitions,
  sharePartitions,
  withdrawOutput,
} from './shuffle.ts';
import { wakeBy, type ScheduleEffect, type WorkerState, type Schedule } from './state.ts';
import { warmWorkers } from './stages.ts';
import { findStragglers } from './stragglers.ts';
import type { PlannedJob } from '../submission.ts';
import { end, unhost } from './tasks.ts';
import { reviewRuns } from './runs.ts';
import { enforceQuotas } from './quotas.ts';

const LISTEN_MS = 500;
const RESTART_GRACE_MS = 10_000;
/** Events are acted on at once. A review looks for what no event announces, such as a straggler. */
const REVIEW_EVERY_MS = 100;

export type ScheduleEvent =
  | { type: 'view'; view: View }
  | { type: 'holders-changed' }
  | { type: 'submitted'; submission: PlannedJob }
  /** `ended` is for a job whose outcome was written elsewhere. */
  | { type: 'cancel' | 'ended'; job: string }
  | { type: 'result-missing'; job: string; chunks: string[] }
  | { type: 'report'; from: NodeId; report: WorkerReport }
  | { type: 'progress'; from: NodeId; progress: Progress }
  /** `diedInBoot` is the boot of a worker that went down, or null if only its channel broke. */
  | { type: 'disconnected'; node: NodeId; diedInBoot: string | null };

export function createSchedule(
  start: Pick<Schedule, 'now' | 'term' | 'self' | 'holders' | 'storedBytes'>,
): Schedule {
  return {
    ...start,
    serial: 0,
    listenUntil: start.now + LISTEN_MS,
    reviewAt: start.now,
    wakeAt: Infinity,
    members: new Map(),
    workers: new Map(),
    jobs: new Map(),
    reputations: new Map(),
    journalReplicas: [],
    backup: null,
    effects: [],
  };
}

/** Takes in one event. Call `decide` after one or several. */
export function apply(schedule: Schedule, event: ScheduleEvent, now: number): void {
  schedule.now = now;
  switch (event.type) {
    case 'view':
      return viewChanged(schedule, event.view);
    case 'holders-changed':
      for (const job of schedule.jobs.values()) job.queue.stale = true;
      return;
    case 'submitted':
      return submitted(schedule, event.submission);
    case 'cancel':
    case 'ended': {
      const job = schedule.jobs.get(event.job);
      if (job?.runs && event.type === 'cancel') return void (job.runs.cancelled = true);
      for (const worker of schedule.workers.values())
        worker.early = worker.early.filter((report) => report.job !== event.job);
      if (job && event.type === 'cancel') conclude(schedule, job, 'cancelled');
      else if (job) removeJob(schedule, job);
      return;
    }
    case 'result-missing': {
      const job = schedule.jobs.get(event.job);
      if (job) reopen(schedule, job, event.chunks);
      return;
    }
    case 'report':
      return reported(schedule, event.from, event.report);
    case 'progress': {
      const worker = schedule.workers.get(event.from);
      if (worker) applyProgress(schedule, worker, event.progress);
      return;
    }
    case 'disconnected':
      return disconnected(schedule, event.node, event.diedInBoot);
  }
}

/** Returns what to do now. Call it again by `schedule.wakeAt`. */
export function decide(schedule: Schedule, now: number): ScheduleEffect[] {
  schedule.now = now;
  schedule.wakeAt = Infinity;
  if (isListening(schedule)) wakeBy(schedule, schedule.listenUntil);
  else if (schedule.jobs.size > 0) {
    const reviewing = now >= schedule.reviewAt;
    if (reviewing) liftExpiredExclusions(schedule);
    for (const job of schedule.jobs.values()) {
      advancePhases(schedule, job);
      refreshQueue(schedule, job);
    }
    if (reviewing) review(schedule);
    fillSlots(schedule);
    for (const job of schedule.jobs.values()) {
      warmWorkers(schedule, job);
      placePartitions(schedule, job);
      sharePartitions(schedule, job);
      announceOutputs(schedule, job);
    }
    // A run that shows as finished must outlive this master, so it cannot wait for the next review.
    if (schedule.jobs.values().some(({ runs, unsent }) => runs && unsent.size > 0))
      replicateJournals(schedule);
    wakeBy(schedule, schedule.reviewAt);
  }
  return schedule.effects.splice(0);
}

function isListening(schedule: Schedule): boolean {
  if (schedule.now >= schedule.listenUntil) return false;
  for (const { id, online } of schedule.members.values())
    if (online && !schedule.workers.get(id)?.joined) return true;
  schedule.listenUntil = schedule.now;
  return false;
}

function review(schedule: Schedule): void {
  schedule.reviewAt = schedule.now + REVIEW_EVERY_MS;
  for (const job of schedule.jobs.values()) {
    evictPartitions(schedule, job);
    if (job.runs) reviewRuns(schedule, job);
    findStragglers(schedule, job);
    forgetSpentAttempts(job);
    if (job.rateAt <= schedule.now && job.attempts.size > 0) noteRate(schedule, job);
  }
  enforceQuotas(schedule);
  preempt(schedule);
  replicateJournals(schedule);
}

function viewChanged(schedule: Schedule, { members, backup }: View): void {
  const arrived = members.some(({ id, online }) => online && !schedule.members.get(id)?.online);
  const left = members.some(({ id, online }) => !online && schedule.members.get(id)?.online);
  schedule.members = new Map(members.map((member) => [member.id, member]));
  schedule.backup = backup;
  for (const [node, { boot }] of schedule.reputations) {
    if (schedule.members.get(node)?.boot !== boot) schedule.reputations.delete(node);
  }
  for (const job of schedule.jobs.values()) {
    if (arrived) job.unreadable.clear();
    if (arrived || left) job.queue.stale = true;
  }
}

function submitted(schedule: Schedule, submission: PlannedJob): void {
  const job = createJob(submission, schedule.now);
  schedule.jobs.set(job.id, job);
  for (const worker of schedule.workers.values()) {
    for (const report of worker.early) if (report.job === job.id) applyReport(schedule, job, worker, report);
    worker.early = worker.early.filter((report) => report.job !== job.id);
  }
}

function reported(schedule: Schedule, from: NodeId, report: WorkerReport): void {
  if (report.type === 'offer') return capacityChanged(schedule, from, report.offer);
  const worker = schedule.workers.get(from);
  if (!worker) return;
  if (report.type === 'joined') {
    worker.joined = true;
    for (const job of schedule.jobs.values()) forgetDeaths(job, from, schedule.members.get(from)?.boot);
    return reconsiderEligibility(schedule);
  }
  const job = schedule.jobs.get(report.job);
  if (job) applyReport(schedule, job, worker, report);
  else worker.early.push(report);
}

function capacityChanged(schedule: Schedule, id: NodeId, capacity: WorkerCapacity): void {
  const worker: WorkerState = schedule.workers.get(id) ?? {
    id,
    capacity,
    joined: false,
    running: new Set(),
    early: [],
    slowUntil: 0,
  };
  worker.capacity = capacity;
  schedule.workers.set(id, worker);
  reconsiderEligibility(schedule);
}

function disconnected(schedule: Schedule, node: NodeId, diedInBoot: string | null): void {
  const worker = schedule.workers.get(node);
  if (!worker) return;
  schedule.workers.delete(node);
  schedule.journalReplicas = schedule.journalReplicas.filter((replica) => replica !== node);
  reconsiderEligibility(schedule);
  for (const attempt of worker.running) {
    if (diedInBoot !== null) noteDeath(schedule, attempt, diedInBoot);
    end(schedule, attempt, 'lost');
  }
  for (const job of schedule.jobs.values()) {
    for (const task of job.workers.get(node)?.hosted.keys() ?? []) unhost(schedule, job, task, node);
    for (const { tasks } of job.phases)
      for (const task of tasks) if (task.winner?.record.node === node) withdrawOutput(job, task);
    if (job.workers.delete(node)) job.restartGraceUntil = schedule.now + RESTART_GRACE_MS;
    job.excluded.delete(node);
  }
}
