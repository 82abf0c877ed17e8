import { accessSync, constants, createWriteStream, existsSync, realpathSync, statSync } from 'node:fs';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { dirname, extname, join, relative, resolve, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { DownloadOptions } from '../../core/api/calls.ts';
import type { Connection } from '../../core/api/connection.ts';
import { fromFrames } from '../../core/api/frames.ts';
import { UserError } from '../../core/errors.ts';
import { partName } from '../../core/formats/part-name.ts';

const WRITE_BUFFER_BYTES = 2 ** 22;
const PARTS_AT_ONCE = 2;

const FORMS: Record<string, DownloadOptions['as']> = {
  '.csv': 'csv',
  '.tsv': 'tsv',
  '.json': 'json',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
  '.parquet': 'parquet',
};

export function formFor(path: string): DownloadOptions['as'] {
  const ending = extname(path).toLowerCase();
  // Text under such a name would not open.
  if (/^\.(xlsx?|ods|gz|zst|zip|bz2|xz)$/.test(ending)) {
    const advice = 'Use .csv, which spreadsheets open, or .tsv, .json, .jsonl, .parquet or .txt.';
    throw new UserError('bad-output', `A result cannot be saved as ${ending}. ${advice}`);
  }
  return FORMS[ending] ?? 'text';
}

export const download = (
  node: Connection,
  options: DownloadOptions,
  signal?: AbortSignal,
): AsyncIterable<Buffer> => node.stream('download', { options, signal });

export const isFolder = (path: string): boolean =>
  statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;

/** Refuses, before any work is done, a place where a file could not be written. */
export function requireWritable(path: string): void {
  if (isFolder(path)) throw new UserError('bad-output', `${path} is a folder. Give a file's name.`);
  let existing = resolve(path);
  while (!existsSync(existing)) existing = dirname(existing);
  accessSync(existing, constants.W_OK);
}

/** A failed download leaves what was at `path` untouched, and no half of a file. */
export async function saveFile(
  path: string,
  bytes: AsyncIterable<Uint8Array> | Iterable<string>,
): Promise<void> {
  const write = (to: string, mode?: number): Promise<void> =>
    pipeline(bytes, createWriteStream(to, { highWaterMark: WRITE_BUFFER_BYTES, mode }));
  const existing = statSync(path, { throwIfNoEntry: false });
  // A device or a pipe cannot be replaced.
  if (existing && !existing.isFile()) return write(path);
  const target = existing ? realpathSync(path) : path;
  await mkdir(dirname(target), { recursive: true });
  const partial = join(dirname(target), `.labreduce-${crypto.randomUUID()}`);
  try {
    await write(partial, existing?.mode);
    await rename(partial, target);
  } catch (error) {
    await rm(partial, { force: true });
    throw error;
  }
}

export async function saveFiles(
  node: Connection,
  dataset: string,
  folder: string,
  signal?: AbortSignal,
): Promise<void> {
  for await (const { name, bytes } of fromFrames(download(node, { dataset, as: 'files' }, signal))) {
    const path = join(folder, name);
    if (['', '..'].includes(relative(folder, path).split(sep)[0]!))
      throw new UserError('bad-name', `The stored file "${name}" would land outside ${folder}.`);
    await saveFile(path, bytes);
  }
}

export async function saveParts(
  node: Connection,
  dataset: string,
  folder: string,
  signal?: AbortSignal,
): Promise<void> {
  const { parts } = await node.call('contents', { dataset }, signal);
  if (!parts) throw new UserError('not-a-result', "Only a job's result has parts.");
  const names = parts.chunkCounts.map((_, part) => partName(part));
  await mkdir(folder, { recursive: true });
  const waiting = names.entries();
  const saveSome = async (): Promise<void> => {
    for (const [part, name] of waiting)
      await saveFile(join(folder, name), download(node, { dataset, part }, signal));
  };
  await Promise.all(Array.from({ length: PARTS_AT_ONCE }, saveSome));
  // Parts left by a run with more reducers would read as this result's.
  const stale = (await readdir(folder)).filter((name) => /^part-\d{5}$/.test(name) && !names.includes(name));
  await Promise.all(stale.map((name) => rm(join(folder, name))));
}
