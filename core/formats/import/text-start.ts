// Decides from a text file's first bytes how it is cut. Pure.
import { UserError } from '../../errors.ts';
import { requireUtf8, type Cut } from './cutter.ts';
import { JsonValueScanner } from '../json/json-scanner.ts';
import { extensionOf } from '../names.ts';
import { countLineEnds } from '../records/scanner.ts';
import { openTable, type RecordsStart } from '../csv/header.ts';
import type { ReadOptions } from '../types.ts';
import { isNumber, sampleRows, type Head } from '../csv/sample.ts';
import { formatByName } from '../read-options.ts';

export const HEAD_BYTES = 2 ** 20;
const TABLE_ROWS = 100;
/** A column's name, unlike a piece of a sentence or of a log's line. */
const NAME = /^(?:\p{L}[^\s:.!?]*\.?(?: \S+){0,4}|\d{4}|)$/u;

/** `bytes` are the first `HEAD_BYTES` of the file, in UTF-8. */
export function openText(
  name: string,
  bytes: Buffer,
  format: 'lines' | 'csv' | 'jsonl',
  readOptions: ReadOptions,
): Cut {
  const start = bytes.toString('latin1', 0, 6);
  // Such text is valid UTF-8 as far as it is English, so nothing later would notice.
  if (/^(?:[^\0]\0){2}|^(?:\0[^\0]){2}|^[^\0]\0{3}[^\0]\0/.test(start)) {
    const message = `${name}, line 1: this looks like UTF-16 or UTF-32. Add --encoding utf-16le or utf-16be, or save it as UTF-8.`;
    throw new UserError('bad-encoding', message, { file: name, line: 1, fault: 'utf-16', field: 'encoding' });
  }
  const markBytes = start.startsWith('\xef\xbb\xbf') ? 3 : 0;
  if (format === 'lines' && !readOptions.recordSeparator)
    return { name, layout: { format }, skipBytes: markBytes, line: 1 };
  requireUtf8(bytes.subarray(0, bytes.lastIndexOf('\n') + 1), name, 1);
  const head = { name, text: bytes.toString('utf8', markBytes), whole: bytes.length < HEAD_BYTES };
  const open = { lines: openSeparated, csv: openTable, jsonl: openJson }[format];
  const opening = open(head, readOptions);
  const skipBytes = markBytes + Buffer.byteLength(head.text.slice(0, opening.start));
  return {
    name,
    layout: opening.layout,
    skipBytes: Math.min(skipBytes, bytes.length),
    line: opening.line,
    leftOut: opening.leftOut,
    longTable: opening.longTable,
  };
}

/** How a query reads a file that was stored as lines: as a table or as JSON only if it clearly is one. */
export function formatOfLines(head: Head): 'lines' | 'csv' | 'jsonl' {
  const named = formatByName(head.name);
  if (named === 'csv' || named === 'jsonl') return named;
  if (!['', 'txt', 'dat'].includes(extensionOf(head.name))) return 'lines';
  if (/^\s*(?:\[\s*)?\{\s*"[^"]*"\s*:/.test(head.text.slice(0, 256))) return 'jsonl';
  try {
    const { layout, line } = openTable(head, { totals: 'keep' });
    const [header, ...rows] = sampleRows(head, layout, line - 1, TABLE_ROWS);
    if (!header || header.cells.length < 2 || rows.length === 0) return 'lines';
    const isEven = rows.every(({ cells }) => cells.length === header.cells.length);
    const hasNumbers = header.cells.some((_, index) =>
      rows.every(({ cells }) => isNumber(cells[index] || '0')),
    );
    // Sentences have a space after each comma.
    const isProse = layout.padded && layout.separator !== '|' && !hasNumbers;
    return isEven && !isProse && header.cells.every((name) => NAME.test(name)) ? 'csv' : 'lines';
  } catch (error) {
    if (error instanceof UserError) return 'lines';
    throw error;
  }
}

/** A separator such as a blank line is meant whichever line ends the file has. */
function openSeparated({ text }: Head, { recordSeparator = '\n' }: ReadOptions): RecordsStart {
  if (recordSeparator === '\n') return { layout: { format: 'lines' }, start: 0, line: 1 };
  const lineEnd = recordSeparator.includes('\r') ? '\n' : (/\r\n?|\n/.exec(text)?.[0] ?? '\n');
  return {
    layout: { format: 'lines', recordSeparator: recordSeparator.replaceAll('\n', lineEnd) },
    start: 0,
    line: 1,
  };
}

/** JSON Lines, one array, or values laid out freely, as a formatter leaves them. */
function openJson({ name, text }: Head): RecordsStart {
  const scanner = new JsonValueScanner(text, 1);
  const byLine: RecordsStart = { layout: { format: 'jsonl' }, start: 0, line: 1 };
  const first = text.search(/\S/);
  if (text[first] !== '[' && text[first] !== '{') return byLine;
  const closed = scanner.next();
  const alone = !closed || text.slice(scanner.end).trim() === '';
  const isJsonFile = extensionOf(name) === 'json';
  if (text[first] === '[' && alone && (isJsonFile || /^\[(?:\s*\{|[ \t]*[\r\n])/.test(text.slice(first)))) {
    return {
      layout: { format: 'jsonl', json: 'array' },
      start: first + 1,
      line: 1 + countLineEnds(text.slice(0, first)),
    };
  }
  const spansLines = closed && scanner.nextLine > scanner.line;
  const formatted = /^.[ \t]*[\r\n]/.test(text.slice(first));
  return formatted || (isJsonFile && spansLines)
    ? { ...byLine, layout: { format: 'jsonl', json: 'values' } }
    : byLine;
}
