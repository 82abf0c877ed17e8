import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Room, until, type Pc } from '../../support/nodes.ts';

const room = new Room();
let pc: Pc;
const nobody = room.pc('nobody');

const job = (name: string, body: string) => room.write(name, `export default {\n${body}\n};\n`);
const read = (name: string) => readFileSync(room.path(name), 'utf8');
const endless = job('endless.ts', 'map() { for (;;); }');

beforeAll(async () => {
  room.write('in/a.txt', 'to be or\n');
  room.write('in/sub/b.txt', 'not to be');
  [pc] = await room.cluster(1);
  await pc.cli('put', 'in', '--as', 'play');
});
afterAll(() => room[Symbol.asyncDispose]());

const COUNTS = 'be\t2\nnot\t1\nor\t1\nto\t2\n';

describe('a mistake gives one message and no stack trace', () => {
  job('syntax.ts', 'map(line, emit) { emit(line,, 1) }');
  job('key.ts', 'map(line, emit) { emit({ line }, 1) }');
  job('value.ts', 'map(line, emit) { emit(line, new Map()) }');
  job('async.ts', 'async map(line, emit) { emit(line, 1) }');
  test.each([
    [['run', 'wordcount', 'missing.txt'], /no file or folder at missing\.txt/],
    [['run', 'wordcount', 'in/*.none'], /No file matches/],
    [['run', 'wordcount', '@missing'], /no dataset called "missing"/],
    [['run', 'wordcount'], /Give the job an input/],
    [['run', 'wordcuont', 'in'], /no built-in job called "wordcuont".*wordcount/],
    [['run', 'missing.ts', 'in'], /no job file at missing\.ts/],
    [['run', 'syntax.ts', 'in'], /syntax\.ts.*2/],
    [['run', 'key.ts', 'in/a.txt'], /key[^]*a\.txt, line 1: to be or/],
    [['run', 'value.ts', 'in/a.txt'], /Map[^]*a\.txt, line 1: to be or/],
    [['run', 'async.ts', 'in'], /not async/],
    [['run', 'wordcount', 'in', '--as', 'play'], /"play" already exists/],
    [['run', 'wordcount', 'in', '-o', 'in'], /is a folder/],
    [['run', 'wordcount', 'in', '-o', 'words.xls'], /^A result cannot be saved as \.xls\. Use \.xlsx/],
    [['run', 'grep', 'in'], /^grep needs a pattern\. Add --param pattern=REGEX\.\n$/],
    [['run', 'wordcount', 'in', '--memory', 'lots'], /written like 64KB/],
    [['put', 'in', '--as', 'play'], /"play" already exists/],
    [['run', 'summarise', 'in', '--param', 'sum=a', '--param', 'sum=b'], /twice.*--param sum=a,b/],
    [['run', 'filter', 'in', '--param', 'is=>', '--param', 'is=<'], /twice[^]*run filter @first/],
    [['export', 'grep', '--param', 'pattern=a', '--param', 'pattern=b'], /twice.*pattern=a\|b/],
    [['run', 'sort', '--range', '1..2', '--range=5..6'], /--range is given twice, as "1..2" and as "5..6"/],
    [['run', 'sort', 'in', '-o', 'a', '--output', 'b'], /--output is given twice/],
    [['run', 'sort', '@play', '@play'], /@play is given twice/],
    [['run', 'summarise', 'sum=a', 'sum=b'], /--param sum=a,b/],
    [['run', 'in', '-mapper', 'cat', '-D', 'a=1', '-jobconf', 'a=2'], /-D "a" is given twice/],
    [['--home', 'a', 'ls', '--home', 'b'], /--home is given twice/],
    [
      ['node', '--listen', '127.0.0.1', '--join', 'a', '--join', 'b'],
      /^--join is given twice\. Give it once\.\n$/,
    ],
    [['settings', 'slots=1', 'slots=2'], /"slots" is given twice/],
    [['settings', 'diskcap=2GB'], /^diskcap is not a setting\. The settings are .*diskCap/],
    [['settings', '--room', 'slots=2'], /^slots belongs to one PC/],
    [['settings', 'port='], /^port is read only when the node starts/],
    [['run', 'in', '--mapper', 'cat', '--side', 'in/a.txt'], /takes no --side.*--file PATH/],
    [['run', 'in', '--mapper', 'cat', '--format', 'files'], /reads lines of text.*Leave --format out/],
    [['run', '-input', 'in', '-output', 'out'], /^-input .* needs a -mapper or a -reducer/],
    [['run', 'sort', 'in', '--combiner', 'cat'], /^--combiner .* needs a -mapper or a -reducer/],
    [['wait', '000000000000'], /no job with the id/],
    [['node', '--listen', '127.0.0.1'], /already running/],
  ])('%j', async (args, message) => {
    const ran = await pc.attempt(...args);
    expect(ran.stderr).toMatch(message);
    expect(ran.stderr).not.toMatch(/\.mjs|node:internal|^\s+at /m);
    expect([ran.code, ran.stdout]).toEqual([1, '']);
  });
});

test('results go to standard output, and the summary to standard error', async () => {
  const ran = await pc.attempt('run', 'wordcount', 'in');
  expect(ran.stdout).toBe(COUNTS);
  expect(ran.stderr).toMatch(/In: +2 files, 18 B, 2 records\n +Out: .* 4 records/);
});

