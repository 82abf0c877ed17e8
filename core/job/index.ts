// This folder owns what a job is: its API, how it is compiled and exported, and the built-ins.
// This file is what a job gets from `import ... from 'labreduce'`. docs/jobs.md is the reference.
import type { Select } from '../formats/records/cursor.ts';

export type { Select };

/** Keys sort in this order of kinds. Numbers and bigints sort together as numbers, strings by code point. */
export type Key = null | boolean | number | bigint | string | Uint8Array | readonly Key[];

export type Value =
  | null
  | boolean
  | number
  | bigint
  | string
  | Uint8Array
  | Date
  | readonly Value[]
  | { readonly [name: string]: Value | undefined };

/** Captures its arguments, so changing them afterwards changes nothing. */
export type Emit<K = Key, V = Value> = (key: K, value?: V) => void;

/** A record of the `files` input. */
export interface InputFile {
  name: string;
  bytes: Uint8Array;
  text(): string;
}

interface Records {
  lines: string;
  /** Runs of Unicode letters. */
  words: string;
  csv: Record<string, string>;
  jsonl: unknown;
  binary: Uint8Array;
  files: InputFile;
  /** The result of another job. */
  pairs: [key: Key, value: Value | undefined];
}

export interface InputOptions {
  format: keyof Records;
  /** For `lines`: passes over every line that does not hold this text, many times faster than `map` can. */
  contains?: string;
  /** For `lines`: ends each record, in place of a line end. */
  recordSeparator?: string;
  /** For `csv`: reads only these columns. */
  select?: Select;
  /** For `csv`: between the cells. */
  separator?: string;
  /** For `csv`: names for a table that has no header. */
  columns?: readonly string[];
  /** For `csv`: the line of the header, from 1. */
  headerLine?: number;
  /** For `csv`: the decimal mark of numbers. */
  decimal?: '.' | ',';
  /** For `csv`: quotes are ordinary characters. */
  noQuotes?: boolean;
  /** For `csv`: how a quote is written inside quotes. By default that is worked out from the file. */
  escape?: 'quote' | 'backslash';
  /** For `csv`: `keep` reads rows of totals, units and notes as data. */
  totals?: 'auto' | 'keep';
  /** For `csv`: `ignore` lets a column of numbers mix currency signs. */
  currencies?: 'check' | 'ignore';
  /** For `csv` from a workbook. */
  sheet?: string;
  /** For `binary`: the length of each record. */
  recordBytes?: number;
  encoding?: string;
}

export type Input = keyof Records | InputOptions;

interface Cells {
  string: string;
  number: number | null;
  exact: number | bigint | null;
  auto: number | bigint | string | null;
  row: Record<string, string>;
}

type CellOf<Choice> = Choice extends keyof Cells
  ? Cells[Choice]
  : Choice extends { as: infer Kind extends keyof Cells }
    ? Cells[Kind]
    : never;

export type RecordOf<I> = I extends keyof Records
  ? Records[I]
  : I extends { select: infer S }
    ? { -readonly [Name in keyof S]: CellOf<S[Name]> }
    : I extends { format: infer F extends keyof Records }
      ? Records[F]
      : never;

export interface Task {
  readonly phase: 'map' | 'reduce';
  /** The split of a map task or the partition of a reduce task, from 0. */
  readonly number: number;
  /** The name of the input that the record is from. Empty in a reduce, as is `file`. */
  readonly input: string;
  /** The record's path within its input. */
  readonly file: string;
  /** The line on which the record starts, from 1. */
  readonly line: number;
  readonly params: Params;
  count(name: string, n?: number): void;
  log(...parts: unknown[]): void;
  /** From 0 up to 1. A task that runs again draws the same numbers. The parameter `seed` changes them. */
  random(): number;
  /** The records of a side file. */
  side<Row = string>(name: string): Iterable<Row>;
}

export type Params = Readonly<Record<string, string>>;

type MapFunction<Row, K, V> = (record: Row, emit: Emit<K, V>, task: Task) => void;

