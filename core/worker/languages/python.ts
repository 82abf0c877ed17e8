// Python jobs. core/job/python/labreduce_driver.py runs the job's functions, and calls back here for its records.
import { writeSync } from 'node:fs';
import { checkJob, lookUp } from '../../engine/task/describe.ts';
import { blameJob, describeJob, openGroups, openInput, openSink, runTask } from '../../engine/index.ts';
import { LAST_KEY } from '../../engine/codec/keys.ts';
import { KeyTable } from '../../engine/combine/key-table.ts';
import { Vocabulary } from '../../engine/combine/vocabulary.ts';
import { RecordGuard, runsEveryRecord } from '../../engine/task/record-guard.ts';
import { monitorOf } from '../../engine/task/open.ts';
import { TaskView, type TaskContext } from '../../engine/task/task-view.ts';
import type { JobSetup, Sink, TaskHost, TaskSpec, TaskResult } from '../../engine/types.ts';
import { toProblem, UserError, type Problem } from '../../errors.ts';
import type { Program } from '../../job/types.ts';
import { sourceLine, type LoadedJob, type Print } from './language.ts';
import { cpythonDriver } from './cpython.ts';
import { pyodideDriver } from './pyodide.ts';
import { GroupBatches, BatchSizer, RecordBatches, type Batches } from './python-batches.ts';
import { KeyCounts } from './python-counts.ts';
import type { Callbacks, Driver } from './python-driver.ts';
import { LineBatches } from './python-lines.ts';
import { missingPackage, type MissingModule } from './python-packages.ts';
import { fromPython, tagOf, toPython } from './python-values.ts';

/** What the driver's `explain` makes of an exception. */
interface Explanation {
  message: string;
  at: [file: string, line: number] | null;
  traceback: string;
  missing: MissingModule | null;
}

class PythonError extends UserError {
  readonly at: Explanation['at'];

  constructor({ code, message, detail }: Problem, at: Explanation['at']) {
    super(code, message.slice(0, 2000), detail);
    this.at = at;
  }
}

/** With the folder of an installed environment, the job runs on that Python instead of the bundled one. */
export async function loadPython(program: Program, print: Print, prefix?: string): Promise<LoadedJob> {
  const driver = prefix === undefined ? await pyodideDriver(print) : cpythonDriver(prefix, print);
  orExit(() => driver.install(JSON.stringify(program.sources)));
  const python = new Python(driver, print, prefix !== undefined);
  return {
    describe: (params) => describeJob(python.freshDefinition(''), params),
    run: (setup, spec, host) => python.run(setup, spec, host),
    locate: (thrown) =>
      thrown instanceof PythonError && thrown.at ? sourceLine(program, ...thrown.at) : undefined,
  };
}

class Python {
  readonly #driver: Driver;
  readonly #print: Print;
  readonly #hasPackages: boolean;
  /** Python's answers for the pairs that are being written, by step and then by the argument's JSON. */
  readonly #prepared = new Map<string, Map<string, string>>();

  /** Kept from task to task, since growing a table costs more than clearing it. */
  readonly #countedKeys = new KeyTable();

  constructor(driver: Driver, print: Print, hasPackages: boolean) {
    this.#hasPackages = hasPackages;
    this.#driver = driver;
    this.#print = print;
  }

  /** Runs the job's file anew. Returns a JavaScript job whose steps call into Python, for the engine to use. */
  freshDefinition(seed: string): { adds: boolean } {
    const end = (_: number, explanation: string): never => {
      throw this.#errorOf(JSON.parse(explanation) as Explanation);
    };
    const outline = this.#enter({ end }, (host) => this.#driver.outline(host, seed));
    const { steps, ...settings } = JSON.parse(outline) as { steps: string[]; adds: boolean };
    if (!steps.includes('map')) {
      throw new UserError('job-invalid', 'The job has no map. Write: def map(record): yield key, value', {
        fault: 'no-python-map',
      });
    }
    const calls = steps.map((step) => [
      step === 'sort_values_by' ? 'sortValuesBy' : step,
      (argument: unknown, reducers?: number) => this.#callBack(step, argument, reducers),
    ]);
    return { ...settings, ...(Object.fromEntries(calls) as object) };
  }

