import { gunzipSync } from 'node:zlib';
import { buffer } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { strFromU8, unzipSync } from 'fflate';
import { expect, test, vi } from 'vitest';
import { writeTable } from '../../../core/formats/index.ts';
import { rowsReader } from '../../../core/formats/typed/typed-cells.ts';
import { literal } from '../../../core/sql/text.ts';
import { typedTables } from '../../support/typed-tables.ts';

const { connection, services, put, result, saved, text, query, download, files } = await typedTables();
const typed = (types: Record<string, string>) =>
  Object.entries(types).map(([name, type]) => ({ name, type }));

const sales = await result(
  [
    { name: 'city', type: 'VARCHAR' },
    { name: 'amount', type: 'DECIMAL(18,2)', notation: { decimal: ',', style: 'marks' } },
    ...typed({ id: 'HUGEINT', day: 'DATE', sum: 'DECIMAL(38,2)' }),
  ],
  `from (values ('=Oslo', '1.200,50', 12345678901234567890::decimal(38,0), date '2026-01-31', 1300::decimal(38,2))) t(city, amount, id, day, sum)`,
  `from (values ('Zürich', '99,5', 7::decimal(38,0), null::date, 0.5::decimal(38,2)), ('Bern', 'NA', 7, '2026-01-01', null)) t(city, amount, id, day, sum)`,
);

test('cells print as they were written, and are saved with their types', async () => {
  const header = 'city\tamount\tid\tday\tsum\n';
  const parts = [
    '=Oslo\t1.200,50\t12345678901234567890\t2026-01-31\t1300\n',
    'Zürich\t99,5\t7\t\t0.5\nBern\tNA\t7\t2026-01-01\t\n',
  ];
  expect(await text(sales)).toBe(header + parts.join(''));
  expect(Object.values(await files(sales)).map(String)).toEqual(parts.map((part) => header + part));
  expect(String(gunzipSync(await saved(sales, 'csv', { compression: 'gz' })))).toBe(
    '\ufeffcity,amount,id,day,sum\n\'=Oslo,"1.200,50",12345678901234567890,2026-01-31,1300\nZürich,"99,5",7,,0.5\nBern,NA,7,2026-01-01,\n',
  );
  expect(await text(sales, 'jsonl', { part: 0 })).toBe(
    '{"city":"=Oslo","amount":1200.5,"id":12345678901234567890,"day":"2026-01-31","sum":1300}\n',
  );
  expect(JSON.parse(await text(sales, 'json')).map(({ amount }) => amount)).toEqual([1200.5, 99.5, null]);
  expect(
    await query(await saved(sales, 'parquet'), 'select sum(amount), max(id), typeof(min(day)) from t'),
  ).toEqual([['1300.00', '12345678901234567890', 'DATE']]);
  const sheet = strFromU8(unzipSync(await saved(sales, 'xlsx'))['xl/worksheets/sheet1.xml']!);
  expect(/<row r="2">.*?<\/row>/.exec(sheet)![0].match(/<[tv]>[^<]+/g)).toEqual([
    '<t>=Oslo',
    '<v>1200.5',
    '<t>12345678901234567890',
    '<v>46053',
    '<v>1300',
  ]);
  const { columns } = services.catalog.dataset(sales)!.contents.typed!;
  expect(rowsReader(columns)(await buffer(download(sales, 'values')))[0]).toEqual({
    city: '=Oslo',
    amount: 1200.5,
    id: 12345678901234567890n,
    day: new Date('2026-01-31'),
    sum: 1300,
  });
});

test('text and doubles come out just as those of any other job', async () => {
  const cell = fc.string({ unit: fc.constantFrom(...' \t\n\r",;=-1a\\é\0'.split('')), maxLength: 4 });
  const number = fc.oneof(
    fc.double(),
    fc.integer(),
    fc.integer({ min: -9, max: 23 }).map((power) => Number(`1e${power}`)),
  );
  const rows = await fc.sample(fc.tuple(cell, cell, fc.option(number, { freq: 3 })), {
    seed: 1,
    numRuns: 1500,
  });
  const values = rows.map(
    ([a, b, n]) => `(${literal(a)}, ${literal(b)}, ${n === null ? 'null' : `'${n}'`}::double)`,
  );
  const dataset = await result(
    typed({ a: 'VARCHAR', b: 'VARCHAR', n: 'DOUBLE' }),
    `from (values ${values.join()}) t(a, b, n)`,
  );
  const pairs = () => ReadableStream.from([rows.map(([a, b, n]) => [[], { a, b, n }] as const)]);
  for (const format of ['text', 'csv', 'tsv', 'jsonl', 'json'] as const)
    expect(await text(dataset, format)).toBe(String(await buffer(writeTable(pairs, format))));
});

