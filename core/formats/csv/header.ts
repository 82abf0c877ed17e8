// Works out a table's separator, header and decimal marks from its first bytes. Pure.
import { UserError } from '../../errors.ts';
import { packLines, type Layout } from '../chunk/chunk-index.ts';
import { CsvScanner } from './csv-scanner.ts';
import { currencyOf, isMissing, provenMark, type DecimalMark } from './numbers.ts';
import { COLUMNS_MAX } from '../export/table-rows.ts';
import type { ReadOptions } from '../types.ts';
import type { Cut } from '../import/cutter.ts';
import { folderCellsOf, looseName } from './columns.ts';
import { findExtraRows, isUnitsRow, LongTable, numberColumns } from './extra-rows.ts';
import { isNumber, sampleRows, type Head, type Row } from './sample.ts';

/** In order of preference, the rarest in ordinary text first. */
export const SEPARATORS = ['\t', ';', ',', '|'];
const SEPARATOR_ROWS = 50;
const SAMPLE_ROWS = 1000;
const TITLE_ROWS_MAX = 30;

/** How a file divides into records, and where in its head's text they start. */
export interface RecordsStart extends Pick<Cut, 'leftOut' | 'longTable'> {
  layout: Layout;
  start: number;
  line: number;
}

export function openTable(head: Head, readOptions: ReadOptions): RecordsStart {
  const hint = /^"?sep=(.)"?(?=[\r\n])/i.exec(head.text);
  const firstLine = readOptions.headerLine ?? (hint ? 2 : 1);
  const { noQuotes } = readOptions;
  const separator =
    spelledOut(readOptions.separator) ?? hint?.[1] ?? chooseSeparator(head, firstLine, noQuotes);
  const escape =
    readOptions.escape ?? (!noQuotes && usesBackslashes(head, separator) ? 'backslash' : undefined);
  const rows = sampleRows(head, { separator, noQuotes, escape }, firstLine, SAMPLE_ROWS);
  const header = findHeader(head, rows, readOptions);
  const body = rows.filter((row) => row.line > (header?.line ?? 0));
  const columns = nameColumns(readOptions.columns ?? header?.cells ?? [], body);
  if (columns.length > COLUMNS_MAX) {
    throw new UserError(
      'too-many-columns',
      `${head.name} has over ${COLUMNS_MAX} columns. Read it as lines.`,
      { file: head.name, limit: COLUMNS_MAX, field: 'format' },
    );
  }
  const [, ...laterCells] = (header ?? rows[0])?.text.split(separator) ?? [];
  const padded = laterCells.length > 0 && laterCells.every((cell) => cell.startsWith(' '));
  const layout: Layout = { format: 'csv', columns, separator, ...(padded && { padded }), noQuotes };
  layout.decimals =
    readOptions.decimal?.repeat(columns.length) ?? findDecimals(columns, body, separator, readOptions);
  layout.escape = escape;
  if (readOptions.currencies !== 'ignore') layout.currencies = findCurrencies(body);
  layout.folderCells = folderCellsOf(head.name, columns);
  const start = header?.after ?? (hint ? head.text.search(/[\r\n]/) : 0);
  const opening = { layout, start, line: header?.nextLine ?? 1 };
  if (readOptions.totals === 'keep') return opening;
  const { leftOut, doubtful } = findExtraRows(head, layout, start, body);
  layout.totalsLine = packLines(leftOut.map(({ line }) => line));
  layout.doubtfulLine = packLines(doubtful.map(({ line }) => line));
  return {
    ...opening,
    leftOut,
    ...(!head.whole && { longTable: new LongTable(layout, body) }),
  };
}

function usesBackslashes({ text }: Head, separator: string): boolean {
  if (!text.includes('\\"')) return false;
  const scanner = new CsvScanner(text, 1, { separator });
  while (scanner.backslashLine === 0 && scanner.after < text.length && scanner.advance() !== 'unclosed');
  return scanner.backslashLine > 0;
}

/** The first sign in each column of numbers. */
function findCurrencies(body: Row[]): Layout['currencies'] {
  let currencies: Layout['currencies'];
  for (const { cells, text } of body) {
    if (!currencyOf(text)) continue;
    for (const [index, cell] of cells.entries())
      if (currencyOf(cell) && isNumber(cell)) (currencies ??= {})[index] ??= currencyOf(cell)!;
  }
  return currencies;
}

