import { setFlagsFromString } from 'node:v8';

/**
 * V8 13 starts a full collection for every 64 MB of short-lived Buffers, which is 40% of a transfer's CPU.
 * Call this after the imports: a changed flag invalidates the code caches.
 */
export function tuneForTransfers(): void {
  if (process.versions.v8.startsWith('13.'))
    setFlagsFromString('--external-memory-accounted-in-global-limit');
}
