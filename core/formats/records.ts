// The record readers. Runners use this, so it is synchronous and imports nothing heavy.
import type { Block } from './blocks.ts';
import { decodeText, type Cursor, type Selection } from './cursor.ts';
import { parseJson } from './json.ts';
import { LineEnds } from './line-ends.ts';

export { readBlocks, readBlocksAround, type Block } from './blocks.ts';
export { decodeText, type Cursor, type Selection } from './cursor.ts';

/** A record of the `files` format. */
export interface WholeFile {
  name: string;
  bytes: Uint8Array;
  text(): string;
}

/** Values are strings (`lines`), row objects (`csv`), JSON values, `WholeFile`s or bytes (`binary`). */
export function recordsOf(block: Block, _selection: Selection = {}): Cursor {
  switch (block.layout.format) {
    case 'lines':
      return new LineCursor(block);
    case 'jsonl':
      return new JsonCursor(block);
    case 'binary':
      return new BinaryCursor(block);
    case 'files':
      return new FileCursor(block);
    default:
      throw new Error(`There is no reader for ${block.layout.format} here.`);
  }
}

class LineCursor implements Cursor {
  line: number;
  readonly #text: string;
  readonly #ends: LineEnds;
  #start = 0;
  #end = 0;
  #next = 0;

  constructor({ bytes, line, layout }: Block) {
    this.line = line - 1;
    this.#text = decodeText(bytes);
    this.#ends = new LineEnds(this.#text, layout.recordSeparator);
  }

  next(): boolean {
    if (this.#next >= this.#text.length) return false;
    this.#start = this.#next;
    this.#end = this.#ends.find(this.#start);
    this.#next = this.#ends.after(this.#end);
    this.line++;
    return true;
  }

  value(): unknown {
    return this.text();
  }

  text(): string {
    return this.#text.slice(this.#start, this.#end);
  }
}

class JsonCursor extends LineCursor {
  override next(): boolean {
    while (super.next()) if (/[^ \t]/.test(this.text())) return true;
    return false;
  }

  override value(): unknown {
    return parseJson(this.text());
  }
}

class BinaryCursor implements Cursor<Uint8Array> {
  line: number;
  readonly #bytes: Uint8Array;
  readonly #length: number;
  #end = 0;

  constructor({ bytes, line, layout }: Block) {
    this.line = line - 1;
    // A copy, because a job may keep a record after the block's buffer is reused.
    this.#bytes = new Uint8Array(bytes);
    this.#length = layout.recordBytes ?? bytes.length;
  }

  next(): boolean {
    if (this.#end >= this.#bytes.length) return false;
    this.#end += this.#length;
    this.line++;
    return true;
  }

  value(): Uint8Array {
    return this.#bytes.subarray(this.#end - this.#length, this.#end);
  }

  text(): string {
    return Buffer.from(this.value()).toString('hex');
  }
}

class FileCursor implements Cursor<WholeFile> {
  line = 0;
  readonly #block: Block;

  constructor(block: Block) {
    this.#block = block;
  }

  next(): boolean {
    return this.line++ === 0;
  }

  value(): WholeFile {
    const bytes = new Uint8Array(this.#block.bytes);
    return { name: this.#block.file, bytes, text: () => new TextDecoder().decode(bytes) };
  }

  text(): string {
    return this.#block.file;
  }
}
