// This folder is the workbench's form for a command that runs once for each file or value.
// This file turns that form into a request, and a program back into the form.
import type { CallInput } from '../../../core/api/contract/calls.ts';
import type { ReadOptions } from '../../../core/formats/types.ts';
import type { CommandJob as CompiledCommand } from '../../../core/job/command/types.ts';
import type { Program } from '../../../core/job/types.ts';
import { commandJob, type CommandJob, type ParamRow } from '../draft/draft.ts';
import { shippedFilesOf } from '../files/streaming.ts';

/** How a command's files are stored. */
export const VERBATIM: ReadOptions = { verbatim: true };

export const listedValues = ({ list }: CommandJob): string[] =>
  list.split('\n').filter((value) => value !== '');

/** The program that a line starts with, unless it starts with the shell's own syntax. */
export function programOf(line: string): string | undefined {
  const first = line.trim().split(/\s/)[0]!.split('/').at(-1)!;
  return /^(?!(if|for|while|until|case)$)[\p{L}\d_.+-]+$/u.test(first) ? first : undefined;
}

export const gridText = ([name, values]: ParamRow): string => `${name.trim()}=${values.trim()}`;

export function commandSourceOf(job: CommandJob): Omit<CallInput<'compileCommand'>, 'sources'> {
  const { line, over, timeoutMs } = job;
  return {
    line,
    timeoutMs,
    ...(over === 'range' && { range: job.range.trim() }),
    ...(over === 'list' && { list: listedValues(job) }),
    ...(over === 'grid' && { grid: job.grid.map(gridText) }),
  };
}

function gridRow(text: string): ParamRow {
  const at = text.indexOf('=');
  return [text.slice(0, at), text.slice(at + 1)];
}

export function commandJobOf({ code }: Program): CommandJob {
  const compiled = JSON.parse(code) as CompiledCommand;
  const { typed, values, timeoutMs } = compiled;
  return commandJob({
    line: typed,
    files: shippedFilesOf(compiled),
    timeoutMs,
    ...(values?.range !== undefined && { over: 'range', range: values.range }),
    ...(values?.list?.length && { over: 'list', list: values.list.join('\n') }),
    ...(values?.grid?.length && { over: 'grid', grid: values.grid.map(gridRow) }),
  });
}

/** All that a command does, whether it was given as a shell line or as arguments. */
export function effectOf({ code, platform }: Program): string {
  const { words, isLine: _isLine, values, ...rest } = JSON.parse(code) as CompiledCommand;
  const named = words.flatMap((word) => (word.kind === 'file' ? word.name : []));
  const entries = Object.entries({ ...rest, ...values, named, platform });
  const given = entries.filter(
    ([, value]) => value !== undefined && (typeof value !== 'object' || Object.keys(value).length > 0),
  );
  return JSON.stringify(given.sort(([a], [b]) => a.localeCompare(b)));
}
