// What a chunk's footer says, and how it is built. No I/O here. docs/formats.md describes the file.
import { createHash } from 'node:crypto';
import { crc32 } from './checksum.ts';
import type { Chunk, Format } from '../types.ts';

/** Version 2 is for a typed table's chunks alone, which end with a Parquet footer. */
export const CHUNK_VERSION = 2;
export const CHUNK_MAGIC = 'LRCK';
/** The footer's length, the version, the checksum of all three, and the magic. */
export const TRAILER_BYTES = 16;
export const CHECKED_BLOCK_BYTES = 32 * 1024;

/** A Parquet footer's length, and its magic. */
export const PARQUET_TRAILER_BYTES = 8;
export const PARQUET_MAGIC = 'PAR1';

/** How many bytes a Parquet file's footer takes, given its trailer and counting it. */
export const parquetFooterBytes = (trailer: Buffer): number =>
  trailer.readUInt32LE(0) + PARQUET_TRAILER_BYTES;

const SEGMENT_BYTES = 64;
const MARK_GAP_BYTES_MAX = 64 * 1024;
/** The gap between marks is at most this fraction of their offset, so a chunk of any size divides evenly. */
const MARK_GAP_FRACTION = 1 / 128;
/** A small input is one chunk that all the tasks share, so its start is marked more finely. */
const FINE_GAP_FRACTION = 1 / 512;
const FINE_BYTES = 2 ** 20;

/** How a segment's bytes divide into records. */
export interface Layout {
  format: Format;
  columns?: string[];
  separator?: string;
  /** The table puts spaces around its separators, and they are no part of the cells. */
  padded?: boolean;
  noQuotes?: boolean;
  /** Each column's decimal mark, one character each, with `?` where the file does not show it. */
  decimals?: string;
  escape?: 'quote' | 'backslash';
  /** By column, the currency sign that its numbers must have, if any. */
  currencies?: Record<number, string>;
  /** Further columns, with the one cell that the file's folders give each. */
  folderCells?: [name: string, cell: string][];
  /** The lines of rows that are no records: totals, units and notes. */
  totalsLine?: number | number[];
  /** The lines of rows that look like totals, but could not be shown to be. */
  doubtfulLine?: number | number[];
  /** JSON values that may span lines or share one. They can be the elements of one array. */
  json?: 'values' | 'array';
  recordSeparator?: string;
  recordBytes?: number;
  /** In a typed form: the length of the list of its rows' files and lines, which ends the data. */
  sourcesBytes?: number;
}

/** Nearly always there is one or none. */
export const packLines = (lines: number[]): number | number[] | undefined =>
  lines.length > 1 ? lines : lines[0];

/** The part of one file that lies in one chunk. It ends where the next segment starts. */
export interface Segment {
  name: string;
  start: number;
  /** An index into the footer's `layouts`. */
  layout: number;
  /** The file began in an earlier chunk. */
  continued?: true;
}

/** Where a record starts. The first record of every segment has one. */
export type Mark = [offset: number, record: number, line: number, segment: number];

export interface Footer {
  records: number;
  layouts: Layout[];
  segments: Segment[];
  marks: Mark[];
  checksums: number[];
  /** Of the Parquet footer that follows. */
  parquetChecksum?: number;
  /** Gives two people's equal data different ids, so that storing some shows nobody that the room had it. */
  salt?: string | undefined;
}

/**
 * Builds a chunk's footer and id. The data is described (`beginSegment`, `addRecord`, `skip`) and
 * digested separately, each in order, so a caller can describe many records and then pass one buffer.
 */
export class ChunkIndexer {
  /** The bytes that `addRecord` and `skip` have covered so far. */
  bytes = 0;
  records = 0;
  /** Roughly what the segments add to the footer. */
  segmentsBytes = 0;
  readonly #segments: Segment[] = [];
  readonly #layouts = new Map<string, number>();
  readonly #marks: Mark[] = [];
  readonly #checksums: number[] = [];
  readonly #hash = createHash('sha256');
  #digestedBytes = 0;
  #markDueBytes = 0;
  #markDueRecords = 0;
  readonly #salt: string | undefined;

