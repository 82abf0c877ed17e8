// Finds the records in one file's bytes as they arrive, and tells a packer of them. Pure.
import { isUtf8 } from 'node:buffer';
import { UserError } from '../../errors.ts';
import { packLines, type Layout } from '../chunk/chunk-index.ts';
import { CsvScanner } from '../csv/csv-scanner.ts';
import type { Packer } from '../chunk/packer.ts';
import { textScanner } from '../records/records.ts';
import { countLineEnds, type Scanner, type SpanKind } from '../records/scanner.ts';
import { RECORD_BYTES_MAX } from '../limits.ts';
import type { Line, LongTable } from '../csv/extra-rows.ts';
import { nextLabelStem } from '../csv/label-search.ts';

export interface Cut {
  name: string;
  layout: Layout;
  /** What comes before the records: a byte order mark, titles, a header. */
  skipBytes: number;
  /** The line on which the records start. */
  line: number;
  /** Whether the last `binary` record may be short. */
  ragged?: boolean;
  /** As in `FileStream`. */
  truncated?: boolean;
  /** The rows of a table that are no data. */
  leftOut?: Line[];
  /** For a table that is too long for its totals to have been found from its start. */
  longTable?: LongTable;
}

/** Enough for a table's totals, and the notes below them. */
const TAIL_ROWS = 8;
/** What a row that may be a subtotal is compared with. A power of two. */
const LATEST_ROWS = 256;
const LIMIT = `${RECORD_BYTES_MAX / 2 ** 20} MB`;
/** Allows for the bytes after a record that show where it ends. */
const LOOKAHEAD_BYTES = 2048;

export class Cutter {
  readonly #cut: Cut;
  readonly #packer: Packer;
  /** The layout with its separators spelled in bytes. */
  readonly #layout: Layout;
  #skipBytes: number;
  #line: number;
  #pending: Buffer[] = [];
  #pendingBytes = 0;
  #pushedBytes = 0;
  #dueBytes: number;
  #last: SpanKind = 'gap';
  #arrayEnded = false;
  /** The latest records of earlier windows. */
  #tail: () => Line[] = () => [];
  /** The start, end and line of a window's latest records, in a ring. */
  readonly #latest = new Float64Array(3 * LATEST_ROWS);

