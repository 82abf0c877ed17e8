// A merged cell is stored once, at its top left. This gives its value to the rows and columns that it stands for. Pure.
import { UserError } from '../../../errors.ts';
import { countFilled, isFilled, isNumber, type Range, type Rows } from './cells.ts';
import { nameColumns } from './merged-header.ts';

/** What the user said of the header: its row, or that there is none. */
export type HeaderRow = number | 'none' | undefined;

/** The names of columns whose whole numbers are no amounts. */
const LABEL_COLUMN =
  /(?<!\p{L})(?:id|no|nr|n°|code|rank|year|month|week|jahr|année|año)\P{L}*$|^#$|[号码年月]$|年[份度级]$/iu;

/** Changes `rows` in place. */
export function resolveMerges(
  rows: Rows,
  allMerges: Range[],
  headerRow: HeaderRow,
  { file, sheet }: { file: string; sheet: string },
): void {
  // A merge may reach to the end of the sheet, far beyond the last cell.
  const merges = allMerges.map((merge) => ({ ...merge, bottom: Math.min(merge.bottom, rows.length - 1) }));
  if (merges.length === 0) return;
  for (const merge of merges) clearHidden(rows, merge);
  if (headerRow !== 'none') nameColumns(rows, merges, headerRow);
  const firstColumn = firstColumnOf(rows);
  const header =
    typeof headerRow === 'number'
      ? rows[headerRow]
      : rows.find((row) => countFilled(row) > 1 && isFilled(row![firstColumn]));
  const holdsLabels = LABEL_COLUMN.test(header?.[firstColumn] ?? '');
  for (const { top, left, bottom } of merges) {
    const value = rows[top]?.[left];
    if (!isFilled(value)) continue;
    const mayBeId = !isLabel(value) && left === firstColumn && /^\d+$/.test(value);
    if (!isLabel(value) && !mayBeId) continue;
    // A row with nothing of its own is only the lower part of the row above.
    const lower = rows.slice(top + 1, bottom + 1).filter((row) => row?.some(isFilled));
    if (mayBeId && !holdsLabels && lower.length > 0) {
      const message = `${file}, sheet "${sheet}", row ${top + 1}: ${value} is merged over several rows, and could be an amount or a label. Unmerge such cells, or end the column's name with "id" if they are labels.`;
      throw new UserError('merged-number', message, { file, sheet, line: top + 1, value });
    }
    for (const row of lower) row![left] = value;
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

/** An amount must count once. A number such as 00420 is a code. */
const isLabel = (value: string): boolean => !isNumber(value) || /^0\d+$/.test(value);
