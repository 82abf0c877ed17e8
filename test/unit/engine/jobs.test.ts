import { expect, test } from 'vitest';
import { describeJob } from '../../../core/engine/index.ts';
import { stats, sum } from '../../../core/job/index.ts';
import { Engine, type Data, type RunOptions } from '../../support/engine.ts';

async function textOf(job, data: Data | null, options?: RunOptions) {
  using engine = new Engine();
  return await (await engine.run(job, data, options)).text();
}

test('values come in the order in which the job lists its inputs', async () => {
  const job = {
    inputs: { users: 'csv', orders: { format: 'csv', select: { user: 'string', cents: 'number' } } },
    map: { users: (row, emit) => emit(row.id, row.name), orders: (row, emit) => emit(row.user, row.cents) },
    reduce: (id, values, emit) => emit(id, [...values]),
  };
  const inputs = { orders: { 'o.csv': 'user,cents\nu,5\nu,3\n' }, users: { 'u.csv': 'id,name\nu,Ada\n' } };
  expect(await textOf(job, null, { inputs })).toBe('u\t["Ada",5,3]\n');
});

test('setup reads a side file, and teardown emits', async () => {
  const job = ({ label }) => ({
    splits: 1,
    kept: 0,
    setup(task) {
      this.stop = new Set(task.side('stop'));
    },
    map(line) {
      if (!this.stop.has(line)) this.kept++;
    },
    teardown(emit) {
      emit(label, this.kept);
    },
    combine: sum,
  });
  expect(await textOf(job, 'a\nb\nc\n', { sides: { stop: 'b\n' }, params: { label: 'kept' } })).toBe(
    'kept\t2\n',
  );
  await expect(textOf(job, 'a\n', { skipBadRecords: true })).rejects.toThrow('--side stop=PATH');
});

test('random numbers repeat, and differ between tasks and seeds', async () => {
  const job = { map: (_, emit, { random }) => emit(random(), random()), reducers: 0 };
  const first = await textOf(job, 'a\n'.repeat(50));
  const numbers = first.trim().split(/\s/).map(Number);
  expect(new Set(numbers).size).toBe(100);
  expect(numbers.every((n) => n >= 0 && n < 1)).toBe(true);
  expect(numbers.reduce(sum) / 100).toBeCloseTo(0.5, 0);
  expect(await textOf(job, 'a\n'.repeat(50))).toBe(first);
  expect(await textOf(job, 'a\n'.repeat(50), { params: { seed: '2' } })).not.toBe(first);
});

test.each([undefined, (a, b) => [...a, ...b]])('a value is captured when it is emitted', async (combine) => {
  const value = [{ n: 0 }];
  const job = {
    splits: 1,
    combine,
    map(line, emit) {
      value[0].n = Number(line);
      emit('k', value);
      value[0].n = -1;
    },
    reduce: (key, values, emit) => emit(key, [...values].flat()),
  };
  expect(await textOf(job, '1\n2\n')).toBe('k\t[{"n":1},{"n":2}]\n');
});

test('words and lines that hold a text know their file and line', async () => {
  const map = (record, emit, task) => emit(record, `${task.file}:${task.line}`);
  const data = { 'a.txt': 'One, two\r\n\r\n“naïve—集群” … 3x\rend' };
  expect(await textOf({ input: 'words', map, reducers: 0, splits: 1 }, data)).toBe(
    'One\ta.txt:1\ntwo\ta.txt:1\nnaïve\ta.txt:3\n集群\ta.txt:3\nx\ta.txt:3\nend\ta.txt:4\n',
  );
  const holding = { input: { format: 'lines', contains: 'ï' }, map, reducers: 0, splits: 1 };
  expect(await textOf(holding, data)).toBe('“naïve—集群” … 3x\ta.txt:3\n');
});

test('an error names its record and keeps what was thrown', async () => {
  const cause = new RangeError('no');
  const map = (row) => {
    if (row.n === 'x') throw cause;
  };
  await expect(
    textOf({ input: 'csv', map }, { 'a.csv': 'n,m\n1,1\n', 'b.csv': 'n,m\n1,1\nx,2\n' }),
  ).rejects.toMatchObject({
    cause,
    failure: { message: 'RangeError: no', record: { file: 'b.csv', line: 3, text: 'x,2' } },
  });
});

const cyclic: unknown[] = [];
cyclic.push(cyclic);

test.each([
  [{ map: (_, emit) => emit({ a: 1 }) }, 'class Object cannot be a key'],
  [{ map: (_, emit) => emit(['a', undefined]) }, 'undefined cannot be a key'],
  [{ map: (_, emit) => emit('a', new Map()) }, 'class Map cannot be a value'],
  [{ map: (_, emit) => emit('a', () => 1), combine: sum }, 'function cannot be a value'],
  [{ map: (_, emit) => emit('a', cyclic) }, 'contains itself'],
  [{ map: (_, emit) => emit('a', '1'), combine: sum }, 'sum was given text'],
  [{ map: (_, emit) => emit('a', 1), combine() {} }, 'combine returned nothing'],
  [{ map: (_, emit) => emit('a', 1), combine: () => new Set(), splits: 1 }, 'class Set cannot be a value'],
  [{ map: (_, emit) => emit('a'), partition: () => 0.5 }, 'partition returned 0.5'],
  [{ map: (_, emit) => emit('a'), reduce: (_, values) => values.length }, 'have no length'],
  [{ map: (_, emit) => emit('a'), reduce: (_, values) => [...values, ...values] }, 'can be read once'],
  [{ map: () => Promise.reject(new Error()) }, 'returned a promise'],
  [{ map: (_, __, task) => task.count('n', '1') }, 'finite number'],
])('a mistake gives one clear message: %#', async (job, message) => {
  await expect(textOf(job, 'a\nb\n')).rejects.toThrow(message);
});

