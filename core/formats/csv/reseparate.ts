// Gives printed rows another separator. Most need nothing else, and never become strings.
import { zeroBytes } from '../records/byte-search.ts';
import { CsvScanner } from './csv-scanner.ts';
import { csvLine } from './csv-text.ts';

const TAB = 9;
const LINE_FEED = 10;
const QUOTE = 0x22;
const MINUS = 0x2d;

// What a byte may call for: quotes wherever it is, or an apostrophe if it starts a cell.
const ANYWHERE = 1;
const AT_START = 2;
const SPECIAL_BYTES = new Uint8Array(256);
for (const byte of Buffer.from('",;')) SPECIAL_BYTES[byte] = ANYWHERE;
// The last five start the wider spaces and signs of Unicode.
for (const byte of [...Buffer.from('=+-@ \v\f'), 0xc2, 0xe1, 0xe2, 0xe3, 0xef])
  SPECIAL_BYTES[byte] = AT_START;

/** `rows` are whole, and tab-separated. `show` may change only cells that start with a space or a sign. */
export function reseparate(rows: Buffer, separator: string, show: (cell: string) => string): Buffer {
  // At worst an empty cell gets two quotes, or a lone sign two quotes and an apostrophe.
  const out = Buffer.allocUnsafe(3 * rows.length);
  let scanner: CsvScanner | undefined;
  for (let start = 0, length = 0; ; start = scanner.after) {
    [start, length] = copyPlainRows(rows, start, out, length, separator.charCodeAt(0));
    if (start === rows.length) return out.subarray(0, length);
    // As Latin-1, an index is an offset.
    scanner ??= new CsvScanner(rows.toString('latin1'), 1, { separator: '\t' });
    scanner.after = start;
    scanner.advance();
    const cells = scanner
      .cells()
      .map((cell) => show(/[\x80-\xff]/.test(cell) ? Buffer.from(cell, 'latin1').toString() : cell));
    length += out.write(csvLine(cells, separator), length);
  }
}

/** Returns where, in `rows` and in `out`, the first row starts that may need more than new separators and plain quotes. */
function copyPlainRows(
  rows: Buffer,
  start: number,
  out: Buffer,
  to: number,
  separator: number,
): [number, number] {
  const [source, target] = [viewOf(rows), viewOf(out)];
  for (let at = start; ;) {
    const copied = copyPlainWords(source, at, target, to, separator);
    at += copied;
    to += copied;
    if (at === rows.length) return [at, to];
    const byte = rows[at]!;
    const need = SPECIAL_BYTES[byte]! & (startsCell(source, at) ? ANYWHERE | AT_START : ANYWHERE);
    if (need === 0 || (byte === MINUS && isPlainNumber(rows, at + 1))) {
      out[to++] = byte === TAB ? separator : byte;
      at++;
      continue;
    }
    let end = at;
    while (end < rows.length && !endsCell(rows[end]!) && rows[end] !== QUOTE) end++;
    if (need === AT_START || rows[end] === QUOTE) return [lineStart(rows, at), lineStart(out, to)];
    // The cell has a comma or a semicolon, and is written again from its start.
    for (; !startsCell(source, at); at--) to--;
    if (separator !== TAB) out[to++] = QUOTE;
    while (at < end) out[to++] = rows[at++]!;
    if (separator !== TAB) out[to++] = QUOTE;
  }
}

/**
 * Copies four bytes at a time, which is several times faster than one. It stops near a byte that may be special, and
 * returns how many it copied.
 */
function copyPlainWords(rows: DataView, start: number, out: DataView, to: number, separator: number): number {
  const last = rows.byteLength - 4;
  let at = start;
  // Each set of bytes is a word that has their top bits.
  for (let firstStarts = startsCell(rows, at) ? 0x80 : 0; at <= last; at += 4) {
    const word = rows.getInt32(at, true);
    const tabs = zeroBytes(word ^ 0x09090909);
    const ends = tabs | zeroBytes(word ^ 0x0a0a0a0a);
    const marks = zeroBytes(word ^ 0x22222222) | zeroBytes(word ^ 0x2c2c2c2c) | zeroBytes(word ^ 0x3b3b3b3b);
    const low = word & 0x7f7f7f7f;
    // ASCII from A up, and the digits.
    const plain = ((low + 0x3f3f3f3f) | ((low + 0x50505050) & ~(low + 0x46464646))) & ~word;
    if ((marks | (((ends << 8) | firstStarts) & ~plain & ~ends)) !== 0) break;
    out.setInt32(to + at - start, word ^ Math.imul(tabs >>> 7, TAB ^ separator), true);
    firstStarts = (ends >>> 24) & 0x80;
  }
  return at - start;
}

const viewOf = ({ buffer, byteOffset, length }: Buffer): DataView => new DataView(buffer, byteOffset, length);
const endsCell = (byte: number): boolean => byte === TAB || byte === LINE_FEED;
const startsCell = (rows: DataView, at: number): boolean => at === 0 || endsCell(rows.getUint8(at - 1));
const lineStart = (bytes: Buffer, at: number): number =>
  at === 0 ? 0 : bytes.lastIndexOf(LINE_FEED, at - 1) + 1;

function isPlainNumber(rows: Buffer, start: number): boolean {
  let at = start;
  while (rows[at] === 0x2e || (rows[at]! >= 0x30 && rows[at]! <= 0x39)) at++;
  return at > start && (rows[at] === TAB || rows[at] === LINE_FEED);
}
