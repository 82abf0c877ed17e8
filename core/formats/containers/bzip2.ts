// oxlint-disable-next-line typescript/triple-slash-reference -- Every project that reaches this file needs them.
/// <reference path="./seek-bzip.d.ts" />
import Bunzip from 'seek-bzip';
import { isTarPadding } from './extent.ts';
import type { PackedInput } from './packed-input.ts';

const PIECE_BYTES = 256 * 1024;

/** Decodes every stream in the file. `write` must be done with its bytes when it returns. */
export async function decodeAll(input: PackedInput, write: (piece: Uint8Array) => void): Promise<void> {
  const piece = new Uint8Array(PIECE_BYTES);
  let length = 0;
  const writeByte = (byte: number): void => {
    piece[length++] = byte;
    if (length < PIECE_BYTES) return;
    write(piece);
    length = 0;
  };
  // If the library could see the end of the file, it would take a cut between two blocks for a proper end.
  const bytes = Object.assign(new Bunzip.Stream(), { readByte: () => input.byte() });
  do {
    Bunzip.decode(bytes, { writeByte });
    const zeros = input.skipZeros();
    if (zeros > 0 && input.hasMore()) throw new Error('other data follows the compressed data');
    if (zeros > 0 && !isTarPadding(zeros, input.position)) throw new Error('it ends in zeros');
  } while (input.hasMore());
  if (length > 0) write(piece.slice(0, length));
}
