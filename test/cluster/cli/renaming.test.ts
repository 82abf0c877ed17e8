import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { Connection } from '../../../core/api/client/connection.ts';
import { Room, type Pc } from '../../support/nodes.ts';

let room: Room;
let here: Pc;
let there: Pc;
beforeAll(async () => {
  room = new Room();
  [here, there] = (await room.cluster(2)) as [Pc, Pc];
  await here.cli('put', room.write('a.txt', 'fig fig\n'), '--as', 'notes');
  return () => room[Symbol.asyncDispose]();
});

test('a job, its input and its result are renamed for every PC, and job-ID still works', async () => {
  using node = await there.connect();
  const id = (await here.cli('run', 'wordcount', '@notes', '--detach')).trim();
  await here.cli('wait', id);
  const result = () => node.call('dataset', { dataset: `job-${id}` });
  expect(await result()).toMatchObject({ name: `job-${id}`, title: 'wordcount (notes)' });
  await here.cli('rename', id, 'Homework 1');
  await here.cli('rename', '@notes', 'essay');
  expect(await result()).toMatchObject({ name: `job-${id}`, title: 'Homework 1 (essay)' });
  expect(await there.cli('jobs', '--state', 'succeeded')).toContain('Homework 1');
  expect(await there.cli('jobs', '--state', 'failed')).toBe('');

  await here.cli('rename', `job-${id}`, 'counts');
  expect([await there.cli('get', 'counts'), await there.cli('get', `job-${id}`)]).toEqual([
    'fig\t2\n',
    'fig\t2\n',
  ]);
  for (const [name, code] of [
    ['counts', 'name-taken'],
    [`job-${id}`, 'name-taken'],
    ['two\nlines', 'bad-name'],
  ] as const)
    await expect(node.call('rename', { dataset: 'essay', name })).rejects.toMatchObject({ code });
  await expect(node.call('renameJob', { id, name: ' ' })).rejects.toMatchObject({ code: 'bad-job-name' });

  await here.cli('rm', `job-${id}`);
  expect((await node.call('datasets', {})).map(({ name }) => name)).toEqual(['essay']);
});

test('of two renames to one name at once, one is refused', async () => {
  using node = await here.connect();
  for (const name of ['x', 'y']) await here.cli('put', 'a.txt', '--as', name);
  const ends = await Promise.allSettled(
    ['x', 'y'].map((dataset) => node.call('rename', { dataset, name: 'z' })),
  );
  expect(ends.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
});

test('a job has the name that it was submitted with, and keeps it when run again', async () => {
  using node = await here.connect();
  await here.cli('put', 'a.txt', '--as', 'poem');
  const program = await node.call('compile', { builtin: 'sort' });
  const inputs = [{ name: '', dataset: 'poem' }];
  const { id } = await node.call('submit', { name: '第一周', program, inputs, options: {} });
  const again = await node.call('runAgain', { id });
  expect((await node.call('job', { id: again.id })).name).toBe('第一周');
});

test('somebody else cannot rename a job or a dataset', async () => {
  const { port, token } = JSON.parse(readFileSync(join(here.home, 'api.json'), 'utf8'));
  using stranger = new Connection(port, { token, userName: 'stranger', secret: 'other' });
  await here.cli('put', 'a.txt', '--as', 'mine', '--share', 'everyone');
  const id = (await here.cli('run', 'wordcount', '@mine', '--detach', '--share', 'everyone')).trim();
  const refused = { code: 'not-yours' };
  await expect(stranger.call('rename', { dataset: 'mine', name: 'theirs' })).rejects.toMatchObject(refused);
  await expect(stranger.call('renameJob', { id, name: 'theirs' })).rejects.toMatchObject(refused);
});
