// Cells as numbers and dates. A column of that type is used as it is. Any other is read cell by cell from its text.
import { fromProblem } from '../../errors.ts';
import { EITHER_WAY, MONTHS, TIME } from '../../formats/csv/dates.ts';
import type { Column, Notation } from '../../formats/typed/table.ts';
import { instantSql, isMissingSql, numberSql } from '../cells.ts';
import { literal } from '../text.ts';
import { pattern } from '../written.ts';
import type { Field, Rows, Sql } from './select.ts';
import { isInstant, isNumeric } from './tables.ts';

/**
 * What a step needs of each cell that is not missing. `amount` is a number that adds up exactly, and `rank` a number
 * or a date. `clear` takes any text, but no number or date that can be read in two ways.
 */
export type Need = 'amount' | 'number' | 'date' | 'rank' | 'clear';

export interface Demand {
  need: Need;
  notation: Notation;
}

/** Every cell of a stored column has to meet a demand. */
export interface CellCheck extends Demand {
  table: string;
  column: Column;
}

/** What a step is written with. */
export interface Scope {
  dates: Notation['dates'];
  /** `otherwiseFails` is set if the query itself fails on a bad cell that it meets. */
  demand(field: Field, rows: Rows, demand: Demand, otherwiseFails: boolean): void;
}

/** Holds any 64-bit id, and the digits of any double from 0.01 up. */
export const AMOUNT_TYPE = 'DECIMAL(38,18)';

const ISO_DATE = String.raw`\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d)?`;
const MONTH = `(?:${MONTHS.join('|')})`;
const NUMBER_LIKE = String.raw`\P{L}*(?:\p{Nd}\P{L}*(?:[eｅ]\P{L}+)?|inf(?:inity)?\P{L}*)$`;
const DATE_LIKE = String.raw`[\s\p{Z}]*(?:[a-z]+,? )?(?:\d{1,4}[-/.年]\d\d?[-/.月]\d|\d\d?[ -]${MONTH}|${MONTH}[a-z]*\.? \d)`;
/** Every number and date matches this, and little other text does. Reading a cell costs far more than this test. */
const VALUE_LIKE = new RegExp(`^(?:${NUMBER_LIKE}|${DATE_LIKE})`, 'iu');

export const ADVICE = 'Correct the cell or empty it.';
export const FAULTS = {
  amount: 'is not a number.',
  number: 'is not a number.',
  date: 'is not a date.',
  rank: 'is no number or date.',
} as const;

/** Most cells of a column with a few bad ones are plain. This test and its cast are many times faster than reading them. */
function plainly(text: string, { need, notation: { decimal } }: Demand): { test: string; value: string } {
  const matches = (form: string): string => `regexp_full_match(${text}, '${form}')`;
  if (need === 'date') {
    const value = `try_cast(${text} as TIMESTAMP)`;
    return { test: `${matches(ISO_DATE)} and ${value} is not null`, value };
  }
  const test = matches(String.raw`-?\d{1,19}` + (decimal ? String.raw`([${decimal}]\d{1,12})?` : ''));
  const digits = decimal === ',' ? `replace(${text}, ',', '.')` : text;
  return { test, value: `cast(${digits} as ${need === 'amount' ? AMOUNT_TYPE : 'DOUBLE'})` };
}

function readSql(text: string, { need, notation }: Demand): string {
  switch (need) {
    case 'amount':
      return numberSql(text, notation, AMOUNT_TYPE);
    case 'number':
      return numberSql(text, notation);
    case 'date':
      return instantSql(text, notation);
    default: {
      const rank = `coalesce(${numberSql(text, notation)}, epoch_ms(${instantSql(text, notation)}))`;
      const date = plainly(text, { need: 'date', notation });
      return `case when ${date.test} then epoch_ms(${date.value}) when regexp_matches(${text}, ${pattern(VALUE_LIKE)}) then ${rank} end`;
    }
  }
}

