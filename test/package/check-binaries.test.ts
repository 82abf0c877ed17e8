import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { checkBinaries } from '../../packaging/check-binaries.ts';
import { executorOf } from '../../packaging/sandbox-executor.ts';
import { Room } from '../support/nodes.ts';

// MXC's package has a real binary for each.
const PLATFORMS = ['linux-x64', 'linux-arm64', 'win32-x64', 'win32-arm64', 'darwin-arm64'];

test.each(PLATFORMS)('a binary for %s is refused in any other package', async (own) => {
  await using room = new Room();
  const path = room.write(
    'deep/part',
    readFileSync(`node_modules/@microsoft/mxc-sdk/bin/${executorOf(own)}`),
  );
  await checkBinaries(room.folder, own, [path]);
  for (const other of PLATFORMS.filter((platform) => platform !== own))
    await expect(checkBinaries(room.folder, other, [])).rejects.toThrow(`part is for ${own}`);
});

test('a part that is absent, or only text, is refused', async () => {
  await using room = new Room();
  const needed = [room.path('absent'), room.write('text', 'MZ is how this text starts. '.repeat(9))];
  await expect(checkBinaries(room.folder, 'win32-x64', needed)).rejects.toThrow(
    /absent is missing.*\ntext is missing/,
  );
});
