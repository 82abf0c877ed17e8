import { hash } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { typedFormOf } from '../../../core/api/handlers/data/typed-form.ts';
import { storeFiles } from '../../../core/api/handlers/data/upload.ts';
import { jobOptionsSchema } from '../../../core/job/types.ts';
import { typedTables } from '../../support/typed-tables.ts';

const { connection, services, caller, put, parquet, text } = await typedTables();
const { catalog } = services;

async function run(source: any, dataset: string, reading = {}, options = {}) {
  const program = await connection.call('compile', source);
  const inputs = [{ name: 't', dataset, reading }];
  const { id } = await connection.call('submit', { program, inputs, options });
  await vi.waitUntil(() => catalog.outcome(id), { timeout: 30_000, interval: 5 });
  const job = await connection.call('job', { id });
  if (job.failure) throw new Error(job.failure.message);
  return job;
}

/** The rows, with a space between cells. */
async function ask(sql: string, dataset: string, reading = {}, options = {}) {
  const { result } = await run({ sql }, dataset, reading, options);
  return (await text(result!)).replaceAll('\t', ' ').split('\n').slice(1, -1);
}

async function typesOf(dataset: string, reading = {}) {
  const { columns } = await connection.call('schema', { dataset, reading });
  return Object.fromEntries(columns.map(({ name, type, problem }) => [name, problem?.detail?.fault ?? type]));
}

const typingJobs = () => catalog.jobs().filter(({ resultColumns }) => resultColumns?.typedFrom).length;
const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');

test('a messy table gets its types, and keeps its cells as they were written', async () => {
  const rows = [
    '1;1.200;31.01.2026;007;12%;"say ""hi""";2026-01-31 10:00 CET;36:00:00;TRUE',
    '2;950,50;1.2.2026;12;NA;é;2026-01-31T09:30:00Z;1:30:00;false',
    '12345678901234567890123;(20);;3;0,5%;"two\r\nlines";;;',
  ];
  const sales = await put({ 'a.csv': `Title\n\nid;eur;day;zip;share;note;at;took;ok\n${rows.join('\n')}\n` });
  expect(await typesOf(sales)).toEqual({
    id: 'DECIMAL(38,0)',
    eur: 'DECIMAL(18,2)',
    day: 'DATE',
    zip: 'VARCHAR',
    share: 'DECIMAL(18,3)',
    note: 'VARCHAR',
    at: 'TIMESTAMP WITH TIME ZONE',
    took: 'INTERVAL',
    ok: 'BOOLEAN',
  });
  const totals =
    'sum(id), sum(eur), max(day), min(zip), sum(share), arg_min(id, "at"), epoch(max(took)), sum(ok::int)';
  expect(await ask(`select ${totals} from t`, sales)).toEqual([
    '12345678901234567890126 2130.5 2026-02-01 007 0.125 1 129600 1',
  ]);
  expect(await ask(`select written(eur), hex(note) from t`, sales)).toEqual(
    [
      ['1.200', 'say "hi"'],
      ['950,50', 'é'],
      ['(20)', 'two\r\nlines'],
    ].map(([eur, note]) => `${eur} ${Buffer.from(note!).toString('hex').toUpperCase()}`),
  );
  expect(catalog.typedForms(sales)).toHaveLength(1);
  expect(typingJobs()).toBe(0);
});

test('one late cell settles a whole column, in a job whose form is kept, unlisted, and goes with its table', async () => {
  const before = typingJobs();
  const table = await put(
    { 'a.csv': `n;v;day\n${lines(2000, (n) => `${n};1.200;1/2/2026`)}2000;0,5;13/2/2026\n` },
    { chunkBytes: 4000 },
  );
  const query = 'select sum(v), min(day) from t';
  const answers = await Promise.all([ask(query, table), ask(query, table)]);
  expect(answers).toEqual([['2400000.5 2026-02-01'], ['2400000.5 2026-02-01']]);
  expect(await ask('select max(n) from t', table, { types: { N: 'text' } })).toEqual(['999']);
  expect(typingJobs()).toBe(before + 1);
  const [form] = catalog.typedForms(table);
  expect(form!.contents.findings!.columns[0]!.ranges).toHaveLength(form!.contents.chunks.length);
  expect(catalog.datasets().map(({ id }) => id)).not.toContain(form!.id);
  await connection.call('remove', { dataset: table });
  expect(catalog.isKept(form!.id)).toBe(false);
});

test('an input for one job outlives its typing, and goes with its form when the query ends', async () => {
  const bytes = ReadableStream.from([Buffer.from(`a,b\n${lines(200, (n) => `${n},x`)}`)]);
  const files = ReadableStream.from([{ name: 'a.csv', bytes }]);
  const { dataset } = await storeFiles(services, files, { name: null, reading: { chunkBytes: 100 } }, caller);
  const job = await run({ sql: 'select sum(A) as s from t' }, dataset);
  expect(await text(job.result!)).toBe('s\n19900\n');
  const form = catalog.dataset(catalog.job(job.id)!.inputs[0]!.dataset)!;
  expect(form.contents.findings!.columns.map(({ name }) => name)).toEqual(['a']);
  expect([catalog.isKept(dataset), catalog.isKept(form.id)]).toEqual([false, false]);
});

