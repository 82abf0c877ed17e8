import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync, zstdCompressSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { tarOf, zipOf } from './packed.ts';
import { scratch, store } from './support.ts';

const texts = async (stored) =>
  Object.entries(await stored.files()).map(([name, bytes]) => `${name}=${String(bytes)}`);

test.each([
  ['gz', gzipSync],
  ['zst', zstdCompressSync],
])('joined .%s members are all read, and a damaged file is named', async (extension, compress) => {
  const name = `a.txt.${extension}`;
  const joined = Buffer.concat([compress('one\ntw'), compress('o\n')]);
  for (let sliceBytes = 1; sliceBytes <= joined.length; sliceBytes++) {
    expect(await texts(await store({ [name]: joined }, {}, { sliceBytes }))).toEqual(['a.txt=one\ntwo\n']);
  }
  const padded = Buffer.concat([joined, Buffer.alloc(20)]);
  for (const sliceBytes of [3, 1000]) {
    expect((await store({ [name]: padded }, {}, { sliceBytes })).values()).toEqual(['one', 'two']);
    for (const damaged of [
      joined.subarray(0, extension === 'gz' ? -8 : -2),
      Buffer.concat([padded, joined]),
    ]) {
      await expect(store({ [name]: damaged }, {}, { sliceBytes })).rejects.toThrow(`${name} is damaged`);
    }
  }
});

test('a gzip is expanded as it streams, into chunks that tasks can share', async () => {
  const member = gzipSync(Buffer.alloc(2 ** 20, `${'x'.repeat(63)}\n`), { level: 0 });
  let sent = 0;
  const sentAtChunk: number[] = [];
  async function* members() {
    while (sent++ < 20) yield member;
  }
  const onChunk = async () => void sentAtChunk.push(sent);
  const { contents } = await store({ 'a.gz': members() }, { chunkBytes: 2 ** 20 }, { onChunk });
  expect(contents.chunks.map(({ records }) => records)).toEqual(Array(20).fill(16384));
  expect(Math.max(...sentAtChunk.map((count, index) => count - index))).toBeLessThan(8);
});

test.each([
  ['a.tar', tarOf],
  ['a.zip', zipOf],
])('entries of %s stay inside the dataset, and litter is left out', async (name, archiveOf) => {
  const archive = await archiveOf({
    '../x': '1',
    '/etc/y': '2',
    'C:\\..\\z': '3',
    'd/.DS_Store': '4',
    x: '5',
    '数据/é': '6',
  });
  expect(await texts(await store({ [name]: archive }))).toEqual(
    ['x=1', 'etc/y=2', 'z=3', 'x (2)=5', '数据/é=6'].map((entry) => `${name}/${entry}`),
  );
});

test('archives nest, up to a limit', async () => {
  const zip = zipOf({ 'b.csv.gz': gzipSync('x\n2\n'), 'a.csv': 'x\n1\n', 'empty/': '' });
  const stored = await store({
    'all.tgz': gzipSync(await tarOf({ 'in.zip': zip, link: { type: 'symlink', linkname: '/' } })),
  });
  expect(stored.records()).toEqual([
    { file: 'all.tar/in.zip/a.csv', line: 2, value: { x: '1' } },
    { file: 'all.tar/in.zip/b.csv', line: 2, value: { x: '2' } },
  ]);
  expect(stored.leftovers()).toBe(0);
  const deep = Array.from({ length: 7 }).reduce<Buffer>((inner) => gzipSync(inner), Buffer.from('a'));
  await expect(store({ 'a.gz': deep })).rejects.toThrow(/packed more than 6 times/);
});

test('a file and its compressed twin are both kept', async () => {
  expect(await texts(await store({ 'a.txt': '1', 'a.txt.gz': gzipSync('2') }))).toEqual([
    'a.txt=1',
    'a (2).txt=2',
  ]);
});

test('a document that is a zip inside stays whole', async () => {
  const document = zipOf({ 'word.xml': '<a/>' });
  expect(await (await store({ 'a.docx': document })).files()).toEqual({ 'a.docx': document });
});

test('an archive that is cut short or altered is named', async () => {
  const tar = await tarOf({ a: 'x'.repeat(2000), b: 'y' });
  const zip = zipOf({ a: 'text' });
  const wrongSum = Buffer.from(zip);
  wrongSum[zip.indexOf('PK\x01\x02') + 16] ^= 1;
  const files = {
    'a.tar': tar.subarray(0, 1500),
    'b.tgz': gzipSync(tar).subarray(0, -4),
    'a.zip': zip.subarray(0, -9),
    'b.zip': wrongSum,
  };
  for (const [name, content] of Object.entries(files)) {
    await expect(store({ [name]: content })).rejects.toThrow(`${name} is damaged`);
  }
});

test('a broken upload is not blamed on the archive', async () => {
  const tar = await tarOf({ a: 'x'.repeat(5000) });
  for (const content of [tar, gzipSync(tar, { level: 0 })]) {
    async function* broken() {
      yield content.subarray(0, 2000);
      throw new Error('connection lost');
    }
    await expect(store({ a: broken() })).rejects.toThrow(/^connection lost$/);
  }
});

test('an archive that expands past the free space stops cleanly', async () => {
  const text = Buffer.alloc(20e6, 'line\n');
  for (const files of [{ 'a.zip': zipOf({ a: text }) }, { 'a.gz': gzipSync(text) }]) {
    const folder = scratch();
    const freeBytes = () =>
      5e6 - readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
    await expect(store(files, {}, { folder, freeBytes })).rejects.toMatchObject({ code: 'disk-full' });
    expect(readdirSync(folder)).toEqual([]);
  }
});
