// Hands rows to DuckDB as a CSV of one fixed dialect, so that our own reader alone decides what a file's cells are.
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { literal } from '../text.ts';

const [LINE_FEED, RETURN, QUOTE, COMMA] = [0x0a, 0x0d, 0x22, 0x2c];
const BUFFER_BYTES = 2 ** 18;
/** Parquet gives each cell a length of four bytes, where this has one comma. */
const CELL_EXTRA_BYTES = 3;

/** Each row starts with an empty cell, so that none is blank or starts with a byte order mark. */
export class Spool implements Disposable {
  readonly #path: string;
  #descriptor: number | undefined;
  #buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  #used = 0;
  #written = 0;
  #cells = 0;
  #rows = 0;
  #rowStart = 0;
  #rowBytesMax = 0;

  constructor(path: string) {
    this.#path = path;
  }

  /** About the most that its rows take as Parquet. */
  get bytes(): number {
    return this.#written + this.#used + CELL_EXTRA_BYTES * this.#cells;
  }

  addCell(bytes: Buffer | undefined, start: number, end: number): void {
    const room = bytes === undefined ? 2 : 2 * (end - start) + 4;
    if (this.#used + room > this.#buffer.length) this.#flush(room);
    const buffer = this.#buffer;
    let used = this.#used;
    buffer[used++] = COMMA;
    this.#cells++;
    this.#used = used;
    if (bytes === undefined) return;
    if (start === end) return this.#addQuoted(bytes, start, end);
    for (let at = start; at < end; at++) {
      const byte = bytes[at]!;
      if (byte <= COMMA && (byte === COMMA || byte === QUOTE || byte === LINE_FEED || byte === RETURN))
        return this.#addQuoted(bytes, start, end);
      buffer[used++] = byte;
    }
    this.#used = used;
  }

  endRow(): void {
    if (this.#used === this.#buffer.length) this.#flush(1);
    this.#buffer[this.#used++] = LINE_FEED;
    const end = this.#written + this.#used;
    if (end - this.#rowStart > this.#rowBytesMax) this.#rowBytesMax = end - this.#rowStart;
    this.#rowStart = end;
    this.#rows++;
  }

  /** Gives a table of the rows so far, with the columns c1, c2 and so on. It is good until the next cell is added. */
  take(types: string[]): string {
    this.#flush(0);
    this[Symbol.dispose]();
    const columns = ['VARCHAR', ...types].map((type, index) => `c${index}: ${literal(type)}`);
    // The first rows lack the columns that turned up later.
    const isRagged = this.#cells < this.#rows * types.length;
    const lineBytes = Math.max(BUFFER_BYTES, this.#rowBytesMax + 16);
    this.#written = this.#cells = this.#rows = this.#rowStart = this.#rowBytesMax = 0;
    return `read_csv(${literal(this.#path)}, columns = {${columns.join()}}, auto_detect = false, header = false,
      delim = ',', quote = '"', escape = '"', new_line = '\\n', allow_quoted_nulls = false, hive_partitioning = false,
      null_padding = ${isRagged}, parallel = false, max_line_size = ${lineBytes}, buffer_size = ${lineBytes + 2 ** 22})`;
  }

  [Symbol.dispose](): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #addQuoted(bytes: Buffer, start: number, end: number): void {
    const buffer = this.#buffer;
    let used = this.#used;
    buffer[used++] = QUOTE;
    for (let at = start; at < end; at++) if ((buffer[used++] = bytes[at]!) === QUOTE) buffer[used++] = QUOTE;
    buffer[used++] = QUOTE;
    this.#used = used;
  }

  #flush(room: number): void {
    this.#descriptor ??= openSync(this.#path, 'w');
    writeFileSync(this.#descriptor, this.#buffer.subarray(0, this.#used));
    this.#written += this.#used;
    this.#used = 0;
    if (room > this.#buffer.length) this.#buffer = Buffer.allocUnsafeSlow(room);
  }
}
