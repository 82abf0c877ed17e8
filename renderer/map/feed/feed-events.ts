import type { ClusterSummary, JobSummary } from '../../../core/api/contract/calls.ts';
import type { Activity, AttemptRecord } from '../../../core/scheduler/types.ts';
import { failedRunsOf } from '../../job/runs/run-states.ts';

export interface FeedEvent {
  kind:
    | 'joined'
    | 'returned'
    | 'lost'
    | 'removed'
    | 'codeChanged'
    | 'master'
    | 'backup'
    | 'backupAttempt'
    | 'benched'
    | JobSummary['state'];
  /** The name of the PC or the job. */
  name: string;
  job?: string;
  /** The job is somebody else's and private, so `name` is that person's. */
  hidden?: true;
  /** For a job that failed only in some of its runs. */
  failedRuns?: { count: number; total: number };
  task?: Pick<AttemptRecord, 'kind' | 'stage' | 'task'>;
}

export function clusterEvents(before: ClusterSummary, after: ClusterSummary): FeedEvent[] {
  const wasOnline = new Map(before.pcs.map(({ id, online }) => [id, online]));
  // When this PC joins, report only that, and not every other PC as having joined.
  if (before.pcs.length === 1 && after.pcs.length > 1 && after.master !== after.self)
    return after.pcs.filter(({ id }) => id === after.self).map(({ name }) => ({ kind: 'joined', name }));
  const comings = after.pcs
    .filter(({ id, online }) => online !== (wasOnline.get(id) ?? false))
    .map(({ id, name, online }): FeedEvent => ({
      name,
      kind: online ? (wasOnline.has(id) ? 'returned' : 'joined') : 'lost',
    }));
  const elections = (['master', 'backup'] as const).flatMap((kind) =>
    after.pcs
      .filter(({ id }) => id === after[kind] && id !== before[kind])
      .map(({ name }) => ({ kind, name })),
  );
  return [...comings, ...elections];
}

export function joinCodeEvents(before: ClusterSummary, { codeChange }: ClusterSummary): FeedEvent[] {
  if (!codeChange || codeChange.id === before.codeChange?.id) return [];
  const removals = codeChange.removed.map(({ name }): FeedEvent => ({ kind: 'removed', name }));
  return [...removals, { kind: 'codeChanged', name: '' }];
}

/**
 * A job that is not `known` yet may be an old one, of which this PC hears only now. It is news if it is running or
 * was started here, and never while the PC is catching up.
 */
export function jobEvents(
  known: Map<string, JobSummary['state']>,
  jobs: JobSummary[],
  { self, catchingUp }: { self: string; catchingUp: boolean },
): FeedEvent[] {
  return jobs
    .filter(({ id, state, owner }) =>
      known.has(id)
        ? known.get(id) === 'running' && state !== 'running'
        : !catchingUp && (state === 'running' || owner.pc === self),
    )
    .map((job) => ({
      kind: job.state,
      name: job.name,
      job: job.id,
      failedRuns: failedRunsOf(job),
      ...(job.hidden && { name: job.owner.name, hidden: true as const }),
    }));
}

export function activityEvents(
  before: Activity,
  after: Activity,
  nameOf: (id: string) => string,
): FeedEvent[] {
  const earlier = new Map(before.pcs.map((pc) => [pc.node, pc]));
  const found: FeedEvent[] = [];
  for (const { node, slots, benched } of after.pcs) {
    const was = earlier.get(node);
    if (benched && !was?.benched) found.push({ kind: 'benched', name: nameOf(node) });
    for (const slot of slots) {
      if (!slot?.backup) continue;
      if (was?.slots.some((old) => old?.job === slot.job && old.kind === slot.kind && old.task === slot.task))
        continue;
      found.push({ kind: 'backupAttempt', name: nameOf(node), task: slot });
    }
  }
  return found;
}
