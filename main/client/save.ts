import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import type { DownloadOptions } from '../../core/api/contract/calls.ts';
import type { Connection } from '../../core/api/client/connection.ts';
import { fromFrames } from '../../core/api/contract/frames.ts';
import { endingsOf, formFor, FORMS, type Form } from '../../core/api/contract/saved-forms.ts';
import { UserError } from '../../core/errors.ts';
import { partName } from '../../core/formats/export/part-name.ts';
import type { Contents } from '../../core/formats/types.ts';
import type { PartFiles, StreamingJob } from '../../core/job/streaming/types.ts';
import { StagedFiles, type Content } from './staged-files.ts';

/** Enough that some stream while others wait for the disk to sync. */
const PARTS_AT_ONCE = 4;
const MARKER = '_SUCCESS';
const ANY_PART = /^part-\d{5}(\.(gz|deflate|zst))?$/;

/** How stored files are saved under this name, of which only Parquet is converted. Undefined if they need a folder. */
export function formForStored(path: string, { files, reading, typed }: Contents): Form | undefined {
  const { ending, compression } = endingsOf(path);
  if (typed && ending in FORMS) return formFor(path);
  if (typed && files === 1 && ending !== '.tar')
    return { as: ending === '.txt' ? 'text' : 'parquet', compression };
  // Only a file that was kept whole can itself be a tar or a workbook.
  if (files === 1 && (reading.verbatim || ['files', 'binary'].includes(reading.format)))
    return { compression };
  if (ending === '.tar') return { as: 'tar', compression };
  if (ending === '.xlsx') {
    const message = "Only a job's result can be saved as .xlsx. A stored table is text, so save it as .csv.";
    throw new UserError('bad-output', message);
  }
  if (files === 1) return { compression };
  if (!compression) return undefined;
  const message = `This dataset has ${files} files. Give a folder, or a name that ends in .tar.${compression}.`;
  throw new UserError('bad-output', message);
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

/**
 * A failed download leaves what was at `path` untouched, and no half of a file. Resolves with whether the file
 * would survive a power cut, which a pipe or a device does not promise.
 */
export async function saveFile(path: string, content: Content, sync = true): Promise<boolean> {
  await using files = new StagedFiles({ sync });
  await files.write(path, content);
  return await files.commit();
}

/** A command's result is saved as its runs' files, unless the path is that of a table or a text. */
export const runsGoInFolder = (path: string): boolean =>
  isFolder(path) ||
  /[/\\]$/.test(path) ||
  (formFor(path).as === 'text' && !/\.(txt|log|out|gz|zst)$/i.test(path) && !path.startsWith('/dev/'));

/** By default it does not sync: there may be a million files, and the dataset stays on the cluster. */
export async function saveFiles(
  node: Connection,
  dataset: string,
  folder: string,
  signal?: AbortSignal,
  sync = false,
): Promise<boolean> {
  let synced = sync;
  for await (const { name, bytes } of fromFrames(download(node, { dataset, as: 'files' }, signal))) {
    const path = join(folder, name);
    if (['', '..'].includes(relative(folder, path).split(sep)[0]!))
      throw new UserError('bad-name', `The stored file "${name}" would land outside ${folder}.`);
    synced = (await saveFile(path, bytes, sync)) && synced;
  }
  return synced;
}

/** How to write the part files. Only a Streaming job sets options for them. */
async function partFilesOf(node: Connection, dataset: string, signal?: AbortSignal): Promise<PartFiles> {
  const { job, isJobForgotten } = await node.call('dataset', { dataset }, signal);
  const program = job === null || isJobForgotten ? null : await node.call('jobProgram', { id: job }, signal);
  if (program?.language !== 'streaming') return { unmarked: true };
  return (JSON.parse(program.code) as StreamingJob).partFiles ?? {};
}

/** An earlier run's parts stay until all the new ones are whole. Resolves as `saveFile` does. */
export async function saveParts(
  node: Connection,
  dataset: string,
  folder: string,
  signal?: AbortSignal,
): Promise<boolean> {
  const { parts } = await node.call('contents', { dataset }, signal);
  if (!parts) throw new UserError('not-a-result', "Only a job's result has parts.");
  const { compression, lazy, unmarked } = await partFilesOf(node, dataset, signal);
  const nameOf = (part: number): string => partName(part) + (compression ? `.${compression}` : '');
  const wanted = parts.chunkCounts.flatMap((count, part) => (lazy && count === 0 ? [] : [part]));

  await using files = new StagedFiles({ sync: true });
  await files.makeFolder(folder);
  const failed = new AbortController();
  const stopped = AbortSignal.any(signal ? [failed.signal, signal] : [failed.signal]);
  const waiting = wanted.values();
  const saveSome = async (): Promise<void> => {
    for (const part of waiting) {
      await files.write(join(folder, nameOf(part)), download(node, { dataset, part, compression }, stopped));
    }
  };
  const failures: unknown[] = [];
  const stopAll = (error: unknown): void => {
    failures.push(error);
    failed.abort();
  };
  // Wait for every download, even after a failure, so that none leaves a temporary file behind.
  await Promise.all(Array.from({ length: PARTS_AT_ONCE }, () => saveSome().catch(stopAll)));
  if (failures.length > 0) throw failures[0];

  // _SUCCESS says that the folder is complete, so it is removed before the parts change and written last.
  await rm(join(folder, MARKER), { force: true });
  const synced = await files.commit();
  // Parts left by a run with more reducers would read as this result's.
  const names = new Set(wanted.map(nameOf));
  const stale = (await readdir(folder)).filter((name) => ANY_PART.test(name) && !names.has(name));
  await Promise.all(stale.map((name) => rm(join(folder, name))));
  if (!unmarked) await files.write(join(folder, MARKER), []).then(() => files.commit());
  return synced;
}
