// This folder is what the command line and the script client share: listing and uploading files,
// submitting a job, following it through a node's restart, and saving its result.
import { addAbortListener } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import type { Answers, CallInput, Stored } from '../../core/api/contract/calls.ts';
import type { Connection } from '../../core/api/client/connection.ts';
import { toFrames } from '../../core/api/contract/frames.ts';
import { inputNames, readOptionsFor, requireInputs } from '../../core/api/contract/job-inputs.ts';
import type { Imported, UploadOptions } from '../../core/api/handlers/data/upload.ts';
import { toProblem, UserError } from '../../core/errors.ts';
import { Globs } from '../../core/formats/import/globs.ts';
import { isLitter } from '../../core/formats/import/litter.ts';
import { formatByName } from '../../core/formats/read-options.ts';
import type { Matches, ReadOptions } from '../../core/formats/types.ts';
import { builtinNames, builtinProgram } from '../../core/job/builtin-programs.ts';
import type { Program, JobManifest } from '../../core/job/types.ts';
import { withEnvironment, type PackageOptions } from './environment.ts';
import { listFiles, openFiles, type LocalFile } from './files.ts';
import { notesOn } from './matches.ts';
import { sweepFile } from './sweeps.ts';
import type { Sweep } from '../../core/job/sweeps.ts';
import { isQuery, withTables } from './query.ts';

/** A caller cannot cancel a job whose id it never learnt, so only a submit that is still typing its tables is broken off. */
const SUBMIT_GRACE_MS = 2000;

/** A path, a folder, a glob, `-` for standard input, `@NAME` for a stored dataset, or parameters. */
export type Source = string | Sweep;

/** The name is '' when none was given. */
export interface NamedSource {
  name: string;
  source: Source;
  /** Options for this path alone. The request's go before them. */
  reading?: ReadOptions;
}

export interface UploadWatcher {
  signal?: AbortSignal;
  /** `total` is null for a pipe. */
  onUpload?: (sent: number, total: number | null) => void;
  /** The inputs are stored. The node may now take a while to cut them again, or to type them. */
  onPreparing?: () => void;
  /** Told of packages being fetched, what `exclude` left out, and each glob that matched nothing. The default prints to standard error. */
  onNote?: (note: string) => void;
}

export interface JobRequest extends PackageOptions {
  program: Program;
  inputs: NamedSource[];
  sides: NamedSource[];
  reading: ReadOptions;
  options: CallInput<'submit'>['options'];
  resultName: string | null;
  /** The result takes the place of the dataset of that name. */
  replace?: boolean;
  /** The people and groups who may read the result. */
  share?: string[];
  /** The caller waits for the result, so tasks may start before its files have three copies. */
  waits?: boolean;
}

export async function loadProgram(job: string, debuggable = false): Promise<Program> {
  if (builtinNames().includes(job) || (!/[./\\]/.test(job) && !existsSync(job))) return builtinProgram(job);
  if (!statSync(job, { throwIfNoEntry: false })?.isFile())
    throw new UserError('no-such-file', `There is no job file at ${job}.`);
  return (await import('../../core/job/compile.ts')).compileFile(job, { debuggable });
}

export function upload(
  node: Connection,
  files: LocalFile[],
  options: UploadOptions,
  watcher: UploadWatcher,
): Promise<Imported> {
  const total = files.some((file) => file.bytes === null)
    ? null
    : files.reduce((sum, file) => sum + file.bytes!, 0);
  let sent = 0;
  const body = toFrames(openFiles(files, (count) => watcher.onUpload?.((sent += count), total)));
  return node.exchange('upload', { options, body, signal: watcher.signal });
}

function reportNotes(notes: string[], { onNote = console.warn }: UploadWatcher): void {
  for (const note of notes) onNote(note);
}

/** What to do if the name is taken. If it is free, both just store the files. */
export interface Growing {
  append?: boolean;
  replace?: boolean;
}

export async function put(
  node: Connection,
  paths: string[],
  { append, replace, ...given }: { name: string; reading: ReadOptions; share?: string[] } & Growing,
  watcher: UploadWatcher,
): Promise<Stored> {
  if (append && replace) throw new UserError('bad-option', 'Give append or replace, not both.');
  const options = {
    ...given,
    existing: append ? 'append' : replace ? 'replace' : undefined,
  } satisfies UploadOptions;
  const excluded = new Globs(options.reading.exclude);
  const { matches, ...stored } = await upload(node, await listFiles(paths, excluded), options, watcher);
  reportNotes(notesOn(options.reading, excluded, [matches]), watcher);
  return stored;
}

export const datasetNamedBy = (source: Source): string | undefined =>
  typeof source === 'string' && source.startsWith('@') ? source.slice(1) : undefined;

