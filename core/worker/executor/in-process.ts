import { setImmediate as nextTurn } from 'node:timers/promises';
import type { RunnerRequest, Runner } from './runner-process.ts';
import type { Outcome } from '../runner/protocol.ts';
import { RunnerSession } from '../runner/session.ts';
import { loadProgram } from '../languages/load.ts';

/** Runs JavaScript jobs in the node's own process, where a debugger can stop them. Nothing is guarded or capped. */
export class InProcessRunner implements Runner {
  alive = true;
  readonly residentBytes = 0;
  #notify: RunnerRequest['notify'] | undefined;
  #loaded: Promise<void> | undefined;
  readonly #session = new RunnerSession((notice) => this.#notify?.(notice), { heartbeat() {} });

  async perform({ program, call, notify, signal }: RunnerRequest): Promise<Outcome> {
    await (this.#loaded ??= this.#session.load({ program, isolated: false }, loadProgram));
    // Timers, signals and the local API get their turn between tasks.
    await nextTurn();
    signal.throwIfAborted();
    this.#notify = notify;
    const outcome = await inUtc(() => this.#session.perform(call));
    signal.throwIfAborted();
    return outcome;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.alive = false;
  }
}

function inUtc<T>(action: () => T): T {
  const zone = process.env.TZ;
  process.env.TZ = 'UTC';
  try {
    return action();
  } finally {
    if (zone === undefined) delete process.env.TZ;
    else process.env.TZ = zone;
  }
}