test('a caller that gives up cancels the typing job', async () => {
  const table = catalog.dataset(await put({ 'a.csv': `a\n${lines(300, String)}` }, { chunkBytes: 10 }))!;
  const stop = new AbortController();
  const job = Promise.withResolvers<string>();
  const unlisten = catalog.onEntry((entry) => entry.kind === 'job' && (job.resolve(entry.id), stop.abort()));
  const request = { given: {}, options: jobOptionsSchema.parse({}) };
  await expect(typedFormOf(services, table, request, { ...caller, signal: stop.signal })).rejects.toThrow();
  unlisten();
  const id = await job.promise;
  expect((await vi.waitUntil(() => catalog.outcome(id), { timeout: 30_000 })).state).toBe('cancelled');
});

test('an unclear column is text, and using it names its cells and the option that settles it', async () => {
  const table = await put({ 'a.csv': 'v;w;day;paid\n1;1.200;1/2/2026;$5\n2;3;3/4/2026;€6\n12 kg;4;;$1\n' });
  expect(await typesOf(table)).toEqual({ v: 'cells', w: 'number', day: 'date', paid: 'currency' });
  await expect(ask('select sum(v) from t', table)).rejects.toThrow('"12 kg" (a.csv, line 4)');
  const reading = { decimal: ',', dates: 'mdy', currencies: 'ignore' };
  expect(await ask('select sum(w), max(day), sum(paid) from t', table, reading)).toEqual([
    '1207 2026-03-04 12',
  ]);
  await expect(ask('from t', table, { types: { v: 'integer' } })).rejects.toThrow('"12 kg" (a.csv, line 4)');
  expect(catalog.typedForms(table)).toHaveLength(1);
});

test('types that are kept with a dataset apply to each query, on Parquet too', async () => {
  const table = await put(
    { 'a.csv': 'zip,ok\n007,yes\n12,0\n' },
    { types: { zip: 'integer', ok: 'boolean' } },
  );
  expect(await ask('select sum(zip), count_if(ok) from t', table)).toEqual(['19 1']);
  await expect(ask('from t', table, { types: { zap: 'text' } })).rejects.toThrow('"zap", which no input has');
  const file = await put({ 'a.parquet': await parquet(`from (values ('007', 1.5), ('1,200', 2)) v(a, b)`) });
  expect(await ask('select sum(a) from t', file, { types: { a: 'integer' } })).toEqual(['1207']);
  await expect(ask('select sum(b) from t', file, { types: { b: 'integer' } })).rejects.toThrow(
    '"1.5" in the column "b"',
  );
});

test("a bad row fails with its place, or is skipped and listed as the query's own", async () => {
  const table = await put({ 'a.csv': 'a,b\n1,2\n3,4\n5\n6,7\n' });
  await expect(ask('from t', table)).rejects.toThrow('a.csv, line 4: This row has 1 cell');
  const job = await run({ sql: 'select sum(a) as s from t' }, table, {}, { skipBadRecords: true });
  expect([await text(job.result!), job.tally!.skipCount]).toEqual(['s\n10\n', 1]);
  const { skipped } = (await connection.call('jobDetail', { id: job.id })).tally;
  expect(skipped!.map(({ record }) => record)).toEqual([{ file: 'a.csv', line: 4, text: '5' }]);
  await expect(ask('from t', table)).rejects.toThrow('line 4');
});

test('files with other columns, other cases and folder cells make one table', async () => {
  const table = await put({
    'year=2025/a.csv': 'kg,Name,name\n1,a,b\n',
    'year=2026/b.csv': 'extra|KG\nx|2.5\n',
    'year=2026/c.csv': 'kg, extra\n4, y\n',
  });
  expect(Object.keys(await typesOf(table))).toEqual(['kg', 'Name', 'name_2', 'year', 'extra']);
  expect(await ask('select kg, name, name_2, year + 1, extra from t', table)).toEqual([
    '1 a b 2026 ',
    '2.5   2027 x',
    '4   2027 y',
  ]);
});

test('JSON keeps its own types, its digits and its nesting', async () => {
  const table = await put({
    'a.jsonl': [
      '{"n":0.1,"code":"12","user":{"Age":30,"tags":["a"]},"at":"2026-01-01T10:00:00Z","any":1}',
      '{"code":"","n":12345678901234567890.12,"user":{"tags":[],"it\'s":1.25},"late":"a\\n\\u00e9,","any":[1]}',
      '{"n":NaN,"code":"007","user":null}',
    ].join('\n'),
  });
  expect(await typesOf(table)).toMatchObject({ n: 'DECIMAL(38,2)', code: 'VARCHAR', any: 'cells' });
  const list = `sum(n), count(code), max(code), sum(t.user.age), max(t.user.tags[1]), sum(t.user."it's"), year(max("at")), max(length(late))`;
  expect(await ask(`select ${list} from t`, table)).toEqual([
    '12345678901234567890.22 3 12 30 a 1.25 2026 4',
  ]);
  await expect(ask('from t', await put({ 'b.jsonl': '{"a":1}\n{"a":01}\n' }))).rejects.toThrow(
    'b.jsonl, line 2: This is not valid JSON',
  );
});

