// This folder owns drafts: what one holds, how it is saved, and the request that it becomes.
// This file has the types, and the pure functions that change a draft.
import type { ReadOptions } from '../../../core/formats/types.ts';
import type { Failure, JobOptions, Program } from '../../../core/job/types.ts';
import type { BuiltinName } from '../forms/builtins.ts';
import { isTableBuiltin, type TableBuiltin } from '../forms/table-builtins.ts';
import type { Staged } from '../data/staged.ts';
import { commandsBy, type Commands } from '../files/streaming.ts';
import { TEMPLATES } from '../forms/templates.ts';

export type Params = JobOptions['params'];
export type Options = Partial<Omit<JobOptions, 'params'>>;
export type ParamRow = [name: string, value: string];

export type CodeFile = Program['sources'][number] & {
  /** It was changed in the editor, so no file on the user's disk has this text. */
  edited?: true;
};

/** A table built-in that reads the result of the step before. */
export interface Step {
  /** It stays when other steps are removed. The job's own built-in is step 0. */
  id: number;
  builtin: TableBuiltin;
  params: Params;
}

export interface BuiltinJob {
  kind: 'builtin';
  /** Null until the user chooses, which leaves the choice to the kind of data. */
  builtin: BuiltinName | null;
  params: Params;
  /** What was filled in for the other built-ins, in case the user goes back to one. It is never sent. */
  setAside: Partial<Record<BuiltinName, { params: Params; options: Options }>>;
  /** Read it through `stepsOf`: the steps are kept, and not sent, while the built-in is one that gives no table. */
  more?: Step[];
}

export interface SqlJob {
  kind: 'sql';
  text: string;
  /** Only those that the text has are sent. */
  params: Params;
  /** Read it through `mainTableOf`. */
  mainName?: string;
  /** The names of the draft's further inputs. */
  tables: string[];
}

interface JobParts {
  files: CodeFile[];
  /** The side files that the user added, beside those that the code declares. */
  sides: string[];
  /** As they were typed. */
  packages?: string;
  /** What they were solved to for the job that this draft came from. It is used until they are changed. */
  environment?: Pick<Program, 'environment' | 'standIn'>;
}

/** The job's own file is the first, unless `commands` say what runs. */
export interface CodeJob extends JobParts {
  kind: keyof typeof TEMPLATES;
  commands: Commands;
  params: ParamRow[];
  /** Names that the command line gave to the inputs, the main one first. */
  inputs: string[];
}

/** A command that runs once for each file or value. Its files are the scripts beside it. */
export interface CommandJob extends JobParts {
  kind: 'command';
  line: string;
  /** What there is a run for. What was typed for the others is kept, and never sent. */
  over: 'files' | 'range' | 'list' | 'grid';
  range: string;
  /** One value on each line. */
  list: string;
  grid: ParamRow[];
  timeoutMs?: number;
}

export type JobWithFiles = CodeJob | CommandJob;
export type Job = BuiltinJob | SqlJob | JobWithFiles;
export type Kind = Job['kind'];

/** Staged files without their contents. */
export interface FilesNote {
  /** Identifies this selection of files. */
  key: string;
  /** The names of the first few files. */
  names: string[];
  count: number;
  bytes: number;
  settings: Omit<Staged, 'files'>;
}

export interface Data {
  /** The main input is one of these three. */
  staged: Staged | null;
  dataset: string | null;
  toPickAgain: FilesNote | null;
  /** More datasets that are read as part of the main input, as the command line allows. */
  alsoReads: string[];
}

/** A job that is being put together: one document of one kind. */
export interface Draft extends Data {
  /** Empty leaves the name to the job. */
  name: string;
  job: Job;
  /** The datasets for the job's further inputs and its side files, by their names. */
  others: Record<string, string>;
  /** How to read stored datasets again, by their ids. */
  readings: Record<string, ReadOptions>;
  options: Options;
  resultName: string;
  /** With whom to share the job, as it was typed. */
  share: string;
  /** The failure that this draft is to fix, with the main input and the map task where it occurred. */
  fixing?: { failure: Failure; dataset: string | null; task?: number };
  /** Read it through `retryOf`. `data` is what the job read, as `dataKeyOf` gives it. */
  retrying?: { id: string; failedRun?: number; data: string };
}

export type Change = (change: Partial<Draft> | ((now: Draft) => Partial<Draft>)) => void;

export function withData(data: Partial<Data>): Data {
  return { staged: null, dataset: null, toPickAgain: null, alsoReads: [], ...data };
}

export function dataOf({ staged, dataset, toPickAgain, alsoReads }: Data): Data {
  return { staged, dataset, toPickAgain, alsoReads };
}

export function codeJob(kind: CodeJob['kind'], files: CodeFile[], more?: Partial<CodeJob>): CodeJob {
  return { kind, files, commands: commandsBy(() => ''), params: [], sides: [], inputs: [], ...more };
}

