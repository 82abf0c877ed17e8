import type { Bytes } from '../codec/bytes.ts';
import { KeyTable } from './key-table.ts';

/** An entry's fields, which lie side by side so that one cache line holds them all. */
export const ENTRY_FIELDS = 3;
/** The key as a string, if the `words` reader has met it. */
export const WORD = 0;
/** How many values the combiner has had for the key, and their fold. */
export const COUNT = 1;
export const FOLD = 2;

export interface Combiner {
  /** Folds the batched pairs. Call it before other code adds keys to the table. */
  foldWaiting(): void;
  /** Sends every fold to the sort buffer. Call it before the entries are dropped. */
  flushFolds(): void;
}

/** The last task's table. Growing a new one costs more than clearing it. */
const spareTables: KeyTable[] = [];

/**
 * One map task's keys. The `words` reader and the combiner share it, so that a job which emits the word
 * that it was given needs no second search.
 */
export class Vocabulary implements Disposable {
  readonly table = spareTables.pop() ?? new KeyTable();
  /** The entry of key n starts at n * ENTRY_FIELDS. */
  entries: unknown[] = [undefined, 0, undefined];
  /** The word that is being mapped. */
  word = '';
  /** Where its entry starts, or -1. */
  current = -1;
  combiner: Combiner | undefined;
  /** The job only adds 1 for each word, so the reader does that itself for a word that has a fold already. */
  countsWords = false;

  /** Numbers keys as the table does, and gives new keys their entries. */
  numberBatch(source: Bytes, edges: Int32Array, count: number, numbers: Int32Array): void {
    const { entries, table } = this;
    table.numberBatch(source, edges, count, numbers);
    while (entries.length < table.size * ENTRY_FIELDS) entries.push(undefined, 0, undefined);
  }

  /** Leaves the old entries as they are, for a reader that is part way through a batch of them. */
  clear(): void {
    this.combiner?.flushFolds();
    this.table.clear();
    this.current = -1;
    this.entries = [undefined, 0, undefined];
  }

  [Symbol.dispose](): void {
    this.table.clear();
    spareTables[0] = this.table;
  }
}
