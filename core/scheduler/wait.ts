import type { Runtime, Stop } from '../runtime.ts';

/** Resolves when `start` calls back, after `ms`, or when the signal aborts, whichever is first. */
export function waitFor(
  runtime: Runtime,
  ms: number,
  signal: AbortSignal,
  start?: (done: () => void) => Stop,
): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const done = (): void => {
      stopTimer();
      stopWaiting?.();
      signal.removeEventListener('abort', done);
      resolve();
    };
    const stopTimer = runtime.after(ms, done);
    const stopWaiting = start?.(done);
    signal.addEventListener('abort', done);
  });
}
