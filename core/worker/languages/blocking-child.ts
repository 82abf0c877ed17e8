// A child process for code that never returns to its event loop, as a task does not. Node has no blocking pipe that
// works on every system, so a thread holds the process and passes on what happens to it.
import type { Duplex } from 'node:stream';
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from 'node:worker_threads';

export interface ChildCommand {
  program: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export type ChildEvent =
  /** The channel is the child's descriptor 3, and the log is its standard error. */
  | { kind: 'channel' | 'log'; bytes: Uint8Array }
  | { kind: 'unstarted'; message: string }
  | { kind: 'ended'; code: number | null; signal: NodeJS.Signals | null };

interface RelayData {
  command: ChildCommand;
  port: MessagePort;
  /** Counts the events that have been posted. */
  posted: Int32Array;
}

export class BlockingChild {
  readonly #port: MessagePort;
  readonly #posted = new Int32Array(new SharedArrayBuffer(4));

  constructor(command: ChildCommand) {
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    const workerData: RelayData = { command, port: port2, posted: this.#posted };
    const source = `(${relay.toString()})(require('node:worker_threads').workerData)`;
    new Worker(source, { eval: true, workerData, transferList: [port2], stdout: true, stderr: true }).unref();
  }

  /** Writes to the channel. The bytes move to the thread, and so must have their buffer to themselves. */
  write(bytes: Uint8Array<ArrayBuffer>): void {
    this.#port.postMessage(bytes, [bytes.buffer]);
  }

  next(): ChildEvent {
    for (;;) {
      const seen = Atomics.load(this.#posted, 0);
      const received = receiveMessageOnPort(this.#port);
      if (received) return received.message as ChildEvent;
      Atomics.wait(this.#posted, 0, seen);
    }
  }
}

/** Runs on the thread from its source text, so it can use nothing else in this file. */
function relay({ command: { program, args, cwd, env }, port, posted }: RelayData): void {
  const LAST_WORDS_MS = 200;
  const { spawn } = process.getBuiltinModule('node:child_process');
  const post = (event: ChildEvent): void => {
    // What a pipe gives has a buffer of its own, which moves without a copy.
    port.postMessage(event, event.kind === 'channel' ? [event.bytes.buffer as ArrayBuffer] : []);
    Atomics.add(posted, 0, 1);
    Atomics.notify(posted, 0);
  };
  const child = spawn(program, args, {
    cwd,
    env,
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    windowsHide: true,
  });
  child.on('error', ({ message }) => post({ kind: 'unstarted', message }));
  if (child.pid === undefined) return;
  const channel = child.stdio[3] as Duplex;
  // A broken pipe means that the child died, which its exit reports.
  channel.on('error', () => {}).on('data', (bytes: Buffer) => post({ kind: 'channel', bytes }));
  child.stderr!.on('error', () => {}).on('data', (bytes: Buffer) => post({ kind: 'log', bytes }));
  port.on('message', (bytes: Uint8Array) => channel.write(bytes));
  child.on('exit', (code, signal) => {
    const end = (): void => post({ kind: 'ended', code, signal });
    // The pipes stay open if the child left processes behind.
    child.on('close', end);
    setTimeout(end, LAST_WORDS_MS);
  });
}
