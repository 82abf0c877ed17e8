// CSV: the parser, header and separator detection (header.ts), numbers in cells, and writing rows.
// This is the one parser. It finds rows and the offsets of their cells, and makes a string only when asked.
import { findByte, SEARCH_BYTES } from '../records/byte-search.ts';
import type { Layout } from '../chunk/chunk-index.ts';
import { indexOrEnd, LineEnds } from '../records/line-ends.ts';
import { Scanner, type SpanKind } from '../records/scanner.ts';

const TAB = 0x09;
const LINE_FEED = 0x0a;
const RETURN = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

export type Dialect = Pick<Layout, 'separator' | 'padded' | 'noQuotes' | 'escape' | 'totalsLine'>;

const lineSets = new WeakMap<number[], ReadonlySet<number>>();

/** Undefined for none, which is the quickest to test for each row. */
export function lineSet(lines: number | number[] | undefined): ReadonlySet<number> | undefined {
  if (typeof lines !== 'object') return lines === undefined ? undefined : new Set([lines]);
  if (!lineSets.has(lines)) lineSets.set(lines, new Set(lines));
  return lineSets.get(lines);
}

export class CsvScanner extends Scanner {
  /** Each cell's start and end. A quoted cell's start is stored as its bitwise complement. */
  protected edges = new Int32Array(4 * SEARCH_BYTES);
  /** The last line that had a cell which makes sense only if a backslash escapes its quotes. */
  backslashLine = 0;
  readonly #separator: string;
  readonly #separatorCode: number;
  readonly #padded: boolean;
  readonly #leftOut: ReadonlySet<number> | undefined;
  readonly #backslashes: boolean;
  readonly #ends: LineEnds;
  readonly #ascii: DataView | undefined;
  /** Zero until the row is split. */
  #cells = 0;
  #nextQuote: number;
  #nextSeparator = -1;

  /** `bytes` are the text's own, and make splitting faster. */
  constructor(source: string, line: number, dialect: Dialect, bytes?: Buffer) {
    super(source, line);
    const { separator = ',', padded, noQuotes, escape, totalsLine } = dialect;
    const searchable = bytes?.length === source.length && Buffer.byteLength(separator) === 1;
    this.#ascii = searchable ? new DataView(bytes.buffer, bytes.byteOffset, bytes.length) : undefined;
    this.#separator = separator;
    this.#separatorCode = separator.charCodeAt(0);
    this.#padded = padded ?? false;
    this.#leftOut = lineSet(totalsLine);
    this.#backslashes = escape === 'backslash';
    this.#ends = new LineEnds(source);
    this.#nextQuote = noQuotes ? source.length : -1;
  }

