// A result is a job's pairs, or a command's runs. These read either as pairs, a table or text.
import type { Pair } from '../../../engine/codec/pairs.ts';
import {
  resultPairs,
  resultRows,
  resultTable,
  resultText,
  type ResultOptions,
} from '../../../engine/result/results.ts';
import { rowsAsText } from '../../../formats/export/table-rows.ts';
import { writeTable, type TableFormat } from '../../../formats/export/write-table.ts';
import { RunReader } from '../../../formats/runs/run-reader.ts';
import { printedByRuns, rowsOfRuns } from '../../../formats/runs/views.ts';
import type { Contents, OpenChunk } from '../../../formats/types.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { Rows } from '../../contract/calls.ts';

const SHOWN_BYTES_MAX = 2000;

export const isResult = ({ contents }: Dataset): boolean =>
  ['pairs', 'runs'].includes(contents.reading.format) ||
  (contents.typed !== undefined && contents.parts !== undefined);

export type Reading = [contents: Contents, open: OpenChunk, options: ResultOptions];

export async function* fromRuns<Item>(
  [contents, open, { signal }]: Reading,
  view: (reader: RunReader) => AsyncIterable<Item>,
): AsyncGenerator<Item> {
  using reader = new RunReader(contents, open, signal);
  yield* view(reader);
}

export const pairsOf = (...reading: Reading): AsyncIterable<Pair[]> =>
  reading[0].runs
    ? fromRuns(reading, (reader) => rowsOfRuns(reader.runs()) as AsyncIterable<Pair[]>)
    : resultPairs(...reading);

export const textOf = (...reading: Reading): AsyncIterable<Uint8Array> =>
  reading[0].runs ? fromRuns(reading, printedByRuns) : resultText(...reading);

export const tableOf = (reading: Reading, format: TableFormat): AsyncIterable<Uint8Array> =>
  reading[0].runs ? writeTable(() => pairsOf(...reading), format) : resultTable(...reading, format);

export async function pageOf(
  contents: Contents,
  open: OpenChunk,
  start: number,
  count: number,
  signal: AbortSignal,
): Promise<Rows> {
  if (!contents.runs) return resultRows(contents, open, start, count, signal);
  using reader = new RunReader(contents, open, signal);
  const ended = reader.states.keys().filter((index) => reader.states[index] !== undefined);
  const batches = await Array.fromAsync(
    rowsOfRuns(reader.runs(ended.drop(start).take(count)), SHOWN_BYTES_MAX),
  );
  return rowsAsText(batches.flat());
}
