// Rows between stages. A task's output is one file, in which each partition is a Parquet file and its checksum.
import { hash } from 'node:crypto';
import { closeSync, openSync, readSync, rmSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { RunLostError } from '../../engine/errors.ts';
import type { Run, TaskResult } from '../../engine/types.ts';
import { crc32 } from '../../formats/chunk/checksum.ts';

const CHECKSUM_BYTES = 4;
const buffer = Buffer.allocUnsafe(2 ** 20);

/** Gives the bytes' checksum, and appends them to `target`. */
function copy({ path, offset, bytes }: Run, target: number): number {
  using stack = new DisposableStack();
  const source = stack.adopt(openSync(path, 'r'), closeSync);
  let checksum = 0;
  for (let done = 0; done < bytes;) {
    const piece = buffer.subarray(
      0,
      readSync(source, buffer, 0, Math.min(buffer.length, bytes - done), offset + done),
    );
    if (piece.length === 0) break;
    checksum = crc32(piece, checksum);
    for (let written = 0; written < piece.length;) written += writeSync(target, piece, written);
    done += piece.length;
  }
  return checksum;
}

/** `files` has each partition's Parquet file, if it has rows. They are deleted. */
export function packOutput(
  folder: string,
  files: (string | undefined)[],
): Omit<Extract<TaskResult, { kind: 'map-output' }>, 'tally'> {
  using stack = new DisposableStack();
  const path = join(folder, 'output');
  const target = stack.adopt(openSync(path, 'wx'), closeSync);
  const [offsets, checksums] = [[0], Buffer.alloc(CHECKSUM_BYTES * files.length)];
  for (const [partition, file] of files.entries()) {
    const bytes = file ? statSync(file).size : 0;
    offsets.push(offsets.at(-1)! + (file ? bytes + CHECKSUM_BYTES : 0));
    if (!file) continue;
    checksums.writeUInt32LE(copy({ path: file, offset: 0, bytes }, target), CHECKSUM_BYTES * partition);
    writeSync(target, checksums, CHECKSUM_BYTES * partition, CHECKSUM_BYTES);
    rmSync(file);
  }
  return {
    kind: 'map-output',
    path,
    offsets,
    digest: hash('sha256', `${offsets.join()} ${checksums.toString('hex')}`),
  };
}

/** Copies each run that has rows to a file of its own, for DuckDB to read. Gives the files of each read, in order. */
export function unpackRuns(folder: string, reads: Run[][]): string[][] {
  let count = 0;
  const unpack = (run: Run): string[] => {
    const index = count++;
    if (run.bytes === 0) return [];
    using stack = new DisposableStack();
    const path = join(folder, `run-${index}.parquet`);
    const [bytes, stored] = [run.bytes - CHECKSUM_BYTES, Buffer.alloc(CHECKSUM_BYTES)];
    try {
      readSync(
        stack.adopt(openSync(run.path, 'r'), closeSync),
        stored,
        0,
        CHECKSUM_BYTES,
        run.offset + bytes,
      );
    } catch (cause) {
      throw new RunLostError(index, { cause });
    }
    if (copy({ ...run, bytes }, stack.adopt(openSync(path, 'wx'), closeSync)) !== stored.readUInt32LE())
      throw new RunLostError(index);
    return [path];
  };
  return reads.map((runs) => runs.flatMap(unpack));
}