function spelledOut(separator: string | undefined): string | undefined {
  if (separator && /["\r\n]/.test(separator)) {
    throw new UserError('bad-separator', 'A separator cannot hold a quotation mark or a line end.', {
      field: 'separator',
    });
  }
  return separator === 'tab' || separator === '\\t' ? '\t' : separator;
}

/** The separator that gives the most rows one width, the header among them if any does. */
function chooseSeparator(head: Head, firstLine: number, noQuotes?: boolean): string {
  const candidates = SEPARATORS.filter((separator) => head.text.includes(separator));
  if (candidates.length === 1 && candidates[0] === ',') return ',';
  const scored = candidates.map((separator) => {
    const rows = sampleRows(head, { separator, noQuotes }, firstLine, SEPARATOR_ROWS);
    const widths = Map.groupBy(rows, (row) => row.cells.length);
    widths.delete(1);
    const [alike = []] = [...widths.values()].sort((a, b) => b.length - a.length);
    const inFirstRow = (rows[0]?.cells.length ?? 1) > 1;
    // A separator that the first row lacks counts only if over a third of the rows agree on it.
    const votes = inFirstRow
      ? alike.length + 1
      : alike.length > 1 && 3 * alike.length > rows.length
        ? alike.length
        : 0;
    return { separator, votes, width: alike[0]?.cells.length ?? 1 };
  });
  const [best] = scored.sort((a, b) => b.votes - a.votes || b.width - a.width);
  if (best?.votes) return best.separator;
  return /\.(?:tsv|tab)$/i.test(head.name) ? '\t' : ',';
}

function findHeader({ name, text, whole }: Head, rows: Row[], readOptions: ReadOptions): Row | undefined {
  const [first] = rows;
  if (readOptions.columns && readOptions.headerLine === undefined) return undefined;
  const unclear = (fault: string): UserError =>
    new UserError(
      'header-unclear',
      `${name}: ${fault}. Add --header-line with the line of the column names, --columns if there are ` +
        'none, or --separator if the cells are divided wrongly.',
      { file: name, field: 'headerLine' },
    );
  if (!first) {
    if (readOptions.headerLine !== undefined && text.trim() !== '')
      throw unclear('there is no header on that line');
    if (!whole) throw unclear('its first megabyte holds no whole row');
    return undefined;
  }
  if (readOptions.headerLine !== undefined) return first;
  const header = rows[countTitleRows(rows)];
  if (!header) throw unclear(`no line looks like a header`);
  const names = header.cells.filter(Boolean);
  const [next, ...rest] = rows.slice(rows.indexOf(header) + 1);
  if (next && continuesHeader(header, next, rest))
    throw unclear(`lines ${header.line} and ${next.line} both look like column names`);
  if (looksLikeData(header, rows[rows.indexOf(header) + 1]))
    throw unclear(`line ${header.line} holds numbers, not column names`);
  if (header === first) return header;
  const setApart = rows[rows.indexOf(header) - 1]!.nextLine < header.line;
  const aboveNumbers = rows[rows.indexOf(header) + 1]?.cells.some(isNumber) ?? false;
  if (setApart || (!names.some(isNumber) && (aboveNumbers || names.length > 2))) return header;
  throw unclear(`line ${first.line} has fewer cells than line ${header.line}, so either could be the header`);
}

/** Names above numbers, under a row that has gaps or repeats as the names of groups do. Or several such names. */
function continuesHeader({ cells }: Row, next: Row, rest: Row[]): boolean {
  if (next.cells.some(isNumber) || isUnitsRow(next, rest)) return false;
  const names = numberColumns(rest).map((index) => next.cells[index] ?? '');
  if (names.length === 0 || names.some(isMissing)) return false;
  const hasGroups = cells
    .slice(1, next.cells.findLastIndex(Boolean) + 1)
    .some((cell, index) => cell === '' || cell === cells[index]);
  return hasGroups || cells.length < next.filled || new Set(names).size > 1;
}

/** A row with numbers is a header only if it also has text, and the numbers are years or count up. */
function looksLikeData({ cells }: Row, below: Row | undefined): boolean {
  const numbers = cells.filter(isNumber);
  if (numbers.length === 0) return false;
  if (numbers.length === cells.length) return true;
  const years = numbers.every((cell) => /^(?:1[5-9]|2[01])\d\d$/.test(cell));
  const counting =
    numbers.length > 1 && numbers.every((cell, index) => Number(cell) - index === Number(numbers[0]));
  if (years || (counting && !isNumber(cells[0]!))) return false;
  // A name above a number shows a header after all.
  return !cells.some((cell, index) => cell !== '' && !isNumber(cell) && isNumber(below?.cells[index] ?? ''));
}

/** Titles, notes and export details stand above a header and fill far fewer cells than the table does. */
function countTitleRows(rows: Row[]): number {
  const top = rows.slice(0, TITLE_ROWS_MAX);
  const fills = rows.slice(0, 2 * TITLE_ROWS_MAX).map((row) => row.filled);
  const usual = fills.sort((a, b) => a - b)[Math.floor(fills.length * 0.7)] ?? 1;
  // pandas and R leave the first column, their index, unnamed.
  const isWide = ({ cells, filled }: Row): boolean =>
    2 * filled > usual || (cells[0] === '' && filled === usual - 1);
  const gap = top.findIndex((row, index) => index > 0 && top[index - 1]!.nextLine < row.line);
  const afterGap = top[gap];
  if (afterGap && !afterGap.cells.some(isNumber) && isWide(afterGap)) {
    const isNote = (row: Row): boolean => row.filled < afterGap.filled && row.filled <= 2;
    if (top.slice(0, gap).every(isNote)) return gap;
  }
  const wide = top.findIndex(isWide);
  const [above, row] = [top[wide - 1], top[wide]];
  // A header may leave many of its columns unnamed.
  const isHalfNamed =
    above &&
    row &&
    above.nextLine === row.line &&
    above.filled > 1 &&
    above.cells.length === row.cells.length;
  return isHalfNamed && !above.cells.some(isNumber) && looksLikeData(row, top[wide + 1]) ? wide - 1 : wide;
}

/** Every column gets a name of its own, and unnamed empty columns at the end are dropped. */
function nameColumns(cells: string[], body: Row[]): string[] {
  const used = cells.findLastIndex((name, index) => name !== '' || body.some((row) => row.cells[index]));
  const given = cells.slice(0, used + 1).map((cell) => cell.normalize());
  const taken = new Set(given.map(looseName));
  const seen = new Set<string>();
  const repeats = new Map<string, number>();
  return given.map((cell, index) => {
    const wanted = cell || `column${index + 1}`;
    if (cell && !seen.has(cell)) {
      seen.add(cell);
      return cell;
    }
    let name = wanted;
    while (taken.has(looseName(name))) {
      repeats.set(wanted, (repeats.get(wanted) ?? 1) + 1);
      name = `${wanted}_${repeats.get(wanted)}`;
    }
    taken.add(looseName(name));
    return name;
  });
}

/** A column's own numbers decide. Otherwise a point is assumed, but only where nothing in the file suggests a comma. */
function findDecimals(
  names: string[],
  body: Row[],
  separator: string,
  { knownDecimals }: ReadOptions,
): string {
  const known = new Map(knownDecimals);
  const columns = names.map((name) => ({ name, marks: new Set<DecimalMark>(), commas: false }));
  for (const { cells } of body) {
    for (const [index, cell] of cells.entries()) {
      const column = columns[index];
      if (!column || !/\d[.,]|[.,]\d/.test(cell)) continue;
      column.commas ||= cell.includes(',');
      if (!column.commas && column.marks.has('.')) continue;
      const mark = provenMark(cell);
      if (mark !== '?') column.marks.add(mark);
    }
  }
  const anywhere = new Set(columns.flatMap(({ marks }) => [...marks]));
  const decide = ({ name, marks, commas }: (typeof columns)[number]): DecimalMark => {
    if (known.get(name) === ',') return ',';
    if (marks.size > 0) return marks.size === 1 ? [...marks][0]! : '?';
    if (knownDecimals) return known.get(name) ?? '.';
    if (anywhere.has(',')) return '?';
    return anywhere.has('.') || separator === ',' || (separator !== ';' && !commas) ? '.' : '?';
  };
  return columns.map(decide).join('');
}
