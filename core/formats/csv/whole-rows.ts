// Cuts a stream of lines, or of printed rows, into blocks that end where one does.
import { CsvScanner } from './csv-scanner.ts';

const LINE_FEED = 10;
const QUOTE = 0x22;

async function* cutAt(
  bytes: AsyncIterable<Buffer>,
  lastEnd: (data: Buffer) => number,
): AsyncGenerator<Buffer, void> {
  let held: Buffer[] = [];
  let [heldBytes, dueBytes] = [0, 0];
  for await (const data of bytes) {
    held.push(data);
    if ((heldBytes += data.length) < dueBytes) continue;
    const all = Buffer.concat(held);
    const end = lastEnd(all);
    if (end > 0) yield all.subarray(0, end);
    held = [all.subarray(end)];
    heldBytes -= end;
    // A long row is looked through again only once it has doubled.
    dueBytes = 2 * heldBytes;
  }
  if (heldBytes > 0) yield Buffer.concat(held);
}

const lastLineEnd = (data: Buffer): number => data.lastIndexOf(LINE_FEED) + 1;

function lastRowEnd(data: Buffer): number {
  if (!data.includes(QUOTE)) return lastLineEnd(data);
  const text = data.toString('latin1', 0, lastLineEnd(data));
  const scanner = new CsvScanner(text, 1, { separator: '\t' });
  while (scanner.after < text.length) if (scanner.advance() === 'unclosed') return scanner.start;
  return text.length;
}

export const wholeLines = (bytes: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> =>
  cutAt(bytes, lastLineEnd);
export const wholeRows = (bytes: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> =>
  cutAt(bytes, lastRowEnd);
