// Parquet has no exact form for some of DuckDB's types. Those are stored as another, and cast back when read.

const INEXACT = /\b(U?HUGEINT|INTERVAL|BIT|BIGNUM|TIME WITH TIME ZONE|TUPLE)\b/;

/** A column that can only be null has a type that no table can have. */
export const withoutNullType = (type: string): string => type.replaceAll(/"NULL"(?! )/g, 'INTEGER');

export function storableType(type: string): string {
  if (type === 'HUGEINT') return 'DECIMAL(38,0)';
  return INEXACT.test(type.replaceAll(/"(?:[^"]|"")*"/g, '')) ? 'VARCHAR' : withoutNullType(type);
}

export const castBack = (sql: string, type: string): string =>
  type === '"NULL"' ? 'null' : `cast(${sql} as ${withoutNullType(type)})`;

/** Trying for a larger dictionary takes a fifth of DuckDB's time, and seldom makes a chunk smaller. */
export const PARQUET_OPTIONS = 'write_bloom_filter false, dictionary_size_limit 4096';
