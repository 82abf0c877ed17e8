import { decidePlan } from '../../../engine/plan.ts';
import { assertStagesFit } from '../../../engine/stages.ts';
import { ENGINE_VERSION, STAGED_ENGINE_VERSION } from '../../../engine/version.ts';
import { fromProblem, toProblem, UserError } from '../../../errors.ts';
import { encodeProgram } from '../../../job/stored-program.ts';
import type { JobOptions, Program, JobManifest } from '../../../job/types.ts';
import { requireRoomFor } from '../../../scheduler/queue-limits.ts';
import { NATIVE_PLAN_VERSION, STAGED_PLAN_VERSION } from '../../../scheduler/submission.ts';
import { requireStored } from '../../../worker/environments/stored.ts';
import type { Dataset, JobEntry } from '../../../storage/catalog/entries.ts';
import type { Caller } from '../../server/call-group.ts';
import type { Answers } from '../../contract/calls.ts';
import { isSameOwner } from '../access/visibility.ts';
import { describeJob } from './describe.ts';
import { rechunkFor, type Rechunked, type Purpose } from './rechunk.ts';
import { readOptionsFor, requireInputs } from '../../contract/job-inputs.ts';
import {
  findDataset,
  refresh,
  requireEnvironments,
  requireFreeName,
  requireKept,
  unfinishedJobs,
} from '../data/lookup.ts';
import { addChecked } from '../data/pending-entries.ts';
import { unionOf } from '../data/unions.ts';
import { earlierUnder, replacing } from '../data/versions.ts';
import type { NodeServices } from '../../server/services.ts';
import { decideRunPlan } from '../../../engine/run-plan.ts';
import { requireRunCount } from '../../../job/command/compile.ts';
import { thisPlatform } from '../../../job/environments/platform.ts';
import type { Stage, StoredPlan } from '../../../engine/types.ts';
import { quotaOf, requireQuotaLeft } from '../people/quota.ts';

export interface Submission {
  program: Program;
  options: JobOptions;
  name?: string;
  inputs: JobEntry['inputs'];
  sides: JobEntry['sides'];
  retryOf?: JobEntry['retryOf'];
  sharedWith?: JobEntry['sharedWith'];
  /** Its result takes the place of the dataset that has its name, if there is one. */
  replace?: boolean;
}

type Prepared = (Rechunked & Omit<JobEntry['inputs'][number], 'dataset'>)[];

/** Gets the job's manifest, and rechunks each input as it asks. Side files are always rechunked whole. */
export async function prepareJob(
  services: NodeServices,
  { program, options, inputs, sides, retryOf }: Submission,
  caller: Caller,
  purpose: Purpose,
): Promise<{ manifest: JobManifest; inputs: Prepared; sides: Prepared }> {
  const manifest = await describeJob(services, program, options.params, caller);
  requireInputs(
    manifest,
    inputs.map(({ name }) => name),
    sides.map(({ name }) => name),
  );
  const prepare = async (
    list: JobEntry['inputs'],
    declared: JobManifest['inputs'],
    use: Purpose,
  ): Promise<Prepared> => {
    const prepared: Prepared = [];
    for (const { name, dataset, reading } of list) {
      const found = await findDataset(services.catalog, dataset, caller);
      // A retry's runs are numbered as the earlier job's were, so it must not see later appends.
      const stored = retryOf ? services.catalog.dataset(dataset)! : found;
      const asked = { wanted: readOptionsFor(declared, name), given: reading };
      const rechunked = await rechunkFor(services, stored, asked, use, caller).catch((error: unknown) => {
        if (!(error instanceof UserError)) throw error;
        throw fromProblem({ ...toProblem(error), detail: { ...error.detail, input: name } });
      });
      prepared.push({
        name,
        ...rechunked,
        ...(rechunked.dataset !== stored && { cutFrom: stored.id, reading }),
      });
    }
    return prepared;
  };
  return {
    manifest,
    inputs: await prepare(inputs, manifest.inputs, purpose),
    sides: await prepare(sides, manifest.sides, purpose === 'job' ? purpose : 'whole-trial'),
  };
}

/** A job that no known PC could run would wait for ever. */
function requireCores({ cluster }: NodeServices, manifest: JobManifest, { cores = 1 }: JobOptions): void {
  if (cores === 1) return;
  const most = manifest.runs ? Math.max(...cluster.view().members.map(({ slots }) => slots)) : 1;
  if (cores <= most) return;
  const message = `Each run would take ${cores} slots, and no PC has more than ${most} for it. Lower --cores.`;
  throw new UserError('too-many-cores', message, { cores, most, field: 'cores' });
}

export async function submitJob(
  services: NodeServices,
  submission: Submission,
  resultName: string | null,
  caller: Caller,
): Promise<Answers['submit']> {
  const { manifest, inputs, sides } = await prepareJob(services, submission, caller, 'job');
  const contents = inputs.map(({ name, dataset }) => ({ name, contents: dataset.contents }));
  const { options } = submission;
  const plan = manifest.runs
    ? decideRunPlan(manifest.runs.values, contents)
    : decidePlan(manifest, options, contents);
  if (manifest.runs) requireRunCount(plan.runs!);
  requireCores(services, manifest, options);
  return enqueue(services, { ...submission, manifest, inputs, sides, plan, resultName }, caller);
}

