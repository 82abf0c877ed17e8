// How a typed table's stored cells become values, and text again. Pure.
import { kindOf } from '../formats/typed/kinds.ts';
import type { Column } from '../formats/typed/table.ts';
import { literal } from './text.ts';
import {
  booleanSql,
  durationSql,
  instantSql,
  isMissingSql,
  numberSql,
  quickInstantSql,
  quickNumberSql,
} from './written.ts';

export { instantSql, isMissingSql, numberSql };

/** A column as one chunk holds it: an expression, and its type there. */
export interface Stored {
  sql: string;
  type: string;
}

/** The cells as values of the column's own type. */
export function valueSql(column: Column, stored: Stored): string {
  const { type, notation } = column;
  if (type === 'VARCHAR') return writtenSql(stored);
  if (notation?.style === 'unchecked') return checkedSql(column, writtenSql(stored));
  // A chunk of 1.200 and 3.400 looked plain before other chunks showed that the point is for thousands.
  const misread = notation?.decimal === ',' && kindOf(stored.type) === 'decimal';
  if (stored.type === 'VARCHAR' || misread) return fromTextSql(column, writtenSql(stored));
  return stored.type === type ? stored.sql : `cast(${stored.sql} as ${type})`;
}

/** The cells as their file had them. An empty cell is NULL. */
export function writtenSql(stored: Stored): string {
  return stored.type === 'VARCHAR' ? stored.sql : `cast(${stored.sql} as VARCHAR)`;
}

function fromTextSql(column: Column, text: string): string {
  const { type, notation } = column;
  if (!notation) return `cast(${text} as ${type})`;
  if (kindOf(type) === 'nested') return `from_json(${text}, ${literal(JSON.stringify(type))})`;
  if (!notation.style) return `cast(${text} as ${type})`;
  if (notation.style === 'free') return freeSql(column, text);
  const withoutMarks =
    notation.decimal === ',' ? `replace(replace(${text}, '.', ''), ',', '.')` : `replace(${text}, ',', '')`;
  const value = `try_cast(${notation.style === 'marks' ? withoutMarks : text} as ${type})`;
  return type === 'DOUBLE' ? `nullif(${value}, cast('nan' as DOUBLE))` : value;
}

function freeSql({ type, notation }: Column, text: string): string {
  switch (kindOf(type)) {
    case 'boolean':
      return booleanSql(text);
    case 'date':
    case 'timestamp':
      return `cast(${quickInstantSql(text, notation)} as ${type})`;
    case 'time':
      return `(time '00:00:00' + ${durationSql(text)})`;
    case 'duration':
      return durationSql(text);
    default:
      return quickNumberSql(text, notation, type);
  }
}

/** For a type that a user chose for a column whose cells nobody has looked through. */
function checkedSql(column: Column, text: string): string {
  const { name, type, notation } = column;
  const kind = kindOf(type);
  const value = freeSql(column, text);
  const finer: Partial<Record<typeof kind, string>> = {
    integer: numberSql(text, notation),
    date: instantSql(text, notation),
  };
  const fits = finer[kind] ? `${value} = ${finer[kind]}` : `${value} is not null`;
  const message = `'"' || left(${text}, 80) || ${literal(`" in the column "${name}" does not fit the type ${kind}. Choose another --type.`)}`;
  return `case when ${fits} then ${value} when not ${isMissingSql(text)} then error(${message}) end`;
}
