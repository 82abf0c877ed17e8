// Serves client.ts to the Python client, as lines of JSON. clients/python/labreduce/_bridge.py is the other side.
// A request gets any number of events, and then an answer or a problem.
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { toProblem, UserError } from '../core/errors.ts';
import { cellsUnder, eachCell, inTableOrder, type Pair } from '../core/formats/export/table-rows.ts';
import { kindOf } from '../core/formats/typed/kinds.ts';
import { readOptionsSchema } from '../core/formats/types.ts';
import { jobOptionsSchema } from '../core/job/types.ts';
import { fromPython, toPython } from '../core/worker/languages/python-values.ts';
import { describeFault } from './cli/output/faults.ts';
import { connect, type Input, type Lab, type Result, type RunOptions } from './client.ts';

const PROTOCOL = 2;
const PAIRS_PER_READ = 2000;
const SQL_OPTIONS = ['inputs', 'reading', 'as', 'replace', 'share', 'tasks'];
const CLIENT_OPTIONS = [
  'inputs',
  'sides',
  'reading',
  'as',
  'replace',
  'share',
  'packages',
  'environmentFile',
  'platform',
];

interface Request {
  id: number;
  call: keyof Calls;
  /** Python's working folder, which may have changed since it connected. */
  folder: string;
  arguments: never;
}

interface Context {
  id: number;
  signal: AbortSignal;
  tell: (event: object) => void;
}

interface RunRequest {
  job: string;
  input: Input[];
  options: RunOptions;
}

/** Python has no compiler to catch a misspelt option, and the node would pass over it. */
function requireKnown(options: object, known: string[]): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const option = unknown.replaceAll(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  throw new TypeError(`There is no option ${option}. docs/python-client.md lists the options.`);
}

function watchers({ signal, tell }: Context): RunOptions {
  let percent = -1;
  return {
    signal,
    onNote: (note) => tell({ note }),
    onUpload(sent, total) {
      const before = percent;
      percent = total ? Math.floor((100 * sent) / total) : -1;
      if (percent !== before) tell({ fraction: percent / 100, waiting: 'storing' });
    },
    onProgress: ({ fraction, map, waiting }) =>
      tell({ fraction, tasksDone: map.done, waiting: waiting?.message ?? null }),
  };
}

/** `values` is for a typed table, whose cells Python converts a column at a time. */
type Form = 'pairs' | 'rows' | 'values';

function asRows(pairs: Pair[]): object {
  const names = new Set<string>();
  for (const pair of pairs) eachCell(pair, (column) => names.add(column));
  const columns = inTableOrder(names);
  return { columns, rows: pairs.map(cellsUnder(columns)) };
}

async function* batchesOf(result: Result, form: Form): AsyncGenerator<object | string, void> {
  if (form === 'values') {
    for await (const lines of result.valueLines()) yield lines.toString();
    return;
  }
  let pairs: Pair[] = [];
  for await (const pair of result) {
    if (pairs.push(pair) < PAIRS_PER_READ) continue;
    yield form === 'rows' ? asRows(pairs) : pairs;
    pairs = [];
  }
  yield form === 'rows' ? asRows(pairs) : pairs;
}

/** Each method is a call that Python can make. */
class Calls {
  #lab!: Lab;
  readonly #stack: AsyncDisposableStack;
  readonly #running: Map<number, AbortController>;
  readonly #results = new Map<string, Result>();
  readonly #cursors = new Map<number, AsyncGenerator<object | string, void>>();

  constructor(stack: AsyncDisposableStack, running: Map<number, AbortController>) {
    this.#stack = stack;
    this.#running = running;
  }

  async connect({ protocol, home }: { protocol: number; home: string | null }): Promise<void> {
    if (protocol !== PROTOCOL)
      throw new Error('This client is from another version. Run: pip install "$(labreduce python-client)"');
    this.#lab = this.#stack.use(await connect({ home: home ?? undefined }));
  }

  abort({ id }: { id: number }): void {
    this.#running.get(id)?.abort();
  }

  put(request: { paths: string[]; name: string; options: object }, context: Context): Promise<object> {
    requireKnown(request.options, [...Object.keys(readOptionsSchema.shape), 'share', 'append', 'replace']);
    const { signal, onNote, onUpload } = watchers(context);
    return this.#lab.put(request.paths, request.name, { ...request.options, signal, onNote, onUpload });
  }

