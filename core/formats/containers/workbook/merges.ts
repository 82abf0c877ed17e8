// A merged cell is stored once, at its top left. This gives its value to the rows and columns that it stands for. Pure.
import { readNumber } from '../../csv/numbers.ts';
import { countFilled, isFilled, type Range, type Row, type Rows } from './cells.ts';

/** How many rows at the top are searched for the header. */
const HEAD_ROWS = 60;
const HEADER_ROWS_MAX = 4;

/** What the user said of the header: its row, or that there is none. */
export type HeaderRow = number | 'none' | undefined;

/** Changes `rows` in place. */
export function resolveMerges(rows: Rows, allMerges: Range[], headerRow: HeaderRow): void {
  // A merge may reach to the end of the sheet, far beyond the last cell.
  const merges = allMerges.map((merge) => ({ ...merge, bottom: Math.min(merge.bottom, rows.length - 1) }));
  if (merges.length === 0) return;
  for (const merge of merges) clearHidden(rows, merge);
  if (headerRow !== 'none') nameColumns(rows, merges, headerRow);
  const firstColumn = firstColumnOf(rows);
  for (const { top, left, bottom } of merges) {
    const value = rows[top]?.[left];
    if (!isFilled(value) || !isLabel(value, left === firstColumn)) continue;
    // A row with nothing of its own is only the lower part of the row above.
    for (const row of rows.slice(top + 1, bottom + 1)) if (row?.some(isFilled)) row[left] = value;
  }
}

/** A spreadsheet may keep what the other cells held before they were merged. */
function clearHidden(rows: Rows, { top, left, bottom, right }: Range): void {
  for (let at = top; at <= bottom; at++) rows[at]?.fill(undefined, at === top ? left + 1 : left, right + 1);
}

/** Where the table starts, whatever column its titles are in. */
function firstColumnOf(rows: Rows): number {
  return rows.reduce(
    (first, row) => (countFilled(row) > 1 ? Math.min(first, row!.findIndex(isFilled)) : first),
    Infinity,
  );
}

const isNumber = (cell: string | undefined): boolean => isFilled(cell) && readNumber(cell, '.') !== undefined;

/** An amount must count once. A whole number in the first column is a year or an id, and so is one like 00420. */
function isLabel(value: string, inFirstColumn: boolean): boolean {
  return !isNumber(value) || /^0\d+$/.test(value) || (inFirstColumn && /^\d+$/.test(value));
}

/** Titles stay as they are, so that the CSV reader still knows them by their few cells. */
function nameColumns(rows: Rows, merges: Range[], headerRow: number | undefined): void {
  const head = [
    ...rows
      .keys()
      .filter((at) => countFilled(rows[at]) > 1)
      .take(HEAD_ROWS),
  ];
  const width = Math.max(...head.map((at) => countFilled(rows[at])));
  for (const top of head) {
    const near = merges.filter((merge) => merge.top >= top && merge.top < top + HEADER_ROWS_MAX);
    const bottom = lastHeaderRow(rows, near, top);
    if (bottom > top && (headerRow ?? bottom) === bottom) {
      const names = stackedNames(rows, near, top, bottom);
      const filled = names.filter(isFilled);
      if (2 * filled.length > width && new Set(filled).size === filled.length) {
        rows.fill(undefined, top, bottom);
        rows[bottom] = names;
        return;
      }
    }
    if (headerRow === undefined ? 2 * countFilled(rows[top]) > width : top === headerRow) {
      rows[top] = stackedNames(rows, near, top, top);
      return;
    }
  }
}

/** For a header that would start at `top`. */
function lastHeaderRow(rows: Rows, near: Range[], top: number): number {
  const starting = near.filter((merge) => merge.top === top && isFilled(rows[top]?.[merge.left]));
  const groups = starting.filter(({ left, right }) => right > left);
  const bottom = Math.max(top, ...starting.map((merge) => merge.bottom));
  if (bottom > top) {
    // A first row of data may hold a merged label too.
    const isData = groups.length === 0 && rows.slice(top, bottom + 1).some((row) => row?.some(isNumber));
    return isData || bottom >= top + HEADER_ROWS_MAX ? top : bottom;
  }
  // With nothing merged down, the row below is part of the header only if its names cannot stand alone.
  const [upper = [], lower = [], data = []] = rows.slice(top, top + 3);
  const inGroup = (column: number): boolean =>
    groups.some(({ left, right }) => left <= column && column <= right);
  const names = lower.filter(isFilled);
  const lacksName = upper.some((cell, column) => isFilled(cell) && !isFilled(lower[column]));
  const fits = lower.every((cell, column) => !isFilled(cell) || inGroup(column) || !isFilled(upper[column]));
  const isAboveNumbers = lower.some(
    (cell, column) => inGroup(column) && isFilled(cell) && isNumber(data[column]),
  );
  const needsUpper = lacksName || new Set(names).size < names.length;
  return fits && needsUpper && isAboveNumbers && !names.some(isNumber) ? top + 1 : top;
}

/** Each column's names from `top` to `bottom`, joined, as in `2023 Q1`. */
function stackedNames(rows: Rows, near: Range[], top: number, bottom: number): Row {
  const levels = Array.from(rows.slice(top, bottom + 1), (row): Row => [...(row ?? [])]);
  const below = rows.slice(top + 1, top + HEAD_ROWS);
  for (const { top: at, left, right } of near) {
    const level = levels[at - top];
    // A column that is merged into its neighbour all the way down needs no name.
    for (let column = left + 1; level && column <= right; column++)
      if (below.some((row) => isFilled(row?.[column]))) level[column] = level[left];
  }
  return Array.from({ length: Math.max(...levels.map((level) => level.length)) }, (_, column) =>
    levels
      .map((level) => level[column]?.trim())
      .filter(isFilled)
      .join(' '),
  );
}