  run(setup: JobSetup, spec: TaskSpec, given: TaskHost): TaskResult {
    const { params, skipBadRecords: skips } = setup.options;
    const place = spec.kind === 'reduce' ? `reduce ${spec.partition}` : `map ${spec.split.number}`;
    const definition = this.freshDefinition(`${place} ${params.seed ?? ''}`);
    const job = checkJob(definition, params);
    const { partition, sortValuesBy, combine, reduce } = job.steps;
    if (spec.kind === 'reduce' && !combine && !reduce && !sortValuesBy) {
      return runTask({ map() {}, partition }, setup, spec, given);
    }
    if (spec.kind === 'reduce' && definition.adds && !reduce) {
      return runTask({ map() {}, partition, combine: this.#add, reduce: this.#emitSum }, setup, spec, given);
    }
    // In a batch, the record that was read last is not the one that runs.
    const oneByOne = given.beforeRecord !== undefined;
    const host = { ...given, recordIndexCell: oneByOne ? given.recordIndexCell : undefined };
    const parts = { job, setup, spec, host, monitor: monitorOf(host) };
    const rules = { partition, sortValuesBy, combine: definition.adds ? this.#add : undefined };
    const sizer = new BatchSizer(oneByOne);
    const options = spec.kind === 'reduce' ? undefined : lookUp(job.inputs, spec.split.input);
    using source = spec.kind === 'reduce' ? openGroups(rules, setup, spec, host) : openInput(spec, options!);
    using vocabulary = new Vocabulary();
    using sink = openSink(rules, setup, spec, host, vocabulary);
    let batches: Batches;
    if (!('cursor' in source)) batches = new GroupBatches(source, sizer);
    else if (source.isPlainLines && runsEveryRecord(host)) batches = new LineBatches(source, sizer);
    else batches = new RecordBatches(source, options!, sizer);
    if ('cursor' in source) parts.monitor.measure = () => batches.fraction!;
    const shufflesEachPair = spec.kind === 'map' && setup.reducers > 0 && !rules.combine;
    const { guard, callbacks } = this.#connect(parts, batches, sink, shufflesEachPair);
    using task = new TaskView(parts, guard.count);
    callbacks.side = (name: string) => JSON.stringify(Array.from(task.side(name), toPython));
    const counts = definition.adds ? new KeyCounts(this.#countedKeys, sink) : undefined;
    callbacks.ones = (joined: Uint8Array) => counts!.add(joined);
    const request = JSON.stringify({
      task: { phase: task.phase, number: task.number, input: task.input, params },
      skips,
      shuffles: setup.reducers > 0,
      adds: definition.adds,
      json: options?.format === 'jsonl' || (spec.kind !== 'reduce' && spec.split.reading.isGrid === true),
    });
    const counters = this.#enter(callbacks, (host) => this.#driver.perform(host, request));
    guard.runOutsideRecords(() => {
      counts?.flush();
      for (const [name, n] of JSON.parse(counters) as [string, number][]) guard.count(name, n);
    });
    const heavyKeys = 'cursor' in source ? [] : source.heavyKeys();
    return sink.finish({ ...guard.stats(source.records, source.bytes), heavyKeys });
  }

  /** How the driver reads records, writes pairs and reports a record that failed. */
  #connect(
    parts: TaskContext,
    batches: Batches,
    sink: Sink,
    shufflesEachPair: boolean,
  ): { guard: RecordGuard; callbacks: Callbacks } {
    let blamed: number | undefined;
    const guard = new RecordGuard(parts, sink, () => batches.name(blamed));
    const callbacks: Callbacks = {
      read() {
        parts.monitor.look();
        return batches.next(guard);
      },
      write: (text: string) => {
        const items = JSON.parse(text) as unknown[];
        using _answers = shufflesEachPair ? this.#prepare(parts, text) : undefined;
        for (let index = 0; index < items.length; index += 2) {
          const tagged = tagOf(items[index]);
          if (tagged?.[0] !== 'group') sink.emit(fromPython(items[index]), fromPython(items[index + 1]));
          else sink.startGroup!(tagged[1] < 0 ? Uint8Array.of(LAST_KEY) : batches.keyBytes!(tagged[1]));
        }
      },
      skip: (number: number, explanation: string) => {
        blamed = number;
        guard.fail(this.#errorOf(JSON.parse(explanation) as Explanation));
        blamed = undefined;
      },
      end: (number: number, explanation: string) => {
        const error = this.#errorOf(JSON.parse(explanation) as Explanation);
        throw blameJob(error, number < 0 ? undefined : batches.name(number));
      },
    };
    return { guard, callbacks };
  }

  /** Python's `a + b`, without asking Python wherever a double gives the same value and the same type. */
  readonly #add = (a: unknown, b: unknown): unknown => {
    if (typeof a === 'number' && typeof b === 'number') {
      const sum = a + b;
      const whole = Number.isInteger(a) && Number.isInteger(b);
      if (whole ? Number.isSafeInteger(sum) : Number.isFinite(sum) && !Number.isInteger(sum)) return sum;
    }
    return this.#callBack('combine', [a, b]);
  };

  readonly #emitSum = (key: unknown, [sum]: Iterable<unknown>, emit: Sink['emit']): void =>
    emit(key, sum instanceof Uint8Array ? this.#callBack('result', sum) : sum);

  #callBack(step: string, argument: unknown, reducers?: number): unknown {
    const json = argumentJson(argument);
    const answer = this.#prepared.get(step)?.get(json) ?? this.#callEach(step, [json], reducers)[0]!;
    const [result, explanation] = JSON.parse(answer) as [unknown, Explanation?];
    if (explanation) throw this.#errorOf(explanation);
    return fromPython(result);
  }

  #callEach(step: string, jsons: string[], reducers = 0): string[] {
    return orExit(() => this.#driver.call_back_each(step, reducers, jsons.join('\n'))).split('\n');
  }

  /** Asks in one crossing what the sink is about to ask for each of these pairs. */
  #prepare({ job, setup }: TaskContext, pairsJson: string): Disposable {
    const steps = [
      ['partition', job.steps.partition],
      ['sort_values_by', job.steps.sortValuesBy],
    ] as const;
    for (const [side, [name, step]] of steps.entries()) {
      if (typeof step !== 'function') continue;
      const given = (JSON.parse(pairsJson) as unknown[]).filter((_, index) => index % 2 === side);
      const jsons = [...new Set(given.map((item) => argumentJson(fromPython(item))))];
      const answers = this.#callEach(name, jsons, setup.reducers);
      this.#prepared.set(name, new Map(jsons.map((json, index) => [json, answers[index]!])));
    }
    return { [Symbol.dispose]: () => this.#prepared.clear() };
  }

  #errorOf({ message, at, traceback, missing }: Explanation): PythonError {
    this.#print(traceback);
    const advice = missing && missingPackage(missing, this.#hasPackages);
    return new PythonError(advice ?? { code: 'job-threw', message }, at);
  }

  /** Calls into Python. A callback's error is held back and thrown afterwards, so that the job cannot catch it. */
  #enter(callbacks: Callbacks, enter: (host: Callbacks) => string | undefined): string {
    const errors: unknown[] = [];
    const host: Callbacks = {};
    for (const [name, callback] of Object.entries(callbacks)) {
      host[name] = (...given) => {
        try {
          return errors.length > 0 ? undefined : (callback(...given) ?? '');
        } catch (error) {
          return void errors.push(error);
        }
      };
    }
    const answer = orExit(() => enter(host));
    if (errors.length > 0) throw errors[0];
    return answer!;
  }
}

const argumentJson = (argument: unknown): string => JSON.stringify(toPython(argument) ?? null);

/** A runner whose interpreter has broken is of no more use. It crashes, and the node looks for the record at fault. */
function orExit<T>(cross: () => T): T {
  try {
    return cross();
  } catch (error) {
    if (error instanceof UserError) throw error;
    writeSync(2, `Error: Python broke down: ${toProblem(error).message}\n`);
    process.exit(1);
  }
}
