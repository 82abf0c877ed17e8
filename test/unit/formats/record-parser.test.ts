import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson, stringifyJson } from '../../../core/formats/json/json.ts';
import { RecordParser } from '../../../core/formats/json/record-parser.ts';

const ODD_VALUES = String.raw`-0 1.50 1e3 1E-7 1e999 0.1e9999 999999999999999 9007199254740993 0.1234567890123456789 NaN
  -Infinity 01 1. .5 +1 - 1e tru nul "" "null" "\u00e9\ud800" "\u12" "\x" "\/" "a\" "a"b" [1] {} {"a":1} 1,"z":2`;
const value = fc.oneof(
  fc.constantFrom(...ODD_VALUES.split(/\s+/), '"\t"', ''),
  fc
    .oneof(fc.string({ unit: 'binary' }), fc.string(), fc.double(), fc.integer(), fc.boolean())
    .map((each) => JSON.stringify(each)),
);
const key = fc.constantFrom('a', 'b', '1', '', '__proto__', 'a.b', '"', 'é', '\u2028', '$1', '});x(');

function outcome(parse: () => unknown) {
  try {
    const parsed = parse();
    // The text shows the order of the keys.
    return { parsed, text: stringifyJson(parsed) };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

test('records that follow a run of their shape read just as each would alone', async () => {
  const rows = fc.array(fc.tuple(value, value, value), { minLength: 1, maxLength: 10 });
  await fc.assert(
    fc.property(fc.tuple(key, key, key, key), fc.constantFrom('', ' '), rows, (keys, gap, rows) => {
      const [a, b, c, d] = keys.map((name) => `${gap}${JSON.stringify(name)}${gap}:${gap}`);
      const record = ([x, y, z]: string[]) => `{${a}${x},${b}{${c}${y}}${gap},${d}${z}}`;
      const parser = new RecordParser();
      for (let count = 0; count < 20; count++) parser.parse(record(['1', '"a"', 'null']));
      for (const json of rows.map(record))
        expect(outcome(() => parser.parse(json))).toEqual(outcome(() => parseJson(json)));
    }),
    { seed: 1, numRuns: 600 },
  );
});
