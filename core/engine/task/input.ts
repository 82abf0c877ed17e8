import { ChunkFile } from '../../formats/chunk/chunk-file.ts';
import {
  readBlocks,
  readBlocksAround,
  recordsOf,
  type Block,
  type Cursor,
} from '../../formats/records/records.ts';
import type { Piece } from '../../formats/types.ts';
import type { InputOptions } from '../../job/index.ts';
import { shorten, type RecordName } from '../errors.ts';
import { PairReader } from '../codec/pairs.ts';
import { lineOpener } from './copied-lines.ts';
import { Vocabulary } from '../combine/vocabulary.ts';
import { WordCursor } from '../combine/words.ts';

const SAMPLE_PLACES_MAX = 16;
const SAMPLE_RECORDS_PER_PLACE_MAX = 16;
/** A slow map must not take as long to sample as to run. */
const SAMPLE_SHARE_MAX = 1 / 4;

const NO_RECORDS: Cursor = { next: () => false, value: () => undefined, text: () => '', line: 0 };

/** The records of one piece of a chunk, as a job's `input` asks for them. */
export class InputReader implements Cursor, Disposable {
  /** Stands at the current record. */
  cursor = NO_RECORDS;
  file = '';
  /** Counts the records in the blocks so far, whether or not the job sees their records. With `words`, a record is a line. */
  records = 0;
  bytes = 0;
  /** Every line of every block is a record, as it is written. */
  readonly isPlainLines: boolean;
  readonly #chunk: ChunkFile;
  readonly #blocks: Iterator<Block, void>;
  readonly #openCursor: (block: Block) => Cursor;
  readonly #recordsExpected: number;
  #block: Block | undefined;

  constructor(
    path: string,
    piece: Piece,
    options: InputOptions,
    { sample, vocabulary, fields }: { sample?: boolean; vocabulary?: Vocabulary; fields?: string[] } = {},
  ) {
    const chunk = (this.#chunk = new ChunkFile(path));
    const open = cursorOpener(options, vocabulary, fields);
    this.isPlainLines =
      options.format === 'lines' &&
      !options.contains &&
      !sample &&
      chunk.footer.layouts.every(({ format, recordSeparator }) => format === 'lines' && !recordSeparator);
    this.#recordsExpected = Math.max(1, chunk.footer.records / piece.count);
    const sampled = Math.ceil(this.#recordsExpected * SAMPLE_SHARE_MAX);
    const places = Math.min(SAMPLE_PLACES_MAX, sampled);
    const perPlace = Math.min(SAMPLE_RECORDS_PER_PLACE_MAX, Math.floor(sampled / places));
    this.#blocks = sample ? sampleBlocks(chunk, piece, places) : readBlocks(chunk, piece);
    this.#openCursor = sample ? (block) => firstRecords(open(block), perPlace) : open;
  }

  get line(): number {
    return this.cursor.line;
  }

  get fraction(): number {
    const block = this.#block;
    if (!block) return 0;
    return this.fractionBefore(Math.max(0, block.records - Math.max(0, this.line - block.line)));
  }

  fractionBefore(leftInBlock: number): number {
    return Math.min(1, (this.records - leftInBlock) / this.#recordsExpected);
  }

  /** Gives the next block, for a caller that finds its records without a cursor. */
  takeBlock(): Block | undefined {
    const block = this.#blocks.next().value;
    if (!block) return undefined;
    this.#block = block;
    this.file = block.file;
    this.records += block.records;
    this.bytes += block.bytes.length;
    return block;
  }

  /** Replaces `cursor` with one that stands before the next block's first record. */
  nextBlock(): boolean {
    const block = this.takeBlock();
    if (block) this.cursor = this.#openCursor(block);
    return block !== undefined;
  }

  next(): boolean {
    while (!this.cursor.next()) if (!this.nextBlock()) return false;
    return true;
  }

  value(): unknown {
    return this.cursor.value();
  }

  text(): string {
    return this.cursor.text();
  }

  name(): RecordName {
    return { file: this.file, line: this.line, text: shorten(this.text()) };
  }

  [Symbol.dispose](): void {
    this.#chunk[Symbol.dispose]();
  }
}

function cursorOpener(
  { format, contains, select }: InputOptions,
  vocabulary: Vocabulary | undefined,
  fields: string[] | undefined,
): (block: Block) => Cursor {
  if (format === 'words' || format === 'pairs') {
    const reader =
      format === 'words' ? new WordCursor(vocabulary ?? new Vocabulary()) : new PairReader(false);
    return (block) => reader.load(block);
  }
  if (contains) {
    const needle = Buffer.from(contains);
    return (block) => new LinesHolding(block, contains, needle);
  }
  return format === 'lines' ? lineOpener() : (block) => recordsOf(block, select ?? fields);
}

/** Most blocks do not hold a rare text at all, and are never decoded. */
class LinesHolding implements Cursor {
  readonly #lines: Cursor;
  readonly #text: string;

  constructor(block: Block, text: string, needle: Buffer) {
    this.#lines = block.bytes.includes(needle) ? recordsOf(block) : NO_RECORDS;
    this.#text = text;
  }

  get line(): number {
    return this.#lines.line;
  }

  next(): boolean {
    while (this.#lines.next()) if (this.text().includes(this.#text)) return true;
    return false;
  }

  value(): string {
    return this.text();
  }

  text(): string {
    return this.#lines.text();
  }
}

/** A sample looks all over its split's chunk, so that input that is already sorted is divided evenly too. */
function* sampleBlocks(chunk: ChunkFile, { index, count }: Piece, places: number): Generator<Block, void> {
  for (let place = 0; place < places; place++) {
    const from = Math.floor((chunk.footer.records * (place + index / count)) / places);
    yield* readBlocksAround(chunk, { from, to: from + 1 });
  }
}

function firstRecords(cursor: Cursor, count: number): Cursor {
  let left = count;
  return {
    next: () => left-- > 0 && cursor.next(),
    value: () => cursor.value(),
    text: () => cursor.text(),
    get line() {
      return cursor.line;
    },
  };
}
