// Turns a draft into a request. The form is drawn from these same functions, so what is sent is what is shown.
import type { CallInput } from '../../../core/api/contract/calls.ts';
import type { JobManifest } from '../../../core/job/types.ts';
import {
  builtinFor,
  filledParams,
  NO_COLUMNS,
  type BuiltinName,
  type JobColumns,
} from '../forms/builtins.ts';
import { paramNamesOf } from '../sql/query-text.ts';
import { commandSourceOf } from '../command/command.ts';
import {
  datasetFor,
  readingOf,
  stepsOf,
  typingOf,
  type BuiltinJob,
  type CodeJob,
  type Draft,
  type Job,
  type Params,
} from './draft.ts';
import { filledCommands } from '../files/streaming.ts';

/** The program to run. What it reads is known only once it has been compiled. */
export interface ProgramChoice {
  source: CallInput<'compile'> | CallInput<'compileCommand'>;
  params: Params;
  packages?: CallInput<'solveEnvironment'> & { solved: CodeJob['environment'] };
}

export function builtinOf({ builtin }: BuiltinJob, columns: JobColumns): BuiltinName {
  return builtin ?? builtinFor(columns[0]?.main ?? null);
}

function builtinChoiceOf(job: BuiltinJob, columns: JobColumns): ProgramChoice {
  const steps = stepsOf(job).map(({ id, builtin, params, right }) => ({
    builtin,
    // A step with no columns is waiting for those above it, and keeps what it was given.
    params: filledParams(builtin, params, columns[id]?.main?.length ? columns[id] : NO_COLUMNS),
    ...(builtin === 'join' && { right }),
  }));
  if (steps.length > 1) return { source: { steps }, params: {} };
  const builtin = builtinOf(job, columns);
  return { source: { builtin }, params: filledParams(builtin, job.params, columns[0] ?? NO_COLUMNS) };
}

export function programChoiceOf(job: Job, columns: JobColumns): ProgramChoice {
  if (job.kind === 'builtin') return builtinChoiceOf(job, columns);
  if (job.kind === 'sql') {
    const names = paramNamesOf(job.text);
    const given = Object.entries(job.params).filter(([name, value]) => value && names.includes(name));
    return { source: { sql: job.text }, params: Object.fromEntries(given) };
  }
  const sources = job.files.map(({ name, text }) => ({ name, text }));
  const packages =
    job.kind !== 'typescript' && job.packages?.trim()
      ? { language: job.kind, packages: job.packages, solved: job.environment }
      : undefined;
  if (job.kind === 'command') return { source: { ...commandSourceOf(job), sources }, params: {}, packages };
  const params = Object.fromEntries(job.params);
  if (job.kind !== 'streaming') return { source: { sources }, params, packages };
  // A Streaming job's parameters are also its Hadoop properties.
  const streaming = { commands: filledCommands(job.commands), properties: params };
  return { source: { sources, streaming }, params, packages };
}

/** The main data goes to the unnamed input, or to the left side of a join, or else to the first. */
export const mainFirst = (a: string, b: string): number => ['left', ''].indexOf(b) - ['left', ''].indexOf(a);

/** The names under which a job reads datasets. */
export interface InputNames {
  main: string;
  further: string[];
  sides: string[];
  /** Those of `sides` that the code cannot do without. */
  declared: string[];
}

/** `mainTable` is a query's name for the main data. */
export function inputNamesOf(
  job: Job,
  manifest: Pick<JobManifest, 'inputs' | 'sides'> = { inputs: { '': {} }, sides: {} },
  mainTable = '',
): InputNames {
  if (job.kind === 'sql') return { main: mainTable, further: job.tables, sides: [], declared: [] };
  if (job.kind === 'builtin') {
    const further = stepsOf(job).flatMap(({ builtin, right }) => (builtin === 'join' ? right : []));
    return {
      main: job.builtin === 'join' && !job.more?.length ? 'left' : '',
      further,
      sides: [],
      declared: [],
    };
  }
  if (job.kind === 'command') return { main: '', further: [], sides: job.sides, declared: [] };
  const known = Object.keys(manifest.inputs).sort(mainFirst);
  const given = known.includes('') && job.inputs.length > 0;
  const [main = '', ...further] = given ? new Set([...job.inputs, ...known.filter(Boolean)]) : known;
  const declared = Object.keys(manifest.sides).filter(Boolean);
  return { main, further, sides: [...new Set([...declared, ...job.sides])], declared };
}

export type Request = Omit<CallInput<'tryJob'>, 'program'>;

/** `dataset` is the main input as it is stored, or the first part of it. A command that runs on values has none. */
export function requestOf(
  draft: Draft,
  { params }: ProgramChoice,
  inputNames: InputNames,
  dataset: string | null,
): Request {
  const chosen = (name: string): Request['inputs'][number] => {
    const id = datasetFor(draft, name);
    return { name, dataset: id, reading: readingOf(draft, id) };
  };
  const main = (dataset === null ? [] : [dataset, ...draft.alsoReads]).map((id) => ({
    name: inputNames.main,
    dataset: id,
    reading: readingOf(draft, dataset!),
  }));
  return {
    inputs: [...main, ...inputNames.further.map(chosen)],
    sides: inputNames.sides.map(chosen),
    options: { ...draft.options, params },
  };
}

/** The same before picked files are stored. `sample` holds their first part, which was cut without the chosen types. */
export function sampleRequestOf(
  draft: Draft,
  choice: ProgramChoice,
  inputNames: InputNames,
  sample: string | undefined,
): Request {
  if (!draft.staged || !sample) return requestOf(draft, choice, inputNames, draft.dataset);
  const readings = { ...draft.readings, [sample]: typingOf(draft.staged.reading) };
  return requestOf({ ...draft, readings }, choice, inputNames, sample);
}
