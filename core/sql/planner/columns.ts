// A stored table's own columns, and the two kinds that LabReduce adds: `rowid`, and `written(name)`.
import type { Column } from '../../formats/typed/table.ts';
import type { ScanColumn } from '../tasks/scan.ts';
import { nameKey } from '../text.ts';
import type { Table } from './query.ts';

export const ROWID = 'rowid';
const WRITTEN = '\u0001written ';

export const writtenName = (name: string): string => WRITTEN + name;
export const isWritten = (name: string): boolean => name.startsWith(WRITTEN);

/** A table may have thousands of columns, and each is looked up many times. */
const indexes = new WeakMap<Column[], Map<string, Column>>();

/** Undefined for `rowid`. */
export function columnNamed({ columns }: Table, name: string): Column | undefined {
  const key = nameKey(isWritten(name) ? name.slice(WRITTEN.length) : name);
  if (!indexes.has(columns))
    indexes.set(columns, new Map(columns.map((column) => [nameKey(column.name), column])));
  return indexes.get(columns)!.get(key);
}

/** What stays true of a column when its rows are others. */
export const withoutSizes = ({
  bytes: _bytes,
  values: _values,
  ranges: _ranges,
  ...meaning
}: Column): Column => meaning;

export function scanColumn(table: Table, name: string): ScanColumn {
  const column = columnNamed(table, name);
  if (!column) return { as: name, form: 'place' };
  return { as: name, form: isWritten(name) ? 'written' : 'value', column: withoutSizes(column) };
}

export const typeOfColumn = (table: Table, name: string): string =>
  isWritten(name) ? 'VARCHAR' : (columnNamed(table, name)?.type ?? 'BIGINT');

export const rowsOf = ({ chunks }: Table): number => chunks.reduce((sum, { records }) => sum + records, 0);
export const bytesOf = ({ chunks }: Table): number => chunks.reduce((sum, { bytes }) => sum + bytes, 0);
