import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import type { Room } from '../support/nodes.ts';

export type Command = (...args: string[]) => Promise<string>;

export async function outputOf(program: string, args: string[], options: object = {}): Promise<string> {
  return (await promisify(execFile)(program, args, { ...options, encoding: 'utf8' })).stdout;
}

export const COUNTS = 'be\t2\nnot\t1\nor\t1\nto\t2\n';
export const writeText = (room: Room) => room.write('text.txt', 'to be or\nnot to be\n');

/** A package must carry the built-ins, esbuild's binary, Python, DuckDB and what runs a program. */
export async function expectEveryKindOfJob(room: Room, labreduce: Command): Promise<void> {
  const typescript = room.write(
    'count.ts',
    `import { defineJob, sum } from 'labreduce';
    export default defineJob({ map(line: string, emit) { for (const word of line.split(' ')) emit(word, 1) }, combine: sum });`,
  );
  const python = room.write(
    'count.py',
    'def map(line):\n    for word in line.split():\n        yield word, 1\n\ndef combine(a, b):\n    return a + b\n',
  );
  for (const job of ['wordcount', typescript, python])
    expect(await labreduce('run', job, writeText(room)), job).toBe(COUNTS);
  const table = room.write('prices.csv', 'price\n1.25\n2.5\n');
  expect(await labreduce('sql', 'select sum(price) as total from prices', table)).toBe('total\n3.75\n');
  expect(await labreduce('each', '--range', '1..3', '--', 'echo', 'run{}')).toMatch(
    /^run1\r?\nrun2\r?\nrun3\r?\n$/,
  );
}