  constructor(cut: Cut, packer: Packer) {
    const inBytes = (text?: string): string | undefined => text && Buffer.from(text).toString('latin1');
    const { separator, recordSeparator } = cut.layout;
    this.#cut = cut;
    this.#packer = packer;
    this.#layout = {
      ...cut.layout,
      separator: inBytes(separator),
      recordSeparator: inBytes(recordSeparator),
    };
    this.#skipBytes = cut.skipBytes;
    this.#dueBytes = cut.skipBytes;
    this.#line = cut.line;
    packer.beginFile(cut.name, cut.layout);
  }

  push(data: Buffer): void {
    this.#pending.push(data);
    this.#pendingBytes += data.length;
    this.#pushedBytes += data.length;
    if (this.#pendingBytes > RECORD_BYTES_MAX && this.#layout.format === 'files') throw this.#tooLong();
    if (this.#pendingBytes < this.#dueBytes || this.#layout.format === 'files') return;
    this.#cutPending(false);
    if (this.#pendingBytes > RECORD_BYTES_MAX + LOOKAHEAD_BYTES) throw this.#tooLong();
    // A long record is scanned again only once it has doubled, which keeps the time linear.
    this.#dueBytes = Math.min(2 * this.#pendingBytes, RECORD_BYTES_MAX);
  }

  end(): void {
    this.#cutPending(true);
    if (this.#layout.json === 'array' && !this.#arrayEnded) {
      throw this.#badJson('cut-short', 'the JSON array never ends. The file may have been cut short.');
    }
    // Even an empty file gets a segment.
    this.#packer.skip(0);
    const { name, layout, longTable } = this.#cut;
    const lines = longTable?.finish(name, this.#tail().slice(-TAIL_ROWS).map(decoded)) ?? [];
    if (lines.length > 0)
      this.#packer.amendLayout({
        ...layout,
        doubtfulLine: packLines([layout.doubtfulLine ?? [], lines].flat()),
      });
  }

  #cutPending(final: boolean): void {
    const window = Buffer.concat(this.#pending);
    const { format } = this.#layout;
    this.#packer.setWindow(window);
    let used = window.length;
    if (format === 'files') this.#packer.addRecord(used, 1);
    else used = format === 'binary' ? this.#cutBinary(used, final) : this.#cutText(window, final);
    this.#packer.queueDescribed();
    this.#pending = [window.subarray(used)];
    this.#pendingBytes = window.length - used;
  }

  #cutBinary(length: number, final: boolean): number {
    const recordBytes = this.#layout.recordBytes!;
    const left = length % recordBytes;
    for (let at = left; at < length; at += recordBytes) this.#packer.addRecord(recordBytes, this.#line++);
    if (!final || left === 0) return length - left;
    if (!this.#cut.ragged) {
      const message = `${this.#cut.name} ends with ${left} bytes that are no whole record of ${recordBytes}.`;
      throw new UserError('partial-record', `${message} Check --record-bytes.`, {
        file: this.#cut.name,
        left,
        length: recordBytes,
        field: 'recordBytes',
      });
    }
    this.#packer.addRecord(left, this.#line);
    return length;
  }

  #cutText(window: Buffer, final: boolean): number {
    const skipped = this.#skipBytes;
    const firstLine = skipped > 0 ? 1 : this.#line;
    if (skipped > 0) this.#packer.skip(skipped);
    this.#skipBytes = 0;
    const text = window.toString('latin1', skipped);
    const layout = this.#layout;
    const scanner =
      layout.format === 'csv'
        ? new CsvScanner(text, this.#line, layout)
        : textScanner(text, this.#line, layout);
    const used = skipped + this.#describe(scanner, window.subarray(skipped), final);
    requireUtf8(window.subarray(0, used), this.#cut.name, firstLine);
    // A truncated file's open last record is dropped. If that is most of the file, a stray quote is likelier.
    const mayStayOpen = !final || (this.#cut.truncated && window.length - used < this.#pushedBytes / 2);
    if (this.#last === 'unclosed' && (!mayStayOpen || scanner.after < text.length)) throw this.#unclosed();
    return used;
  }

  /** Returns how many bytes it described, which stops before a span that more bytes could change. */
  #describe(scanner: Scanner, source: Buffer, final: boolean): number {
    const { length } = scanner.source;
    const packer = this.#packer;
    let used = 0;
    const latest = this.#latest;
    let records = 0;
    let label = this.#cut.longTable ? nextLabelStem(source, 0) : Infinity;
    while (scanner.after < length) {
      const span = scanner.advance();
      this.#last = span;
      this.#line = scanner.line;
      if (span === 'unclosed' || (scanner.after >= length && !final)) break;
      used = Math.min(scanner.after, length);
      const bytes = used - scanner.start;
      if (bytes > RECORD_BYTES_MAX) throw this.#tooLong();
      if (span !== 'gap' && (this.#arrayEnded || (span === 'array-end' && this.#layout.json !== 'array'))) {
        throw this.#badJson(
          'goes-on',
          'the JSON has ended, but the file goes on. Correct it, or use --format lines.',
        );
      }
      if (span === 'record') {
        packer.addRecord(bytes, scanner.line);
        if (label < used) {
          this.#checkLabel(scanner, records);
          label = nextLabelStem(source, used - 1);
        }
        const slot = 3 * (records++ & (LATEST_ROWS - 1));
        latest[slot] = scanner.start;
        latest[slot + 1] = scanner.end;
        latest[slot + 2] = scanner.line;
      } else packer.skip(bytes);
      if (span === 'array-end') this.#arrayEnded = true;
    }
    if (this.#cut.longTable) this.#tail = this.#latestRows(scanner.source, records);
    return used;
  }

  /** `records` is how many of this window's came before. */
  #checkLabel({ source, start, end, line }: Scanner, records: number): void {
    const table = this.#cut.longTable!;
    const text = source.slice(start, end);
    if (table.mayBeLabelled(text))
      table.weigh(decoded({ text, line }), () => this.#latestRows(source, records)().map(decoded));
  }

  /** Few windows' rows are ever asked for, so they are made only then. */
  #latestRows(source: string, records: number): () => Line[] {
    const latest = this.#latest.slice();
    const earlier = records < LATEST_ROWS ? this.#tail().slice(records - LATEST_ROWS) : [];
    return () => {
      const rows = [...earlier];
      for (let record = Math.max(0, records - LATEST_ROWS); record < records; record++) {
        const slot = 3 * (record % LATEST_ROWS);
        rows.push({ text: source.slice(latest[slot], latest[slot + 1]), line: latest[slot + 2]! });
      }
      return rows;
    };
  }

  #unclosed(): UserError {
    if (this.#layout.json)
      return this.#badJson('cut-short', 'this JSON value never ends. The file may have been cut short.');
    const [file, line] = [this.#cut.name, this.#line];
    const text =
      'a quote opens in this row and is never closed. Close it, or add --no-quotes if quotes are plain text here.';
    return new UserError('unclosed-quote', placed(file, line, text), { file, line, field: 'quotes' });
  }

  #tooLong(): UserError {
    if (this.#last === 'unclosed' && !this.#layout.json) return this.#unclosed();
    const [file, line] = [this.#cut.name, this.#line];
    const text =
      this.#layout.format === 'files'
        ? `a whole file can be at most ${LIMIT}. Read it in parts, as lines or with --record-bytes.`
        : `a record can be at most ${LIMIT}. Name what ends each one with --record-separator or --record-bytes.`;
    return new UserError('record-too-long', placed(file, line, text), {
      file,
      line,
      limitBytes: RECORD_BYTES_MAX,
      field: 'format',
    });
  }

  #badJson(fault: 'cut-short' | 'goes-on', text: string): UserError {
    const [file, line] = [this.#cut.name, this.#line];
    return new UserError('bad-json', placed(file, line, text), { file, line, fault, field: 'format' });
  }
}

const decoded = ({ text, line }: Line): Line => ({ text: Buffer.from(text, 'latin1').toString(), line });

const placed = (file: string, line: number, text: string): string => `${file}, line ${line}: ${text}`;

/** `firstLine` is that of the first byte. */
export function requireUtf8(bytes: Buffer, file: string, firstLine: number): void {
  if (isUtf8(bytes)) return;
  const replaced = Buffer.from(bytes.toString());
  const wrong = bytes.findIndex((byte, index) => byte !== replaced[index]);
  const line = firstLine + countLineEnds(bytes.toString('latin1', 0, Math.max(wrong, 0)));
  const fault = bytes.includes(0) ? 'binary' : 'text';
  const text =
    fault === 'binary'
      ? 'this is not text. If it is an archive other than gzip, zstd, bzip2, xz, zip or tar, unpack it first. If it is UTF-16, ' +
        "add --encoding utf-16le. Otherwise read it whole in a job with input: 'files'."
      : 'this is not valid text in UTF-8, or in the encoding that was named. Add the right --encoding, such ' +
        'as gbk for Chinese or windows-1252 for Western European text.';
  throw new UserError('bad-encoding', placed(file, line, text), { file, line, fault, field: 'encoding' });
}
