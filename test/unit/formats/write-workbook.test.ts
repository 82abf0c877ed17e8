import { buffer } from 'node:stream/consumers';
import { strFromU8, unzipSync } from 'fflate';
import { parquetReadObjects } from 'hyparquet';
import { expect, test } from 'vitest';
import { linesAsRows } from '../../../core/formats/export/line-cells.ts';
import { cellXml } from '../../../core/formats/export/workbook-cells.ts';
import { writeWorkbook } from '../../../core/formats/export/write-workbook.ts';
import { writeZip } from '../../../core/formats/export/write-zip.ts';
import { writeTable } from '../../../core/formats/index.ts';
import { store } from './support.ts';

const inBatches = (...batches) =>
  async function* () {
    yield* batches;
  };
const column = (cells) => inBatches(cells.map((v) => [[], { v }]));

/** A cell's value as it is stored: a string for text, and a number for anything else. */
const valuesIn = (xml: string) =>
  Array.from(xml.matchAll(/<(t|v)\b[^>]*>([^<]*)/g), ([, tag, text]) => (tag === 't' ? text : Number(text)));

async function sheetsOf(bytes) {
  const parts = Object.entries(unzipSync(await buffer(bytes)));
  return parts.filter(([path]) => path.includes('worksheets/')).map(([, xml]) => valuesIn(strFromU8(xml)));
}

test('a saved workbook reads back as the same table', async () => {
  const wide = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`c${n}`, `x${n}`]));
  const row = { '=name': '=1+1', zip: '00420', mean_x1_all: '_x0041_', odd: ' <a> & "上"\n', ...wide };
  const read = inBatches([[[], { ...row, n: -1.5, id: 2n ** 62n + 1n, day: new Date('2026-01-18') }]]);
  const stored = await store({ 'a.xlsx': await buffer(writeTable(read, 'xlsx')) });
  expect(stored.values()).toEqual([{ ...row, n: '-1.5', id: '4611686018427387905', day: '2026-01-18' }]);
});

test.each([
  ['12', '12'],
  ['a\0\x1b\r\uffff', 'a_x0000__x001B_&#13;_xFFFF_'],
  [999_999_999_999_999, 999_999_999_999_999],
  [-1_000_000_000_000_001, '-1000000000000001'],
  [7n, 7],
  [10n ** 30n, `1${'0'.repeat(30)}`],
  [6.02e23, 6.02e23],
  [NaN, 'NaN'],
  [-Infinity, '-Infinity'],
  [true, 1],
  [new Date('1900-03-01T12:00Z'), 61.5],
  [new Date('1900-02-28'), '1900-02-28T00:00:00.000Z'],
  [[1], '[1]'],
  [null, undefined],
])('cell %# is stored as a spreadsheet keeps it', (cell, stored) => {
  expect(valuesIn(cellXml('A1', cell))[0]).toBe(stored);
});

test.each([
  { cells: ['9', '', '-10', 100], xlsx: [9, -10, 100], parquet: [9n, null, -10n, 100n] },
  { cells: ['0.50', '1.200', '3'], xlsx: [0.5, 1.2, 3], parquet: [0.5, 1.2, 3] },
  { cells: ['999999999999999'], xlsx: [999_999_999_999_999], parquet: [999_999_999_999_999n] },
  ...['1.200', '007', '1234567890123456', '1,5', '+1', '1e3', ' 1', 'NA', '-0'].map((text) => {
    const cells = ['700', text];
    return { cells, xlsx: cells, parquet: cells };
  }),
])('numbers are found in the text of $cells only if all are plain', async ({ cells, xlsx, parquet }) => {
  const saved = (format) => writeTable(column(cells), format, { findsNumbers: true });
  expect(await sheetsOf(saved('xlsx'))).toEqual([['v', ...xlsx]]);
  const file = new Uint8Array(await buffer(saved('parquet'))).buffer;
  expect((await parquetReadObjects({ file })).map(({ v }) => v)).toEqual(parquet);
});

test('text that looks like an escape is written so that no reader takes it for one', () => {
  expect(valuesIn(cellXml('A1', 'a_x1_x0042\0'))).toEqual(['a_', 'x1_x005F_x0042_x0000_']);
});

test('an empty result is a workbook with one sheet', async () => {
  expect(await sheetsOf(writeTable(inBatches(), 'xlsx'))).toEqual([[]]);
});

test.each([
  { rows: 4, last: [['key', 3, 4]] },
  {
    rows: 5,
    last: [
      ['key', 3, 4],
      ['key', 5],
    ],
  },
])('$rows rows go on to further sheets, each with the header', async ({ rows, last }) => {
  const pairs = Array.from({ length: rows }, (_, n) => [n + 1]);
  const layout = { columns: [{ name: 'key', longest: 1, isNumeric: false }], rows };
  const read = inBatches(pairs.slice(0, 3), [], pairs.slice(3));
  expect(await sheetsOf(writeWorkbook(read, layout, 2))).toEqual([['key', 1, 2], ...last]);
});

test('what a workbook cannot hold is refused, and not cut', async () => {
  const longest = 'x'.repeat(32_767);
  expect(await sheetsOf(writeTable(column([longest]), 'xlsx'))).toEqual([['v', longest]]);
  await expect(writeTable(column(['a', `${longest}x`]), 'xlsx').next()).rejects.toMatchObject({
    code: 'cell-too-long',
    detail: { column: 'v', length: 32_768 },
  });
  await expect(buffer(writeZip([['a', [Buffer.alloc(1000)]]], 1000))).rejects.toMatchObject({
    code: 'result-too-large',
  });
});

test("a program's line has a cell for each field", async () => {
  const saved = async (pairs, separator?) =>
    String(await buffer(writeTable(linesAsRows(inBatches(pairs), separator), 'csv')));
  expect(await saved([['a'], ['1', '-0.01\t0.99'], ['b\tc', '\t=1']])).toBe(
    "key,value,value2,value3\na,,,\n1,-0.01,0.99,\nb,c,,'=1\n",
  );
  expect(await saved([['a;1']], ';')).toBe('key,value\na,1\n');
});
