import { basename, delimiter, resolve, sep } from 'node:path';
import which from 'which';
import type { Program } from '../../job/types.ts';
import type { Word } from '../../job/streaming/types.ts';

/** Whether a job runs native code, which only a sandbox can hold. */
export const startsPrograms = ({ language, environment }: Program): boolean =>
  language === 'streaming' || language === 'command' || environment !== undefined;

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

/** The variables of a job's programs. `folder` has the job's own files, which may be programs too. */
export function programEnvironment(folder: string): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ELECTRON_|PATH$)/i.test(name));
  return {
    ...Object.fromEntries(inherited),
    PATH: [process.env.PATH, folder].join(delimiter),
    // A fixed locale and hash seed give the same results on every PC.
    LC_ALL: 'C.UTF-8',
    PYTHONUTF8: '1',
    PYTHONHASHSEED: '0',
  };
}

/** What a word of a command stands for on this PC. */
export function argumentsOf(word: Word): string[] {
  if (word.kind === 'text') return [word.text];
  if (word.kind === 'program') return [findProgram(word.name) ?? word.name];
  if (!word.runWith) return [word.name];
  const [interpreter, ...options] = word.runWith;
  const before = interpreter === undefined ? [] : [findProgram(interpreter) ?? interpreter, ...options];
  return [...before, `.${sep}${word.name}`];
}

export const quote = (text: string): string =>
  process.platform === 'win32' ? `"${text}"` : `'${text.replaceAll("'", `'\\''`)}'`;

/** The same as a piece of a shell line. */
export const spell = (word: Word): string =>
  word.kind === 'text' ? word.text : argumentsOf(word).map(quote).join(' ');
