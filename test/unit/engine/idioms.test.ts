import { runInThisContext } from 'node:vm';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { Bytes } from '../../../core/engine/codec/bytes.ts';
import { InputReader } from '../../../core/engine/task/input.ts';
import { adds, emitsOne, fieldsReadBy } from '../../../core/engine/idioms.ts';
import { sum } from '../../../core/job/index.ts';
import { Engine } from '../../support/engine.ts';

const engine = new Engine();
afterAll(() => engine[Symbol.dispose]());

/** From text, so that the test's own compiler changes nothing. */
const made = (source: string) =>
  runInThisContext(/^(map|combine)\(/.test(source) ? `Object.values({ ${source} })[0]` : `(${source})`);

test.each([
  ['map(word, emit) {\n  emit(word, 1);\n}', true],
  ['(w, e) => e(w, 1)', true],
  ['function count(w, e) { e(w, 1) }', true],
  ['(w, e) => e(w, 10)', false],
  ['(w, e) => e(x, 1)', false],
  ['(w, e) => { e(w, 1); e(w, 1); }', false],
  ['(w, e) => e(w.toLowerCase(), 1)', false],
])('%s emits one: %s', (source, expected) => expect(emitsOne(made(source))).toBe(expected));

test.each([
  ['(a, b) => a + b', true],
  ['combine(total, n) {\n  return total + n;\n}', true],
  ['(a, b) => a + b + 1', false],
  ['(a, b) => a + bb', false],
  ['(a, b) => a * b', false],
])('%s adds: %s', (source, expected) => expect(adds(made(source))).toBe(expected));

test.each([
  ['map(row, emit) { emit(row.city, +row?.cents + row["Unit  price"]); }', ['city', 'cents', 'Unit  price']],
  ['({ city, cents: n }, emit) => emit(city, n)', ['city', 'cents']],
  ['($, emit) => emit($.城市, $$)', ['城市']],
  ['(row, emit) => emit(rows, arrow)', []],
  ['(row, emit) => emit(row.city, row)', undefined],
  ['(row, emit) => emit(row.city, { ...row })', undefined],
  ['(row, emit) => emit(row[name])', undefined],
  ['(row, emit) => emit(row["a" + b])', undefined],
  ['(row, emit) => emit(row.hasOwnProperty("a"))', undefined],
  ['(row, emit, task, all = row) => emit(all)', undefined],
  ['({ city, ...rest }, emit) => emit(city, rest)', undefined],
  ['({ [name]: cell }, emit) => emit(cell)', undefined],
  ['(...given) => given[1](given[0])', undefined],
  ['map(row, emit) { emit(row.city, arguments[0]); }', undefined],
  ['(row, emit) => emit(eval("ro" + "w"))', undefined],
  ['(row, emit) => emit(r\\u006fw)', undefined],
  ['((row, emit) => emit(row.city)).bind(null)', undefined],
])('%s reads %j', (source, expected) => expect(fieldsReadBy(made(source))).toEqual(expected));

async function inBothWays(job: object, data: string) {
  const runs = [];
  for (const isDebugged of [false, true]) {
    const run = await engine.run(job, data, { host: { isDebugged }, reducers: 2 });
    runs.push([await run.text(), run.tally]);
  }
  expect(runs[0]).toEqual(runs[1]);
  return runs[0]![0];
}

test('counting words in the reader gives what calling map gives', async () => {
  const word = fc.constantFrom(
    'a',
    'tea',
    'é',
    'e\u0301',
    '集群，tea',
    '—',
    'a—a',
    'pneumonoultramicroscopic',
  );
  const job = { input: 'words', map: made('(w, e) => e(w, 1)'), combine: sum, splits: 2 };
  await fc.assert(
    fc.asyncProperty(fc.array(word, { minLength: 1, maxLength: 40 }), async (words) => {
      await inBothWays(job, `${words.join(' ')}\n`.repeat(300));
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('a row with only the fields that are read gives what the whole row gives', async () => {
  const map = made('(row, emit) => emit(row.city, `${row.n} ${row.N} ${row.absent}`)');
  expect(await inBothWays({ input: 'csv', map }, 'city,note,n\nOslo,x,1\n')).toBe(
    'Oslo\t1 undefined undefined\n',
  );
});

test.each([
  ['ASCII', () => ''],
  ['a rare accent', (index) => (index % 500 === 499 ? 'é' : '')],
  ['Chinese', () => '集群'],
])('lines of %s come out whole, as keys and values, at once or after later blocks', async (_, extra) => {
  const lines = Array.from(
    { length: 9000 },
    (__, index) => `${String(index).padStart(5, '0')} is the number of this line${extra(index)}`,
  );
  const seen = [];
  const job = {
    map(line, emit) {
      seen.push(line);
      emit(line, seen.at(-2) ?? line);
      emit(seen[0], line);
    },
    teardown: (emit) => emit(seen.at(-1), seen[0]),
    reducers: 0,
    splits: 1,
  };
  const expected = lines.map((line, index) => `${line}\t${lines[index - 1] ?? line}\n${lines[0]}\t${line}\n`);
  const run = await engine.run(job, `${lines.join('\r\n')}\r\n`);
  expect(await run.text()).toBe(`${expected.join('')}${lines.at(-1)}\t${lines[0]}\n`);
});

test("a block's last line comes out whole while the next block is being read", async () => {
  const lines = Array.from({ length: 9000 }, (_, index) => `${index} is the number of this line`);
  const { chunks } = await engine.store(lines.join('\n'), { format: 'lines' });
  using chunk = await engine.openChunk(chunks[0].id);
  using input = new InputReader(chunk.path, { index: 0, count: 1 }, { format: 'lines' });
  const encoded = new Bytes();
  let last = '';
  let blocks = 0;
  for (; input.nextBlock(); blocks++) {
    encoded.length = 0;
    encoded.writeText(last);
    expect(encoded.used().toString()).toBe(last);
    while (input.cursor.next()) last = input.value() as string;
  }
  expect(blocks).toBeGreaterThan(2);
});
