import { mkdtempDisposable, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isRunning } from '../core/processes.ts';

const PREFIX = 'labreduce-run-';

/** On Linux /tmp is often memory, which a large job would fill. */
const temporaryRoot = (): string =>
  process.platform === 'linux' && !process.env.TMPDIR ? '/var/tmp' : tmpdir();

/** Removes the folders that killed runs have left behind. */
async function removeAbandoned(root: string): Promise<void> {
  for (const name of await readdir(root)) {
    const pid = name.startsWith(PREFIX) && Number.parseInt(name.slice(PREFIX.length));
    if (pid && !isRunning(pid)) await rm(join(root, name), { recursive: true }).catch(() => {});
  }
}

export async function temporaryFolder(): Promise<{ path: string } & AsyncDisposable> {
  const root = temporaryRoot();
  await removeAbandoned(root);
  return mkdtempDisposable(join(root, `${PREFIX}${process.pid}-`));
}
