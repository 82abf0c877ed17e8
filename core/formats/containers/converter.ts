// The libraries for Parquet and workbooks load much at once, and trust the sizes that a file states. They run
// in a process of their own, so that no file can exhaust the node's memory or hold up its other work. A thread
// would not do: its limits leave out buffers, and one large allocation ends the whole process.
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { totalmem } from 'node:os';
import { fromProblem, type UserError } from '../../errors.ts';
import type { Answer, ConversionRequest, Pieces } from './converter-process.ts';

export interface ConverterLimits {
  memoryBytes: number;
  /** The longest wait for the next piece. */
  stallMs: number;
}

/** Most of what a sheet's reader makes is kept, and a small young generation would copy it again and again. */
const YOUNG_GENERATION = '--min-semi-space-size=32';
const LIMITS: ConverterLimits = { memoryBytes: Math.min(4 * 2 ** 30, totalmem() / 2), stallMs: 600_000 };

/** One process serves all the files of an import, one after another. It starts with the first that needs it. */
export class Converter implements AsyncDisposable {
  readonly #signal: AbortSignal;
  readonly #limits: ConverterLimits;
  #process: { child: ChildProcess; exited: Promise<unknown> } | undefined;

  constructor(signal: AbortSignal, limits?: Partial<ConverterLimits>) {
    this.#signal = signal;
    this.#limits = { ...LIMITS, ...limits };
  }

  /** Throws `tooLarge` if the file passes a limit. */
  async *convert<Kind extends ConversionRequest['kind']>(
    request: ConversionRequest & { kind: Kind },
    tooLarge: UserError,
  ): AsyncGenerator<Pieces[Kind], void> {
    let answer = await this.#ask(request);
    try {
      for (; answer && 'piece' in answer; answer = await this.#ask('next'))
        yield answer.piece as Pieces[Kind];
    } finally {
      // Windows cannot delete a file that is still open.
      if (!answer || !('done' in answer)) await this[Symbol.asyncDispose]();
    }
    if (!answer) throw tooLarge;
    if ('done' in answer) return;
    throw answer.problem.code === 'unexpected'
      ? new Error(answer.problem.message)
      : fromProblem(answer.problem);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const running = this.#process;
    this.#process = undefined;
    running?.child.kill('SIGKILL');
    await running?.exited.catch(() => {});
  }

  /** Undefined if the process ended or stalled. */
  async #ask(request: ConversionRequest | 'next'): Promise<Answer | undefined> {
    const { child } = (this.#process ??= await this.#start());
    if (child.exitCode !== null || child.signalCode !== null) return undefined;
    const settled = new AbortController();
    const signal = AbortSignal.any([this.#signal, settled.signal]);
    const stall = setTimeout(() => child.kill('SIGKILL'), this.#limits.stallMs);
    // A send fails only when the process is gone, which its exit tells.
    child.send(request, () => {});
    try {
      return await Promise.race([
        once(child, 'message', { signal }).then(([answer]) => answer as Answer),
        once(child, 'exit', { signal }).then(() => undefined),
      ]);
    } finally {
      clearTimeout(stall);
      settled.abort();
    }
  }

  async #start(): Promise<{ child: ChildProcess; exited: Promise<unknown> }> {
    // A dynamic import keeps the module a separate file in the bundle, so that it can be forked.
    const { ENTRY, ARGUMENT } = await import('./converter-process.ts');
    const { memoryBytes } = this.#limits;
    const child = fork(ENTRY, [ARGUMENT, String(memoryBytes)], {
      // Under the limit, so that garbage is collected before it counts.
      execArgv: [`--max-old-space-size=${Math.floor((0.75 * memoryBytes) / 2 ** 20)}`, YOUNG_GENERATION],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    await once(child, 'spawn');
    return { child, exited: once(child, 'exit') };
  }
}
