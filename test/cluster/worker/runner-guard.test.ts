import { execFileSync, spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { compileStreaming } from '../../../core/job/streaming/compile.ts';
import { descendants, never, newId, sandbox, script, statusOf, Workbench } from '../../support/executors.ts';

process.env.A_SECRET = 'in the environment';
const bench = new Workbench();
afterAll(() => bench[Symbol.asyncDispose]());
const pc = await bench.pc();
const key = join(bench.folder, 'pc', 'cluster.key');
writeFileSync(key, 'the key');

test('a JavaScript job finds no way to files, the environment, processes or the network', async () => {
  const program = await script(`
    const attempts = (emit, task) => ({
      globals: () => ['process', 'require', 'fetch', 'WebSocket', 'Worker'].find((name) => name in globalThis),
      computedRequire: () => require(['node', 'fs'].join(':')),
      throughEmit: () => emit.constructor('return process')(),
      throughTask: () => task.constructor.constructor('return process')(),
      throughAParent: () => Object.getPrototypeOf(task.side('s')[Symbol.iterator]().constructor.constructor)('return process')(),
      throughAGenerator: () => task.side('s')[Symbol.iterator]().constructor.constructor('yield process'),
      throughAnError() {
        try { emit(Symbol()) } catch (error) { return error.constructor.constructor('return process')() }
      },
      throughTheStack() {
        Error.prepareStackTrace = (_, frames) => frames.map((frame) => frame.getThis()).find((self) => self?.process ?? self?.pid);
        return new Error().stack;
      },
    });
    export default { reducers: 0, map(line, emit, task) {
      for (const [name, attempt] of Object.entries(attempts(emit, task))) {
        try { if (attempt()) emit(name) } catch {}
      }
      emit('tried');
    } }`);
  expect((await bench.run(pc, program, { a: 'x' }, { sides: { s: 'x' } })).text).toBe('tried\n');
});

test('a Python job finds none either', async () => {
  const program = await script(
    `reducers = 0
import os, subprocess, importlib
ATTEMPTS = {
    'file': lambda path: open(path).read(),
    'environment': lambda path: os.environ['A_SECRET'],
    'system': lambda path: os.system('exit 0') == 0,
    'subprocess': lambda path: subprocess.run(['true']),
    'javascript': lambda path: importlib.import_module('js').process,
    'eval': lambda path: importlib.import_module('pyodide.code').run_js('process'),
    'api': lambda path: importlib.import_module('pyodide_js').FS,
    'constructor': lambda path: importlib.import_module('pyodide.ffi').to_js([]).constructor.constructor('return process')(),
}
def map(path):
    for name, attempt in ATTEMPTS.items():
        try:
            if attempt(path): yield (name,)
        except Exception: pass
    yield ('tried',)`,
    'job.py',
  );
  expect(await bench.run(pc, program, { a: key })).toMatchObject({ text: 'tried\n' });
});

describe.skipIf(process.platform !== 'linux')('on Linux', () => {
  const endless = script(`export default { map() { console.log('looping'); for (;;); } }`);
  const withChildren = compileStreaming({
    mapper: 'sleep 1000 & sleep 1000 & echo looping >&2; wait',
    files: [],
    environment: {},
    properties: {},
  });

  /** Resolves once the task is in its loop, with the processes that it needed. */
  async function startLooping(program, signal) {
    const own = await bench.pc(newId(), { cluster: bench.room.start(newId(), { slots: 0 }).cluster });
    const { job, plan } = await bench.submit(own, await program, { a: 'x' });
    const { promise: looping, resolve: log } = Promise.withResolvers();
    const running = own.run(
      job,
      newId(),
      { kind: 'map', split: plan.splits[0], boundaries: [] },
      { progress() {}, log },
      signal,
    );
    await looping;
    return {
      own,
      running,
      pids: descendants(process.pid).filter((pid) => statusOf(pid)?.folder.startsWith(own.scratchFolder)),
    };
  }

  test("behind the realm, a runner's own flags deny it the key, other files and processes", async () => {
    const stop = new AbortController();
    const { running, pids } = await startLooping(endless, stop.signal);
    const status = statusOf(pids[0]);
    const spawned = (process as any)._getActiveHandles().find(({ pid }) => pid === pids[0]).spawnargs;
    stop.abort();
    await expect(running).rejects.toThrow();
    expect(status.nice).toBeGreaterThanOrEqual(10);
    const attempts = `
      const denied = (attempt) => { try { attempt() } catch (error) { return error.code } };
      const fs = require('fs'), key = ${JSON.stringify(key)};
      [() => fs.readFileSync(key), () => fs.writeFileSync(key, ''), () => require('child_process').execSync('true')].map(denied).join()`;
    // A sandbox's command is in the configuration that its executor is given.
    const command = sandbox.works
      ? JSON.parse(String(Buffer.from(spawned.at(-1), 'base64'))).process.commandLine
      : '';
    const words = sandbox.works ? [...command.matchAll(/'(.*?)'/g)].map(([, word]) => word) : spawned;
    const flags = words.filter((word) => word.startsWith('--'));
    expect(String(execFileSync(process.execPath, [...flags, '-p', attempts])).trim()).toBe(
      Array(3).fill('ERR_ACCESS_DENIED').join(),
    );
    expect(readFileSync(key, 'utf8')).toBe('the key');
  });

  test.each([
    ['an endless loop', endless],
    ['a program and its children', withChildren],
  ])('cancelling ends %s, and leaves no file', async (_, program) => {
    const stop = new AbortController();
    const { own, running, pids } = await startLooping(program, stop.signal);
    expect(pids.length).toBeGreaterThan(0);
    stop.abort(new Error('cancelled'));
    await expect(running).rejects.toThrow('cancelled');
    expect(own.scratchFiles()).toEqual([]);
    await expect.poll(() => pids.filter(statusOf)).toEqual([]);
  });

  test('a runner that something else kills is the fault of the PC', async () => {
    const { running, pids } = await startLooping(endless, never);
    process.kill(pids[0], 'SIGKILL');
    expect(await running).toMatchObject({ kind: 'failed', blame: 'pc' });
  });

  test('runners in endless loops, and their children, go when the node is killed', async () => {
    const support = new URL('../../support/executors.ts', import.meta.url).href;
    const programs = JSON.stringify([await endless, withChildren]);
    const code = `import { never, Workbench } from '${support}';
      const bench = new Workbench(), pc = await bench.pc();
      for (const program of ${programs}) {
        const { job, plan } = await bench.submit(pc, program, { a: 'x' });
        await new Promise((log) => pc.run(job, 'a', { kind: 'map', split: plan.splits[0], boundaries: [] }, { progress() {}, log }, never));
      }
      console.log('looping');`;
    const node = spawn(process.execPath, ['--input-type=module', '-e', code], {
      env: { TMPDIR: bench.folder, PATH: process.env.PATH },
    });
    onTestFinished(() => void node.kill('SIGKILL'));
    await once(node.stdout, 'data');
    const pids = descendants(node.pid);
    expect(pids.length).toBeGreaterThanOrEqual(4);
    node.kill('SIGKILL');
    await expect.poll(() => pids.filter(statusOf)).toEqual([]);
  });
});
