// Hadoop Streaming: native programs between the engine's input, shuffle and output.
import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Bytes } from '../../engine/codec/bytes.ts';
import { checkJob } from '../../engine/task/describe.ts';
import { openGroups, openInput, openSink, runTask } from '../../engine/index.ts';
import type { InputReader } from '../../engine/task/input.ts';
import { writeKey } from '../../engine/codec/keys.ts';
import { RecordGuard } from '../../engine/task/record-guard.ts';
import { monitorOf, type MapSpec, type ReduceSpec } from '../../engine/task/open.ts';
import type { JobSetup, Sink, TaskHost, TaskSpec, TaskResult } from '../../engine/types.ts';
import type { Emit, Key, Shuffle } from '../../job/index.ts';
import { aggregate } from '../../job/streaming/aggregate.ts';
import { ANY_SHELL, programsOf } from '../../job/streaming/commands.ts';
import { partitionOf, sortableKey, splitLine } from '../../job/streaming/key-fields.ts';
import type { Command, StreamingJob } from '../../job/streaming/types.ts';
import type { Failure, Program } from '../../job/types.ts';
import { sourceLine, type LoadedJob, type Print } from './language.ts';
import { NativePrograms, ProgramError } from './native.ts';

const FEED_CHARACTERS = 2 ** 16;
/** The combiner runs once for each such amount of a mapper's output, which depends on the data alone. */
const COMBINED_CHARACTERS = 2 ** 22;

type Pair = [key: string, value?: string];

export function loadStreaming(program: Program, print: Print): LoadedJob {
  const job = JSON.parse(program.code) as StreamingJob;
  const commands = [job.mapper, job.combiner, job.reducer].filter((step) => typeof step === 'object');
  const programs = [...new Set(commands.flatMap(programsOf))];
  return {
    describe: () => ({
      inputs: {
        '': {
          format: 'lines',
          skipHidden: true,
          ...(job.recordSeparator && { recordSeparator: job.recordSeparator }),
        },
      },
      sides: {},
      partition: job.partitionBy.length > 0 ? 'custom' : 'hash',
      reducers: job.reducers,
      splits: job.splits,
      combines: job.combiner !== undefined,
      reduces: job.reducer !== undefined,
      programs: programs.length > 0 ? programs : [ANY_SHELL],
    }),
    async run(setup, spec, host) {
      using task = new StreamingTask(job, setup, spec, host, print);
      return spec.kind === 'reduce' ? await task.reduce(spec) : await task.map(spec);
    },
    locate: (thrown) => (thrown instanceof ProgramError ? locate(program, thrown.stderrTail) : undefined),
  };
}

/** Python's tracebacks name the innermost line last. */
function locate(program: Program, errors: string): Failure['at'] {
  const frames = [...errors.matchAll(/File "(.+)", line (\d+)/g)].reverse();
  return frames.map(([, file, line]) => sourceLine(program, basename(file!), Number(line))).find(Boolean);
}

class StreamingTask implements Disposable {
  readonly #job: StreamingJob;
  readonly #setup: JobSetup;
  readonly #spec: TaskSpec;
  readonly #host: TaskHost;
  readonly #rules: Shuffle<Key, unknown>;
  readonly #sink: Sink;
  readonly #guard: RecordGuard;
  readonly #programs: NativePrograms;
  readonly #folder: string;

  constructor(job: StreamingJob, setup: JobSetup, spec: TaskSpec, host: TaskHost, print: Print) {
    this.#job = job;
    this.#setup = setup;
    this.#spec = spec;
    this.#host = host;
    const partition = (key: Key, reducers: number): number =>
      partitionOf(textOf(key), job.keySeparator, job.partitionBy, reducers);
    this.#rules = job.partitionBy.length > 0 ? { partition } : {};
    this.#sink = openSink(this.#rules, setup, spec, host);
    const monitor = monitorOf(host);
    // The record guard only keeps counters here: a program's failure belongs to no one record, so none can be skipped.
    const options = { ...setup.options, skipBadRecords: false };
    const parts = {
      job: checkJob({ map() {} }, {}),
      setup: { ...setup, options },
      spec,
      host,
      monitor,
    };
    this.#guard = new RecordGuard(parts, this.#sink, () => ({ text: '' }));
    this.#folder = join(spec.folder, 'work');
    const listener = {
      print,
      count: this.#guard.count,
      alive: () => monitor.look(),
    };
    this.#programs = new NativePrograms(job, this.#folder, listener);
  }

