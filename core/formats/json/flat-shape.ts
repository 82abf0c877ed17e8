// Most JSON tables are flat objects with the same keys in the same order. A pattern for that shape finds their cells
// several times faster than parsing does. Pure.
import { csvCell } from '../csv/csv-text.ts';
import { cellText, parseJson } from './json.ts';

export const KEYS_MAX = 200;
/** A longer object could overflow the stack of the pattern's matcher. */
export const CHARS_MAX = 2 ** 16;

const SPACE = String.raw`[ \t\r\n]*`;
const PLAIN_TEXT = String.raw`[^"\\,;\x00-\x1f]*`;
/** Those that JavaScript prints just as they are written. */
const PLAIN_NUMBER = String.raw`0|-?[1-9]\d*|-?(?=[\d.]{3,16}[^\d.])(?:0\.(?!0{6})|[1-9]\d*\.)\d*[1-9]`;
/** No value matches in two ways, or an object that fails at its end would be tried in very many. */
const OTHER = String.raw`(?!"${PLAIN_TEXT}"|(?:${PLAIN_NUMBER})[^\d.eE+-])(?:"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*)`;
/** Its first two groups have a cell that is ready for a CSV, and its third has JSON. */
const VALUE = `(?:"(${PLAIN_TEXT})"|(${PLAIN_NUMBER}|true|false)|null|(${OTHER}))`;

/** Matches an object that has just these keys, in this order. */
export function objectPattern(fields: [key: string, valuePattern: string][]): string {
  const patterns = fields.map(
    ([key, value]) => `${SPACE}${RegExp.escape(JSON.stringify(key))}${SPACE}:${SPACE}${value}${SPACE}`,
  );
  return `\\{${patterns.join(',')}\\}`;
}

export class FlatShape {
  readonly keys: string[];
  readonly #pattern: RegExp;

  /** Undefined if the object, which has these keys, is not flat. */
  static of(json: string, keys: string[]): FlatShape | undefined {
    const shape = keys.length <= KEYS_MAX ? new FlatShape(keys) : undefined;
    return shape?.fits(json) ? shape : undefined;
  }

  private constructor(keys: string[]) {
    this.keys = keys;
    this.#pattern = new RegExp(`^${SPACE}${objectPattern(keys.map((key) => [key, VALUE]))}${SPACE}$`);
  }

  fits(json: string): boolean {
    return json.length <= CHARS_MAX && this.#pattern.test(json);
  }

  /** The object as a line of CSV, without its end. `places` has, for each column, its place among the keys or -1. */
  line(json: string, places: number[]): string | undefined {
    const match = json.length <= CHARS_MAX && this.#pattern.exec(json);
    if (!match) return undefined;
    let line = '';
    for (let column = 0; column < places.length; column++) {
      const place = places[column]!;
      if (column > 0) line += ',';
      if (place < 0) continue;
      const other = match[3 * place + 3];
      line +=
        other === undefined
          ? (match[3 * place + 1] ?? match[3 * place + 2] ?? '')
          : csvCell(cellText(parseJson(other)));
    }
    return line;
  }
}
