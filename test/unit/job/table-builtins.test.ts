import { writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll, describe, expect, test } from 'vitest';
import distinct from '../../../core/job/builtins/distinct.ts';
import filter from '../../../core/job/builtins/filter.ts';
import join from '../../../core/job/builtins/join.ts';
import segment from '../../../core/job/builtins/segment.ts';
import sortby from '../../../core/job/builtins/sortby.ts';
import summarise from '../../../core/job/builtins/summarise.ts';
import top from '../../../core/job/builtins/top.ts';
import { Engine } from '../../support/engine.ts';

const engine = new Engine();
const instance = await DuckDBInstance.create();
const duckdb = await instance.connect();
afterAll(() => {
  duckdb.closeSync();
  instance.closeSync();
  engine[Symbol.dispose]();
});

async function rowsOf(job, data, params, options = {}) {
  const result = await engine.run(
    { ...(typeof job === 'function' ? job(params) : job), splits: 5 },
    data,
    options,
  );
  return (await result.pairs()).map(([, row]) => row as any);
}
const column = async (job, cells, params) =>
  (
    await rowsOf(job, `x\tn\n${cells.map((cell) => `${cell}\t0\n`).join('')}`, { column: 'x', ...params })
  ).map(({ x }) => x);

function generate(seed, count, last) {
  let state = seed * 7919;
  const below = (n) => (state = (state * 48271) % 0x7fffffff) % n;
  const pick = (list) => list[below(list.length)];
  const keys = [
    'Oslo',
    'oslo',
    'Os',
    'São Paulo',
    '上海',
    '～',
    '😀',
    '"a, b"',
    '"say ""hi"""',
    '"two\nlines"',
    '__proto__',
    '',
    `only${last}`,
  ];
  const rows = Array.from({ length: count }, (_, id) => [
    id,
    pick(keys),
    pick(['a', 'b', '']),
    below(9) ? below(41) - 20 : '',
    below(9) ? (below(200_001) - 100_000) / 100 : '',
  ]);
  return `id,city,kind,n,${last}\n${rows.map((row) => `${row.join(',')}\n`).join('')}`;
}

