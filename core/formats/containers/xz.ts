import xz from 'xz-decompress';
import { Extent, TAR_RECORD_BYTES } from './extent.ts';
import type { PackedInput } from './packed-input.ts';

/** By XZ Embedded's `xz_ret`, which is all that the library's errors give. */
const FAULTS: Record<string, string> = {
  4: 'its dictionary is over 64 MB; unpack it first',
  5: 'other data follows the compressed data',
  6: 'it uses a filter or a SHA-256 check; unpack it first',
  7: 'its data fails a check',
  8: 'unexpected end of file',
};

/** Decodes every stream in the file. */
export async function decodeAll(input: PackedInput, write: (piece: Uint8Array) => void): Promise<void> {
  const extent = new Extent();
  const packed = new ReadableStream<Uint8Array>({
    pull(controller) {
      if (!input.hasMore()) return controller.close();
      const data = input.bytesAtHand();
      extent.add(data);
      controller.enqueue(data);
    },
  });
  try {
    for await (const piece of new xz.XzReadableStream(packed)) if (piece.length > 0) write(piece);
  } catch (error) {
    const fault = FAULTS[/error code (\d+)/.exec(String(error))?.[1] ?? ''];
    throw fault ? new Error(fault, { cause: error }) : error;
  }
  // The format allows any amount of padding, but much of it is what an unfinished download leaves.
  if (extent.bytes - extent.dataBytes >= TAR_RECORD_BYTES) throw new Error('it ends in zeros');
}
