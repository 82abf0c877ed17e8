import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { sum } from '../../../core/job/index.ts';
import { Engine } from '../../support/engine.ts';
import { anyKey, anyString, anyValue, compareKeys } from './arbitraries.ts';

const numbered = (count) => Array.from({ length: count }, (_, n) => `${n}\n`).join('');

function grouped(pairs) {
  const groups: [any, any[]][] = [];
  for (const [key, value] of pairs.toSorted((a, b) => compareKeys(a[0], b[0]))) {
    if (groups.length === 0 || compareKeys(groups.at(-1)![0], key) !== 0) groups.push([key, []]);
    groups.at(-1)![1].push(value);
  }
  return groups;
}

const shapes = {
  sorting: [{}, (groups) => groups.flatMap(([key, values]) => values.map((value) => [key, [value]]))],
  reducing: [
    { reduce: (key, values, emit) => emit(null, [key, ...values]) },
    (groups) => groups.map(([key, values]) => [null, [key, ...values.map((value) => [value])]]),
  ],
  combining: [{ combine: (a, b) => [...a, ...b] }, (groups) => groups],
  'a secondary sort': [
    { sortValuesBy: ([value]) => typeof value, reduce: (key, values, emit) => emit(key, [...values].flat()) },
    (groups) =>
      groups.map(([key, values]) => [key, values.toSorted((a, b) => compareKeys(typeof a, typeof b))]),
  ],
};

test.each(Object.keys(shapes))(
  '%s gives one result for any chunk size, R, partition and memory',
  async (shape) => {
    const [steps, reference] = shapes[shape];
    const pairs = fc
      .array(fc.oneof(anyKey, anyString), { minLength: 1, maxLength: 60, size: 'max' })
      .chain((keys) =>
        fc.array(fc.tuple(fc.constantFrom(...keys), anyValue), { maxLength: 200, size: 'max' }),
      );
    const options = fc.record({
      chunkBytes: fc.integer({ min: 20, max: 1000 }),
      reducers: fc.integer({ min: 1, max: 5 }),
      memoryBytes: fc.constantFrom(2000, 20_000, 2 ** 24),
      skipBadRecords: fc.boolean(),
    });
    const partition = fc.constantFrom<any>(
      'hash',
      'range',
      (key, reducers) => (typeof key).length % reducers,
    );
    await fc.assert(
      fc.asyncProperty(pairs, options, partition, async (pairs, options, partition) => {
        using engine = new Engine();
        const map = (line, emit) => emit(pairs[line][0], [pairs[line][1]]);
        const result = await engine.run(
          { ...steps, partition, splits: 3, map },
          numbered(pairs.length),
          options,
        );
        expect(await result.pairs()).toEqual(reference(grouped(pairs)));
        expect(engine.chunksOpen).toBe(0);
      }),
      { seed: 2, numRuns: 25 },
    );
  },
);

test('many keys that tie in long prefixes and in zeros are sorted, and equal ones keep their order', async () => {
  const prefixes = ['', 'k', 'seven..', 'x'.repeat(15), 'x'.repeat(70)];
  const tails = fc.sample(fc.string({ unit: fc.constantFrom('\0', '\0', 'a', 'é'), maxLength: 9 }), {
    seed: 3,
    numRuns: 20_000,
  });
  const pairs = Array.from(tails, (tail, n) => [prefixes[n % 5] + tail, n] as const);
  const expected = pairs.toSorted((a, b) => (a[0] < b[0] ? -1 : Number(a[0] > b[0])));
  using engine = new Engine();
  for (const memoryBytes of [2 ** 20, 2 ** 28]) {
    const job = { splits: 2, map: (line, emit) => emit(...pairs[line]) };
    const result = await engine.run(job, numbered(pairs.length), { reducers: 2, memoryBytes });
    expect(await result.text()).toBe(expected.map((pair) => `${pair.join('\t')}\n`).join(''));
  }
});