test('rows with line ends in their cells stay whole across blocks', async () => {
  const dataset = await result(
    typed({ a: 'VARCHAR' }),
    `select repeat('"' || chr(10), 700) a from range(1500)`,
  );
  expect((await text(dataset, 'csv')) === `a\n${`"${'""\n'.repeat(700)}"\n`.repeat(1500)}`).toBe(true);
});

test('a chunk of very many rows is rendered in parts', async () => {
  const dataset = await result(
    typed({ n: 'INTEGER' }),
    'select (range // 100000)::int n from range(600000)',
    'select 6 n',
  );
  const expected = `n\n${[0, 1, 2, 3, 4, 5].map((n) => `${n}\n`.repeat(100_000)).join('')}6\n`;
  expect((await text(dataset)) === expected).toBe(true);
});

test('every kind of value is printed, and saved without loss', async () => {
  const dataset = await result(
    typed({
      took: 'INTERVAL',
      at: 'TIMESTAMP WITH TIME ZONE',
      b: 'BLOB',
      s: 'STRUCT(x DOUBLE[])',
      f: 'FLOAT',
      e: "ENUM('a', 'b')",
      p: 'DECIMAL(2,2)',
      j: 'JSON',
    }),
    `select '36:00:00.000001' took, timestamptz '2026-01-02 03:04:05.123456+00' "at", 'hi'::blob b, {x: ['nan'::double]} s,
      0.1::float f, 'b' e, (-0.5)::decimal(2,2) p, ('[1,' || chr(10) || '2]')::json j`,
  );
  expect((await connection.call('rows', { dataset, start: 0, count: 1 })).rows[0]!.slice(0, -1)).toEqual([
    '36:00:00.000001',
    '2026-01-02 03:04:05.123456+00',
    'aGk=',
    '{"x":[NaN]}',
    '0.1',
    'b',
    '-0.5',
  ]);
  expect(JSON.parse(await text(dataset, 'jsonl'))).toEqual({
    took: '36:00:00.000001',
    at: '2026-01-02T03:04:05.123456Z',
    b: 'aGk=',
    s: { x: ['NaN'] },
    f: 0.1,
    e: 'b',
    p: -0.5,
    j: [1, 2],
  });
  expect(await query(await saved(dataset, 'parquet'), 'select took, e, typeof(s) from t')).toEqual([
    ['36:00:00.000001', 'b', 'STRUCT(x DOUBLE[])'],
  ]);
});

test('chunks that hold their types are saved as Parquet without DuckDB, and join those that do not', async () => {
  const columns = typed({ n: 'BIGINT', s: 'VARCHAR', d: 'HUGEINT' });
  const part = (n: string) => `select ${n} n, 'x' || range % 3 s, 1::decimal(38,0) d from range(5000)`;
  const plain = await result(columns, part('range'), part('range + 5000'));
  const steps = vi.spyOn(services.executor, 'runStep');
  const file = await saved(plain, 'parquet');
  expect(steps).not.toHaveBeenCalled();
  const check =
    'select count(*), count(*) filter (n = place), count(distinct s) from (select *, row_number() over () - 1 place from t)';
  expect(await query(file, check)).toEqual([['10000', '10000', '3']]);
  const [required, optional] = ['select 1::bigint n', 'select null::bigint n'];
  const unlike = await result(typed({ n: 'BIGINT' }), required, optional);
  expect(await query(await saved(unlike, 'parquet'), 'from t')).toEqual([['1'], [null]]);
  const narrower = await result(columns, part('range'), part('(range + 5000)::int'));
  expect(await query(await saved(narrower, 'parquet'), check)).toEqual([['10000', '10000', '3']]);
});

test('an empty result has its header and its types', async () => {
  const dataset = await result(typed({ a: 'DATE', 2024: 'HUGEINT' }).toReversed());
  expect(await text(dataset, 'csv')).toBe('a,2024\n');
  expect(JSON.parse(await text(dataset, 'json'))).toEqual([]);
  expect(await query(await saved(dataset, 'parquet'), 'select column_type from (describe t)')).toEqual([
    ['DATE'],
    ['DECIMAL(38,0)'],
  ]);
  expect(strFromU8(unzipSync(await saved(dataset, 'xlsx'))['xl/worksheets/sheet1.xml']!)).toContain('2024');
});