/** A combiner whose state is not itself a value, as for a mean. `add` and `merge` may change and return `state`. */
export interface Accumulator<V, State> {
  start: (value: V) => State;
  add: (state: State, value: V) => State;
  merge: (state: State, later: State) => State;
}

/** What decides how pairs travel from the maps to the reducers. */
export interface Shuffle<K = Key, V = Value, State = V> {
  /** Folds two values of one key, the earlier first. It may change and return `a`. */
  combine?: ((a: V, b: V) => V) | Accumulator<V, State>;
  /** Secondary sort: each key's values reach `reduce` in the order of what this returns. */
  sortValuesBy?: (value: V) => Key;
  partition?: 'hash' | 'range' | ((key: K, reducers: number) => number);
}

interface Steps<K, V, State> extends Shuffle<K, V, State> {
  /** How to read each side file that is not `lines`. */
  sides?: Record<string, Input>;
  /** Runs at the start of every task. */
  setup?: (task: Task) => void;
  /** Runs after a task's last call of `map` or of `reduce`. */
  teardown?: (emit: Emit<K, V>, task: Task) => void;
  /** `values` streams, and can be read once. */
  reduce?: (key: K, values: Iterable<State>, emit: Emit, task: Task) => void;
  /** 0 means map only, in input order. */
  reducers?: number;
  /** The least number of map tasks to aim for. */
  splits?: number;
}

export interface Job<I = Input, K = Key, V = Value, State = V> extends Steps<K, V, State> {
  input?: I;
  map: MapFunction<RecordOf<I>, K, V>;
}

/** Values reach `reduce` in the order in which `inputs` lists their inputs. */
export interface JobWithInputs<Inputs = Record<string, Input>, K = Key, V = Value, State = V> extends Steps<
  K,
  V,
  State
> {
  inputs: Inputs;
  /** One function for each input, or one for all, which tells them apart by `task.input`. */
  map:
    | { [Name in keyof Inputs]: MapFunction<RecordOf<Inputs[Name]>, K, V> }
    | MapFunction<RecordOf<Inputs[keyof Inputs]>, K, V>;
}

/** A job whose shape depends on its parameters is a function of them. */
export type Definition<J> = J | ((params: Params) => J);

/** Only adds types. To type the pairs, annotate `emit` in `map`: `emit: Emit<string, number>`. */
export function defineJob<const I extends Input = 'lines', K = Key, V = Value, State = V>(
  job: Definition<Job<I, K, V, State> & { inputs?: never }>,
): Definition<Job<I, K, V, State>>;
export function defineJob<const Inputs extends Record<string, Input>, K = Key, V = Value, State = V>(
  job: Definition<JobWithInputs<Inputs, K, V, State>>,
): Definition<JobWithInputs<Inputs, K, V, State>>;
export function defineJob(job: unknown): unknown {
  return job;
}

export function sum(a: number, b: number): number {
  // Cells of a table are strings, which + would join without a word.
  if (typeof a === 'string' || typeof b === 'string') {
    throw new TypeError('sum was given text. Emit Number(text) instead.');
  }
  return a + b;
}

export function min(a: number, b: number): number {
  return Math.min(a, b);
}

export function max(a: number, b: number): number {
  return Math.max(a, b);
}

export interface Stats {
  count: number;
  sum: number;
  min: number;
  max: number;
}

function addToStats(state: Stats, value: number): Stats {
  if (typeof value !== 'number')
    throw new TypeError('stats takes numbers. Emit Number(text), and no empty cell.');
  state.count++;
  state.sum += value;
  state.min = Math.min(state.min, value);
  state.max = Math.max(state.max, value);
  return state;
}

/** Frozen, since every task of a runner shares it. */
export const stats: Accumulator<number, Stats> = Object.freeze<Accumulator<number, Stats>>({
  start: (value) => addToStats({ count: 0, sum: 0, min: Infinity, max: -Infinity }, value),
  add: addToStats,
  merge: (a, b) => ({
    count: a.count + b.count,
    sum: a.sum + b.sum,
    min: min(a.min, b.min),
    max: max(a.max, b.max),
  }),
});
