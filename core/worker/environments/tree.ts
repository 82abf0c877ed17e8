// Walks an installed folder. Packages' own scripts wrote it, so no link in it is ever followed.
import { execFile } from 'node:child_process';
import { chmod, lstat, open, readdir, rm } from 'node:fs/promises';
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { batchesOf } from '../../storage/batches.ts';

const AT_ONCE = 32;

async function walk(path: string, visit: (path: string, stats: Stats) => unknown): Promise<void> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats) return;
  await visit(path, stats);
  if (!stats.isDirectory()) return;
  for (const names of batchesOf(await readdir(path).catch(() => []), AT_ONCE))
    await Promise.all(names.map((name) => walk(join(path, name), visit)));
}

/** A file with several names counts once. */
export async function bytesIn(folder: string): Promise<number> {
  let bytes = 0;
  await walk(folder, (_, { size, nlink }) => (bytes += size / nlink));
  return Math.ceil(bytes);
}

/** After a power cut, a folder that is noted as installed must not hold empty files. */
export async function syncTree(folder: string): Promise<void> {
  // One call for the whole file system, where tens of thousands of calls for single files can take minutes.
  if (process.platform === 'linux') {
    await promisify(execFile)('/bin/sync', ['-f', folder]);
    return;
  }
  const paths: string[] = [];
  const isWindows = process.platform === 'win32';
  await walk(
    folder,
    (path, stats) => (stats.isFile() || (stats.isDirectory() && !isWindows)) && paths.push(path),
  );
  const sync = async (path: string): Promise<void> => {
    // Windows flushes only a file that is open for writing, so one that is read-only is passed over.
    await using handle = await open(path, isWindows ? 'r+' : 'r').catch(() => undefined);
    await handle?.sync();
  };
  for (const some of batchesOf(paths, AT_ONCE)) await Promise.all(some.map(sync));
}

export async function removeTree(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(async () => {
    await walk(folder, (path, stats) => stats.isDirectory() && chmod(path, 0o700));
    await remove();
  });
}
