import { navigate } from 'wouter/use-hash-location';
import type { Answers, CallInput, DatasetSummary, JobSummary, Trial } from '../../core/api/contract/calls.ts';
import type { ReadOptions } from '../../core/formats/types.ts';
import type { TableStep } from '../../core/job/table-steps.ts';
import type { Failure, Program, JobManifest } from '../../core/job/types.ts';
import { call, Refused, UNREACHABLE } from '../api/client.ts';
import { ownDatasets, useLive } from '../api/live.ts';
import { store, useUploads, type PickedFile } from '../api/upload.ts';
import { holdsUncutFiles } from '../data/describe.ts';
import { t } from '../i18n/index.ts';
import { granteesIn } from '../people/share.tsx';
import { showToast } from '../parts/toasts.ts';
import { commandJobOf, effectOf } from './command/command.ts';
import { isBuiltin, paramsOfPastJob } from './forms/builtins.ts';
import { withUsual } from './forms/run-options.tsx';
import { OpenDraft, titleOf } from './draft/draft-store.ts';
import {
  codeJob,
  commandJob,
  dataKeyOf,
  dataOf,
  datasetFor,
  isUntouched,
  jobAfter,
  newDraft,
  retryOf,
  rightOf,
  runsOnValues,
  sqlJob,
  withData,
  withJob,
  type Change,
  type CodeJob,
  type Draft,
  type Job,
  type Kind,
  type Params,
} from './draft/draft.ts';
import { asDataset, unusedName } from './files/picked-files.ts';
import { readingToStore } from './data/preview.ts';
import {
  programChoiceOf,
  mainFirst,
  requestOf,
  sampleRequestOf,
  type Request,
  inputNamesOf,
  type ProgramChoice,
  type InputNames,
} from './draft/request.ts';
import { mainTableOf } from './sql/main-table.ts';
import type { Staged } from './data/staged.ts';
import { streamingPartsOf } from './files/streaming.ts';

type Manifest = Pick<JobManifest, 'inputs' | 'sides' | 'runs'>;

const SAMPLE_NAME = 'sample';

export async function environmentFor({
  solved,
  ...wanted
}: NonNullable<ProgramChoice['packages']>): Promise<Pick<Program, 'environment' | 'standIn'>> {
  return solved ?? { environment: await call('solveEnvironment', wanted) };
}

function compile(source: ProgramChoice['source']): Promise<Program> {
  return 'line' in source ? call('compileCommand', source) : call('compile', source);
}

export async function prepare({
  source,
  params,
  packages,
}: ProgramChoice): Promise<{ program: Program; manifest: Manifest }> {
  const program = { ...(await compile(source)), ...(packages && (await environmentFor(packages))) };
  // What a query reads is the draft's to say.
  if ('sql' in source) return { program, manifest: { inputs: {}, sides: {} } };
  return { program, manifest: await call('describe', { program, params }) };
}

/** Checks a query, or table built-ins, and gives the columns of the result. */
export async function explain(
  source: ProgramChoice['source'],
  { inputs, options }: Request,
): Promise<Answers['explain']> {
  return call('explain', { program: await compile(source), inputs, options, outline: true });
}

export function unchosen(name: string): Refused {
  return new Refused({ code: 'input-unchosen', message: '', detail: { name, field: `inputs.${name}` } });
}

/** The side file that the code asked for as it ran, and was not given. */
export function missingSide(failure: Failure | null | undefined): string | undefined {
  return failure?.code === 'no-such-side' && failure.detail ? String(failure.detail.name) : undefined;
}

export function filledInputNames(draft: Draft, manifest: Manifest): InputNames {
  const inputNames = inputNamesOf(draft.job, manifest, mainTableOf(draft));
  const name = [...inputNames.further, ...inputNames.sides].find((each) => !datasetFor(draft, each));
  if (name !== undefined) throw unchosen(name);
  return inputNames;
}

/** `sample` holds at least the start of the main input. */
export async function tryOnSample(
  draft: Draft,
  choice: ProgramChoice,
  sample: string | undefined,
): Promise<Trial & { isQuery: boolean }> {
  const { program, manifest } = await prepare(choice);
  const request = sampleRequestOf(draft, choice, filledInputNames(draft, manifest), sample);
  // Retry the failed record only on the dataset where it failed.
  const { failure, task } = draft.dataset && draft.fixing?.dataset === draft.dataset ? draft.fixing : {};
  const trial = await call('tryJob', { program, ...request, failedOn: failure?.record, failedTask: task });
  return { ...trial, isQuery: program.language === 'sql' };
}

