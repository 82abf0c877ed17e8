// A Streaming program prints a row as one line, of which the engine knows only a key and the rest.
import { cellText } from '../json/json.ts';
import type { Pair, ReadPairs } from './table-rows.ts';

const columnAt = (index: number): string => ['key', 'value'][index] ?? `value${index}`;

/** Gives a cell to each field of a printed line. A job's own `separator` divides fields as tabs do. */
export function linesAsRows(read: ReadPairs, separator?: string): ReadPairs {
  const toRow = (pair: Pair): Pair => {
    const line = pair
      .filter((part) => part !== undefined)
      .map(cellText)
      .join('\t');
    const cells = (separator ? line.replaceAll(separator, '\t') : line).split('\t');
    return [[], Object.fromEntries(cells.map((cell, index) => [columnAt(index), cell]))];
  };
  return async function* () {
    for await (const pairs of read()) yield pairs.map(toRow);
  };
}
