import { readFile } from 'node:fs/promises';
import { writeFile } from 'atomically';
import * as z from 'zod';
import { settingsSchema, type Settings } from '../../core/api/contract/settings-schema.ts';
import { UserError } from '../../core/errors.ts';

const FILE_VERSION = 1;
const fileSchema = z.looseObject({ version: z.int().default(FILE_VERSION) });

/** `describe` names a setting as its author wrote it: in a file, as a variable or as a flag. */
export function checkSettings(values: object, describe: (key: string) => string): Partial<Settings> {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  const { data, error } = settingsSchema.partial().safeParse(Object.fromEntries(given));
  if (data) return data;
  const faults = error.issues.map((issue) =>
    issue.code === 'unrecognized_keys'
      ? `${describe(issue.keys.join(', '))} is not a setting. The settings are ${Object.keys(settingsSchema.shape).join(', ')}.`
      : `${describe(String(issue.path[0]))}: ${issue.message}.`,
  );
  throw new UserError('bad-setting', faults.join('\n'));
}

/** The values as they were written, unchecked. A missing file has none. */
async function readValues(path: string): Promise<object> {
  let content: z.output<typeof fileSchema>;
  try {
    const bytes = await readFile(path);
    // Windows PowerShell's `>` writes UTF-16.
    const encoding = bytes[0] === 0xff ? 'utf-16le' : 'utf-8';
    content = fileSchema.parse(JSON.parse(new TextDecoder(encoding).decode(bytes)));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return {};
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    throw new UserError('bad-settings-file', `Cannot read the settings in ${path}: ${cause}`);
  }
  const { version, ...values } = content;
  if (version > FILE_VERSION)
    throw new UserError('newer-format', `${path} is for a newer LabReduce. Upgrade this PC.`);
  return values;
}

export async function readSettingsFile(path: string): Promise<Partial<Settings>> {
  return checkSettings(await readValues(path), (key) => `"${key}" in ${path}`);
}

/** Keeps the rest of the file as it was written. An undefined value is removed. */
export async function updateSettingsFile(path: string, change: object, mode: number): Promise<void> {
  const values = { ...(await readValues(path)), ...change };
  checkSettings(values, (key) => `"${key}"`);
  await writeFile(path, `${JSON.stringify({ version: FILE_VERSION, ...values }, null, 2)}\n`, { mode });
}
