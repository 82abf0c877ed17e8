// The chunk file: data, then a footer with a record index and checksums. This folder writes and reads it.
// Runners use this file, so it is synchronous and imports nothing heavy.
import { createHash, randomUUID } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { crc32 } from './checksum.ts';
import { UserError } from '../../errors.ts';
import {
  CHECKED_BLOCK_BYTES,
  CHUNK_MAGIC,
  CHUNK_VERSION,
  ChunkIndexer,
  PARQUET_MAGIC,
  PARQUET_TRAILER_BYTES,
  parquetFooterBytes,
  TRAILER_BYTES,
  type Footer,
} from './chunk-index.ts';
import type { SealedChunk } from '../types.ts';

const VERIFY_BYTES = 2 ** 20;

/**
 * Call `beginSegment`, then `addRecord(length)` for each record and `write` with their bytes, in large
 * pieces. Disposing of a writer that was not sealed deletes its file.
 */
export class ChunkWriter extends ChunkIndexer implements Disposable {
  readonly #path: string;
  #descriptor: number | undefined;

  constructor(folder: string, salt?: string) {
    super(salt);
    this.#path = join(folder, `${randomUUID()}.chunk`);
    this.#descriptor = openSync(this.#path, 'wx');
  }

  write(data: Uint8Array): void {
    this.digest(data);
    writeFileSync(this.#descriptor!, data);
  }

  seal(parquetFooter?: Buffer): SealedChunk {
    const { ending, chunk } = this.finish(parquetFooter);
    writeFileSync(this.#descriptor!, ending);
    closeSync(this.#descriptor!);
    this.#descriptor = undefined;
    return { ...chunk, path: this.#path };
  }

  [Symbol.dispose](): void {
    if (this.#descriptor === undefined) return;
    closeSync(this.#descriptor);
    this.#descriptor = undefined;
    rmSync(this.#path, { force: true });
  }
}

/** An open chunk. Whatever fails its checksum throws the code `chunk-corrupt`, with `detail.path`. */
export class ChunkFile implements Disposable {
  readonly footer: Footer;
  /** The data's size, without the footer. */
  readonly bytes: number;
  /** With its trailer. Only a typed table's chunk has one. */
  readonly parquetFooter: Buffer | undefined;
  readonly #path: string;
  readonly #descriptor: number;

  constructor(path: string) {
    this.#path = path;
    this.#descriptor = openSync(path, 'r');
    try {
      [this.footer, this.bytes, this.parquetFooter] = this.#readFooter();
    } catch (error) {
      closeSync(this.#descriptor);
      throw error;
    }
  }

  /** Verified data. `into` is used if it has room for the range and a checked block on either side. */
  read(start: number, end: number, into?: Buffer): Buffer {
    const from = start - (start % CHECKED_BLOCK_BYTES);
    const to = Math.min(this.bytes, Math.ceil(end / CHECKED_BLOCK_BYTES) * CHECKED_BLOCK_BYTES);
    const data = this.#readExactly(from, to - from, into);
    for (let at = 0; at < data.length; at += CHECKED_BLOCK_BYTES) {
      const expected = this.footer.checksums[(from + at) / CHECKED_BLOCK_BYTES];
      if (crc32(data.subarray(at, at + CHECKED_BLOCK_BYTES)) !== expected) throw this.#corrupt();
    }
    return data.subarray(start - from, end - from);
  }

  segmentEnd(index: number): number {
    return this.footer.segments[index + 1]?.start ?? this.bytes;
  }

  [Symbol.dispose](): void {
    closeSync(this.#descriptor);
  }

  #readFooter(): [Footer, number, Buffer | undefined] {
    const { size } = fstatSync(this.#descriptor);
    const parquetFooter = this.#readParquetFooter(size);
    const trailerStart = size - (parquetFooter?.length ?? 0) - TRAILER_BYTES;
    if (trailerStart < 0) throw this.#corrupt();
    const trailer = this.#readExactly(trailerStart, TRAILER_BYTES);
    const length = trailer.readUInt32LE(0);
    if (trailer.toString('latin1', 12) !== CHUNK_MAGIC || length > trailerStart) throw this.#corrupt();
    const checked = this.#readExactly(trailerStart - length, length + 8);
    if (crc32(checked) !== trailer.readUInt32LE(8)) throw this.#corrupt();
    if (trailer.readUInt32LE(4) > CHUNK_VERSION) {
      throw new UserError(
        'chunk-too-new',
        'A newer LabReduce stored this data. Update LabReduce on this PC.',
      );
    }
    const footer = JSON.parse(checked.toString('utf8', 0, length)) as Footer;
    if (footer.parquetChecksum !== (parquetFooter && crc32(parquetFooter))) throw this.#corrupt();
    return [footer, trailerStart - length, parquetFooter];
  }

  #readParquetFooter(size: number): Buffer | undefined {
    if (size < TRAILER_BYTES) throw this.#corrupt();
    const trailer = this.#readExactly(size - PARQUET_TRAILER_BYTES, PARQUET_TRAILER_BYTES);
    if (trailer.toString('latin1', 4) !== PARQUET_MAGIC) return undefined;
    const length = parquetFooterBytes(trailer);
    if (length > size) throw this.#corrupt();
    return this.#readExactly(size - length, length);
  }

  #readExactly(position: number, length: number, into?: Buffer): Buffer {
    const data = into && into.length >= length ? into.subarray(0, length) : Buffer.allocUnsafeSlow(length);
    for (let filled = 0; filled < length;) {
      const count = readSync(this.#descriptor, data, filled, length - filled, position + filled);
      if (count === 0) throw this.#corrupt();
      filled += count;
    }
    return data;
  }

  #corrupt(): UserError {
    const path = this.#path;
    return new UserError('chunk-corrupt', `This PC's copy of chunk ${basename(path)} is damaged.`, { path });
  }
}

/** A chunk that holds one value, such as a job's program. */
export function writeBlob(folder: string, bytes: Uint8Array): SealedChunk {
  using writer = new ChunkWriter(folder);
  writer.beginSegment('', { format: 'files' });
  writer.addRecord(bytes.length);
  writer.write(bytes);
  return writer.seal();
}

export function readBlob(path: string): Buffer {
  using chunk = new ChunkFile(path);
  return chunk.read(0, chunk.bytes);
}

/**
 * Whether the whole file still has the SHA-256 `id`. Rejects if the file cannot be read.
 * With `copyPath`, the very bytes that were hashed are written to a new file.
 */
export async function verifyChunkFile(path: string, id: string, copyPath?: string): Promise<boolean> {
  const hash = createHash('sha256');
  await using file = await open(path);
  await using copy = copyPath === undefined ? undefined : await open(copyPath, 'wx');
  // One buffer, since a new one for each read makes V8 collect the node's whole heap again and again.
  const buffer = Buffer.allocUnsafeSlow(VERIFY_BYTES);
  for (let left = (await file.stat()).size; left > 0;) {
    const { bytesRead } = await file.read(buffer);
    if (bytesRead === 0) break;
    const block = buffer.subarray(0, bytesRead);
    hash.update(block);
    await copy?.writeFile(block);
    left -= bytesRead;
  }
  return hash.digest('hex') === id;
}
