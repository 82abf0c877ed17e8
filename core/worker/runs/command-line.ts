// What one run executes: a command's words, with this PC's programs and the run's own file or values.
import {
  fillArgument,
  fillLine,
  placeholdersIn,
  shellScriptIn,
  type Fillings,
} from '../../job/command/placeholders.ts';
import type { CommandJob } from '../../job/command/types.ts';
import { argumentsOf, spell } from '../languages/programs.ts';

/** How libraries are told how many threads to use. Each would otherwise take every core of the PC. */
const THREAD_VARIABLES = [
  'OMP_NUM_THREADS',
  'OPENBLAS_NUM_THREADS',
  'MKL_NUM_THREADS',
  'BLIS_NUM_THREADS',
  'VECLIB_MAXIMUM_THREADS',
  'NUMEXPR_NUM_THREADS',
  'NUMBA_NUM_THREADS',
  'JULIA_NUM_THREADS',
  'RAYON_NUM_THREADS',
  'GOMAXPROCS',
  'MC_CORES',
];

export const threadVariables = (cores: number): Record<string, string> =>
  Object.fromEntries(THREAD_VARIABLES.map((name) => [name, String(cores)]));

export interface Filled {
  command: string[];
  variables: Record<string, string>;
  /** The arguments are quoted already, as cmd needs them. */
  verbatim?: true;
}

export class CommandLine {
  readonly #isLine: boolean;
  readonly #args: string[];
  readonly #placeholders: string[];

  constructor({ words, isLine, typed }: CommandJob) {
    this.#isLine = isLine;
    this.#args = isLine ? [words.map(spell).join('')] : words.flatMap(argumentsOf);
    this.#placeholders = placeholdersIn(typed);
  }

  uses(fillings: Fillings): boolean {
    return this.#placeholders.some((name) => fillings.has(name));
  }

  fill(fillings: Fillings): Filled {
    if (this.#isLine && process.platform === 'win32') {
      const { line, variables } = fillLine(this.#args[0]!, fillings, 'cmd');
      const expands = Object.keys(variables).length > 0 ? '/v:on' : '/v:off';
      const command = [process.env.ComSpec ?? 'cmd.exe', '/d', expands, '/s', '/c', `"${line}"`];
      return { command, variables, verbatim: true };
    }
    const args = this.#isLine ? ['/bin/sh', '-c', this.#args[0]!] : this.#args;
    const scriptAt = shellScriptIn(args);
    const script = fillLine(args[scriptAt] ?? '', fillings, 'posix');
    const command = args.map((text, index) =>
      index === scriptAt ? script.line : fillArgument(text, fillings),
    );
    return { command, variables: script.variables };
  }
}
