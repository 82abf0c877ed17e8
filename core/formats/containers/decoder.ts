// Node has no bzip2 or xz. Their libraries work for long stretches, so they run in a thread.
import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Message, Packing, Reply, ThreadData } from './decoder-thread.ts';

const SPARE_MS = 1000;

type Thread = ThreadData & { worker: Worker };

/** Starting a thread takes longer than a small file does, so the last one waits a moment for the next file. */
let spare: { thread: Thread; expiry: NodeJS.Timeout } | undefined;

export async function* decodeInThread(
  source: AsyncIterable<Buffer>,
  packing: Packing,
): AsyncGenerator<Uint8Array, void> {
  const thread = takeSpare() ?? (await start());
  const { worker, decoderReplied } = thread;
  const input = source[Symbol.asyncIterator]();
  const reply = (bytes: Reply): void => {
    worker.postMessage(bytes);
    Atomics.store(decoderReplied, 0, 1);
    Atomics.notify(decoderReplied, 0);
  };
  let isIdle = false;
  try {
    worker.postMessage(packing);
    for await (const [message] of on(worker, 'message') as AsyncIterable<[Message]>) {
      isIdle = message === 'done' || (message !== 'read' && 'fault' in message);
      if (message === 'done') return;
      if (message === 'read') {
        const { done, value } = await input.next();
        // Posting a view would copy all of the buffer behind it.
        reply(done ? null : new Uint8Array(value));
      } else if ('piece' in message) {
        // The next piece is made while the node stores this one.
        reply(null);
        yield message.piece;
      } else throw new Error(message.fault);
    }
  } finally {
    if (isIdle && !spare) keepSpare(thread);
    else await worker.terminate();
  }
}

async function start(): Promise<Thread> {
  // A dynamic import keeps the module a separate file in the bundle, so that a thread can run it.
  const { ENTRY } = await import('./decoder-thread.ts');
  const workerData: ThreadData = { decoderReplied: new Int32Array(new SharedArrayBuffer(4)) };
  // seek-bzip calls `new Buffer()`, which Node would warn the user about.
  return { ...workerData, worker: new Worker(ENTRY, { workerData, execArgv: ['--no-deprecation'] }) };
}

function keepSpare(thread: Thread): void {
  thread.worker.unref();
  spare = { thread, expiry: setTimeout(() => void takeSpare()?.worker.terminate(), SPARE_MS).unref() };
}

function takeSpare(): Thread | undefined {
  if (!spare) return undefined;
  const { thread, expiry } = spare;
  spare = undefined;
  clearTimeout(expiry);
  thread.worker.ref();
  return thread;
}
