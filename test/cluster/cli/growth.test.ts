import { readdirSync, readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { connect } from '../../../main/client.ts';
import { Room, type Pc } from '../../support/nodes.ts';

let room: Room;
let here: Pc;
let there: Pc;
beforeAll(async () => {
  room = new Room();
  [here, there] = (await room.cluster(2)) as [Pc, Pc];
  return () => room[Symbol.asyncDispose]();
});

const open = (pc: Pc) => connect({ home: pc.home });
const rowsOf = async (result: Promise<AsyncIterable<[unknown, unknown]>>) =>
  (await Array.fromAsync(await result)).map(([, row]) => row);

test('appends at once all count, are read with the dataset’s options, and widen its types', async () => {
  await using a = await open(here);
  await using b = await open(there);
  const day = (folder: string, text: string) => room.write(`${folder}/day.txt`, text);
  await here.cli('put', day('1', 'city;n\nOslo;1\nRome;2\n'), '--as', 'sales', '--separator', ';');
  const total = 'select count(*)::int c, sum(n)::double s from sales';
  expect(await rowsOf(a.sql(total))).toEqual([{ c: 2, s: 3 }]);
  await Promise.all([
    a.put(day('2', 'City;n\nOslo;0.5\n'), 'sales', { append: true }),
    a.put(day('3', 'city;n;note\nBern;4;new\n'), 'sales', { append: true }),
    b.put(day('4', 'city;n\nOslo;1\nRome;2\n'), 'sales', { append: true }),
  ]);
  expect(await rowsOf(b.sql(total))).toEqual([{ c: 6, s: 10.5 }]);
  expect(await rowsOf(b.sql('select city from sales where note is not null'))).toEqual([{ city: 'Bern' }]);
  const job = room.write(
    'cities.js',
    "export default { input: 'csv', map(row, emit) { emit(row.city, 1) }, reduce(k, v, emit) { emit(k, [...v].length) } }",
  );
  expect(await there.cli('run', job, '@sales')).toBe('Bern\t1\nOslo\t3\nRome\t2\n');
  expect(await there.cli('sql', total, '--local')).toBe(await here.cli('sql', total));
  expect(await a.list()).toMatchObject(
    expect.arrayContaining([expect.objectContaining({ name: 'sales', files: 4, records: 6 })]),
  );
  await here.cli('get', 'sales', '-o', room.path('out/') + '/');
  expect(readdirSync(room.path('out')).sort()).toEqual([
    'day (2).txt',
    'day (3).txt',
    'day (4).txt',
    'day.txt',
  ]);
  await expect(a.put(day('5', 'a,b\n'), 'sales', { append: true, separator: ',' })).rejects.toMatchObject({
    code: 'append-other-options',
  });
  expect(await here.cli('each', '--list', '1', '--side', '@sales', '--', 'ls sales | wc -l')).toMatch(
    /^\s*4\n$/,
  );
  expect((await b.sql(total)).job.inputs).toMatchObject([{ datasetName: 'sales', files: 4 }]);
  await here.cli('rename', 'sales', 'sold');
  await a.remove('sold');
  expect((await b.list()).filter(({ job: of }) => !of)).toEqual([]);
});

test('Parquet grows too, and what does not fit is refused', async () => {
  await using lab = await open(here);
  const parquet = async (name: string, query: string) => {
    await (await lab.sql(query)).save(room.path(name));
    return room.path(name);
  };
  await lab.put(await parquet('a.parquet', 'select 1::int id, 2::int x'), 'pq', { append: true });
  await lab.put(await parquet('b.parquet', 'select 5000000000 id, 0.5::double x'), 'pq', { append: true });
  expect(await rowsOf(lab.sql('select max(id)::double m, sum(x) s from pq'))).toEqual([{ m: 5e9, s: 2.5 }]);
  await here.cli('get', 'pq', '-o', room.path('all.parquet'));
  expect(await rowsOf(lab.sql('select sum(x) s from "all"', room.path('all.parquet')))).toEqual([{ s: 2.5 }]);
  const refused = (path: string) => lab.put(path, 'pq', { append: true }).catch((error) => error.code);
  expect(await refused(await parquet('c.parquet', "select date '2026-01-01' id"))).toBe('column-misfit');
  expect(await refused(room.write('d.csv', 'id,x\n1,2\n'))).toBe('append-other-format');
});

test('a running job keeps what it started with, and a replacement keeps the shares', async () => {
  await using lab = await open(here);
  await lab.put(room.write('w1.txt', 'fig\n'), 'words', { share: 'everyone' });
  await lab.put(room.write('w2.txt', 'fig\n'), 'words', { append: true });
  using node = await here.connect();
  const pause = async (paused: boolean) => {
    for (const { id } of (await node.call('cluster', {})).pcs) await node.call('pausePc', { pc: id, paused });
  };
  await pause(true);
  const id = (await here.cli('run', 'wordcount', '@words', '--detach')).trim();
  await expect(lab.forget(id)).rejects.toMatchObject({ code: 'job-running' });
  await lab.put(room.write('w3.txt', 'fig\n'), 'words', { append: true });
  await there.cli('put', room.write('w4.txt', 'yam\n'), '--as', 'words', '--replace');
  await pause(false);
  expect(await there.cli('wait', id)).toBe('fig\t2\n');
  expect(await here.cli('get', 'words')).toBe('yam\n');

  await expect(lab.sql("select error('no') from words", [], { as: 'words', replace: true })).rejects.toThrow(
    'no',
  );
  expect(await here.cli('get', 'words')).toBe('yam\n');
  await here.cli('run', 'wordcount', '@words', '--as', 'words', '--replace');
  const listed = async () => (await lab.list()).filter(({ name }) => name.startsWith('words'));
  expect(await listed()).toMatchObject([{ sharedWith: ['everyone'] }]);
  expect(await there.cli('get', 'words')).toBe('yam\t1\n');
  await lab.unshare('words');
  await lab.put(room.path('w1.txt'), 'words', { replace: true });
  expect(await listed()).toMatchObject([{ sharedWith: [] }]);
  expect(await lab.share('words', 'everyone')).toEqual(['everyone']);
});

test('globs name inputs and what to delete, and a name with a star goes first', async () => {
  await using lab = await open(here);
  for (const [name, n] of [
    ['logs-1', '1'],
    ['logs-2', '2.5'],
    ['log*', '70'],
  ] as const)
    await lab.put(room.write(`${n}.csv`, `n\n${n}\n`), name);
  expect(await rowsOf(lab.sql('select sum(n)::double s from logs', '@logs-*'))).toEqual([{ s: 3.5 }]);
  expect(await rowsOf(lab.sql('select sum(n)::double s from log', '@log*'))).toEqual([{ s: 70 }]);
  expect(await here.cli('run', 'grep', '@logs-*', '--param', 'pattern=\\d', '--local')).toMatch(
    /1\n.*2\.5\n$/,
  );
  await here.cli('each', '@logs-*', '-o', room.path('copies'), '--', 'cp', '{}', '{.}.out');
  expect(readFileSync(room.path('copies/2.5.out'), 'utf8')).toBe('n\n2.5\n');
  await expect(lab.run('wordcount', '@none-*')).rejects.toMatchObject({ code: 'no-dataset-matches' });

  const asked = here.spawn(['rm', 'logs-*']);
  asked.child.stdin?.end('n\n');
  expect(await asked.ended).toMatchObject({ code: 1, stderr: expect.stringMatching(/@logs-1.*\n.*@logs-2/) });
  await here.cli('rm', 'log*');
  expect((await lab.list()).filter(({ name }) => name.startsWith('log'))).toHaveLength(2);
  await here.cli('rm', 'logs-*', 'job-*', '--yes');
  expect((await lab.list()).map(({ name }) => name).sort()).toEqual(['pq', 'words']);
});

test('a forgotten job is gone for every PC, and its result stays unless that is asked for', async () => {
  await using lab = await open(here);
  const input = room.write('f.txt', 'fig\n');
  const [kept, other] = [
    await lab.run('wordcount', input, { as: 'figs' }),
    await lab.run('wordcount', input),
  ];
  expect((await here.attempt('jobs', 'rm', kept.job.id)).stderr).toContain('stays as @figs');
  await there.cli('jobs', 'rm', other.job.id, '--results');
  expect(await there.cli('jobs')).not.toMatch(new RegExp(`${kept.job.id}|${other.job.id}`));
  expect((await there.attempt('logs', kept.job.id)).stderr).toContain('no job');
  expect(await there.cli('get', 'figs')).toBe('fig\t1\n');
  await there.cli('get', 'figs', '--parts', room.path('parts'));
  expect((await lab.list()).filter(({ job }) => job).map(({ name }) => name)).toEqual(['figs']);
});
