import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { CallInput, Events } from '../../../core/api/contract/calls.ts';
import type { Connection } from '../../../core/api/client/connection.ts';
import { agreement, Room, until, type Pc } from '../../support/nodes.ts';

const LINES = 120;
const WAIT = 'const wait = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);';

const room = new Room();
let workers: Pc[];
let master: Pc;
let node: Connection;

beforeAll(async () => {
  const pcs = await room.cluster(3, { args: ['--slots', '1'] });
  ({ master } = await agreement(pcs));
  workers = pcs.filter((pc) => pc !== master);
  const lines = Array.from({ length: LINES }, (_, n) => `${n}\n`).join('');
  await master.cli('put', room.write('numbers.txt', lines), '--as', 'numbers');
  node = await master.connect();
});

afterAll(async () => {
  node?.[Symbol.dispose]();
  await room[Symbol.asyncDispose]();
});

async function submit(job: string, options: CallInput<'submit'>['options'] = {}) {
  const program = await node.call('compile', {
    sources: [{ name: 'job.js', text: `${WAIT} export default ${job}` }],
  });
  return (await node.call('submit', { program, inputs: [{ name: '', dataset: 'numbers' }], options })).id;
}

const ended = (id: string) =>
  until(
    `job ${id} to end`,
    async () => {
      const job = await node.call('job', { id });
      return job.state === 'running' ? undefined : job;
    },
    170_000,
  );

const attemptsOf = async (id: string) => (await node.call('jobDetail', { id })).attempts;

const pairsOf = async (id: string) =>
  (await master.cli('get', `job-${id}`))
    .trimEnd()
    .split('\n')
    .map((line) => line.split('\t').map(Number));

const idOf = async (pc: Pc) => (await node.call('cluster', {})).pcs.find(({ name }) => name === pc.name)!.id;

/** What tasks have left on a PC's disk. */
const taskFiles = (pc: Pc) =>
  readdirSync(pc.home, { recursive: true, withFileTypes: true })
    .filter((file) => file.isFile() && /[\\/](scratch|outputs)\b/.test(file.parentPath))
    .map((file) => join(file.parentPath, file.name));

async function activity(): Promise<Events['activity']> {
  const url = new URL(await node.uiUrl());
  const { body } = await fetch(`${url.origin}/api/events?${url.hash.slice(1)}`);
  let text = '';
  for await (const piece of body!.pipeThrough(new TextDecoderStream())) {
    text += piece;
    const shown = [...text.matchAll(/event: activity\ndata: (.*)\n/g)].map(([, data]) => JSON.parse(data));
    if (shown.at(-1)?.pcs.length > 0) return shown.at(-1);
  }
  throw new Error('The events ended.');
}

test('map outputs that are deleted or damaged on live PCs are made again, and no reducer is blamed', async () => {
  // One slot reduces twelve partitions in turn, and reads its own PC's outputs only when it gets to each.
  const id = await submit(
    `{ splits: 6, reducers: 12, partition: (key, reducers) => key % reducers,
       map: (line, emit) => emit(Number(line), 1),
       reduce(key, values, emit) { wait(50); emit(key, [...values].length); } }`,
    { maxPcs: 1 },
  );
  const { node: reducer } = await until('a reduce', async () =>
    (await attemptsOf(id)).find(({ kind }) => kind === 'reduce'),
  );
  const names = new Map((await node.call('cluster', {})).pcs.map((pc) => [pc.id, pc.name]));
  const pc = room.pcs.find(({ name }) => name === names.get(reducer))!;
  const [deleted, damaged] = taskFiles(pc).filter((path) =>
    /(spill-\d+|merged)$|outputs.*[\\/]runs$/.test(path),
  );
  rmSync(deleted);
  writeFileSync(
    damaged,
    readFileSync(damaged).map((byte) => byte ^ 1),
  );

  expect((await ended(id)).state).toBe('succeeded');
  expect(await pairsOf(id)).toEqual(Array.from({ length: LINES }, (_, n) => [n, 1]));
  const setBack = (await attemptsOf(id)).filter(({ state }) => state === 'lost' || state === 'failed');
  expect(setBack).toMatchObject(Array(2).fill({ kind: 'map', state: 'lost' }));
});

test('of 30 jobs at once the good ones finish, each wait has a reason, and cancelling frees everything', async () => {
  const endless = await submit('{ splits: 3, map() { for (;;) wait(1000); } }');
  const hog = await submit(
    '{ splits: 1, map() { for (const all = []; ; ) all.push(new Array(1e6).fill(0.5)); } }',
    { memoryBytes: 2 ** 27 },
  );
  const flood = await submit(
    `{ splits: 1, map(line, emit) { for (let n = 0; ; n++) emit(n, 'x'.repeat(1000)); } }`,
    { outputBytesMax: 2 ** 24 },
  );
  const count = `{ splits: 1, map: (line, emit) => emit(0, 1), combine: (a, b) => a + b }`;
  const good = await Promise.all(Array.from({ length: 27 }, () => submit(count)));

  const idle = (await activity()).jobs.filter(
    ({ map, reduce }) => map.running + reduce.running === 0 && reduce.done === 0,
  );
  expect(idle.length).toBeGreaterThan(0);
  expect(idle.filter(({ waiting }) => !waiting?.message)).toEqual([]);
  for (const id of good)
    expect(await ended(id)).toMatchObject({ state: 'succeeded', tally: { recordsIn: LINES, recordsOut: 1 } });
  expect((await ended(hog)).failure!.code).toBe('out-of-memory');
  expect((await ended(flood)).failure!.message).toMatch(/wrote more than its limit/);

  await node.call('cancel', { id: endless });
  expect((await ended(endless)).state).toBe('cancelled');
  await until('the slots to be free', async () =>
    (await activity()).pcs.every(({ slots }) => slots.every((slot) => !slot)),
  );
  await until('the files to go', () => room.pcs.flatMap(taskFiles).length === 0);
});

test('a map with random keys, lost after some reduces have finished, gives each record once', async () => {
  const id = await submit(
    `{ splits: 12, reducers: 9,
       map(line, emit, task) { wait(5); task.count('lines'); emit(Date.now() * 1000 + Math.floor(Math.random() * 1000), Number(line)); },
       reduce(key, values, emit) { wait(40); for (const value of values) emit(value, 1); } }`,
  );
  const before = await until('a finished reduce', async () => {
    const committed = (await attemptsOf(id)).filter(({ state }) => state === 'committed');
    return committed.some(({ kind }) => kind === 'reduce') ? committed : undefined;
  });
  const ids = await Promise.all(workers.map(idOf));
  await workers[ids.findIndex((pc) => before.some(({ kind, node }) => kind === 'map' && node === pc))].stop();

  expect((await ended(id)).tally!.counters).toEqual([['lines', LINES]]);
  expect((await pairsOf(id)).sort(([a], [b]) => a - b)).toEqual(
    Array.from({ length: LINES }, (_, n) => [n, 1]),
  );
});
