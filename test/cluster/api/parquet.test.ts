import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { typedTables } from '../../support/typed-tables.ts';
import { tarOf, zipOf } from '../../unit/formats/packed.ts';

const { connection, parquet, put, files, saved, text, query } = await typedTables();
const contentsOf = (dataset: string) => connection.call('contents', { dataset });
const typesOf = async (dataset: string) =>
  (await contentsOf(dataset)).typed!.columns.map(({ name, type }) => `${name} ${type}`);
const large = await parquet(
  `select (range + 1) // 3 as id, -range as falling, nullif(range, 7) as gappy, (range % 200)::utinyint as no, md5(range::text) as note, [range] as list
   from range(20000)`,
  ', row_group_size 2048',
);

test('a file is cut between its row groups, and comes back as it was', async () => {
  const dataset = await put({ 'a.parquet': large }, { chunkBytes: 300_000 });
  const { chunks, typed, fileStarts } = await contentsOf(dataset);
  expect(chunks.map(({ records }) => records)).toEqual([6144, 6144, 6144, 1568]);
  expect(fileStarts).toEqual([[1, false], ...Array.from({ length: 3 }, () => [0, true])]);
  expect(await typesOf(dataset)).toEqual([
    'id BIGINT',
    'falling BIGINT',
    'gappy BIGINT',
    'no UTINYINT',
    'note VARCHAR',
    'list BIGINT[]',
  ]);
  expect(typed!.columns.flatMap(({ name, ranges }) => (ranges ? [[name, ranges.join(' ')]] : []))).toEqual([
    ['id', '0,2048 2048,4096 4096,6144 6144,6666'],
  ]);
  expect(typed!.columns[4]!.bytes).toBeGreaterThan(large.length / 2);
  expect((await saved(dataset, 'parquet')).equals(large)).toBe(true);
  const lines = (await text(dataset)).split('\n');
  expect(lines).toHaveLength(20_002);
  expect(lines.at(-2)).toMatch(/^6666\t-19999\t19999\t199\t\w{32}\t\[19999\]$/);
  const start = await connection.call('readAgain', { dataset, reading: { format: 'jsonl' } });
  expect((await connection.call('rows', { dataset: start, start: 0, count: 1 })).rows).toEqual([
    ['a.parquet.jsonl', '1', expect.stringContaining('"list":[0]')],
  ]);
  const { rows } = await connection.call('rows', { dataset, start: 6143, count: 2 });
  expect(rows.map((row) => row[1])).toEqual(['-6143', '-6144']);
});

test('files are united by name, with types that lose nothing', async () => {
  const dataset = await put({
    'a.parquet': await parquet(
      "select 1::int n, 0.5::float f, 7 odd, null blank, date '2026-01-02' as t, 9::decimal(38,0) wide",
    ),
    'empty.parquet': await parquet('select 1 as unseen where false'),
    'b.parquet': await parquet(
      "select date '2026-01-03' odd, 2.25 N, 16777217 f, timestamp '2026-01-04 05:06:07' as t, 0.125 wide, 'x' extra",
    ),
  });
  expect(await typesOf(dataset)).toEqual([
    'n DECIMAL(12,2)',
    'f DOUBLE',
    'odd VARCHAR',
    'blank VARCHAR',
    't TIMESTAMP',
    'wide VARCHAR',
    'unseen INTEGER',
    'extra VARCHAR',
  ]);
  expect(await text(dataset, 'csv')).toBe(
    'n,f,odd,blank,t,wide,unseen,extra\n1,0.5,7,,2026-01-02 00:00:00,9,,\n2.25,16777217,2026-01-03,,2026-01-04 05:06:07,0.125,,x\n',
  );
  expect(await query(await saved(dataset, 'parquet'), 'select n, extra from t')).toEqual([
    ['1.00', null],
    ['2.25', 'x'],
  ]);
});

test('files that are all widened keep their own digits, and no name is special', async () => {
  const select = (n: string) => parquet(`select ${n} n, 7 file_row_number`);
  const dataset = await put({
    a: await select('1'),
    b: await select('2.25'),
    c: await select('3.5::double'),
  });
  expect(await text(dataset)).toBe('n\tfile_row_number\n1\t7\n2.25\t7\n3.5\t7\n');
  const sort = { column: 'n', descending: true };
  expect((await connection.call('rows', { dataset, start: 1, count: 1, sort })).rows).toEqual([
    ['2.25', '7'],
  ]);
});

