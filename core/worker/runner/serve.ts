// The runner process, in which job code runs under memory and stall limits. It answers its node's requests,
// one at a time, until the node closes the pipe or dies.
import { readSync, writeFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { deserialize } from 'node:v8';
import { FrameReader } from '../../frames.ts';
import { lockDown } from './guard.ts';
import { CHANNEL, encodeMessage, type Reply, type Request } from './protocol.ts';
import { RunnerSession } from './session.ts';
import { Watchdog } from './watchdog.ts';
import type { Loader } from '../languages/language.ts';

export async function serve(loader: Loader): Promise<void> {
  reserveChannel();
  const watchdog = new Watchdog();
  const session = new RunnerSession(reply, watchdog);
  process.on('unhandledRejection', (reason) => session.print(`A promise was rejected: ${inspect(reason)}\n`));
  reply({ kind: 'ready' });
  let baseBytes = 0;
  for (const { start, call, limits } of requests()) {
    if (start) {
      const { guarded, variables } = start;
      Object.assign(process.env, variables);
      if (guarded && !process.permission) throw new Error('This runtime ignores --permission.');
      await session.load(start, loader);
      if (guarded) lockDown();
      baseBytes =
        process.memoryUsage.rss() + WATCHDOG_BYTES + (start.program.language === 'sql' ? DUCKDB_BYTES : 0);
    }
    using _armed = watchdog.arm(limits, baseBytes);
    const outcome = await session.perform(call);
    reply({ kind: 'outcome', outcome, residentBytes: process.memoryUsage.rss() });
  }
}

/** Allows for the watchdog's thread, which may not have started when the runner's own size is measured. */
const WATCHDOG_BYTES = 16 * 2 ** 20;
/** Its code is paged in as it is used, and it needs buffers of its own for Parquet and for merging. */
const DUCKDB_BYTES = 300 * 2 ** 20;

/** Any use of these two streams could print into the channel, or make it non-blocking. */
function reserveChannel(): void {
  Object.defineProperties(process, {
    stdin: { value: { fd: -1 } },
    stdout: { get: () => process.stderr },
  });
}

/** Synchronous, because a task never returns to the event loop. */
function reply(message: Reply): void {
  writeFileSync(CHANNEL.replies, encodeMessage(message));
}

function* requests(): Generator<Request, void> {
  const reader = new FrameReader();
  const piece = Buffer.allocUnsafe(2 ** 16);
  for (let count; (count = readSync(CHANNEL.requests, piece)) > 0;)
    for (const body of reader.read(Buffer.from(piece.subarray(0, count)))) yield deserialize(body) as Request;
}
