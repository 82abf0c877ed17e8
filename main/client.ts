// main/ holds the programs made from core/: the command line, the node, the desktop app and this client.
// What a script gets from `import { connect } from 'labreduce/client'`. docs/client.md is the reference.
import { buffer } from 'node:stream/consumers';
import type { CallInput, DatasetSummary, JobSummary, Stored } from '../core/api/contract/calls.ts';
import { fromFrames } from '../core/api/contract/frames.ts';
import { decodePairs } from '../core/api/contract/typed-pairs.ts';
import { wholeLines } from '../core/formats/csv/whole-rows.ts';
import { rowsReader } from '../core/formats/typed/typed-cells.ts';
import type { ReadOptions } from '../core/formats/types.ts';
import type { Key, Value } from '../core/job/index.ts';
import type { PackageOptions } from './client/environment.ts';
import { loadQuery } from './client/query.ts';
import { ReconnectingClient, requireResult, type Following } from './client/reconnecting-client.ts';
import { formFor } from '../core/api/contract/saved-forms.ts';
import { download, runsGoInFolder, saveFile, saveFiles, saveParts } from './client/save.ts';
import {
  loadProgram,
  put,
  submit,
  type Growing,
  type NamedSource,
  type Source,
  type UploadWatcher,
} from './client/submit.ts';
import { findNode } from './find-node.ts';
import { findHome } from './settings/home.ts';
import type { Sweep } from '../core/job/sweeps.ts';
import type { Program } from '../core/job/types.ts';
import { commandProgram, commandSide, memoryFor, typedValues } from './client/command.ts';

export { UserError } from '../core/errors.ts';

/** A job's result. It stays on the cluster, and can be the next job's input. */
export class Result<K = Key, V = Value> implements AsyncIterable<[key: K, value: V]> {
  readonly job: JobSummary;
  readonly dataset: string;
  readonly counters: Record<string, number>;
  readonly #client: ReconnectingClient;