/** Puts the datasets that each `@GLOB` matches in its place. */
export async function withMatches(node: Connection, sources: NamedSource[]): Promise<NamedSource[]> {
  const expand = async (given: NamedSource): Promise<NamedSource[]> => {
    const glob = datasetNamedBy(given.source);
    if (!glob?.includes('*')) return [given];
    const { datasets } = await node.call('matchDatasets', { glob });
    return datasets.map(({ fullName }) => ({ ...given, source: `@${fullName}` }));
  };
  return (await Promise.all(sources.map(expand))).flat();
}

/** `@PERSON/NAME` goes by NAME. A name may have slashes of its own, so the node is asked. */
async function ownName(node: Connection, source: Source): Promise<string> {
  if (typeof source !== 'string') return '';
  const dataset = datasetNamedBy(source);
  if (dataset === undefined) return basename(source);
  return dataset.includes('/') && !dataset.includes('*')
    ? (await node.call('dataset', { dataset })).name
    : dataset;
}

/** For a job with named inputs, `orders.csv` stands for `orders=orders.csv`, and two inputs for `left` and `right`. */
function withNames(node: Connection, inputs: NamedSource[], manifest: JobManifest): Promise<NamedSource[]> {
  const names = inputNames(manifest.inputs);
  const twoSided = names.join() === 'left,right' && inputs.length === 2 && inputs.every(({ name }) => !name);
  return Promise.all(
    inputs.map(async (input, index) => {
      if (twoSided) return { ...input, name: index === 0 ? 'left' : 'right' };
      const stem = (await ownName(node, input.source)).split('.')[0]!;
      return { ...input, name: input.name || (names.includes(stem) ? stem : '') };
    }),
  );
}

type Gathered = { name: string; reading: ReadOptions } & ({ dataset: string } | { files: LocalFile[] });

/** Checks that every source exists. The paths under one name become one dataset, but for those with their own options. */
async function gather(
  node: Connection,
  sources: NamedSource[],
  readings: JobManifest['inputs'],
  given: ReadOptions,
  excluded: Globs,
  takesAnyTable = false,
): Promise<Gathered[]> {
  // When files are given too, the format options apply to them and not to the stored datasets.
  const allStored = sources.every(({ source }) => datasetNamedBy(source));
  const { exclude, encodings, dates, types } = given;
  const again = allStored ? given : { exclude, encodings, dates, types };
  const pathIn = ({ source, reading }: NamedSource): string[] =>
    !reading && typeof source === 'string' && !source.startsWith('@') ? [source] : [];
  const gathered: Gathered[] = [];
  const listed = new Set<string>();
  for (const { name, source, reading: own } of sources) {
    const wanted = readOptionsFor(readings, name);
    // The node would cut the files again as the job reads them, and refuse the first that is no text.
    if (given.format === 'files' && wanted.format && !['files', 'binary'].includes(wanted.format)) {
      const message = `This job reads ${wanted.format === 'lines' ? 'lines of text' : wanted.format}, and cannot take whole files. Leave --format out, or use a job file with input: 'files'.`;
      throw new UserError('bad-format', message);
    }
    const reading = { ...wanted, ...given };
    if (typeof source !== 'string') {
      const asObjects = 'grid' in source &&
        reading.format === 'lines' && { format: 'jsonl' as const, isGrid: true };
      gathered.push({ name, reading: asObjects || reading, files: [sweepFile(source, reading.format)] });
    } else if (source.startsWith('@')) {
      if (sources.filter((other) => other.name === name && other.source === source).length > 1)
        throw new UserError('given-twice', `${source} is given twice, and would count twice. Give it once.`);
      gathered.push({ name, reading: again, dataset: source.slice(1) });
      await node.call('matchDatasets', { glob: source.slice(1) });
    } else if (own) {
      const types = { ...own.types, ...given.types };
      gathered.push({
        name,
        reading: { ...wanted, ...own, ...given, types },
        files: await listFiles([source], excluded),
      });
    } else if (!listed.has(name)) {
      listed.add(name);
      const paths = sources.filter((other) => other.name === name).flatMap(pathIn);
      const files = await listFiles(paths, excluded).catch((error: unknown) => {
        // `sum=amount` reads as an input called sum.
        const mayBeParam = name && !Object.hasOwn(readings, name) && toProblem(error).code === 'no-such-file';
        if (!mayBeParam) throw error;
        const advice = `If ${name} is a parameter, write: --param ${name}=${paths.join()}`;
        throw new UserError('no-such-file', `${toProblem(error).message} ${advice}`);
      });
      // Parquet and JSON name their own columns, so a table built-in needs no CSV made of them.
      const isKept =
        takesAnyTable &&
        files.every(
          (file) => ['jsonl', 'parquet'].includes(formatByName(file.name) ?? '') || isLitter(file.name),
        );
      gathered.push({ name, reading: isKept ? given : reading, files });
    }
  }
  return gathered;
}