test.each([
  [
    'pairs',
    [[], { city: '=Oslo', amount: '1.200,50', id: '12345678901234567890', day: '2026-01-31', sum: 1300 }],
    '',
  ],
  ['jsonl', { city: '=Oslo', amount: 1200.5, id: '12345678901234567890', day: '2026-01-31', sum: 1300 }, ''],
  ['csv', { amount: 1200.5 }, ", select: { amount: 'number' }"],
])('a job reads a typed result as %s', async (format, row, more) => {
  const shown = "JSON.stringify(row, (_, value) => typeof value === 'bigint' ? String(value) : value)";
  const text = `export default { input: { format: '${format}'${more} }, map: (row, emit) => emit(${shown}, 1) }`;
  const program = await connection.call('compile', { sources: [{ name: 'job.js', text }] });
  const { mapped } = await connection.call('tryJob', {
    program,
    inputs: [{ name: '', dataset: sales }],
    options: {},
  });
  expect(mapped.rows.map(([key]) => JSON.parse(key!))).toContainEqual(row);
});

const cities = async (more: object) =>
  (await connection.call('rows', { dataset: sales, start: 0, count: 9, ...more })).rows.map(([city]) => city);

test('rows are searched as they print, and sorted by value', async () => {
  expect((await connection.call('search', { dataset: sales, text: 'ZÜR', count: 9 })).rows).toEqual([
    ['Zürich', '99,5', '7', '', '0.5'],
  ]);
  expect((await connection.call('search', { dataset: sales, text: '1.2', count: 9 })).rows).toHaveLength(1);
  expect(await cities({ sort: { column: 'amount', descending: false } })).toEqual([
    'Zürich',
    '=Oslo',
    'Bern',
  ]);
  expect(await cities({ sort: { column: 'id', descending: true }, start: 1 })).toEqual(['Zürich', 'Bern']);
  await expect(cities({ sort: { column: 'nope', descending: true } })).rejects.toMatchObject({
    code: 'no-such-column',
  });
});

test("a stored CSV and a job's pairs are sorted and drawn by value too", async () => {
  const dataset = await put({ 'a.csv': 'k;v\na;10,50\nb;9,5\nc;1.200,00\n' });
  const sorted = async (id: string, column: string) =>
    (
      await connection.call('rows', { dataset: id, start: 0, count: 9, sort: { column, descending: false } })
    ).rows.join(' ');
  expect(await sorted(dataset, 'v')).toBe('b,9,5 a,10,50 c,1.200,00');
  const code = "export default { input: 'csv', map: (row, emit) => emit(row.k, 15 - row.v.length) }";
  const program = await connection.call('compile', { sources: [{ name: 'job.js', text: code }] });
  const { id } = await connection.call('submit', {
    program,
    inputs: [{ name: '', dataset }],
    options: {},
    resultName: 'pairs',
  });
  await expect.poll(async () => (await connection.call('job', { id })).state).toBe('succeeded');
  expect(await sorted('pairs', 'value')).toBe('c,7 a,10 b,12');
  const { points } = await connection.call('chart', { dataset: 'pairs', kind: 'bar', x: 'key', y: 'value' });
  expect(points.map(({ label, y }) => label + y)).toEqual(['b12', 'a10', 'c7']);
});

test('a chart has the values of the whole table, and keeps its peaks when it is thinned', async () => {
  const chart = (dataset: string, kind: any, x: string, y: string) =>
    connection.call('chart', { dataset, kind, x, y });
  expect(await chart(sales, 'bar', 'city', 'amount')).toEqual({
    xKind: 'text',
    points: [
      { x: 0, label: '=Oslo', y: 1200.5 },
      { x: 1, label: 'Zürich', y: 99.5 },
    ],
    total: 2,
  });
  expect((await chart(sales, 'line', 'day', 'id')).points[0]).toEqual({
    x: Date.UTC(2026, 0),
    label: '2026-01-01',
    y: 7,
  });
  await expect(chart(sales, 'bar', 'id', 'city')).rejects.toMatchObject({ code: 'not-chartable' });
  const dataset = await result(
    typed({ x: 'BIGINT', y: 'BIGINT' }),
    'select -range x, if(range = 31234, 99, range % 7) y from range(50000)',
  );
  for (const kind of ['line', 'scatter']) {
    const { points, total } = await chart(dataset, kind, 'x', 'y');
    expect([total, points[0]!.x, Math.abs(points.at(-1)!.x)]).toEqual([50_000, -49_999, 0]);
    expect(points.length).toBeLessThanOrEqual(2000);
    expect(points).toContainEqual({ x: -31_234, label: '-31234', y: 99 });
  }
  const deep = await connection.call('rows', {
    dataset,
    start: 40_000,
    count: 2,
    sort: { column: 'x', descending: false },
  });
  expect(deep.rows.map(([x]) => x)).toEqual(['-9999', '-9998']);
});
