import { randomUUID } from 'node:crypto';
import { open, rm, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { isDiskFull } from '../../disk-full.ts';
import { UserError } from '../../errors.ts';
import type { Converter } from '../containers/converter.ts';
import type { ParquetReader } from '../typed/parquet-survey.ts';

const SPOOL_WRITE_BYTES = 2 ** 20;

/** Where an import keeps its files until storage takes them. */
export interface Workspace {
  folder: string;
  /** How much more may be written there. */
  freeBytes: () => number | Promise<number>;
  signal: AbortSignal;
  /** For a preview or a trial: no more is read once this much is in whole records. */
  enoughBytes?: number;
}

export interface ImportWorkspace extends Workspace {
  converter: Converter;
  /** Without it, as in a job that was exported to Hadoop, Parquet becomes JSON. */
  parquetReader?: ParquetReader;
}

/** A file that stops growing when the disk has no room for it, and is deleted unless it is kept. */
export class ScratchFile implements AsyncDisposable {
  readonly path: string;
  readonly #workspace: Workspace;
  #handle: FileHandle | undefined;
  #kept = false;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.path = join(workspace.folder, `${randomUUID()}.import`);
  }

  /** `name` is the user's file that the data comes from. */
  async append(parts: Buffer[], name: string): Promise<void> {
    this.#workspace.signal.throwIfAborted();
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    if ((await this.#workspace.freeBytes()) < length) throw diskFull(name);
    try {
      this.#handle ??= await open(this.path, 'wx');
      const { bytesWritten } = await this.#handle.writev(parts);
      // A write that stops short reports no error until it is tried again.
      if (bytesWritten < length) await this.#handle.writeFile(Buffer.concat(parts).subarray(bytesWritten));
    } catch (error) {
      throw isDiskFull(error) ? diskFull(name) : error;
    }
  }

  async keep(): Promise<void> {
    await this.#handle?.close();
    this.#kept = true;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#kept) return;
    await this.#handle?.close();
    await rm(this.path, { force: true });
  }
}

function diskFull(name: string): UserError {
  return new UserError(
    'import-no-room',
    `Storing ${name} would leave this PC less free space than its freeFloor setting, so nothing was stored. ` +
      'Free some space and try again. A compressed file needs room for all that it expands to.',
    { file: name },
  );
}

/** Copies a stream to disk, for formats whose index is at their end. */
export async function spool(
  name: string,
  bytes: AsyncIterable<Buffer>,
  workspace: Workspace,
): Promise<ScratchFile> {
  const file = new ScratchFile(workspace);
  try {
    await file.append([], name);
    let [parts, length]: [Buffer[], number] = [[], 0];
    for await (const data of bytes) {
      parts.push(data);
      if ((length += data.length) < SPOOL_WRITE_BYTES) continue;
      await file.append(parts, name);
      [parts, length] = [[], 0];
    }
    if (length > 0) await file.append(parts, name);
    return file;
  } catch (error) {
    await file[Symbol.asyncDispose]();
    throw error;
  }
}
