import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { jobObject, processGroup } from '../../../core/worker/sandbox/process-tree.ts';
import { POWERSHELL, windowsStandIn, withStandIns } from '../../support/windows-stand-in.ts';

const windows = process.platform === 'win32';
const WAIT = 'setTimeout(() => {}, 200e3)';

function start(code: string) {
  const root = spawn(process.execPath, ['-e', code], { detached: !windows });
  onTestFinished(() => void root.kill());
  return root;
}

test.each(['is killed', 'has died'])('an orphan ends with its tree, when the root %s', async (ending) => {
  const child = (code: string) =>
    `child_process.spawn(process.execPath, ['-e', ${JSON.stringify(code)}], { stdio: 'inherit', detached: ${windows} })`;
  const middle = child(`${child(WAIT)}.unref()`);
  const root = start(`process.stdin.once('data', () => ${middle}.on('exit', console.log)); ${WAIT}`);
  const tree = windows ? jobObject(root) : processGroup(root);
  await tree.ready;
  root.stdin.write('go');
  await once(root.stdout, 'data');
  // The orphan holds this pipe open for as long as it lives.
  const closed = once(root.stdout.resume(), 'close');
  if (ending === 'has died' && root.kill('SIGKILL')) await once(root, 'exit');
  tree.kill();
  await closed;
  expect(root.stdout.readableEnded).toBe(true);
});

withStandIns('a job object is ready once it holds the root, and is closed to kill', async () => {
  const { folder, program } = windowsStandIn();
  program(
    POWERSHELL,
    `cd "${folder}"; echo "$3" > script; echo $$ > pid
    until [ -e go ]; do sleep 0.02; done; echo holding; exec sleep 200`,
  );
  const root = start(WAIT);
  const tree = jobObject(root);
  onTestFinished(() => tree.kill());
  let ready = false;
  void tree.ready.then(() => (ready = true));
  const read = (name: string) => readFileSync(join(folder, name), 'utf8');
  await expect.poll(() => read('pid')).toMatch(/\d\n/);
  expect(Buffer.from(read('script'), 'base64').toString('utf16le')).toContain(`GetProcessById(${root.pid})`);
  expect(ready).toBe(false);
  writeFileSync(join(folder, 'go'), '');
  await tree.ready;
  tree.kill();
  await vi.waitFor(() => expect(() => process.kill(Number(read('pid')), 0)).toThrow('ESRCH'), 90_000);
});

withStandIns.each([
  ['refuses the script', 'exit 1'],
  ['is missing', undefined],
])('where PowerShell %s, programs still run and are killed by parentage', async (_, script) => {
  const { folder, program } = windowsStandIn();
  if (script) program(POWERSHELL, script);
  program('taskkill', `echo "$@" > "${folder}/killed"`);
  const root = start(WAIT);
  const tree = jobObject(root);
  await tree.ready;
  tree.kill();
  await once(root, 'exit');
  expect(readFileSync(join(folder, 'killed'), 'utf8')).toBe(`/pid ${root.pid} /t /f\n`);
});
