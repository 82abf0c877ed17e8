// A merged cell is stored once, at its top left. This gives its value to the rows and columns that it stands for. Pure.
import { countFilled, isFilled, isNumber, type Range, type Rows } from './cells.ts';
import { nameColumns } from './merged-header.ts';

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

/** An amount must count once. A whole number in the first column is a year or an id, and so is one like 00420. */
function isLabel(value: string, inFirstColumn: boolean): boolean {
  return !isNumber(value) || /^0\d+$/.test(value) || (inFirstColumn && /^\d+$/.test(value));
}
