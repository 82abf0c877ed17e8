// Every file and socket that a program tries here is the test's own, and every greedy program has an end.
import { once } from 'node:events';
import {
  existsSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, describe, expect, test } from 'vitest';
import { adminTokenPath } from '../../../core/api/contract/credentials.ts';
import { compileStreaming } from '../../../core/job/streaming/compile.ts';
import { openSandbox } from '../../../core/worker/sandbox/index.ts';
import { launch } from '../../../core/worker/sandbox/launch.ts';
import { selfTest } from '../../../core/worker/sandbox/self-test.ts';
import { privateEntries, RUNTIME_VARIABLES } from '../../../core/worker/sandbox/view.ts';
import { readAddress } from '../../../main/address.ts';
import { descendants, sandbox, script, statusOf, Workbench } from '../../support/executors.ts';
import { Room, until } from '../../support/nodes.ts';

const bench = new Workbench();
afterAll(() => bench[Symbol.asyncDispose]());
const check = await sandbox.check();
const onLinux = check.works && process.platform === 'linux';
const MB = 2 ** 20;
const newFolder = () => realpathSync(mkdtempSync(join(bench.folder, 'folder ')));

function start(command, { limits = {}, within = sandbox } = {}) {
  return within.spawn({
    command,
    readOnly: [],
    scratch: newFolder(),
    variables: { ...RUNTIME_VARIABLES, PATH: within.programVariables().PATH },
    startsPrograms: true,
    limits: () => ({ memoryBytes: 500 * MB, processes: 20, scratchBytes: 4 * MB, ...limits }),
  });
}

async function run(command, options?) {
  const child = await start(command, options);
  child.stdin.end();
  const [said, errors, ending] = await Promise.all([text(child.stdout), text(child.stderr), child.ended]);
  return { said, errors, ...ending };
}

test.runIf(process.env.REQUIRE_SANDBOX)('the sandbox works here', () => {
  expect(check).toEqual({ works: true });
});

test('the self-test sees through a sandbox that confines nothing', async () => {
  expect(await selfTest((request) => launch(request, undefined))).toEqual({
    works: false,
    reason: 'a program in it can change its input',
  });
});

test('a sandbox is started for a runner, and not for each task', async () => {
  let starts = 0;
  const counted = { ...sandbox, spawn: (request) => (starts++, sandbox.spawn(request)) };
  const pc = await bench.pc('counted', { sandbox: counted });
  const job = await script(
    'export default { map(line, emit) { emit(line, 1) }, reduce(key, values, emit) { emit(key, [...values].length) } }',
  );
  const lines = Array.from({ length: 50_000 }, (_, n) => `${n}\n`).join('');
  const ran = await bench.run(pc, job, { a: lines }, { splits: 4, reducers: 3 });
  expect(ran.parts).toHaveLength(3);
  // The second may be a spare for the next job.
  expect(starts).toBeLessThanOrEqual(2);
});

describe.runIf(check.works)('on every system', () => {
  test('arguments arrive whole', async () => {
    const words = ['a b', `it's "so"`, '$(echo x)', '数据', 'end\\', ''];
    const { said } = await run([process.execPath, '-p', 'JSON.stringify(process.argv.slice(1))', ...words]);
    expect(JSON.parse(said)).toEqual(words);
  });

  test("a program folder can be read but not written, and the node's home in it stays hidden", async () => {
    const folder = newFolder();
    const [tool, key] = [join(folder, 'tool'), join(folder, 'home', 'key')];
    mkdirSync(join(folder, 'home'));
    for (const path of [tool, key]) writeFileSync(path, 'text');
    const code = `const can = (f) => { try { f(); return true } catch { return false } }, [, tool, key] = process.argv;
      [can(() => fs.readFileSync(tool)), can(() => fs.writeFileSync(tool, '')), can(() => fs.readFileSync(key))].join()`;
    const command = [process.execPath, '-p', code, tool, key];
    const within = openSandbox({ programFolders: () => [folder], secrets: [join(folder, 'home')] });
    expect((await run(command, { within })).said.trim()).toBe('true,false,false');
    expect((await run(command)).said.trim()).toBe('false,false,false');
  });

  test('a program that fills its folder is stopped', async () => {
    const code = `fs.writeFileSync('big', Buffer.alloc(${8 * MB}, 1)); setTimeout(() => {}, 20000)`;
    expect(await run([process.execPath, '-e', code])).toMatchObject({ exceeded: 'scratchBytes' });
  });
});

