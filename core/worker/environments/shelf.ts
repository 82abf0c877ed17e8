// The environments on this PC's disk. Each is a folder ID, which counts as installed only once ID.json is beside it.
// Runs with no node share one shelf, so a process that uses or installs a folder also leaves ID.PID there.
import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { environmentSchema } from '../../job/environments/types.ts';
import { isRunning } from '../../processes.ts';
import { rename } from '../../rename.ts';
import { removeTree } from './tree.ts';

const noteSchema = z.object({
  version: z.literal(1),
  bytes: z.number(),
  variables: z.record(z.string(), z.string()),
  /** Different requests may have been solved to the same files. */
  environments: z.array(environmentSchema).min(1),
});
type Note = Omit<z.infer<typeof noteSchema>, 'version'>;

export interface Installed extends Note {
  id: string;
  usedAt: number;
}

export class Shelf {
  readonly #folder: string;
  readonly #holds = new Map<string, number>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  pathOf(name: string): string {
    return join(this.#folder, name);
  }

  /** The least recently used comes first. */
  list(): Installed[] {
    return this.#names()
      .filter((name) => name.endsWith('.json'))
      .flatMap((name) => this.read(name.replace('.json', '')) ?? [])
      .sort((a, b) => a.usedAt - b.usedAt);
  }

  read(id: string): Installed | undefined {
    try {
      const path = this.pathOf(`${id}.json`);
      return {
        ...noteSchema.parse(JSON.parse(readFileSync(path, 'utf8'))),
        id,
        usedAt: statSync(path).mtimeMs,
      };
    } catch {
      return undefined;
    }
  }

  /** The folders that hold these files. Their ids are short, since a prefix's length is limited. */
  find(digest: string): Installed[] {
    return this.#names()
      .filter((name) => name.startsWith(digest.slice(0, 8)) && name.endsWith('.json'))
      .flatMap((name) => this.read(name.replace('.json', '')) ?? [])
      .filter(({ environments }) => environments[0]!.digest === digest);
  }

  newId(digest: string): string {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    return digest.slice(0, 8) + randomBytes(4).toString('hex');
  }

  async note(id: string, { bytes, variables, environments }: Note): Promise<void> {
    const draft = this.pathOf(`${id}.${process.pid}.${randomBytes(4).toString('hex')}`);
    await writeFile(draft, JSON.stringify({ version: 1, bytes, variables, environments }), { flush: true });
    await rename(draft, this.pathOf(`${id}.json`));
  }

  hold(id: string): Disposable {
    const mark = this.pathOf(`${id}.${process.pid}`);
    if (!this.#holds.has(id)) writeFileSync(mark, '');
    this.#holds.set(id, (this.#holds.get(id) ?? 0) + 1);
    const stack = new DisposableStack();
    stack.defer(() => {
      const left = this.#holds.get(id)! - 1;
      if (left > 0) return void this.#holds.set(id, left);
      this.#holds.delete(id);
      rmSync(mark, { force: true });
    });
    return stack;
  }

  touch(id: string): void {
    utimesSync(this.pathOf(`${id}.json`), new Date(), new Date());
  }

  /** Resolves with false, and removes nothing, if some process holds it. */
  async remove(id: string): Promise<boolean> {
    if (this.#isHeld(id)) return false;
    rmSync(this.pathOf(`${id}.json`), { force: true });
    // Another process may have taken hold just before the note went. The folder is then swept when that one has ended.
    if (this.#isHeld(id)) return true;
    for (const name of this.#names()) if (name.startsWith(id)) await removeTree(this.pathOf(name));
    return true;
  }

  /** Removes what a crash left half installed or half removed, and the marks of processes that have ended. */
  async sweep(): Promise<void> {
    for (const id of new Set(this.#names().map((name) => name.split('.')[0]!)))
      if (/^[0-9a-f]{16}$/.test(id) && !this.read(id)) await this.remove(id);
    for (const name of this.#names()) {
      const pid = Number(name.split('.')[1]);
      if (pid && !isRunning(pid)) rmSync(this.pathOf(name), { force: true });
    }
  }

  #isHeld(id: string): boolean {
    const pids = this.#names().map((name) => (name.startsWith(id) ? Number(name.split('.')[1]) : 0));
    return this.#holds.has(id) || pids.some((pid) => pid && pid !== process.pid && isRunning(pid));
  }

  #names(): string[] {
    return statSync(this.#folder, { throwIfNoEntry: false }) ? readdirSync(this.#folder) : [];
  }
}
