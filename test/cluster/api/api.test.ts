import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Connection } from '../../../core/api/client/connection.ts';
import { connect } from '../../../main/client.ts';
import { put } from '../../../main/client/submit.ts';
import { Room, type Pc } from '../../support/nodes.ts';

const room = new Room();
let pc: Pc;
let address: { port: number; token: string };

beforeAll(async () => {
  [pc] = await room.cluster(1);
  address = JSON.parse(readFileSync(join(pc.home, 'api.json'), 'utf8'));
});
afterAll(() => room[Symbol.asyncDispose]());

async function statusOf(headers: Record<string, string>, path = '/api/datasets', method = 'POST') {
  const [answer] = await once(
    request({ host: '127.0.0.1', port: address.port, path, method, headers }).end(
      method === 'POST' ? '{}' : '',
    ),
    'response',
  );
  answer.destroy();
  return answer.statusCode;
}

test('only a request with the token, from our own page, is answered', async () => {
  const authorization = `Bearer ${address.token}`;
  expect(await statusOf({ authorization })).toBe(200);
  expect(await statusOf({ authorization, origin: `http://127.0.0.1:${address.port}` })).toBe(200);
  expect(await statusOf({})).toBe(401);
  expect(await statusOf({}, '/api/events', 'GET')).toBe(401);
  expect(await statusOf({ authorization: 'Bearer wrong' })).toBe(401);
  expect(await statusOf({ authorization, origin: 'http://other.example' })).toBe(403);
  expect(await statusOf({ authorization, host: `other.example:${address.port}` })).toBe(403);
  expect(await statusOf({}, '/sample/../../package.json', 'GET')).toBe(404);
});

test.skipIf(process.platform === 'win32')("the tokens are for the node's owner alone", () => {
  for (const name of ['api.json', 'admin-token']) expect(statSync(join(pc.home, name)).mode & 0o077).toBe(0);
});

test('ordinary users read what is shared with them, but delete only their own', async () => {
  using owner = new Connection(address.port, { token: address.token, userName: 'first', secret: 'one' });
  using sameName = new Connection(address.port, { token: address.token, userName: 'first', secret: 'two' });
  await put(
    owner,
    [room.write('mine.txt', 'text\n')],
    { name: 'mine', reading: {}, share: ['everyone'] },
    {},
  );
  expect((await sameName.call('rows', { dataset: 'mine', start: 0, count: 5 })).rows.flat()).toContain(
    'text',
  );
  await expect(sameName.call('remove', { dataset: 'mine' })).rejects.toMatchObject({ code: 'not-yours' });
  await owner.call('remove', { dataset: 'mine' });
  expect(await owner.call('datasets', {})).toEqual([]);
});

test("a program that took a dead node's port is never sent the token", async () => {
  const seen: string[] = [];
  await using other = createServer((incoming, answer) => {
    seen.push(`${incoming.url} ${incoming.headers.authorization}`);
    answer.end('[]');
  });
  await once(other.listen(0, '127.0.0.1'), 'listening');
  const dead = room.pc('dead');
  room.write('homes/dead/admin-token', 'secret-token');
  writeFileSync(
    join(dead.home, 'api.json'),
    JSON.stringify({ version: 1, port: (other.address() as AddressInfo).port, token: 'secret-token' }),
  );
  expect((await dead.attempt('ls')).stderr).toContain('No node is running');
  expect(seen).toEqual([expect.not.stringContaining('secret-token')]);
});

test('a script chains jobs on the cluster and reads pairs with their types', async () => {
  await using lab = await connect({ home: pc.home });
  const first = room.write(
    'first.ts',
    "export default { input: 'jsonl', map(n, emit, task) { task.count('seen'); emit([n % 2, 2n ** 60n], { at: new Date(n) }) } }",
  );
  const second = room.write(
    'second.ts',
    "export default { input: 'pairs', map([key, value], emit) { emit(key, value.at) }, combine: (a, b) => b }",
  );
  const numbers = await lab.run(first, { range: { from: 1, to: 4 } });
  expect(numbers.counters).toEqual({ seen: 4 });
  expect(await Array.fromAsync(await lab.run(second, numbers))).toEqual([
    [[0, 2n ** 60n], new Date(4)],
    [[1, 2n ** 60n], new Date(3)],
  ]);
});

test('a result can be searched and ranked', async () => {
  using node = await pc.connect();
  await pc.cli('run', 'wordcount', room.write('words.txt', 'b a B (a) ab a b\n'), '--as', 'counts');
  expect((await node.call('search', { dataset: 'counts', text: 'b', count: 2 })).rows).toEqual([
    ['B', '1'],
    ['ab', '1'],
  ]);
  const bars = await node.call('chart', { dataset: 'counts', kind: 'bar', x: 'key', y: 'value' });
  expect(bars.points.slice(0, 2)).toMatchObject([
    { label: 'a', y: 3 },
    { label: 'b', y: 2 },
  ]);
});
