// A master holds every task of every unfinished job, so their number is bounded before a job is acknowledged.
import type { Stage, StoredPlan } from '../engine/types.ts';
import { UserError } from '../errors.ts';
import type { JobEntry } from '../storage/catalog/entries.ts';
import { storedPlanSchema } from './submission.ts';

const ONE_PERSONS_MAX = { jobs: 1000, tasks: 200_000 };
const ROOMS_MAX = { jobs: 2000, tasks: 400_000 };
/** Each reducer keeps track of one run from each map. */
const RUNS_MAX = 20_000_000;

/** A job that began within its owner's quota may go on to this many times the quota, so that little work is wasted. */
export const QUOTA_OVERRUN_MAX = 2;

type Queued = Pick<JobEntry, 'owner' | 'plan'>;

const grouped = (number: number): string => number.toLocaleString('en');

const mapsIn = ({ inputs, runs }: StoredPlan): number =>
  runs ?? inputs.flatMap(({ splitCounts }) => splitCounts).reduce((total, count) => total + count, 0);

function tasksIn(plan: StoredPlan | undefined): number {
  if (plan?.stages) return plan.stages.reduce((total, { tasks }) => total + tasks, 0);
  return plan ? plan.sampled.length + mapsIn(plan) + plan.reducers : 0;
}

const runsIn = (stages: Stage[]): number =>
  stages
    .flatMap(({ tasks, reads }) => reads.map(({ stage }) => tasks * stages[stage]!.tasks))
    .reduce((total, runs) => total + runs, 0);

function fits(jobs: { tasks: number }[], most: { jobs: number; tasks: number }): boolean {
  return jobs.length <= most.jobs && jobs.reduce((total, { tasks }) => total + tasks, 0) <= most.tasks;
}

export function requireRoomFor(owner: Queued['owner'], plan: StoredPlan, unfinished: Queued[]): void {
  const [tasks, maps, { reducers }] = [tasksIn(plan), mapsIn(plan), plan];
  if (tasks > ONE_PERSONS_MAX.tasks) {
    const message = `This job would have ${grouped(tasks)} tasks, and the limit is ${grouped(ONE_PERSONS_MAX.tasks)}. Use fewer splits or reducers, or store its input with a larger --chunk-size.`;
    throw new UserError('too-many-tasks', message, { tasks, limit: ONE_PERSONS_MAX.tasks });
  }
  if (maps * reducers > RUNS_MAX) {
    const message = `This job has ${grouped(maps)} maps and ${grouped(reducers)} reducers, whose product may be at most ${grouped(RUNS_MAX)}. Use fewer splits or reducers.`;
    throw new UserError('shuffle-too-wide', message, { maps, reducers });
  }
  const runs = runsIn(plan.stages ?? []);
  if (runs > RUNS_MAX) {
    const message = `This job's stages would exchange ${grouped(runs)} runs, and the limit is ${grouped(RUNS_MAX)}. Raise --memory, so that it needs fewer tasks, or run it on part of the data.`;
    throw new UserError('stages-too-wide', message, { runs, limit: RUNS_MAX });
  }
  const limitOf = (most: typeof ROOMS_MAX): string =>
    `${grouped(most.jobs)} unfinished jobs, with ${grouped(most.tasks)} tasks in all`;
  const queue = [
    { owner, tasks },
    ...unfinished.map((job) => ({
      owner: job.owner,
      tasks: tasksIn(storedPlanSchema.safeParse(job.plan).data),
    })),
  ];
  const own = queue.filter((job) => job.owner.id === owner.id);
  if (!fits(own, ONE_PERSONS_MAX)) {
    const message = `One person may have ${limitOf(ONE_PERSONS_MAX)}. Wait for some of yours to end, or cancel them.`;
    throw new UserError('own-queue-full', message);
  }
  if (!fits(queue, ROOMS_MAX)) {
    throw new UserError(
      'queue-full',
      `The room may have ${limitOf(ROOMS_MAX)}. Try again when some have ended.`,
    );
  }
}
