// The shape that all of a column's nested values have. Pure.
import { isPlainObject } from '../json/json.ts';
import { nameKey } from './kinds.ts';

/** `json` is for values with no one shape. A number has its digits before and after the point. */
export type Shape =
  | 'null'
  | 'boolean'
  | 'text'
  | 'double'
  | 'json'
  | { digits: [whole: number, scale: number] }
  | { items: Shape }
  | { fields: [name: string, shape: Shape][] };

/** An object with more is likely to have data for its keys. */
const FIELDS_MAX = 200;
const NAME_LENGTH_MAX = 200;
const DEPTH_MAX = 12;
const PARTS_MAX = 1000;

export function shapeOf(value: unknown, depth = 0): Shape {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'boolean') return 'boolean';
  if (typeof value === 'number' || typeof value === 'bigint') {
    const [, whole, fraction = ''] = /^-?(\d+)(?:\.(\d+))?$/.exec(String(value)) ?? [];
    if (whole === undefined) return 'double';
    // DuckDB's JSON parser would round a longer one.
    if (typeof value === 'bigint' && BigInt.asIntN(64, value) !== value) return 'json';
    return { digits: [whole.length, fraction.length] };
  }
  if (!Array.isArray(value) && !isPlainObject(value)) return 'text';
  if (depth >= DEPTH_MAX) return 'json';
  if (Array.isArray(value))
    return { items: value.reduce<Shape>((shape, item) => merge(shape, shapeOf(item, depth + 1)), 'null') };
  return objectOf(Object.entries(value).map(([name, field]) => [name, shapeOf(field, depth + 1)]));
}

/** A quick test. Where it passes, the value would add nothing to the shape. */
export function fitsShape(shape: Shape, value: unknown): boolean {
  if (value === null || shape === 'json') return true;
  if (typeof shape === 'string')
    return typeof value === (shape === 'text' ? 'string' : shape === 'double' ? 'number' : shape);
  if ('items' in shape) return Array.isArray(value) && value.every((item) => fitsShape(shape.items, item));
  if ('digits' in shape) {
    const [whole, scale] = shape.digits;
    if (typeof value !== 'number' || Math.abs(value) >= 10 ** whole || whole + scale > 15) return false;
    return Math.round(value * 10 ** scale) / 10 ** scale === value;
  }
  if (typeof value !== 'object' || Array.isArray(value)) return false;
  let fitting = 0;
  for (const [name, field] of shape.fields) {
    if (!Object.hasOwn(value, name)) continue;
    if (!fitsShape(field, (value as Record<string, unknown>)[name])) return false;
    fitting++;
  }
  return fitting === Object.keys(value).length;
}

/** DuckDB's fields need names that differ in more than case. */
function objectOf(fields: [string, Shape][]): Shape {
  const names = new Set(fields.map(([name]) => nameKey(name)));
  const isNamed = fields.every(([name]) => /^[^\0]+$/.test(name) && name.length <= NAME_LENGTH_MAX);
  return isNamed && names.size === fields.length && fields.length <= FIELDS_MAX ? { fields } : 'json';
}

function merge(a: Shape, b: Shape): Shape {
  if (a === 'null' || a === b) return b;
  if (b === 'null') return a;
  if (typeof a === 'string' || typeof b === 'string') {
    const areNumbers = [a, b].every(
      (one) => one === 'double' || (typeof one === 'object' && 'digits' in one),
    );
    return areNumbers ? 'double' : 'json';
  }
  if ('digits' in a && 'digits' in b)
    return { digits: [Math.max(a.digits[0], b.digits[0]), Math.max(a.digits[1], b.digits[1])] };
  if ('items' in a && 'items' in b) return { items: merge(a.items, b.items) };
  if (!('fields' in a && 'fields' in b)) return 'json';
  const fields = new Map(a.fields);
  for (const [name, shape] of b.fields) fields.set(name, merge(fields.get(name) ?? 'null', shape));
  return objectOf([...fields]);
}

function countParts(shape: Shape): number {
  if (typeof shape === 'string' || 'digits' in shape) return 1;
  if ('items' in shape) return 1 + countParts(shape.items);
  return shape.fields.reduce((count, [, field]) => count + countParts(field), 1);
}

export function mergeShapes(a: Shape, b: Shape): Shape {
  const shape = merge(a, b);
  return countParts(shape) > PARTS_MAX ? 'json' : shape;
}
