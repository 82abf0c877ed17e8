import { afterAll, describe, expect, test } from 'vitest';
import { AGGREGATES, CLOCKS, UNSTEADY } from '../../../core/sql/planner/functions.ts';
import { addRandomTables, randomQuery } from './random-queries.ts';
import { inAnyOrder, openTables } from './stages-in-process.ts';

const tables = await openTables();
afterAll(() => tables[Symbol.dispose]());
await addRandomTables(tables);
await tables.add(
  'wide',
  `select i::int as i, date '2026-01-01' + i::int * 9 as day, to_seconds(i * 1000) as span, [i, i % 3] as list, {'x': i % 4, 'y z': 'é' || i} as rec,
    (i * 7919 % 50) / 7 as ratio, 1790000000000000000 + i as big, i % 2 = 0 as "Is Even", (i % 5)::varchar as digit from range(50) t(i)`,
  11,
);
const problem = { code: 'cell-not-number', message: '"soon" in the column "due" is not a number.' };
await tables.add('messy', `from (values ('1.200,50', '9'), ('3', 'soon'), (null, '10')) t(paid, due)`, 2, {
  columns: { paid: { type: 'DECIMAL(18,2)', notation: { decimal: ',', style: 'marks' } }, due: { problem } },
});

const SEEDS = Number(process.env.LABREDUCE_SQL_SEEDS ?? 40);

test.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
  'random query %i is divided, and equals one DuckDB',
  async (seed) => {
    const { sql, isOrdered, tasks } = randomQuery(seed);
    const { rows, indivisible } = await tables.run(sql, { tasks });
    const arranged = isOrdered ? (all) => all : inAnyOrder;
    expect(arranged(rows), sql).toEqual(arranged(await tables.expected(sql)));
    expect(indivisible, sql).toBeUndefined();
  },
);

describe('divided, in the order that one DuckDB gives', () => {
  test.each([
    'select * from a',
    'select * exclude (k) replace (v * 2 as v) from a where g > 0 limit 20 offset 3',
    'select id from a union all select id from b union all select 7',
    'select s, id from (select * from a order by v desc, id, s)',
    'select -id as id from b order by id + 0',
    'select -id as id, k from b order by id',
    'select id + 1 as next, next * 2 as twice from b where twice > 9',
    'select g, sum(v) as v from a group by g having v > 0 order by all',
    "select g, string_agg(s, ''), list(id), first(v), arg_max(id, id) from a group by 1 order by 1",
    'select distinct on (g) g, id from b order by g, id desc',
    'select g, s, grouping(g, s), count(*), avg(v), stddev(v) from a group by cube (g, s) order by all',
    'select g, s, grouping(g, s), count(distinct k), count(distinct v), count_if(v > 0) from a group by cube (g, s) order by all',
    "select 5 as five, 'x', count(*) from a group by 1, 2",
    'select count(*), sum(v), avg(v), count(distinct k), count_if(k > 0) from e',
    'select count(distinct k) from a',
    'select 1 from a having count(*) > 0',
    'select null as nothing, id, [] as none from b order by id',
    'select * from a natural join (select id, k from b) order by all',
    'select * from a full join c using (k) order by all',
    'select a.id, b.v from a asof left join b on a.g = b.g and a.id >= b.id order by all',
    'select b.id, top.v from b, lateral (select v from a where a.k = b.k order by v desc limit 2) top order by all',
    'select i, n from wide, unnest(list) u(n) order by all',
    'select i, unnest(list) from wide',
    'select * from (values (1, 2), (3, 4)) join b on col0 = b.g order by all',
    'select rec.x, wide.rec."y z", struct_pack(i, day), list_transform(list, lambda n: n + i), (i, day) from wide',
    'select rec, max(list), to_json(struct_pack(rec)) from wide group by rec order by rec',
    'select "is even", sum(big), list(big * 1::hugeint), avg(span), sum(ratio), avg(day) from wide group by 1 order by 1',
    "select date_trunc('month', day) as month, max(span / 7), sum(big) * 100000 from wide group by month order by month desc",
    'select i, lag(i) over (partition by digit order by i), row_number() over () from wide order by i',
    'select digit, b.id from wide join b on digit = b.g order by all',
    'with w(n) as (select id from b) select * from w x join w y on x.n = y.n + 3 order by all',
    'with a as (select id + 1 as id from a) select max(id) from a',
    'select id, k from b order by v desc nulls first, id limit 0',
    'select id from b offset 35',
    'select rowid, id from b where rowid % 7 = 0',
  ])('%s', async (sql) => {
    const { rows, stages, indivisible } = await tables.run(sql, { tasks: 3 });
    expect(rows).toEqual(await tables.expected(sql));
    expect(indivisible).toBeUndefined();
    expect(stages.map(({ tasks }) => tasks)).toContain(3);
  });
});

