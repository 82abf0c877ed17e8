// Today's node on a data folder that 0.1.0 wrote. The expected values are what was stored, and never change.
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Connection } from '../../../core/api/client/connection.ts';
import { Result } from '../../../main/client.ts';
import { ReconnectingClient } from '../../../main/client/reconnecting-client.ts';
import { account } from '../../support/callers.ts';
import { Room, type Pc } from '../../support/nodes.ts';
import { copyReleasedHome } from '../../support/released-home.ts';

const JOBS = {
  wordcount: '06b4c1849504',
  types: '71c874cfbc97',
  totals: '566c7d9dd10f',
  skipping: '542402021455',
  failing: '7798e5100e7c',
  endless: '7711609d41d7',
  unfinished: 'b226d6c2de47',
};
const COUNTS =
  'be\t3\ncafé\t1\nis\t1\nnaïve\t1\nnot\t1\nor\t1\nquestion\t1\nthat\t1\nthe\t1\nto\t2\n数据\t1\n';
const SUMS = '0\t360\n1\t435\n2\t450\n3\t465\n';

/** `skipping.js` and `unfinished.js` differ only in speed. */
async function expectSums(room: Room, pc: Pc, id: string, file: string) {
  expect(await pc.cli('wait', id, '--report', 'report.json')).toBe(SUMS);
  const report = JSON.parse(readFileSync(room.path('report.json'), 'utf8'));
  expect(report.counters).toEqual({ even: 27, odd: 30, keys: 4 });
  expect(report.records).toEqual({ in: 60, out: 4 });
  expect(report.skipped).toMatchObject(
    [20, 40, 60].map((line) => ({
      message: `Error: bad ${line}`,
      at: { file, line: 4 },
      record: { file: 'numbers.txt', line, text: String(line) },
    })),
  );
  expect(new Set((await pc.cli('logs', id)).match(/saw \d+/g))).toEqual(new Set(['saw 25', 'saw 50']));
}

