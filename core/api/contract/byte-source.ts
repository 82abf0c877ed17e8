// Reads an upload's body in pieces of the reader's choosing.
import { UserError } from '../../errors.ts';

const LINE_FEED = 10;

export const malformed = (): UserError =>
  new UserError('bad-upload', 'The transfer was cut short or malformed. Try again.');

export class ByteSource {
  readonly #blocks: AsyncIterator<Uint8Array>;
  #rest: Uint8Array = new Uint8Array();

  constructor(blocks: AsyncIterable<Uint8Array>) {
    this.#blocks = blocks[Symbol.asyncIterator]();
  }

  async hasMore(): Promise<boolean> {
    while (this.#rest.length === 0) {
      const next = await this.#blocks.next();
      if (next.done) return false;
      this.#rest = next.value;
    }
    return true;
  }

  async upTo(count: number): Promise<Uint8Array> {
    if (!(await this.hasMore())) throw malformed();
    const block = this.#rest.subarray(0, count);
    this.#rest = this.#rest.subarray(block.length);
    return block;
  }

  async exactly(count: number): Promise<Buffer> {
    const whole = Buffer.allocUnsafe(count);
    for (let filled = 0; filled < count;) {
      const block = await this.upTo(count - filled);
      whole.set(block, filled);
      filled += block.length;
    }
    return whole;
  }

  /** Without its CRLF. */
  async line(bytesMax: number): Promise<string> {
    let text = '';
    while (!text.endsWith('\r\n')) {
      if (text.length > bytesMax || !(await this.hasMore())) throw malformed();
      const block = await this.upTo(this.#rest.indexOf(LINE_FEED) + 1 || this.#rest.length);
      text += Buffer.from(block).toString('latin1');
    }
    return text.slice(0, -2);
  }
}