/** A job whose inputs are stored as it reads them. */
export interface PlannedSubmission extends Omit<Submission, 'inputs' | 'sides'> {
  manifest: JobManifest;
  inputs: Prepared;
  sides: Prepared;
  plan: StoredPlan;
  resultName: string | null;
  known?: JobEntry['resultColumns'];
}

/** Adds a job of stages to the catalog. Its program has a step for each. */
export function enqueueStages(
  services: NodeServices,
  { stages, ...submission }: Omit<PlannedSubmission, 'manifest' | 'sides' | 'plan'> & { stages: Stage[] },
  caller: Caller,
): Promise<Answers['submit']> {
  assertStagesFit(stages, submission.inputs.length);
  const manifest: JobManifest = {
    inputs: {},
    sides: {},
    partition: 'hash',
    combines: false,
    reduces: false,
    programs: [],
  };
  const plan: StoredPlan = { version: 1, inputs: [], reducers: 0, sampled: [], partsInOrder: true, stages };
  return enqueue(services, { ...submission, manifest, sides: [], plan }, caller);
}

/** Fixes each dataset that has appends as it is now, so that the job keeps what it started with. */
async function withUnions(services: NodeServices, list: Prepared): Promise<Prepared> {
  const fixed: Prepared = [];
  for (const input of list) {
    const { id, members, sources } = input.dataset;
    fixed.push(
      members && !sources
        ? { cutFrom: id, ...input, dataset: await unionOf(services, members, [id]) }
        : input,
    );
  }
  return fixed;
}

async function enqueue(
  services: NodeServices,
  submission: PlannedSubmission,
  caller: Caller,
): Promise<Answers['submit']> {
  const { catalog, runtime, storage } = services;
  const { program, manifest, plan, retryOf, resultName, known } = submission;
  const [inputs, sides] = [
    await withUnions(services, submission.inputs),
    await withUnions(services, submission.sides),
  ];
  const id = runtime.newId();
  using writer = storage.openWriter(id, { pending: true });
  const { chunk, holders } = await writer.addBlob(encodeProgram(submission.program), caller.signal);
  await refresh(catalog, caller.signal);
  // A retry's result takes the place, and so the name, of the earlier one.
  const replaced = retryOf?.dataset === undefined ? undefined : catalog.dataset(retryOf.dataset);
  // It also stays its owner's when an admin retries it.
  const earlierOwner = retryOf && catalog.job(retryOf.job)?.owner;
  const owner = earlierOwner && !isSameOwner(earlierOwner, caller.person) ? earlierOwner : caller.person;
  let earlier: Dataset | undefined;
  if (resultName !== null && submission.replace)
    earlier = earlierUnder(catalog, resultName, owner, 'replace');
  else if (resultName !== null) requireFreeName(catalog, resultName, owner, replaced);
  requireEnvironments(catalog, program, caller);
  if (replaced) requireKept(catalog, replaced);
  for (const { dataset } of [...inputs, ...sides]) requireKept(catalog, dataset);
  const environment = submission.program.environment && {
    dataset: submission.program.environment.dataset,
    platform: requireStored(catalog, submission.program.environment.dataset).contents.environment.platform,
  };
  const platform =
    environment?.platform ??
    (manifest.programs.length > 0 ? (program.platform ?? thisPlatform()) : undefined);
  requireRoomFor(owner, plan, unfinishedJobs(catalog));
  // A typed form counts against nobody.
  const quotaBytes = known?.typedFrom ? null : quotaOf(catalog, caller);
  if (quotaBytes !== null) requireQuotaLeft(catalog, caller);
  const byId = (list: Prepared): JobEntry['inputs'] =>
    list.map(({ name, dataset, cutFrom, reading }) => ({
      name,
      dataset: dataset.id,
      ...(cutFrom && { cutFrom, reading }),
    }));
  const copies = await addChecked(catalog, {
    kind: 'job',
    id,
    at: runtime.wallClock(),
    name: submission.name ?? submission.program.name,
    owner,
    sharedWith: submission.sharedWith ?? [],
    program: chunk,
    homes: { [chunk.id]: holders },
    engine: plan.stages ? STAGED_ENGINE_VERSION : ENGINE_VERSION,
    plan: { ...plan, version: plan.stages ? STAGED_PLAN_VERSION : platform ? NATIVE_PLAN_VERSION : 1 },
    traits: manifest,
    options: submission.options,
    inputs: byId(inputs),
    sides: byId(sides),
    ...(environment && { environment }),
    ...(platform && { platform }),
    ...(retryOf && { retryOf }),
    ...(quotaBytes !== null && { quotaBytes }),
    resultName,
    ...(earlier && replacing(catalog, earlier, submission.sharedWith ?? [])),
    ...(known && { resultColumns: known }),
  });
  const matches = [...inputs, ...sides].flatMap((input) => input.matches ?? []);
  return { id, copies: Math.min(copies, holders.length), matches };
}