  async run(request: RunRequest, context: Context): Promise<object> {
    return this.#keep(await this.#run(request, watchers(context)));
  }

  async sql({ job: query, input, options }: RunRequest, context: Context): Promise<object> {
    requireKnown(options, [
      ...Object.keys(jobOptionsSchema.shape).filter((name) => name !== 'reducers'),
      ...SQL_OPTIONS,
    ]);
    requireKnown(options.reading ?? {}, Object.keys(readOptionsSchema.shape));
    return this.#keep(await this.#lab.sql(query, input, { ...options, ...watchers(context) }));
  }

  #keep(result: Result): object {
    this.#results.set(result.dataset, result);
    return result.job;
  }

  /** Runs a job and tells its pairs. Its result is removed even if Python has been killed meanwhile. */
  async collect(request: RunRequest, context: Context): Promise<void> {
    const watching = watchers(context);
    let name: string | undefined;
    const onProgress: RunOptions['onProgress'] = (progress) => {
      name = `job-${progress.id}`;
      watching.onProgress?.(progress);
    };
    try {
      const result = await this.#run(request, { ...watching, onProgress });
      name = result.dataset;
      for await (const pair of result) context.tell({ pair });
    } finally {
      // A job that was cancelled too late has a result, and one that failed has none.
      if (name) await this.#lab.remove(name).catch(() => {});
    }
  }

  #run({ job, input, options }: RunRequest, watching: RunOptions): Promise<Result> {
    requireKnown(options, [...Object.keys(jobOptionsSchema.shape), ...CLIENT_OPTIONS]);
    requireKnown(options.reading ?? {}, Object.keys(readOptionsSchema.shape));
    return this.#lab.run(job, input, { ...options, ...watching });
  }

  async columns({ dataset }: { dataset: string }): Promise<object | undefined> {
    const columns = await this.#results.get(dataset)!.columns();
    return columns?.map((column) => ({ ...column, kind: kindOf(column.type) }));
  }

  open({ dataset, form }: { dataset: string; form: Form }, { id }: Context): number {
    this.#cursors.set(id, batchesOf(this.#results.get(dataset)!, form));
    return id;
  }

  async read({ cursor }: { cursor: number }): Promise<object | string | null> {
    return (await this.#cursors.get(cursor)!.next()).value ?? null;
  }

  async release({ cursor }: { cursor: number }): Promise<void> {
    await this.#cursors.get(cursor)!.return();
    this.#cursors.delete(cursor);
  }

  save({ dataset, path }: { dataset: string; path: string }): Promise<void> {
    return this.#results.get(dataset)!.save(path);
  }

  list(): Promise<object> {
    return this.#lab.list();
  }

  remove({ name }: { name: string }): Promise<void> {
    return this.#lab.remove(name);
  }

  forget({ id }: { id: string }): Promise<void> {
    return this.#lab.forget(id);
  }

  share({ name, who }: { name: string; who: string[] }): Promise<string[]> {
    return this.#lab.share(name, who);
  }

  unshare({ name, who }: { name: string; who: string[] | null }): Promise<string[]> {
    return this.#lab.unshare(name, who ?? undefined);
  }

  slots(): Promise<number> {
    return this.#lab.slots();
  }
}

/** Returns when the input has ended, however Python did, and the jobs that still ran are cancelled. */
export async function serveBridge(input: Readable, output: Writable): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const running = new Map<number, AbortController>();
  const replies = new Set<Promise<void>>();
  const calls = new Calls(stack, running);

  async function reply({ id, call, folder, arguments: given }: Request): Promise<void> {
    const send = (message: object): void =>
      void output.write(`${JSON.stringify(toPython({ id, ...message }))}\n`);
    const stop = new AbortController();
    running.set(id, stop);
    try {
      process.chdir(folder);
      const context: Context = { id, signal: stop.signal, tell: (event) => send({ event }) };
      send({ answer: (await calls[call](given, context)) ?? null });
    } catch (error) {
      const detail = error instanceof UserError ? error.detail : undefined;
      send({ problem: { code: toProblem(error).code, message: describeFault(error), detail } });
    } finally {
      running.delete(id);
    }
  }

  for await (const line of createInterface({ input })) {
    const replied: Promise<void> = reply(fromPython(JSON.parse(line)) as Request).then(
      () => void replies.delete(replied),
    );
    replies.add(replied);
  }
  for (const stop of running.values()) stop.abort();
  await Promise.all(replies);
}
