import type { NodeId } from '../../cluster/types.ts';
import type { JobEntry } from '../../storage/catalog/entries.ts';
import type { WorkerCapacity } from '../protocol.ts';
import { widthOf, type JobState, type WorkerState, type Schedule, type TaskState } from './state.ts';

export const runsPrograms = (entry: JobEntry): boolean =>
  entry.traits.programs.length > 0 || entry.environment !== undefined;

export const hasPlatformFor = ({ platform }: WorkerCapacity, entry: JobEntry): boolean =>
  entry.platform === undefined || entry.platform === platform;

/** Whether a PC's owner lets it run this job. */
export function acceptsJob(capacity: WorkerCapacity, entry: JobEntry): boolean {
  if (capacity.slots < widthOf({ entry }) || capacity.availability === 'paused') return false;
  if (!capacity.engines.includes(entry.engine)) return false;
  if (!hasPlatformFor(capacity, entry)) return false;
  if (runsPrograms(entry) && !capacity.allowsPrograms) return false;
  return capacity.availability === 'free' || capacity.own.includes(entry.owner.pc);
}

export function eligibleWorkers(schedule: Schedule, job: JobState): Set<NodeId> {
  if (job.eligible) return job.eligible;
  const { entry } = job;
  const fit = [...schedule.workers.values()].filter(
    ({ id, joined, capacity }) =>
      joined &&
      acceptsJob(capacity, entry) &&
      !job.excluded.has(id) &&
      !schedule.reputations.get(id)?.quarantine,
  );
  const limit = entry.options.maxPcs ?? Infinity;
  const chosen = fit.length > limit ? bestFirst(schedule, job, fit).slice(0, limit) : fit;
  return (job.eligible = new Set(chosen.map((worker) => worker.id)));
}

/** PCs that already work on the job keep their places. Then come the least busy, then those with its input. */
function bestFirst(schedule: Schedule, job: JobState, workers: WorkerState[]): WorkerState[] {
  const held = new Map<NodeId, number>();
  for (const id of job.chunks.keys()) {
    for (const node of schedule.holders(id)) held.set(node, (held.get(node) ?? 0) + 1);
  }
  const working = new Set([...job.running].map((attempt) => attempt.record.node));
  const stake = ({ id }: WorkerState): number => Number(working.has(id)) + Number(job.workers.has(id));
  return workers.toSorted(
    (a, b) =>
      stake(b) - stake(a) || a.running.size - b.running.size || (held.get(b.id) ?? 0) - (held.get(a.id) ?? 0),
  );
}

export function reconsiderEligibility(schedule: Schedule): void {
  for (const job of schedule.jobs.values()) job.eligible = null;
}

/** The eligible workers that can reach the others' map outputs, or all of them if none can. */
export function possibleHosts(schedule: Schedule, job: JobState): WorkerState[] {
  const eligible = [...eligibleWorkers(schedule, job)].map((node) => schedule.workers.get(node)!);
  const connected = eligible.filter(({ id }) => (job.workers.get(id)?.cutOffUntil ?? 0) <= schedule.now);
  return connected.length > 0 ? connected : eligible;
}

/** Whether this eligible worker may fetch what a stage's task reads. */
export function canFetch(schedule: Schedule, job: JobState, { phase }: TaskState, node: NodeId): boolean {
  if (phase.reads.length === 0 || (job.workers.get(node)?.cutOffUntil ?? 0) <= schedule.now) return true;
  return possibleHosts(schedule, job).some(({ id }) => id === node);
}

/** Whether a task's failure history lets it run on this eligible worker. */
export function suits(schedule: Schedule, job: JobState, task: TaskState, node: NodeId): boolean {
  if (!task.failureHistory) return true;
  const { avoid, heldUntil } = task.failureHistory;
  return heldUntil <= schedule.now && (!avoid.has(node) || eligibleWorkers(schedule, job).isSubsetOf(avoid));
}
