// Starts one run's program, and holds it to the limits that can be seen from inside the sandbox.
import { closeSync, fstatSync, openSync, readSync, unlinkSync } from 'node:fs';
import type { Problem } from '../../errors.ts';
import { exited, leftProcesses, notStarted, printedTooMuch, signalled, timedOut } from './problems.ts';
import type { Launch, Launcher } from './launchers.ts';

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

export interface RunLimits {
  timeoutMs: number;
  /** After this long the run is given up, to be made again by another attempt. */
  patienceMs: number;
  printedBytesMax: number;
  heartbeat(): void;
}

export interface Exit {
  exit: number | null;
  ms: number;
  failure?: Problem;
  notes: Problem[];
  givenUp?: true;
}

export async function runProcess(launcher: Launcher, launch: Launch, limits: RunLimits): Promise<Exit> {
  const { timeoutMs, printedBytesMax } = limits;
  const [, ...outputs] = launch.streams;
  let [ms, tickedAt] = [0, performance.now()];
  let stopped: Pick<Exit, 'failure' | 'givenUp'> | undefined;
  const tick = (): void => {
    const now = performance.now();
    ms += now - tickedAt > GAP_MS_MAX ? TICK_MS : now - tickedAt;
    tickedAt = now;
    if (outputs.some((output) => fstatSync(output).size > printedBytesMax))
      stopped ??= { failure: printedTooMuch(printedBytesMax) };
  };
  using _timer = setInterval(() => {
    tick();
    limits.heartbeat();
    if (ms > timeoutMs) stopped ??= { failure: timedOut(timeoutMs) };
    if (ms > limits.patienceMs) stopped ??= { givenUp: true };
    if (stopped) launcher.stop();
  }, TICK_MS);
  try {
    const { exit, signal, hadOthers } = await launcher.run(launch);
    tick();
    if (stopped) return { exit: null, ms, notes: [], ...stopped };
    const failure = signal ? signalled(signal) : exit === 0 ? undefined : exited(exit!);
    return { exit, ms, failure, notes: hadOthers ? [leftProcesses()] : [] };
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    return { exit: null, ms: 0, notes: [], failure: notStarted(launch.command[0]!, code ?? message) };
  }
}
