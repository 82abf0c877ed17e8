// A package for another platform cannot be run where it is made, so its binaries are checked by their headers.
import { open, readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { HEADER_BYTES, platformsOf } from './binary-header.ts';

async function readHeader(path: string): Promise<Buffer> {
  await using file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(HEADER_BYTES));
  return buffer.subarray(0, bytesRead);
}

/** Throws unless each of `needed` is a binary, and every binary in `folder` runs on `platform`. */
export async function checkBinaries(folder: string, platform: string, needed: string[]): Promise<void> {
  const missing = new Set(needed);
  const problems: string[] = [];
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const path = join(entry.parentPath, entry.name);
    const platforms = platformsOf(await readHeader(path));
    if (platforms.length === 0) continue;
    missing.delete(path);
    if (!platforms.includes(platform))
      problems.push(`${relative(folder, path)} is for ${platforms.join(' and ')}`);
  }
  for (const path of missing) problems.push(`${relative(folder, path)} is missing, or is no binary`);
  if (problems.length > 0) throw new Error(`The package for ${platform} is wrong:\n${problems.join('\n')}`);
}