test.each([
  [undefined, 'has no map'],
  [{ async map() {} }, 'map must be a plain function, and not async'],
  [{ map() {}, *reduce() {} }, 'reduce must be a plain function'],
  [{ map() {}, reducer() {} }, 'Call it reduce'],
  [{ map() {}, input: 'text' }, "input must be one of 'lines'"],
  [{ map() {}, input: { format: 'csv', contains: 'a' } }, "only with the format 'lines'"],
  [{ map() {}, input: { format: 'csv', delimiter: ';' } }, 'no option delimiter'],
  [{ map: { a() {} }, inputs: { a: 'csv', b: 'csv' } }, 'no function for the input "b"'],
  [{ map() {}, reducers: -1 }, 'reducers must be a whole number'],
])('a malformed job is refused before it runs: %#', (job, message) => {
  expect(() => describeJob(job, {})).toThrow(message);
});

test.each([0, 1])('endless output is stopped, with %i reducers', async (reducers) => {
  const map = (_, emit) => {
    for (;;) emit('key', 'value');
  };
  const options = { reducers, outputBytesMax: 100_000, memoryBytes: 2 ** 20 };
  await expect(textOf({ map }, 'a\n', options)).rejects.toMatchObject({ code: 'output-too-large' });
});

test('a skipped record or key leaves no pairs and no counts', async () => {
  using engine = new Engine();
  const job = {
    splits: 1,
    map(line, emit, task) {
      task.count('mapped');
      // Enough to leave the memory that holds one record's pairs.
      for (let n = 0; n < (line.length > 1 ? 6 : 1); n++) emit(line.repeat(line.length > 1 ? 400_000 : 1), 1);
      if (line === 'b' || line === 'bb') throw new Error('bad');
    },
    combine: sum,
    reduce(key, [total], emit, task) {
      task.count('reduced');
      emit(key[0], total);
      if (key === 'c') throw 'worse';
    },
  };
  const { text, tally } = await engine.run(job, 'a\nb\nc\nbb\ndd\na\n', { skipBadRecords: true });
  expect(await text()).toBe('a\t2\nd\t6\n');
  expect(tally.counters).toEqual([
    ['mapped', 4],
    ['reduced', 2],
  ]);
  expect(tally.skipped.map(({ record }) => record)).toEqual([
    { file: 'input.txt', line: 2, text: 'b' },
    { file: 'input.txt', line: 4, text: 'bb' },
    { text: 'c' },
  ]);
});

test('the host learns of each record first, and can leave records out', async () => {
  using engine = new Engine();
  const seen: unknown[] = [];
  const host = {
    beforeRecord: (place, name) => void seen.push([place, name().text]),
    skip: new Map([[2, { code: 'crashed', message: 'It crashed.' }]]),
    recordsFrom: 1,
    recordsMax: 4,
  };
  const job = { map: (line, emit) => emit(line), reducers: 0, splits: 1 };
  const { text, tally } = await engine.run(job, 'a\nb\nc\nd\ne\n', { host });
  expect(await text()).toBe('b\nd\n');
  expect(seen).toEqual([
    [1, 'b'],
    [3, 'd'],
  ]);
  expect(tally.skipped).toMatchObject([{ code: 'crashed', record: { line: 3 } }]);
});

test('progress flows while records are slow', async () => {
  const fractions: number[] = [];
  const map = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 110);
  await textOf({ map, reducers: 0, splits: 1 }, 'a\nb\nc\nd\n', {
    host: { progress: (n) => fractions.push(n) },
  });
  expect(fractions.filter(Boolean)).toEqual([0.25, 0.5, 0.75]);
});

test.each([1, 3, 7])('an accumulator gives the same from %i tasks', async (splits) => {
  const job = {
    map: (line, emit) => emit(line === '9' ? 'lone' : 'k', Number(line)),
    combine: stats,
    splits,
  };
  expect(await textOf(job, '4\n-1\n9\n0.5\n2\n2\n7\n')).toBe(
    'k\t{"count":6,"sum":14.5,"min":-1,"max":7}\nlone\t{"count":1,"sum":9,"min":9,"max":9}\n',
  );
});

test('lines with a rare accent are read exactly, wherever it falls', async () => {
  const lines = Array.from(
    { length: 6000 },
    (_, n) => `${'x'.repeat(n % 90)}${n % 97 && n % 1500 > 3 ? '' : 'é😀'}${'y'.repeat(n % 7)}`,
  );
  const job = { map: (line, emit, task) => emit(line, task.line), reducers: 0, splits: 1 };
  expect(await textOf(job, lines.join('\r\n'))).toBe(lines.map((line, n) => `${line}\t${n + 1}\n`).join(''));
});
