import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { csvLine } from '../../../core/formats/csv/csv-text.ts';
import { cellText, parseJson } from '../../../core/formats/json/json.ts';
import { store } from './support.ts';

const numerals = [
  '-0',
  '1.0',
  '1.50',
  '0.000001',
  '0.0000001',
  '1e3',
  '12345678901234567890',
  '0.1234567890123456789',
  '9007199254740.993',
  '-0.5',
  'NaN',
];
const value = fc.oneof(
  fc.constantFrom(...numerals, 'null', 'true', '[1, "a"]'),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc
    .string({ unit: fc.constantFrom(...' a,;"\\\té'.split('')), maxLength: 3 })
    .map((text) => JSON.stringify(text)),
);

test('objects of one shape give the cells that parsing them does', async () => {
  const pairs = await fc.sample(fc.tuple(value, value, fc.boolean()), { seed: 2, numRuns: 3000 });
  const lines = pairs.map(([a, b, swapped]) =>
    swapped ? `{ "b.": ${b}, "a": ${a} }` : `{"a":${a},"b.":${b}}`,
  );
  const stored = await store({ 'a.jsonl': ['{"a":1,"b.":2}', ...lines].join('\n') }, { format: 'csv' });
  const rows = pairs.map(([a, b]) => csvLine([a, b].map((json) => cellText(parseJson(json)))));
  expect(String((await stored.files())['a.jsonl.csv'])).toBe(`a,b.\n1,2\n${rows.join('')}`);
});

test('a bad value in a known shape is named by its line', async () => {
  const storing = store({ 'a.jsonl': '{"a":1}\n{"a":1-}\n' }, { format: 'csv' });
  await expect(storing).rejects.toMatchObject({ code: 'bad-json', detail: { line: 2 } });
});
