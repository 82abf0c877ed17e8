import stringWidth from 'string-width';
import type { Rows } from '../../core/api/contract/calls.ts';
import type { ColumnKind } from '../../core/formats/typed/kinds.ts';

export const NUMBER_KINDS: ColumnKind[] = ['integer', 'decimal', 'double'];

/** What has been seen of one column. */
export interface Column {
  /** The width of its widest cell, in digits. */
  width: number;
  holds: 'nothing' | 'numbers' | 'text';
}

const NUMBER = /^\(?[-+−]?\p{Sc}?(?:\d[\d,.' ]*|\.\d+)(?:e[-+]?\d+)?[%\p{Sc}]?\)?$/iu;
/** Looks like a number but is text, such as an IP address or 31.01.2026. */
const DOTTED = /^\d+(?:\.\d+){2,}$/;
const MISSING = /^(?:|NA|N\/A|NaN|null|-)$/i;
/** Half as wide again as a digit, in a proportional font. */
const BROAD = /[\p{Lu}mw@%]/gu;
const WIDTH_MAX = 100;
/** Text is squeezed no further than this before the table scrolls sideways. */
const SQUEEZED_WIDTH = 28;
/** The unit ch is narrower than a tabular digit, and differs in the bold heading. */
const DIGIT = '0.68em';
const PADDING = '1.6rem';

function widthOf(cell: string): number {
  const text = cell.slice(0, WIDTH_MAX);
  const broad = text.match(BROAD)?.length ?? 0;
  // string-width counts a tab or a line break as nothing, but a page draws it as a space.
  const width = stringWidth(text.replaceAll(/\p{Cc}/gu, ' '));
  return Math.min(WIDTH_MAX, Math.ceil(width + broad / 2));
}

/** Fits the columns to more rows. They never narrow, so that they hold still during scrolling. */
export function fitColumns(seen: ReadonlyMap<string, Column>, { columns, rows }: Rows): Map<string, Column> {
  const next = new Map(seen);
  for (const [index, name] of columns.entries()) {
    let { width, holds }: Column = seen.get(name) ?? { width: 0, holds: 'nothing' };
    for (const { [index]: cell = '' } of rows) {
      if (cell.length * 2 > width) width = Math.max(width, widthOf(cell));
      if (holds === 'text' || MISSING.test(cell.trim())) continue;
      holds = NUMBER.test(cell.trim()) && !DOTTED.test(cell) ? 'numbers' : 'text';
    }
    next.set(name, { width, holds });
  }
  return next;
}

/** A track of a CSS grid. A number is never cut short. */
export function trackOf({ width, holds }: Column, title: string, isLast: boolean): string {
  // The heading also holds the arrow of a sort.
  const wanted = Math.max(width, widthOf(title) + 2);
  const size = (digits: number): string => `calc(${digits} * ${DIGIT} + ${PADDING})`;
  if (holds === 'numbers') return size(wanted);
  return `minmax(${size(Math.min(wanted, SQUEEZED_WIDTH))}, ${isLast ? '1fr' : size(wanted)})`;
}

/** A column's type decides where it is known, and otherwise its cells do. */
export function alignment({ holds }: Column, kind?: ColumnKind): string | undefined {
  return (kind ? NUMBER_KINDS.includes(kind) : holds === 'numbers') ? 'numeric' : undefined;
}
