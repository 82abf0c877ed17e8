import { buffer } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { writeTable } from '../../../core/formats/index.ts';
import { Engine } from '../../support/engine.ts';

test('a result is ordered by the key that was grouped on, and then as emitted', async () => {
  using engine = new Engine();
  const job = {
    map: (line, emit) => emit(line),
    reduce(key, _, emit) {
      emit(`z${9 - key}`, { key });
      emit('a');
    },
    teardown: (emit, task) => task.phase === 'reduce' && emit('', task.number),
  };
  const result = await engine.run(job, '3\n1\n2\n', { reducers: 2 });
  expect(await result.text()).toBe('z8\t{"key":"1"}\na\nz7\t{"key":"2"}\na\nz6\t{"key":"3"}\na\n\t0\n\t1\n');
});

test('the next job reads a result with its types intact, in as many tasks as it has pairs', async () => {
  using engine = new Engine();
  const pairs = [
    ['a\tb\n', '1'],
    [1, -0],
    [[2n], new Date(3)],
    ['\ud83d', undefined],
    [null, { a: [null] }],
  ];
  const first = await engine.run(
    { map: (line, emit) => emit(...pairs[line]), reducers: 0, splits: 1 },
    '0\n1\n2\n3\n4\n',
  );
  const second = await engine.run(
    { input: 'pairs', map: ([key, value], emit) => emit(key, value), reducers: 0 },
    first,
  );
  expect(await second.pairs()).toEqual(pairs);
  expect(second.maps.map(({ tally }) => tally.recordsIn)).toEqual([1, 1, 1, 1, 1]);
  expect(await second.text(3)).toBe('\ufffd\n');
});

test('rows print as a table with one header', async () => {
  using engine = new Engine();
  const job = {
    map: (line, emit) => emit(line),
    reduce: (city, all, emit) => emit([], { city, n: [...all].length }),
  };
  const result = await engine.run(job, 'Oslo\nBern\nOslo\n', { reducers: 3 });
  expect(await result.text()).toBe('city\tn\nBern\t1\nOslo\t2\n');
  expect(await result.rows(1, 5)).toEqual({ columns: ['city', 'n'], rows: [['Oslo', '2']] });
});

test.each(['hash', 'range'])('any page of a %s-partitioned result is found', async (partition) => {
  using engine = new Engine();
  const job = {
    partition,
    map(line, emit) {
      for (let n = 0; n < 40_000; n++) emit(n % 3 === 0 ? '5' : `${n}${line}`, n);
    },
    reduce(key, values, emit) {
      for (const value of values) emit(value, key);
    },
    teardown(emit, task) {
      if (task.phase === 'reduce') for (let n = 0; n < 10_000; n++) emit(task.number, n);
    },
  };
  const result = await engine.run(job, 'a\nb\nc\n', { reducers: 5 });
  const lines = (await result.text()).split('\n').slice(0, -1);
  expect(lines).toHaveLength(170_000);
  for (const start of [0, 1, 20_001, 45_678, 90_000, 119_999, 135_000, 158_000, 169_998, 170_000]) {
    const { rows } = await result.rows(start, 5);
    expect(rows.map((row) => row.join('\t'))).toEqual(lines.slice(start, start + 5));
  }
  expect(engine.chunksOpen).toBe(0);
});

test('empty input gives an empty result', async () => {
  using engine = new Engine();
  const result = await engine.run({ map() {}, partition: 'range' }, '', { reducers: 2 });
  expect(await result.text()).toBe('');
  expect((await result.rows(0, 10)).rows).toEqual([]);
});

test('rows that their tasks printed are saved just as decoded rows are, and keep their types', async () => {
  const unit = fc.constantFrom(...'a1-=+@",;\t\n\r .上\u2028\u00a0'.split(''));
  const cell = fc.oneof(
    { weight: 6, arbitrary: fc.string({ unit, maxLength: 4 }) },
    fc.constantFrom(null, -2.5, -Infinity, 7n, [1], new Date(0)),
  );
  const names = fc.constantFrom(['a'], ['b', '2024', '__proto__'], ['上', '=c']);
  const rows = names.chain((columns) =>
    fc.array(
      fc
        .tuple(...columns.map(() => cell))
        .map((cells) => Object.fromEntries(columns.map((name, index) => [name, cells[index]]))),
      { minLength: 1, maxLength: 12 },
    ),
  );
  await fc.assert(
    fc.asyncProperty(rows, async (rows) => {
      using engine = new Engine();
      const job = { map: () => {}, teardown: (emit) => rows.forEach((row) => emit([], row)), reducers: 0 };
      const result = await engine.run(job, 'x');
      const pairs = rows.map((row) => [[], row]);
      expect(result.contents.table).toMatchObject({ rows: rows.length, columns: expect.any(Array) });
      expect(await result.pairs()).toEqual(pairs);
      for (const format of ['csv', 'tsv', 'text', 'input'] as const)
        expect(await result.saved(format)).toBe(
          String(await buffer(writeTable(() => ReadableStream.from([pairs]), format))),
        );
    }),
    { seed: 11, numRuns: 400 },
  );
});

test('rows of different shapes, and pairs among them, share one header', async () => {
  using engine = new Engine();
  const emitted = [
    ['k', 1],
    [[], { a: 'x', gone: undefined }],
    [[], { b: 'y', a: 'z' }],
  ];
  const result = await engine.run({ map: (line, emit) => emit(...emitted[line]), reducers: 0 }, '0\n1\n2\n');
  expect(await result.text()).toBe('key\tvalue\ta\tb\nk\t1\t\t\n\t\tx\t\n\t\tz\ty\n');
});
