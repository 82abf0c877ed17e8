// Reads the records in a chunk's blocks, with one cursor for each format.
// Runners use this file, so it is synchronous and imports nothing heavy.
import type { Block } from '../chunk/blocks.ts';
import type { Layout } from '../chunk/chunk-index.ts';
import { CsvCursor } from '../csv/csv-cursor.ts';
import { decodeText, type Cells, type Cursor } from './cursor.ts';
import { JsonLineScanner, JsonValueScanner } from '../json/json-scanner.ts';
import { isMostlyAsciiLines, MostlyAsciiLines } from './mostly-ascii.ts';
import { LineScanner, SeparatedScanner, type Scanner } from './scanner.ts';

export { readBlocks, readBlocksAround, type Block } from '../chunk/blocks.ts';
export { decodeText, type Cursor } from './cursor.ts';

/** A record of the `files` format. */
interface WholeFile {
  name: string;
  bytes: Uint8Array;
  text(): string;
}

/** Values are strings (`lines`), row objects (`csv`), JSON values, `WholeFile`s or bytes (`binary`). */
export function recordsOf(block: Block, select?: Cells): Cursor {
  switch (block.layout.format) {
    case 'lines':
    case 'jsonl':
      if (isMostlyAsciiLines(block)) return new MostlyAsciiLines(block);
      return textScanner(decodeText(block.bytes), block.line, block.layout);
    case 'csv':
      return new CsvCursor(block, select);
    case 'binary':
      return new BinaryCursor(block);
    case 'files':
      return new FileCursor(block);
    case 'pairs':
    case 'runs':
    case 'parquet':
      throw new Error('A result has its own reader.');
  }
}

/** For `lines` and `jsonl`. */
export function textScanner(text: string, line: number, layout: Layout): Scanner & Cursor {
  if (layout.json) return new JsonValueScanner(text, line);
  if (layout.format === 'jsonl') return new JsonLineScanner(text, line);
  if (layout.recordSeparator) return new SeparatedScanner(text, line, layout.recordSeparator);
  return new LineScanner(text, line);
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
