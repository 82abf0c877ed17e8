// DuckDB's names for Parquet's types. Pure.
import type { Field } from './parquet-footer.ts';

const DECIMAL = 5;
/** By the physical type and the number of the converted type, as DuckDB writes them. */
const PLAIN_TYPES: Record<string, string> = {
  'BOOLEAN ': 'BOOLEAN',
  'FLOAT ': 'FLOAT',
  'DOUBLE ': 'DOUBLE',
  'BYTE_ARRAY 0': 'VARCHAR',
  'INT32 6': 'DATE',
  'INT32 15': 'TINYINT',
  'INT32 16': 'SMALLINT',
  'INT32 17': 'INTEGER',
  'INT64 18': 'BIGINT',
};

/** Only for the commonest types. For the others, ask DuckDB. */
export function plainTypeOf({ physical, converted, precision, scale = 0 }: Field): string | undefined {
  if (physical && converted === DECIMAL) return `DECIMAL(${precision},${scale})`;
  return PLAIN_TYPES[`${physical} ${converted ?? ''}`];
}
