import * as z from 'zod';
import { decidePlan, expandPlan } from '../engine/plan.ts';
import type { Plan, Stage, StoredPlan } from '../engine/types.ts';
import { datasetsReadBy, type Dataset, type JobEntry } from '../storage/catalog/entries.ts';
import type { Catalog } from '../storage/types.ts';
import { expandRunPlan } from '../engine/run-plan.ts';

/**
 * The plan of a job that runs native code is laid out as version 1. Its own number keeps it from a master or a PC
 * that knows nothing of platforms, packages or runs.
 */
export const NATIVE_PLAN_VERSION = 2;
/** Likewise for a job of stages. */
export const STAGED_PLAN_VERSION = 3;

const count = z.int().min(0);
const stageSchema: z.ZodType<Stage> = z.object({
  kind: z.custom<Stage['kind']>((kind) => typeof kind === 'string'),
  tables: z.array(z.string()),
  tasks: count,
  scans: z.array(z.object({ input: count, ranges: z.array(z.tuple([count, count])) })),
  reads: z.array(z.object({ stage: count, whole: z.boolean() })),
  partitions: count,
});
export const storedPlanSchema: z.ZodType<StoredPlan> = z.object({
  version: z.literal([1, NATIVE_PLAN_VERSION, STAGED_PLAN_VERSION]).transform(() => 1 as const),
  inputs: z.array(z.object({ index: count, splitCounts: z.array(count) })),
  reducers: count,
  sampled: z.array(count),
  partsInOrder: z.boolean(),
  runs: count.optional(),
  stages: z.array(stageSchema).optional(),
});

export const stagesOf = (plan: JobEntry['plan']): Stage[] | undefined =>
  plan?.stages === undefined ? undefined : storedPlanSchema.safeParse(plan).data?.stages;

type NamedDatasets = { name: string; dataset: Dataset }[];

/** A job entry with its plan and the datasets that it names. */
export interface PlannedJob {
  entry: JobEntry;
  plan: Plan;
  inputs: NamedDatasets;
  sides: NamedDatasets;
  environment?: Dataset;
  /** The result of the job that this one retries. */
  earlier?: Dataset;
}

/** Why a PC cannot take up a job: a dataset's entry has not reached it, or a newer version wrote the plan. */
export type Unreadable = 'input-unknown' | 'plan-unknown';

export function readSubmission(catalog: Pick<Catalog, 'dataset'>, entry: JobEntry): PlannedJob | Unreadable {
  if (!datasetsReadBy(entry).every((id) => catalog.dataset(id))) return 'input-unknown';
  const withDatasets = (named: JobEntry['inputs']): NamedDatasets =>
    named.map(({ name, dataset }) => ({ name, dataset: catalog.dataset(dataset)! }));
  const inputs = withDatasets(entry.inputs);
  const contents = inputs.map(({ name, dataset }) => ({ name, contents: dataset.contents }));
  const stored = entry.plan
    ? storedPlanSchema.safeParse(entry.plan).data
    : decidePlan(entry.traits, entry.options, contents);
  if (!stored) return 'plan-unknown';
  const environment = entry.environment && catalog.dataset(entry.environment.dataset);
  const earlier = entry.retryOf?.dataset === undefined ? undefined : catalog.dataset(entry.retryOf.dataset);
  const plan = stored.runs
    ? expandRunPlan(stored.runs, contents, entry.program.id)
    : expandPlan(stored, contents);
  return { entry, plan, inputs, sides: withDatasets(entry.sides), environment, earlier };
}
