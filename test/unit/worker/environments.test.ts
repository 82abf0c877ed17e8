import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { thisPlatform } from '../../../core/job/environments/platform.ts';
import { InstalledEnvironments } from '../../../core/worker/environments/index.ts';
import { Room } from '../../support/nodes.ts';

const never = new AbortController().signal;

/** Each environment takes 1 GB of `capBytes`. */
function openShelf(room: Room, { capBytes = Infinity, during = async () => {} } = {}) {
  const installs: string[] = [];
  const shown: boolean[] = [];
  const environments = new InstalledEnvironments({
    folder: room.path('shelf'),
    outlivesCatalog: false,
    catalog: {
      catchUp: async () => {},
      dataset(id) {
        const solution = { key: id, platform: thisPlatform(), requested: [], packages: [] };
        const environment = { ...solution, chunkCounts: [], digest: hash('sha256', id), shared: false };
        return { id, contents: { chunks: [{ bytes: 1e8 }], environment } };
      },
    },
    async install({ id }, folder) {
      installs.push(id);
      mkdirSync(`${folder}/env`, { recursive: true });
      await during();
      return { bytes: 1e9, variables: {} };
    },
    roomBytes: () => capBytes - environments.bytes,
    onInstalling: (now) => shown.push(now),
    log: console,
  });
  const open = (dataset: string, signal = never) => environments.open({ dataset, platform: '' }, signal);
  return Object.assign(environments, { installs, shown, use: open });
}

test('tasks at once share one installation, which outlasts the task that began it and the node', async () => {
  await using room = new Room();
  const stop = new AbortController();
  {
    await using shelf = openShelf(room, { during: async () => stop.abort(new Error('stopped')) });
    const [first, ...rest] = await Promise.allSettled([
      shelf.use('a', stop.signal),
      shelf.use('a'),
      shelf.use('a'),
    ]);
    expect([first.reason.message, ...rest.map(({ status }) => status)]).toEqual([
      'stopped',
      'fulfilled',
      'fulfilled',
    ]);
    expect([shelf.installs, shelf.shown]).toEqual([['a'], [true, false]]);
  }
  await using again = openShelf(room);
  using opened = await again.use('a');
  expect([again.installs, existsSync(opened.prefix)]).toEqual([[], true]);
});

test('the least recently used makes room, unless a job holds it', async () => {
  await using room = new Room();
  await using shelf = openShelf(room, { capBytes: 3.2e9 });
  const opened = [];
  for (const [age, id] of ['held', 'old', 'recent'].entries()) {
    opened.push(await shelf.use(id));
    utimesSync(`${dirname(opened[age].prefix)}.json`, age + 1, age + 1);
    if (id !== 'held') opened[age][Symbol.dispose]();
  }
  opened.push(await shelf.use('new'));
  expect(opened.map(({ prefix }) => existsSync(prefix))).toEqual([true, false, true, true]);
  expect(shelf.bytes).toBe(3e9);
});

test('a failed installation leaves nothing, and is tried again', async () => {
  await using room = new Room();
  await using shelf = openShelf(room, { during: () => Promise.reject(new Error('broken')) });
  for (const _ of [1, 2]) await expect(shelf.use('a')).rejects.toThrow('broken');
  expect([shelf.installs, readdirSync(room.path('shelf'))]).toEqual([['a', 'a'], []]);
});
