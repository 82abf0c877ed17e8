// Saves a result's pairs as CSV, TSV, JSON, JSON Lines, Parquet or a workbook.
// table-rows.ts decides which columns a pair has.
import { types } from 'node:util';
import { UserError } from '../../errors.ts';
import { csvLine, inBuffers } from '../csv/csv-text.ts';
import { cellText, standardJson } from '../json/json.ts';
import { reseparate } from '../csv/reseparate.ts';
import { holdsNumbers, typeOfText } from './numerals.ts';
import {
  cellsUnder,
  COLUMNS_MAX,
  eachCell,
  inTableOrder,
  isRow,
  type CellType,
  type Pair,
  type ReadPairs,
  type Survey,
} from './table-rows.ts';

const SEPARATED = {
  csv: { separator: ',', show: safeCell },
  tsv: { separator: '\t', show: safeCell },
  /** For a terminal or a pipe, and so not made safe for spreadsheets. */
  text: { separator: '\t', show: cellText },
  /** For a job that reads the result as a table. */
  input: { separator: ',', show: cellText },
};

type SeparatedFormat = keyof typeof SEPARATED;
export type TableFormat = SeparatedFormat | 'json' | 'jsonl' | 'parquet' | 'xlsx';

export const isSeparated = (format: TableFormat): format is SeparatedFormat => format in SEPARATED;

interface TableOptions {
  /** The cells have no types of their own, so a column of plainly written numbers is saved as numbers. */
  findsNumbers?: boolean;
  /** Columns that the table has whatever its rows hold, in their order. */
  known?: string[] | undefined;
}

export async function* writeTable(
  read: ReadPairs,
  format: TableFormat,
  { findsNumbers = false, known = [] }: TableOptions = {},
): AsyncGenerator<Uint8Array, void> {
  if (format === 'json' || format === 'jsonl') return yield* writeJson(read, format === 'json');
  const survey = await surveyColumns(read, { findsNumbers, known, measures: format === 'xlsx' });
  if (format === 'xlsx') {
    const { writeWorkbook } = await import('./write-workbook.ts');
    const columns = [...survey.columns].map(([name, found]) => ({
      name,
      longest: survey.longest.get(name) ?? 0,
      isNumeric: holdsNumbers(found),
    }));
    return yield* writeWorkbook(read, { columns, rows: survey.rows });
  }
  if (format === 'parquet') {
    const { writeParquet } = await import('./write-parquet.ts');
    yield* writeParquet(read, survey.columns);
    return;
  }
  const columns = [...survey.columns.keys()];
  if (columns.length === 0) return;
  const { separator, show } = SEPARATED[format];
  yield header(columns, survey.ascii, format);
  const cellsOf = cellsUnder(columns);
  for await (const pairs of read())
    yield* inBuffers(pairs, (pair) => csvLine(cellsOf(pair).map(show), separator));
}

async function* writeJson(read: ReadPairs, asArray: boolean): AsyncGenerator<Uint8Array, void> {
  let written = 0;
  const toLine = (pair: Pair): string => {
    const text = standardJson(isRow(pair) ? pair[1] : { key: pair[0], value: pair[1] });
    return asArray ? `${written++ > 0 ? ',' : ''}\n${text}` : `${text}\n`;
  };
  if (asArray) yield Buffer.from('[');
  for await (const pairs of read()) yield* inBuffers(pairs, toLine);
  if (asArray) yield Buffer.from('\n]\n');
}

/** The same as `writeTable`, from blocks of whole rows that are already written as `text`. */
export async function* writePrinted(
  columns: string[],
  ascii: boolean,
  blocks: AsyncIterable<Buffer>,
  format: SeparatedFormat,
): AsyncGenerator<Uint8Array, void> {
  const { separator, show } = SEPARATED[format];
  yield header(columns, ascii, format);
  for await (const block of blocks) yield format === 'text' ? block : reseparate(block, separator, show);
}

function header(columns: string[], cellsAreAscii: boolean, format: SeparatedFormat): Buffer {
  const { separator, show } = SEPARATED[format];
  // Without this mark, Excel reads a CSV in the PC's own code page.
  const mark = format === 'csv' && !(cellsAreAscii && columns.every(isAscii)) ? '\ufeff' : '';
  return Buffer.from(mark + csvLine(columns.map(show), separator));
}

const isAscii = (text: string): boolean => !/[\u0080-\uffff]/.test(text);

/** A spreadsheet would run text that starts like a formula. An apostrophe keeps it text; numbers need none. */
function safeCell(cell: unknown): string {
  const text = cellText(cell);
  if (!/^(?:\s*[=+\-@＝＋－＠]|[\t\r])/.test(text)) return text;
  return /^[+-](?:[\d.,]+(?:e[+-]?\d+)?%?|Infinity)$/i.test(text) ? text : `'${text}`;
}

/** The last pair may be the first with some column or type, so all are seen before a header is written. */
async function surveyColumns(
  read: ReadPairs,
  { findsNumbers, known, measures }: { findsNumbers: boolean; known: string[]; measures: boolean },
): Promise<Survey> {
  const found = new Map(known.map((name) => [name, new Set<CellType>()]));
  const longest = new Map<string, number>();
  let ascii = true;
  let rows = 0;
  const visit = (column: string, cell: unknown): void => {
    if (!found.has(column)) found.set(column, new Set());
    if (cell === null || cell === undefined || (findsNumbers && cell === '')) return;
    if (measures) longest.set(column, Math.max(longest.get(column) ?? 0, cellText(cell).length));
    const type = findsNumbers && typeof cell === 'string' ? typeOfText(cell) : typeOf(cell);
    found.get(column)!.add(type);
    if (ascii && (type === 'string' || type === 'json')) ascii = isAscii(cellText(cell));
  };
  for await (const pairs of read()) {
    for (const pair of pairs) eachCell(pair, visit);
    rows += pairs.length;
    if (found.size > COLUMNS_MAX) {
      throw new UserError(
        'result-too-wide',
        `This result has over ${COLUMNS_MAX} columns. Save it as .jsonl.`,
        { limit: COLUMNS_MAX },
      );
    }
  }
  const names = inTableOrder(found.keys(), known);
  return {
    columns: new Map(names.map((name) => [name, found.get(name)!])),
    ascii,
    rows,
    longest,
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