  constructor(client: ReconnectingClient, job: JobSummary) {
    this.#client = client;
    this.job = job;
    this.dataset = (job.runs && job.result) || requireResult(job);
    this.counters = Object.fromEntries(job.tally?.counters ?? []);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<[K, V]> {
    const columns = await this.columns();
    if (columns) {
      const rowsIn = rowsReader(columns);
      for await (const lines of this.valueLines()) for (const row of rowsIn(lines)) yield [[], row] as [K, V];
      return;
    }
    for await (const batch of fromFrames(download(this.#client.node, { dataset: this.dataset, as: 'pairs' })))
      yield* decodePairs(await buffer(batch.bytes)) as Iterable<[K, V]>;
  }

  /** @internal Blocks of a typed table's rows, each a line with a JSON array of its cells' exact texts. */
  valueLines(): AsyncIterable<Buffer> {
    return wholeLines(download(this.#client.node, { dataset: this.dataset, as: 'values' }));
  }

  /** The names and SQL types of a query's or a table built-in's columns. Null for any other result. */
  async columns(): Promise<{ name: string; type: string }[] | null> {
    const { typed } = await this.#client.node.call('contents', { dataset: this.dataset });
    return typed?.columns.map(({ name, type }) => ({ name, type })) ?? null;
  }

  /** The file's ending chooses the format and any compression. Any other path is a folder for a command's files. */
  async save(path: string): Promise<void> {
    if (this.job.runs && runsGoInFolder(path)) await saveFiles(this.#client.node, this.dataset, path);
    else await saveFile(path, download(this.#client.node, { dataset: this.dataset, ...formFor(path) }));
  }

  async saveParts(folder: string): Promise<void> {
    await saveParts(this.#client.node, this.dataset, folder);
  }

  async remove(): Promise<void> {
    await this.#client.node.call('remove', { dataset: this.dataset });
  }
}

export type Input = Source | Result<unknown, unknown> | { path: string; reading: ReadOptions };

export interface Sharing {
  /** Who else may read it: people, groups or `everyone`. */
  share?: string | string[];
}

export interface RunOptions
  extends Omit<CallInput<'submit'>['options'], 'params'>, Sharing, PackageOptions, UploadWatcher, Following {
  params?: Record<string, string | number | boolean>;
  /** Named inputs, beside or in place of the unnamed ones. */
  inputs?: Record<string, Input>;
  sides?: Record<string, Input>;
  reading?: ReadOptions;
  /** The name to store the result under. */
  as?: string;
  /** Once the job succeeds, the result takes the place of the dataset of that name. */
  replace?: boolean;
}

export interface EachOptions extends Omit<RunOptions, 'params' | 'inputs' | 'reading'> {
  timeoutMs?: number;
  /** Environment variables for the runs. */
  variables?: Record<string, string>;
}

export interface SqlOptions extends Omit<RunOptions, 'sides' | 'reducers' | 'cores' | keyof PackageOptions> {
  /** How many tasks each divided stage has. */
  tasks?: number;
}

/** A run's file or values, `exit`, `seconds`, `output` or the fields of a JSON object, and `error` if it failed. */
export type RunRow = Record<string, Value>;

export interface Lab extends AsyncDisposable {
  put(
    paths: string | string[],
    name: string,
    options?: ReadOptions & Sharing & Growing & UploadWatcher,
  ): Promise<Stored>;
  /** Resolves when the job has succeeded. Aborting `signal` cancels it. */
  run<K = Key, V = Value>(job: string, input: Input | Input[], options?: RunOptions): Promise<Result<K, V>>;
  /** `query` is a SELECT or a `.sql` file. A table that is none of the inputs is the stored dataset of its name. */
  sql<Row = Record<string, Value>>(
    query: string,
    input?: Input | Input[],
    options?: SqlOptions,
  ): Promise<Result<[], Row>>;
  /** Resolves once the runs have ended, even if some failed: `job.runs` counts them. A string is a shell line. */
  each(
    command: string | string[],
    input: Input | Input[],
    options?: EachOptions,
  ): Promise<Result<[], RunRow>>;
  /** Makes the runs that failed or never ran. The new result is whole, and replaces the old one. */
  retry(result: Result<[], RunRow>, options?: Following): Promise<Result<[], RunRow>>;
  list(): Promise<DatasetSummary[]>;
  remove(name: string): Promise<void>;
  /** Forgets a job that has ended, with its log and code. Its result stays. */
  forget(jobId: string): Promise<void>;
  /** Gives read access. Resolves with all whom it is then shared with. */
  share(dataset: string | Result<unknown, unknown>, who: string | string[]): Promise<string[]>;
  /** Without `who`, takes back every share. Resolves with those that are left. */
  unshare(dataset: string | Result<unknown, unknown>, who?: string | string[]): Promise<string[]>;
  /** How many tasks the room can run at once for this PC. */
  slots(): Promise<number>;
  close(): Promise<void>;
}

function namesIn(who?: string | string[]): string[] | undefined {
  return who === undefined ? undefined : [who].flat();
}

const datasetOf = (given: string | Result<unknown, unknown>): string =>
  given instanceof Result ? given.dataset : given.replace(/^@/, '');

function named([name, input]: [string, Input]): NamedSource {
  if (input instanceof Result) return { name, source: `@${input.dataset}` };
  if (typeof input === 'string' || !('path' in input)) return { name, source: input };
  return { name, source: input.path, reading: input.reading };
}

async function run<K, V>(
  client: ReconnectingClient,
  program: Program,
  input: Input[],
  given: RunOptions,
): Promise<Result<K, V>> {
  const {
    params = {},
    inputs = {},
    sides = {},
    reading = {},
    as,
    replace,
    share,
    packages,
    environmentFile,
    platform,
    signal,
    onUpload,
    onNote,
    onProgress,
    onNodeLost,
    ...options
  } = given;
  const request = {
    program,
    inputs: [...input.map((each): [string, Input] => ['', each]), ...Object.entries(inputs)].map(named),
    sides: Object.entries(sides)
      .map(named)
      .map((side) => (program.language === 'command' ? commandSide(side) : side)),
    reading,
    options: {
      ...options,
      params: Object.fromEntries(Object.entries(params).map(([key, value]) => [key, String(value)])),
    },
    packages,
    environmentFile,
    platform,
    resultName: as ?? null,
    replace,
    share: namesIn(share),
    waits: true,
  };
  const { id } = await submit(client.node, request, { signal, onUpload, onNote });
  return resultOf(client, id, { signal, onProgress, onNodeLost });
}

async function resultOf<K, V>(
  client: ReconnectingClient,
  id: string,
  following: Following,
): Promise<Result<K, V>> {
  try {
    return new Result(client, await client.follow(id, following));
  } catch (error) {
    if (following.signal?.aborted) await client.node.call('cancel', { id });
    throw error;
  }
}

function each(
  client: ReconnectingClient,
  command: string | string[],
  input: Input[],
  given: EachOptions,
): Promise<Result<[], RunRow>> {
  const { timeoutMs, variables, ...options } = given;
  const isSweep = (source: Input): source is Sweep => typeof named(['', source]).source !== 'string';
  const values = typedValues(input.filter(isSweep));
  const program = commandProgram({
    command,
    values,
    timeoutMs,
    variables,
    printedBytesMax: options.outputBytesMax,
  });
  const files = input.filter((source) => !isSweep(source));
  return run(client, program, files, { memoryBytes: memoryFor(options.cores), ...options });
}

/** Connects to this PC's node. With none running, it starts one that lasts until `close`. */
export async function connect(options: { home?: string } = {}): Promise<Lab> {
  const home = findHome(options.home);
  const found = await findNode(home);
  const embedded = found
    ? undefined
    : await (await import('./node/embedded.ts')).startEmbeddedNode(home, false);
  const client = new ReconnectingClient(home, found ?? embedded!.connection);
  const close = async (): Promise<void> => {
    client[Symbol.dispose]();
    await embedded?.[Symbol.asyncDispose]();
  };
  return {
    put: (paths, name, { signal, onUpload, onNote, share, append, replace, ...reading } = {}) =>
      put(
        client.node,
        [paths].flat(),
        { name, reading, share: namesIn(share), append, replace },
        { signal, onUpload, onNote },
      ),
    run: async (job, input, given = {}) => run(client, await loadProgram(job), [input].flat(), given),
    sql: async (query, input = [], { tasks, ...given } = {}) =>
      run(client, await loadQuery(query), [input].flat(), { ...given, reducers: tasks }),
    each: async (command, input, given = {}) => each(client, command, [input].flat(), given),
    retry: async ({ job }, following = {}) =>
      resultOf(client, (await client.node.call('retry', { id: job.id })).id, following),
    list: () => client.node.call('datasets', {}),
    async remove(dataset) {
      await client.node.call('remove', { dataset });
    },
    async forget(id) {
      await client.node.call('forgetJob', { id });
    },
    share: (dataset, who) => client.node.call('share', { dataset: datasetOf(dataset), with: [who].flat() }),
    unshare: (dataset, who) =>
      client.node.call('unshare', { dataset: datasetOf(dataset), with: namesIn(who) }),
    async slots() {
      const { self, pcs } = await client.node.call('cluster', {});
      const usable = pcs.filter(
        (pc) => pc.online && (pc.availability === 'free' || (pc.availability === 'in-use' && pc.id === self)),
      );
      return usable.reduce((sum, pc) => sum + pc.slots, 0);
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
