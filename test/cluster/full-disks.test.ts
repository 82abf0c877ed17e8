import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agreement, Room, until, type Pc } from '../support/nodes.ts';

const DISK_BYTES = 96 * 2 ** 20;

test('work moves off a full disk, and when all are full the message gives the space needed and free', async ({
  skip,
}) => {
  await using stack = new AsyncDisposableStack();
  const room = stack.use(new Room());
  const diskOf = ({ name }: Pick<Pc, 'name'>) => room.path(`disks/${name}`);
  const pcs = ['pc1', 'pc2', 'pc3'].map((name) => {
    const disk = diskOf({ name });
    mkdirSync(disk, { recursive: true });
    const { status } = spawnSync('mount', ['-t', 'tmpfs', '-o', `size=${DISK_BYTES}`, 'tmpfs', disk]);
    skip(status !== 0, 'small disks take Linux and root');
    stack.defer(() => void spawnSync('umount', ['--lazy', disk]));
    return room.pc(name, { env: { LABREDUCE_STORAGE_FOLDER: disk, LABREDUCE_FREE_FLOOR: '4MB' } });
  });
  const [first, second, third] = pcs as [Pc, Pc, Pc];
  await first.start(['--slots', '1']);
  const code = (await first.cli('invite')).trim();
  await Promise.all([second, third].map((pc) => pc.start(['--slots', '1', '--join', code])));
  await agreement(pcs);
  const fill = (pc: Pc) =>
    expect(() => writeFileSync(join(diskOf(pc), 'other'), Buffer.alloc(DISK_BYTES))).toThrow('ENOSPC');
  const lines = Array.from({ length: 100_000 }, (_, n) => `${(n * 7919) % 100_003}\n`);
  const input = room.write('input.txt', lines.join(''));
  const sorted = lines.toSorted().join('');
  await second.cli('put', input, '--as', 'data', '--chunk-size', '64KB');

  // The master's disk, to the last byte.
  fill(first);
  expect(await second.cli('run', 'sort', '@data')).toBe(sorted);

  for (const pc of [second, third]) fill(pc);
  const refused = await second.attempt('put', input, '--as', 'more');
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/disk|room/)]);
  expect(await third.cli('get', 'data')).toBe(lines.join(''));

  // Below the floor, but with room for a job's entry.
  for (const pc of pcs)
    truncateSync(join(diskOf(pc), 'other'), statSync(join(diskOf(pc), 'other')).size - 2 ** 21);
  const waiting = second.spawn(['run', 'sort', '@data']);
  stack.defer(() => void waiting.child.kill('SIGKILL'));
  await until(
    'the reason',
    () => /needs .*B and has .*B free/.test(waiting.stderr()) || waiting.child.exitCode !== null,
  );
  expect(waiting.stderr()).toContain('disk space');
  rmSync(join(diskOf(third), 'other'));
  expect((await waiting.ended).stdout).toBe(sorted);
});
