/** A compressed file, for a decoder that pulls its bytes. Reading past its end is an error. */
export class PackedInput {
  readonly #read: () => Uint8Array | null;
  #data: Buffer = Buffer.alloc(0);
  #at = 0;
  #bytesRead = 0;

  /** `read` gives null at the end of the file. */
  constructor(read: () => Uint8Array | null) {
    this.#read = read;
  }

  get position(): number {
    return this.#bytesRead - this.#data.length + this.#at;
  }

  hasMore(): boolean {
    while (this.#at === this.#data.length) {
      const data = this.#read();
      if (!data) return false;
      this.#data = Buffer.from(data.buffer, data.byteOffset, data.length);
      this.#at = 0;
      this.#bytesRead += data.length;
    }
    return true;
  }

  byte(): number {
    if (!this.hasMore()) throw new Error('unexpected end of file');
    return this.#data[this.#at++]!;
  }

  /** Takes all that has been fetched and not yet read. */
  bytesAtHand(): Buffer {
    const rest = this.#data.subarray(this.#at);
    this.#at = this.#data.length;
    return rest;
  }

  /** Returns how many there were. */
  skipZeros(): number {
    const start = this.position;
    while (this.hasMore() && this.#data[this.#at] === 0) this.#at++;
    return this.position - start;
  }
}
