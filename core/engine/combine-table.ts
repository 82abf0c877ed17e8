import { UserError } from '../errors.ts';
import { Bytes } from './bytes.ts';
import { KeyTable } from './key-table.ts';
import { writeKey } from './keys.ts';
import { Captor } from './values.ts';
import type { Vocabulary } from './words.ts';

/** A slot, a start, a count and a value, with the room that growing leaves. */
const ENTRY_BYTES = 112;

export type Combine = (a: unknown, b: unknown) => unknown;

/** Takes one key's fold of `count` values. */
export type TakeFold = (keys: Bytes, start: number, end: number, value: unknown, count: number) => void;

/** Folds each key's values inside a map task. When it is full, it hands its folds on and starts again. */
export class CombineTable {
  readonly #combine: Combine;
  readonly #bytesMax: number;
  readonly #take: TakeFold;
  readonly #vocabulary: Vocabulary;
  readonly #table = new KeyTable();
  readonly #key = new Bytes();
  /** A fold may keep all that it is given, so every captured value counts as still held. */
  readonly #captor = new Captor();
  /** Each entry's fold and then its count, side by side for the cache's sake. */
  readonly #folds: unknown[] = [];

  constructor(combine: Combine, bytesMax: number, take: TakeFold, vocabulary: Vocabulary) {
    this.#combine = combine;
    this.#bytesMax = bytesMax;
    this.#take = take;
    this.#vocabulary = vocabulary;
  }

  add(key: unknown, emitted: unknown): void {
    const captor = this.#captor;
    if (captor.bytes > this.#bytesMax) this.flush();
    const value = typeof emitted === 'number' || emitted === undefined ? emitted : captor.capture(emitted);
    const at = 2 * this.#entryOf(key);
    const folds = this.#folds;
    if (at === folds.length) {
      folds.push(value, 1);
      captor.bytes += ENTRY_BYTES + 2 * this.#key.length;
      return;
    }
    const combine = this.#combine;
    folds[at] = checkFold(combine(folds[at], value), value);
    (folds[at + 1] as number)++;
  }

  flush(): void {
    const { keys, starts, size } = this.#table;
    const folds = this.#folds;
    for (let entry = 0; entry < size; entry++) {
      this.#take(keys, starts[entry]!, starts[entry + 1]!, folds[2 * entry], folds[2 * entry + 1] as number);
    }
    this.#table.clear();
    this.#vocabulary.entries.fill(-1);
    folds.length = this.#captor.bytes = 0;
  }

  #entryOf(key: unknown): number {
    const { current, words, entries } = this.#vocabulary;
    if (current < 0 || key !== words[current]) return this.#search(key);
    const entry = entries[current]!;
    return entry >= 0 ? entry : (entries[current] = this.#search(key));
  }

  #search(key: unknown): number {
    const bytes = this.#key;
    bytes.length = 0;
    writeKey(bytes, key);
    return this.#table.numberOf(bytes, 0, bytes.length);
  }
}

export function checkFold(folded: unknown, value: unknown): unknown {
  if (folded !== undefined || value === undefined) return folded;
  throw new UserError('unsupported-value', 'combine returned nothing. It must return the folded value.');
}
