// Sums up a stream of text, so that two can be compared without holding either.
import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { markedEncoding, toUtf8 } from '../../../formats/import/encoding.ts';
import { Source } from '../../../formats/import/source.ts';
import type { Verdict } from '../../contract/hand-in-calls.ts';

export interface Fingerprint {
  digest: string;
  /** The same for any order of the lines. It is weak, so it only ever explains a difference. */
  lineSum: number;
}

/** As UTF-8 with no byte order mark, and with every line ended by LF. Each character stands for a byte. */
async function* plainText(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  using source = new Source(bytes);
  const marked = markedEncoding(await source.peek(3));
  let toSkip = marked === 'utf-8' ? 3 : 0;
  // A CR at the end of a block may be half of a CRLF.
  let held = '';
  let last = '\n';
  for await (const block of marked && marked !== 'utf-8' ? toUtf8(source, marked) : source) {
    const text = held + block.toString('latin1', toSkip);
    toSkip = Math.max(0, toSkip - block.length);
    held = text.endsWith('\r') ? '\r' : '';
    last = text.at(-1) ?? last;
    yield text.slice(0, text.length - held.length).replaceAll('\r\n', '\n');
  }
  if (last !== '\n') yield '\n';
}

/** A sum of bare CRCs would often miss two values that changed lines. */
const scrambled = (crc: number): number => Math.imul(crc ^ (crc >>> 15), 0x2c1b3c6d) >>> 0;

export async function fingerprintOf(bytes: AsyncIterable<Uint8Array>): Promise<Fingerprint> {
  const hash = createHash('sha256');
  let [lineSum, line] = [0, 0];
  for await (const text of plainText(bytes)) {
    hash.update(text, 'latin1');
    const pieces = text.split('\n');
    const unfinished = pieces.pop()!;
    for (const piece of pieces) {
      lineSum = (lineSum + scrambled(crc32(`${piece}\n`, line))) % 2 ** 52;
      line = 0;
    }
    if (unfinished) line = crc32(unfinished, line);
  }
  return { digest: hash.digest('hex'), lineSum };
}

export function verdictOn(given: Fingerprint, expected: Fingerprint): Verdict {
  if (given.digest === expected.digest) return 'equal';
  return given.lineSum === expected.lineSum ? 'reordered' : 'different';
}