test("text is lines unless it is clearly a table, and a job's pairs keep their types and order", async () => {
  const prose = await put({ 'a.txt': 'Well, 12 then\n\nb 12, a b\n' });
  expect(await ask('from t', prose)).toEqual(['a.txt 1 Well, 12 then', 'a.txt 2 ', 'a.txt 3 b 12, a b']);
  expect(await ask('select sum(n) from t', await put({ data: 'name\tn\na\t1\nb\t2\n' }))).toEqual(['3']);
  const code = `export default { map(line, emit) { for (const word of line.match(/\\w+/g) ?? []) emit(word, { half: 0.5 }); } };`;
  const { result } = await run({ sources: [{ name: 'a.ts', text: code }] }, prose, {}, { reducers: 3 });
  expect(await typesOf(result!)).toEqual({ key: 'VARCHAR', half: 'DOUBLE' });
  expect(await ask(`select string_agg(key, '' order by rowid), sum(half) from t`, result!)).toEqual([
    '1212Wellabbthen 3.5',
  ]);
});

test('a table with no rows has its columns', async () => {
  expect(await ask('select count(a), count(b) from t', await put({ 'a.csv': 'a,b\n' }))).toEqual(['0 0']);
  expect(await ask('select count(*) from t', await put({ 'a.jsonl': '{}\n{}\n' }))).toEqual(['2']);
});

test('any text comes through whole, however long or wide', async () => {
  const cells = ['a\0b', '\ufeffx', ' a ', 'a\rb', 'a\r\n', '"', '\\"x', '#', '\\N', 'é'.repeat(3_000_000)];
  const expected = cells.map((cell) => hash('md5', cell));
  const csv = `n,v\n${cells.map((cell) => `1,"${cell.replaceAll('"', '""')}"\n`).join('')}`;
  expect(await ask('select md5(v) from t', await put({ 'a.csv': csv }, { escape: 'quote' }))).toEqual(
    expected,
  );
  const json = cells.map((v, n) => JSON.stringify({ v, [`late${n}`]: 1 })).join('\n');
  expect(await ask('select md5(v) from t', await put({ 'a.jsonl': json }))).toEqual(expected);
  const row = (cell: (index: number) => string) =>
    Array.from({ length: 1500 }, (_, index) => cell(index)).join();
  const wide = await put({ 'a.csv': `${row((index) => `c${index}`)}\n${lines(3, () => row(String))}` });
  expect(await ask('select sum(c1499), sum(c0) from t', wide)).toEqual(['4497 0']);
});

test("an earlier version's result of a filter keeps its decimal mark", async () => {
  const code = `export default { map(line, emit) { emit([], { 2026: 'x', betrag: line }); } };`;
  const job = await run(
    { sources: [{ name: 'a.ts', text: code }] },
    await put({ 'a.txt': '1.200\n12.500\n700\n' }),
  );
  const { job: _, contents, ...result } = catalog.dataset(job.result!)!;
  const id = services.runtime.newId();
  const known = { columns: ['2026', 'betrag'], decimals: [['betrag', ',']] };
  await catalog.add({ ...result, id, name: 'filtered', contents: { ...contents, ...known } } as never);
  expect(Object.keys(await typesOf(id))).toEqual(known.columns);
  expect(await ask('select sum(betrag) from t', id)).toEqual(['14400']);
});

test('JSON for one job has only the fields that it names typed, and can still name the nearest', async () => {
  const upload = async () => {
    const bytes = ReadableStream.from([
      Buffer.from(lines(40, (n) => `{"note":"x","n":${n},"user":{"age":${n % 2}}}`)),
    ]);
    const files = ReadableStream.from([{ name: 'a.jsonl', bytes }]);
    return (await storeFiles(services, files, { name: null, reading: { chunkBytes: 100 } }, caller)).dataset;
  };
  const query =
    'select a.user.age, sum(b.n), max(r) from t a join (select n, rank() over (order by n) r from t) b using (n) group by 1 order by 1';
  expect(await ask(query, await upload())).toEqual(['0 380 39', '1 400 40']);
  expect(await ask('select count(*) from t', await upload())).toEqual(['40']);
  expect(await ask('select t from t limit 1', await upload())).toEqual([expect.stringContaining('note')]);
  await expect(ask('select nore from t', await upload())).rejects.toThrow('Did you mean "note"');
});

test("a decimal comma does not apply to JSON's numbers", async () => {
  expect(
    await ask('select sum(a) from t', await put({ 'a.jsonl': '{"a":1.234}\n' }, { decimal: ',' })),
  ).toEqual(['1.234']);
  expect(
    await ask('select sum(a) from t', await put({ 'a.jsonl': '{"a":1.234}\n' }), { decimal: ',' }),
  ).toEqual(['1.234']);
});
