// Plain lines for Python, cut from their blocks as bytes. Making a string of each took as long as a quick map does.
import { Bytes } from '../../engine/codec/bytes.ts';
import { shorten, type RecordName } from '../../engine/errors.ts';
import type { InputReader } from '../../engine/task/input.ts';
import { BATCH_CHARACTERS_MAX, type Batches, type BatchSizer } from './python-batches.ts';

const LF = 10;
const CR = 13;

/** For a task in which every record runs, since it asks no guard. */
export class LineBatches implements Batches {
  readonly #input: InputReader;
  readonly #sizer: BatchSizer;
  readonly #batch = new Bytes();
  #first = { file: '', line: 0 };
  /** What is left of the current block, with an LF after every line. */
  #rest = { file: '', line: 0, records: 0, bytes: Buffer.alloc(0) as Buffer };

  constructor(input: InputReader, sizer: BatchSizer) {
    this.#input = input;
    this.#sizer = sizer;
  }

  next(): Uint8Array {
    if (!this.#fill()) return Buffer.from('null');
    const batch = this.#batch;
    const { file, line } = this.#rest;
    this.#first = { file, line };
    batch.length = 0;
    batch.append(Buffer.from(`${JSON.stringify([file, line, null])}\n`));
    const size = this.#sizer.nextSize();
    let count = this.#take(size);
    while (batch.length < BATCH_CHARACTERS_MAX && this.#fill()) {
      const rest = this.#rest;
      if (rest.file !== file || rest.line !== line + count || count + rest.records > size) break;
      count += this.#take(rest.records);
    }
    return batch.buffer.subarray(0, --batch.length);
  }

  name(number = 0): RecordName {
    const { file, line } = this.#first;
    const text = this.#batch.readText(0, this.#batch.length).split('\n', number + 2)[number + 1]!;
    return { file, line: line + number, text: shorten(text) };
  }

  /** False at the input's end. */
  #fill(): boolean {
    while (this.#rest.records === 0) {
      const block = this.#input.takeBlock();
      if (!block) return false;
      this.#rest = { ...block, bytes: withPlainEnds(block.bytes) };
    }
    return true;
  }

  /** Moves up to `most` lines into the batch, and returns how many. */
  #take(most: number): number {
    const rest = this.#rest;
    const count = Math.min(most, rest.records);
    let end = count === rest.records ? rest.bytes.length : 0;
    for (let found = 0; found < count && end < rest.bytes.length; found++)
      end = rest.bytes.indexOf(LF, end) + 1;
    this.#batch.append(rest.bytes.subarray(0, end));
    rest.bytes = rest.bytes.subarray(end);
    rest.records -= count;
    rest.line += count;
    return count;
  }

  get fraction(): number {
    return this.#input.fractionBefore(this.#rest.records);
  }
}

function withPlainEnds(bytes: Buffer): Buffer {
  if (bytes.at(-1) === LF && !bytes.includes(CR)) return bytes;
  const text = bytes.toString('latin1').replaceAll(/\r\n?/g, '\n');
  return Buffer.from(text.endsWith('\n') ? text : `${text}\n`, 'latin1');
}
