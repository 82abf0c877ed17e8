// Reads a finished job's result as text, as pairs or by page.
// Its parts are merged by the key that was grouped on, unless they are already in order.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { rowsAsText } from '../../formats/export/table-rows.ts';
import type { TableFormat } from '../../formats/export/write-table.ts';
import type { Contents, OpenChunk } from '../../formats/types.ts';
import { Bytes } from '../codec/bytes.ts';
import { PairReader, printable, textOfUnits, type Pair } from '../codec/pairs.ts';
import { seek } from './seek.ts';
import { PartReader } from './part-reader.ts';
import { Tournament } from '../sort/tournament.ts';
import { showValue } from '../codec/values.ts';

const COPY_BYTES = 2 ** 20;
/** Small, since a merge holds this much of every part. */
const MERGE_BYTES = 64 * 1024;
const BATCH_PAIRS = 4096;

export interface ResultOptions {
  part?: number;
  signal: AbortSignal;
}

/** The sorted series of pairs that make up the result. With one, there is nothing to merge. */
function openSeries(
  { chunks, parts }: Contents,
  openChunk: OpenChunk,
  { part, signal }: ResultOptions,
): PartReader[] {
  let taken = 0;
  const all = (parts?.chunkCounts ?? [chunks.length]).map((count) => chunks.slice(taken, (taken += count)));
  const series = part !== undefined ? [all[part] ?? []] : parts?.inOrder === false ? all : [chunks];
  return series.map((some) => new PartReader(some, openChunk, signal)).filter(({ pairs }) => pairs > 0);
}

class Source extends PairReader {
  readonly #series: PartReader;
  #nextPair: number;

  constructor(series: PartReader, from: number, merges: boolean) {
    super(merges);
    this.#series = series;
    this.#nextPair = from;
  }

  /** Loads the next range and moves to its first pair. */
  async refill(): Promise<void> {
    if (this.#nextPair >= this.#series.pairs) return this.retire();
    const { bytes, to } = await this.#series.read(this.#nextPair, MERGE_BYTES);
    this.#nextPair = to;
    this.load({ bytes, line: 1 }).next();
  }
}

/** Visits the pairs in order from pair `start` on, and pauses after every batch of them. */
async function* visitPairs(
  series: PartReader[],
  start: number,
  visit: (pair: PairReader) => void,
): AsyncGenerator<void> {
  using owned = new DisposableStack();
  for (const reader of series) owned.use(reader);
  if (start >= series.reduce((total, { pairs }) => total + pairs, 0)) return;
  const starts = await seek(series, start);
  const sources = series.map((reader, index) => new Source(reader, starts[index]!, series.length > 1));
  // All are waited for, so that none opens a chunk after the rest have been closed.
  const loads = await Promise.allSettled(sources.map((source) => source.refill()));
  for (const load of loads) if (load.status === 'rejected') throw load.reason;
  const tournament = new Tournament(sources);
  let skip = starts.reduce((left, from) => left - from, start);
  const visitOrSkip = (pair: PairReader): void => {
    if (skip > 0) skip--;
    else visit(pair);
  };
  while (!tournament.winner.done) {
    if (!visitLoaded(tournament, skip > 0 ? visitOrSkip : visit)) {
      await tournament.winner.refill();
      tournament.replay();
    }
    yield;
    // A long merge must not block the node's other work.
    await yieldToEventLoop();
  }
}

/** Returns false when the winner has no more pairs in memory. */
function visitLoaded(tournament: Tournament<Source>, visit: (pair: PairReader) => void): boolean {
  for (let left = BATCH_PAIRS; left > 0; left--) {
    visit(tournament.winner);
    if (!tournament.winner.next()) return false;
    tournament.replay();
  }
  return true;
}

/** A table may have no rows. */
export const isTable = ({ reading, table, columns }: Contents): boolean =>
  reading.format === 'pairs' && (table ?? columns) !== undefined;

/** The result as it is printed. One that holds a row, as from `emit([], { city, count })`, is a table. */
export function resultText(
  contents: Contents,
  openChunk: OpenChunk,
  options: ResultOptions,
): AsyncGenerator<Uint8Array> {
  return isTable(contents)
    ? resultTable(contents, openChunk, options, 'text')
    : printedLines(contents, openChunk, options);
}

export async function* resultTable(
  contents: Contents,
  openChunk: OpenChunk,
  options: ResultOptions,
  format: TableFormat,
): AsyncGenerator<Uint8Array> {
  const { isSeparated, writePrinted, writeTable } = await import('../../formats/export/write-table.ts');
  const { table, chunks, columns: known } = contents;
  const linesUp = table?.columns?.join('\0') === (known ?? table?.columns)?.join('\0');
  const onlyRows = table?.rows === chunks.reduce((total, { records }) => total + records, 0);
  // The tasks printed their rows, and if those line up, no pair need be decoded.
  if (table?.columns && onlyRows && linesUp && isSeparated(format)) {
    yield* writePrinted(table.columns, table.ascii, printedLines(contents, openChunk, options), format);
  } else yield* writeTable(() => resultPairs(contents, openChunk, options), format, { known });
}

/** Each block is of whole pairs. */
async function* printedLines(
  contents: Contents,
  openChunk: OpenChunk,
  options: ResultOptions,
): AsyncGenerator<Buffer> {
  const series = openSeries(contents, openChunk, options);
  if (series.length === 1) {
    using only = series[0]!;
    for (let pair = 0; pair < only.pairs;) {
      const { bytes, to } = await only.read(pair, COPY_BYTES);
      pair = to;
      yield textOfUnits(bytes);
    }
    return;
  }
  const out = new Bytes();
  for await (const _ of visitPairs(series, 0, (pair) => pair.printTo(out))) {
    yield printable(Buffer.from(out.used()));
    out.length = 0;
  }
}

/** The result with its types intact, in batches. */
export async function* resultPairs(
  contents: Contents,
  openChunk: OpenChunk,
  options: ResultOptions,
): AsyncGenerator<Pair[]> {
  const batch: Pair[] = [];
  const series = openSeries(contents, openChunk, options);
  for await (const _ of visitPairs(series, 0, (pair) => batch.push(pair.value()))) yield batch.splice(0);
}

/** Some pairs by their position in the merged result, as they are printed. */
export async function resultRows(
  contents: Contents,
  openChunk: OpenChunk,
  start: number,
  count: number,
  signal: AbortSignal,
): Promise<{ columns: string[]; rows: string[][] }> {
  const pairs: Pair[] = [];
  const add = (pair: PairReader): unknown => pairs.length < count && pairs.push(pair.value());
  for await (const _ of visitPairs(openSeries(contents, openChunk, { signal }), start, add)) {
    if (pairs.length >= count) break;
  }
  if (isTable(contents)) return rowsAsText(pairs, contents.columns);
  return { columns: ['key', 'value'], rows: pairs.map((pair) => pair.map(showValue)) };
}
