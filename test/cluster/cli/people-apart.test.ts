// Two PCs that are on in turn never hear of each other, which is all that a split network means to them.
import { expect, test } from 'vitest';
import { agreement, Room, type Pc } from '../../support/nodes.ts';

test('people sign in on either side of a split, and its healing undoes nothing', async () => {
  await using room = new Room();
  const [east, west] = (await room.cluster(2, { args: ['--slots', '1'] })) as [Pc, Pc];
  const as = (account: string, pc: Pc, args: string[], input?: string) =>
    pc.spawn(args, { input, env: { HOME: room.path(account), XDG_DATA_HOME: room.path(`${account}/data`) } })
      .ended;
  const [ann, bo] = (await east.cli('people', 'add', 'Ann', 'Bo'))
    .split('\n')
    .map((line) => line.split('\t')[1]);
  await as('ann', east, ['login', 'Ann'], `${ann}\nlong enough\n`);
  await as('ann', east, ['put', room.write('notes.txt', 'of Ann\n'), '--as', 'notes', '--share', 'Bo']);

  await west.stop();
  expect((await as('ann', east, ['unshare', 'notes', '--with', 'Bo'])).code).toBe(0);
  await east.stop();
  await west.start();
  expect((await as('bo', west, ['login', 'Bo'], `${bo}\nchosen apart\n`)).code).toBe(0);
  expect((await as('bo', west, ['get', 'Ann/notes'])).stdout).toBe('of Ann\n');
  await as('ann', west, ['login', 'Ann'], 'long enough\n');
  expect((await as('ann', west, ['share', 'notes', '--with', 'Bo'])).code).toBe(0);

  await east.start();
  await agreement([east, west]);
  await expect
    .poll(async () => (await as('bo', west, ['get', 'Ann/notes'])).stderr)
    .toContain('There is no dataset');
  await expect.poll(async () => (await as('bo', east, ['login', 'Bo'], 'chosen apart\n')).code).toBe(0);
  expect((await as('bo', east, ['get', 'Ann/notes'])).code).toBe(1);
  expect((await as('ann', west, ['get', 'notes'])).stdout).toBe('of Ann\n');
});
