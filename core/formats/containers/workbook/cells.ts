// A sheet in memory, and the names of its cells. Rows and columns count from 0.
import { UserError } from '../../../errors.ts';
import { readNumber } from '../../csv/numbers.ts';

/** Each cell as text. Empty cells and empty rows are holes. */
export type Row = (string | undefined)[];
export type Rows = (Row | undefined)[];

/** Inclusive. */
export interface Range {
  top: number;
  left: number;
  bottom: number;
  right: number;
}

export const isFilled = (cell: string | undefined): cell is string =>
  cell !== undefined && cell.trim() !== '';

export const isNumber = (cell: string | undefined): boolean =>
  isFilled(cell) && readNumber(cell, '.') !== undefined;

export const countFilled = (row: Row | undefined): number => row?.filter(isFilled).length ?? 0;

/** The column of a name such as `AB12`. */
export function columnOf(name: string, from = 0): number {
  let column = 0;
  for (let at = from; name.charCodeAt(at) > 0x40; at++) column = column * 26 + (name.charCodeAt(at) & 0x1f);
  return column - 1;
}

export const rowOf = (name: string): number => Number(name.replace(/^\D+/, '')) - 1;

export function cellName(row: number, column: number): string {
  let letters = '';
  for (let rest = column; rest >= 0; rest = Math.floor(rest / 26) - 1)
    letters = String.fromCharCode(0x41 + (rest % 26)) + letters;
  return `${letters}${row + 1}`;
}

export function rangeOf(name: string): Range {
  const [first = '', last = first] = name.replaceAll('$', '').split(':');
  return { top: rowOf(first), left: columnOf(first), bottom: rowOf(last), right: columnOf(last) };
}

export function tooManyCells(file: string): UserError {
  const message = `${file} has too many cells, or a stray one far from the rest. Save its table as CSV.`;
  return new UserError('workbook-too-large', message, { file });
}
