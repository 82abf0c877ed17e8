// Streams a workbook's zip. fflate lays it out, and zlib compresses, because it does so off the node's main thread.
import { crc32 } from 'node:zlib';
import { Zip, type ZipInputFile } from 'fflate';
import { UserError } from '../../errors.ts';
import { compress } from './compress.ts';

/** fflate writes sizes and offsets in 32 bits, and would let them wrap. */
const ZIP_BYTES_MAX = 2 ** 32 - 1;
const DEFLATED = 8;

export type ZipEntry = [name: string, bytes: Iterable<Uint8Array> | AsyncIterable<Uint8Array>];

export async function* writeZip(
  entries: ZipEntry[],
  bytesMax = ZIP_BYTES_MAX,
): AsyncGenerator<Uint8Array, void> {
  const requireFits = (bytes: number): void => {
    if (bytes < bytesMax) return;
    const message = 'This result is too large for a workbook. Save it as .csv or .parquet.';
    throw new UserError('result-too-large', message);
  };
  const ready: Uint8Array[] = [];
  let written = 0;
  const zip = new Zip((error, block) => {
    if (error) throw error;
    requireFits((written += block.length));
    ready.push(block);
  });
  for (const [filename, bytes] of entries) {
    // With a fixed date, one result always gives the same file.
    const file: ZipInputFile = { filename, size: 0, crc: 0, compression: DEFLATED, mtime: new Date(2000, 0) };
    async function* counted(): AsyncGenerator<Uint8Array, void> {
      for await (const block of bytes) {
        requireFits((file.size += block.length));
        file.crc = crc32(block, file.crc);
        yield block;
      }
    }
    zip.add(file);
    for await (const block of compress(counted(), 'zip')) {
      file.ondata!(null, block as Buffer<ArrayBuffer>, false);
      yield* ready.splice(0);
    }
    file.ondata!(null, new Uint8Array(), true);
  }
  zip.end();
  yield* ready;
}
