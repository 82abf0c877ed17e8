// Parses a run of JSON records just as `parseJson` does. Most have the keys of the one before, and a pattern and an
// object literal for those keys make the value faster than parsing does.
import { compileFunction } from 'node:vm';
import { remember } from '../../remember.ts';
import { objectLiteral } from '../object-literal.ts';
import { CHARS_MAX, KEYS_MAX, objectPattern } from './flat-shape.ts';
import { isPlainObject, parseJson } from './json.ts';

/** A shape is learnt from this record, since fewer would not repay compiling it. */
const LEARN_AT = 16;
const SHAPES_KEPT = 64;

const PLAIN_TEXT = String.raw`[^"\\\x00-\x1f]*`;
const ESCAPED_TEXT = String.raw`${PLAIN_TEXT}(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})${PLAIN_TEXT})+`;
/** Only those that need no bigint. */
const NUMBER = String.raw`-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][+-]?\d{1,3})?`;
/** No value matches in two ways. */
const SCALAR = `(?:"(${PLAIN_TEXT})"|(${NUMBER}|true|false|null|"${ESCAPED_TEXT}"))`;

interface Shape {
  pattern: RegExp;
  build(match: RegExpExecArray, scalar: (json: string) => unknown): unknown;
}

const shapes = new Map<string, Shape>();

function scalar(json: string): unknown {
  const first = json.charCodeAt(0);
  if (first === 0x22) return JSON.parse(json);
  return first <= 0x39 ? Number(json) : json === 'null' ? null : json === 'true';
}

/** Undefined unless the value is an object, of few keys and no arrays. */
function shapeOf(record: unknown): Shape | undefined {
  let [keys, group] = [0, 1];
  const describe = (value: unknown): { pattern: string; code: string } => {
    if (Array.isArray(value)) keys = Infinity;
    if (!isPlainObject(value) || (keys += Object.keys(value).length) > KEYS_MAX)
      return { pattern: SCALAR, code: `match[${group++}] ?? scalar(match[${group++}])` };
    const fields = Object.entries(value).map(([key, field]) => ({ key, ...describe(field) }));
    return {
      pattern: objectPattern(fields.map(({ key, pattern }) => [key, pattern])),
      code: objectLiteral(fields.map(({ key, code }) => [key, code])),
    };
  };
  const { pattern, code } = describe(record);
  if (!isPlainObject(record) || keys > KEYS_MAX) return undefined;
  if (!shapes.has(pattern)) {
    const build = compileFunction(`return ${code}`, ['match', 'scalar']) as Shape['build'];
    remember(shapes, pattern, { pattern: new RegExp(`^${pattern}$`), build }, SHAPES_KEPT);
  }
  return shapes.get(pattern);
}

export class RecordParser {
  #shape: Shape | undefined;
  #records = 0;
  #misses = 0;

  parse(json: string): unknown {
    this.#records++;
    if (json.length > CHARS_MAX) return parseJson(json);
    if (this.#shape) {
      const match = this.#shape.pattern.exec(json);
      if (match) return this.#shape.build(match, scalar);
      // Where most records differ, trying the pattern only costs time.
      if (++this.#misses > this.#records / 2) this.#shape = undefined;
    }
    const value = parseJson(json);
    if (this.#records === LEARN_AT) this.#shape = shapeOf(value);
    return value;
  }
}
