import { runInThisContext } from 'node:vm';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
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