describe.runIf(onLinux)('on Linux', () => {
  const fill = `head -c ${30 * MB} /dev/zero`;
  test.each([
    ['processes', 'for n in $(seq 30); do setsid sleep 20 & done'],
    ['memoryBytes', `${fill} > /tmp/big`],
    ['memoryBytes', `${fill} > /dev/shm/big`],
    ['memoryBytes', `${fill} > /big`],
    ['memoryBytes', `held=$(${fill} | tr '\\0' x)`],
    ['scratchBytes', `exec 3> big; rm big; ${fill} >&3`],
    ['scratchBytes', 'touch $(seq 2000)'],
  ])('the limit on %s stops: %s', async (exceeded, commands) => {
    const limits = { memoryBytes: 20 * MB };
    expect(await run(['/bin/sh', '-c', `${commands}; sleep 20; true`], { limits })).toMatchObject({
      exceeded,
    });
  });

  test('a process that has detached ends with the rest', async () => {
    const before = descendants(process.pid);
    const child = await start(['/bin/sh', '-c', '(setsid sleep 20 &); echo started; sleep 20']);
    await once(child.stdout, 'data');
    const pids = descendants(process.pid).filter((pid) => !before.includes(pid));
    expect(child.otherProcesses()).toBeGreaterThan(0);
    child.kill();
    await expect.poll(() => pids.filter(statusOf)).toEqual([]);
  });

  test('a pause holds every process, detached or not, until it ends', async () => {
    const before = descendants(process.pid);
    const child = await start(['/bin/sh', '-c', '(setsid sleep 20 &); echo started; read line; echo $line']);
    await once(child.stdout, 'data');
    const pids = descendants(process.pid).filter((pid) => !before.includes(pid));
    const awake = () => pids.filter((pid) => (statusOf(pid)?.state ?? 'T') !== 'T');
    expect(awake().length).toBeGreaterThan(2);
    child.setPaused(true);
    await expect.poll(awake).toEqual([]);
    child.stdin.write('again\n');
    child.setPaused(false);
    expect(await text(child.stdout)).toBe('again\n');
  });

  test('a program has no capabilities, even if its node is root', async () => {
    expect((await run(['/bin/grep', 'CapEff', '/proc/self/status'])).said).toMatch(/\s0+\n/);
  });

  test('what only its owner may read is found', () => {
    const folder = newFolder();
    writeFileSync(join(folder, 'public'), '', { mode: 0o644 });
    writeFileSync(join(folder, 'private'), '', { mode: 0o640 });
    expect(privateEntries(folder)).toEqual([join(folder, 'private')]);
  });

  test('a default node runs programs, which cannot reach its files, its variables, its port or a home', async () => {
    await using room = new Room();
    const diary = room.write('person/diary', 'secret');
    const pc = await room
      .pc('pc', { env: { HOME: room.path('person'), A_SECRET: 'secret' } })
      .start(['--slots', '2']);
    await pc.cli('put', room.write('other.txt', 'secret\n'), '--as', 'other');
    const { port, pid } = readAddress(pc.home);
    const chunks = globSync(join(pc.home, 'clusters/*/chunks'));
    const paths = [
      chunks[0],
      ...globSync(join(pc.home, '*.json')),
      adminTokenPath(pc.home),
      diary,
      `/proc/${pid}/cmdline`,
    ];
    expect(paths.filter((path) => !existsSync(path))).toEqual([]);
    const look = room.write(
      'look.sh',
      `#!/bin/bash
      for path in ${paths.map((path) => `'${path}'`).join(' ')}; do
        [ -e "$path" ] && echo "sees $path"
      done
      (echo > /dev/tcp/127.0.0.1/${port}) && echo connected
      echo "done$A_SECRET"`,
    );
    expect((await pc.cli('run', room.write('in.txt', 'x\n'), '--mapper', look)).trim()).toBe('done');
    await pc.cli('each', 'other.txt', '--file', diary, '--detach', '--', 'touch written; exec sleep 60');
    const written = await until(
      "the other job's run",
      () => globSync(join(pc.home, 'clusters/*/scratch/*/out/task/0/run/written'))[0],
    );
    const spy = `bash look.sh; ls '${written}' 2> /dev/null; find '${room.folder}' -name diary; pgrep sleep; true`;
    expect(await pc.cli('each', '--list', 'x', '--', spy)).toBe('done\n');
    expect(await pc.cli('doctor')).toContain('Jobs run in a sandbox');
  });

  test('without bubblewrap, jobs still run, programs wait, and doctor says what to install', async () => {
    await using room = new Room();
    const pc = await room.pc('pc', { env: { PATH: room.folder } }).start([]);
    expect(await pc.cli('run', 'wordcount', room.write('in.txt', 'x\n'))).toBe('x\t1\n');
    expect(await pc.cli('doctor')).toContain('Install bubblewrap');
    const waiting = pc.spawn(['run', room.path('in.txt'), '--mapper', 'cat']);
    await until('the job to wait', async () => (await pc.cli('doctor')).includes('may run programs'));
    await pc.cli('settings', 'allowPrograms=true');
    expect(await pc.cli('doctor')).toContain('Programs run here without a sandbox');
    waiting.child.kill();
  });
});

