// Measures a sandbox from outside, since the library sets no limits and nothing inside is to be trusted.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statfsSync } from 'node:fs';
import { lstat, opendir, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { procTable } from '../idle-policy/other-cpu.ts';

/** Every file takes at least this much of a disk, so endless empty files are counted too. */
const FILE_BYTES_MIN = 4096;

/** Processes and files come and go while they are measured. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Stops counting past `bytesMax`. A folder that was made unreadable could hold anything. */
export async function folderBytes(folder: string, bytesMax: number): Promise<number> {
  let bytes = 0;
  try {
    for await (const { name } of await opendir(folder)) {
      const status = await lstat(join(folder, name)).catch(() => undefined);
      bytes += Math.max(FILE_BYTES_MIN, (status?.blocks ?? 0) * 512);
      if (status?.isDirectory()) bytes += await folderBytes(join(folder, name), bytesMax - bytes);
      if (bytes > bytesMax) break;
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EACCES') return Infinity;
  }
  return bytes;
}

export interface Usage {
  processes: number;
  memoryBytes: number;
  /** Temporary files are often deleted while open, and are then in no folder. */
  deletedFileBytes: number;
}

/** For Unix without a namespace. A PC without `ps` leaves the processes uncounted. */
export async function groupUsage(leader: number): Promise<Usage> {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pgid=', '-o', 'rss=']).catch(() => ({
    stdout: '',
  }));
  const rows = stdout.split('\n').map((row) => row.trim().split(/\s+/).map(Number));
  const members = rows.filter(([group]) => group === leader);
  const memoryBytes = members.reduce((bytes, [, kilobytes]) => bytes + kilobytes! * 1024, 0);
  return { processes: members.length, memoryBytes, deletedFileBytes: 0 };
}

/** A Linux sandbox's processes, read from its own /proc, which lists them all and no others. */
export class Namespace {
  readonly #executor: number;
  /** The folder in /proc of the sandbox's first process. */
  #first: string | undefined;

  constructor(executor: number) {
    this.#executor = executor;
  }

  /** Each process's folder in /proc, but for bubblewrap's own. */
  processes(): string[] {
    const first = (this.#first ??= this.#findFirst());
    const names = (first && unlessGone(() => readdirSync(`${first}/root/proc`))) || [];
    return names.filter((name) => Number(name) > 1).map((name) => `${first}/root/proc/${name}`);
  }

  async usage(processesMax: number): Promise<Usage> {
    const processes = this.processes();
    const measured = processes.length > processesMax ? [] : processes;
    return {
      processes: processes.length,
      memoryBytes: this.#memoryBytes(measured),
      deletedFileBytes: await this.#deletedFileBytes(measured),
    };
  }

  #memoryBytes(processes: string[]): number {
    let bytes = this.#memoryFileBytes();
    for (const folder of processes) {
      const status = unlessGone(() => readFileSync(`${folder}/status`, 'utf8')) ?? '';
      for (const [, kilobytes] of status.matchAll(/^Rss(?:Anon|Shmem):\s*(\d+)/gm))
        bytes += Number(kilobytes) * 1024;
    }
    return bytes;
  }

  async #deletedFileBytes(processes: string[]): Promise<number> {
    const sizes = new Map<number, number>();
    for (const folder of processes) {
      const descriptors = await readdir(`${folder}/fd`).catch(() => []);
      const files = await Promise.all(
        descriptors.map((name) => stat(`${folder}/fd/${name}`).catch(() => undefined)),
      );
      for (const file of files) if (file?.nlink === 0) sizes.set(file.ino, file.blocks * 512);
    }
    return sizes.values().reduce((total, bytes) => total + bytes, 0);
  }

  /** The sandbox's /, /tmp, /dev and hidden folders are writable, and are kept in memory. */
  #memoryFileBytes(): number {
    const first = this.#first;
    const mounts = (first && unlessGone(() => readFileSync(`${first}/mountinfo`, 'utf8'))) || '';
    let bytes = 0;
    for (const [, escaped] of mounts.matchAll(/^\S+ \S+ \S+ \/(?:newroot)? (\S+) rw.* - tmpfs /gm)) {
      const folder = escaped!.replace(/\\(\d{3})/g, (_, octal: string) =>
        String.fromCharCode(parseInt(octal, 8)),
      );
      const disk = unlessGone(() => statfsSync(`${first}/root${folder}`));
      if (disk) bytes += (disk.blocks - disk.bfree) * disk.bsize;
    }
    return bytes;
  }

  /** The executor starts bubblewrap, which starts the sandbox's first process. It has a child once it is set up. */
  #findFirst(): string | undefined {
    const parents = procTable.pids().map((pid) => ({ pid, parent: procTable.read(pid)?.parent }));
    const childrenOf = (pids: number[]): number[] =>
      parents.filter(({ parent }) => pids.includes(parent!)).map(({ pid }) => pid);
    const first = childrenOf(childrenOf([this.#executor])).find((pid) => childrenOf([pid]).length > 0);
    return first === undefined ? undefined : `/proc/${first}`;
  }
}
