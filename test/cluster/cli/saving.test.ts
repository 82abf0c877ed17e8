import { existsSync, readFileSync } from 'node:fs';
import { gunzipSync, gzipSync, zstdDecompressSync } from 'node:zlib';
import { strFromU8, unzipSync } from 'fflate';
import { parquetReadObjects } from 'hyparquet';
import { afterAll, expect, test } from 'vitest';
import { Room } from '../../support/nodes.ts';

const room = new Room();
afterAll(() => room[Symbol.asyncDispose]());
const [pc] = await room.cluster(1, { args: ['--slots', '1'] });
room.write('t.csv', 'k,v\n01,9\n02,10\n03,100\n');

async function saved(name: string, ...words: [string, ...string[]]) {
  await pc.cli(words[0], '-o', name, ...words.slice(1));
  return readFileSync(room.path(name));
}
const rowsIn = (parquet: Buffer) => parquetReadObjects({ file: new Uint8Array(parquet).buffer });
const numbersIn = (workbook: Buffer) =>
  strFromU8(unzipSync(workbook)['xl/worksheets/sheet1.xml']!).match(/(?<=<v>)[^<]+/g);

test("a built-in's numbers are saved as numbers, and a job's own text as text", async () => {
  const top = await saved('top.parquet', 'run', 'top', 't.csv', '--param', 'column=v', '--as', 'top');
  expect((await rowsIn(top))[0]).toEqual({ k: '03', v: 100n });
  expect(numbersIn(await saved('top.xlsx', 'get', 'top'))).toEqual(['100', '10', '9']);
  room.write(
    'top.js',
    "export default { input: { format: 'csv' }, map: (row, emit) => emit([], row), reducers: 0 };",
  );
  expect((await rowsIn(await saved('own.parquet', 'run', 'top.js', 't.csv')))[0]).toEqual({
    k: '01',
    v: '9',
  });
});

test.skipIf(process.platform === 'win32')("a Streaming line's fields are cells", async () => {
  room.write('line.txt', '1\t-0.01\t0.99\n');
  const csv = await saved('line.csv.zst', 'run', 'line.txt', '--mapper', 'cat', '--as', 'line');
  expect(String(zstdDecompressSync(csv))).toBe('key,value,value2\n1,-0.01,0.99\n');
  expect(numbersIn(await saved('line.xlsx', 'get', 'line'))).toEqual(['1', '-0.01', '0.99']);
});

test.skipIf(process.platform === 'win32')('a compressed name is a file for what runs printed', async () => {
  expect(String(gunzipSync(await saved('runs.gz', 'each', '--list', 'a,b', '--', 'echo', '{}')))).toBe(
    'a\nb\n',
  );
});

test('a stored file is compressed once', async () => {
  const packed = gzipSync('text\n', { level: 1 });
  await pc.cli('put', room.write('a.txt.gz', packed), '--as', 'whole', '--format', 'verbatim');
  expect(await saved('same.gz', 'get', 'whole')).toEqual(packed);
  expect(String(zstdDecompressSync(await saved('other.zst', 'get', 'whole')))).toBe('text\n');
  await pc.cli('put', 'a.txt.gz', 't.csv', '--as', 'two');
  expect(String(gunzipSync(await saved('two.tar.gz', 'get', 'two')))).toMatch(/^a\.txt\0.*ustar.*text\n/s);
  expect(await saved('two.tar', 'get', 'two')).toEqual(gunzipSync(await saved('two.tar.gz', 'get', 'two')));
  expect((await pc.attempt('get', 'two', '-o', 'two.gz')).stderr).toContain('a name that ends in .tar.gz');
});

test('a result that fits no workbook leaves no file', async () => {
  const refused = await pc.attempt(
    'run',
    'sort',
    room.write('long.txt', 'x'.repeat(40_000)),
    '-o',
    'long.xlsx',
  );
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('has 40000 characters') });
  expect(existsSync(room.path('long.xlsx'))).toBe(false);
});
