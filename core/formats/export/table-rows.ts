// How a result's pairs become the rows of a table.
import { cellText, isPlainObject } from '../json/json.ts';

/** For every table read or written. It is Excel's own limit. */
export const COLUMNS_MAX = 16_384;

export type Pair = readonly [key: unknown, value?: unknown];

/** Gives the result's pairs in batches, from the start each time that it is called. */
export type ReadPairs = () => AsyncIterable<readonly Pair[]>;

/** `maybe-thousands` is text such as 1.200, where numbers are looked for in text. */
export type CellType =
  'string' | 'boolean' | 'integer' | 'bigint' | 'double' | 'maybe-thousands' | 'date' | 'bytes' | 'json';

/** What a first reading of a result finds. */
export interface Survey {
  /** The types found in each column. */
  columns: Map<string, Set<CellType>>;
  ascii: boolean;
  rows: number;
  /** The length of each column's longest cell. Only a workbook has it measured. */
  longest: Map<string, number>;
}

/** `emit([], { city, count })` writes a row: named cells and no key. */
export function isRow(pair: Pair): pair is readonly [[], Record<string, unknown>] {
  const [key, value] = pair;
  return Array.isArray(key) && key.length === 0 && isPlainObject(value);
}

/** A key that is an array gets a column for each part, and a value that is an object one for each field. */
export function eachCell([key, value]: Pair, visit: (column: string, cell: unknown) => void): void {
  const hasKey = !Array.isArray(key) || key.length > 0;
  if (!Array.isArray(key)) visit('key', key);
  else for (const [index, part] of key.entries()) visit(`key${index + 1}`, part);
  if (!isPlainObject(value)) {
    if (value !== undefined) visit('value', value);
    return;
  }
  for (const name of Object.keys(value)) {
    visit(hasKey && /^(?:value\.)*key\d*$/.test(name) ? `value.${name}` : name, value[name]);
  }
}

/** Objects list names such as 2024 first, whereas tables have such columns after their labels. `known` go first. */
export function inTableOrder(names: Iterable<string>, known: string[] = []): string[] {
  const isIndex = (name: string): number => Number(/^(?:0|[1-9]\d*)$/.test(name));
  return [...new Set([...known, ...[...names].sort((a, b) => isIndex(a) - isIndex(b))])];
}

/** Makes a function that lays a pair's cells out under `columns`. */
export function cellsUnder(columns: string[]): (pair: Pair) => unknown[] {
  const places = new Map(columns.map((name, index) => [name, index]));
  return (pair) => {
    const cells: unknown[] = columns.map(() => null);
    eachCell(pair, (column, cell) => void (cells[places.get(column)!] = cell ?? null));
    return cells;
  };
}

/** A page of pairs, to show. */
export function rowsAsText(
  pairs: readonly Pair[],
  known?: string[],
): { columns: string[]; rows: string[][] } {
  const names = new Set<string>();
  for (const pair of pairs) eachCell(pair, (column) => names.add(column));
  const columns = inTableOrder(names, known);
  return { columns, rows: pairs.map(cellsUnder(columns)).map((cells) => cells.map(cellText)) };
}
