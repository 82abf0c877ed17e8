import { UserError } from '../../errors.ts';
import type { ReadOptions } from '../../formats/types.ts';
import type { JobManifest } from '../../job/types.ts';

export const inputNames = (declared: JobManifest['inputs']): string[] =>
  Object.keys(declared)
    .filter((name) => name !== '')
    .sort();

export function readOptionsFor(declared: JobManifest['inputs'], name: string): ReadOptions {
  const readOptions = declared[Object.hasOwn(declared, name) ? name : ''];
  if (readOptions) return readOptions;
  const usage = inputNames(declared)
    .map((known) => `${known}=PATH`)
    .join(' ');
  const fault = name ? `This job has no input called "${name}".` : 'This job takes named inputs.';
  throw new UserError('wrong-inputs', `${fault} Give them as: ${usage}`, { fault: 'unknown', name });
}

export function requireInputs(manifest: JobManifest, inputs: string[], sides: string[]): void {
  if (manifest.runs?.values !== undefined && inputs.length > 0) {
    const message = 'A command runs on files or on values, not both. To give every run a file, use --side.';
    throw new UserError('wrong-inputs', message, { fault: 'files-and-values' });
  }
  for (const name of inputs) readOptionsFor(manifest.inputs, name);
  const input = inputNames(manifest.inputs).find((name) => !inputs.includes(name));
  if (input)
    throw new UserError('wrong-inputs', `This job also needs the input "${input}". Add: ${input}=PATH`, {
      fault: 'input',
      name: input,
    });
  if (sides.length > 0 && Object.keys(manifest.sides).length === 0) {
    const message =
      "A Streaming job takes no --side. To put a file in its programs' folder, use: --file PATH";
    throw new UserError('wrong-inputs', message, { fault: 'streaming-side' });
  }
  const side = inputNames(manifest.sides).find((name) => !sides.includes(name));
  if (side)
    throw new UserError('wrong-inputs', `This job needs the side file "${side}". Add: --side ${side}=PATH`, {
      fault: 'side',
      name: side,
    });
  const twice = sides.find((name, index) => sides.indexOf(name) !== index);
  if (twice)
    throw new UserError('wrong-inputs', `Two side files are called "${twice}". Name them: --side NAME=PATH`, {
      fault: 'twice',
      name: twice,
    });
  if (inputs.length === 0 && manifest.runs?.values === undefined)
    throw new UserError(
      'wrong-inputs',
      `Give the job an input: a file, a folder, a glob, ${manifest.runs ? '--range, --list, --grid, ' : ''}or @NAME for a stored dataset.`,
      { fault: 'none' },
    );
}