export function commandJob(more?: Partial<CommandJob>): CommandJob {
  const values = { range: '', list: '', grid: [['', '']] satisfies ParamRow[] };
  return { kind: 'command', line: '', over: 'files', ...values, files: [], sides: [], ...more };
}

export function sqlJob(more?: Partial<SqlJob>): SqlJob {
  return { kind: 'sql', text: '', params: {}, tables: [], ...more };
}

export const hasFiles = (job: Job): job is JobWithFiles => 'files' in job;

/** The name of the input that a step joins. */
export const rightOf = (id: number): string => (id === 0 ? 'right' : `right${id + 1}`);

/** All the steps of a table built-in, its own first. Any other has none. */
export function stepsOf({ builtin, params, more = [] }: BuiltinJob): (Step & { right: string })[] {
  if (!builtin || !isTableBuiltin(builtin)) return [];
  return [{ id: 0, builtin, params }, ...more].map((step) => ({ ...step, right: rightOf(step.id) }));
}

export function newJob(kind: Kind): Job {
  if (kind === 'sql') return sqlJob();
  if (kind === 'command') return commandJob();
  if (kind === 'builtin') return { kind, builtin: null, params: {}, setAside: {} };
  if (kind !== 'streaming') return codeJob(kind, TEMPLATES[kind]);
  return codeJob(kind, TEMPLATES[kind], {
    commands: { mapper: 'mapper.py', combiner: '', reducer: 'reducer.py' },
  });
}

/** A command takes over the user's own scripts, which are likely to have been dropped for it. */
export function jobAfter(job: Job, kind: Kind): Job {
  if (kind !== 'command' || !hasFiles(job) || job.kind === 'command') return newJob(kind);
  const isOwn = ({ name }: CodeFile): boolean => !TEMPLATES[job.kind].some((file) => file.name === name);
  return commandJob({ files: job.files.filter(isOwn) });
}

export const runsOnValues = (job: Job): boolean => job.kind === 'command' && job.over !== 'files';

export function newDraft(parts?: Partial<Draft>): Draft {
  const job = newJob('builtin');
  return {
    name: '',
    job,
    ...withData({}),
    others: {},
    readings: {},
    options: {},
    resultName: '',
    share: '',
    ...parts,
  };
}

/** Whether the job holds nothing of the user's, so that another may take its place. */
export function isUntouched(job: Job): boolean {
  if (job.kind !== 'builtin') return JSON.stringify(job) === JSON.stringify(newJob(job.kind));
  return [job, ...(job.more ?? []), ...Object.values(job.setAside)].every(
    ({ params }) => !Object.values(params).some(Boolean),
  );
}

/** Options are replaced with the job: zero reducers, say, suits one job and gives another a wrong result. */
export function withJob(job: Job): Partial<Draft> {
  return { job, options: {}, others: {}, fixing: undefined, retrying: undefined };
}

export function withBuiltin(draft: Draft & { job: BuiltinJob }, builtin: BuiltinName): Partial<Draft> {
  const { job, options } = draft;
  if (job.builtin === null) return { job: { ...job, builtin } };
  const { [builtin]: earlier, ...setAside } = {
    ...job.setAside,
    [job.builtin]: { params: job.params, options },
  } as BuiltinJob['setAside'];
  return {
    job: { ...job, builtin, params: earlier?.params ?? {}, setAside },
    options: earlier?.options ?? {},
    fixing: undefined,
  };
}

export function datasetFor({ others }: Draft, name: string): string {
  return Object.hasOwn(others, name) ? others[name]! : '';
}

/** A command gets a dataset's files as they are stored. */
export function readingOf({ job, readings }: Draft, dataset: string): ReadOptions {
  return (job.kind !== 'command' && readings[dataset]) || {};
}

/** The options that say what a table's cells mean, and leave its rows as they are. */
export const typingOf = ({ types, dates }: ReadOptions): ReadOptions => ({ types, dates });

export function withReading(dataset: string, reading: ReadOptions): (now: Draft) => Partial<Draft> {
  return (now) => ({ readings: { ...now.readings, [dataset]: reading } });
}

export function dataKeyOf({ job, staged, dataset, alsoReads, others }: Draft): string {
  return JSON.stringify([job.kind === 'command' && job.sides, staged?.name, dataset, alsoReads, others]);
}

/** The job whose unfinished runs this draft makes. With other data or side files, it is a whole job instead. */
export function retryOf(draft: Draft): Draft['retrying'] {
  return draft.retrying?.data === dataKeyOf(draft) ? draft.retrying : undefined;
}

export function datasetsOf({ dataset, alsoReads, others }: Draft): string[] {
  return [dataset ?? '', ...alsoReads, ...Object.values(others)].filter(Boolean);
}

/** Losing one of the main input's datasets clears them all, or the result would only look complete. */
export function withoutDataset(draft: Draft, id: string): Partial<Draft> {
  return {
    ...([draft.dataset, ...draft.alsoReads].includes(id) && withData({})),
    others: Object.fromEntries(Object.entries(draft.others).filter(([, dataset]) => dataset !== id)),
  };
}
