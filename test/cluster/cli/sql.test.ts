import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll, describe, expect, test } from 'vitest';
import { agreement, Room, until } from '../../support/nodes.ts';

const room = new Room();
afterAll(() => room[Symbol.asyncDispose]());
const duckdb = await (await DuckDBInstance.create()).connect();
const rowsOf = async (sql) => (await duckdb.runAndReadAll(sql)).getRowsJson();

describe('with no node', () => {
  const pc = room.pc('alone');
  room.write(
    'Umsatz.csv',
    '\ufeffUmsatz 2026\r\n\r\nnr;Kunde;betrag\r\n1;Ada;1.200\r\n2;Bo;950,50\r\n3;Ada;12.500\r\n',
  );
  room.write(
    'people/a.jsonl.gz',
    gzipSync('{"name":"Ada","home":{"city":"Oslo"}}\n{"name":"Bo","home":{"city":"Lima"}}\n'),
  );

  test('messy files are joined as they are, and the answer is saved with its types', async () => {
    room.write(
      'q.sql',
      '\ufeff-- by city\nselect home.city, sum(betrag) as total from umsatz join p on kunde = name where nr >= $from group by 1 order by 2;\n',
    );
    await pc.cli('sql', 'q.sql', 'Umsatz.csv', 'p=people', '--param', 'from=1', '-o', 'answer.parquet');
    expect(await rowsOf(`select city, total::varchar from '${room.path('answer.parquet')}'`)).toEqual([
      ['Lima', '950.50'],
      ['Oslo', '13700.00'],
    ]);
  });

  test('lines of text come from standard input', async () => {
    const { stdout } = await pc.spawn(['sql', "select line, text from stdin where text like '%b%'", '-'], {
      input: 'a fox\nthe big dog\n',
    }).ended;
    expect(stdout).toBe('line\ttext\n2\tthe big dog\n');
  });

  test.each([
    [
      ['select kunnde from umsatz', 'Umsatz.csv'],
      'Line 1, column 8 of the query: There is no column "kunnde". Did you mean "Kunde"?',
    ],
    [['select * from umsatzz', 'Umsatz.csv'], 'There is no table "umsatzz". Give it as umsatzz=FILE'],
    [["select * from 'Umsatz.csv'"], 'There is no table "Umsatz.csv"'],
    [['select 1', 'Umsatz.csv'], 'does not read the input "Umsatz"'],
    [['select kunde::int from umsatz', 'Umsatz.csv'], "Could not convert string 'Ada'"],
  ])('%j is refused in words', async (args, words) => {
    expect(await pc.attempt('sql', ...args)).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(words),
    });
  });
});

describe('in a room', () => {
  const QUERY = `
    select name, count(distinct amount) as amounts, sum(amount) as total, rank() over (order by sum(amount) desc, name) as place
    from orders left join customers using (customer) where id not in (select customer * 3 from customers) group by name`;

  test('an answer is that of one DuckDB and of --local, though the master dies under it', async () => {
    const pcs = await room.cluster(3, { args: ['--slots', '1'] });
    await duckdb.run(`
      create table orders as select i as id, hash(i) % 300 as customer, (hash(i, 1) % 9999 / 100)::decimal(6,2) as amount from range(60000) t(i);
      create table customers as select i as customer, 'n' || i % 40 as name from range(280) t(i);
      copy orders to '${room.path('orders.parquet')}' (row_group_size 4096); copy customers to '${room.path('customers.csv')}'`);
    const { master } = await agreement(pcs);
    const pc = pcs.find((each) => each !== master);
    await pc.cli('put', 'orders.parquet', '--as', 'orders', '--chunk-size', '64KB');
    await pc.cli('put', 'customers.csv', '--as', 'customers');
    expect(await pc.cli('sql', QUERY, '--tasks', '12', '--explain')).toMatch(/^Stage 1: \w+, 12 tasks/);
    expect((await pc.attempt('sql', 'select nam from customers')).stderr).toContain('Did you mean "name"?');
    using node = await pc.connect();
    expect(await node.call('jobs', {})).toEqual([]);

    const id = (await pc.cli('sql', QUERY, '--tasks', '12', '--detach')).trim();
    await until('a task to end', async () =>
      (await node.call('jobDetail', { id })).attempts.some(({ state }) => state === 'committed'),
    );
    await master.stop();
    await pc.cli('wait', id, '-o', 'room.parquet', '--report', 'report.json');
    expect(
      await rowsOf(`select name, amounts, total, place from '${room.path('room.parquet')}' order by place`),
    ).toEqual(await rowsOf(`${QUERY} order by place`));
    const { attempts, stages } = JSON.parse(readFileSync(room.path('report.json'), 'utf8'));
    expect(new Set(attempts.map(({ stage }) => stage)).size).toBe(stages.length);

    await pc.cli('sql', QUERY, '--tasks', '12', '--local', '-o', 'local.parquet');
    expect(readFileSync(room.path('local.parquet'))).toEqual(readFileSync(room.path('room.parquet')));

    room.write('words.txt', 'to be or not to be\n');
    await pc.cli('run', 'wordcount', 'words.txt', '--as', 'counts', '--no-print');
    expect(await pc.cli('sql', 'select key from Counts where value > 1')).toBe('key\nbe\nto\n');
  });
});

test("a table's decimal commas outlive a job of the user's own that passes its cells on", async () => {
  const pc = await room.pc('single').start();
  room.write('de.csv', 'kunde;betrag\na;1.200\nb;950,50\nc;12.500\n');
  room.write(
    'pass.ts',
    "export default { input: 'csv', reducers: 0, map: (row, emit) => void (row.kunde === 'b' || emit([], row)) };",
  );
  await pc.cli('run', 'pass.ts', 'de.csv', '--as', 'passed', '--no-print');
  expect(await pc.cli('run', 'summarise', '@passed', '--param', 'sum=betrag')).toBe(
    'count\tsum_betrag\n2\t13700\n',
  );
  expect((await pc.attempt('sql', 'select sum(betrag) from passed')).stderr).toContain(
    'choose that type with --type',
  );
  expect(await pc.cli('sql', 'select sum(betrag) as s from passed', '--type', 'betrag=decimal')).toBe(
    's\n13700\n',
  );
});

test('a job that reads lines gets a result as it prints', async () => {
  const pc = await room.pc('lines').start();
  room.write('fruit.txt', 'fig pear fig\n');
  await pc.cli('run', 'wordcount', 'fruit.txt', '--as', 'pairs', '--no-print');
  await pc.cli('sql', 'select key as fruit, value as n from pairs', '--as', 'rows', '--no-print');
  for (const input of ['@pairs', '@rows'])
    expect(await pc.cli('run', 'grep', input, '--param', 'pattern=fig')).toBe('fig\t2\n');
});
