// The two ways to start a run's program.
import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from '../languages/programs.ts';
import type { Filled } from './command-line.ts';

export interface Launch extends Filled {
  folder: string;
  /** Open files. With no input, the program reads nothing. */
  streams: [stdin: number | undefined, stdout: number, stderr: number];
}

export interface ProcessEnd {
  exit: number | null;
  signal: string | null;
  /** Processes that it had started were still there, and have been ended. */
  hadOthers?: boolean;
}

/** Runs one program at a time. */
export interface Launcher {
  /** Rejects if the program cannot be started. */
  run(launch: Launch): Promise<ProcessEnd>;
  stop(): void;
}

/** What the program has started lives on until the node ends this runner. */
export function directLauncher(environment: NodeJS.ProcessEnv): Launcher {
  let stop = (): void => {};
  return {
    run: ({ command: [program, ...args], variables, verbatim, folder, streams: [stdin, ...outputs] }) =>
      new Promise((resolve, reject) => {
        const child = spawn(program!, args, {
          cwd: folder,
          env: { ...environment, ...variables },
          stdio: [stdin ?? 'ignore', ...outputs],
          windowsVerbatimArguments: verbatim,
          windowsHide: true,
        });
        child.on('error', reject).on('exit', (exit, signal) => resolve({ exit, signal }));
        stop = () => void child.kill('SIGKILL');
      }),
    stop: () => stop(),
  };
}

const SIGNALS = new Map(Object.entries(constants.signals).map(([name, number]) => [128 + number, name]));

/**
 * For a runner that is alone in a Linux process namespace. Forking the runner takes eight times as long as forking a
 * small shell, so one shell starts every run, and answers with each one's status.
 */
export class NamespaceLauncher implements Launcher {
  readonly #environment: NodeJS.ProcessEnv;
  #shell: ChildProcessByStdio<Writable, Readable, null> | undefined;
  #pending: PromiseWithResolvers<ProcessEnd> | undefined;

  constructor(environment: NodeJS.ProcessEnv) {
    // Anywhere else, `stop` would end every process of the account.
    if (process.ppid !== 1 || process.pid > 9) throw new Error('This runner is not alone in its namespace.');
    this.#environment = environment;
  }

  async run({ command, variables, folder, streams }: Launch): Promise<ProcessEnd> {
    const [stdin, stdout, stderr] = streams.map((open) =>
      open === undefined ? '/dev/null' : `/proc/${process.pid}/fd/${open}`,
    );
    const exported = Object.entries(variables).map(([name, value]) => `export ${name}=${quote(value)}; `);
    const line = `(${exported.join('')}cd ${quote(folder)} && exec ${command.map(quote).join(' ')})`;
    if (line.includes('\0')) throw new Error('an argument holds a zero byte');
    this.#pending = Promise.withResolvers();
    const shell = (this.#shell ??= this.#startShell());
    shell.stdin.write(`${line} < ${stdin} >> ${stdout} 2>> ${stderr}; echo $?\n`);
    const end = await this.#pending.promise;
    const others = (): string[] =>
      readdirSync('/proc').filter(
        (name) => Number(name) > 1 && ![process.pid, this.#shell?.pid].includes(Number(name)),
      );
    const hadOthers = others().length > 0;
    if (hadOthers) this.stop();
    // They could otherwise still write to the run's files, or be blamed on the next run.
    while (hadOthers && others().length > 0) await sleep(1);
    return { ...end, hadOthers };
  }

  stop(): void {
    this.#shell = undefined;
    this.#pending?.resolve({ exit: null, signal: 'SIGKILL' });
    try {
      process.kill(-1, 'SIGKILL');
    } catch {
      // They have all ended already.
    }
  }

  #startShell(): ChildProcessByStdio<Writable, Readable, null> {
    // Its own group keeps a script's `kill 0` from the runner, and the trap from the shell.
    const shell = spawn('/bin/sh', [], {
      env: this.#environment,
      stdio: ['pipe', 'pipe', 'ignore'],
      detached: true,
    });
    shell.stdin.on('error', () => {}).write('trap : HUP INT TERM\n');
    shell.stdout.on('data', (status: Buffer) => {
      const exit = Number(status);
      if (shell === this.#shell) this.#pending!.resolve({ exit, signal: SIGNALS.get(exit) ?? null });
    });
    const gone = (cause: unknown): void => {
      if (shell !== this.#shell) return;
      this.#shell = undefined;
      if (cause instanceof Error) this.#pending!.reject(cause);
      else this.#pending!.resolve({ exit: null, signal: shell.signalCode ?? 'SIGHUP' });
    };
    return shell.on('error', gone).on('exit', gone);
  }
}
