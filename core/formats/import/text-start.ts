// Decides from a text file's first bytes how it is cut. Pure.
import { UserError } from '../../errors.ts';
import { requireUtf8, type Cut } from './cutter.ts';
import { JsonValueScanner } from '../json/json-scanner.ts';
import { extensionOf } from '../names.ts';
import { countLineEnds } from '../records/scanner.ts';
import { openTable, type RecordsStart } from '../csv/header.ts';
import type { ReadOptions } from '../types.ts';
import type { Head } from '../csv/sample.ts';

export const HEAD_BYTES = 2 ** 20;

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
    doubtfulAmong: opening.doubtfulAmong,
  };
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
