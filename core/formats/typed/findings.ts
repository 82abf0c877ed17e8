// What typing finds in the cells of each column, and how the findings of several chunks add up. Pure.
import { COLUMNS_MAX } from '../export/table-rows.ts';
import { nameKey } from './kinds.ts';
import { mergeShapes } from './shapes.ts';
import type { ColumnFindings, Findings, Sighting } from './table.ts';

/** Every cell that is not empty has one of the first group. */
export type Trait =
  | 'missing'
  | 'number'
  /** Digits that are not meant as a number, such as 007. */
  | 'code'
  /** JSON's "12". */
  | 'quotedNumber'
  | 'boolean'
  /** Such as `yes`, which is a boolean only on request. */
  | 'answer'
  | 'date'
  | 'timestamp'
  | 'instant'
  | 'unknownZone'
  | 'time'
  | 'duration'
  | 'nested'
  | 'text'
  // The decimal mark, or the order of a date, that it proves or leaves open.
  | 'point'
  | 'comma'
  | 'eitherMark'
  | 'dmy'
  | 'mdy'
  | 'either'
  /** A number of JSON or of a job, to which no decimal mark applies. */
  | 'literal'
  | 'fraction'
  | 'scientific'
  | 'beyond64Bits'
  | 'notBit'
  /** It is empty text, has spaces around it, or has an accent that is stored apart from its letter. */
  | 'untidy'
  /** It was counted as text unread, and may be a number or a date. */
  | 'unread'
  // See a notation's `style`.
  | 'marks'
  | 'free'
  | `currency ${string}`;

/** Among a column's `marks`: a point that we wrote, to which `--decimal` does not apply. */
export const OWN_POINT = '!';
export const TEXT_CELLS_NAMED_MAX = 3;
const CURRENCIES_MAX = 4;
const RANGES_MAX = 4096;

export const isCurrency = (trait: string): boolean => trait.startsWith('currency ');

export function addSighting(seen: ColumnFindings['seen'], trait: string, { count, first }: Sighting): void {
  const known = seen[trait];
  if (!known && isCurrency(trait) && Object.keys(seen).filter(isCurrency).length >= CURRENCIES_MAX) return;
  seen[trait] = {
    count: count + (known?.count ?? 0),
    first: [...(known?.first ?? []), ...first].slice(0, trait === 'text' ? TEXT_CELLS_NAMED_MAX : 1),
  };
}

export const widest = (a: number[] = [], b: number[] = []): number[] =>
  (a.length > 0 ? a : b).map((value, index) => Math.max(value, b[index] ?? 0));

function mergeColumn(a: ColumnFindings, b: ColumnFindings): ColumnFindings {
  const seen = { ...a.seen };
  for (const [trait, sighting] of Object.entries(b.seen)) addSighting(seen, trait, sighting);
  const ranges = a.ranges && b.ranges && a.ranges.at(-1)![1] <= b.ranges[0]![0] && [...a.ranges, ...b.ranges];
  const shape = a.shape && b.shape ? mergeShapes(a.shape, b.shape) : (a.shape ?? b.shape);
  return {
    name: a.name,
    ...(a.isUnread && { isUnread: true }),
    seen,
    digits: widest(a.digits, b.digits),
    marks: [...new Set(a.marks + b.marks)].join(''),
    bytes: a.bytes + b.bytes,
    ...(ranges && ranges.length <= RANGES_MAX && { ranges }),
    ...(shape && { shape }),
  };
}

/** `b` follows `a` in the table. */
export function mergeFindings(a: Findings | undefined, b: Findings | undefined): Findings | undefined {
  if (!a || !b) return a ?? b;
  const columns = new Map(a.columns.map((column) => [nameKey(column.name), column]));
  for (const column of b.columns) {
    const known = columns.get(nameKey(column.name));
    columns.set(nameKey(column.name), known ? mergeColumn(known, column) : column);
  }
  const isOverfull = columns.size > COLUMNS_MAX || a.isOverfull || b.isOverfull;
  return {
    columns: [...columns.values()].slice(0, COLUMNS_MAX),
    skipped: a.skipped + b.skipped,
    ...(isOverfull && { isOverfull }),
  };
}
