import { UserError } from '../../core/errors.ts';
import { stringifyJson } from '../../core/formats/json/json.ts';
import type { Format } from '../../core/formats/types.ts';
import type { LocalFile } from './files.ts';

const VALUES_MAX = 100_000_000;
const VALUES_PER_BLOCK = 50_000;

/** An input made of parameters: the numbers from `from` to `to` inclusive, or a list of values. */
export type Sweep = { range: { from: number; to: number; step?: number } } | { list: unknown[] };

export function parseRange(text: string): Sweep {
  const [, from, to, step = '1'] =
    /^(-?\d+(?:\.\d+)?)\.\.(-?\d+(?:\.\d+)?)(?::(-?\d+(?:\.\d+)?))?$/.exec(text) ?? [];
  if (from === undefined)
    throw new UserError('bad-range', `Write a range as 1..100, or with a step as 0..1:0.05, not ${text}.`);
  return { range: { from: Number(from), to: Number(to), step: Number(step) } };
}

const decimalPlaces = (number: number): number => {
  const [digits = '', exponent = '0'] = number.toExponential().split('e');
  return Math.max(0, (digits.split('.')[1]?.length ?? 0) - Number(exponent));
};

function valuesOf(sweep: Sweep): { count: number; at(index: number): unknown } {
  if ('list' in sweep) return { count: sweep.list.length, at: (index) => sweep.list[index] };
  const { from, to, step = 1 } = sweep.range;
  // Counting in whole units keeps 0.1 + 0.2 from becoming 0.30000000000000004, and the last value from being missed.
  const scale = 10 ** Math.max(...[from, to, step].map(decimalPlaces));
  const [first, last, stride] = [from, to, step].map((number) => Math.round(number * scale)) as [
    number,
    number,
    number,
  ];
  const count = Math.floor((last - first) / stride) + 1;
  if (count >= 1 && count <= VALUES_MAX && Number.isSafeInteger(first) && Number.isSafeInteger(last))
    return { count, at: (index) => (first + index * stride) / scale };
  throw new UserError(
    'bad-range',
    `A range must reach its end in 1 to ${VALUES_MAX.toLocaleString('en')} steps, within 15 digits.`,
  );
}

/** One value on each line: as text for a job that reads lines, and with its type for one that reads `jsonl`. */
export function sweepFile(sweep: Sweep, format: Format | undefined): LocalFile {
  const values = valuesOf(sweep);
  const line = (value: unknown): string => {
    if (typeof value !== 'string' || format === 'jsonl') return stringifyJson(value);
    if (/[\r\n]/.test(value))
      throw new UserError('bad-list', "A value holds a line break. Give the job input: 'jsonl'.");
    return value;
  };
  function* blocks(): Generator<Uint8Array> {
    for (let start = 0; start < values.count; start += VALUES_PER_BLOCK) {
      const length = Math.min(VALUES_PER_BLOCK, values.count - start);
      yield Buffer.from(Array.from({ length }, (_, index) => `${line(values.at(start + index))}\n`).join(''));
    }
  }
  return { name: 'list' in sweep ? 'list' : 'range', bytes: null, open: blocks };
}
