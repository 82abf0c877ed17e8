// Turns a header with merged cells, which may be several rows high, into one row of names. Pure.
import { countFilled, isFilled, isNumber, type Range, type Row, type Rows } from './cells.ts';

/** How many rows at the top are searched for the header. */
const HEAD_ROWS = 60;
const HEADER_ROWS_MAX = 4;

/** Changes `rows` in place. Titles stay as they are, so that the CSV reader still knows them by their few cells. */
export function nameColumns(rows: Rows, merges: Range[], headerRow: number | undefined): void {
  const head = [
    ...rows
      .keys()
      .filter((at) => countFilled(rows[at]) > 1)
      .take(HEAD_ROWS),
  ];
  const width = Math.max(...head.map((at) => countFilled(rows[at])));
  const isWide = (row: Row | undefined): boolean => 2 * countFilled(row) > width;
  for (const top of head) {
    const near = merges.filter((merge) => merge.top >= top && merge.top < top + HEADER_ROWS_MAX);
    const bottom = lastHeaderRow(rows, near, top);
    if (bottom > top && (headerRow ?? bottom) === bottom) {
      const stacks = stacksOf(rows, near, top, bottom);
      const lowest = stacks.map((stack) => stack.at(-1));
      // Under a group, a column keeps its own name if that is enough. Other rows, such as units, add to the name.
      const isEnough = near.some((merge) => merge.top === top && isAcross(merge)) && !lowest.some(isNumber);
      const names = isEnough && areDistinct(lowest) ? lowest : stacks.map((stack) => stack.join(' '));
      if (isWide(names) && areDistinct(names)) {
        rows.fill(undefined, top, bottom);
        rows[bottom] = names;
        return;
      }
    }
    if (headerRow === undefined ? isWide(rows[top]) : top === headerRow) {
      rows[top] = stacksOf(rows, near, top, top).map(([name]) => name);
      return;
    }
  }
}

const isAcross = ({ left, right }: Range): boolean => right > left;

const areDistinct = (names: Row): boolean => new Set(names.filter(isFilled)).size === countFilled(names);

/** For a header that would start at `top`. */
function lastHeaderRow(rows: Rows, near: Range[], top: number): number {
  const starting = near.filter((merge) => merge.top === top && isFilled(rows[top]?.[merge.left]));
  const groups = starting.filter(isAcross);
  const bottom = Math.max(top, ...starting.map((merge) => merge.bottom));
  if (bottom > top) {
    // A first row of data may hold a merged label too.
    const isData = groups.length === 0 && rows.slice(top, bottom + 1).some((row) => row?.some(isNumber));
    return isData || bottom >= top + HEADER_ROWS_MAX ? top : bottom;
  }
  // With nothing merged down, the next row is part of the header if it divides a group into names above numbers.
  const [lower = [], data = []] = rows.slice(top + 1, top + 3);
  const isDivided = ({ left, right }: Range): boolean => {
    const names = lower.slice(left, right + 1);
    return countFilled(names) > 1 && names.some((name, at) => isFilled(name) && isNumber(data[left + at]));
  };
  return groups.some(isDivided) && !lower.some(isNumber) ? top + 1 : top;
}

/** Each column's names, from `top` down to `bottom`. */
function stacksOf(rows: Rows, near: Range[], top: number, bottom: number): string[][] {
  const levels = Array.from(rows.slice(top, bottom + 1), (row): Row => [...(row ?? [])]);
  const below = rows.slice(top + 1, top + HEAD_ROWS);
  for (const { top: at, left, right } of near) {
    const level = levels[at - top];
    // A column that is merged into its neighbour all the way down needs no name.
    for (let column = left + 1; level && column <= right; column++)
      if (below.some((row) => isFilled(row?.[column]))) level[column] = level[left];
  }
  const length = Math.max(...levels.map((level) => level.length));
  return Array.from({ length }, (_, column) => levels.map((level) => level[column]?.trim()).filter(isFilled));
}
