// Inputs that are made of parameters: ranges, lists and grids.
import { UserError } from '../errors.ts';

const VALUES_MAX = 100_000_000;

/** The numbers from `from` to `to` inclusive, or a list of values. */
export type Axis = { range: { from: number; to: number; step?: number } } | { list: unknown[] };
/** A grid has every combination of its axes' values, each as an object. The last axis changes fastest. */
export type Sweep = Axis | { grid: Record<string, Axis> };

export interface Values {
  count: number;
  at(index: number): unknown;
}

const RANGE = /^(-?\d+(?:\.\d+)?)\.\.(-?\d+(?:\.\d+)?)(?::(-?\d+(?:\.\d+)?))?$/;

export function parseRange(text: string): Axis {
  const [, from, to, step = '1'] = RANGE.exec(text) ?? [];
  if (from === undefined) {
    const message = `Write a range as 1..100, or with a step as 0..1:0.05, not ${text}.`;
    throw new UserError('bad-range', message, { fault: 'spelling', text, field: 'values' });
  }
  return { range: { from: Number(from), to: Number(to), step: Number(step) } };
}

/** A list is of numbers only if all would be written the same way again, so `007` and `1.50` stay as typed. */
function parseAxis(text: string): Axis {
  if (/^-?[\d.]*\d\.\.[^,/\\]*$/.test(text)) return parseRange(text);
  const list = text.split(',');
  const isNumber = (item: string): boolean => Number.isFinite(Number(item)) && String(Number(item)) === item;
  return { list: list.every(isNumber) ? list.map(Number) : list };
}

/** From texts such as `rate=0..1:0.1` and `model=a,b`. */
export function parseGrid(texts: string[]): { grid: Record<string, Axis> } {
  const axes = new Map<string, Axis>();
  for (const text of texts) {
    const [, name, values] = /^([\p{L}_][\p{L}\d_-]*)=(.+)$/su.exec(text) ?? [];
    if (name === undefined || axes.has(name)) {
      const message = `Give each part of a grid a name of its own and its values, as in rate=0..1:0.1 or model=a,b, not "${text}".`;
      throw new UserError('bad-grid', message, { text, field: 'values' });
    }
    axes.set(name, parseAxis(values!));
  }
  return { grid: Object.fromEntries(axes) };
}

const decimalPlaces = (number: number): number => {
  const [digits = '', exponent = '0'] = number.toExponential().split('e');
  return Math.max(0, (digits.split('.')[1]?.length ?? 0) - Number(exponent));
};

const tooMany = (): UserError =>
  new UserError(
    'bad-range',
    `A range must reach its end, and a grid must have 1 to ${VALUES_MAX.toLocaleString('en')} values, within 15 digits.`,
    { fault: 'steps', limit: VALUES_MAX, field: 'values' },
  );

function gridValues(grid: Record<string, Axis>): Values {
  const axes = Object.entries(grid).map(([name, axis]) => ({ name, ...valuesOf(axis) }));
  const count = axes.reduce((product, axis) => product * axis.count, 1);
  if (count > VALUES_MAX) throw tooMany();
  const at = (index: number): unknown => {
    let stride = count;
    return Object.fromEntries(
      axes.map((axis) => [axis.name, axis.at(Math.floor(index / (stride /= axis.count)) % axis.count)]),
    );
  };
  return { count, at };
}

export function valuesOf(sweep: Sweep): Values {
  if ('grid' in sweep) return gridValues(sweep.grid);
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
  throw tooMany();
}
