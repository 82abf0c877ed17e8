// Starts one run's program, and holds it to the limits that can be seen from inside the sandbox.
import { spawn, type SpawnOptions } from 'node:child_process';
import { closeSync, fstatSync, openSync, readSync, unlinkSync } from 'node:fs';
import type { Problem } from '../../errors.ts';
import { exited, leftProcesses, notStarted, printedTooMuch, signalled, timedOut } from './problems.ts';

const TICK_MS = 50;
/** A longer gap between ticks is a pause, or the PC's sleep, and is not the run's time. */
const GAP_MS_MAX = 1000;

/** A standard stream. It is a file, because a pipe costs several times as much to set up, and could not be reopened. */
export class Printed implements Disposable {
  readonly descriptor: number;

  constructor(path: string) {
    this.descriptor = openSync(path, 'ax+');
    unlinkSync(path);
  }

  get bytes(): number {
    return fstatSync(this.descriptor).size;
  }

  tail(bytesMax: number): Buffer {
    const { bytes } = this;
    const tail = Buffer.allocUnsafe(Math.min(bytes, bytesMax));
    return tail.subarray(0, bytes && readSync(this.descriptor, tail, 0, tail.length, bytes - tail.length));
  }

  [Symbol.dispose](): void {
    closeSync(this.descriptor);
  }
}

export interface Launch {
  program: string;
  args: string[];
  options: Pick<SpawnOptions, 'cwd' | 'env' | 'windowsVerbatimArguments'>;
  stdin: number | 'ignore';
  stdout: Printed;
  stderr: Printed;
}

export interface RunLimits {
  timeoutMs: number;
  /** After this long the run is given up, to be made again by another attempt. */
  patienceMs: number;
  printedBytesMax: number;
  /** No process but this runner's own can be reached from here. */
  isolated: boolean;
  heartbeat(): void;
}

export interface Exit {
  exit: number | null;
  ms: number;
  failure?: Problem;
  notes: Problem[];
  givenUp?: true;
}

/** Whether there were any. */
function endOtherProcesses(): boolean {
  // Outside a namespace of its own, this would end every process of the account.
  if (process.ppid !== 1 || process.pid > 9) throw new Error('This runner is not alone in its namespace.');
  try {
    return process.kill(-1, 'SIGKILL');
  } catch {
    return false;
  }
}

export function runProcess(launch: Launch, limits: RunLimits): Promise<Exit> {
  const { program, stdout, stderr } = launch;
  const { isolated, timeoutMs, printedBytesMax } = limits;
  let [ms, tickedAt] = [0, performance.now()];
  const tick = (): void => {
    const gapMs = -tickedAt + (tickedAt = performance.now());
    ms += gapMs > GAP_MS_MAX ? TICK_MS : gapMs;
  };
  const hasPrintedTooMuch = (): boolean => Math.max(stdout.bytes, stderr.bytes) > printedBytesMax;
  return new Promise((resolve) => {
    let stopped: Pick<Exit, 'failure' | 'givenUp'> | undefined;
    const fail = ({ code, message }: NodeJS.ErrnoException): void =>
      resolve({ exit: null, ms: 0, notes: [], failure: notStarted(program, code ?? message) });
    let child: ReturnType<typeof spawn>;
    try {
      child = spawn(program, launch.args, {
        ...launch.options,
        stdio: [launch.stdin, stdout.descriptor, stderr.descriptor],
        // A group of its own keeps a script's `kill 0` from the runner. Elsewhere the runner's group is what holds it.
        detached: isolated,
        windowsHide: true,
      });
    } catch (error) {
      return fail(error as Error);
    }
    child.on('error', fail);
    if (child.pid === undefined) return;
    const timer = setInterval(() => {
      tick();
      limits.heartbeat();
      if (ms > timeoutMs) stopped ??= { failure: timedOut(timeoutMs) };
      else if (ms > limits.patienceMs) stopped ??= { givenUp: true };
      else if (hasPrintedTooMuch()) stopped ??= { failure: printedTooMuch(printedBytesMax) };
      if (stopped) child.kill('SIGKILL');
    }, TICK_MS);
    child.on('exit', (exit, signal) => {
      clearInterval(timer);
      tick();
      const hadOthers = isolated && endOtherProcesses();
      if (!stopped && hasPrintedTooMuch()) stopped = { failure: printedTooMuch(printedBytesMax) };
      if (stopped) return resolve({ exit: null, ms, notes: [], ...stopped });
      const failure = signal ? signalled(signal) : exit === 0 ? undefined : exited(exit!);
      resolve({ exit, ms, failure, notes: hadOthers ? [leftProcesses()] : [] });
    });
  });
}
