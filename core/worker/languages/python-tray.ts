import { mkdtempSync, openSync, readSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const TRAY_BYTES = 2 ** 21;

/**
 * A file in which CPython and its runner leave a message's body for each other. They take turns, so one is enough.
 * It stays in the system's cache, and costs a fraction of the channel, whose every piece wakes two threads.
 */
export class Tray {
  readonly path = join(mkdtempSync(join(tmpdir(), 'labreduce-tray-')), 'tray');
  readonly #descriptor = openSync(this.path, 'w+');
  readonly #buffer = Buffer.allocUnsafeSlow(TRAY_BYTES);

  /** False if the body must go by the channel, as when the disk is full. */
  put(body: Uint8Array): boolean {
    try {
      return (
        body.length <= TRAY_BYTES && writeSync(this.#descriptor, body, 0, body.length, 0) === body.length
      );
    } catch {
      return false;
    }
  }

  /** Valid until the next call. */
  take(length: number): Buffer {
    if (readSync(this.#descriptor, this.#buffer, 0, length, 0) < length)
      throw new Error('its tray was emptied');
    return this.#buffer.subarray(0, length);
  }
}
