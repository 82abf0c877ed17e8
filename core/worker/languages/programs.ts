import { basename, delimiter, resolve } from 'node:path';
import which from 'which';
import type { Program } from '../../job/types.ts';

/** Whether a job runs native code, which only a sandbox can hold. */
export const startsPrograms = ({ language, environment }: Program): boolean =>
  language === 'streaming' || environment !== undefined;

/** What a job needs if it names no program. Every PC has one, but must still allow programs. */
export const ANY_SHELL = 'a shell';

/** Python's command differs from system to system. */
const PYTHONS = ['python3', 'python', 'py'];

/** The path of a native program on this PC. One that is not where a script expects it is looked for by name. */
export function findProgram(wanted: string, path = process.env.PATH ?? ''): string | undefined {
  // Windows keeps stubs in WindowsApps that only open its store.
  const folders = path.split(delimiter).filter((folder) => folder && !/WindowsApps\W?$/.test(folder));
  const names = [wanted, basename(wanted), ...(PYTHONS.includes(basename(wanted)) ? PYTHONS : [])];
  // Given a bare name, `which` would also search the working folder on Windows.
  return names
    .flatMap((name) =>
      folders.flatMap((folder) => which.sync(resolve(folder, name), { nothrow: true }) ?? []),
    )
    .at(0);
}
