import { readdirSync, readFileSync } from 'node:fs';
import { UserError } from '../errors.ts';
import { builtPath } from '../installed.ts';
import type { TableStep } from './table-steps.ts';
import type { Program } from './types.ts';

export function builtinNames(): string[] {
  return readdirSync(builtPath('jobs'))
    .map((file) => file.replace(/\.json$/, ''))
    .sort();
}

/** The build compiles the built-ins, so that running one needs no compiler. */
export function builtinProgram(name: string): Program {
  const names = builtinNames();
  if (!names.includes(name)) {
    const message = `There is no built-in job called "${name}". Give a .ts, .js or .py file, or one of: ${names.join(', ')}.`;
    throw new UserError('unknown-job', message, { name });
  }
  return JSON.parse(readFileSync(builtPath(`jobs/${name}.json`), 'utf8')) as Program;
}

export const isBuiltin = ({ name, code }: Program): boolean =>
  builtinNames().includes(name) && builtinProgram(name).code === code;

export const tableStepsProgram = (tableSteps: TableStep[]): Program => ({
  name: [...new Set(tableSteps.map(({ builtin }) => builtin))].join('-'),
  language: 'sql',
  code: '',
  sources: [],
  tableSteps,
});
