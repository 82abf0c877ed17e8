// The columns of several typed tables as one table. They are matched by name, and their types widened. Pure.
import type { Contents } from '../types.ts';
import { kindOf, nameKey } from './kinds.ts';
import type { Column } from './table.ts';

const DECIMAL_DIGITS_MAX = 38;
/** Enough for any integer that Parquet has. */
const INTEGER_DIGITS = 20;

/** In each list, a type holds the values of all before it. */
const WIDENINGS = [
  ['TINYINT', 'SMALLINT', 'INTEGER', 'BIGINT', 'HUGEINT'],
  ['UTINYINT', 'USMALLINT', 'UINTEGER', 'UBIGINT', 'HUGEINT'],
  ['DATE', 'TIMESTAMP_S', 'TIMESTAMP_MS', 'TIMESTAMP', 'TIMESTAMP_NS'],
];

/** The decimal type that holds all these integers and decimals exactly, if there is one. */
export function decimalFor(types: string[]): string | undefined {
  const sizes = types.map((type) => {
    const [digits = INTEGER_DIGITS, scale = 0] = type.match(/\d+/g)?.map(Number) ?? [];
    return { whole: digits - scale, scale };
  });
  const scale = Math.max(...sizes.map((size) => size.scale));
  const digits = Math.max(...sizes.map(({ whole }) => whole)) + scale;
  return digits <= DECIMAL_DIGITS_MAX ? `DECIMAL(${digits},${scale})` : undefined;
}

/** Text holds anything. */
function wider(a: string, b: string): string {
  if (a === b) return a;
  const list = WIDENINGS.find((types) => types.includes(a) && types.includes(b));
  if (list) return list[Math.max(list.indexOf(a), list.indexOf(b))]!;
  const kinds = new Set([kindOf(a), kindOf(b)]);
  if (!kinds.isSubsetOf(new Set(['integer', 'decimal', 'double']))) return 'VARCHAR';
  if (kinds.has('double')) return 'DOUBLE';
  return kinds.has('decimal') ? (decimalFor([a, b]) ?? 'VARCHAR') : 'HUGEINT';
}

/** `b` follows `a`. What is known of only one of them is dropped. */
function joined(a: Column, b: Column): Column {
  const rises = a.ranges && b.ranges && (a.ranges.at(-1)?.[1] ?? 0) <= (b.ranges[0]?.[0] ?? Infinity);
  const notation = a.notation ?? b.notation;
  return {
    name: a.name,
    type: wider(a.type, b.type),
    ...(notation && { notation }),
    ...(a.bytes !== undefined && { bytes: a.bytes + (b.bytes ?? 0) }),
    ...(a.values !== undefined && b.values !== undefined && { values: a.values + b.values }),
    ...(rises && { ranges: [...a.ranges!, ...b.ranges!] }),
  };
}

export function concatenateColumns(tables: Pick<Contents, 'typed' | 'chunks'>[]): Column[] {
  const columns = new Map<string, Column>();
  for (const column of tables.flatMap(({ typed }) => typed!.columns)) {
    const known = columns.get(nameKey(column.name));
    columns.set(nameKey(column.name), known ? joined(known, column) : column);
  }
  const chunkCount = tables.reduce((total, { chunks }) => total + chunks.length, 0);
  return [...columns.values()].map(({ ranges, ...column }) =>
    ranges?.length === chunkCount ? { ...column, ranges } : column,
  );
}

/** The first column of `later` that could join its namesake only by turning that into text, or whose cells are written in another way. */
export function misfitAmong(earlier: Column[], later: Column[]): [Column, Column] | undefined {
  const byName = new Map(earlier.map((column) => [nameKey(column.name), column]));
  for (const column of later) {
    const known = byName.get(nameKey(column.name));
    if (!known) continue;
    const turnsToText = known.type !== 'VARCHAR' && wider(known.type, column.type) === 'VARCHAR';
    if (turnsToText || JSON.stringify(known.notation) !== JSON.stringify(column.notation))
      return [known, column];
  }
  return undefined;
}