/** `wanted` is how the job reads, which saves cutting the files a second time. */
export async function storeStaged(
  { files, name, reading }: Staged,
  change: Change,
  wanted: ReadOptions = {},
): Promise<string> {
  // Check first: the node would refuse too, but a browser reads no answer until it has sent everything.
  const others = [...ownDatasets(), ...Object.values(useUploads.getState())];
  if (others.some((other) => other.name === name.trim()))
    throw new Refused({ code: 'name-in-use', message: '' });
  const options = { name: name.trim(), reading: readingToStore(reading, wanted) };
  const { dataset, copies } = await store(files, options);
  // The user may have picked other files meanwhile.
  change((now) => (now.staged?.files === files ? { staged: null, dataset } : {}));
  showToast(t('work.stored', { name, count: copies }));
  return dataset;
}

/** Stores the draft's files if need be, and starts its job. */
async function submit(
  open: OpenDraft,
  choice: ProgramChoice,
  name: string,
): Promise<{ id: string; dataset: string | null }> {
  const { draft } = open;
  // A mistake in the job is found before a long upload, not after it.
  const { program, manifest } = await prepare(choice);
  const retrying = retryOf(draft);
  if (retrying) {
    const { id } = await call('retry', { id: retrying.id, program, options: withUsual(draft.options) });
    if (draft.name.trim()) await call('renameJob', { id, name });
    return { id, dataset: draft.dataset };
  }
  const resultName = draft.resultName.trim() || null;
  const inputNames = filledInputNames(draft, manifest);
  if (draft.job.kind === 'sql' && draft.staged)
    await call('queryTables', { program, given: [inputNames.main, ...inputNames.further] });
  const share = granteesIn(draft.share);
  if (resultName || share.length > 0)
    await call('checkName', { name: resultName, share }).catch(atResultName);
  const onValues = runsOnValues(draft.job);
  const dataset =
    draft.staged && !onValues
      ? await storeStaged(draft.staged, open.change, manifest.inputs[inputNames.main])
      : draft.dataset;
  const request = requestOf(draft, choice, inputNames, onValues ? null : dataset);
  const { id } = await call('submit', { program, ...request, name, resultName, share });
  return { id, dataset };
}

/** Runs the draft as it is now, whatever the user does to it during a long upload. */
export async function run(open: OpenDraft, choice: ProgramChoice): Promise<void> {
  const { draft } = open;
  const { source } = choice;
  const builtin = 'builtin' in source && isBuiltin(source.builtin) ? source.builtin : null;
  const name = titleOf({
    ...draft,
    job: draft.job.kind === 'builtin' ? { ...draft.job, builtin: builtin ?? draft.job.builtin } : draft.job,
    ...withData({}),
  });
  const { id, dataset } = await submit(open, choice, name);
  const parts = ['name', 'job', 'others', 'readings', 'options', 'resultName', 'share'] as const;
  const isAsSent = open.draft.dataset === dataset && parts.every((part) => open.draft[part] === draft[part]);
  if (isAsSent) {
    open.change({ resultName: '', share: '', fixing: undefined, retrying: undefined });
    void open.save({ spare: true });
  }
  if (isAsSent && open.isShown) navigate(`/jobs/${id}`);
  else showToast(t('work.started', { name }));
}

/** Points the error at the result's name, since the staged files' name is refused with the same codes. */
function atResultName(error: unknown): never {
  if (!(error instanceof Refused)) throw error;
  const { code, message, detail } = error;
  throw new Refused({
    code,
    message,
    detail: { ...detail, field: detail?.field === 'share' ? 'share' : 'resultName' },
  });
}

export function stage(picked: PickedFile[]): Staged {
  const { title, files } = asDataset(picked);
  return {
    files,
    name: unusedName(
      title,
      ownDatasets().map(({ name }) => name),
    ),
    reading: {},
  };
}

function startDraft(draft: Draft): void {
  const open = new OpenDraft(draft);
  void open.save({ spare: true });
  open.show();
}

/** Files that were stored byte for byte are most likely meant for a command. */
export function startFrom(dataset: DatasetSummary): void {
  startDraft(newDraft({ dataset: dataset.id, ...(holdsUncutFiles(dataset) && { job: commandJob() }) }));
}

/** Puts another job on the same data. One that the user has begun stays as a draft of its own. */
export function replaceJob(open: OpenDraft, parts: Partial<Draft>): OpenDraft {
  if (isUntouched(open.draft.job)) {
    open.change(parts);
    return open;
  }
  const next = new OpenDraft(newDraft({ ...dataOf(open.draft), readings: open.draft.readings, ...parts }));
  next.cameFrom = open;
  void next.save({ spare: isUntouched(next.draft.job) });
  next.show();
  showToast(t('drafts.kept', { name: titleOf(open.draft) }));
  return next;
}

