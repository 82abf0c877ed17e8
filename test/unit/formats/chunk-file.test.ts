import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { expect, test } from 'vitest';
import { readBlocks } from '../../../core/formats/chunk/blocks.ts';
import {
  ChunkFile,
  ChunkWriter,
  readBlob,
  verifyChunkFile,
  writeBlob,
} from '../../../core/formats/chunk/chunk-file.ts';
import { scratch, store } from './support.ts';

test('a blob comes back whole, under the hash of its file', async () => {
  for (const bytes of [Buffer.alloc(0), Buffer.alloc(100_000, 'abc')]) {
    const { path, id } = writeBlob(scratch(), bytes);
    expect(readBlob(path).equals(bytes)).toBe(true);
    expect(await verifyChunkFile(path, id)).toBe(true);
    expect(await verifyChunkFile(path, '0'.repeat(64))).toBe(false);
  }
});

test('a flipped bit or a cut at any place is noticed', () => {
  const { path } = writeBlob(scratch(), Buffer.from('some data'));
  const good = readFileSync(path);
  for (let at = 0; at < good.length; at++) {
    for (const damaged of [good.with(at, good[at] ^ 4), good.subarray(0, at)]) {
      writeFileSync(path, damaged);
      expect(() => readBlob(path)).toThrow(
        expect.objectContaining({ code: 'chunk-corrupt', detail: { path } }),
      );
    }
  }
});

test('a chunk from a newer version is refused, and not taken for damaged', () => {
  const { path } = writeBlob(scratch(), Buffer.alloc(0));
  const file = readFileSync(path);
  file.writeUInt32LE(3, file.length - 12);
  file.writeUInt32LE(crc32(file.subarray(0, -8)), file.length - 8);
  writeFileSync(path, file);
  expect(() => readBlob(path)).toThrow(/newer LabReduce/);
});

test('a writer that is given up leaves no file', () => {
  const folder = scratch();
  new ChunkWriter(folder)[Symbol.dispose]();
  expect(readdirSync(folder)).toEqual([]);
});

test.each([
  ['100 tiny records', '1\n'.repeat(100), 3],
  ['100 tiny records after a huge one', `${'x'.repeat(1e6)}\n${'1\n'.repeat(99)}`, 3],
  ['3 MB', `${'x'.repeat(99)}\n`.repeat(30_000), 1000],
])('%s spread over 40 tasks', async (_, text, most) => {
  const { paths, contents } = await store({ 'a.txt': text });
  using chunk = new ChunkFile([...paths.values()][0]);
  const counts = Array.from({ length: 40 }, (_, index) =>
    readBlocks(chunk, { index, count: 40 }).reduce((sum, block) => sum + block.records, 0),
  );
  expect(counts.reduce((a, b) => a + b)).toBe(contents.chunks[0].records);
  expect(Math.min(...counts)).toBeGreaterThan(0);
  expect(Math.max(...counts)).toBeLessThanOrEqual(most);
});
