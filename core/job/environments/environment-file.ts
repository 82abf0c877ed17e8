import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';
import { UserError } from '../../errors.ts';
import type { EnvironmentRequest } from './request.ts';

const fileSchema = z.object({
  channels: z.array(z.string()).default([]),
  dependencies: z.array(z.union([z.string(), z.object({ pip: z.array(z.string()) })])),
  variables: z.never().optional(),
});

/** A folder, or a file that names others, may change unseen, so a request with one is never taken for an earlier one. */
async function stampOf(lines: string[], folder: string): Promise<string> {
  const stamp = createHash('sha256').update(folder);
  let isLocal = false;
  for (const line of lines) {
    const stats = statSync(resolve(folder, line), { throwIfNoEntry: false });
    if (stats?.isDirectory() || /^(-[rcef]|--(req|con|edit|find)|\.(?!.*\.whl$))|file:/.test(line))
      return randomUUID();
    if (!stats) continue;
    isLocal = true;
    for await (const block of createReadStream(resolve(folder, line))) stamp.update(block as Buffer);
  }
  return isLocal ? stamp.digest('hex') : '';
}

/** Reads conda's `environment.yml`. */
export async function readEnvironmentFile(path: string): Promise<Omit<EnvironmentRequest, 'platform'>> {
  const refusal = (reason: string): UserError =>
    new UserError('bad-environment-file', `${path} cannot be used as an environment file: ${reason}`);
  let content: unknown;
  try {
    content = parse(await readFile(path, 'utf8'));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw refusal(code === 'ENOENT' ? 'there is no such file.' : message.split('\n')[0]!);
  }
  const { data, error } = fileSchema.safeParse(content);
  if (error?.issues[0]?.path[0] === 'variables')
    throw refusal('"variables:" is not supported. Pass values with --param, or with --cmdenv for Streaming.');
  if (!data) throw refusal('it needs a list of packages under "dependencies:".');
  const lines = data.dependencies.flatMap((item) => (typeof item === 'string' ? [] : item.pip));
  const folder = dirname(resolve(path));
  return {
    specs: data.dependencies.filter((item) => typeof item === 'string'),
    channels: data.channels,
    pip: lines.length > 0 ? { lines, folder, stamp: await stampOf(lines, folder) } : undefined,
  };
}
