import type { NodeId } from '../../cluster/types.ts';
import { eligibleWorkers, possibleHosts, suits } from './eligible-workers.ts';
import type { Sources } from '../protocol.ts';
import {
  freeSlots,
  isQueued,
  sendOrder,
  workerJobState,
  failureHistoryOf,
  wakeBy,
  type JobState,
  type WorkerState,
  type Schedule,
  type TaskState,
} from './state.ts';
import { drop, end, host, setNeeded, setServed, sourcesOf, unhost } from './tasks.ts';

/** Outputs are announced in batches, since each announcement costs every reducer a request. */
const ANNOUNCE_EVERY_MS = 100;
const ANNOUNCE_MS_PER_WORKER = 5;
const ANNOUNCEMENTS_PER_MAP_MAX = 4;
const SHARE_OUT_EVERY_MS = 50;
const FETCH_FAILURES_TO_MOVE = 3;
const CUT_OFF_FOR_MS = 60_000;
const UNREACHABLE_SHOWN_MS = 5000;
const SMALL_JOB_BYTES = 8 * 2 ** 20;
/** About what a PC takes to start a runner and fetch a partition. */
const GETTING_READY_MS = 300;

function isSmall(job: JobState): boolean {
  let total = 0;
  return job.chunks.values().every(({ bytes }) => (total += bytes) <= SMALL_JOB_BYTES);
}

/** A small job that one PC is mapping reduces there sooner than another could start a runner. Slow reduces are shared out later. */
function preferredHosts(schedule: Schedule, job: JobState): WorkerState[] {
  const hosts = possibleHosts(schedule, job);
  if (!isSmall(job)) return hosts;
  const busy = new Set(job.running.values().map(({ record }) => record.node));
  const warm = hosts.filter(({ id }) => busy.has(id));
  return job.maps.needed > 0 && warm.length === 1 ? warm : hosts;
}

/** Gives each partition a PC, which starts to fetch it while the maps still run. */
export function placePartitions(schedule: Schedule, job: JobState): void {
  if (job.unhosted.size === 0 || !job.boundaries) return;
  // A job that still waits for its first slot should not make every PC get ready for it.
  if (job.attempts.size === 0 && job.maps.needed > 0) return;
  const load = new Map(preferredHosts(schedule, job).map((worker) => [worker, 0]));
  for (const worker of load.keys()) {
    for (const other of schedule.jobs.values())
      load.set(worker, load.get(worker)! + (other.workers.get(worker.id)?.hosted.size ?? 0));
  }
  const cost = (worker: WorkerState): number =>
    (load.get(worker)! + (worker.slowUntil > schedule.now ? worker.capacity.slots : 0)) /
    worker.capacity.slots;
  for (const task of job.unhosted) {
    if (!task.needed) {
      job.unhosted.delete(task);
      continue;
    }
    let best: WorkerState | undefined;
    for (const worker of load.keys()) {
      if ((!best || cost(worker) < cost(best)) && suits(schedule, job, task, worker.id)) best = worker;
    }
    if (!best) continue;
    load.set(best, load.get(best)! + 1);
    host(schedule, job, task, best.id);
  }
}

/** Takes waiting partitions away from PCs that may no longer run them. */
export function evictPartitions(schedule: Schedule, job: JobState): void {
  const eligible = eligibleWorkers(schedule, job);
  for (const [node, workerJob] of job.workers) {
    for (const task of workerJob.hosted.keys()) {
      // A task may stay on a PC where it has failed only while there is no other.
      if (eligible.has(node) && suits(schedule, job, task, node)) continue;
      if (!task.running.some(({ record }) => record.node === node)) unhost(schedule, job, task, node);
    }
  }
}

/** Lets PCs with nothing left to reduce also fetch partitions that queue elsewhere. The first to be free runs each. */
export function sharePartitions(schedule: Schedule, job: JobState): void {
  if (job.reduces.needed === 0 || job.maps.needed > 0 || !job.reduces.fingerprint) return;
  // A small job's queue is likely to be gone before another PC could help.
  job.shareOutAt ??= schedule.now + (isSmall(job) ? GETTING_READY_MS : 0);
  if (job.shareOutAt > schedule.now) return;
  job.shareOutAt = schedule.now + SHARE_OUT_EVERY_MS;
  const waitingAt = (node: NodeId): TaskState[] =>
    [...(job.workers.get(node)?.hosted.keys() ?? [])].filter(isQueued);
  const takers = possibleHosts(schedule, job).filter(
    (worker) => freeSlots(worker) > 0 && worker.slowUntil <= schedule.now,
  );
  if (takers.length === 0) return;
  const surpluses = [...job.workers.keys()].map((node) => {
    const worker = schedule.workers.get(node)!;
    const alone = waitingAt(node).filter((task) => task.hosts.length === 1);
    return alone.slice(worker.slowUntil > schedule.now ? 0 : Math.max(0, freeSlots(worker)));
  });
  for (const worker of takers) {
    for (let spare = freeSlots(worker) - waitingAt(worker.id).length; spare > 0; spare--) {
      const task = surpluses.reduce((a, b) => (b.length > a.length ? b : a), []).pop();
      if (!task) return;
      if (!task.hosts.includes(worker.id) && suits(schedule, job, task, worker.id))
        host(schedule, job, task, worker.id);
    }
  }
}

