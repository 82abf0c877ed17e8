import { UserError } from '../../errors.ts';
import { parseGrid, parseRange, valuesOf } from '../sweeps.ts';
import type { TypedValues } from './types.ts';

/** What one run is for: `file`, `value`, or a grid's names, each with its text. */
export type RunInput = [name: string, text: string][];

/** JavaScript would write a ten-millionth as 1e-7, which few programs take. */
export const plainNumber = (number: number): string =>
  String(number).includes('e-')
    ? number.toLocaleString('en', { useGrouping: false, maximumFractionDigits: 20 })
    : String(number);

const asText = (value: unknown): string => (typeof value === 'number' ? plainNumber(value) : String(value));

export function runValues({ range, list = [], grid }: TypedValues): {
  count: number;
  at(index: number): RunInput;
} {
  if (grid) {
    if (range !== undefined || list.length > 0) {
      const message = 'A grid takes no other range or list. Give that a name too, as in --grid n=1..10.';
      throw new UserError('grid-and-values', message, { field: 'values' });
    }
    const values = valuesOf(parseGrid(grid));
    const at = (index: number): RunInput =>
      Object.entries(values.at(index) as object).map(([name, value]) => [name, asText(value)]);
    return { count: values.count, at };
  }
  const numbers = valuesOf(range === undefined ? { list: [] } : parseRange(range));
  return {
    count: numbers.count + list.length,
    at: (index) => [
      ['value', index < numbers.count ? asText(numbers.at(index)) : list[index - numbers.count]!],
    ],
  };
}

const FOLDER_CHARACTERS_MAX = 60;

/** A folder's name on any system. What a name cannot hold is written as in a web address. */
export function folderFor(input: RunInput): string {
  const name = input.map(([axis, text]) => (input.length === 1 ? text : `${axis}=${text}`)).join(',');
  const bytesMax = 4 * FOLDER_CHARACTERS_MAX;
  const escaped = name.replaceAll(
    /[\p{Cc}<>:"/\\|?*%]|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))./giu,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`,
  );
  if (Buffer.byteLength(escaped) <= bytesMax) return escaped || '%';
  return `${Array.from(escaped).slice(0, FOLDER_CHARACTERS_MAX).join('')}…`;
}
