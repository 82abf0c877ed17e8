// Which of this PC's files and variables a sandbox is shown.
import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

export interface View {
  readOnly: string[];
  hidden: string[];
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** A folder behind a symbolic link is reached under both names. */
const bothNames = (path: string): string[] => [...new Set([path, realpathSync(path)])];

export const pathFolders = (): string[] => (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);

/** Where an administrator installs programs for everybody. */
export function systemProgramFolders(): string[] {
  if (process.platform !== 'win32')
    return ['/bin', '/sbin', '/usr', '/opt', '/nix/store', '/Library/Frameworks', '/Library/Developer'];
  return ['SystemRoot', 'ProgramFiles', 'ProgramFiles(x86)'].flatMap((name) => process.env[name] ?? []);
}

/** Where the person who runs this process may keep scripts, interpreters and their libraries. */
export function ownFolders(): string[] {
  const installations = pathFolders().map((folder) =>
    /^(bin|shims|Scripts)$/.test(basename(folder)) ? dirname(folder) : folder,
  );
  return [homedir(), process.cwd(), ...installations].filter((folder) => !isWithin(folder, tmpdir()));
}

/** What this process's own executable needs in order to start. */
export function runtimeFiles(): string[] {
  if (process.versions.electron)
    return [resolve(process.execPath, process.platform === 'darwin' ? '../..' : '..')];
  if (process.platform !== 'linux') return [process.execPath];
  const libraries = readFileSync('/proc/self/maps', 'utf8').match(/\/.*\.so[.\d]*$/gm) ?? [];
  return [process.execPath, ...libraries.map(dirname).filter((folder) => !/^(\/usr)?\/lib/.test(folder))];
}

/** The library shows these on Linux. They hold sockets, through which names could be looked up on the network. */
const RESOLVER_FOLDERS = ['/run/systemd/resolve', '/run/NetworkManager', '/run/resolvconf'];

/** What the library's own choice of system files needs added and taken away. */
export function systemView(startsPrograms: boolean): View {
  if (process.platform !== 'linux') return { readOnly: [], hidden: [] };
  const isRoot = process.getuid!() === 0;
  // Root owns the kernel's settings, and so needs no capability to change them.
  const kernel = isRoot ? ['/proc/sys', '/proc/sysrq-trigger'] : [];
  if (!startsPrograms)
    return { readOnly: [...kernel, '/etc/ld.so.cache'], hidden: [...RESOLVER_FOLDERS, '/etc'] };
  return { readOnly: kernel, hidden: [...RESOLVER_FOLDERS, ...(isRoot ? privateEntries('/etc') : [])] };
}

/** What not every account may read. */
export function privateEntries(folder: string): string[] {
  const OTHERS_READ = 0o004;
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const status = lstatSync(path, { throwIfNoEntry: false });
    if (!status) return [];
    if (!(status.mode & OTHERS_READ)) return [path];
    return status.isDirectory() ? privateEntries(path) : [];
  });
}

/** Leaves out what does not exist, which the library refuses. A secret is hidden only where it would be seen. */
export function viewOf(system: View, folders: string[], secrets: string[]): View {
  const names = (paths: string[]): string[] => [...new Set(paths.filter(existsSync).flatMap(bothNames))];
  const readOnly = names([...system.readOnly, ...folders]).filter((path) => dirname(path) !== path);
  const shown = system.hidden.includes('/etc') ? readOnly : [...readOnly, '/etc'];
  const secretNames = names(secrets);
  const aliases = shown.filter(existsSync).flatMap((folder) => {
    const real = realpathSync(folder);
    return secretNames
      .filter((path) => isWithin(real, path))
      .map((path) => join(folder, relative(real, path)));
  });
  const hidden = [...new Set([...system.hidden.filter(existsSync), ...aliases])];
  return {
    readOnly: readOnly.filter((path) => !hidden.includes(path)),
    hidden: hidden.filter((path) => !hidden.some((other) => other !== path && isWithin(other, path))),
  };
}

/** What installers set so that their programs find their parts. Any other variable may hold a secret. */
const INSTALLERS_VARIABLE =
  /^(\w+_HOME|\w*_?ROOT|LD_LIBRARY_PATH|CLASSPATH|PYTHONPATH|PERL5LIB|R_LIBS\w*|PATHEXT|ComSpec|windir)$/i;

export function inheritedVariables(all: boolean): Record<string, string> {
  const isPassed = (name: string): boolean =>
    !/^(LABREDUCE_|NODE_|PATH$)/i.test(name) &&
    (all || (INSTALLERS_VARIABLE.test(name) && !name.startsWith('XDG_')));
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) => (isPassed(name) ? [[name, value!]] : [])),
  );
}

/** What this process's own executable needs in order to run as Node. */
export const RUNTIME_VARIABLES: Record<string, string> = {
  ELECTRON_RUN_AS_NODE: '1',
  ELECTRON_NO_ASAR: '1',
  ...(process.env.SystemRoot && { SystemRoot: process.env.SystemRoot }),
};
