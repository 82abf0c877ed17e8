import type { NodeId } from '../../cluster/types.ts';
import { canFetch, eligibleWorkers, suits } from './eligible-workers.ts';
import {
  freeSlots,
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
/** An attempt that shows no progress after this long is taken to have its input, and to be slow. */
const FETCHING_MS_MAX = 5000;
/** The holder has spent this long before its pace shows, and another PC would spend it again. */
const RUNNER_START_MS = 500;
/** Sending a task's input also takes the holder's cores from its own tasks, so a near tie is a loss. */
const SENDING_MARGIN = 2;
const CANDIDATES_MAX = 32;
/** A PC with this share of the bytes that the best placed one holds is as good a place for a task. */
const NEARLY_AS_LOCAL = 0.9;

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

const onlineHolders = (schedule: Schedule, job: JobState, chunkId: string): NodeId[] =>
  holdersOf(schedule, job, chunkId).filter((node) => isOnline(schedule, node));

const isAbsent = (schedule: Schedule, job: JobState, chunkId: string): boolean =>
  isUnreadable(schedule, job, chunkId) || onlineHolders(schedule, job, chunkId).length === 0;

const ranked = (bytes: Map<NodeId, number>): [NodeId, number][] => [...bytes].sort((a, b) => b[1] - a[1]);

/** The PCs that hold the most of a task's chunk, or of its first scan. */
function bestHolders(schedule: Schedule, job: JobState, { split, scan }: TaskState): NodeId[] {
  if (split) return onlineHolders(schedule, job, split.chunkId);
  const held = new Map<NodeId, number>();
  for (const id of scan?.chunks.slice(0, scan.firstCount) ?? []) {
    for (const node of onlineHolders(schedule, job, id))
      held.set(node, (held.get(node) ?? 0) + job.chunks.get(id)!.bytes);
  }
  const holders = ranked(held);
  return holders.filter(([, bytes]) => bytes >= NEARLY_AS_LOCAL * holders[0]![1]).map(([node]) => node);
}

export const isLocal = (schedule: Schedule, job: JobState, task: TaskState, node: NodeId): boolean =>
  bestHolders(schedule, job, task).includes(node);

/** The PCs that made what a stage reads, those with the most first. */
function producersOf({ reads }: Phase): NodeId[] {
  const made = new Map<NodeId, number>();
  for (const { winner } of reads.flatMap(({ tasks }) => tasks)) {
    if (winner) made.set(winner.record.node, (made.get(winner.record.node) ?? 0) + winner.record.bytesOut);
  }
  return ranked(made).map(([node]) => node);
}

function absentChunkOf(
  schedule: Schedule,
  job: JobState,
  { phase, split, scan }: TaskState,
): string | undefined {
  return (
    phase.absentChunk ??
    split?.following?.find((id) => isUnreadable(schedule, job, id)) ??
    (split ? [split.chunkId] : scan!.chunks).find((id) => isAbsent(schedule, job, id))
  );
}

/** Whether a sample, a map or a stage's task could have all that it reads on this PC. */
export const canRead = (schedule: Schedule, job: JobState, task: TaskState, node: NodeId): boolean =>
  task.phase.ready && !absentChunkOf(schedule, job, task) && canFetch(schedule, job, task, node);

const isRetry = ({ failureHistory, winner }: TaskState): boolean =>
  !!failureHistory && (!winner || failureHistory.avoid.size > 0 || failureHistory.heldUntil > 0);

/** Puts a task at the front of its queue, or at the back if its lost output may yet return. */
export function enqueue(schedule: Schedule, job: JobState, task: TaskState): void {
  const { queue } = job;
  if (queue.stale || !task.phase.ready) return;
  const absent = absentChunkOf(schedule, job, task);
  if (absent) {
    queue.absent.add(absent);
  } else if (isRetry(task)) {
    if (!queue.retries.includes(task)) queue.retries.push(task);
  } else {
    const add = task.winner ? 'unshift' : 'push';
    queue.all[add](task);
    const holders = bestHolders(schedule, job, task);
    // Every task reads about as much from each producer, so each producer is the place for only one of them.
    const nearest = holders.length > 0 ? holders : task.phase.producers.slice(task.index, task.index + 1);
    if (task.scan) queue.nearest.set(task, nearest);
    for (const node of nearest) {
      if (!queue.byHolder.has(node)) queue.byHolder.set(node, []);
      queue.byHolder.get(node)![add](task);
    }
  }
}

export function refreshQueue(schedule: Schedule, job: JobState): void {
  const { queue } = job;
  if (!queue.stale) return;
  Object.assign(queue, { all: [], retries: [], stale: false });
  for (const collection of [queue.byHolder, queue.nearest, queue.absent]) collection.clear();
  for (const phase of job.phases.toReversed()) {
    if (!phase.ready) continue;
    phase.absentChunk = phase.sharedChunks.find((id) => isAbsent(schedule, job, id));
    phase.producers = producersOf(phase);
    if (phase.needed === 0) continue;
    for (const task of phase.tasks.toReversed()) if (isQueued(task)) enqueue(schedule, job, task);
  }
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
  return job.queue.retries.find(
    (task) =>
      isQueued(task) && suits(schedule, job, task, worker.id) && canFetch(schedule, job, task, worker.id),
  );
}

export function nextLocal(schedule: Schedule, job: JobState, worker: WorkerState): TaskState | undefined {
  const local = job.queue.byHolder.get(worker.id);
  const first = front(local);
  if (!first?.scan) return first;
  // A stage has about a task for each slot, so take the one that the fewest other free PCs could run in place.
  const isFree = (node: NodeId): boolean => {
    const other = schedule.workers.get(node);
    return other !== undefined && freeSlots(other) > 0;
  };
  const rivals = (task: TaskState): number => job.queue.nearest.get(task)!.filter(isFree).length;
  return candidatesIn(schedule, job, local!, worker)
    .filter((task) => task.phase === first.phase)
    .reduce<TaskState | undefined>(
      (best, task) => (best && rivals(best) <= rivals(task) ? best : task),
      undefined,
    );
}

/** The first few of these tasks that could start on the worker. */
const candidatesIn = (
  schedule: Schedule,
  job: JobState,
  tasks: TaskState[],
  { id }: WorkerState,
): TaskState[] =>
  tasks
    .slice(-CANDIDATES_MAX)
    .filter((task) => isPlain(task) && canFetch(schedule, job, task, id))
    .reverse();

/** A task whose chunk is elsewhere, on the same subnet if possible. Waits briefly for a holder to free a slot first. */
export function nextRemote(schedule: Schedule, job: JobState, worker: WorkerState): TaskState | undefined {
  const first = front(job.queue.all);
  if (!first) return undefined;
  if (first.scan) {
    // A stage's tasks are too short to be worth a wait, unless one PC would have to send all that they read.
    const [task] = candidatesIn(schedule, job, job.queue.all, worker);
    return task && onceDue(schedule, job, task, waitForSoleHolderMs(schedule, job, task, worker.id));
  }
  const holders = (task: TaskState): readonly NodeId[] => holdersOf(schedule, job, task.split!.chunkId);
  const subnetOf = (node: NodeId): string | undefined => schedule.members.get(node)?.subnet;
  const isNear = (task: TaskState): boolean =>
    isPlain(task) && holders(task).some((node) => subnetOf(node) === subnetOf(worker.id));
  const task = isNear(first) ? first : (job.queue.all.slice(-CANDIDATES_MAX).findLast(isNear) ?? first);
  const eligible = eligibleWorkers(schedule, job);
  if (!holders(task).some((node) => eligible.has(node))) return task;
  const waitMs = waitForSoleHolderMs(schedule, job, task, worker.id) ?? fetchMs(job, chunksOf(task));
  return onceDue(schedule, job, task, waitMs);
}

function onceDue(schedule: Schedule, job: JobState, task: TaskState, waitMs?: number): TaskState | undefined {
  if (waitMs === undefined) return task;
  const due = (job.queue.localOnlySince ??= schedule.now) + waitMs;
  if (due <= schedule.now) return task;
  wakeBy(schedule, due);
  return undefined;
}

const chunksOf = ({ split, scan }: TaskState): string[] => (split ? [split.chunkId] : (scan?.chunks ?? []));

const fetchMs = (job: JobState, chunkIds: string[]): number =>
  chunkIds.reduce((bytes, id) => bytes + job.chunks.get(id)!.bytes, 0) / FETCH_BYTES_PER_MS;

/**
 * Where one PC alone has a task's input, every fetch shares that PC's link. The task is worth sending only once the
 * queue, at its pace so far, would outlast the fetches. Undefined if there is no such PC to wait for.
 */
function waitForSoleHolderMs(
  schedule: Schedule,
  job: JobState,
  task: TaskState,
  taker: NodeId,
): number | undefined {
  const [holder, another] = bestHolders(schedule, job, task);
  if (job.runs || holder === undefined || another || !eligibleWorkers(schedule, job).has(holder))
    return undefined;
  const { phase } = task;
  const running = [...job.running].filter((attempt) => attempt.task.phase === phase);
  const fetching = running.filter(
    ({ record, fraction, advancedAt }) =>
      !record.local && fraction === 0 && schedule.now - advancedAt < FETCHING_MS_MAX,
  );
  // A PC fetches a chunk once, however many of its tasks read it.
  const wanted = [{ task, record: { node: taker } }, ...fetching];
  const linkMs = Map.groupBy(wanted, ({ record }) => record.node)
    .values()
    .reduce((ms, own) => ms + fetchMs(job, [...new Set(own.flatMap((each) => chunksOf(each.task)))]), 0);
  const { slots } = schedule.workers.get(holder)!.capacity;
  // However short the queue, it waits for a whole round of tasks.
  const queued = Math.max(slots, phase.needed - running.length);
  return RUNNER_START_MS + (SENDING_MARGIN * (RUNNER_START_MS + linkMs) * (phase.won + slots)) / queued;
}
