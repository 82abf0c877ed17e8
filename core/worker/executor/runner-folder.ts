// All that a runner sees of the node's disk. Inputs are linked in for one task, and outputs are moved out.
// Whatever is under `scratch` is the runner's to change at any moment, so the node reads nothing there:
// it moves an entry out first, which follows no link, and then looks at what it has got.
import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import { linkSync, lstatSync, mkdirSync, realpathSync, renameSync, rmSync, rmdirSync } from 'node:fs';
import { copyFile, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { verifyChunkFile } from '../../formats/chunk/chunk-file.ts';
import type { SealedChunk } from '../../formats/types.ts';
import type { Outcome, RunsCall, TaskCall } from '../runner/protocol.ts';
import type { Run } from '../../engine/types.ts';

const TRACE_BYTES_MAX = 64;

export class RunnerFolder {
  /** Read-only to the runner. */
  readonly inputs: string;
  readonly scratch: string;
  readonly temporary: string;
  readonly #root: string;
  readonly #task: string;
  readonly #trace: string;
  /** Where a finished task's folder is moved. A runner that holds it open can still write in it. */
  readonly #taken: string;
  /** The node's own path for each input of the current task. */
  readonly #originals = new Map<string, string>();

  constructor(path: string) {
    mkdirSync(path, { mode: 0o700 });
    this.#root = realpathSync(path);
    this.inputs = join(this.#root, 'in');
    this.scratch = join(this.#root, 'out');
    this.temporary = join(this.scratch, 'tmp');
    this.#task = join(this.scratch, 'task');
    this.#trace = join(this.scratch, 'trace');
    this.#taken = join(this.#root, 'taken');
    for (const folder of [this.inputs, this.scratch, this.temporary]) mkdirSync(folder);
  }

  /** Brings a task's inputs in, and gives the task in the runner's paths. */
  async admit(call: TaskCall | RunsCall): Promise<TaskCall | RunsCall> {
    const admitted = this.#inRunnersPaths(call);
    mkdirSync(this.#task);
    for (const [path, original] of this.#originals) {
      try {
        linkSync(original, path);
      } catch (error) {
        // The engine reports a missing input. Some disks have no hard links.
        if ((error as NodeJS.ErrnoException).code !== 'ENOENT') await copyFile(original, path);
      }
    }
    return admitted;
  }

  #inRunnersPaths(call: TaskCall | RunsCall): TaskCall | RunsCall {
    const inside = (original: string): string => {
      const path = join(this.inputs, hash('sha1', original));
      this.#originals.set(path, original);
      return path;
    };
    const folder = this.#task;
    if (call.kind === 'runs') return { ...call, folder, chunkPaths: call.chunkPaths.map(inside) };
    const { setup, spec } = call;
    return {
      ...call,
      trace: call.trace && this.#trace,
      setup: {
        ...setup,
        sides: setup.sides.map((side) => ({ ...side, chunkPaths: side.chunkPaths.map(inside) })),
      },
      spec: { ...withPaths(spec, inside), folder },
    };
  }

  /** Moves what a task made to `folder`, and gives its outcome in the node's paths. Chunks are copied unless the runner `isTrusted`. */
  async collect(outcome: Outcome, folder: string, bytesMax: number, isTrusted: boolean): Promise<Outcome> {
    renameSync(this.#task, this.#taken);
    if (!lstatSync(this.#taken).isDirectory()) throw new Error("A task's folder was replaced.");
    if (outcome.kind === 'chunk-corrupt') {
      const path = this.#originals.get(outcome.path);
      if (path === undefined) throw new Error("A task's own file was damaged.");
      return { ...outcome, path };
    }
    if (outcome.kind !== 'done' && outcome.kind !== 'runs') return outcome;
    const take = (path: string): string => {
      if (dirname(path) !== this.#task || basename(path).startsWith('.'))
        throw new Error('A task named a file outside its folder.');
      return takeFile(join(this.#taken, basename(path)), join(folder, basename(path)), bytesMax);
    };
    const seal = async (chunks: SealedChunk[]): Promise<SealedChunk[]> => {
      const sealed: SealedChunk[] = [];
      for (const chunk of chunks) {
        const taken = { ...chunk, path: take(chunk.path) };
        sealed.push(isTrusted ? taken : await privateCopy(taken));
      }
      return sealed;
    };
    if (outcome.kind === 'runs')
      return { ...outcome, runs: { ...outcome.runs, chunks: await seal(outcome.runs.chunks) } };
    const result = { ...outcome.result };
    if (result.kind === 'part') result.chunks = await seal(result.chunks);
    else if (result.kind !== 'sample') result.path = take(result.path);
    return { ...outcome, result, skipLists: await seal(outcome.skipLists) };
  }

  /** After the runner's death. */
  collectTrace(path: string): void {
    try {
      takeFile(this.#trace, path, TRACE_BYTES_MAX);
    } catch {
      // It died before its first record.
    }
  }

  /** Makes ready for another task. False if this one left files, which are safe to delete only once the runner is gone. */
  reset(): boolean {
    for (const path of this.#originals.keys()) rmSync(path, { force: true });
    this.#originals.clear();
    try {
      rmdirSync(this.#taken);
      return true;
    } catch {
      return false;
    }
  }

  async remove(): Promise<void> {
    const remove = (): Promise<void> => rm(this.#root, { recursive: true, force: true, maxRetries: 5 });
    await remove().catch(async () => {
      // A program can take away the right to delete its files.
      await promisify(execFile)('chmod', ['-R', 'u+rwX', this.#root]);
      await remove();
    });
  }
}

function withPaths(spec: TaskCall['spec'], inside: (path: string) => string): TaskCall['spec'] {
  const moved = (runs: Run[]): Run[] => runs.map((run) => ({ ...run, path: inside(run.path) }));
  if (spec.kind === 'reduce') return { ...spec, runs: moved(spec.runs) };
  if (spec.kind !== 'stage') return { ...spec, chunkPath: inside(spec.chunkPath) };
  return { ...spec, scans: spec.scans.map((paths) => paths.map(inside)), reads: spec.reads.map(moved) };
}

function takeFile(from: string, to: string, bytesMax: number): string {
  renameSync(from, to);
  const status = lstatSync(to);
  if (status.isFile() && status.nlink === 1 && status.size <= bytesMax) return to;
  renameSync(to, from);
  throw new Error("A task's output is not a plain file.");
}

/** The runner may still hold its file open, and may have named it after another's chunk. */
async function privateCopy(chunk: SealedChunk): Promise<SealedChunk> {
  const path = `${chunk.path}.copy`;
  if (!(await verifyChunkFile(chunk.path, chunk.id, path)))
    throw new Error("A task's output does not match its checksum.");
  await rm(chunk.path);
  return { ...chunk, path };
}