  async map(spec: MapSpec): Promise<TaskResult> {
    const { mapper, combiner, mapOutput } = this.#job;
    using input = openInput(spec, { format: 'lines' });
    monitorOf(this.#host).measure = () => input.fraction;
    const files = new FileByFile(input, this.#host.recordsMax);
    const combines = combiner && this.#setup.reducers > 0;
    let held: Pair[] = [];
    let characters = 0;
    while (files.more) {
      const variables = { mapreduce_map_input_file: input.file, map_input_file: input.file };
      const texts = files.current();
      for await (const lines of mapper ? this.#run('mapper', mapper, texts, variables) : unchanged(texts)) {
        for (const line of lines) {
          const pair = splitLine(line, mapOutput);
          if (!combines) this.#shuffle(pair);
          else if (held.push(pair) && (characters += line.length + 1) >= COMBINED_CHARACTERS) {
            await this.#combine(combiner, held);
            [held, characters] = [[], 0];
          }
        }
      }
      files.finishCurrent();
    }
    if (combines && held.length > 0) await this.#combine(combiner, held);
    return this.#sink.finish(this.#guard.stats(input.records, input.bytes));
  }

  async reduce(spec: ReduceSpec): Promise<TaskResult> {
    const { reducer, reduceOutput } = this.#job;
    if (typeof reducer !== 'object') {
      const reduce = (key: Key, values: Iterable<string | undefined>, emit: Emit): void => {
        const texts = Iterator.from(values);
        if (reducer)
          emit(
            ...this.#output(
              aggregate(
                textOf(key),
                texts.map((value) => value ?? ''),
              ),
            ),
          );
        else for (const value of texts) emit(...this.#output([textOf(key), value]));
      };
      return runTask({ map() {}, reduce }, this.#setup, spec, this.#host);
    }
    using groups = openGroups(this.#rules, this.#setup, spec, this.#host);
    function* pairs(): Generator<Pair> {
      while (groups.next())
        for (const key = textOf(groups.key()); groups.hasValue;)
          yield [key, groups.value() as string | undefined];
    }
    for await (const lines of this.#run('reducer', reducer, this.#asInput(pairs()))) {
      for (const line of lines) {
        const [key, value] = splitLine(line, reduceOutput);
        // Nothing says which group a line is of, so parts are merged by the lines' own keys.
        if (this.#job.sortBy.length > 0 || this.#job.outputSeparator !== undefined)
          this.#sink.startGroup!(encoded(this.#sortable(key)));
        this.#sink.emit(...this.#output([key, value]));
      }
    }
    return this.#sink.finish({
      ...this.#guard.stats(groups.records, groups.bytes),
      heavyKeys: groups.heavyKeys(),
    });
  }

  [Symbol.dispose](): void {
    this.#sink[Symbol.dispose]();
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 3 });
  }

  #run(role: string, command: Command, input: Iterable<string>, variables = {}): AsyncGenerator<string[]> {
    const spec = this.#spec;
    const number = spec.kind === 'reduce' ? spec.partition : spec.split.number;
    return this.#programs.run(role, command, input, {
      mapreduce_job_reduces: String(this.#setup.reducers),
      mapreduce_task_ismap: String(spec.kind !== 'reduce'),
      mapreduce_task_partition: String(number),
      mapreduce_task_id: `task_${spec.kind === 'reduce' ? 'r' : 'm'}_${String(number).padStart(6, '0')}`,
      ...this.#setup.options.params,
      ...variables,
    });
  }

  #sortable(key: string): Key {
    const { sortBy, keySeparator } = this.#job;
    return sortBy.length > 0 && this.#setup.reducers > 0 ? sortableKey(key, keySeparator, sortBy) : key;
  }

  #shuffle(pair: Pair): void {
    if (this.#setup.reducers > 0) this.#sink.emit(this.#sortable(pair[0]), pair[1]);
    else this.#sink.emit(...this.#output(pair));
  }

  /** Results print a tab after the key, so a line with another separator is stored whole as the key. */
  #output([key, value]: Pair): [key: string, value: string | undefined] {
    const { outputSeparator } = this.#job;
    return outputSeparator === undefined || value === undefined
      ? [key, value]
      : [key + outputSeparator + value, undefined];
  }

  async #combine(combiner: Command, pairs: Pair[]): Promise<void> {
    const groups = [...Map.groupBy(pairs, ([key]) => key)].map(([key, group]) => ({
      order: encoded(this.#sortable(key)),
      group,
    }));
    const sorted = groups.sort((a, b) => Buffer.compare(a.order, b.order)).flatMap(({ group }) => group);
    for await (const lines of this.#run('combiner', combiner, this.#asInput(sorted))) {
      for (const line of lines) this.#shuffle(splitLine(line, this.#job.mapOutput));
    }
  }

  /** As in Hadoop, the separator is there even if the value is not. */
  *#asInput(pairs: Iterable<Pair>): Generator<string> {
    let text = '';
    for (const [key, value = ''] of pairs) {
      text += `${key}${this.#job.reduceInputSeparator}${value}\n`;
      if (text.length < FEED_CHARACTERS) continue;
      yield text;
      text = '';
    }
    yield text;
  }
}

/** With a comparator, a key is the array that `sortableKey` made. */
function textOf(key: Key): string {
  return (Array.isArray(key) ? key.at(-1) : key) as string;
}

const scratch = new Bytes();

function encoded(key: Key): Uint8Array {
  scratch.length = 0;
  writeKey(scratch, key);
  return Buffer.from(scratch.used());
}

function* unchanged(texts: Iterable<string>): Generator<string[]> {
  for (const text of texts) yield text.split('\n').slice(0, -1);
}

/** Each file has a mapper of its own, as in Hadoop, so that a mapper can be told which file it reads. */
class FileByFile {
  /** Whether the input stands at a record that is still to be fed. */
  more: boolean;
  readonly #input: InputReader;
  #left: number;
  #file = '';

  constructor(input: InputReader, recordsMax = Infinity) {
    this.#input = input;
    this.#left = recordsMax;
    this.more = this.#advance();
  }

  current(): Iterable<string> {
    this.#file = this.#input.file;
    return this.#texts();
  }

  /** Passes over what a mapper left unread. */
  finishCurrent(): void {
    while (this.#inFile()) this.more = this.#advance();
  }

  *#texts(): Generator<string> {
    while (this.#inFile()) {
      let text = '';
      for (; this.#inFile() && text.length < FEED_CHARACTERS; this.more = this.#advance())
        text += `${this.#input.text()}\n`;
      yield text;
    }
  }

  #inFile(): boolean {
    return this.more && this.#input.file === this.#file;
  }

  #advance(): boolean {
    return this.#left-- > 0 && this.#input.next();
  }
}
