import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { csvLine } from '../../../core/formats/csv/csv-text.ts';
import { reseparate } from '../../../core/formats/csv/reseparate.ts';

const cell = fc.string({
  unit: fc.constantFrom(...'aaaabbAz0199,,;"- =+@\t\n\ré＝中'.split('')),
  maxLength: 7,
});
const rows = fc.array(fc.array(cell, { minLength: 1, maxLength: 3 }), { maxLength: 5 });
const show = (text: string) => (/^(?:[ =+@＝]|-(?!\d+$))/.test(text) ? `'${text}` : text);

test.each([',', '\t'])(
  'printed rows separated by %j are those that their cells would make',
  async (separator) => {
    await fc.assert(
      fc.property(rows, (rows) => {
        const printed = Buffer.from(rows.map((cells) => csvLine(cells, '\t')).join(''));
        const expected = rows.map((cells) => csvLine(cells.map(show), separator)).join('');
        expect(String(reseparate(printed, separator, show))).toBe(expected);
      }),
      { seed: 1, numRuns: 3000 },
    );
  },
);