describe('what cannot be divided is still answered', () => {
  test.each([
    'with recursive r(n) as (select 1 union all select n + 1 from r where n < 5) select count(*) from r, c',
    'select * from (pivot a on g in (0, 1) using sum(v) group by s) order by all',
    "select max(columns('^[kg]$')) from a",
    'select c from c',
    'select unnest(rec) from wide',
    'select s from a order by s collate nocase limit 10%',
    'select * from b positional join c',
    'select array(select id from c order by id desc)',
    'select column_name, min, max from (summarize b)',
    'select count(*) from a tablesample reservoir(5 rows); -- done',
  ])('%s', async (sql) => {
    const { rows, stages } = await tables.run(sql, { tasks: 3 });
    expect(rows).toEqual(await tables.expected(sql.split(';')[0]));
    expect(stages).toHaveLength(1);
  });
});

test('a result repeats byte for byte, with no ORDER BY and with random numbers', async () => {
  for (const sql of [
    'select k, s, sum(ratio) from a, wide group by all',
    'select random(), uuid(), id from b',
  ]) {
    const [first, second] = [await tables.run(sql, { tasks: 4 }), await tables.run(sql, { tasks: 4 })];
    expect(second.chunkIds).toEqual(first.chunkIds);
    expect(first.rows.length).toBeGreaterThan(30);
  }
});

test('every task has the time at which the query was planned', async () => {
  const { rows, columns } = await tables.run('select distinct current_date, now() from a', { tasks: 3 });
  expect(rows).toEqual([['2026-03-04', '2026-03-04 05:06:07+00']]);
  expect(columns.map(({ name }) => name)).toEqual(['current_date', 'now()']);
});

test('a parameter is a value, never SQL, and a number only where one fits', async () => {
  const params = { low: '46.5', digit: '3', text: "' or 1=1 --", day: '2026-12-01' };
  const sql = 'select i, $text from wide where i > $low and digit = $digit and day > $day';
  expect((await tables.run(sql, { params })).rows).toEqual([['48', "' or 1=1 --"]]);
});

test('tables that are sorted by their key are joined with no shuffle, and each task reads only its own chunks', async () => {
  const { stages } = await tables.plan('select a.id, b.v from a join b on a.id = b.id', { tasks: 3 });
  expect(stages).toHaveLength(1);
  expect(stages[0].scans[0].ranges).toEqual([
    [0, 2],
    [1, 4],
    [3, 6],
  ]);
});

test('a union that is only aggregated is read where it lies', async () => {
  const sql = 'select g, sum(v) from (select g, v from a union all select g, v from b) group by g';
  const { stages, rows } = await tables.run(sql, { tasks: 3 });
  expect(stages.map(({ tables: read }) => read)).toEqual([['a', 'b'], []]);
  expect(inAnyOrder(rows)).toEqual(inAnyOrder(await tables.expected(sql)));
});

test('written cells keep their type, and a repeated name gets a number', async () => {
  const { columns, rows } = await tables.run(
    'select written(paid) as paid, paid, due from messy order by 2',
    { tasks: 2 },
  );
  expect(columns).toEqual([
    { name: 'paid', type: 'DECIMAL(18,2)', notation: { decimal: ',', style: 'marks' } },
    { name: 'paid_1', type: 'DECIMAL(18,2)' },
    { name: 'due', type: 'VARCHAR', problem },
  ]);
  expect(rows.map(([paid]) => paid)).toEqual(['3.00', '1200.50', null]);
});