describe.each([1, 2])('on generated tables (seed %i), DuckDB agrees with', async (seed) => {
  const tables = { t: generate(seed, 600, 'price'), u: generate(seed + 100, 40, 'cost') };
  for (const [name, text] of Object.entries(tables))
    writeFileSync(joinPath(engine.folder, `${name}${seed}.csv`), text);
  const options = { reducers: 3, chunkBytes: 4000 };
  const cell = (value) =>
    value === '' || value === null || value === undefined
      ? null
      : Number.isNaN(Number(value))
        ? value
        : Number(Number(value).toFixed(8)) + 0;
  const query = async (sql) => {
    const from = (name) => `${name} as (from '${joinPath(engine.folder, `${name}${seed}.csv`)}')`;
    return (await duckdb.runAndReadAll(`with ${from('t')}, ${from('u')} ${sql}`))
      .getRowsJS()
      .map((row) => row.map(cell));
  };
  const figures = 'count(*), sum(n), sum(price), avg(price), min(price), max(n)';
  const asked = { sum: 'n,price', mean: 'price', min: 'price', max: 'n' };

  test.each([
    ['summarise', summarise, asked, `select ${figures} from t`],
    [
      'summarise by two columns',
      summarise,
      { by: 'city,kind', ...asked },
      `select city, kind, ${figures} from t group by all order by 1 nulls first, 2 nulls first`,
    ],
    [
      'median and distinct',
      summarise,
      { by: 'city', ...asked, median: 'n,price', distinct: 'n,kind' },
      `select city, ${figures}, median(n), median(price), count(distinct n), count(distinct kind) from t group by all order by 1 nulls first`,
    ],
    [
      'summarise by a number',
      summarise,
      { by: 'n', sum: 'n' },
      'select n, count(*), sum(n) from t group by n order by 1 nulls first',
    ],
    [
      'filter on a number',
      filter,
      { column: 'price', is: '<=', value: '-12.5' },
      'from t where price <= -12.5',
    ],
    ['filter on text', filter, { column: 'city', is: '>', value: '～' }, "from t where city > '～'"],
    ['filter on equality', filter, { column: 'city', value: 'a, b' }, "from t where city = 'a, b'"],
    [
      'filter on difference',
      filter,
      { column: 'n', is: '!=', value: '0' },
      'from t where n is distinct from 0',
    ],
    [
      'filter on part of a text',
      filter,
      { column: 'city', is: 'contains', value: '"' },
      `from t where contains(city, '"')`,
    ],
    [
      'filter on a pattern',
      filter,
      { column: 'city', is: 'matches', value: '^.s' },
      "from t where regexp_matches(city, '^.s')",
    ],
    ['filter on emptiness', filter, { column: 'n', is: 'empty' }, 'from t where n is null'],
    ['sortby', sortby, { column: 'city,price' }, 'from t order by city, price, id'],
    [
      'sortby descending',
      sortby,
      { column: 'city,n', order: 'descending' },
      'from t order by city desc, n desc, id',
    ],
    [
      'distinct',
      distinct,
      { columns: 'city,n' },
      'select distinct city, n from t order by 1 nulls first, 2 nulls first',
    ],
    ['top', top, { column: 'n', n: '7' }, 'from t order by n desc, id limit 7'],
    [
      'top by group',
      top,
      { column: 'n', n: '2', by: 'kind', order: 'ascending' },
      'from t qualify row_number() over (partition by kind order by n, id) <= 2 order by kind nulls first, n, id',
    ],
  ])('%s', async (_, job, params, sql) => {
    const rows = await rowsOf(job, tables.t, params, job === filter ? {} : options);
    const expected = await query(sql);
    expect(expected.length).toBeGreaterThan(0);
    expect(rows.map((row) => Object.values(row).map(cell))).toEqual(expected);
  });

  test.each([
    ['matched', 'inner'],
    ['left', 'left'],
    ['right', 'right'],
    ['all', 'full'],
  ])('join that keeps %s', async (keep, kind) => {
    const rows = await rowsOf(
      join,
      null,
      { on: 'city,kind', keep },
      { ...options, inputs: { left: tables.t, right: tables.u } },
    );
    const ours = rows.map((row) =>
      [row.city, row.kind, row.id, row.price, row['right.id'], row.cost ?? row['right.cost']].map(cell),
    );
    const theirs = await query(
      `select city, kind, t.id, price, u.id, cost from t ${kind} join u using (city, kind)`,
    );
    const sorted = (list) => list.map((row) => JSON.stringify(row)).sort();
    expect(sorted(ours)).toEqual(sorted(theirs));
  });
});

test('a summary prints as a table, whatever each file calls or orders its columns', async () => {
  const files = { 'a.csv': 'city,n\nOslo,0.1\n São ,NA\n', 'b.csv': 'N;City\n0,2;Oslo\n1 000;Sa\u0303o\n' };
  const result = await engine.run(summarise, files, { params: { by: 'city', sum: 'n' } });
  expect(await result.text()).toBe('city\tcount\tsum_n\nOslo\t2\t0.3\nSão\t2\t1000\n');
});

test('a sum of whole numbers stays exact past 2 to the 53', async () => {
  const rows = await rowsOf(summarise, 'n\n9007199254740991\n9007199254740991\n3\n', { sum: 'n' });
  expect(rows).toEqual([{ count: 3, sum_n: 18014398509481985n }]);
});

test('a table with no rows has a count of 0', async () => {
  const rows = await rowsOf(summarise, 'n\n', { sum: 'n', distinct: 'n' }, { reducers: 2 });
  expect(rows).toEqual([{ count: 0, sum_n: null, distinct_n: 0 }]);
});