test('a stored dataset, standard input, an embedded node and --local all give the same result', async () => {
  expect(await pc.cli('run', 'wordcount', '@play')).toBe(COUNTS);
  expect(await pc.cli('run', 'wordcount', '@play', '--local')).toBe(COUNTS);
  expect((await pc.spawn(['run', 'wordcount', '-'], { input: 'to be or\nnot to be' }).ended).stdout).toBe(
    COUNTS,
  );
  expect(await nobody.cli('run', 'wordcount', 'in')).toBe(COUNTS);
  expect(existsSync(nobody.home)).toBe(false);
});

test('with no node, --detach and put say how to start one', async () => {
  for (const args of [
    ['run', 'wordcount', 'in', '--detach'],
    ['put', 'in', '--as', 'x'],
  ])
    expect(await nobody.attempt(...args)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('labreduce node'),
    });
});

test('a result is saved as a file, as parts and as a dataset, with a report', async () => {
  room.write('parts/part-00007', 'from an earlier run\n');
  const counting = job(
    'counting.ts',
    "map(line, emit, task) { task.count('__proto__'); console.log('saw', line); emit(task.file, task.line) }",
  );
  const flags = [
    '-o',
    'out.txt',
    '--parts',
    'parts',
    '--as',
    'lines',
    '--report',
    'report.json',
    '--reducers',
    '2',
  ];
  expect(await pc.cli('run', counting, 'in', ...flags)).toBe('');
  expect(read('out.txt')).toBe('a.txt\t1\nsub/b.txt\t1\n');
  expect(readdirSync(room.path('parts'))).toEqual(['part-00000', 'part-00001']);
  expect((read('parts/part-00000') + read('parts/part-00001')).split('\n').sort()).toEqual(
    read('out.txt').split('\n').sort(),
  );
  expect(await pc.cli('get', 'lines')).toBe(read('out.txt'));
  const report = JSON.parse(read('report.json'));
  expect(Object.entries(report.counters)).toEqual([['__proto__', 2]]);
  expect(report.records).toEqual({ in: 2, out: 2 });
  expect(report.attempts[0]).toMatchObject({
    pc: 'pc1',
    startMs: expect.any(Number),
    endMs: expect.any(Number),
  });
  expect(await pc.cli('logs', report.id)).toContain('saw not to be');
});

test('a failed job leaves the file at -o as it was', async () => {
  room.write('kept.txt', 'earlier');
  expect((await pc.attempt('run', 'key.ts', 'in', '-o', 'kept.txt')).code).toBe(1);
  expect(read('kept.txt')).toBe('earlier');
});

test('get restores a folder, and rm frees its name', async () => {
  await pc.cli('put', 'in', '--as', '剧本');
  await pc.cli('get', '剧本', '-o', 'back');
  expect([read('back/a.txt'), read('back/sub/b.txt')]).toEqual(['to be or\n', 'not to be']);
  await pc.cli('rm', '剧本');
  expect(await pc.cli('ls')).not.toContain('剧本');
  await pc.cli('put', 'in/a.txt', '--as', '剧本');
  expect(await pc.cli('get', '剧本')).toBe('to be or\n');
});

test('a job that reads a dataset another way has it cut again', async () => {
  await pc.cli(
    'put',
    room.write('notes.txt', 'id,note\n1,"a\n9,fake\nb"\n2,ok\n'),
    '--as',
    'notes',
    '--chunk-size',
    '4',
  );
  expect(await pc.cli('run', job('ids.ts', "input: 'csv', map(row, emit) { emit(row.id) }"), '@notes')).toBe(
    '1\n2\n',
  );
});

test('a detached job is followed by its id', async () => {
  const id = await pc.cli('run', 'wordcount', '@play', '--detach');
  expect(id).toMatch(/^\w+\n$/);
  expect(await pc.cli('wait', id.trim())).toBe(COUNTS);
  expect(await pc.cli('jobs')).toMatch(new RegExp(`${id.trim()} +wordcount +succeeded`));
});

test.skipIf(process.platform === 'win32')(
  'Ctrl-C cancels the job, but a closed terminal does not',
  async () => {
    using node = await pc.connect();
    for (const [signal, code, state] of [
      ['SIGINT', 130, 'cancelled'],
      ['SIGHUP', 129, 'running'],
    ] as const) {
      const run = pc.spawn(['run', endless, '@play']);
      const { id } = await until('the job', async () =>
        (await node.call('jobs', {})).find((each) => each.state === 'running'),
      );
      run.child.kill(signal);
      expect((await run.ended).code).toBe(code);
      expect((await node.call('job', { id })).state).toBe(state);
      await pc.cli('cancel', id);
    }
  },
);

test('a reader that stops early ends the command quietly', async () => {
  const run = pc.spawn(['run', 'sort', '--range', '1..300000']);
  await once(run.child.stdout!, 'data');
  run.child.stdout!.destroy();
  const { code, stderr } = await run.ended;
  expect([code, stderr.replaceAll(/^(Running|Storing).*\n/gm, '')]).toEqual([0, '']);
});

test('a command follows its job through a restart of its own node', async () => {
  using node = await pc.connect();
  const waiting = job('waiting.ts', 'map(line, emit) { emit(line) }');
  await node.post('pauseHere', { minutes: 10 });
  const run = pc.spawn(['run', waiting, '@play']);
  await until('the wait to be explained', () => /pause/i.test(run.stderr()));
  await pc.stop();
  await pc.start();
  expect(await run.ended).toMatchObject({ code: 0, stdout: 'not to be\nto be or\n' });
});
