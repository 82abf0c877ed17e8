import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { pino } from 'pino';
import { createStream } from 'rotating-file-stream';
import type { Log } from '../core/runtime.ts';

const OLD_FILES_KEPT = 4;
const UNWRITTEN_BYTES_MAX = 2 ** 20;

/** JSON lines in HOME/logs/node.log, which becomes node.log.1 and so on at 5 MB. */
export function openLog(home: string, level: keyof Log = 'info'): Log & AsyncDisposable {
  const path = join(home, 'logs');
  mkdirSync(path, { recursive: true, mode: 0o700 });
  // A full disk must not stop the node: lines are dropped until the file opens again.
  function open(): Writable {
    const stream: Writable = createStream('node.log', {
      path,
      size: '5M',
      rotate: OLD_FILES_KEPT,
      mode: 0o600,
    });
    return stream.on('error', () => {});
  }
  let file = open();
  let closed = false;

  function write(line: string): void {
    if (closed) return;
    if (file.destroyed) file = open();
    if (file.writableLength < UNWRITTEN_BYTES_MAX) file.write(line);
  }

  const logger = pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { error: pino.stdSerializers.err, err: pino.stdSerializers.err },
    },
    { write },
  );
  return Object.assign(logger, {
    [Symbol.asyncDispose]: () =>
      new Promise<void>((resolve) => {
        closed = true;
        file.end(() => resolve());
      }),
  });
}