/** NULL for a cell that does not meet the demand. A date's rank is its milliseconds since 1970. */
export function leniently(text: string, demand: Demand): string {
  const { test, value } = plainly(text, demand);
  return `case when ${test} then ${value} when ${text} is not null then ${readSql(text, demand)} end`;
}

/** Never NULL. */
export const isBadSql = (text: string, demand: Demand): string =>
  `case when ${text} is null or ${plainly(text, demand).test} then false ${faultCases(text, demand)} end`;

function faultCases(text: string, demand: Demand): string {
  const { need, notation } = demand;
  const read = readSql(text, demand);
  if (need === 'amount') {
    const isKept = `list_transform([${numberSql(text, notation)}], lambda _v: abs(${read} - _v) <= abs(_v) * 1e-12)[1]`;
    return `when ${isKept} then false else not ${isMissingSql(text)}`;
  }
  if (need !== 'clear') return `when ${read} is not null then false else not ${isMissingSql(text)}`;
  const day = `trim(regexp_replace(${text}, ${pattern(TIME)}, ''))`;
  const doubts = [
    ...(notation.decimal ? [] : [`${numberSql(text, { decimal: '.' })} is not null`]),
    `${instantSql(day, notation)} is not null`,
    ...EITHER_WAY.map((form) => `regexp_matches(${day}, ${pattern(form)})`),
  ];
  return `when not regexp_matches(${text}, ${pattern(VALUE_LIKE)}) then false when ${read} is not null then false else ${doubts.join(' or ')}`;
}

/** Whether the column's own values meet the need. */
export function suits({ column }: Field, need: Need, { dates }: Scope): boolean {
  if (isNumeric(column)) return need !== 'date';
  const order = column.notation?.dates;
  if (isInstant(column))
    return need !== 'amount' && need !== 'number' && (!dates || !order || order === dates);
  return (need === 'rank' || need === 'clear') && /^(?:TIME|INTERVAL)/.test(column.type);
}

/** A typed column's values. A NaN is no value, as the word is in a file. */
export function valuesOf({ column, value, written }: Field): Sql {
  // As a double, the float 0.1 would be 0.10000000149.
  if (column.type === 'FLOAT') return () => `nullif(cast(${written()} as DOUBLE), 'nan')`;
  return column.type === 'DOUBLE' && !column.notation ? () => `nullif(${value()}, 'nan')` : value;
}

export function demandOn(field: Field, need: Need, { dates }: Scope): Demand {
  const { problem, notation } = field.writtenAs ?? field.column;
  // Each cell is a number, so no check of one cell finds this fault.
  if (problem?.detail?.fault === 'currency' && need !== 'date') throw fromProblem(problem);
  return { need, notation: { decimal: notation?.decimal, dates: dates ?? notation?.dates } };
}

/** NULL for a missing cell. Any other that is not what is needed stops the job. */
export function strictly(field: Field, rows: Rows, need: keyof typeof FAULTS, scope: Scope): Sql {
  if (suits(field, need, scope)) return valuesOf(field);
  const demand = demandOn(field, need, scope);
  scope.demand(field, rows, demand, true);
  return () => {
    const text = field.written();
    const fault = literal(`" in the column "${field.name}" ${FAULTS[need]} ${ADVICE}`);
    const read = leniently(text, demand);
    const error = `error('"' || left(${text}, 80) || ${fault})`;
    if (need === 'amount') return `if(${isBadSql(text, demand)}, ${error}, ${read})`;
    return `coalesce(${read}, if(${isMissingSql(text)}, null, ${error}))`;
  };
}

/** NULL for a cell of another kind. Only one that can be read in two ways stops the job. */
export function loosely(field: Field, rows: Rows, need: Need, scope: Scope): Sql {
  if (suits(field, need, scope)) return valuesOf(field);
  const demand = demandOn(field, need, scope);
  scope.demand(field, rows, { ...demand, need: 'clear' }, false);
  return () => leniently(field.written(), demand);
}

/** Tells apart the long ids that are one double. */
export const longIdSql = (text: string): string =>
  `if(length(${text}) > 15, try_cast(${text} as HUGEINT), null)`;
