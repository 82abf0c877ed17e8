// Turns a draft into a request. The form is drawn from these same functions, so what is sent is what is shown.
import type { CallInput } from '../../../core/api/contract/calls.ts';
import type { JobManifest } from '../../../core/job/types.ts';
import { builtinFor, filledParams, type BuiltinName, type Columns } from '../forms/builtins.ts';
import { commandSourceOf } from '../command/command.ts';
import {
  datasetFor,
  readingOf,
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

export function builtinOf({ builtin }: BuiltinJob, columns: Columns): BuiltinName {
  return builtin ?? builtinFor(columns.main);
}

export function programChoiceOf(job: Job, columns: Columns): ProgramChoice {
  if (job.kind === 'builtin') {
    const builtin = builtinOf(job, columns);
    return { source: { builtin }, params: filledParams(builtin, job.params, columns) };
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

export function inputNamesOf(
  job: Job,
  manifest: Pick<JobManifest, 'inputs' | 'sides'> = { inputs: { '': {} }, sides: {} },
): InputNames {
  if (job.kind === 'command') return { main: '', further: [], sides: job.sides, declared: [] };
  const own = job.kind === 'builtin' ? { inputs: [], sides: [] } : job;
  const known = Object.keys(manifest.inputs).sort(mainFirst);
  const given = known.includes('') && own.inputs.length > 0;
  const [main = '', ...further] = given ? new Set([...own.inputs, ...known.filter(Boolean)]) : known;
  const declared = Object.keys(manifest.sides).filter(Boolean);
  return { main, further, sides: [...new Set([...declared, ...own.sides])], declared };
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