  protected scan(): SpanKind {
    const { source, start } = this;
    this.#cells = 0;
    this.end = this.#ends.find(start);
    this.nextLine++;
    if (this.#nextQuote < start) this.#nextQuote = indexOrEnd(source, '"', start);
    if (this.#nextQuote < this.end && !this.#splitQuoted()) return 'unclosed';
    this.after = this.#ends.after(this.end);
    return this.#isBlank() || this.#leftOut?.has(this.line) ? 'gap' : 'record';
  }

  /** Finds the row's cells and returns how many there are. */
  split(): number {
    if (this.#cells > 0) return this.#cells;
    const { end, source } = this;
    if (this.#ascii && end + SEARCH_BYTES <= source.length) return this.#splitBytes(this.#ascii);
    const separator = this.#separator;
    let at = this.start;
    let next = this.#nextSeparator < at ? indexOrEnd(source, separator, at) : this.#nextSeparator;
    while (next < end) {
      this.#addCell(at, next);
      at = next + separator.length;
      next = indexOrEnd(source, separator, at);
    }
    this.#nextSeparator = next;
    this.#addCell(at, end);
    return this.#cells;
  }

  /** Only after `split`. */
  cell(index: number): string {
    const start = this.edges[2 * index]!;
    const end = this.edges[2 * index + 1]!;
    if (start < 0 && this.#backslashes) return this.source.slice(~start, end).replaceAll(/\\(["\\])/g, '$1');
    if (start < 0) return this.source.slice(~start, end).replaceAll('""', '"');
    return this.#padded ? this.source.slice(start, end).trim() : this.source.slice(start, end);
  }

  /** Where a cell starts, within any quotes, or -1 if it has doubled ones. Only after `split`. */
  literalStart(index: number): number {
    const start = this.edges[2 * index]!;
    if (start >= 0) return start;
    return this.source.indexOf('"', ~start) < this.cellEnd(index) ? -1 : ~start;
  }

  cellEnd(index: number): number {
    return this.edges[2 * index + 1]!;
  }

  cells(): string[] {
    const cells: string[] = [];
    for (let count = this.split(); cells.length < count;) cells.push(this.cell(cells.length));
    return cells;
  }

  #splitBytes(bytes: DataView): number {
    const { start, end } = this;
    const pattern = Math.imul(this.#separatorCode, 0x01010101);
    let slot = 0;
    this.edges[0] = start;
    for (let at = start; at < end; at += SEARCH_BYTES) {
      const edges = slot + 2 * SEARCH_BYTES + 2 > this.edges.length ? this.#growEdges() : this.edges;
      let found = findByte(bytes, at, pattern);
      if (end - at < SEARCH_BYTES) found &= ~(-1 << (end - at));
      while (found !== 0) {
        const lowest = found & ((0 - found) | 0);
        const separator = at + 31 - Math.clz32(lowest);
        edges[slot + 1] = separator;
        edges[slot + 2] = separator + 1;
        slot += 2;
        found ^= lowest;
      }
    }
    this.edges[slot + 1] = end;
    return (this.#cells = (slot >> 1) + 1);
  }

  #growEdges(): Int32Array<ArrayBuffer> {
    const larger = new Int32Array(2 * this.edges.length);
    larger.set(this.edges);
    return (this.edges = larger);
  }

  #addCell(start: number, end: number): void {
    const slot = 2 * this.#cells++;
    if (slot === this.edges.length) this.#growEdges();
    this.edges[slot] = start;
    this.edges[slot + 1] = end;
  }

  /** Spreadsheets save an empty row as bare separators. */
  #isBlank(): boolean {
    for (let at = this.start; at < this.end;) {
      const code = this.source.charCodeAt(at);
      if (code === this.#separatorCode && this.source.startsWith(this.#separator, at)) {
        at += this.#separator.length;
      } else if (code === SPACE || code === TAB) at++;
      else return false;
    }
    return true;
  }

  /** Splits a row that holds quotes, moving its end past quoted line ends. False if a quote is left open. */
  #splitQuoted(): boolean {
    for (let at = this.start; ; at += this.#separator.length) {
      const open = this.#pastSpaces(at);
      const quotedEnd = this.source.charCodeAt(open) === QUOTE ? this.#addQuotedCell(open) : 0;
      if (quotedEnd < 0) return false;
      if (quotedEnd > 0) at = quotedEnd;
      else {
        if (this.#nextSeparator < at) this.#nextSeparator = indexOrEnd(this.source, this.#separator, at);
        const end = Math.min(this.#nextSeparator, this.end);
        this.#addCell(at, end);
        at = end;
      }
      if (at >= this.end) return true;
    }
  }

  /** Returns where the cell ends, 0 if the quotes are part of plain text, or -1 if they are left open. */
  #addQuotedCell(open: number): number {
    const close = this.#closingQuote(open, this.#backslashes);
    const end = this.#pastSpaces(close + 1);
    if (this.#endsCell(end)) {
      while (this.end < close) {
        this.end = this.#ends.find(this.#ends.after(this.end));
        this.nextLine++;
      }
      this.#addCell(~(open + 1), close);
      return end;
    }
    const escaped = this.#closingQuote(open, true);
    if (escaped < this.end && this.#endsCell(this.#pastSpaces(escaped + 1))) this.backslashLine = this.line;
    // Text goes on after the closing quote: "Ulysses" by Joyce. Across lines, that is a stray quote.
    if (close < this.end) return 0;
    this.after = end + this.#separator.length;
    return -1;
  }

  #closingQuote(open: number, backslashes: boolean): number {
    const { source } = this;
    let close = indexOrEnd(source, '"', open + 1);
    if (backslashes)
      while (close < source.length && this.#isEscaped(close)) close = indexOrEnd(source, '"', close + 1);
    else while (source.charCodeAt(close + 1) === QUOTE) close = indexOrEnd(source, '"', close + 2);
    return close;
  }

  #isEscaped(at: number): boolean {
    let from = at;
    while (this.source.charCodeAt(from - 1) === BACKSLASH) from--;
    return (at - from) % 2 === 1;
  }

  #endsCell(at: number): boolean {
    const code = this.source.charCodeAt(at);
    return (
      at === this.source.length ||
      code === LINE_FEED ||
      code === RETURN ||
      this.source.startsWith(this.#separator, at)
    );
  }

  #pastSpaces(from: number): number {
    let at = from;
    if (this.#separatorCode !== SPACE) while (this.source.charCodeAt(at) === SPACE) at++;
    return at;
  }
}
