// What rows are grouped and matched by: a cell's text, in which spaces around it and the form of accents do not count.
import { kindOf } from '../../formats/typed/kinds.ts';
import { trimmed } from '../written.ts';
import { asValue, type Field, type SortKey, type Sql } from './select.ts';
import { hasOneForm } from './tables.ts';

/** A column as it is grouped. */
export interface Label {
  field: Field;
  /** Rows are in one group if these are the same. The first is NULL for an empty cell, and for no other. */
  keys: [Sql, ...Sql[]];
  /** Empty first, then numbers, then text by code point. */
  order: SortKey[];
}

/** NULL for an empty cell. */
export function textOf({ column, written }: Field, exact = false): Sql {
  if (column.type === 'VARCHAR' ? column.isTidy : !column.notation?.style) return written;
  return () => `nullif(${exact ? written() : `nfc_normalize(${trimmed(written())})`}, '')`;
}

export const valueOrder = (sql: Sql): SortKey[] => [{ sql, how: 'nulls first' }];

/** So that 2 comes before 10. */
export function textOrder(text: Sql, isWords: boolean | undefined): SortKey[] {
  if (isWords) return valueOrder(text);
  const number = (): string =>
    String.raw`if(regexp_full_match(${text()}, '-?(0|[1-9]\d*)(\.\d+)?'), cast(${text()} as DOUBLE), null)`;
  return [{ sql: () => `${text()} is not null` }, { sql: number }, { sql: text }];
}

export function labelOf(field: Field, exact: boolean): Label {
  const { column, value } = field;
  if (hasOneForm(column))
    return { field: { ...field, ...asValue(column, value) }, keys: [value], order: valueOrder(value) };
  const text = textOf(field, exact);
  if (column.type === 'VARCHAR' || kindOf(column.type) === 'nested') {
    const tidied = { ...column, ...(column.type === 'VARCHAR' && { isTidy: column.isTidy || !exact }) };
    const cast = column.type === 'VARCHAR' ? text : () => `any_value(${value()})`;
    return {
      field: {
        ...field,
        column: tidied,
        value: cast,
        written: text,
        isValue: column.type !== 'VARCHAR' && field.isValue,
      },
      keys: [text],
      order: textOrder(text, column.isWords),
    };
  }
  // A word such as NA has no value, and comes after the numbers as other text does.
  const order = column.notation?.style
    ? [{ sql: () => `${text()} is not null` }, { sql: value }, { sql: text }]
    : [...valueOrder(value), { sql: text }];
  return { field: { ...field, written: text }, keys: [text, value], order };
}

export const keysSql = (labels: Label[]): string =>
  [...new Set(labels.flatMap(({ keys }) => keys.map((key) => key())))].join(', ');
