// The map-side combiner, which folds each key's values before they are sorted.
// The `words` reader is in this folder too, because it shares the combiner's hash table.
import { sum } from '../../job/index.ts';
import { Bytes } from '../codec/bytes.ts';
import { blameJob } from '../errors.ts';
import { checkFold, type AnyAccumulator } from './accumulator.ts';
import { BATCH_KEYS_MAX } from './key-table.ts';
import { adds } from '../idioms.ts';
import { nameKey, writeKey } from '../codec/keys.ts';
import { ValueCopier } from '../codec/values.ts';
import { COUNT, ENTRY_FIELDS, FOLD, type Combiner, type Vocabulary } from './vocabulary.ts';
import type { TaskMonitor } from '../task-monitor.ts';

/** Estimated memory for each key: its hash slot, offset and entry, with spare capacity. */
const ENTRY_BYTES = 128;
const BATCH_BYTES_MAX = 2 ** 20;

/** Takes one key's fold of `count` values. */
export type TakeFold = (keys: Bytes, start: number, end: number, value: unknown, count: number) => void;

/** Folds each key's values inside a map task. When it is full, it flushes its folds to the sort buffer. */
export class CombineTable implements Combiner {
  readonly #accumulator: AnyAccumulator;
  readonly #adds: boolean;
  readonly #bytesMax: number;
  readonly #take: TakeFold;
  readonly #vocabulary: Vocabulary;
  readonly #monitor: TaskMonitor;
  /** A fold may keep all that it is given, so every copied value counts as still held. */
  readonly #copier = new ValueCopier();
  // Pairs that wait to be looked up as a batch.
  readonly #keys = new Bytes();
  readonly #edges = new Int32Array(2 * BATCH_KEYS_MAX);
  readonly #values: unknown[] = Array.from({ length: BATCH_KEYS_MAX });
  readonly #numbers = new Int32Array(BATCH_KEYS_MAX);
  #waiting = 0;

  constructor(
    accumulator: AnyAccumulator,
    bytesMax: number,
    take: TakeFold,
    vocabulary: Vocabulary,
    monitor: TaskMonitor,
  ) {
    this.#accumulator = accumulator;
    this.#adds = adds(accumulator.add);
    this.#bytesMax = bytesMax;
    this.#take = take;
    this.#vocabulary = vocabulary;
    this.#monitor = monitor;
    vocabulary.combiner = this;
  }

  readonly emit = (key: unknown, emitted: unknown): void => {
    const value = typeof emitted === 'number' ? emitted : this.#copy(emitted);
    const { entries, current, word } = this.#vocabulary;
    // Unlike ===, Object.is need not look into the string, which may have left the cache.
    if (current >= 0 && this.#waiting === 0 && Object.is(key, word))
      return this.#fold(entries, current, value);
    this.#enqueue(key, value);
  };

  flush(): void {
    this.#vocabulary.clear();
  }

  #enqueue(key: unknown, value: unknown): void {
    const keys = this.#keys;
    const index = this.#waiting;
    this.#edges[2 * index] = keys.length;
    writeKey(keys, key);
    this.#edges[2 * index + 1] = keys.length;
    this.#values[index] = value;
    this.#waiting = index + 1;
    if (index + 1 < BATCH_KEYS_MAX && keys.length < BATCH_BYTES_MAX) return;
    this.foldWaiting();
    const { table } = this.#vocabulary;
    if (this.#copier.bytes + table.size * ENTRY_BYTES + 2 * table.keys.length > this.#bytesMax) this.flush();
  }

  #copy(value: unknown): unknown {
    // Make `sum` throw for text now, while the error can still name the record.
    if (this.#accumulator.add === sum && typeof value === 'string') sum(0, value as never);
    if (this.#copier.bytes > this.#bytesMax) this.flush();
    return value === undefined ? value : this.#copier.copy(value);
  }

  foldWaiting(): void {
    const { entries } = this.#vocabulary;
    const count = this.#waiting;
    const numbers = this.#numbers;
    const values = this.#values;
    this.#vocabulary.numberBatch(this.#keys, this.#edges, count, numbers);
    this.#waiting = this.#keys.length = 0;
    const isSum = this.#adds;
    for (let index = 0; index < count; index++) {
      const at = numbers[index]! * ENTRY_FIELDS;
      const fold = entries[at + FOLD];
      const value = values[index];
      // A call into the job's realm costs more than the rest of a fold.
      if (isSum && typeof fold === 'number' && typeof value === 'number') {
        entries[at + FOLD] = fold + value;
        (entries as number[])[at + COUNT]!++;
      } else this.#fold(entries, at, value);
    }
  }

  #fold(entries: unknown[], at: number, value: unknown): void {
    const accumulator = this.#accumulator;
    const count = entries[at + COUNT] as number;
    entries[at + COUNT] = count + 1;
    try {
      entries[at + FOLD] = checkFold(
        count === 0 ? accumulator.start(value) : accumulator.add(entries[at + FOLD], value),
        value,
      );
    } catch (thrown) {
      const { keys, starts } = this.#vocabulary.table;
      const number = at / ENTRY_FIELDS;
      this.#monitor.fail(blameJob(thrown, nameKey(keys, starts[number]!, starts[number + 1]!)));
    }
  }

  flushFolds(): void {
    this.foldWaiting();
    const { table, entries } = this.#vocabulary;
    const { keys, starts } = table;
    for (let number = 0, at = 0; number < table.size; number++, at += ENTRY_FIELDS) {
      const count = entries[at + COUNT] as number;
      if (count > 0) this.#take(keys, starts[number]!, starts[number + 1]!, entries[at + FOLD], count);
    }
    this.#copier.bytes = 0;
  }
}
