import { createInterface } from 'node:readline';
import { UserError } from '../../core/errors.ts';

/** Throws unless the next line of standard input says yes. */
export async function requireYes(question: string): Promise<void> {
  process.stderr.write(`${question} [y/N] `);
  const reader = createInterface({ input: process.stdin });
  const line = await reader[Symbol.asyncIterator]().next();
  reader.close();
  if (!process.stdin.isTTY) process.stderr.write('\n');
  if (line.done || !/^y(es)?$/i.test(line.value.trim()))
    throw new UserError('not-confirmed', 'Nothing was deleted. To delete without being asked, add --yes.');
}
