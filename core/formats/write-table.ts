// Saves a result as a table.
import { types } from 'node:util';
import { UserError } from '../errors.ts';
import { csvLine, inBuffers } from './csv-text.ts';
import { cellText, stringifyJson } from './json.ts';
import {
  cellsUnder,
  COLUMNS_MAX,
  eachCell,
  inTableOrder,
  isRow,
  type CellType,
  type Pair,
  type ReadPairs,
} from './table-rows.ts';
import type { FileStream } from './types.ts';

/** `text` is tab-separated, for a terminal or a pipe: unlike `tsv`, it is not made safe for spreadsheets. */
type TableFormat = 'csv' | 'tsv' | 'jsonl' | 'parquet' | 'text';

interface Survey {
  /** The types found in each column. */
  columns: Map<string, Set<CellType>>;
  ascii: boolean;
}

export async function* writeTable(read: ReadPairs, format: TableFormat): AsyncGenerator<Uint8Array, void> {
  if (format === 'jsonl') {
    const toLine = (pair: Pair): string =>
      `${stringifyJson(isRow(pair) ? pair[1] : { key: pair[0], value: pair[1] })}\n`;
    for await (const pairs of read()) yield* inBuffers(pairs, toLine);
    return;
  }
  const survey = await surveyColumns(read);
  if (format === 'parquet') {
    const { writeParquet } = await import('./write-parquet.ts');
    yield* writeParquet(read, survey.columns);
    return;
  }
  // Without this mark, Excel reads a CSV in the PC's own code page.
  if (format === 'csv' && !survey.ascii) yield Buffer.from('\ufeff');
  yield* writeSeparated(read, survey, format === 'csv' ? ',' : '\t', format === 'text' ? cellText : safeCell);
}

/** A result as a file to import, for a job that reads a table. */
export function resultAsTable(read: ReadPairs): FileStream {
  async function* bytes(): AsyncGenerator<Uint8Array, void> {
    yield* writeSeparated(read, await surveyColumns(read), ',', cellText);
  }
  return { name: 'result.csv', bytes: bytes() };
}

async function* writeSeparated(
  read: ReadPairs,
  survey: Survey,
  separator: string,
  show: (cell: unknown) => string,
): AsyncGenerator<Uint8Array, void> {
  const columns = [...survey.columns.keys()];
  if (columns.length === 0) return;
  yield Buffer.from(csvLine(columns.map(show), separator));
  const cellsOf = cellsUnder(columns);
  for await (const pairs of read())
    yield* inBuffers(pairs, (pair) => csvLine(cellsOf(pair).map(show), separator));
}

/** A spreadsheet would run text that starts like a formula. An apostrophe keeps it text; numbers need none. */
function safeCell(cell: unknown): string {
  const text = cellText(cell);
  if (typeof cell === 'number' || !/^(?:\s*[=+\-@＝＋－＠]|[\t\r])/.test(text)) return text;
  return /^[+-][\d.,]+(?:e[+-]?\d+)?%?$/i.test(text) ? text : `'${text}`;
}

/** The last pair may be the first with some column or type, so all are seen before a header is written. */
async function surveyColumns(read: ReadPairs): Promise<Survey> {
  const found = new Map<string, Set<CellType>>();
  let ascii = true;
  const isAscii = (text: string): boolean => !/[\u0080-\uffff]/.test(text);
  const visit = (column: string, cell: unknown): void => {
    if (!found.has(column)) found.set(column, new Set());
    if (cell === null || cell === undefined) return;
    const type = typeOf(cell);
    found.get(column)!.add(type);
    if (ascii && (type === 'string' || type === 'json')) ascii = isAscii(cellText(cell));
  };
  for await (const pairs of read()) {
    for (const pair of pairs) eachCell(pair, visit);
    if (found.size > COLUMNS_MAX) {
      throw new UserError(
        'too-many-columns',
        `This result has over ${COLUMNS_MAX} columns. Save it as .jsonl.`,
      );
    }
  }
  const names = inTableOrder(found.keys());
  return {
    columns: new Map(names.map((name) => [name, found.get(name)!])),
    ascii: ascii && names.every(isAscii),
  };
}

function typeOf(cell: unknown): CellType {
  if (typeof cell === 'string') return 'string';
  if (typeof cell === 'number') return Number.isSafeInteger(cell) ? 'integer' : 'double';
  if (typeof cell === 'bigint') return BigInt.asIntN(64, cell) === cell ? 'bigint' : 'string';
  if (typeof cell === 'boolean') return 'boolean';
  if (types.isDate(cell)) return 'date';
  return types.isUint8Array(cell) ? 'bytes' : 'json';
}
