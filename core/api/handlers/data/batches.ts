// Joins the requests in which a browser sends a large folder into one stream of files.
import { addAbortListener, EventEmitter, on, once } from 'node:events';
import * as z from 'zod';
import type { FileStream } from '../../../formats/types.ts';
import { malformed } from '../../contract/byte-source.ts';

/** A page sends its next batch at once, so one that has not by now was closed. */
const PAUSE_MS_MAX = 60_000;
/** Imports that wait for their next batch, which costs their senders no connection. */
const WAITING_MAX = 64;

export const batchSchema = z.object({ index: z.int().min(0), last: z.boolean() });
/** The answer to each batch but the last, once it has been read. */
export type SendNext = 'send-next';

type Batch = z.infer<typeof batchSchema> & { files: AsyncIterable<FileStream> };
type Start<Result> = (files: AsyncGenerator<FileStream>, signal: AbortSignal) => Promise<Result>;

interface Joined<Result> {
  events: EventEmitter;
  abandoned: AbortController;
  result: Promise<Result>;
  /** Set only between two batches. */
  waiting?: { index: number; timer: NodeJS.Timeout };
}

function join<Result>(start: Start<Result>): Joined<Result> {
  const [events, abandoned] = [new EventEmitter(), new AbortController()];
  const batches = on(events, 'batch', { signal: abandoned.signal }) as AsyncIterable<[Batch]>;
  async function* all(): AsyncGenerator<FileStream> {
    for await (const [{ files, last }] of batches) {
      yield* files;
      if (last) return;
      events.emit('read');
    }
  }
  return { events, abandoned, result: start(all(), abandoned.signal) };
}

export class Batches<Result> {
  readonly #byKey = new Map<string, Joined<Result>>();

  /** The first batch calls `start`. Hanging up on any of them, which `signal` tells, abandons them all. */
  async receive(
    key: string,
    batch: Batch,
    signal: AbortSignal,
    start: Start<Result>,
  ): Promise<Result | SendNext> {
    const earlier = this.#byKey.get(key);
    if (batch.index !== (earlier ? earlier.waiting?.index : 0)) throw malformed();
    const joined = earlier ?? join(start);
    this.#byKey.delete(key);
    this.#byKey.set(key, joined);
    clearTimeout(joined.waiting?.timer);
    joined.waiting = undefined;
    using _hangUp = addAbortListener(signal, () => joined.abandoned.abort(signal.reason));
    const read = once(joined.events, 'read').then((): SendNext => 'send-next');
    joined.events.emit('batch', batch);
    let answer: Result | SendNext | undefined;
    try {
      return (answer = await Promise.race([joined.result, read]));
    } finally {
      if (answer === 'send-next') {
        const timer = setTimeout(() => this.abandon(key), PAUSE_MS_MAX).unref();
        joined.waiting = { index: batch.index + 1, timer };
        this.#dropLongestWaiting();
      } else this.#byKey.delete(key);
    }
  }

  #dropLongestWaiting(): void {
    const waiting = [...this.#byKey].filter(([, joined]) => joined.waiting);
    if (waiting.length > WAITING_MAX) this.abandon(waiting[0]![0]);
  }

  abandon(key: string): void {
    const joined = this.#byKey.get(key);
    this.#byKey.delete(key);
    clearTimeout(joined?.waiting?.timer);
    joined?.abandoned.abort();
  }
}
