// How a typed table's stored cells become values, and text again. Pure.
import type { Column } from '../formats/typed/table.ts';

/** A column as one chunk holds it: an expression, and its type there. */
export interface Stored {
  sql: string;
  type: string;
}

/** The cells as values of the column's own type. */
export function valueSql(column: Column, stored: Stored): string {
  return stored.type === column.type ? stored.sql : `cast(${stored.sql} as ${column.type})`;
}

/** The cells as their file had them. An empty cell is NULL. */
export function writtenSql(stored: Stored): string {
  return stored.type === 'VARCHAR' ? stored.sql : `cast(${stored.sql} as VARCHAR)`;
}