export function nextReduce(schedule: Schedule, job: JobState, worker: WorkerState): TaskState | undefined {
  const workerJob = job.workers.get(worker.id);
  if (!workerJob || !job.reduces.fingerprint) return undefined;
  for (const task of workerJob.fetched) {
    if (
      isQueued(task) &&
      workerJob.hosted.get(task) === job.reduces.fingerprint &&
      suits(schedule, job, task, worker.id)
    )
      return task;
  }
  return undefined;
}

export function announceOutputs(schedule: Schedule, job: JobState): void {
  if (!job.boundaries) return;
  // Each map that runs again adds to the list, so remove the repeats and announce it all again.
  if (job.announcements.length > ANNOUNCEMENTS_PER_MAP_MAX * job.maps.tasks.length) {
    job.announcements = [...new Set(job.announcements)];
    for (const workerJob of job.workers.values()) workerJob.announced = 0;
  }
  const { announcements } = job;
  if (job.maps.needed > 0 && job.announceAt > schedule.now) return wakeBy(schedule, job.announceAt);
  const batches = new Map<number, Sources>();
  for (const [node, workerJob] of job.workers) {
    if (workerJob.hosted.size === 0 || workerJob.announced === announcements.length) continue;
    const sources = batches.get(workerJob.announced) ?? sourcesOf(announcements.slice(workerJob.announced));
    batches.set(workerJob.announced, sources);
    workerJob.announced = announcements.length;
    sendOrder(schedule, node, { type: 'sources', job: job.id, sources });
  }
  job.announceAt = schedule.now + Math.max(ANNOUNCE_EVERY_MS, job.workers.size * ANNOUNCE_MS_PER_WORKER);
}

/** The map runs again only when a reducer says that it lacks the output, as all may have fetched it already. */
export function withdrawOutput(job: JobState, task: TaskState): void {
  if (!task.served) return;
  setServed(job, task, false);
  job.announceAt = 0;
}

export function outputMissing(
  schedule: Schedule,
  job: JobState,
  attemptId: string,
  reducer: NodeId,
  why: 'lost' | 'gone' | 'unreachable',
): void {
  const attempt = job.attempts.get(attemptId);
  if (attempt?.output?.kind !== 'map-output' || attempt.task.needed) return;
  const { task, record } = attempt;
  if (task.served) {
    // A reducer that calls a served output lost has yet to hear that its PC came back.
    if (why === 'lost') return;
    if (why === 'unreachable' && !shouldMoveMap(schedule, job, task, reducer)) return;
    withdrawOutput(job, task);
    drop(schedule, attempt, 'lost');
  } else if (record.state === 'committed') end(schedule, attempt, 'lost');
  // Whether a stage's task runs again depends on all the stages that read it.
  if (task.phase === job.maps) setNeeded(schedule, job, task, true);
}

/** Repeated fetch failures move the map. If the same PC cannot reach it there either, its reduces move instead. */
function shouldMoveMap(schedule: Schedule, job: JobState, task: TaskState, reducer: NodeId): boolean {
  const { node } = task.winner!.record;
  const failureHistory = failureHistoryOf(job, task);
  const fetchFailures = (failureHistory.fetchFailures.get(reducer) ?? 0) + 1;
  failureHistory.fetchFailures.set(reducer, fetchFailures);
  job.unreachable = { node, until: schedule.now + UNREACHABLE_SHOWN_MS };
  if (fetchFailures % FETCH_FAILURES_TO_MOVE !== 0) return false;
  if (
    fetchFailures > FETCH_FAILURES_TO_MOVE &&
    possibleHosts(schedule, job).some((worker) => worker.id !== reducer)
  ) {
    const workerJob = workerJobState(job, reducer);
    workerJob.cutOffUntil = schedule.now + CUT_OFF_FOR_MS;
    for (const reduce of workerJob.hosted.keys())
      if (isQueued(reduce)) unhost(schedule, job, reduce, reducer);
    return false;
  }
  failureHistory.avoid.add(node).delete(reducer);
  return true;
}
