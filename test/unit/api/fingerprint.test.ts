import { expect, test } from 'vitest';
import { fingerprintOf, verdictOn } from '../../../core/api/handlers/hand-ins/fingerprint.ts';

const RESULT = 'café\t1\ntea\t2\n';

async function* inBlocks(content: string | Buffer, size: number) {
  const bytes = Buffer.from(content);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

test.each([
  [RESULT, RESULT, 'equal'],
  [RESULT, 'café\t1\r\ntea\t2\r\n', 'equal'],
  [RESULT, '\uFEFFcafé\t1\r\ntea\t2', 'equal'],
  [RESULT, Buffer.from('\uFEFFcafé\t1\r\ntea\t2\r\n', 'utf16le'), 'equal'],
  ['', '\uFEFF', 'equal'],
  [RESULT, 'tea\t2\ncafé\t1', 'reordered'],
  [RESULT, 'café\t2\ntea\t1\n', 'different'],
  [RESULT, 'café\t1 \ntea\t2\n', 'different'],
  [RESULT, `${RESULT}tea\t2\n`, 'different'],
  [RESULT, `${RESULT}\n`, 'different'],
  [RESULT, '', 'different'],
])('%j against %j is %s, however it is cut into blocks', async (result, file, verdict) => {
  const given = await fingerprintOf(inBlocks(result, 100));
  for (const size of [1, 2, 5, 100])
    expect(verdictOn(given, await fingerprintOf(inBlocks(file, size)))).toBe(verdict);
});
