// A file that was stored byte for byte, or a program's output, may be compressed already.
import { decompress, GZIP, GZIP_MAGIC, ZSTD, ZSTD_MAGIC } from '../../../formats/containers/decompress.ts';
import { compress } from '../../../formats/export/compress.ts';
import { withDamageErrors } from '../../../formats/import/damage.ts';
import { Source } from '../../../formats/import/source.ts';
import type { Compression } from '../../../job/streaming/types.ts';

const PACKINGS = [
  { compression: 'gz', magic: GZIP_MAGIC, codec: GZIP },
  { compression: 'zst', magic: ZSTD_MAGIC, codec: ZSTD },
];

/** Gives one layer of the wanted compression. `name` is for the message about a damaged file. */
export async function* compressOnce(
  bytes: AsyncIterable<Uint8Array>,
  wanted: Compression,
  name: string,
): AsyncGenerator<Uint8Array, void> {
  using source = new Source(bytes);
  const start = (await source.peek(4)).toString('hex');
  const packing = PACKINGS.find(({ magic }) => magic.test(start));
  if (packing?.compression === wanted) return yield* source;
  yield* compress(
    packing ? withDamageErrors(decompress(source, packing.codec), { name, source }) : source,
    wanted,
  );
}
