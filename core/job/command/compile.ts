import { basename } from 'node:path';
import { UserError } from '../../errors.ts';
import {
  ANY_SHELL,
  interpreterOf,
  parseCommand,
  programsOf,
  type ShippedFile,
} from '../streaming/commands.ts';
import { packFiles } from '../streaming/scripts.ts';
import type { Word } from '../streaming/types.ts';
import type { JobManifest, Program } from '../types.ts';
import { fillingsFor, placeholdersIn } from './placeholders.ts';
import { RUNS_MAX, type CommandJob, type TypedValues } from './types.ts';
import { runValues } from './values.ts';

export interface CommandRequest extends Pick<CommandJob, 'variables' | 'timeoutMs' | 'printedBytesMax'> {
  /** A shell line, or a program and its arguments. */
  command: string | string[];
  files: ShippedFile[];
  values: TypedValues;
}

const PROGRAM_NAME = /^[\p{L}\d_/][\p{L}\d_.+/-]*$/u;

const quoted = (word: string): string =>
  /^[\p{L}\d_{}.,:=+@%/-]+$/u.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

function argumentWords(args: string[], files: ShippedFile[]): Word[] {
  return args.map((text, index): Word => {
    const file = files.find(({ name, path }) => [name, `./${name}`, path].includes(text));
    if (file)
      return { kind: 'file', name: file.name, ...(index === 0 && { runWith: interpreterOf(file) ?? [] }) };
    return index === 0 && !/^\.|\{/.test(text) ? { kind: 'program', name: text } : { kind: 'text', text };
  });
}

/** Only a line's first word is surely a program. A later one may be a function, or a pattern of `case`. */
function lineWords(line: string, files: ShippedFile[]): Word[] {
  const startsWithFunction = /^\s*\S+\s*\(\s*\)/.test(line);
  return parseCommand(line, files, (text, at) => at === 0 && !startsWithFunction && PROGRAM_NAME.test(text))
    .words;
}

export function requireRunCount(count: number): void {
  if (count === 0) throw new UserError('no-runs', 'There is no file or value to run the command on.');
  if (count <= RUNS_MAX) return;
  const message = `That makes ${count.toLocaleString('en')} runs, and the limit is ${RUNS_MAX.toLocaleString('en')}. Divide it into several jobs, or have each run do more.`;
  throw new UserError('too-many-runs', message, { count, limit: RUNS_MAX });
}

/** With a grid, `{}` stands for nothing, and would reach the program as it is. */
function requirePlaceholders(typed: string, values: TypedValues): void {
  const known = fillingsFor(runValues(values).at(0), false);
  const used = placeholdersIn(typed);
  const names = [...known.keys()].map((name) => `{${name}}`).join(', ');
  const isTypo = (name: string): boolean =>
    !known.has(name) &&
    (known.has(name.toLowerCase()) || (/^\.?$/.test(name) && !used.some((other) => known.has(other))));
  const typo = used.find(isTypo);
  if (typo === undefined) return;
  const message = `The command has {${typo}}, which stands for nothing here. Use ${names}.`;
  throw new UserError('bad-placeholder', message, { name: `{${typo}}`, names, field: 'line' });
}

export function compileCommand({
  command,
  files: given,
  values: typedValues,
  ...limits
}: CommandRequest): Program {
  const isLine = typeof command === 'string';
  const typed = isLine ? command.trim() : command.map(quoted).join(' ');
  if (!typed || command[0] === '' || typed.includes('\0')) {
    const message = 'Give a command after --, such as: labreduce each photos -o small -- convert {} {.}.png';
    throw new UserError('no-command', message, { field: 'line' });
  }
  const { range, list, grid } = typedValues;
  const values = (range ?? list ?? grid) === undefined ? undefined : { range, list, grid };
  if (values) {
    requireRunCount(runValues(values).count);
    requirePlaceholders(typed, values);
  }
  const { files, sources } = packFiles(given);
  const words = isLine ? lineWords(typed, given) : argumentWords(command, given);
  const job: CommandJob = { typed, words, isLine, files, values, ...limits };
  const name = sources[0]?.name ?? (words[0]!.kind === 'text' ? 'command' : basename(words[0]!.name));
  return { name: name.slice(0, 255), language: 'command', code: JSON.stringify(job), sources };
}

export const commandOf = ({ code }: Program): CommandJob => JSON.parse(code) as CommandJob;

/** No code has to run for this. */
export function describeCommand(program: Program): JobManifest {
  const job = commandOf(program);
  const [first] = job.words;
  const programs = program.environment || !first ? [] : programsOf({ typed: job.typed, words: [first] });
  return {
    inputs: job.values ? {} : { '': { verbatim: true } },
    sides: { '': { verbatim: true } },
    partition: 'hash',
    reducers: 0,
    combines: false,
    reduces: false,
    programs: programs.length > 0 ? programs : [ANY_SHELL],
    runs: { values: job.values && runValues(job.values).count },
  };
}