  constructor(salt?: string) {
    this.#salt = salt;
  }

  beginSegment(name: string, layout: Layout, continued = false): void {
    const index = this.#numberOf(layout);
    this.segmentsBytes += Buffer.byteLength(name) + SEGMENT_BYTES;
    this.#segments.push({ name, start: this.bytes, layout: index, ...(continued && { continued }) });
    this.#markDueBytes = 0;
  }

  /** Replaces the current segment's layout. */
  amendLayout(layout: Layout): void {
    this.#segments.at(-1)!.layout = this.#numberOf(layout);
  }

  #numberOf(layout: Layout): number {
    const key = JSON.stringify(layout);
    const index = this.#layouts.get(key) ?? this.#layouts.size;
    if (index === this.#layouts.size) this.segmentsBytes += Buffer.byteLength(key);
    this.#layouts.set(key, index);
    return index;
  }

  addRecord(length: number, line: number = this.records + 1): void {
    if (this.bytes >= this.#markDueBytes || this.records >= this.#markDueRecords) this.#mark(line);
    this.bytes += length;
    this.records++;
  }

  /** Rows that have no bytes of their own, as in a Parquet file. Only a segment's first is marked. */
  addRows(length: number, rows: number): void {
    if (rows > 0 && this.#marks.at(-1)?.[3] !== this.#segments.length - 1) this.#mark(1);
    this.bytes += length;
    this.records += rows;
  }

  /** Passes over bytes that are no record, such as a header. */
  skip(length: number): void {
    this.bytes += length;
  }

  #mark(line: number): void {
    const { bytes, records } = this;
    if (this.#segments.length === 0) throw new Error('A record was added before any segment.');
    this.#marks.push([bytes, records, line, this.#segments.length - 1]);
    const fraction = bytes < FINE_BYTES ? FINE_GAP_FRACTION : MARK_GAP_FRACTION;
    this.#markDueBytes = bytes + Math.min(MARK_GAP_BYTES_MAX, Math.floor(bytes * fraction));
    this.#markDueRecords = records + Math.floor(records * fraction);
  }

  digest(data: Uint8Array): void {
    this.#hash.update(data);
    for (let at = 0; at < data.length;) {
      const filled = this.#digestedBytes % CHECKED_BLOCK_BYTES;
      const part = data.subarray(at, at + CHECKED_BLOCK_BYTES - filled);
      this.#checksums.push(crc32(part, filled > 0 ? this.#checksums.pop() : 0));
      this.#digestedBytes += part.length;
      at += part.length;
    }
  }

  /** `ending` is what follows the data in the file. */
  finish(parquetFooter?: Buffer): { ending: Buffer; chunk: Chunk } {
    const { bytes, records } = this;
    if (this.#digestedBytes !== bytes) {
      throw new Error(`A chunk describes ${bytes} bytes but holds ${this.#digestedBytes}.`);
    }
    const footer: Footer = {
      records,
      layouts: [...this.#layouts.keys()].map((key) => JSON.parse(key) as Layout),
      segments: this.#segments,
      marks: this.#marks,
      checksums: this.#checksums,
      ...(parquetFooter && { parquetChecksum: crc32(parquetFooter) }),
      salt: this.#salt,
    };
    const json = Buffer.from(JSON.stringify(footer));
    const ending = Buffer.concat([json, Buffer.alloc(TRAILER_BYTES), parquetFooter ?? Buffer.alloc(0)]);
    ending.writeUInt32LE(json.length, json.length);
    ending.writeUInt32LE(parquetFooter ? CHUNK_VERSION : 1, json.length + 4);
    ending.writeUInt32LE(crc32(ending.subarray(0, json.length + 8)), json.length + 8);
    ending.write(CHUNK_MAGIC, json.length + 12, 'latin1');
    return { ending, chunk: { id: this.#hash.update(ending).digest('hex'), bytes, records } };
  }
}