test('numbers sort as numbers across reducers', async () => {
  using engine = new Engine();
  const result = await engine.run({ map: (line, emit) => emit(Number(line)) }, '10\n2\n-1\n1.5\n', {
    reducers: 3,
  });
  expect(await result.text()).toBe('-1\n1.5\n2\n10\n');
});

test('ids past 2^53, __proto__ and constructor are keys like any other', async () => {
  using engine = new Engine();
  const ids = [
    '9007199254740992',
    '9007199254740993',
    '"__proto__"',
    '"constructor"',
    '9007199254740993',
    '"__proto__"',
  ];
  const job = {
    input: 'jsonl',
    map({ id }, emit, task) {
      emit(id, 1);
      task.count(String(id));
    },
    combine: sum,
  };
  const result = await engine.run(
    job,
    { 'a.jsonl': ids.map((id) => `{"id":${id}}\n`).join('') },
    { reducers: 2 },
  );
  expect(await result.text()).toBe(
    '9007199254740992\t1\n9007199254740993\t2\n__proto__\t2\nconstructor\t1\n',
  );
  expect(result.tally.counters).toContainEqual(['__proto__', 2]);
});

test.each([undefined, sum])('the heaviest keys are named with all their values counted', async (combine) => {
  using engine = new Engine();
  const job = {
    map: (line, emit) => emit(line % 2 ? 'hot' : line % 100, 1),
    combine,
    reduce() {},
    splits: 4,
  };
  const { tally } = await engine.run(job, numbered(1000), { reducers: 3 });
  expect(tally.heavyKeys).toHaveLength(10);
  expect(tally.heavyKeys.slice(0, 2).map(({ values }) => values)).toEqual([500, 10]);
  expect(tally.heavyKeys[0].key).toBe('hot');
});

test('ranges are even for input that is already sorted', async () => {
  using engine = new Engine();
  const job = { map: (line, emit) => emit(Number(line)), partition: 'range' };
  const { contents } = await engine.run(job, numbered(50_000), { reducers: 5 });
  expect(contents.chunks).toHaveLength(5);
  for (const { records } of contents.chunks) expect(Math.abs(records - 10_000)).toBeLessThan(2000);
});

test('a map output is one file, whose digest follows its pairs and not its spills', async () => {
  using engine = new Engine();
  const output = async (memoryBytes, last) => {
    const job = { map: (line, emit) => emit(line % 50, line === '999' ? last : line), splits: 1 };
    return (await engine.run(job, numbered(1000), { memoryBytes, reducers: 3 })).maps[0];
  };
  const spilled = await output(20_000, 'a');
  expect(readdirSync(dirname(spilled.path))).toEqual(['merged']);
  expect(spilled.digest).toBe((await output(2 ** 24, 'a')).digest);
  expect(spilled.digest).not.toBe((await output(2 ** 24, 'b')).digest);
});

const flip = (at) => (path) => {
  const bytes = readFileSync(path);
  bytes[at < 0 ? bytes.length + at : at] ^= 64;
  writeFileSync(path, bytes);
};

test.each([
  ['deleted', rmSync],
  ['cut short', (path) => truncateSync(path, 40_000)],
  ['zeroed', (path) => writeFileSync(path, Buffer.alloc(readFileSync(path).length))],
  ['changed in a length', flip(7)],
  ['changed in its version', flip(8)],
  ['changed in its last byte', flip(-1)],
])('a run that was %s is named, even if the job catches errors and skips records', async (_, damage) => {
  using engine = new Engine();
  const job = {
    splits: 3,
    map: (line, emit) => emit('key', line.repeat(20)),
    reduce(key, values, emit) {
      try {
        emit(key, [...values].length);
      } catch {}
    },
  };
  const options = { reducers: 1, skipBadRecords: true, onMapped: (outputs) => damage(outputs[1].path) };
  await expect(engine.run(job, numbered(3000), options)).rejects.toMatchObject({ code: 'run-lost', run: 1 });
});
