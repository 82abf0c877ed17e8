// Reads the files of a Streaming job or a command from its submitter's disk. A node never does this.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, join, posix, relative, resolve, sep } from 'node:path';
import { UserError } from '../../errors.ts';
import { interpreterOf, type ShippedFile } from './commands.ts';

/** They travel inside the job's program, to every PC. */
export const FILES_BYTES_MAX = 32 * 2 ** 20;

/** The files and folders that were `asked` for, each with an optional `#NAME`, and any script among the words that are `named`. */
export function shippedFiles(asked: string[], named: string[]): ShippedFile[] {
  const files = new Map<string, ShippedFile>();
  let bytesLeft = FILES_BYTES_MAX;
  const add = (path: string, name: string): void => {
    const other = files.get(name);
    if (other && resolve(other.path) !== resolve(path)) {
      throw new UserError(
        'streaming-file',
        `${other.path} and ${path} would both be called ${name}. Write ${path}#NAME to rename one.`,
      );
    }
    if (!other && (bytesLeft -= statSync(path).size) < 0) {
      throw new UserError(
        'streaming-file',
        `A job's files may hold ${FILES_BYTES_MAX / 2 ** 20} MB in all, and ${path} passes that.`,
      );
    }
    files.set(name, { name, path, bytes: readFileSync(path) });
  };
  for (const entry of asked) {
    const { path, name = basename(resolve(path)) } = renamedPath(entry);
    if (!kindOf(path)) throw new UserError('streaming-file', `There is no file or folder at ${path}.`);
    if (kindOf(path) === 'file') add(path, name);
    else for (const file of filesUnder(path)) add(file, posix.join(name, ...relative(path, file).split(sep)));
  }
  const installed = (process.env.PATH ?? '').split(delimiter);
  for (const path of named) {
    if (files.has(posix.normalize(path)) || kindOf(path) !== 'file' || statSync(path).size > bytesLeft)
      continue;
    const isScript = interpreterOf({ name: path, bytes: readFileSync(path) });
    if (isScript && (dirname(path) === '.' || !installed.includes(dirname(path)))) add(path, basename(path));
  }
  return [...files.values()];
}

/** `PATH#NAME`, unless a file is really called that. */
export function renamedPath(entry: string): { path: string; name?: string } {
  const [, path = entry, name] = kindOf(entry) ? [] : (/^(.+)#([^#/\\]+)$/.exec(entry) ?? []);
  return { path, name };
}

export function kindOf(path: string): 'file' | 'folder' | undefined {
  try {
    const status = statSync(path);
    return status.isDirectory() ? 'folder' : status.isFile() ? 'file' : undefined;
  } catch {
    // Any word of a command is tried, and many could not even be a path.
    return undefined;
  }
}

function filesUnder(folder: string): string[] {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));
  return paths.filter((path) => kindOf(path) === 'file').sort();
}
