import { expect, test } from 'vitest';
import { MarkedLog } from '../../../core/worker/languages/cpython.ts';

test('marks are counted and left out, wherever the stream is cut', () => {
  const bytes = Buffer.from('中\0m\0\0mark\0mark文\0\0mark');
  for (let size = 1; size <= bytes.length; size++) {
    let printed = '';
    const log = new MarkedLog('\0mark', (text) => (printed += text));
    for (let at = 0; at < bytes.length; at += size) log.add(bytes.subarray(at, at + size));
    expect([printed, log.marks]).toEqual(['中\0m\0文\0', 3]);
  }
});
