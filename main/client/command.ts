// Makes the job of `each` from a command and the files that it names on this PC.
import { readFileSync, statSync } from 'node:fs';
import { basename, isAbsolute, resolve } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { compileCommand, type CommandRequest } from '../../core/job/command/compile.ts';
import { possiblePaths, type ShippedFile } from '../../core/job/streaming/commands.ts';
import { FILES_BYTES_MAX, kindOf, renamedPath, shippedFiles } from '../../core/job/streaming/shipping.ts';
import type { Program } from '../../core/job/types.ts';
import { datasetNamedBy, type NamedSource } from './submit.ts';
import { cellText } from '../../core/formats/json/json.ts';
import type { TypedValues } from '../../core/job/command/types.ts';
import { plainNumber } from '../../core/job/command/values.ts';
import type { Axis, Sweep } from '../../core/job/sweeps.ts';

type Typed = CommandRequest['command'];

const DEFAULT_MEMORY_BYTES_PER_CORE = 2 ** 30;

export const memoryFor = (cores: number | undefined): number | undefined =>
  cores && cores * DEFAULT_MEMORY_BYTES_PER_CORE;

/** One word is a shell line, unless it is the path of a program. */
export const typedCommand = (words: string[]): Typed =>
  words.length === 1 && kindOf(words[0]!) !== 'file' ? words[0]! : words;

const wordsOf = (command: Typed): string[] =>
  typeof command === 'string'
    ? possiblePaths(command)
        .slice(1)
        .filter((word) => word.trim())
    : command;

/** The scripts that it names, and its program if that is given by a relative path. */
function filesNamedBy(command: Typed): ShippedFile[] {
  const words = wordsOf(command);
  const scripts = shippedFiles([], words);
  const [path = ''] = words;
  const isOwnProgram = /[/\\]/.test(path) && !isAbsolute(path) && kindOf(path) === 'file';
  if (!isOwnProgram || scripts.some((file) => file.path === path) || statSync(path).size > FILES_BYTES_MAX)
    return scripts;
  return [...scripts, { name: basename(path), path, bytes: readFileSync(path) }];
}

export const commandProgram = (request: Omit<CommandRequest, 'files'>): Program =>
  compileCommand({ ...request, files: filesNamedBy(request.command) });

/** Files of this PC that the command names, and that its runs will not have. */
export function unsentFiles(command: Typed, sides: NamedSource[]): string[] {
  const sent = new Set([
    ...filesNamedBy(command).map(({ path }) => path),
    ...sides.map(({ name }) => name.replace(/\/$/, '')),
  ]);
  const isUnsent = (word: string): boolean =>
    !isAbsolute(word) &&
    kindOf(word) === 'file' &&
    !sent.has(word) &&
    !sent.has(word.replace(/^\.\//, '').split('/')[0]!);
  return [...new Set(wordsOf(command).slice(1).filter(isUnsent))];
}

/** As it is called in a run's folder. A folder's name ends in `/`, so that it is one even with one file in it. */
export function commandSide({ name, source }: NamedSource): NamedSource {
  if (typeof source !== 'string')
    throw new UserError('wrong-inputs', 'A side must be a file, a folder or a dataset.');
  const dataset = datasetNamedBy(source);
  if (dataset !== undefined) return { name: name || dataset, source };
  const renamed = renamedPath(source);
  if (!name && !kindOf(renamed.path) && /[*?]/.test(source))
    throw new UserError('bad-option', `Give the folder for ${source} a name: --side NAME=${source}`);
  const own = name || (renamed.name ?? basename(resolve(renamed.path)));
  return { name: kindOf(renamed.path) === 'file' || source === '-' ? own : `${own}/`, source: renamed.path };
}

const rangeText = ({ from, to, step = 1 }: { from: number; to: number; step?: number }): string =>
  `${plainNumber(from)}..${plainNumber(to)}:${plainNumber(step)}`;

function axisText([name, axis]: [string, Axis]): string {
  if ('range' in axis) return `${name}=${rangeText(axis.range)}`;
  const texts = axis.list.map(cellText);
  if (!texts.some((text) => /,|\.\./.test(text))) return `${name}=${texts.join()}`;
  throw new UserError('bad-option', `A value of the grid's "${name}" holds a comma or two dots. Use a list.`);
}

/** A script's sweeps, as they would be typed. */
export function typedValues(sweeps: Sweep[]): TypedValues {
  const [sweep, second] = sweeps;
  if (second) throw new UserError('bad-option', 'Give a command one range, list or grid.');
  if (!sweep) return {};
  if ('grid' in sweep) return { grid: Object.entries(sweep.grid).map(axisText) };
  return 'range' in sweep ? { range: rangeText(sweep.range) } : { list: sweep.list.map(cellText) };
}