type Named = Pick<JobRequest, 'program' | 'inputs' | 'sides'> & {
  readings: Pick<JobManifest, 'inputs' | 'sides'>;
};

async function namedForJob(node: Connection, request: JobRequest, watcher: UploadWatcher): Promise<Named> {
  const { signal, onNote = console.warn } = watcher;
  const program = await withEnvironment(node, request.program, request, { signal, onNote });
  const manifest = await node.call('describe', { program, params: request.options.params ?? {} }, signal);
  const inputs = await withMatches(node, await withNames(node, request.inputs, manifest));
  const sides = await Promise.all(
    request.sides.map(async ({ name, source }) => ({ name: name || (await ownName(node, source)), source })),
  );
  requireInputs(
    manifest,
    inputs.map(({ name }) => name),
    sides.map(({ name }) => name),
  );
  return { program, inputs, sides, readings: manifest };
}

async function namedForQuery(node: Connection, request: JobRequest, signal?: AbortSignal): Promise<Named> {
  const isBare =
    request.inputs.length === 0 && Object.values(request.reading).every((value) => value === undefined);
  const { program, inputs } = isBare ? request : await withTables(node, request, signal);
  return { program, inputs, sides: [], readings: { inputs: { '': {} }, sides: {} } };
}

export async function submit(
  node: Connection,
  request: JobRequest,
  watcher: UploadWatcher,
): Promise<{ id: string; copies: number }> {
  const { options, resultName, share, replace } = request;
  if (replace && resultName === null)
    throw new UserError('bad-option', 'Say which dataset to replace, with --as NAME.');
  if (resultName !== null || share)
    await node.call('checkName', { name: resultName, share, replace }, watcher.signal);
  const { answer, copies } = await withInputs(node, request, watcher, async (stored) => {
    watcher.onPreparing?.();
    const late = new AbortController();
    using _listening =
      watcher.signal &&
      addAbortListener(watcher.signal, () => {
        setTimeout(() => late.abort(watcher.signal!.reason), SUBMIT_GRACE_MS).unref();
      });
    return await node
      .call('submit', { ...stored, options, resultName, share, replace }, late.signal)
      .catch((error: unknown) => {
        throw late.signal.aborted ? late.signal.reason : error;
      });
  });
  return { id: answer.id, copies: Math.min(answer.copies, copies) };
}

export async function explain(
  node: Connection,
  request: JobRequest,
  watcher: UploadWatcher,
): Promise<Answers['explain']> {
  const { options } = request;
  const { answer, removeUploads } = await withInputs(node, request, watcher, async (stored) => ({
    ...(await node.call('explain', { ...stored, options }, watcher.signal)),
    matches: [],
  }));
  await removeUploads();
  return answer;
}

/** Everything that can be refused is checked before the first byte of input is uploaded. */
async function withInputs<Answer extends { matches: Matches[] }>(
  node: Connection,
  request: JobRequest,
  watcher: UploadWatcher,
  use: (stored: Required<Pick<CallInput<'submit'>, 'program' | 'inputs' | 'sides'>>) => Promise<Answer>,
): Promise<{ answer: Answer; copies: number; removeUploads: () => Promise<unknown> }> {
  const { program, readings, ...named } = await (isQuery(request.program)
    ? namedForQuery(node, request, watcher.signal)
    : namedForJob(node, request, watcher));
  const { encoding, encodings, exclude } = request.reading;
  const excluded = new Globs(exclude);
  const gatheredInputs = await gather(
    node,
    named.inputs,
    readings.inputs,
    request.reading,
    excluded,
    program.tableSteps !== undefined,
  );
  const gatheredSides = await gather(
    node,
    named.sides,
    readings.sides,
    { encoding, encodings, exclude },
    excluded,
  );

  // A command's files may outlast its job, for a retry.
  const copiesLater = request.waits && program.language !== 'command';
  const uploaded: Imported[] = [];
  const store = async (gathered: Gathered[]): Promise<CallInput<'submit'>['inputs']> => {
    const stored = [];
    for (const item of gathered) {
      if ('files' in item) {
        uploaded.push(
          await upload(node, item.files, { name: null, reading: item.reading, copiesLater }, watcher),
        );
        stored.push({ name: item.name, dataset: uploaded.at(-1)!.dataset });
      } else stored.push(item);
    }
    return stored;
  };
  const removeUploads = (): Promise<unknown> =>
    Promise.allSettled(uploaded.map(({ dataset }) => node.call('remove', { dataset })));
  try {
    const answer = await use({
      program,
      inputs: await store(gatheredInputs),
      sides: await store(gatheredSides),
    });
    const matches = [...uploaded.map((stored) => stored.matches), ...answer.matches];
    reportNotes(notesOn(request.reading, excluded, matches), watcher);
    return { answer, copies: Math.min(...uploaded.map((stored) => stored.copies)), removeUploads };
  } catch (error) {
    await removeUploads();
    throw error;
  }
}
