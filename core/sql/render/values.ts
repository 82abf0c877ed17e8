// This folder turns typed tables into what people and other programs read: text, JSON, Parquet, pages and charts.
// This file spells one value, in SQL. Numbers look as they do in JavaScript, and so as every other job prints them. Pure.
import { kindOf } from '../../formats/typed/kinds.ts';
import type { Column } from '../../formats/typed/table.ts';
import { valueSql, writtenSql, type Stored } from '../cells.ts';

const asText = (sql: string): string => `cast(${sql} as VARCHAR)`;

/** DuckDB's JSON turns to an exponent where JavaScript does, and its cast far sooner. */
function doubleText(sql: string, type: string): string {
  const json = asText(`to_json(${type === 'FLOAT' ? `cast(${asText(sql)} as DOUBLE)` : sql})`);
  return `case when ${sql} = 0 then '0' when abs(${sql}) >= 1e21 then replace(replace(${json}, 'e+', 'e'), 'e', 'e+')
    when ${sql} = trunc(${sql}) then replace(${json}, '.0', '') else ${json} end`;
}

/** NULL stays NULL. */
function valueText({ sql, type }: Stored): string {
  if (type === 'BLOB') return `to_base64(${sql})`;
  switch (kindOf(type)) {
    case 'double':
      return doubleText(sql, type);
    case 'decimal':
      return decimalText(sql, type);
    case 'nested':
      return asText(`to_json(${sql})`);
    default:
      return asText(sql);
  }
}

function decimalText(sql: string, type: string): string {
  const [digits, scale] = type.match(/\d+/g)!;
  // A type with no digits before its point is cast without the 0.
  const text = digits === scale ? `replace(${asText(sql)}, '.', '0.')` : asText(sql);
  return `rtrim(rtrim(${text}, '0'), '.')`;
}

/** A column that came from text is shown as it was written. */
export function printedSql(column: Column, stored: Stored): string {
  if (column.notation || stored.type === 'VARCHAR') return writtenSql(stored);
  return valueText({ sql: `(${valueSql(column, stored)})`, type: column.type });
}

/** As `valueText`, but with instants in ISO 8601. */
export function exactText(value: Stored): string {
  if (kindOf(value.type) !== 'timestamp') return valueText(value);
  return `replace(replace(${asText(value.sql)}, ' ', 'T'), '+00', 'Z')`;
}

/** NaN and Infinity are bare, as Python writes them. */
export function jsonText(value: Stored): string {
  const isBare = ['integer', 'decimal', 'double', 'boolean', 'nested'].includes(kindOf(value.type));
  const text = exactText(value);
  return `coalesce(${isBare ? text : asText(`to_json(${text})`)}, 'null')`;
}