describe.runIf(onLinux)('a Streaming program', async () => {
  const pc = await bench.pc('pc', { freeBytes: () => 8 * MB });
  const map = (mapper) =>
    bench.run(
      pc,
      compileStreaming({ files: [], environment: {}, properties: {}, mapper }),
      { a: 'x\n' },
      { splits: 1, reducers: 0 },
    );

  test('sees its own chunk alone, and cannot change it', async () => {
    await map('cat');
    const ran = await map(
      'ls ../../../in | wc -l; for chunk in ../../../in/*; do (echo > $chunk) || echo read-only; done',
    );
    expect(ran.text.trim().split(/\s+/)).toEqual(['1', 'read-only']);
  });

  test('that swaps its output for a link gets nothing by it', async () => {
    const key = join(bench.folder, 'key');
    writeFileSync(key, 'secret');
    const ran = await map(
      `seq 200000; for n in $(seq 200); do [ $(ls .. | wc -l) -gt 1 ] && break; sleep 0.05; done; for file in ../*; do [ -f $file ] && ln -sf '${key}' $file; done; true`,
    );
    expect(ran.failure.message).toContain("A task's output is not a plain file.");
    expect(readFileSync(key, 'utf8')).toBe('secret');
  });

  test('that leaves a process behind has it stopped, and is told', async () => {
    const ran = await map('setsid sleep 20 > /dev/null 2>&1 < /dev/null & cat');
    expect(ran.text).toMatch(/^x/);
    expect(ran.log).toContain('They were stopped');
  });

  test('is stopped at too many processes or at the end of the free space, and the next job runs', async () => {
    expect(await map('for n in $(seq 270); do sleep 20 & done; wait')).toMatchObject({
      blame: 'job',
      failure: { code: 'too-many-processes' },
    });
    expect(await map(`head -c ${16 * MB} /dev/zero > big; sleep 20`)).toMatchObject({ kind: 'disk-full' });
    expect((await map('cat')).text).toMatch(/^x/);
  });
});