test('a cell that is no number is named', async () => {
  const failure = {
    message: expect.stringContaining('"about 3" in the column "n"'),
    record: { file: 'a.csv', line: 3 },
  };
  for (const [job, params] of [
    [summarise, { sum: 'n' }],
    [top, { column: 'n' }],
    [filter, { column: 'n', is: '>', value: '1' }],
  ]) {
    await expect(rowsOf(job, { 'a.csv': 'n\n1\nabout 3\n' }, params)).rejects.toMatchObject({ failure });
  }
});

test('dates sort and compare as dates, and one that could be read two ways is refused', async () => {
  const dates = [
    '31/12/2025',
    '2026-01-02T00:30+01:00',
    '2026-01-02',
    '3.1.2026',
    'Jan 4, 2026 1:00 AM',
    '4 Jan 2026 1:00 pm',
    '2026年2月1日',
  ];
  expect(await column(sortby, dates.toReversed(), {})).toEqual(dates);
  expect(await column(top, dates, { n: '1' })).toEqual(dates.slice(-1));
  expect(await column(filter, dates, { is: '<', value: '2026-01-02' })).toEqual(dates.slice(0, 2));
  await expect(column(sortby, ['1/2/2026'], {})).rejects.toThrow(/dates=dmy/);
  expect(await column(sortby, ['1/2/2026', '2/1/2026'], { dates: 'dmy' })).toEqual(['2/1/2026', '1/2/2026']);
});

test('sorting keeps cells as they are written, and large ids in order', async () => {
  const cells = ['(5)', '007', '1,000.50', '9007199254740992', '9007199254740993', 'text', ''];
  expect(await column(sortby, cells.toReversed(), {})).toEqual(cells);
  expect(await column(sortby, ['9', '10'], { as: 'text' })).toEqual(['10', '9']);
  expect(await column(filter, cells, { value: '9007199254740993' })).toEqual(['9007199254740993']);
});

test('whole rows are distinct across files that order their columns differently', async () => {
  const rows = await rowsOf(distinct, { 'a.csv': 'a,b\n1,x\n01,x\n1,x\n', 'b.csv': 'b,a\nx,1\n' }, {});
  expect(rows).toEqual([
    { a: '1', b: 'x' },
    { a: '01', b: 'x' },
  ]);
});

test('a mistyped parameter is an error', () => {
  expect(() => (summarise as any)({ avg: 'n' })).toThrow(/no parameter "avg".*mean/);
  expect(() => (sortby as any)({ column: 'n', order: 'down' })).toThrow(/ascending, descending/);
  expect(() => (filter as any)({ column: 'n', is: '>', value: '1,000' })).toThrow(/plain number/);
});

test('Chinese is counted word by word', async () => {
  const result = await engine.run(segment, '我们喜欢中国。我们 like cafe\u0301\ncafé');
  expect(await result.text()).toBe('café\t2\nlike\t1\n中国\t1\n喜欢\t1\n我们\t2\n');
});

test('long ids stay exact', async () => {
  const ids = ['1790000000000000103', '1790000000000000101', '', '1790000000000000102'];
  const all = { min: 'x', max: 'x', sum: 'x', median: 'x' };
  expect(await rowsOf(summarise, `x\tn\n${ids.map((id) => `${id}\t0\n`).join('')}`, all)).toEqual([
    {
      count: 4,
      sum_x: 5370000000000000306n,
      min_x: 1790000000000000101n,
      max_x: 1790000000000000103n,
      median_x: 1790000000000000102n,
    },
  ]);
});

test('times in several zones sort by their instants', async () => {
  const inOrder = [
    '2026-03-05 10:00 JST',
    'Thu, 05 Mar 2026 10:00:00 GMT+2',
    '2026-03-05 10:00 CET',
    '2026-03-05T09:30Z',
    '2026-03-05 5:00 AM EST',
  ];
  expect(await column(sortby, inOrder.toReversed(), {})).toEqual(inOrder);
  await expect(column(sortby, ['2026-03-05 10:00 CST'], {})).rejects.toThrow(/several meanings/);
});
