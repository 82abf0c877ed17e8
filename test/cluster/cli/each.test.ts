import { createHash, randomBytes } from 'node:crypto';
import { chmodSync, copyFileSync, existsSync, globSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, test } from 'vitest';
import { connect } from '../../../main/client.ts';
import { sandbox } from '../../support/executors.ts';
import { agreement, Room, until } from '../../support/nodes.ts';

const onLinux = (await sandbox.check()).works && process.platform === 'linux';
const room = new Room();
afterAll(() => room[Symbol.asyncDispose]());

const filesIn = (folder) =>
  Object.fromEntries(
    globSync('**', { cwd: room.path(folder) })
      .filter((name) => statSync(join(room.path(folder), name)).isFile())
      .map((name) => [name, readFileSync(join(room.path(folder), name), 'latin1')]),
  );
const rowsIn = (name) => JSON.parse(readFileSync(room.path(name), 'utf8'));
const lines = (count) => Array.from({ length: count }, (_, n) => `${n + 1}\n`).join('');
const retryIdIn = (stderr) => /labreduce retry (\w+)/.exec(stderr)![1];

describe.runIf(onLinux)('on one node', async () => {
  const pc = onLinux ? await room.pc('pc').start(['--slots', '2']) : undefined!;
  const AWKWARD = [
    'a b.txt',
    `it's "so".txt`,
    '$(touch pwned).txt',
    '`id`;*.txt',
    '-rf.txt',
    '数据.txt',
    '{}.txt',
  ];
  for (const name of AWKWARD) room.write(`awkward/sub dir/${name}`, name);

  test.each([
    [['cp', '{}', '{.}.out']],
    [['cp {} {.}.out']],
    [[`cp "{}" '{.}.out'`]],
    [['echo "$(cat {})" | tr -d "\\n" > {.}.out']],
    [['sh', '-c', 'cp {} "{.}.out"']],
  ])('awkward names stay one argument in %j', async (command) => {
    const out = `out-${randomBytes(4).toString('hex')}`;
    await pc.cli('each', 'awkward', '-o', out, '--', ...command);
    const expected = AWKWARD.map((name) => [
      `sub dir/${name.replace('.txt', '.out')}`,
      Buffer.from(name).toString('latin1'),
    ]);
    expect(filesIn(out)).toEqual(Object.fromEntries(expected));
  });

  test("a value's files go in a folder of its own, inside the output", async () => {
    const values = ['../up', '..', '-n', '$(id) x', '中文', 'a/b'];
    await pc.cli('each', '--list', values.join(), '-o', 'values', '--', 'printf %s {} > v');
    const saved = Object.entries(filesIn('values'));
    expect(saved.length + globSync('values/.*/v', { cwd: room.folder }).length).toBe(values.length);
    expect(filesIn('values')['a%2Fb/v']).toBe('a/b');
    expect(existsSync(room.path('up'))).toBe(false);
  });

  test('files arrive byte for byte, also across chunks and from a dataset', async () => {
    const files = {
      'a.csv': Buffer.from('\ufeffa;b\r\n1;2\r\n', 'utf16le'),
      'b.bin': randomBytes(70 * 2 ** 20),
      'c.gz': gzipSync('packed'),
      'd.zip': Buffer.from('no archive'),
      'e.empty': Buffer.alloc(0),
    };
    for (const [name, bytes] of Object.entries(files)) room.write(`bytes/${name}`, bytes);
    const sums = Object.values(files).map(
      (bytes) => `${createHash('sha1').update(bytes).digest('hex')}  -\n`,
    );
    expect(await pc.cli('each', 'bytes', '--as', 'copies', '--', 'cp {} copy-{}; sha1sum < {}')).toBe(
      sums.join(''),
    );
    expect(await pc.cli('each', '@copies', '--', 'sha1sum')).toBe(sums.join(''));
    await pc.cli('put', 'bytes', '--as', 'bytes', '--format', 'verbatim');
    using node = await pc.connect();
    const listed = Object.entries(files).map(([name, { length }]) => [name, String(length)]);
    expect((await node.call('rows', { dataset: 'bytes', start: 1, count: 3 })).rows).toEqual(
      listed.slice(1, 4),
    );
    await pc.cli('put', 'awkward', '--as', 'awkward', '--chunk-size', '20B');
    expect(await pc.cli('each', '@awkward', '--', 'cat')).toBe(await pc.cli('get', 'awkward'));
  });

  test('a file that is changed in place comes back, and one that is not does not', async () => {
    room.write('edit/yes.txt', 'aaa');
    room.write('edit/no.txt', 'bbb');
    await pc.cli('each', 'edit', '-o', 'edited', '--', 'if [ {} = yes.txt ]; then printf x 1<> {}; fi');
    expect(filesIn('edited')).toEqual({ 'yes.txt': 'xaa' });
  });

  test('scripts, programs, files and datasets are there, read-only', async () => {
    room.write('tools/sim.sh', 'cat "$@"\r\n(echo x > words.txt) 2> /dev/null || echo read-only\r\n');
    room.write('words.txt', 'words\n');
    room.write('ref/only.txt', 'ref\n');
    await pc.cli('put', room.write('survey.csv', 'a,b\n1,2\n'), '--as', 'survey');
    const sides = ['--file', 'words.txt', '--file', 'ref', '--side', '@survey'];
    const read = ['words.txt', 'ref/only.txt', 'survey', 'survey.csv'];
    expect(await pc.cli('each', '--list', 'x', ...sides, '--', 'tools/sim.sh', ...read)).toBe(
      'words\nref\na,b\n1,2\na,b\n1,2\nread-only\n',
    );
    copyFileSync('/bin/echo', room.path('tools/say'));
    chmodSync(room.path('tools/say'), 0o755);
    expect(await pc.cli('each', '--list', 'hi', '--', 'tools/say', '{}')).toBe('hi\n');
    const forgot = await pc.attempt('each', '--list', 'x', '--', 'cat', 'words.txt');
    expect(forgot.stderr).toContain('add: --file words.txt');
  });

  test('a grid gives a table, with the fields of a JSON object as columns', async () => {
    const command = `echo '{"twice": '$(({seed} * 2))', "seed": "again", "threads": '$OMP_NUM_THREADS'}'`;
    await pc.cli(
      'each',
      '--grid',
      'rate=0.1..0.2:0.1',
      '--grid',
      'seed=1,2',
      '--cores',
      '2',
      '-o',
      'grid.json',
      '--',
      command,
    );
    const row = (rate, seed) => ({
      rate,
      seed,
      exit: 0,
      seconds: expect.any(Number),
      twice: 2 * seed,
      'output.seed': 'again',
      threads: 2,
    });
    expect(rowsIn('grid.json')).toEqual([row(0.1, 1), row(0.1, 2), row(0.2, 1), row(0.2, 2)]);
    const job = room.write(
      'sum.js',
      'export default { map({ a, b }, emit) { emit(a, a + b) }, reduce(k, v, emit) { emit(k, [...v].join()) } }',
    );
    expect(await pc.cli('run', job, '--grid', 'a=1,2', '--grid', 'b=10..20:10')).toBe('1\t11,21\n2\t12,22\n');
    const python = room.write('sum.py', 'def map(point):\n    yield point["a"], point["b"]\n');
    expect(await pc.cli('run', python, '--grid', 'a=1', '--grid', 'b=x')).toBe('1\tx\n');
    expect(await pc.cli('run', '--mapper', 'cat', '--grid', 'a=1', '--grid', 'b=x')).toMatch(
      /^\{"a":1,"b":"x"\}\s*$/,
    );
  });

  test('failed runs are listed, the rest are delivered, and retry makes only those', async () => {
    for (const n of [1, 2, 3, 4]) room.write(`numbers/${n}.txt`, `${n}\n`);
    const first = await pc.attempt(
      'each',
      'numbers',
      '-o',
      'tried',
      '--as',
      'tried',
      '--',
      'echo old > {.}.out; grep -v 3 {} || { echo not three >&2; exit 5; }',
    );
    expect(first).toMatchObject({ code: 1, stdout: '1\n2\n4\n' });
    expect(first.stderr).toContain('3.txt: It exited with code 5.\n    not three');
    expect(Object.keys(filesIn('tried')).sort()).toEqual(['1.out', '2.out', '4.out']);
    expect((await pc.attempt('run', 'wordcount', '@tried')).stderr).toContain('not whole');
    const id = retryIdIn(first.stderr);
    using node = await pc.connect();
    const program = await node.call('compileCommand', { line: 'cat {}', sources: [] });
    const like = { id, index: 2 };
    expect(await node.call('tryRun', { program, inputs: [], options: {}, like })).toMatchObject({
      label: '3.txt',
      output: '3\n',
    });
    expect((await pc.attempt('retry', id)).code).toBe(1);
    expect(await pc.cli('retry', id, '-o', 'whole', '--', 'echo new > {.}.out; cat {}')).toBe(lines(4));
    expect(filesIn('whole')).toEqual({
      '1.out': 'old\n',
      '2.out': 'old\n',
      '3.out': 'new\n',
      '4.out': 'old\n',
    });
    expect(await pc.cli('run', 'wordcount', '@tried')).toBe('new\t1\nold\t3\n');
    expect((await pc.attempt('retry', id)).stderr).toContain('Every run has succeeded');
    const [{ dataset }] = (await node.call('job', { id })).inputs;
    await expect(node.call('contents', { dataset })).rejects.toMatchObject({ code: 'unknown-dataset' });
  });

  test('Ctrl-C keeps and delivers the finished runs', async () => {
    using node = await pc.connect();
    const running = pc.spawn(['each', '--range', '1..5', '--', '[ {} = 2 ] && sleep 600; echo {}']);
    await until('four runs to end', async () => {
      const [{ id }] = await node.call('jobs', {});
      return (await node.call('runs', { id })).states === 'srsss';
    });
    running.child.kill('SIGINT');
    const { stdout, stderr, code } = await running.ended;
    expect([code, stdout]).toEqual([130, '1\n3\n4\n5\n']);
    expect(await pc.cli('retry', retryIdIn(stderr), '--', 'echo', 'again')).toBe('1\nagain\n3\n4\n5\n');
  });

  test('two runs that write one name are an error, and both files are kept', async () => {
    room.write('same/a.txt', 'a');
    room.write('same/b.txt', 'b');
    const { code, stderr } = await pc.attempt(
      'each',
      'same',
      '-o',
      'clash',
      '--',
      'cp {} out; cp {} {.}.own',
    );
    expect([code, stderr]).toEqual([1, expect.stringContaining('a.txt and b.txt both wrote out')]);
    expect(filesIn('clash')).toEqual({
      'a.own': 'a',
      'b.own': 'b',
      'run 1 (same name)/out': 'a',
      'run 2 (same name)/out': 'b',
    });
  });

  test('a link is never followed', async () => {
    const secret = room.write('secret/key', 'secret');
    const command = `ln -s '${secret}' key; ln -s /etc etc; mkfifo pipe; echo out > ../escaped; echo kept > kept`;
    const { stderr } = await pc.attempt('each', '--list', 'x', '-o', 'links', '--', command);
    expect(filesIn('links')).toEqual({ 'x/kept': 'kept\n' });
    expect(stderr).toContain('It wrote ../escaped, outside its folder');
    expect(stderr).toContain('key is a link or a device, and was left out');
  });

  // Each of these has an end, should the limit not hold.
  test.each([
    ['for n in $(seq 300); do sleep 60 & done; wait', [], 'more than 256 processes'],
    ['head -c 400M /dev/zero | tail; sleep 60', ['--memory', '64MB'], 'more than 64 MB of memory'],
    ['yes | head -c 50M; sleep 60', ['--max-output', '1MB'], 'printed more than'],
    ['yes | head -c 50M >&2; sleep 60', ['--max-output', '1MB'], 'printed more than'],
    ['head -c 2M /dev/zero > big', ['--max-output', '1MB'], 'wrote more than'],
    ['fallocate -l 2G big; sleep 60', ['--max-output', '1MB'], 'wrote more than'],
    ['sleep 60', ['--timeout', '2s'], 'stopped after 2s'],
    ['kill -9 $PPID; sleep 60', [], 'ended by SIGKILL'],
    ['kill 0', [], 'ended by SIGTERM'],
    ['kill -9 $(ps -o ppid= -p $PPID); sleep 60', [], 'ended a runner'],
  ])('only the run that does `%s` is stopped', async (greedy, flags, message) => {
    const { code, stdout, stderr } = await pc.attempt(
      'each',
      '--range',
      '1..60',
      ...flags,
      '--',
      `if [ {} = 40 ]; then ${greedy}; fi; echo {}`,
    );
    expect([code, stdout]).toEqual([1, lines(60).replace('40\n', '')]);
    expect(stderr).toMatch(new RegExp(`40: .*${message}`));
  });

  test('what a run leaves running is stopped before the next', async () => {
    const { stdout, stderr } = await pc.attempt(
      'each',
      '--range',
      '1..6',
      '--',
      'pgrep -c sleep; setsid sleep 60 & :',
    );
    expect(stdout).toBe('0\n'.repeat(6));
    expect(stderr).toContain('1: It left processes running. They were stopped.');
  });

  test.each([
    [['--range', '1..3'], 'Give a command after --'],
    [['--', 'echo'], 'Give the job an input'],
    [['awkward', '--range', '1..3', '--', 'echo'], 'files or on values, not both'],
    [['--range', '1..100001', '--', 'true'], 'the limit is 100,000'],
    [['--grid', 'a=1', '--grid', 'a=2', '--', 'true'], 'a name of its own'],
    [['--grid', 'a=1', '--grid', 'b=2', '--', 'echo', '{}'], 'Use {a}, {b}'],
    [['--list', 'a', '--timeout', '1s', '--timeout', '2s', '--', 'true'], 'given twice'],
    [['--list', 'a', '--cores', '3', '--', 'true'], 'no PC has more than 2'],
    [['--list', 'a', '--', 'no-such-program', '{}'], 'No PC has no-such-program'],
    [['--range', '1..5000', '--', 'false'], 'The first 20 runs all failed'],
  ])('each %j says: %s', async (args, message) => {
    expect(await pc.attempt('each', ...args)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
  });

  test('a script gets a row for each run, and can retry', async () => {
    await using lab = await connect({ home: pc.home });
    const result = await lab.each('echo {n}; [ {n} != 2 ]', { grid: { n: { range: { from: 1, to: 2 } } } });
    expect(result.job.runs).toMatchObject({ succeeded: 1, failed: 1 });
    const rows = await Array.fromAsync(await lab.retry(result), ([, row]) => row);
    expect(rows).toMatchObject([
      { n: 1, exit: 0, output: '1' },
      { n: 2, exit: 1, error: 'It exited with code 1.' },
    ]);
  });
});

test.runIf(onLinux)('with no node, files that no -o asked for are still saved', async () => {
  const { stderr } = await room.pc('alone').attempt('each', '--list', 'a', '--', 'echo {} > f');
  expect(filesIn(/Saved 1 file in (job-\w+)/.exec(stderr)![1])).toEqual({ 'a/f': 'a\n' });
});

test.runIf(onLinux)(
  'without a sandbox, runs still get their values, and stop at their time limit',
  async () => {
    const pc = room.pc('bare', { env: { PATH: room.path('nothing') } });
    const command = '[ {} = slow ] && /bin/sleep 60; echo {}';
    const { stdout, stderr } = await pc.attempt(
      'each',
      '--list',
      'a b,slow,$x',
      '--timeout',
      '2s',
      '--',
      `:; ${command}`,
    );
    expect([stdout, stderr]).toEqual(['a b\n$x\n', expect.stringContaining('slow: It was stopped after 2s')]);
  },
);

test.runIf(onLinux)('a killed master loses no finished run, and none is delivered twice', async () => {
  await using own = new Room();
  const gates = own.path('gates');
  own.write('gates/.keep', '');
  const pcs = await own.cluster(3, { args: ['--slots', '1'], env: { LABREDUCE_PROGRAM_FOLDERS: gates } });
  const { master, backup } = await agreement(pcs);
  const command = `if [ {} -gt 300 ]; then until [ -e ${gates}/open ]; do sleep 0.1; done; fi; echo {} $(ls ${gates})`;
  const id = (await backup!.cli('each', '--range', '1..600', '--detach', '--', command)).trim();
  using node = await backup!.connect();
  const finished = await until('runs to finish', async () => {
    const { states } = await node.call('runs', { id });
    return states.startsWith('s'.repeat(300)) ? states : undefined;
  });
  await master.stop();
  own.write('gates/open', '');
  const printed = (await backup!.cli('wait', id)).trimEnd().split('\n');
  expect(printed.map((line) => `${Number.parseInt(line)}\n`).join('')).toBe(lines(600));
  expect(printed.filter((line, run) => finished[run] === 's' && line.includes('open'))).toEqual([]);
});
