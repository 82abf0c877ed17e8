// Which columns of text are numbers, in a table whose cells have no types of their own.
import type { CellType } from './table-rows.ts';

/** A spreadsheet keeps no more. */
export const DIGITS_MAX = 15;

const PLAIN = /^(?!-0$)-?(?:0|[1-9]\d*)(\.\d+)?$/;
const MAYBE_THOUSANDS = /^-?[1-9]\d{0,2}\.\d{3}$/;
const NUMERIC = new Set<CellType>(['integer', 'double', 'maybe-thousands']);

/** Codes such as 007 and long ids are text, since a number would not give them back. */
export function typeOfText(text: string): CellType {
  const match = PLAIN.exec(text);
  if (!match) return 'string';
  const hasPoint = match[1] !== undefined;
  if (text.length - Number(hasPoint) - Number(text.startsWith('-')) > DIGITS_MAX) return 'string';
  if (!hasPoint) return 'integer';
  return MAYBE_THOUSANDS.test(text) ? 'maybe-thousands' : 'double';
}

/** 1.200 is a number only beside one such as 0.5, which proves that the column's point is a decimal mark. */
export const holdsNumbers = (types: Set<CellType>): boolean =>
  types.isSubsetOf(NUMERIC) && (types.has('double') || !types.has('maybe-thousands'));
