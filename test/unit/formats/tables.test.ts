import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { parse } from 'csv-parse/sync';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readNumber, readPlainNumber } from '../../../core/formats/csv/numbers.ts';
import { workbookOf } from './packed.ts';
import { store } from './support.ts';

const table = async (text, select?, reading = {}) =>
  (await store({ 'a.csv': text }, { format: 'csv', ...reading })).values(select);

test('generated tables read as csv-parse reads them', async () => {
  const cell = fc.string({
    unit: fc.constantFrom('a', 'é', '😀', ' ', '"', ',', ';', '\t', '|', '\n', '\r\n'),
    maxLength: 5,
  });
  const rows = fc.array(fc.tuple(cell, cell, cell, fc.boolean(), fc.constantFrom('\n', '\r\n', '\r')), {
    maxLength: 12,
  });
  await fc.assert(
    fc.asyncProperty(
      rows,
      fc.constantFrom(',', ';', '\t', '|', '::', '¦'),
      fc.integer({ min: 1, max: 60 }),
      async (body, separator, size) => {
        const quoted = (text, always) =>
          always || /["\r\n]/.test(text) || text.includes(separator)
            ? `"${text.replaceAll('"', '""')}"`
            : text;
        const lines = body.map(
          ([a, b, c, always, end]) =>
            [a, `x${b}`, c].map((text) => quoted(text, always)).join(separator) + end,
        );
        const text = `${['a', 'b', 'c'].join(separator)}\n${lines.join('')}`;
        const reading = {
          format: 'csv',
          chunkBytes: size,
          separator: separator.length > 1 || separator === '¦' ? separator : undefined,
        };
        const stored = await store({ a: text }, reading, { sliceBytes: size });
        expect(stored.values()).toEqual(
          parse(text, { columns: true, delimiter: separator, record_delimiter: ['\r\n', '\n', '\r'] }),
        );
      },
    ),
    { seed: 2, numRuns: 300 },
  );
});

test('rows are cut alike past the head that is sampled', async () => {
  const rows = Array.from({ length: 60_000 }, (_, n) => `${n},"say ""${n}""\r\n中",x\r\n`);
  const text = `a,b,c\r\n${rows.join('')}`;
  const stored = await store({ 'a.csv': text }, { chunkBytes: 300_000 }, { sliceBytes: 1013 });
  const records = stored.records(undefined, 7);
  expect(
    JSON.stringify(records.map(({ value }) => value)) === JSON.stringify(parse(text, { columns: true })),
  ).toBe(true);
  expect(records.at(-1).line).toBe(120_000);
});

const spectrum = dirname(createRequire(import.meta.url).resolve('csv-spectrum'));
test.each(readdirSync(join(spectrum, 'csvs')))('csv-spectrum: %s', async (name) => {
  const text = readFileSync(join(spectrum, 'csvs', name));
  let expected = JSON.parse(readFileSync(join(spectrum, 'json', name.replace('.csv', '.json')), 'utf8'));
  if (name === 'location_coordinates.csv') {
    // The expected file is no list, and has a phone number that the CSV does not hold.
    expect(text.includes(expected['Contact Phone Number'])).toBe(false);
    expected = [{ ...expected, 'Contact Phone Number': '2095257564' }];
  }
  expect(await table(text)).toEqual(expected);
});

test.each([
  ['semicolons and decimal commas', 'city;n;x\nOslo;1.234,5;a\nRio;-2;b\n'],
  ['tabs', 'city\tn\tx\nOslo\t1,234.5\ta\nRio\t(2)\tb\n'],
  ['a space after each separator', 'city, n, x\nOslo, "1,234.5", a\nRio, -2, b\n'],
  ['a line that names the separator', 'sep=|\r\ncity|n|x\r\nOslo|1234.5|a\r\nRio|-2|b\r\n'],
  ['a title', 'Sales, 2026\n\ncity,n,x\nOslo,1234.5,a\nRio,-2,b\n'],
  ['a title padded by a spreadsheet', 'Sales;;\n;;\ncity;n;x\nOslo;1234,5;a\nRio;-2;b\n;;\n'],
  ['comments', '# made today\n# by me\ncity,n\nOslo,1234.5\nRio,-2\n'],
  ['an unnamed index', ',city,n\n0,Oslo,1234.5\n1,Rio,-2\n'],
  ['separators at the ends of rows', 'city,n\nOslo,1234.5,\nRio,-2,,\n'],
  ['blank rows', '\ncity,n\nOslo,1234.5\n  \n,\nRio,-2\n\n'],
  ['names in another case, with spaces', 'CITY ,N \nOslo,1.2345e3\nRio,−2\n'],
  ['a row of totals', 'city,n\nOslo,1234.5\nRio,-2\nTotal,1232.5\n'],
])('a table with %s reads like a clean one', async (_, text) => {
  expect(await table(text, { city: 'string', n: 'number' })).toEqual([
    { city: 'Oslo', n: 1234.5 },
    { city: 'Rio', n: -2 },
  ]);
});

test.each([
  ['1,2\n3,4\n', /line 1 holds numbers.*--columns/],
  ['Oslo,3.5\nRio,4\n', /line 1 holds numbers/],
  ['name\nSmith, Jo\nDoe, Al\n', /either could be the header/],
  ['n,b\n1\n', /1 cell, but the header has 2/],
  ['n,b\n1,2\n1,2\n1,2,3\n', /3 cells, but the header has 2/],
  ['a,b\n1,2\n', /a.csv has no column "n". Its columns are "a", "b"/],
  ['n,b\nabout 3,x\n', /"about 3" in the column "n" is not a number/],
  ['n;b\n1.234;x\n', /"1.234" in the column "n" could be a decimal or thousands.*--decimal/],
  ['n\tb\n1,234\tx\n', /--decimal/],
])('%j gets a message that names the cause', async (text, message) => {
  await expect(table(text, { n: 'number' })).rejects.toThrow(message);
});

test('a table that is too wide is refused', async () => {
  await expect(table('a,'.repeat(20_000))).rejects.toThrow(/over 16384 columns/);
});

test('options settle what a file leaves open', async () => {
  const n = { n: 'number' };
  expect(await table('n;b\n1.234;x\n', n, { decimal: ',' })).toEqual([{ n: 1234 }]);
  expect(await table('1,2\n3,4\n', n, { columns: ['m', 'n'] })).toEqual([{ n: 2 }, { n: 4 }]);
  expect(await table('a,b\nm,n\n3,4\n', n, { headerLine: 2 })).toEqual([{ n: 4 }]);
  expect(await table('a\tb\n"x\t1\n', undefined, { noQuotes: true, separator: 'tab' })).toEqual([
    { a: '"x', b: '1' },
  ]);
});

test.each(['land,2019,2020', ',0,1', 'land,n,5'])('%s is a header', async (header) => {
  expect(await table(`${header}\nNO,1.5,2\n`)).toHaveLength(1);
});

test('JSON is known by its look when a job wants a table', async () => {
  expect(await table('[{"a": 1}]')).toEqual([{ a: '1' }]);
});

test('a row that is only called Total is kept', async () => {
  expect(await table('firm,n\nBP,1\nShell,2\nTotal,7\n')).toHaveLength(3);
});

test('totals below a long table are not counted unawares', async () => {
  const text = `firm,note,n\n${`BP,${'x'.repeat(200)},1\n`.repeat(6000)}Total,,6000\n,,\n`;
  await expect(table(text)).rejects.toThrow(/looks like totals/);
  expect(await table(text, undefined, { totals: 'keep' })).toHaveLength(6001);
  const narrow = `firm,n\n${`${'x'.repeat(200)},2\n`.repeat(6000)}`;
  await expect(table(`${narrow}Total,12000\n`)).rejects.toThrow(/looks like totals/);
  expect(await table(`${narrow}Total,1\n`)).toHaveLength(6001);
});

test('quotes inside plain text stay', async () => {
  expect(await table('a\tb\n"Ulysses" by Joyce\t5" wide\n')).toEqual([
    { a: '"Ulysses" by Joyce', b: '5" wide' },
  ]);
});

test('every column gets a name of its own, whatever the header holds', async () => {
  const [row] = await table('a,a,,__proto__,"}; throw 1; ""\\"\n1,2,3,4,5\n');
  expect(Object.entries(row)).toEqual(
    ['a', 'a_2', 'column3', '__proto__', '}; throw 1; "\\'].map((name, i) => [name, `${i + 1}`]),
  );
});

test('a selection can rename cells, guess their kind and keep the whole row', async () => {
  const rows = await table('a,b\n9007199254740993,\nx,1\n', {
    v: { column: 'a', as: 'auto' },
    b: 'auto',
    all: 'row',
  });
  expect(rows).toEqual([
    { v: 9007199254740993n, b: null, all: { a: '9007199254740993', b: '' } },
    { v: 'x', b: 1, all: { a: 'x', b: '1' } },
  ]);
});

test.each([
  ['1,234,567.5', 1234567.5],
  ['1.234.567', 1234567],
  ['1\u202f234,5', 1234.5],
  ["1'234.5", 1234.5],
  ['12,34,567', 1234567],
  ['0,125', 0.125],
  ['.5', 0.5],
  ['+3', 3],
  ['20-', -20],
  ['($1,200.00)', -1200],
  ['-€5', -5],
  ['5 €', 5],
  ['7%', 0.07],
  ['１２．５', 12.5],
  ['1E-3', 0.001],
  ['-inf', -Infinity],
  ['1,234', 'ambiguous'],
  ['1,2,3', undefined],
  ['10²', undefined],
  ['0x10', undefined],
  ['--1', undefined],
  ['2026-01-02', undefined],
  ['1.2.2026', undefined],
  ['12 kg', undefined],
])('%s is %s', (text, value) => {
  expect(readNumber(text, '?')).toBe(value);
});

test('the fast path for numbers rounds as Number does', async () => {
  await fc.assert(
    fc.property(fc.stringMatching(/^-?[0-9]{1,8}(\.[0-9]{1,6})?$/), (text) => {
      expect(readPlainNumber(text, 0, text.length, true)).toBe(Number(text));
    }),
    { seed: 3, numRuns: 2000 },
  );
});

const sales = [
  ['Sales'],
  [],
  ['city', 'n', 'at', 'ok'],
  ['A, "B"', 0.1 + 0.2, { days: 46040 }, true],
  [],
  ['上海', null, { days: 46040.1 }, false],
];

test('a workbook reads as a table whose lines are its rows', async () => {
  const stored = await store({ 'a.xlsx': workbookOf({ Notes: [['Read me']], Data: sales, Empty: [] }) });
  expect(stored.records()).toEqual([
    { file: 'a.xlsx.csv', line: 4, value: { city: 'A, "B"', n: '0.3', at: '2026-01-18', ok: 'true' } },
    { file: 'a.xlsx.csv', line: 6, value: { city: '上海', n: '', at: '2026-01-18T02:24:00', ok: 'false' } },
  ]);
  expect(stored.leftovers()).toBe(0);
});

test('an error in a workbook is not taken for an empty cell', async () => {
  const stored = await store({
    'a.xlsx': workbookOf({
      Data: [
        ['n', 'm'],
        ['#DIV/0!', 1],
      ],
    }),
  });
  expect(() => stored.values({ n: 'number' })).toThrow(/"#DIV\/0!" in the column "n"/);
});

test('a workbook with several tables asks which', async () => {
  const files = { 'a.xlsx': workbookOf({ Jan: sales, Feb: sales }) };
  await expect(store(files)).rejects.toThrow(/"Jan", "Feb".*--sheet/);
  await expect(store(files, { sheet: 'Mar' })).rejects.toThrow(/no sheet "Mar"/);
  await expect(store({ 'a.xlsx': files['a.xlsx'].subarray(0, 99) })).rejects.toThrow(/a.xlsx is damaged/);
  expect((await store(files, { sheet: 'feb' })).values()).toHaveLength(2);
  expect(Object.keys(await (await store(files, { sheet: '*' })).files())).toEqual([
    'a.xlsx/Jan.csv',
    'a.xlsx/Feb.csv',
  ]);
});