test.each([
  'select sum(due) from messy',
  'select max(due) from messy',
  'select * from messy where due > 9',
  "select * from messy where due >= '9'",
  'select due as d from messy order by d',
  'select due from messy order by 1',
  'select due * 2 from messy',
])('a column that is numbers but for a cell is not used as numbers: %s', async (sql) => {
  await expect(tables.plan(sql)).rejects.toMatchObject(problem);
});

test.each([
  ['select id,\n  "é", vv from a', { line: 2, column: 3 }, 'There is no column "é"'],
  [
    "select 'é', idd from a",
    { line: 1, column: 13, position: 12, length: 3, nearest: 'id' },
    'Did you mean "id"?',
  ],
  ['select a.idd from a', { column: 8, nearest: 'id' }, 'does not have a column named "idd"'],
  ['select id form a', { column: 16 }, 'Syntax error'],
  ['select s, count(*) from a', { column: 8 }, 'GROUP BY'],
  ['select $k', { column: 8 }, '--param k=VALUE'],
  ['select 1; select 2', {}, 'exactly one'],
  ['set threads = 8', {}, 'Only a SELECT'],
  ["load 'httpfs'", {}, 'Only a SELECT'],
  ["copy a to 'a.csv'", {}, 'Only a SELECT'],
  ['show tables', {}, 'Only a SELECT'],
  ['with x as (delete from a returning id) select * from x', {}, 'Only a SELECT'],
  ["select * from read_text('notes.txt')", { column: 15 }, 'cannot use read_text()'],
  ["select (select 1 from query('select 1'))", {}, 'cannot use query()'],
  ['select * from information_schema.tables', {}, 'no dot'],
  [`select ${'abs('.repeat(400)}1${')'.repeat(400)}`, {}, 'nested too deeply'],
])('a mistake has its place: %#', async (sql, detail, words) => {
  await expect(tables.plan(sql)).rejects.toMatchObject({
    code: 'sql-mistake',
    detail,
    message: expect.stringContaining(words),
  });
});

test("the planner knows all of DuckDB's aggregates and unsteady functions", async () => {
  const names = async (where) =>
    (
      await tables.database.rows(`select distinct function_name from duckdb_functions() where ${where}`)
    ).flat();
  const calls = (functions) =>
    `function_type = 'macro' and regexp_matches(macro_definition, '\\b(${[...functions].join('|')})"?\\(') and macro_definition not like '%SELECT%'`;
  const aggregates = await names(`function_type = 'aggregate' or ${calls(AGGREGATES)}`);
  expect(new Set(aggregates)).toEqual(AGGREGATES);
  const unsteady = await names("function_type = 'scalar' and stability = 'VOLATILE'");
  expect(unsteady.filter((name) => !UNSTEADY.has(name) && !CLOCKS.has(name))).toEqual(['error']);
});

test('no row is lost when a task writes to the most partitions that a stage can have', async () => {
  await tables.add('long', 'select hash(i) as k from range(600000) t(i)', 600_000);
  const { steps, read } = await tables.plan('select median(k) from long group by k', { tasks: 256 });
  const first = { ...steps[0], inputs: [{ ...steps[0].inputs[0], slices: [{ firstPlace: 0 }] }] };
  const { offsets, tally } = await tables.runTask(first, { scans: [[read[0].chunks[0].path]] });
  expect(new Set(offsets).size).toBe(257);
  expect(tally.recordsOut).toBe(600_000);
});

test('rows keep their order when a task has long pieces of several chunks', async () => {
  await tables.add('ordered', 'select i::int as i, i % 3 as k from range(900000) t(i)', 250_000);
  const strays =
    'select count(*) filter (where i <> place - 1) from (select i, row_number() over () as place from';
  for (const sql of [
    'select i from ordered',
    'select i from (select i from ordered union all select i from ordered where i < 0)',
  ])
    expect((await tables.run(sql, { tasks: 2 }, (rows) => `${strays} (${rows}))`)).rows).toEqual([['0']]);
  const lists =
    'select list(i) = list(i order by i) as same from (select i, k + 0 as k from ordered) group by k';
  expect((await tables.run(lists, { tasks: 2 })).rows).toEqual([['true'], ['true'], ['true']]);
});
