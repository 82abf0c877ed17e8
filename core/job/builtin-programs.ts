import { readdirSync, readFileSync } from 'node:fs';
import { UserError } from '../errors.ts';
import { builtPath } from '../installed.ts';
import { isTableBuiltin, TABLE_BUILTINS } from './table-builtins.ts';
import type { TableStep } from './table-steps.ts';
import type { Program } from './types.ts';

export function builtinNames(): string[] {
  const files = readdirSync(builtPath('jobs')).map((file) => file.replace(/\.json$/, ''));
  return [...files, ...TABLE_BUILTINS].sort();
}

/** The build compiles the built-ins for text, so that running one needs no compiler. */
export function builtinProgram(name: string): Program {
  if (isTableBuiltin(name)) return tableStepsProgram([{ builtin: name }]);
  const names = builtinNames();
  if (!names.includes(name)) {
    const message = `There is no built-in job called "${name}". Give a .ts, .js or .py file, or one of: ${names.join(', ')}.`;
    throw new UserError('unknown-job', message, { name });
  }
  return JSON.parse(readFileSync(builtPath(`jobs/${name}.json`), 'utf8')) as Program;
}

/** Anybody can give a program a built-in's name, so its code is compared. */
export const isTextBuiltin = ({ name, language, code, environment }: Program): boolean =>
  language === 'javascript' &&
  !environment &&
  builtinNames().includes(name) &&
  builtinProgram(name).code === code;

/** Earlier versions stored a table built-in as JavaScript. A job file's name has an ending, so it is never taken for one. */
export const upToDate = (program: Program): Program =>
  program.language === 'javascript' && isTableBuiltin(program.name) ? builtinProgram(program.name) : program;

export const tableStepsProgram = (tableSteps: TableStep[]): Program => ({
  name: [...new Set(tableSteps.map(({ builtin }) => builtin))].join('-'),
  language: 'sql',
  code: '',
  sources: [],
  tableSteps,
});
