import { afterAll, describe, expect, test } from 'vitest';
import { compileSources } from '../../../core/job/compile.ts';
import { jobOptionsSchema } from '../../../core/job/types.ts';
import { never, script, Workbench } from '../../support/executors.ts';
import { cpython, environments, withPackages } from '../../support/pythons.ts';

const bench = new Workbench();
afterAll(() => bench[Symbol.asyncDispose]());
const pc = await bench.pc('pc', { environments });

const PYTHONS = [
  ['the bundled Python', (program) => program],
  ['CPython', cpython && withPackages],
];

for (const [name, onThisPython] of PYTHONS)
  describe.skipIf(!onThisPython)(name, async () => {
    const python = async (text) => onThisPython?.(await script(text, 'job.py'));

    test('Python and JavaScript make the same groups, in the same order and the same parts', async () => {
      const inPython = await python(`
KEYS = ['～', '😀', 'a', '', '__proto__', 10, 2, -1, 1.5, 1, 1.0, True, None, 2**53 + 1, b'\\x01', ('a', 1), ['a', 1], ('a',), float('inf')]
def map(line):
    for key in KEYS:
        yield key, 1
    yield line, 1
def combine(a, b):
    return a + b`);
      const inJavaScript = await script(`
    const keys = ['～', '😀', 'a', '', '__proto__', 10, 2, -1, 1.5, 1, 1.0, true, null, 2n ** 53n + 1n, Uint8Array.of(1), ['a', 1], ['a', 1], ['a'], Infinity];
    export default { map(line, emit) { for (const key of [...keys, line]) emit(key, 1) }, combine: (a, b) => a + b }`);
      const files = { a: '😀\n中文\n' };
      const ours = await bench.run(pc, inPython, files, { reducers: 3 });
      const theirs = await bench.run(pc, inJavaScript, files, { reducers: 3 });
      expect(ours.text).toContain('中文\t1\n～\t2\n😀\t3\n');
      expect([ours.text, ours.parts]).toEqual([theirs.text, theirs.parts]);
    });

    test('values keep their Python types on the way to reduce, and are captured when yielded', async () => {
      const program = await python(`
import datetime
def map(line):
    shared = [line]
    for value in shared, (1, 2.0), {1, 2}, 2.0, 2**70, b'x':
        yield 'k', value
    shared.clear()
def reduce(key, values):
    yield key, repr(list(values))
    yield ('more', 2**70), {'day': datetime.date(2020, 1, 2), 3: (None,)}
    yield ('alone',)`);
      expect((await bench.run(pc, program, { a: 'x\n' })).text).toBe(
        `k\t[['x'], (1, 2.0), {1, 2}, 2.0, 1180591620717411303424, b'x']\n` +
          `["more",1180591620717411303424]\t{"3":[null],"day":"2020-01-02T00:00:00.000Z"}\nalone\n`,
      );
    });

    test("a combine that adds gives Python's own sums, whatever is added", async () => {
      const program = await python(`
def map(line):
    yield from [('ones', 1), ('two\\6keys' if line == 'a' else 'two\\nlines', 1), ('large', 2**52 + 1), ('halves', 0.5), ('lists', [line]), ('mixed', 1), ('mixed', 0.25)]
def combine(a, b):
    return a + b
def reduce(key, values):
    yield repr(key), repr(*values)`);
      expect((await bench.run(pc, program, { a: 'a\nb\nc\nd\n' }, { splits: 4 })).text).toBe(
        `'halves'\t2.0\n'large'\t18014398509481988\n'lists'\t['a', 'b', 'c', 'd']\n'mixed'\t5.0\n'ones'\t4\n'two\\x06keys'\t1\n'two\\nlines'\t3\n`,
      );
    });

    test('lines and their numbers are those that JavaScript gets, whatever ends them and however long', async () => {
      const ends = ['\n', '\r\n', '\n\n', '\r'];
      const lines = (count, endOf) => Array.from({ length: count }, (_, n) => `é${n}${endOf(n)}`).join('');
      const files = {
        mixed: lines(30_000, (n) => ends[n % ends.length]),
        plain: lines(30_000, () => '\n'),
        empty: '',
        blank: '\n',
        unended: `a\n${'长'.repeat(2 ** 20)}\nb`,
      };
      const inPython = await python(`
splits = 2
def map(line, task):
    yield f'{task.file}:{task.line}:{line}', 1
def combine(a, b):
    return a + b`);
      const inJavaScript = await script(
        'export default { map(line, emit, { file, line: n }) { emit(`${file}:${n}:${line}`, 1) }, combine: (a, b) => a + b }',
      );
      const ours = await bench.run(pc, inPython, files);
      expect(ours.text).toContain('plain:30000:é29999\t1\n');
      expect(ours.text === (await bench.run(pc, inJavaScript, files)).text).toBe(true);
    });

    test('an exception far into a batch names its own line', async () => {
      const program = await python('splits = 1\ndef map(line):\n    yield 1 / (int(line) - 25000), 1');
      const a = Array.from({ length: 30_000 }, (_, n) => `${n + 1}\r\n`).join('');
      const { failure } = await bench.run(pc, program, { a });
      expect(failure.record).toEqual({ file: 'a', line: 25_000, text: '25000' });
    });

    test('with no reduce, the sums are the result', async () => {
      const program = await python(`input = {'format': 'lines', 'recordSeparator': ';'}
def map(text):
    yield from [('large', 2**52 + 1), ('lists', [text]), ('ones', 1)]
combine = lambda x, y: x + y`);
      const { text } = await bench.run(pc, program, { a: 'a\nb;;c;' });
      expect(text).toBe('large\t13510798882111491\nlists\t["a\\nb","","c"]\nones\t3\n');
    });

    test('a key with more values than a batch streams them in order, whether or not they are all read', async () => {
      const program = await python(`
def map(line):
    for key in 'abc':
        yield key, int(line)
def reduce(key, values):
    yield key, next(values) if key == 'b' else list(values) == list(range(9000))`);
      const files = { a: Array.from({ length: 9000 }, (_, n) => n).join('\n') };
      expect((await bench.run(pc, program, files, { reducers: 1 })).text).toBe('a\ttrue\nb\t0\nc\ttrue\n');
    });

    test('the rest of the model works: modules, tables, side files, counters, order and partitions', async () => {
      const program = onThisPython(
        await compileSources([
          {
            name: 'job.py',
            text: `
import helper
input = 'csv'
sides = {'names': 'jsonl'}
reducers = 2
def setup(task):
    global names
    names = {row['id']: row['name'] for row in task.side('names')}
def map(row, task):
    helper.seen.append(row)
    task.count('rows')
    print('line', task.file, task.line)
    yield names[int(row['id'])], (int(row['n']) * int(task.params['times']), len(helper.seen))
def sort_values_by(value):
    return -value[0]
def partition(key, reducers):
    return 0 if key == 'two' else 1
def reduce(key, values):
    yield key, list(values)`,
          },
          { name: 'helper.py', text: 'seen = []' },
        ]),
      );
      const sides = { names: '{"id": 1, "name": "one"}\n{"id": 2, "name": "two"}\n' };
      const ran = await bench.run(
        pc,
        program,
        { 'a.csv': 'id,n\n1,1\n2,2\n1,3\n' },
        { sides, splits: 3, params: { times: '10' } },
      );
      expect(ran.parts).toEqual(['two\t[[20,1]]\n', 'one\t[[30,1],[10,1]]\n']);
      expect(ran).toMatchObject({ counters: { rows: 3 }, log: 'line a.csv 2\nline a.csv 3\nline a.csv 4\n' });
    });

    const failing = await python(`input = 'csv'
def parse(row):
    while row['n'] == 'hang': pass
    return int(row['n'])
def map(row, task):
    task.count('rows')
    yield 'rows', 1
    yield 'sum', parse(row)
def combine(a, b):
    return a + b`);
    const table = (last) => ({ 'b.csv': `n,m\n1,1\n2,2\n3,3\n4,4\n5,5\n${last}\n7,7\n` });

    test("an exception names the job's own line and the record, and its traceback is the job's alone", async () => {
      const { failure, log } = await bench.run(pc, failing, table('six,6'), { splits: 1 });
      expect(failure).toMatchObject({
        message: "ValueError: invalid literal for int() with base 10: 'six'",
        at: { file: 'job.py', line: 4, text: "return int(row['n'])" },
        record: { file: 'b.csv', line: 7, text: 'six,6' },
      });
      expect(log.match(/File .*/g)).toEqual([
        'File "job.py", line 8, in map',
        'File "job.py", line 4, in parse',
      ]);
    });

    test('bad records are skipped one by one, though they came in a batch', async () => {
      const options = { splits: 1, skipBadRecords: true, stallMs: 1500 };
      const ran = await bench.run(pc, failing, table('six,6\n1,2,3\nhang,0'), options);
      expect(ran).toMatchObject({ text: 'rows\t6\nsum\t22\n', counters: { rows: 6 } });
      expect(ran.skipped.map(({ code, record }) => [code, record.line])).toEqual([
        ['job-threw', 7],
        ['bad-record', 8],
        ['stalled', 9],
      ]);
    });

    test.each([
      ['def map(line)\n    yield line, 1', /^job\.py:1: SyntaxError: expected ':'/],
      ['import os\nimport scikit_x', /^job\.py:2: No module named 'scikit_x'.*add:? (--with )?scikit_x/],
      ['def mapper(line): pass', /Call it map/],
    ])('%j is refused before it is queued', async (text, message) => {
      await expect(pc.describe(await python(text), {}, never)).rejects.toThrow(message);
    });

    test('mistakes that would give a wrong result are errors', async () => {
      const program = await python(`
def map(line):
    return ('ab', 'cd') if line == 'return' else [({}, 1)] if line == 'dict' else [(line, [1])] * 2
def combine(a, b):
    if len(a) == 1: return None if MODE == 'none' else a + b
def setup(task):
    global MODE
    MODE = task.params['mode']
def reduce(key, values):
    yield key, (len(list(values)), len(list(values)))`);
      const messageFor = async (mode) => {
        const inputs = [{ name: '', contents: await bench.store({ a: mode }) }];
        const options = jobOptionsSchema.parse({ params: { mode: 'none' } });
        if (mode === 'twice') options.params.mode = mode;
        return (await pc.tryJob({ program, options, inputs, sides: [] }, never)).failure?.message;
      };
      expect(await messageFor('return')).toMatch(/Expected a pair but got 'ab'/);
      expect(await messageFor('dict')).toMatch(/A key cannot be of type dict/);
      expect(await messageFor('none')).toMatch(/combine returned None/);
      expect(await messageFor('twice')).toMatch(/can be read once/);
    });

    test('random numbers, the time zone and what was printed before a traceback are the same on every Python', async () => {
      const program = await python(`import random, sys, time
def map(line):
    print(random.randrange(10**9), time.localtime(0).tm_hour, '中文', end=' ')
    sys.stdout.flush()
    raise SystemExit(3)`);
      const { failure, log } = await bench.run(pc, program, { a: 'x\n' });
      expect(failure).toMatchObject({ message: 'SystemExit: 3', at: { line: 5 } });
      expect(log).toMatch(/^691372664 0 中文 Traceback/);
    });

    test("an error in partition names the job's own line", async () => {
      const program = await python(`def map(line):
    yield int(line), 1
def partition(key, reducers):
    return 1 // key`);
      const { failure } = await bench.run(pc, program, { a: '1\n0\n1\n' }, { reducers: 2, splits: 1 });
      expect(failure).toMatchObject({
        message: expect.stringMatching(/^ZeroDivisionError/),
        at: { line: 4 },
      });
    });
  });
