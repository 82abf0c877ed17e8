// Rows in order of their cells: all of them, or the top few.
import { keysSql, labelOf, textOf } from './labels.ts';
import type { Checked } from './params.ts';
import {
  demandOn,
  leniently,
  longIdSql,
  loosely,
  strictly,
  suits,
  valuesOf,
  type Scope,
} from './readings.ts';
import { findField, orderSql, type Field, type Rows, type Select, type SortKey } from './select.ts';

export function sortby(rows: Rows, step: Checked<'sortby'>, scope: Scope): Select {
  const keys = step.columns.flatMap((name) => sortKeys(findField(rows, name), rows, step, scope));
  return { ...rows, clauses: [], order: [...keys, ...rows.order], isOrdered: false };
}

/** As in a spreadsheet: numbers and dates, then text, or the other way round. Empty cells are last in both. */
function sortKeys(field: Field, rows: Rows, step: Checked<'sortby'>, scope: Scope): SortKey[] {
  const how = step.descending ? 'desc' : undefined;
  const text = textOf(field);
  const { isWords, notation, type } = field.column;
  if (step.asText || isWords || type === 'BOOLEAN') return [{ sql: text, how }];
  const isTyped = suits(field, 'rank', scope);
  if (isTyped && !notation?.style) return [{ sql: valuesOf(field), how }];
  // Even a typed column can have text, such as NA.
  const rank = loosely(field, rows, 'rank', scope);
  return [
    { sql: () => `${text()} is null` },
    { sql: rank, how: how && 'desc nulls first' },
    ...(isTyped ? [] : [{ sql: () => longIdSql(field.written()), how }]),
    { sql: () => `if(${rank()} is null, ${text()}, null)`, how },
  ];
}

export function top(rows: Rows, step: Checked<'top'>, scope: Scope): Select {
  const field = findField(rows, step.column);
  const labels = step.by.map((name) => labelOf(findField(rows, name), step.exact));
  const how = step.descending ? 'desc' : undefined;
  const checked = strictly(field, rows, 'rank', scope);
  // A window cannot be ordered by what may fail.
  const rank = suits(field, 'rank', scope)
    ? checked
    : () => leniently(field.written(), demandOn(field, 'rank', scope));
  const ids = suits(field, 'rank', scope) ? [] : [{ sql: () => longIdSql(field.written()), how }];
  const best = [{ sql: rank, how }, ...ids, ...rows.order];
  const select = { ...rows, clauses: [`where ${checked()} is not null`], isOrdered: false, isWhole: false };
  if (labels.length === 0) return { ...select, order: best, limit: step.n };
  const window = `partition by ${keysSql(labels)} order by ${orderSql(best)}`;
  return {
    ...select,
    clauses: [...select.clauses, `qualify row_number() over (${window}) <= ${step.n}`],
    order: [...labels.flatMap(({ order }) => order), ...best],
  };
}
