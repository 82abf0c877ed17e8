// A person at a PC, and PCs that do not take each other for the same one.
import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { LAUNCHER, type Pc, type Room } from './nodes.ts';

export const WAITING_JOB = `export default { map() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0) } }`;

/** Busy enough to count as a person's program. It ends by itself if the test is killed. */
export function busyProgram(): Disposable {
  const spin = 'for (const end = Date.now() + 170e3; Date.now() < end; );';
  const copies = Array.from({ length: Math.ceil(availableParallelism() / 8) }, () =>
    spawn(process.execPath, ['-e', spin]),
  );
  return { [Symbol.dispose]: () => copies.forEach((copy) => copy.kill()) };
}

export const canStandApart = spawnSync('unshare', ['--mount', 'true']).status === 0;

/** Starts a node on loopback that sees a kernel id of its own. */
export function startApart(room: Room, pc: Pc, args: string[]): AsyncDisposable {
  const bootId = room.write(`${pc.name}.boot`, randomUUID());
  // The sandbox may mount its own /proc only while some /proc has nothing covered.
  const wholeProc = 'mkdir "$0.proc" && mount -t proc proc "$0.proc"';
  const script = `${wholeProc}; mount --bind "$0" /proc/sys/kernel/random/boot_id && exec "$@"`;
  const disguise = ['sh', '-c', script, bootId];
  const node = [LAUNCHER, 'node', '--home', pc.home, '--name', pc.name, '--listen', '127.0.0.1', ...args];
  room.write(`homes/${pc.name}/settings.json`, '{ "giveWay": false }');
  const child = spawn('unshare', ['--mount', ...disguise, process.execPath, ...node], { stdio: 'ignore' });
  const exited = once(child, 'exit');
  return {
    [Symbol.asyncDispose]: async () => {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