/** Changing the kind back returns to the earlier draft, if nothing has been edited since. */
export async function changeKind(open: OpenDraft, kind: Kind): Promise<void> {
  const { cameFrom, draft } = open;
  const sameData = cameFrom?.draft.staged === draft.staged && cameFrom.draft.dataset === draft.dataset;
  const isAsMade =
    sameData && JSON.stringify(draft.job) === JSON.stringify(jobAfter(cameFrom.draft.job, draft.job.kind));
  if (isAsMade && cameFrom.draft.job.kind === kind && !draft.name) {
    cameFrom.show({ replace: true });
    await open.remove();
  } else replaceJob(open, withJob(jobAfter(draft.job, kind)));
}

export async function openAsCode(open: OpenDraft, { source, params }: ProgramChoice): Promise<void> {
  const { sources } = await compile(source);
  const { options, others } = open.draft;
  replaceJob(open, {
    job: codeJob('typescript', sources, { params: Object.entries(params) }),
    options,
    others,
  });
}

/** The query is written for the tables' columns, so it needs the data or its first part. They go by their own names in it. */
export async function openAsSql(
  open: OpenDraft,
  { source, params }: ProgramChoice,
  sample: string | undefined,
): Promise<void> {
  const { draft } = open;
  const steps =
    'steps' in source
      ? source.steps
      : [{ ...(source as Pick<TableStep, 'builtin'>), params, right: rightOf(0) }];
  const main = mainTableOf(draft);
  const others: Draft['others'] = {};
  const renamed = steps.map((step) => {
    if (step.builtin !== 'join') return step;
    const dataset = datasetFor(draft, step.right!);
    const stored = useLive.getState().datasets.find(({ id }) => id === dataset);
    if (!stored) throw unchosen(step.right!);
    const right = unusedName(stored.name, [main, ...Object.keys(others)]);
    others[right] = dataset;
    return { ...step, right };
  });
  const names = { main, further: Object.keys(others), sides: [], declared: [] };
  const { inputs, options } = sampleRequestOf({ ...draft, others }, { source, params: {} }, names, sample);
  const { sql, tables, readings } = await call('toSql', {
    program: await compile({ steps: renamed }),
    inputs,
    options,
  });
  const further = tables.slice(1).map((name, index) => [name, inputs[index + 1]!.dataset] as const);
  replaceJob(open, {
    job: sqlJob({ text: sql, mainName: tables[0], tables: further.map(([name]) => name) }),
    alsoReads: [],
    // A form may read a table otherwise than a query would by itself.
    staged: draft.staged && { ...draft.staged, reading: { ...draft.staged.reading, ...readings[0] } },
    readings: {
      ...draft.readings,
      ...Object.fromEntries(inputs.map(({ dataset }, index) => [dataset, readings[index]!])),
    },
    others: Object.fromEntries(further),
  });
}

async function packagesOf({
  environment,
  standIn,
}: Program): Promise<Pick<CodeJob, 'packages' | 'environment'>> {
  if (!environment) return {};
  const { requested, kept } = await call('environment', { id: environment.dataset });
  return { packages: requested.join(', '), environment: kept ? { environment, standIn } : undefined };
}

/** Refuses a job with settings that the form cannot show, or they would be dropped silently. */
async function ifWhole(job: Job, program: Program, essenceOf: (program: Program) => string): Promise<Job> {
  const again = await compile(programChoiceOf(job, {}).source);
  if (essenceOf(again) === essenceOf(program)) return job;
  throw new Refused({ code: 'streaming-not-editable', message: '' });
}

async function jobOf(
  program: Program,
  params: Params,
  names: { inputs: string[]; sides: string[] },
): Promise<Job> {
  const { name, language, sources } = program;
  if (program.tableSteps) {
    const steps = program.tableSteps.map(({ builtin, params: own }, id) => ({
      id,
      builtin,
      params: own ?? params,
    }));
    return {
      kind: 'builtin',
      builtin: steps[0]!.builtin,
      params: steps[0]!.params,
      more: steps.slice(1),
      setAside: {},
    };
  }
  if (language === 'sql') {
    const [mainName, ...tables] = names.inputs;
    return sqlJob({ text: program.code, params, mainName, tables });
  }
  const packages = await packagesOf(program);
  if (language === 'command') {
    const command = { ...commandJobOf(program), sides: names.sides, ...packages };
    return ifWhole(command, program, effectOf);
  }
  const more = { ...names, params: Object.entries(params), ...packages };
  if (language === 'python') return codeJob('python', sources, more);
  if (language === 'javascript') {
    if (!isBuiltin(name)) return codeJob('typescript', sources, more);
    return { kind: 'builtin', builtin: name, params: paramsOfPastJob(name, params), setAside: {} };
  }
  const { files, commands } = streamingPartsOf(program);
  return ifWhole(codeJob('streaming', files, { ...more, commands }), program, ({ code }) => code);
}