test('thousands of tiny files share chunks, and their folders are typed columns', async () => {
  const tiny = await parquet('select 5 as v');
  const given = Object.fromEntries(
    Array.from({ length: 2000 }, (_, n) => {
      const year = n < 1990 ? 1900 + Math.floor(n / 10) : '__HIVE_DEFAULT_PARTITION__';
      return [`year=${year}/code=0${Math.floor(n / 1000)}/day=2026-01-31/${n}.parquet`, tiny];
    }),
  );
  const dataset = await put(given);
  expect((await contentsOf(dataset)).chunks).toHaveLength(4);
  expect(await typesOf(dataset)).toEqual(['v INTEGER', 'year BIGINT', 'code VARCHAR', 'day DATE']);
  const sums = 'select count(*), count(year), sum(year), count(distinct (year, code)), min(code) from t';
  expect(await query(await saved(dataset, 'parquet'), sums)).toEqual([
    ['2000', '1990', String(1990 * 1999), '200', '00'],
  ]);
  expect((await connection.call('rows', { dataset, start: 1009, count: 2 })).rows).toEqual([
    ['5', '2000', '01', '2026-01-31'],
    ['5', '2001', '01', '2026-01-31'],
  ]);
  const back = await files(dataset);
  expect(Object.keys(back)).toEqual(Object.keys(given));
  expect(Object.values(back).every((file) => file.equals(tiny))).toBe(true);
});

test('Parquet is found in archives, and beside other formats', async () => {
  const file = await parquet('select 1 as a');
  const packed = await put({
    'a.zip': zipOf({ 'a.parquet': file }),
    'b.tgz': gzipSync(await tarOf({ part: file })),
    'blank.txt': '',
  });
  expect(await text(packed)).toBe('a\n1\n1\n');
  const mixed = await put({ 'a.parquet': file, 'b.csv': 'a,b\n2,x\n', 'c.parquet': file });
  expect(await contentsOf(mixed)).toMatchObject({ reading: { format: 'csv', mixed: true }, files: 3 });
  const rows = [
    ['1', ''],
    ['2', 'x'],
    ['1', ''],
  ];
  expect((await connection.call('rows', { dataset: mixed, start: 0, count: 9 })).rows).toEqual(rows);
  const asTable = await connection.call('readAgain', { dataset: mixed, reading: { format: 'csv' } });
  expect((await connection.call('rows', { dataset: asTable, start: 0, count: 9 })).rows).toEqual(rows);
});

test('a query reads Parquet that was kept whole, and leaves out the files that are excluded', async () => {
  const given = {
    'a.parquet': await parquet('select 1 n'),
    'b.parquet': await parquet('select 2 n'),
    empty: '',
  };
  const program = await connection.call('compile', { sql: 'select sum(n) as total from t' });
  for (const [stored, reading, total] of [
    [{}, { exclude: ['a.*'] }, 2],
    [{ verbatim: true }, {}, 3],
  ] as any[]) {
    const inputs = [{ name: 't', dataset: await put(given, stored), reading }];
    const { id } = await connection.call('submit', { program, inputs, options: {} });
    await expect.poll(async () => (await connection.call('job', { id })).state).toBe('succeeded');
    expect(await text(`job-${id}`)).toBe(`total\n${total}\n`);
  }
});

test('a file with no rows has its columns', async () => {
  const dataset = await put({ 'a.parquet': await parquet("select 1 a, 'x' b where false") });
  expect(await text(dataset)).toBe('a\tb\n');
  expect(await connection.call('rows', { dataset, start: 0, count: 9 })).toEqual({
    columns: ['a', 'b'],
    rows: [],
  });
});

test.each([
  ['cut short', large.subarray(0, -20)],
  ['without its middle', Buffer.concat([large.subarray(0, 1000), large.subarray(200_000)])],
  ['with a footer of zeros', Buffer.from(large).fill(0, large.length - 3000, large.length - 8)],
  ['with zeros for its pages', Buffer.from(large).fill(0, 100_000, 400_000)],
])('a file %s is refused by name', async (_, file) => {
  await expect(put({ 'bad.parquet': file })).rejects.toThrow(/^bad.parquet is damaged/);
});

test.each([
  ['jsonl', { a: 1, d: '2026-01-02' }],
  ['csv', { a: '1', d: '2026-01-02' }],
])('a job reads stored Parquet as %s', async (input, row) => {
  const dataset = await put({ 'a.parquet': await parquet("select 1 a, date '2026-01-02' d") });
  const text = `export default { input: '${input}', map: (row, emit) => emit(JSON.stringify(row), 1) }`;
  const program = await connection.call('compile', { sources: [{ name: 'job.js', text }] });
  const { mapped } = await connection.call('tryJob', {
    program,
    inputs: [{ name: '', dataset }],
    options: {},
  });
  expect(JSON.parse(mapped.rows[0]![0]!)).toEqual(row);
});
