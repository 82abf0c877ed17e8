// MXC's package is 104 MB, nearly all for other platforms and other uses, so only its executor is shipped.
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { EXECUTORS } from '../core/worker/sandbox/executors.ts';

const SOURCE = fileURLToPath(new URL('.', import.meta.resolve('@microsoft/mxc-sdk/package.json')));

/** Its path within dist/sandbox, for a platform such as `linux-x64`. There is none for Intel Macs. */
export function executorOf(platform: string): string | undefined {
  const [system, arch] = platform.split('-') as [NodeJS.Platform, string];
  return platform === 'darwin-x64' ? undefined : `${arch}/${EXECUTORS[system]}`;
}

export async function addExecutor(dist: string, platform: string): Promise<void> {
  const name = executorOf(platform);
  if (!name) return;
  await cp(join(SOURCE, 'LICENSE.md'), join(dist, 'sandbox/LICENSE.md'));
  await cp(join(SOURCE, 'bin', name), join(dist, 'sandbox', name));
}
