import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterAll, expect, test } from 'vitest';
import { Room } from '../../support/nodes.ts';
import { tarOf, workbookOf, zipOf } from '../../unit/formats/packed.ts';

const room = new Room();
afterAll(() => room[Symbol.asyncDispose]());
const [pc] = await room.cluster(1, { args: ['--slots', '1'] });
room.write('sales.csv', 'city,amount\nOslo,"1,200.50"\nLima,300\nOslo,(20)\nLima,\n');

test("one job's table is the next one's input, and is saved with one header", async () => {
  await pc.cli(
    'run',
    'filter',
    'sales.csv',
    '--param',
    'column=amount',
    '--param',
    'is=not-empty',
    '--as',
    'paid',
  );
  const sums = ['--param', 'by=city', '--param', 'sum=amount', '--reducers', '4'];
  await pc.cli('run', 'summarise', '@paid', ...sums, '-o', 'sums.parquet');
  await pc.cli('put', 'sums.parquet', '--as', 'sums');
  await pc.cli('run', 'sortby', '@sums', '--param', 'column=count', '--reducers', '4', '-o', 'sorted.csv');
  expect(readFileSync(room.path('sorted.csv'), 'utf8')).toBe(
    'city,count,sum_amount\nLima,1,300\nOslo,2,1180.5\n',
  );
});

test('the built program reads a workbook in a zip in a tar', async () => {
  const zip = zipOf({ 'a.xlsx': workbookOf({ Data: [['n'], [2], [3]] }) });
  const path = room.write('all.tar', await tarOf({ 'in.zip': zip }));
  expect(await pc.cli('run', 'summarise', path, '--param', 'sum=n')).toBe('count\tsum_n\n2\t5\n');
});

test('standard input may be compressed, and a cut-short file stores nothing', async () => {
  const input = gzipSync('city;n\nOslo;1,5\n');
  const ran = await pc.spawn(['run', 'summarise', '-', '--param', 'sum=n'], { input }).ended;
  expect(ran.stdout).toBe('count\tsum_n\n1\t1.5\n');
  const refused = await pc.attempt('put', room.write('cut.csv.gz', input.subarray(0, -8)), '--as', 'cut');
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('cut.csv.gz is damaged') });
  expect(await pc.cli('ls')).not.toContain('cut');
});

const builtin = (name, inputs, params, ...more) =>
  pc.attempt(
    'run',
    name,
    ...[inputs].flat(),
    ...Object.entries(params).flatMap((pair) => ['--param', pair.join('=')]),
    ...more,
  );

test("a result keeps its input's decimal commas, through any number of jobs", async () => {
  room.write('betrag.csv', 'nr;kunde;betrag\n1;a;1.200\n2;b;950,50\n3;c;12.500\n4;d;3.400\n5;e;700\n');
  await builtin('filter', 'betrag.csv', { column: 'kunde', is: '!=', value: 'b' }, '--as', 'kept');
  await builtin('top', '@kept', { column: 'betrag', n: 4 }, '--as', 'largest');
  expect((await builtin('summarise', '@largest', { sum: 'betrag' })).stdout).toBe(
    'count\tsum_betrag\n4\t17800\n',
  );
  using node = await pc.connect();
  expect((await node.call('rows', { dataset: 'largest', start: 0, count: 1 })).rows).toEqual([
    ['3', 'c', '12.500'],
  ]);
  const bars = await node.call('chart', { dataset: 'kept', kind: 'bar', x: 'betrag', y: 'betrag' });
  expect(bars.points[0]).toMatchObject({ label: '12.500', y: 12_500 });
  const typed = await builtin('filter', '@kept', { column: 'betrag', is: '>', value: '1.000' });
  expect(typed).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Write 1000 for the whole number'),
  });
});

test("a result has its input's columns in their order, whatever its rows hold", async () => {
  room.write('years.csv', 'region,2023,2024,note\nwest,10,20,a\neast,5,6,b\n');
  room.write('heads.csv', 'region,note\nnorth,Ann\n');
  const header = 'region\t2023\t2024\tnote';
  expect((await builtin('sortby', 'years.csv', { column: '2023' })).stdout).toBe(
    `${header}\neast\t5\t6\tb\nwest\t10\t20\ta\n`,
  );
  await builtin('filter', 'years.csv', { column: 'region', value: 'south' }, '-o', 'none.csv');
  expect(readFileSync(room.path('none.csv'), 'utf8')).toBe('region,2023,2024,note\n');
  const joined = await builtin('join', ['years.csv', 'heads.csv'], { on: 'region', keep: 'left' });
  expect(joined.stdout).toBe(`${header}\tright.note\neast\t5\t6\tb\t\nwest\t10\t20\ta\t\n`);
});

test("a job's summary names the columns that it took, and the rows that it left out", async () => {
  room.write('oil.csv', 'brand,stations\nShell,4\nEsso,6\nTotal,10\n');
  const { stderr } = await builtin('summarise', 'oil.csv', {});
  expect(stderr).toMatch(/Columns: brand, stations\n.*--totals keep.*\n +oil.csv, line 4: Total,10\n/);
  expect((await builtin('summarise', 'oil.csv', {}, '--totals', 'keep')).stdout).toBe('count\n3\n');
});

test('7 joins 7.0, and 00420 does not join 420', async () => {
  room.write('items.csv', 'id,item\n7,pen\n00420,ink\n');
  room.write('shelves.csv', 'id,shelf\n7.0,A\n420,B\n,C\n');
  expect((await builtin('join', ['items.csv', 'shelves.csv'], { on: 'id' })).stdout).toBe(
    'id\titem\tshelf\n7\tpen\tA\n',
  );
});
