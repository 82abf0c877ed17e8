const HEADER_BYTES = 4;

export function frameHeader(length: number): Uint8Array {
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32BE(length);
  return header;
}

/** Splits a stream into length-prefixed frames. It holds only what has arrived, whatever a header promises. */
export class FrameReader {
  readonly #bytesMax: number;
  #pieces: Uint8Array[] = [];
  #held = 0;
  /** Of the frame being read, once its header is in. */
  #length: number | undefined;

  constructor(bytesMax: number) {
    this.#bytesMax = bytesMax;
  }

  /** Each frame owns its buffer. Throws on a frame that is too long. */
  *read(bytes: Uint8Array): Generator<Uint8Array<ArrayBuffer>> {
    for (let rest = bytes; ;) {
      const wanted = this.#length ?? HEADER_BYTES;
      const piece = rest.subarray(0, wanted - this.#held);
      rest = rest.subarray(piece.length);
      if (piece.length > 0) this.#pieces.push(piece);
      this.#held += piece.length;
      if (this.#held < wanted) return;
      const whole = this.#take();
      if (this.#length !== undefined) {
        this.#length = undefined;
        yield whole;
        continue;
      }
      this.#length = new DataView(whole.buffer).getUint32(0);
      if (this.#length > this.#bytesMax) throw new RangeError(`a frame of ${this.#length} bytes is too long`);
    }
  }

  #take(): Uint8Array<ArrayBuffer> {
    const whole = new Uint8Array(this.#held);
    let at = 0;
    for (const piece of this.#pieces) {
      whole.set(piece, at);
      at += piece.length;
    }
    this.#pieces = [];
    this.#held = 0;
    return whole;
  }
}
