// One run's working folder: what is put there for it, and what it wrote.
import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  type Dirent,
  type Stats,
} from 'node:fs';
import { join } from 'node:path';
import { fromProblem } from '../../errors.ts';
import { tooManyFiles } from './problems.ts';

const FILES_MAX = 100_000;

export interface Written {
  files: { name: string; path: string; bytes: number }[];
  /** Links, pipes and the like. */
  others: string[];
  outside: string[];
}

const stampOf = ({ ino, size, mtimeMs }: Stats): string => `${ino} ${size} ${mtimeMs}`;

function removeFolder(path: string): void {
  try {
    rmdirSync(path);
  } catch {
    try {
      rmSync(path, { recursive: true, force: true });
    } catch {
      // A program can take away the right to delete its files.
      execFileSync('chmod', ['-R', 'u+rwX', path]);
      rmSync(path, { recursive: true, force: true });
    }
  }
}

export class RunFolder implements Disposable {
  readonly path: string;
  readonly temporary: string;
  /** It holds the other two, so that what a run writes to `..` is noticed, and does not meet the next run. */
  readonly #parent: string;
  readonly #given = new Map<string, string>();

  constructor(parent: string) {
    this.#parent = parent;
    this.path = join(parent, 'run');
    this.temporary = join(parent, '.tmp');
    for (const folder of [parent, this.path, this.temporary]) mkdirSync(folder);
  }

  /** For a file that is now in the folder. It counts as written only if the run changes it. */
  noteGiven(name: string): void {
    this.#given.set(name, stampOf(lstatSync(join(this.path, name))));
  }

  link(shared: Dirent): void {
    const [from, to] = [join(shared.parentPath, shared.name), join(this.path, shared.name)];
    // On Windows, an ordinary account may link only folders.
    if (process.platform === 'win32' && shared.isFile()) copyFileSync(from, to);
    else symlinkSync(from, to, 'junction');
    this.noteGiven(shared.name);
  }

  written(): Written {
    const outside = readdirSync(this.#parent).filter((name) => name !== 'run' && name !== '.tmp');
    const written: Written = { files: [], others: [], outside };
    const visit = (name: string): void => {
      const path = join(this.path, name);
      const status = lstatSync(path);
      if (this.#given.get(name) === stampOf(status)) return;
      if (status.isDirectory())
        for (const inner of readdirSync(path).sort()) visit(name ? `${name}/${inner}` : inner);
      else if (status.isFile() && name) written.files.push({ name, path, bytes: status.size });
      else written.others.push(name || '.');
      if (written.files.length + written.others.length > FILES_MAX)
        throw fromProblem(tooManyFiles(FILES_MAX));
    };
    visit('');
    return written;
  }

  [Symbol.dispose](): void {
    for (const folder of [this.path, this.temporary, this.#parent]) removeFolder(folder);
  }
}
