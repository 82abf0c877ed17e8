import { readFile } from 'node:fs/promises';
import { writeFile } from 'atomically';
import * as z from 'zod';
import { isDiskFull } from '../disk-full.ts';
import { UserError } from '../errors.ts';

const VERSION = 1;

/** Undefined if there is no such file. `remedy` tells the user what to do about a damaged one. */
export async function readSaved<Value>(
  path: string,
  schema: z.ZodType<Value>,
  remedy: string,
): Promise<Value | undefined> {
  let version: number;
  let content: unknown;
  try {
    content = JSON.parse(await readFile(path, 'utf8'));
    version = z.object({ version: z.int() }).parse(content).version;
    if (version <= VERSION) return schema.parse(content);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    if (!(cause instanceof SyntaxError || cause instanceof z.ZodError)) throw cause;
    throw new UserError('damaged-state', `${path} is damaged. ${remedy}`, { path }, { cause });
  }
  throw new UserError('newer-format', `${path} was written by a newer LabReduce. Upgrade this PC.`, { path });
}

/** For what can be made or learnt again, so that a damaged file does not keep an unattended PC from starting. */
export async function readReplaceable<Value>(
  path: string,
  schema: z.ZodType<Value>,
): Promise<Value | undefined> {
  try {
    return await readSaved(path, schema, '');
  } catch (error) {
    if (error instanceof UserError && error.code === 'damaged-state') return undefined;
    throw error;
  }
}

/** Only the node's owner can read it. */
export function save(path: string, value: object): Promise<void> {
  return writeFile(path, `${JSON.stringify({ version: VERSION, ...value })}\n`, { mode: 0o600 });
}

/** For what can be made again at the next start. A node must start on a full disk, or nothing could be deleted. */
export async function saveIfRoom(path: string, value: object): Promise<void> {
  try {
    await save(path, value);
  } catch (error) {
    if (!isDiskFull(error)) throw error;
  }
}