/** The map task that failed, if its attempts are still known. It only helps a trial find the record sooner. */
async function taskOf({ id }: JobSummary, { record }: Failure): Promise<number | undefined> {
  const detail = await call('jobDetail', { id }).catch(() => null);
  const isIt = (other: Failure['record']): boolean =>
    other?.file === record?.file && other?.line === record?.line;
  return detail?.attempts.find(({ kind, failure }) => kind === 'map' && failure && isIt(failure.record))
    ?.task;
}

async function draftOfJob(past: JobSummary, failure?: Failure): Promise<Draft> {
  const { params, ...options } = past.options;
  const inputs = [...new Set(past.inputs.map(({ name }) => name))].sort(mainFirst);
  const program = await call('jobProgram', { id: past.id });
  const job = await jobOf(program, params, {
    inputs: inputs.some(Boolean) ? inputs : [],
    sides: [...past.sides.map(({ name }) => name), missingSide(failure)].filter((name) => name !== undefined),
  });
  // Files that a command uploaded for one job were deleted when it ended, and have to be picked again.
  const datasetsAs = (name: string, list: JobSummary['inputs']): string[] => {
    const given = list.filter((input) => input.name === name);
    return given.every(({ datasetName }) => datasetName) ? given.map((input) => input.dataset) : [];
  };
  const [dataset = null, ...alsoReads] = datasetsAs(inputs[0]!, past.inputs);
  const further = [...past.inputs.filter(({ name }) => name !== inputs[0]), ...past.sides];
  // The form has its own name for the table that each step joins.
  const formName = new Map(
    program.tableSteps?.flatMap(({ builtin, right = 'right' }, id) =>
      builtin === 'join' ? [[right, rightOf(id)]] : [],
    ),
  );
  // The form takes one dataset for each further input. Keeping one of several would silently change the result.
  const others = further.flatMap(({ name }) => {
    const datasets = datasetsAs(name, further);
    return datasets.length === 1 ? [[formName.get(name) ?? name, datasets[0]!] as const] : [];
  });
  const isMadeName = [program.name, titleOf(newDraft({ job }))].includes(past.name);
  return newDraft({
    name: isMadeName ? '' : past.name,
    job,
    dataset,
    alsoReads,
    others: Object.fromEntries(others),
    readings: Object.fromEntries(
      [...past.inputs, ...past.sides].map((input) => [input.dataset, input.reading ?? {}]),
    ),
    options,
    fixing: failure && { failure, dataset, task: await taskOf(past, failure) },
  });
}

/** Opens a job that has run as a new draft, with its data, its options and the failure to fix. */
export async function editJob(past: JobSummary, failure?: Failure): Promise<void> {
  startDraft(await draftOfJob(past, failure));
}

/** Opens a command as a draft that makes only the runs which failed or never ran. */
export async function fixRuns(past: JobSummary, failedRun?: number): Promise<void> {
  const draft = await draftOfJob(past);
  startDraft({ ...draft, retrying: { id: past.id, failedRun, data: dataKeyOf(draft) } });
}

async function fetchSample(name: string): Promise<Response> {
  const response = await fetch(`/sample/${encodeURIComponent(name)}`).catch(() => null);
  if (!response?.ok) throw new Refused(UNREACHABLE);
  return response;
}

/** Stores the sample that ships with LabReduce, unless the cluster has it already. */
export async function sampleDataset(): Promise<string> {
  const names: string[] = await (await fetchSample('index.json')).json();
  const files = await Promise.all(
    names.map(async (name) => ({ name, blob: await (await fetchSample(name)).blob() })),
  );
  const datasets = ownDatasets();
  const stored = datasets.find(
    ({ name, files: count, job }) => name.startsWith(SAMPLE_NAME) && count === files.length && !job,
  );
  if (stored) return stored.id;
  const name = unusedName(
    SAMPLE_NAME,
    datasets.map((dataset) => dataset.name),
  );
  return (await store(asDataset(files).files, { name, reading: { format: 'lines' } })).dataset;
}

/** Resolves with the job's id. */
export async function runOnSample(source: CallInput<'compile'>): Promise<string> {
  const [dataset, program] = await Promise.all([sampleDataset(), call('compile', source)]);
  return (await call('submit', { program, inputs: [{ name: '', dataset }], options: {} })).id;
}
