import { setImmediate } from 'node:timers/promises';
import { showValue } from '../../../engine/codec/values.ts';
import { storedRows, type ParquetRows } from '../../../formats/records/stored.ts';
import { rowsAsText } from '../../../formats/export/table-rows.ts';
import type { OpenChunk } from '../../../formats/types.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { Rows } from '../../contract/calls.ts';
import { chunksOf, CorruptionReporter } from './chunks.ts';
import { isResult, pageOf, pairsOf } from './results.ts';
import type { Caller } from '../../server/call-group.ts';
import type { ClusterServices, NodeServices } from '../../server/services.ts';
import { TypedPages } from './typed-pages.ts';

const PAIR_COLUMNS = ['key', 'value'];
const PAGE_ROWS = 5000;

/** A page reads only a few blocks, so whole copies are not verified first. It is retried if one proves damaged. */
export function browse<Value>(
  services: ClusterServices,
  dataset: Dataset,
  work: (open: OpenChunk) => Promise<Value>,
): Promise<Value> {
  return new CorruptionReporter(services, chunksOf(services, dataset, services.storage.openChunk)).read(work);
}

const parquetRowsOf =
  (pages: TypedPages): ParquetRows =>
  (chunk, { from, to }) =>
    pages.page(chunk, { range: [from, to] });

export async function rowsAt(
  services: NodeServices,
  dataset: Dataset,
  { start, count }: { start: number; count: number },
  caller: Caller,
): Promise<Rows> {
  const pages = new TypedPages(services, dataset, caller);
  if (dataset.contents.typed) return pages.rowsAt(start, count);
  const read = isResult(dataset) ? pageOf : storedRows;
  return browse(services, dataset, (open) =>
    read(dataset.contents, open, start, count, caller.signal, parquetRowsOf(pages)),
  );
}

/** Every row as `rowsAt` shows it, a page at a time. Pages may differ in their columns. */
async function* allRows(
  dataset: Dataset,
  open: OpenChunk,
  signal: AbortSignal,
  parquetRows: ParquetRows,
): AsyncGenerator<Rows> {
  if (isResult(dataset)) {
    for await (const pairs of pairsOf(dataset.contents, open, { signal })) {
      yield dataset.contents.table || dataset.contents.runs
        ? rowsAsText(pairs, dataset.contents.columns)
        : { columns: PAIR_COLUMNS, rows: pairs.map((pair) => pair.map(showValue)) };
    }
    return;
  }
  for (let start = 0; ; start += PAGE_ROWS) {
    const page = await storedRows(dataset.contents, open, start, PAGE_ROWS, signal, parquetRows);
    if (page.rows.length === 0) return;
    yield page;
    // The node's other work must go on meanwhile.
    await setImmediate(undefined, { signal });
  }
}

/** The first rows that hold the text, in any letter case. */
export function rowsHolding(
  services: NodeServices,
  dataset: Dataset,
  { text, count }: { text: string; count: number },
  caller: Caller,
): Promise<Rows> {
  const pages = new TypedPages(services, dataset, caller);
  if (dataset.contents.typed) return pages.rowsHolding(text, count);
  const pattern = new RegExp(RegExp.escape(text), 'iu');
  return browse(services, dataset, (open) =>
    firstMatches(allRows(dataset, open, caller.signal, parquetRowsOf(pages)), pattern, count),
  );
}

async function firstMatches(pages: AsyncIterable<Rows>, pattern: RegExp, count: number): Promise<Rows> {
  const found: Map<string, string | undefined>[] = [];
  for await (const { columns, rows } of pages) {
    for (const cells of rows) {
      if (found.length < count && cells.some((cell) => pattern.test(cell)))
        found.push(new Map(columns.map((name, index) => [name, cells[index]])));
    }
    if (found.length === count) break;
  }
  const columns = [...new Set(found.flatMap((row) => [...row.keys()]))];
  return { columns, rows: found.map((row) => columns.map((name) => row.get(name) ?? '')) };
}
