import { Worker } from 'node:worker_threads';
import { REPORT_MARK, type Limits, type WatchdogReason } from './protocol.ts';

/** Cells of the memory that the runner's two threads share. */
const CELLS = { armed: 0, place: 1, heartbeats: 2, stallMs: 3, megabytesMax: 4 };
const INT32_MAX = 2 ** 31 - 1;

/** Signs of life from a running task. */
export interface Liveness {
  readonly recordIndexCell?: Int32Array;
  heartbeat(): void;
}

/** A thread that ends this runner when a task passes its limits or its parent is gone, even in an endless loop. */
export class Watchdog implements Liveness {
  readonly #cells = new Int32Array(new SharedArrayBuffer(4 * Object.keys(CELLS).length));

  readonly recordIndexCell = this.#cells.subarray(CELLS.place, CELLS.place + 1);

  constructor() {
    const source = `(${watch.toString()})(require('node:worker_threads').workerData)`;
    const workerData: WatchdogData = {
      cells: this.#cells,
      names: CELLS,
      parent: process.ppid,
      mark: REPORT_MARK,
    };
    new Worker(source, { eval: true, workerData, stdout: true, stderr: true }).unref();
  }

  /** `baseBytes` is what the runner needs with no job in it, which the job is not charged for. */
  arm({ memoryBytes, pcMemoryBytes, stallMs }: Limits, baseBytes: number): Disposable {
    const cells = this.#cells;
    cells[CELLS.place] = -1;
    cells[CELLS.heartbeats]!++;
    cells[CELLS.stallMs] = Math.min(INT32_MAX, stallMs);
    cells[CELLS.megabytesMax] = Math.min(
      INT32_MAX,
      (baseBytes + Math.min(memoryBytes, pcMemoryBytes)) / 2 ** 20,
    );
    Atomics.store(cells, CELLS.armed, 1);
    Atomics.notify(cells, CELLS.armed);
    return { [Symbol.dispose]: () => void Atomics.store(cells, CELLS.armed, 0) };
  }

  heartbeat(): void {
    this.#cells[CELLS.heartbeats]!++;
  }
}

interface WatchdogData {
  cells: Int32Array;
  names: typeof CELLS;
  parent: number;
  mark: string;
}

/** Runs on the thread from its source text, so it can use nothing else in this file. */
function watch({ cells, names, parent, mark }: WatchdogData): void {
  const POLL_MS = 25;
  const { writeSync } = process.getBuiltinModule('node:fs');
  const end = (reason?: WatchdogReason): void => {
    try {
      if (reason) writeSync(2, `\n${mark}${reason} ${cells[names.place]}\n`);
      process.kill(-process.pid, 'SIGKILL');
    } finally {
      // Reached by a runner that leads no process group.
      process.kill(process.pid, 'SIGKILL');
    }
  };
  let seen = '';
  // Counted in polls, so that time spent asleep, stopped or starved is not held against the task.
  let quietMs = 0;
  for (;;) {
    Atomics.wait(cells, names.armed, 0);
    // Nobody notifies this cell, so this is a sleep.
    Atomics.wait(cells, names.stallMs, cells[names.stallMs]!, POLL_MS);
    if (process.ppid !== parent) end();
    if (Atomics.load(cells, names.armed) === 0) continue;
    const signs = `${cells[names.place]} ${cells[names.heartbeats]}`;
    quietMs = signs === seen ? quietMs + POLL_MS : 0;
    seen = signs;
    const megabytes = process.memoryUsage.rss() / 2 ** 20;
    if (megabytes > cells[names.megabytesMax]!) end('memory');
    if (quietMs >= cells[names.stallMs]!) end('stall');
  }
}
