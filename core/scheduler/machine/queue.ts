import type { NodeId } from '../../cluster/types.ts';
import { eligibleWorkers, suits } from './eligible-workers.ts';
import {
  isOnline,
  isQueued,
  wakeBy,
  type JobState,
  type WorkerState,
  type Phase,
  type Schedule,
  type TaskState,
} from './state.ts';

/** A free slot waits about as long as it would take to fetch the chunk, in case a holder frees one first. */
const FETCH_BYTES_PER_MS = 50_000;
const SUBNET_CANDIDATES_MAX = 32;

const inputPhase = (job: JobState): Phase => (job.boundaries ? job.maps : job.samples);

/** Every PC known to hold a chunk. If none is online its first homes count too, as a new master may not know of them. */
export function holdersOf(schedule: Schedule, job: JobState, chunkId: string): readonly NodeId[] {
  const holders = schedule.holders(chunkId);
  if (holders.some((node) => isOnline(schedule, node))) return holders;
  return [...new Set([...holders, ...(job.chunks.get(chunkId)?.homes ?? [])])];
}

const isUnreadable = (schedule: Schedule, job: JobState, chunkId: string): boolean =>
  (job.unreadable.get(chunkId)?.until ?? 0) > schedule.now;

/** The job's code or a side file, if a worker could not get it. No task can run without those. */
export function absentEssential(schedule: Schedule, job: JobState): string | undefined {
  if (job.unreadable.size === 0) return undefined;
  return job.essentials.find((id) => isUnreadable(schedule, job, id));
}

const isRetry = ({ failureHistory, winner }: TaskState): boolean =>
  !!failureHistory && (!winner || failureHistory.avoid.size > 0 || failureHistory.heldUntil > 0);

/** Puts a sample or a map at the front of its queue, or at the back if its lost output may yet return. */
export function enqueue(schedule: Schedule, job: JobState, task: TaskState): void {
  const { queue } = job;
  if (queue.stale || task.phase !== inputPhase(job)) return;
  const { chunkId, following = [] } = task.split!;
  const unreadable = following.find((id) => isUnreadable(schedule, job, id));
  const holders = holdersOf(schedule, job, chunkId).filter((node) => isOnline(schedule, node));
  if (unreadable || holders.length === 0 || isUnreadable(schedule, job, chunkId)) {
    queue.absent.add(unreadable ?? chunkId);
  } else if (isRetry(task)) {
    if (!queue.retries.includes(task)) queue.retries.push(task);
  } else {
    const add = task.winner ? 'unshift' : 'push';
    queue.all[add](task);
    for (const node of holders) {
      if (!queue.byHolder.has(node)) queue.byHolder.set(node, []);
      queue.byHolder.get(node)![add](task);
    }
  }
}

export function refreshQueue(schedule: Schedule, job: JobState): void {
  const { queue } = job;
  if (!queue.stale) return;
  Object.assign(queue, { all: [], byHolder: new Map(), retries: [], absent: new Set(), stale: false });
  const { tasks, needed } = inputPhase(job);
  if (needed === 0) return;
  for (const task of tasks.toReversed()) if (isQueued(task)) enqueue(schedule, job, task);
}

export const isPlain = (task: TaskState): boolean => isQueued(task) && !isRetry(task);

function front(tasks: TaskState[] | undefined): TaskState | undefined {
  while (tasks?.length && !isPlain(tasks.at(-1)!)) tasks.pop();
  return tasks?.at(-1);
}

export function hasQueuedInput(job: JobState): boolean {
  const { queue } = job;
  if (queue.retries.length > 0) queue.retries = queue.retries.filter(isQueued);
  return queue.retries.length > 0 || front(queue.all) !== undefined;
}

export function nextRetry(schedule: Schedule, job: JobState, worker: WorkerState): TaskState | undefined {
  return job.queue.retries.find((task) => isQueued(task) && suits(schedule, job, task, worker.id));
}

export function nextLocal(job: JobState, worker: WorkerState): TaskState | undefined {
  return front(job.queue.byHolder.get(worker.id));
}

/** A task whose chunk is elsewhere, on the same subnet if possible. Waits briefly for a holder to free a slot first. */
export function nextRemote(schedule: Schedule, job: JobState, worker: WorkerState): TaskState | undefined {
  const first = front(job.queue.all);
  if (!first) return undefined;
  const holders = (task: TaskState): readonly NodeId[] => holdersOf(schedule, job, task.split!.chunkId);
  const subnetOf = (node: NodeId): string | undefined => schedule.members.get(node)?.subnet;
  const isNear = (task: TaskState): boolean =>
    isPlain(task) && holders(task).some((node) => subnetOf(node) === subnetOf(worker.id));
  const task = isNear(first)
    ? first
    : (job.queue.all.slice(-SUBNET_CANDIDATES_MAX).findLast(isNear) ?? first);
  const eligible = eligibleWorkers(schedule, job);
  if (!holders(task).some((node) => eligible.has(node))) return task;
  job.queue.localOnlySince ??= schedule.now;
  const due = job.queue.localOnlySince + job.chunks.get(task.split!.chunkId)!.bytes / FETCH_BYTES_PER_MS;
  if (due <= schedule.now) return task;
  wakeBy(schedule, due);
  return undefined;
}
