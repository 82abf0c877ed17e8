import { writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { toRe2 } from '../../../core/sql/builtins/re2.ts';
import { typedTables } from '../../support/typed-tables.ts';

const { connection, put, text, parquet, folder } = await typedTables();
const duckdb = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();

/** The text of one file, files by name, or a dataset. */
type Table = string | Record<string, string | Uint8Array> | { dataset: string };

async function store(table: Table, reading = {}) {
  if (typeof table === 'object' && 'dataset' in table) return table as { dataset: string };
  return { dataset: await put(typeof table === 'string' ? { 'a.csv': table } : table, reading) };
}

/** `job` is a built-in's name, or steps. A list of tables has their inputs' names. */
async function requestFor(job: string | any[], tables: Table | [string, Table][], params = {}, options = {}) {
  const program = await connection.call(
    'compile',
    typeof job === 'string' ? { builtin: job } : { steps: job },
  );
  const inputs: { name: string; dataset: string }[] = [];
  for (const [name, table] of Array.isArray(tables) ? tables : [['', tables] as const])
    inputs.push({ name, ...(await store(table)) });
  return { program, inputs, options: { params, ...options } };
}

async function ending({ id }: { id: string }) {
  for await (const line of connection.lines('follow', { options: { id } })) {
    const { ended } = JSON.parse(line);
    if (ended?.failure) throw ended.failure;
    if (ended) return { dataset: ended.result as string, job: ended };
  }
  throw new Error('The job did not end.');
}

type Arguments = Parameters<typeof requestFor>;
const run = async (...given: Arguments) =>
  ending(await connection.call('submit', await requestFor(...given)));
const printed = async (...given: Arguments) => text((await run(...given)).dataset);
const rowsOf = async (...given: Arguments): Promise<any[]> =>
  parse(await text((await run(...given)).dataset, 'csv'), { columns: true, bom: true });
const tableOf = (cells: string[]) => ({ 'a.tsv': `x\tn\n${cells.map((cell) => `${cell}\t0\n`).join('')}` });
const column = async (job, cells, params) =>
  (await printed(job, tableOf(cells), { column: 'x', ...params }))
    .split('\n')
    .slice(1, -1)
    .map((line) => line.split('\t')[0]);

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

describe('on generated tables, DuckDB agrees with', async () => {
  const seed = 1;
  const tables = { t: generate(seed, 600, 'price'), u: generate(seed + 100, 40, 'cost') };
  for (const [name, text] of Object.entries(tables))
    writeFileSync(joinPath(folder, `${name}${seed}.csv`), text);
  const options = { reducers: 3 };
  const [t, u] = [await store(tables.t, { chunkBytes: 4000 }), await store(tables.u)];
  const cell = (value) =>
    value === '' || value === null || value === undefined
      ? null
      : Number.isNaN(Number(value))
        ? value
        : Number(Number(value).toFixed(8)) + 0;
  const query = async (sql) => {
    const from = (name) => `${name} as (from '${joinPath(folder, `${name}${seed}.csv`)}')`;
    return (await duckdb.runAndReadAll(`with ${from('t')}, ${from('u')} ${sql}`))
      .getRowsJS()
      .map((row) => row.map(cell));
  };
  const figures = 'count(*), sum(n), sum(price), avg(price), min(price), max(n)';
  const asked = { sum: 'n,price', mean: 'price', min: 'price', max: 'n' };

  test.each([
    ['summarise', 'summarise', asked, `select ${figures} from t`],
    [
      'summarise by two columns',
      'summarise',
      { by: 'city,kind', ...asked },
      `select city, kind, ${figures} from t group by all order by 1 nulls first, 2 nulls first`,
    ],
    [
      'median and distinct',
      'summarise',
      { by: 'city', ...asked, median: 'n,price', stddev: 'price', distinct: 'n,kind' },
      `select city, ${figures}, median(n), median(price), stddev(price), count(distinct n), count(distinct kind) from t group by all order by 1 nulls first`,
    ],
    [
      'summarise by a number',
      'summarise',
      { by: 'n', sum: 'n' },
      'select n, count(*), sum(n) from t group by n order by 1 nulls first',
    ],
    [
      'filter on a number',
      'filter',
      { column: 'price', is: '<=', value: '-12.5' },
      'from t where price <= -12.5',
    ],
    ['filter on text', 'filter', { column: 'city', is: '>', value: '～' }, "from t where city > '～'"],
    ['filter on equality', 'filter', { column: 'city', value: 'a, b' }, "from t where city = 'a, b'"],
    [
      'filter on difference',
      'filter',
      { column: 'n', is: '!=', value: '0' },
      'from t where n is distinct from 0',
    ],
    [
      'filter on part of a text',
      'filter',
      { column: 'city', is: 'contains', value: '"' },
      `from t where contains(city, '"')`,
    ],
    [
      'filter on a pattern',
      'filter',
      { column: 'city', is: 'matches', value: '^.s' },
      "from t where regexp_matches(city, '^.s')",
    ],
    ['filter on emptiness', 'filter', { column: 'n', is: 'empty' }, 'from t where n is null'],
    ['sortby', 'sortby', { column: 'city,price' }, 'from t order by city, price, id'],
    [
      'sortby descending',
      'sortby',
      { column: 'city,n', order: 'descending' },
      'from t order by city desc, n desc, id',
    ],
    [
      'distinct',
      'distinct',
      { columns: 'city,n' },
      'select distinct city, n from t order by 1 nulls first, 2 nulls first',
    ],
    ['top', 'top', { column: 'n', n: '7' }, 'from t order by n desc, id limit 7'],
    [
      'top by group',
      'top',
      { column: 'n', n: '2', by: 'kind', order: 'ascending' },
      'from t qualify row_number() over (partition by kind order by n, id) <= 2 order by kind nulls first, n, id',
    ],
  ])('%s', async (_, job, params, sql) => {
    const rows = await rowsOf(job, t, params, options);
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
      'join',
      [
        ['left', t],
        ['right', u],
      ],
      { on: 'city,kind', keep },
      options,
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
  const summary = 'city\tcount\tsum_n\nOslo\t2\t0.3\nSão\t2\t1000\n';
  expect(await printed('summarise', files, { by: 'city', sum: 'n' })).toBe(summary);
  const apart = Object.entries(files).map(([name, content]): [string, Table] => ['', { [name]: content }]);
  expect(await printed('summarise', apart, { by: 'city', sum: 'n' })).toBe(summary);
  expect(await rowsOf('summarise', files, { by: 'city', exact: 'true' })).toHaveLength(3);
});

test('groups are labelled as written, with empty first and numbers before text', async () => {
  const labels = async (cells) =>
    (await rowsOf('distinct', tableOf(cells), { columns: 'x' })).map(({ x }) => x);
  expect(await labels(['b', '10', '', 'a', '2', 'c', 'd '])).toEqual(['', '2', '10', 'a', 'b', 'c', 'd']);
  expect(await labels(['10', 'oops', '2'])).toEqual(['2', '10', 'oops']);
  expect(await labels(['1.10', 'NA', '1.1', '', '0.5', ' 0.5'])).toEqual(['', '0.5', '1.1', '1.10', 'NA']);
  expect(await printed('summarise', 'Count,n\na,1\n', { by: 'Count' })).toBe('Count\tcount_2\na\t1\n');
});

test('sums are exact', async () => {
  const sum = async (cells) => (await rowsOf('summarise', tableOf(cells), { sum: 'x' }))[0].sum_x;
  expect(await sum(['9007199254740991', '9007199254740991', '3'])).toBe('18014398509481985');
  expect(await sum(['12345678901234567.01', '0.02'])).toBe('12345678901234567.03');
  expect(await sum(['1e-1', '2e-1'])).toBe('0.3');
  expect(await sum(['007', '1.25', 'NA'])).toBe('8.25');
  await expect(sum(['007', '1e-30'])).rejects.toMatchObject({ message: expect.stringContaining('=double') });
  const ids = ['1790000000000000104', '1790000000000000101', ''];
  expect(await printed('summarise', tableOf(ids), { min: 'x', max: 'x', sum: 'x', median: 'x' })).toContain(
    '\n3\t3580000000000000205\t1790000000000000101\t1790000000000000104\t1790000000000000102.5\n',
  );
});

test('a table with no rows has a count of 0', async () => {
  const summary = await printed('summarise', 'n\n', { sum: 'n', distinct: 'n' }, { reducers: 2 });
  expect(summary).toBe('count\tsum_n\tdistinct_n\n0\t\t0\n');
});

test('a bad cell is named with its file and line, or skipped and listed', async () => {
  const table = await store({
    'a.csv': 'n,note\n1,x\n2,y\n',
    'b.csv': 'n,note\n3,"two\nlines"\nabout 3,z\n4,w\n',
  });
  const failure = {
    message: expect.stringContaining('"about 3" in the column "n"'),
    record: { file: 'b.csv', line: 4 },
  };
  for (const [job, params, rows] of [
    ['summarise', { sum: 'n' }, 'count\tsum_n\n4\t10\n'],
    ['top', { column: 'n', n: '1', by: 'note' }, expect.stringMatching(/\n4\tw\n1\tx\n2\ty\n$/)],
    ['filter', { column: 'n', is: '>', value: '3' }, 'n\tnote\n4\tw\n'],
  ] as const) {
    await expect(run(job, table, params)).rejects.toMatchObject(failure);
    const skipping = await run(job, table, params, { skipBadRecords: true });
    expect(await text(skipping.dataset)).toEqual(rows);
    const skips = await Array.fromAsync(connection.lines('skips', { options: { id: skipping.job.id } }));
    expect(skips.map((line) => JSON.parse(line))).toMatchObject([failure]);
  }
});

test('a bad cell that an earlier job or step left out does no harm', async () => {
  const table = await store('n\n1\nabout 3\n2\n');
  const without = (value) => ({ builtin: 'filter', params: { column: 'n', is: '!=', value } });
  const sum = { builtin: 'summarise', params: { sum: 'n' } };
  expect(await printed([without('about 3'), sum], table)).toBe('count\tsum_n\n2\t3\n');
  expect(await printed([sum], { dataset: (await run([without('about 3')], table)).dataset })).toContain(
    '2\t3\n',
  );
  await expect(run([without('1'), sum], table)).rejects.toMatchObject({
    message: expect.stringContaining('"about 3" in the column "n" is not a number'),
  });
});

test('numbers that could be read in two ways are refused', async () => {
  const refused = (job, table, params, words) =>
    expect(run(job, table, params)).rejects.toMatchObject({ message: expect.stringContaining(words) });
  await refused('sortby', 'a;n\nx;1.200\ny;3\n', { column: 'n' }, '--decimal');
  await refused('summarise', 'n\n$1\n€2\n', { sum: 'n' }, '$ and €');
  await refused('filter', 'a;n\nx;1.200\ny;3,5\n', { column: 'n', value: '1.000' }, 'Write 1000');
  // One mark cannot read both tables' cells, so the next job has to ask.
  const both: [string, Table][] = [
    ['', 'a;n\nx;1.200\ny;3,5\n'],
    ['', 'a,n\nz,1.200\nw,2.5\n'],
  ];
  const { dataset } = await run('sortby', both, { column: 'n' });
  expect(await text(dataset)).toBe('a\tn\nz\t1.200\nw\t2.5\ny\t3,5\nx\t1.200\n');
  await refused('summarise', { dataset }, { sum: 'n' }, '--decimal');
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
  expect(await column('sortby', dates.toReversed(), {})).toEqual(dates);
  expect(await column('top', dates, { n: '1' })).toEqual(dates.slice(-1));
  expect(await column('filter', dates, { is: '<', value: '2 Jan 2026' })).toEqual(dates.slice(0, 2));
  await expect(column('sortby', ['1/2/2026'], {})).rejects.toMatchObject({ code: 'date-ambiguous' });
  expect(await column('sortby', ['1/2/2026', '2/1/2026'], { dates: 'dmy' })).toEqual([
    '2/1/2026',
    '1/2/2026',
  ]);
  await expect(column('top', ['31/1/2026'], { dates: 'mdy' })).rejects.toMatchObject({
    code: 'date-not-in-order',
  });
  expect(await printed('summarise', tableOf(['31.01.2026', '', '01.02.2026']), { min: 'x', max: 'x' })).toBe(
    'count\tmin_x\tmax_x\n3\t2026-01-31\t2026-02-01\n',
  );
});

test('times in several zones sort by their instants', async () => {
  const inOrder = [
    '2026-03-05 10:00 JST',
    'Thu, 05 Mar 2026 10:00:00 GMT+2',
    '2026-03-05 10:00 CET',
    '2026-03-05T09:30Z',
    '2026-03-05 5:00 AM EST',
  ];
  expect(await column('sortby', inOrder.toReversed(), {})).toEqual(inOrder);
  expect(await column('filter', inOrder, { value: '2026-03-05 4:00 am EST' })).toEqual([inOrder[2]]);
  await expect(column('sortby', ['2026-03-05 10:00 CST'], {})).rejects.toMatchObject({
    code: 'date-zone-unknown',
  });
});

test('sorting keeps cells as they are written, and large ids in order', async () => {
  const cells = ['(5)', '007', '1,000.50', '9007199254740992', '9007199254740993', 'text', ''];
  expect(await column('sortby', cells.toReversed(), {})).toEqual(cells);
  expect(await column('sortby', cells, { order: 'descending' })).toEqual([
    ...cells.slice(0, -1).reverse(),
    '',
  ]);
  expect(await column('sortby', ['1', '', 'NA', '2'], { order: 'descending' })).toEqual(['NA', '2', '1', '']);
  expect(await column('sortby', ['1', '-0'], {})).toEqual(['-0', '1']);
  expect(await column('sortby', ['9', '10'], { as: 'text' })).toEqual(['10', '9']);
  expect(await column('filter', cells, { value: '9007199254740993' })).toEqual(['9007199254740993']);
});

test('a few numbers, or a stray space, count in a long column of words', async () => {
  const table = await store(tableOf([...Array(3000).fill('b'), '10', '9', 'b\u3000']));
  expect(await printed('sortby', table, { column: 'x' })).toMatch(/^x\tn\n9\t0\n10\t0\nb\t/);
  expect(await printed('summarise', table, { by: 'x' })).toBe('x\tcount\n9\t1\n10\t1\nb\t3001\n');
});

test('whole rows are distinct across files that order their columns differently', async () => {
  const files = { 'a.csv': 'a,b\n1,x\n01,x\n1,x\n', 'b.csv': 'b,a\nx,1\n' };
  expect(await printed('distinct', files)).toBe('a\tb\n1\tx\n01\tx\n');
});

test('a join matches 7 with 7.0, names the right columns, and sorts by its key', async () => {
  const tables: [string, Table][] = [
    ['right', 'ID,note\n7.0,A\n420,B\n,C\n'],
    ['left', 'id,Note\n00420,ink\n7,pen\n,cap\n'],
  ];
  expect(await printed('join', tables, { on: 'id' })).toBe('id\tNote\tright.note\n7\tpen\tA\n');
  expect(await printed('join', tables, { on: 'id', keep: 'all' })).toBe(
    'id\tNote\tright.note\n\t\tC\n\tcap\t\n7\tpen\tA\n420\t\tB\n00420\tink\t\n',
  );
  expect(await rowsOf('join', tables, { on: 'id', exact: 'true' })).toEqual([]);
});

test("Parquet's values keep their types, and its text is read as numbers where they are needed", async () => {
  const file = await parquet(
    `from (values (1.50::decimal(5,2), '10', 'nan'::double, [1]), (0.25, '9', 0.5, [2])) t(price, code, rate, rowid)`,
  );
  const table = await store({ 'a.parquet': file });
  const { dataset } = await run('sortby', table, { column: 'code' });
  expect(await text(dataset, 'jsonl')).toMatch(/^\{"price":0.25,"code":"9","rate":0.5,"rowid":\[2\]\}\n/);
  expect(await printed('summarise', table, { sum: 'price,code,rate' })).toContain('\n2\t1.75\t19\t0.5\n');
  const joined = await rowsOf(
    'join',
    [
      ['left', table],
      ['right', 'price,size\n1.5,big\n'],
    ],
    { on: 'price' },
  );
  expect(joined).toMatchObject([{ code: '10', size: 'big' }]);
});

test('stacked steps are one query, which gives the same when it is opened as SQL', async () => {
  const steps = [
    { builtin: 'join', params: { on: 'city' }, right: 'cities' },
    { builtin: 'filter', params: { column: 'day', is: '>=', value: '2026-01-06' } },
    { builtin: 'summarise', params: { by: 'land', sum: 'amount' } },
    { builtin: 'top', params: { column: 'sum_amount', n: '2' } },
  ];
  const request = await requestFor(steps, [
    [
      'sales',
      'day;city;amount\n2026-01-05;Oslo;9,5\n2026-01-06;Lima;1.200\n2026-01-07;Oslo;0,50\n2026-01-08;Bern;0,25\n',
    ],
    ['cities', 'city,land\nOslo,NO\nLima,PE\nBern,CH\n'],
  ]);
  const answer = 'land\tcount\tsum_amount\nPE\t1\t1200\nNO\t1\t0.5\n';
  const { dataset, job } = await ending(await connection.call('submit', request));
  expect(await text(dataset)).toBe(answer);
  expect(job.inputs[1].columns).toEqual(['city', 'land']);
  const { sql, tables } = await connection.call('toSql', request);
  expect(tables).toEqual(['sales', 'cities']);
  expect(sql).not.toMatch(/regexp|lambda/);
  expect((await connection.call('jobProgram', { id: job.id })).code).toBe(sql);
  const program = await connection.call('compile', { sql });
  expect(await text((await ending(await connection.call('submit', { ...request, program }))).dataset)).toBe(
    answer,
  );
  expect(await text((await ending(await connection.call('runAgain', { id: job.id }))).dataset)).toBe(answer);
  expect((await connection.call('tryJob', request)).reduced.rows.map(([land]) => land)).toEqual(['PE', 'NO']);
});

test('a mistyped parameter or column is refused before anything is queued', async () => {
  const jobs = (await connection.call('jobs', {})).length;
  for (const [job, params, code] of [
    ['summarise', { avg: 'n' }, 'param-unknown'],
    ['sortby', { column: 'n', order: 'down' }, 'param-not-choice'],
    ['filter', { column: 'n', is: '>', value: '1,000' }, 'param-not-number'],
    ['filter', { column: 'n', is: 'matches', value: '(' }, 'bad-pattern'],
    ['filter', { column: 'n', is: 'matches', value: 'a(?!b)' }, 'pattern-unsupported'],
    ['top', { column: 'n', n: '0' }, 'param-not-count'],
    ['top', {}, 'param-missing'],
    ['top', { column: 'm' }, 'no-such-column'],
  ] as const)
    await expect(run(job, 'n\n1\n', params)).rejects.toMatchObject({ code });
  await expect(
    run('filter', 'n\n1\n', { column: 'n', is: 'matches', value: '[ERROR' }),
  ).rejects.toMatchObject({
    detail: { field: 'params.value', pattern: '[ERROR' },
  });
  expect(await connection.call('jobs', {})).toHaveLength(jobs);
});

test('a column that one of the files lacks is refused where it is named, and empty otherwise', async () => {
  const table = await store({ 'a.csv': 'k,amount\n1,5\n', 'b.csv': 'k,amout\n2,6\n' });
  for (const [sum, file] of [
    ['amount', 'b.csv'],
    ['amout', 'a.csv'],
  ])
    await expect(run('summarise', table, { sum })).rejects.toMatchObject({
      code: 'no-such-column',
      detail: { file },
    });
  expect(await printed('sortby', table, { column: 'k' })).toBe('k\tamount\tamout\n1\t5\t\n2\t\t6\n');
});

test('wide rows that differ only in their last cell are distinct', async () => {
  const names = Array.from({ length: 40 }, (_, index) => `c${index + 10}`);
  const rows = ['b', '', 'a', ' b'].map((last) => `${'1,'.repeat(39)}${last}\n`);
  expect((await rowsOf('distinct', `${names.join()}\n${rows.join('')}`)).map(({ c49 }) => c49)).toEqual([
    'a',
    'b',
    '',
  ]);
});

test('names and values stay text', async () => {
  const table = `"a""; --",Größe,order\n'); drop,1,2\n`;
  expect(await rowsOf('filter', table, { column: 'a"; --', value: "'); drop" })).toHaveLength(1);
  expect(await printed('summarise', table, { sum: 'GRÖßE', by: 'order' })).toBe(
    'order\tcount\tsum_GRÖßE\n2\t1\t1\n',
  );
});

test('a pattern matches in DuckDB what it matches in JavaScript', async () => {
  const cells = [
    '',
    'a b',
    'a\u00a0b',
    'A',
    'Az',
    'é',
    '中文',
    '😀',
    'a/b',
    '[:]',
    'a\nb',
    'a-b',
    'x{,2}',
    '\t',
  ];
  const patterns =
    String.raw`a\sb ^\S+$ ^[^\S]$ a[\s-]b \u00e9 \u{1f600} \ud83d\ude00 \p{Script=Han} ^\p{Lu} \A\z
    (?<first>a)\/ a[^]b [] [[:] \é x{,2} \cI \011 [\b] \x41 ^$ \bb`.split(/\s+/);
  for (const pattern of patterns) {
    const own = new RegExp(pattern, /\\[pu]\{/.test(pattern) ? 'u' : '');
    const sql = 'select regexp_matches(unnest(from_json($1, \'["VARCHAR"]\')), $2)';
    const found = await duckdb.runAndReadAll(sql, [JSON.stringify(cells), toRe2('value', pattern)]);
    expect(found.getRowsJS().flat(), pattern).toEqual(cells.map((cell) => own.test(cell)));
  }
  for (const pattern of [String.raw`(a)\1`, '(?<=a)b', 'a{1001}', String.raw`\p{Emoji}`])
    expect(() => toRe2('value', pattern)).toThrow(/cannot use/);
});
