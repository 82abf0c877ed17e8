import type { ClusterSummary, JobSummary } from '../../core/api/calls.ts';
import type { Activity } from '../../core/scheduler/types.ts';

export interface Happening {
  kind:
    'joined' | 'returned' | 'lost' | 'master' | 'backup' | 'backupAttempt' | 'benched' | JobSummary['state'];
  /** Of the PC or the job. */
  name: string;
  task?: { kind: 'sample' | 'map' | 'reduce'; number: number };
}

export function clusterHappenings(before: ClusterSummary, after: ClusterSummary): Happening[] {
  const wasOnline = new Map(before.pcs.map(({ id, online }) => [id, online]));
  const comings = after.pcs
    .filter(({ id, online }) => online !== (wasOnline.get(id) ?? false))
    .map(({ id, name, online }): Happening => ({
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

export function jobHappenings(before: JobSummary[], after: JobSummary[]): Happening[] {
  const states = new Map(before.map(({ id, state }) => [id, state]));
  return after
    .filter(({ id, state }) => states.get(id) !== state)
    .map(({ name, state }) => ({ kind: state, name }));
}

export function workHappenings(
  before: Activity,
  after: Activity,
  nameOf: (id: string) => string,
): Happening[] {
  const earlier = new Map(before.pcs.map((pc) => [pc.node, pc]));
  const found: Happening[] = [];
  for (const { node, slots, benched } of after.pcs) {
    const was = earlier.get(node);
    if (benched && !was?.benched) found.push({ kind: 'benched', name: nameOf(node) });
    for (const slot of slots) {
      if (!slot?.backup) continue;
      if (was?.slots.some((old) => old?.job === slot.job && old.kind === slot.kind && old.task === slot.task))
        continue;
      found.push({ kind: 'backupAttempt', name: nameOf(node), task: { kind: slot.kind, number: slot.task } });
    }
  }
  return found;
}
