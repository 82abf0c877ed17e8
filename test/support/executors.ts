// Real executors and runners, driven by hand: no scheduler, no sockets, and a plain folder for storage.
import { randomBytes } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { chooseBoundaries, planJob } from '../../core/engine/plan.ts';
import { resultText } from '../../core/engine/result/results.ts';
import { firstSkips, readSkipList } from '../../core/engine/task/skip-list.ts';
import { emptyStats, sumStats } from '../../core/engine/task-stats.ts';
import { UserError } from '../../core/errors.ts';
import { readBlob, writeBlob } from '../../core/formats/chunk/chunk-file.ts';
import { importFiles } from '../../core/formats/index.ts';
import { compileSources } from '../../core/job/compile.ts';
import { jobOptionsSchema, type Program } from '../../core/job/types.ts';
import { startExecutor } from '../../core/worker/index.ts';
import { openSandbox } from '../../core/worker/sandbox/index.ts';
import { memoryCluster, silentLog } from './memory-cluster.ts';

export const sandbox = openSandbox();
export const never = new AbortController().signal;
export const script = (text: string, name = 'job.ts') => compileSources([{ name, text }]);
export const newId = () => randomBytes(6).toString('hex');

type Files = Record<string, string | Uint8Array>;

export class Workbench implements AsyncDisposable {
  readonly folder = mkdtempSync(join(tmpdir(), 'labreduce 工作台 '));
  readonly room = memoryCluster();
  readonly #stack = new AsyncDisposableStack();

  /** The copies that other PCs would hold. */
  original = (id: string) => join(this.folder, id);
  keep = async ({ id, path }) => (renameSync(path, this.original(id)), ['elsewhere']);

  async pc(name = 'pc', options = {}) {
    const [scratchFolder, chunksFolder] = ['scratch', 'chunks'].map((part) => join(this.folder, name, part));
    for (const folder of [scratchFolder, chunksFolder]) mkdirSync(folder, { recursive: true });
    const storage: any = {
      openChunk: async (id) => {
        const path = join(chunksFolder, id);
        if (!existsSync(path) && !existsSync(this.original(id))) throw new UserError('chunk-unavailable', id);
        if (!existsSync(path)) copyFileSync(this.original(id), path);
        return { path, [Symbol.dispose]() {} };
      },
      readBlob: async (id) => readBlob((await storage.openChunk(id)).path),
      reportCorrupt: async (id) => rmSync(join(chunksFolder, id)),
      openWriter: () => ({ add: this.keep, [Symbol.dispose]() {} }),
    };
    const executor = await startExecutor({
      ...this.room.start(name, { slots: 1 }),
      scratchFolder,
      storage,
      freeBytes: () => 2 ** 40,
      sandbox,
      allowsPrograms: () => true,
      log: silentLog,
      ...options,
    });
    this.#stack.use(executor);
    const scratchFiles = () =>
      readdirSync(scratchFolder, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => join(entry.parentPath, entry.name));
    return Object.assign(executor, { name, chunksFolder, scratchFolder, scratchFiles });
  }

  store(files: Files, reading = {}) {
    const streams = Object.entries(files).map(([name, data]) => ({
      name,
      bytes: Readable.from([Buffer.from(data)]),
    }));
    return importFiles(Readable.from(streams), {
      reading,
      folder: this.folder,
      freeBytes: () => 2 ** 40,
      signal: never,
      onChunk: this.keep as any,
    });
  }

  /** All that a scheduler would know of a job. `splits` keeps a test's tasks few. */
  async submit(pc, program: Program, files: Files, { sides = {}, splits = 2, ...given }: any = {}) {
    const options = jobOptionsSchema.parse(given);
    const owner = { id: given.by ?? 'me' };
    const manifest = await pc.describe(program, options.params, never, owner.id);
    const inputs = [{ name: '', contents: await this.store(files, manifest.inputs['']) }];
    const plan = planJob({ splits, ...manifest, ...(!manifest.splits && { splits }) }, options, inputs);
    const blob = writeBlob(this.folder, Buffer.from(JSON.stringify(program)));
    await this.keep(blob);
    const stored = [];
    for (const [name, data] of Object.entries<string>(sides)) {
      stored.push({
        name,
        dataset: { contents: await this.store({ [name]: data }, manifest.sides[name] ?? manifest.sides['']) },
      });
    }
    const entry = { id: newId(), owner, program: blob, options, traits: manifest };
    const job: any = { entry, reducers: plan.reducers, splitCount: plan.splits.length, sides: stored };
    return { job, plan, inputs, options };
  }

  /** Runs a whole job on one PC. It stops at the first task that does not succeed. */
  async run(pc, program: Program, files: Files, options = {}) {
    const { job, plan } = await this.submit(pc, program, files, options);
    const ran: any = { log: '', skipped: [], tally: emptyStats() };
    const parts = [];
    const task = async (work, attempt = newId()) => {
      const result = await pc.run(
        job,
        attempt,
        work,
        { progress() {}, log: (text) => (ran.log += text) },
        never,
      );
      if (!result.tally) throw Object.assign(ran, result);
      if (work.kind !== 'sample') ran.tally = sumStats([ran.tally, result.tally]);
      for (const { id } of result.skipLists ?? [])
        ran.skipped.push(...(await firstSkips(readSkipList(readBlob(this.original(id))), 1e6)));
      if (result.chunks) parts.push(result.chunks);
      return { ...result, attempt, node: pc.name };
    };
    try {
      const [samples, sources] = [[], []];
      for (const number of plan.sampled)
        samples.push((await task({ kind: 'sample', split: plan.splits[number] })).keys);
      const boundaries = chooseBoundaries(samples, plan.reducers);
      for (const split of plan.splits) sources.push(await task({ kind: 'map', split, boundaries }));
      for (let partition = 0; partition < plan.reducers; partition++)
        await task({ kind: 'reduce', partition, sources });
    } catch (error) {
      if (error === ran) return ran;
      throw error;
    } finally {
      pc.release(job.entry.id);
    }
    ran.parts = await Promise.all(parts.map((chunks) => this.text([chunks], true)));
    return Object.assign(ran, {
      text: await this.text(parts, plan.partsInOrder),
      counters: Object.fromEntries(ran.tally.counters),
    });
  }

  text(parts, inOrder: boolean) {
    const layout = { chunkCounts: parts.map((chunks) => chunks.length), inOrder };
    const contents: any = {
      reading: { format: 'pairs' },
      files: parts.length,
      chunks: parts.flat(),
      parts: layout,
    };
    return text(
      resultText(contents, async (id) => ({ path: this.original(id), [Symbol.dispose]() {} }), {
        signal: never,
      }),
    );
  }

  async [Symbol.asyncDispose]() {
    await this.#stack.disposeAsync();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Live processes below this one, on Linux. */
export function descendants(ancestor: number): number[] {
  const children = readdirSync('/proc').filter(
    (name) => /^\d+$/.test(name) && statusOf(Number(name))?.parent === ancestor,
  );
  return children.map(Number).flatMap((child) => [child, ...descendants(child)]);
}

export function statusOf(pid: number) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ');
    return fields[0] === 'Z'
      ? undefined
      : {
          state: fields[0],
          parent: Number(fields[1]),
          nice: Number(fields[16]),
          folder: readlinkSync(`/proc/${pid}/cwd`),
        };
  } catch {
    return undefined;
  }
}
