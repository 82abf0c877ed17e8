import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeFile } from 'atomically';
import type { Checkpoints } from './ports.ts';
import { syncFolder } from './sync.ts';

export type { Checkpoints };

export function openCheckpoints(folder: string): Checkpoints {
  const path = join(folder, 'checkpoint');
  return {
    load: async () => (existsSync(path) ? readFile(path) : undefined),
    async save(bytes) {
      // One temporary name, so that crashes leave no pile of them. The library queues writes to a path.
      await writeFile(path, bytes, { mode: 0o600, tmpCreate: () => `${path}.new`, tmpPurge: false });
      await syncFolder(folder);
    },
  };
}
