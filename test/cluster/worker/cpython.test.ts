// What only a job on an environment's own Python can do. python.test.ts has what both Pythons do.
import { afterAll, describe, expect, test } from 'vitest';
import { never, script, Workbench } from '../../support/executors.ts';
import { cpython, environments, withPackages } from '../../support/pythons.ts';

const bench = new Workbench();
afterAll(() => bench[Symbol.asyncDispose]());
const pc = await bench.pc('pc', { environments });
const python = async (text) => withPackages(await script(text, 'job.py'));

test('the bundled Python names the conda package of a module that it lacks', async () => {
  const program = await script('from sklearn.cluster import KMeans', 'job.py');
  await expect(pc.describe(program, {}, never)).rejects.toMatchObject({
    message: expect.stringContaining('add: --with scikit-learn'),
    detail: { field: 'packages', package: 'scikit-learn', line: 1 },
  });
});

describe.skipIf(!cpython || process.platform === 'win32')('on CPython', () => {
  test('what C and other programs print goes to the log, in order, and they read no input', async () => {
    const program = await python(`import ctypes, os, subprocess, sys
def map(line):
    print('python')
    ctypes.CDLL(None).printf(b'c\\n')
    os.write(1, b'\\0\\xff\\n')
    subprocess.run(['sh', '-c', 'cat; echo child'])
    yield sys.stdin.read(), os.environ['OPENBLAS_NUM_THREADS'] + os.environ['OMP_NUM_THREADS']
def teardown():
    print('last', end='')`);
    const ran = await bench.run(pc, program, { a: 'x\n' }, { reducers: 0 });
    expect(ran).toMatchObject({ text: '\t11\n', log: 'python\nc\n\0\ufffd\nchild\nlast' });
  });

  test("multiprocessing finds the job's own functions", async () => {
    const program = await python(`import concurrent.futures, multiprocessing
def square(n):
    return n * n
def map(method):
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        yield method, list(pool.map(square, [2, 3]))`);
    const ran = await bench.run(pc, program, { a: 'fork\nspawn\n' }, { splits: 1 });
    expect(ran.text ?? ran.failure).toBe('fork\t[4,9]\nspawn\t[4,9]\n');
  });

  test("a runner goes on to the same person's next job, and to nobody else's", async () => {
    const program = await python(`import os
def map(line):
    os.seen = getattr(os, 'seen', '') + line
    yield os.seen, 1`);
    const seenBy = async (by) =>
      (await bench.run(pc, program, { a: by }, { splits: 1, reducers: 0, by })).text;
    expect([await seenBy('a'), await seenBy('a'), await seenBy('b')]).toEqual([
      'a\t1\n',
      'aa\t1\n',
      'b\t1\n',
    ]);
  });

  const breaking = () =>
    python(`import ctypes, os, time
def map(line):
    if line == 'fault': ctypes.string_at(0)
    if line == 'exit': os._exit(7)
    if line == 'memory':
        kept = b'x' * 400_000_000
        time.sleep(60)
    yield line, 1`);

  test('a fault in C names its record, and the log has its line', async () => {
    const { failure, log } = await bench.run(pc, await breaking(), { a: 'a\nfault\nb\n' }, { splits: 1 });
    expect(failure).toMatchObject({ code: 'crashed', record: { line: 2, text: 'fault' } });
    expect(failure.message).toContain('SIGSEGV');
    expect(log).toMatch(/job\.py", line 3 in map/);
  });

  test('records that end Python or fill its memory are skipped', async () => {
    const options = { splits: 1, skipBadRecords: true, memoryBytes: 200 * 2 ** 20 };
    const ran = await bench.run(pc, await breaking(), { a: 'a\nexit\nb\nmemory\nc\n' }, options);
    expect(ran.text).toBe('a\t1\nb\t1\nc\t1\n');
    expect(ran.skipped.map(({ code, record }) => [code, record.text])).toEqual([
      ['crashed', 'exit'],
      ['out-of-memory', 'memory'],
    ]);
  });

  test.skipIf(!cpython?.hasNumpy)("NumPy's scalars and arrays are keys and values", async () => {
    const program = await python(`import numpy as np
reducers = np.int64(2)
def map(line, task):
    task.count('rows', np.int64(1))
    for key in np.int32(1), 1, np.float32(1), np.str_('a'), 'a', np.bool_(True), np.array([1, 2]), (1, np.uint8(2)):
        yield key, np.array([1, 2], dtype='int16')
combine = np.add
def partition(key, reducers):
    return np.int64(0)
def reduce(key, values):
    total = next(values)
    yield key, {str(total.dtype): total}
def teardown(task):
    if task.phase == 'reduce' and task.number == 0:
        yield 'more', [np.datetime64('2020-01-02', 'ns'), np.longdouble(0.5), np.uint64(2**63), np.eye(2), {np.int8(1): np.float32(2)}]`);
    const { text, counters } = await bench.run(pc, program, { a: 'x\n' });
    expect(text.split('\n')).toEqual([
      'true\t{"int16":[1,2]}',
      '1\t{"int16":[3,6]}',
      'a\t{"int16":[2,4]}',
      '[1,2]\t{"int16":[2,4]}',
      'more\t["2020-01-02T00:00:00.000Z",0.5,9223372036854775808,[[1,0],[0,1]],{"1":2}]',
      '',
    ]);
    expect(counters).toEqual({ rows: 1 });
  });

  test.skipIf(!cpython?.hasNumpy)('numpy.random repeats in a task, and differs between tasks', async () => {
    const program = await python(`import numpy as np
SHARED = np.random.random()
def map(line):
    yield SHARED, np.random.random()`);
    const run = async () => (await bench.run(pc, program, { a: 'x\n', b: 'y\n' }, { splits: 2 })).text;
    const text = await run();
    const [first, second] = text.split('\n').map((line) => line.split('\t'));
    expect([first[0] === second[0], first[1] === second[1]]).toEqual([true, false]);
    expect(await run()).toBe(text);
  });
});
