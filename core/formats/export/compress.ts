import { pipeline, Readable, type Transform } from 'node:stream';
import { constants, createDeflate, createDeflateRaw, createGzip, createZstdCompress } from 'node:zlib';

/** Each step is a trip to zlib's threads, so the default of 16 KB is slow. */
const chunkSize = 256 * 1024;

/** By file extension. */
const COMPRESSORS = {
  gz: () => createGzip({ chunkSize }),
  deflate: () => createDeflate({ chunkSize }),
  // The zstd command writes a checksum too. Without one, damage can go unnoticed.
  zst: () => createZstdCompress({ chunkSize, params: { [constants.ZSTD_c_checksumFlag]: 1 } }),
  /** One entry's data. XML repeats itself so much that a quick level does nearly as well as the default. */
  zip: () => createDeflateRaw({ chunkSize, level: 3 }),
} satisfies Record<string, () => Transform>;

export async function* compress(
  bytes: AsyncIterable<Uint8Array>,
  kind: keyof typeof COMPRESSORS,
): AsyncGenerator<Buffer, void> {
  // A failure destroys the compressor, and so reaches whoever reads it.
  yield* pipeline(Readable.from(bytes, { highWaterMark: 1 }), COMPRESSORS[kind](), () => {});
}