describe('on the PC that wrote it', () => {
  const room = new Room();
  const pc = room.pc('lab-pc');
  let node: Connection;
  const read = (path: string) => readFileSync(room.path(path));

  beforeAll(async () => {
    await copyReleasedHome(pc.home);
    node = await (await pc.start()).connect();
  });
  afterAll(async () => {
    node?.[Symbol.dispose]();
    await room[Symbol.asyncDispose]();
  });

  test('the job that was running ends exact', async () => {
    await expectSums(room, pc, JOBS.unfinished, 'unfinished.js');
    expect(await pc.cli('get', 'resumed')).toBe(SUMS);
  });

  test('every dataset is listed, but the deleted one', async () => {
    const datasets = (await node.call('datasets', {})).filter(({ name }) => name !== 'resumed');
    expect(datasets.map((each) => [each.name, each.reading, each.files, each.records, each.bytes])).toEqual([
      ['skipped', { format: 'pairs' }, 4, 4, 116],
      ['table', { format: 'pairs' }, 1, 2, 97],
      ['types', { format: 'pairs' }, 1, 7, 309],
      ['counts', { format: 'pairs' }, 3, 11, 208],
      ['mixed', { format: 'lines', mixed: true }, 2, 2, 17],
      ['files', { format: 'files' }, 2, 2, 6],
      ['binary', { format: 'binary', recordBytes: 4 }, 1, 2, 8],
      ['jsonl', { format: 'jsonl' }, 1, 2, 53],
      ['csv', { format: 'csv' }, 1, 3, 42],
      ['numbers', { format: 'lines', chunkBytes: 48 }, 1, 60, 171],
      ['lines', { format: 'lines' }, 2, 4, 63],
    ]);
    expect(new Set(datasets.map(({ owner }) => owner.name))).toEqual(new Set(['student']));
  });

  test.each([
    ['numbers', Array.from({ length: 60 }, (_, n) => `${n + 1}\n`).join('')],
    ['csv', 'city;cents\nOslo;120\n"Lima; PE";75\nOslo;30\n'],
    ['jsonl', '{"kind":"a","n":1}\n{"kind":"b","n":9007199254740993}\n'],
    ['binary', [0, 1, 2, 3, 255, 254, 253, 252]],
    ['counts', COUNTS],
    ['table', 'city\tcents\nLima; PE\t75\nOslo\t150\n'],
  ])('%s downloads as it was', async (name, content) => {
    expect((await pc.attempt('get', name)).bytes).toEqual(Buffer.from(content));
  });

  test.each([
    ['lines', { 'a.txt': 'to be or not to be\nthat is the question\n', 'b.txt': 'naïve café\r\n数据 be' }],
    ['files', { 'one.dat': [0, 255, 10], 'inner/two.dat': 'two' }],
    ['mixed', { 'notes.txt': 'one note\n', 'table.csv': 'x,y\n1,2\n' }],
  ])('the files of %s download as they were', async (name, files) => {
    await pc.cli('get', name, '-o', name);
    for (const [path, content] of Object.entries(files))
      expect(read(`${name}/${path}`)).toEqual(Buffer.from(content));
  });

  test('anybody can read all of it, until its owner takes that back', async () => {
    using stranger = account(pc, 'stranger');
    const idsIn = (listed: { id: string }[]) => listed.map(({ id }) => id);
    expect(idsIn(await stranger.call('datasets', {}))).toEqual(idsIn(await node.call('datasets', {})));
    expect(await text(stranger.stream('download', { options: { dataset: 'counts' } }))).toBe(COUNTS);
    for (const id of Object.values(JOBS))
      for (const call of ['jobProgram', 'jobDetail'] as const)
        expect(await stranger.call(call, { id })).toEqual(await node.call(call, { id }));
    expect((await node.call('dataset', { dataset: 'csv' })).sharedWith).toEqual(['everyone']);
    await pc.cli('unshare', 'csv');
    await expect(stranger.call('dataset', { dataset: 'csv' })).rejects.toMatchObject({
      code: 'unknown-dataset',
    });
  });

  test('a result keeps its parts', async () => {
    await pc.cli('wait', JOBS.skipping, '--parts', 'parts');
    expect([0, 1, 2, 3].map((part) => String(read(`parts/part-0000${part}`)))).toEqual(SUMS.split(/(?<=\n)/));
  });

  test('a result keeps its types', async () => {
    const result = new Result(
      new ReconnectingClient(pc.home, node),
      await node.call('job', { id: JOBS.types }),
    );
    expect(await Array.fromAsync(result)).toStrictEqual([
      [null, true],
      [false, undefined],
      [-1.5, -0],
      [2n ** 70n, NaN],
      ['text', new Date(86_400_000)],
      [Uint8Array.of(0, 1), Uint8Array.of(255)],
      [['a', 1], { list: [1, null, 'é'], big: -5n }],
    ]);
  });

  test('every job is listed as it ended, with its attempts and its source', async () => {
    const jobs = await node.call('jobs', {});
    const ended = jobs.filter(({ id }) => Object.values(JOBS).includes(id) && id !== JOBS.unfinished);
    const rows = ended.map(async ({ id, name, state, tally }) => [
      name,
      state,
      tally!.recordsOut,
      (await node.call('jobDetail', { id })).attempts.length,
    ]);
    expect(await Promise.all(rows)).toEqual([
      ['endless.js', 'cancelled', 0, 1],
      ['failing.js', 'failed', 0, 1],
      ['skipping.js', 'succeeded', 4, 8],
      ['totals.js', 'succeeded', 2, 4],
      ['types.js', 'succeeded', 7, 5],
      ['wordcount', 'succeeded', 11, 7],
    ]);
    expect((await node.call('job', { id: JOBS.failing })).failure).toMatchObject({
      message: 'Error: no good',
      at: { file: 'failing.js', line: 1 },
      record: { file: 'once.txt', line: 1, text: 'only line' },
    });
    expect((await node.call('jobProgram', { id: JOBS.endless })).sources).toEqual([
      { name: 'endless.js', text: 'export default { map() { for (;;); } };' },
    ]);
  });

  test('a finished job keeps its counters, skipped records and logs', () =>
    expectSums(room, pc, JOBS.skipping, 'skipping.js'));

  test("the room's and the PC's settings hold", async () => {
    const settings = await node.call('settings', {});
    expect(settings.room).toEqual({ idleMinutes: 7, hours: '19:00-07:00' });
    expect([settings.values.coresPercent, settings.origins.coresPercent]).toEqual([80, 'pc']);
    expect((await node.call('cluster', {})).pcs.map(({ place }) => place)).toContainEqual({
      column: 2,
      row: 1,
    });
  });

  test.each([
    ['lines', 'lines', 'record', 'to be or not to be|that is the question|naïve café|数据 be'],
    ['numbers', 'lines', 'record', Array.from({ length: 60 }, (_, n) => n + 1).join('|')],
    ['mixed', 'lines', 'record', 'one note|x,y|1,2'],
    ['csv', 'csv', 'record.city + record.cents', 'Oslo120|Lima; PE75|Oslo30'],
    ['jsonl', 'jsonl', 'record.kind + record.n', 'a1|b9007199254740993'],
    ['binary', 'binary', 'record.join()', '0,1,2,3|255,254,253,252'],
    ['files', 'files', 'record.name + record.bytes.length', 'inner/two.dat3|one.dat3'],
    ['skipped', 'pairs', 'record.join()', '0,360|1,435|2,450|3,465'],
    ['table', 'csv', 'record.city + record.cents', 'Lima; PE75|Oslo150'],
  ])('a new job reads %s', async (name, input, shown, records) => {
    const job = `export default { input: '${input}', reducers: 0, map: (record, emit) => emit(${shown}) };`;
    const printed = await pc.cli('run', room.write('show.js', job), `@${name}`);
    expect(printed.trimEnd().split('\n').join('|')).toBe(records);
  });

  test('the same files make the same chunks, and the same job the same parts', async () => {
    const idsOf = async (dataset: string) =>
      (await node.call('contents', { dataset })).chunks.map(({ id }) => id);
    await pc.cli('get', 'csv', '-o', 'sales.csv');
    await pc.cli('put', 'sales.csv', '--as', 'csv again');
    expect(await idsOf('csv again')).toEqual(await idsOf('csv'));
    await pc.cli('run', 'wordcount', '@lines', '--reducers', '3', '--as', 'counts again');
    expect(await idsOf('counts again')).toEqual(await idsOf('counts'));
  });

  test.skipIf(process.platform === 'win32')("a command runs on a dataset's files", async () => {
    expect(await pc.cli('each', '@lines', '--local', '--', 'cat')).toBe(await pc.cli('get', 'lines'));
  });

  test('a stored program runs again', async () => {
    const { id } = await node.call('runAgain', { id: JOBS.wordcount });
    expect(await pc.cli('wait', id)).toBe(COUNTS);
  });
});

test('the job that was running also ends exact when its folder has moved to another PC', async () => {
  await using room = new Room();
  const pc = room.pc('other-pc');
  await copyReleasedHome(pc.home, false);
  await expectSums(room, await pc.start(), JOBS.unfinished, 'unfinished.js');
});
