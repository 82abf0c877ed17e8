import type { Duplex } from 'node:stream';
import { createGunzip, createInflate, createZstdDecompress } from 'node:zlib';
import { Extent, isTarPadding } from './extent.ts';

export interface Codec {
  create: (options: { chunkSize: number }) => Duplex & { bytesWritten: number };
  /** Whether tar may have padded it. */
  padded?: true;
  /** Given a file's last byte, the bytes that would complete a magic number cut short there. */
  magicAfter?: (byte: number) => Buffer | undefined;
}

const ZSTD_MAGICS = ['28b52ffd', '502a4d18'].map((hex) => Buffer.from(hex, 'hex'));

/** How a file starts, in hex. */
export const GZIP_MAGIC = /^1f8b08/;
export const ZSTD_MAGIC = /^(?:28b52ffd|5.2a4d18)/;

export const GZIP: Codec = { create: createGunzip, padded: true };
export const DEFLATE: Codec = { create: createInflate };
export const ZSTD: Codec = {
  create: createZstdDecompress,
  magicAfter(last) {
    // A skippable frame starts with any byte from 0x50 to 0x5f.
    const byte = last >> 4 === 5 ? 0x50 : last;
    const magic = ZSTD_MAGICS.find((each) => each.subarray(0, -1).includes(byte));
    return magic?.subarray(magic.indexOf(byte) + 1);
  },
};

export async function* decompress(source: AsyncIterable<Buffer>, codec: Codec): AsyncGenerator<Buffer, void> {
  const stream = codec.create({ chunkSize: 256 * 1024 });
  const extent = new Extent();
  const write = async (data: Buffer): Promise<void> => {
    const stopped = stream.destroyed || stream.bytesWritten < extent.bytes;
    if (!stopped) await new Promise((resolve) => stream.write(data, resolve));
  };
  const feeding = (async () => {
    let last = 0;
    for await (const data of source) {
      if (stream.errored) return;
      await write(data);
      extent.add(data);
      last = data.at(-1) ?? last;
    }
    // zlib reports no error for a file cut inside a magic number. If it consumes the rest of one, the file was cut.
    const rest = codec.magicAfter?.(last);
    if (rest && !stream.errored) await write(rest);
    stream.end();
  })();
  feeding.catch((error: Error) => stream.destroy(error));
  yield* stream as AsyncIterable<Buffer>;
  await feeding;
  // zlib stops without an error at anything after a whole stream.
  const { bytesWritten } = stream;
  if (bytesWritten > extent.bytes) throw new Error('unexpected end of file');
  if (bytesWritten < extent.dataBytes) throw new Error('other data follows the compressed data');
  const zeros = extent.bytes - bytesWritten;
  const isPadding = codec.padded && isTarPadding(zeros, extent.bytes);
  if (zeros > 0 && !isPadding) throw new Error('it ends in zeros');
}
