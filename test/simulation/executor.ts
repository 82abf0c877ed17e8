import { hash } from 'node:crypto';
import type { Split } from '../../core/engine/types.ts';
import type {
  Executor,
  FetchResult,
  MapSource,
  RunnableJob,
  RunsWork,
  StageWork,
  Work,
  WorkResult,
  WorkWatcher,
} from '../../core/scheduler/types.ts';
import { byKey, fromBytes, isSkipped, keyOf, statsOf, toBytes, type Pair } from './model.ts';
import { outputOf, partitioned } from './stages.ts';
import type { Process, World } from './world.ts';
import { ANY_SHELL } from '../../core/job/streaming/commands.ts';

const PROGRESS_MS = 100;
const DISK_FULL = { kind: 'disk-full', neededBytes: 5e9, freeBytes: 2e6 } as const;

const taskOf = (work: Work) =>
  work.kind === 'stage' ? work.task : work.kind === 'reduce' ? work.partition : work.split.number;

/** One PC's runners. Input and results go through its real storage. */
export class FakeExecutor implements Executor {
  /** By job: each map output's partitions by attempt, and the fetched runs by attempt and partition. */
  readonly files = new Map<string, { outputs: Map<string, Pair[][]>; runs: Map<string, Pair[]> }>();
  readonly running = new Map<string, { job: RunnableJob; work: Work; signal: AbortSignal }>();
  readonly paused = new Set<string>();
  busyMs = 0;
  /** How many runs have come from other PCs. */
  runsFetched = 0;
  /** Lets a test hold an attempt just before it ends. */
  beforeEnd: ((work: Work) => Promise<void> | undefined) | null = null;
  readonly #world: World;
  readonly #process: Process;

  constructor(world: World, process: Process) {
    this.#world = world;
    this.#process = process;
  }

  prepare({ entry }: RunnableJob) {
    this.#filesOf(entry.id);
  }

  preserve(job: string, attempt: string, note: Uint8Array) {
    const output = this.files.get(job)?.outputs.get(attempt);
    if (output) this.#process.pc.preserved.set(attempt, { job, attempt, note: Buffer.from(note), output });
  }

  async recover() {
    const preserved = [...this.#process.pc.preserved.values()];
    for (const { job, attempt, output } of preserved) this.#filesOf(job).outputs.set(attempt, output);
    return preserved;
  }

  discard(jobId: string, attempt: string) {
    this.files.get(jobId)?.outputs.delete(attempt);
    this.#process.pc.preserved.delete(attempt);
  }

  setPaused(jobId: string, paused: boolean) {
    this.paused[paused ? 'add' : 'delete'](jobId);
    return true;
  }

  release(jobId: string) {
    this.paused.delete(jobId);
    this.files.delete(jobId);
    const { preserved } = this.#process.pc;
    for (const { job, attempt } of preserved.values()) if (job === jobId) preserved.delete(attempt);
  }

  hasPrograms(programs: string[]) {
    return programs.every((program) => program === ANY_SHELL || this.#process.pc.programs.includes(program));
  }

  async run(job: RunnableJob, attempt: string, work: Work, watcher: WorkWatcher, signal: AbortSignal) {
    const { clock } = this.#world;
    const startedAt = clock.now;
    const task = taskOf(work);
    const stage = work.kind === 'stage' ? work.stage : undefined;
    this.running.set(attempt, { job, work, signal });
    this.#world.attempted.emit({
      process: this.#process,
      job: job.entry.id,
      attempt,
      kind: work.kind,
      stage,
      task,
    });
    try {
      return await this.#run(job, attempt, work, watcher, signal);
    } catch (error: any) {
      signal.throwIfAborted();
      if (error.code === 'disk-full' || error.code === 'ENOSPC') return DISK_FULL;
      if (error.chunkId) return { kind: 'input-unavailable', chunkId: error.chunkId } as const;
      throw error;
    } finally {
      this.running.delete(attempt);
      this.busyMs += clock.now - startedAt;
    }
  }

  async fetch(
    { entry, stages }: RunnableJob,
    partition: number,
    sources: MapSource[],
    signal: AbortSignal,
  ): Promise<FetchResult> {
    const { pc } = this.#process;
    const { hollow, skew = 1 } = this.#world.models.get(entry.id)!;
    const result = { kind: 'fetched' as const, bytes: 0, gone: [] as string[], unreachable: [] as string[] };
    if (hollow) {
      result.bytes = sources.length * hollow.runBytes;
      await this.#world.sleep(
        this.#process,
        (result.bytes * pc.profile.slots) / this.#world.bytesPerMs,
        signal,
      );
      return result;
    }
    const { runs } = this.files.get(entry.id)!;
    const fetchFrom = async ([node, wanted]: [string, MapSource[]]) => {
      try {
        if (node !== pc.id) await this.#world.carry(node, pc.id, 1000 * wanted.length, signal);
      } catch {
        return void result.unreachable.push(...wanted.map(({ attempt }) => attempt));
      }
      const outputs = this.#world.pcs.get(node)!.process?.executor.files.get(entry.id)?.outputs;
      for (const { attempt } of wanted) {
        const run = outputs?.get(attempt)?.[partition];
        if (!run) result.gone.push(attempt);
        // A run of this PC's own is read in place, so it goes when its output does.
        else if (node !== pc.id) runs.set(`${attempt}/${partition}`, run);
        result.bytes += partition === 0 ? 1000 * skew : 1000;
      }
    };
    const lacking = sources.filter(({ attempt }) => !stages || !runs.has(`${attempt}/${partition}`));
    this.runsFetched += lacking.filter(({ node }) => node !== pc.id).length;
    await Promise.all([...Map.groupBy(lacking, ({ node }) => node)].map(fetchFrom));
    await this.#world.sleep(this.#process, 0, signal);
    return pc.scratchFull ? DISK_FULL : result;
  }

  #filesOf(job: string) {
    if (!this.files.has(job)) this.files.set(job, { outputs: new Map(), runs: new Map() });
    return this.files.get(job)!;
  }

  async #run(
    job: RunnableJob,
    attempt: string,
    work: Work | RunsWork,
    watcher: WorkWatcher,
    signal: AbortSignal,
  ): Promise<WorkResult> {
    const { pc } = this.#process;
    const model = this.#world.models.get(job.entry.id)!;
    await this.#world.sleep(this.#process, 0.2, signal);
    if (pc.broken)
      return {
        kind: 'failed',
        blame: pc.broken,
        failure: { code: 'crashed', message: 'The runner did not start.' },
      };
    if (pc.scratchFull) return DISK_FULL;
    if (work.kind === 'runs') return this.#runs(job, work, signal);
    if (work.kind === 'stage') return this.#stage(job, attempt, work, watcher, signal);
    const files = this.files.get(job.entry.id)!;
    if (work.kind === 'reduce') {
      const runOf = ({ attempt: id }: MapSource) =>
        files.runs.get(`${id}/${work.partition}`) ?? files.outputs.get(id)?.[work.partition];
      const sources = model.hollow ? [] : work.sources;
      const lost = sources.filter((source) => !runOf(source)).map((source) => source.attempt);
      if (lost.length > 0) return { kind: 'sources-lost', attempts: lost };
      const pairs = byKey(sources.flatMap((source) => runOf(source)!));
      await this.#work(job, model.reduceMs * (work.partition === 0 ? (model.skew ?? 1) : 1), watcher, signal);
      const statsFields = { tally: statsOf(pairs.length, 'reduced'), skipLists: [] };
      return { ...statsFields, ...(await this.#part(job, work, pairs, signal)) };
    }
    const records = await this.#read(work.split, signal);
    watcher.log(model.log ?? `read ${records.length} records\n`);
    if (model.endless) await this.#world.sleep(this.#process, 1e12, signal);
    await this.#work(job, work.kind === 'map' ? model.mapMs : model.mapMs / 10, watcher, signal);
    if (records.includes(model.badRecord!)) {
      return {
        kind: 'failed',
        blame: 'job',
        failure: { code: 'job-threw', message: `Bad record ${model.badRecord}` },
      };
    }
    const skipped = records.filter((record) => isSkipped(model, record));
    const pairs = records
      .filter((record) => !isSkipped(model, record))
      .map((record): Pair => [model.randomKeys ? this.#world.random.int(0, 250) : keyOf(record), record]);
    const stats = {
      ...statsOf(pairs.length, 'mapped'),
      recordsIn: records.length,
      skipCount: skipped.length,
    };
    stats.counters.push(...(model.counters?.(work.split.number) ?? []));
    if (work.kind === 'sample')
      return { kind: 'sample', tally: stats, keys: pairs.map(([key]) => Uint8Array.of(key)) };
    const skipLists = skipped.length > 0 ? [await this.#store(job, { skipped }, skipped.length, signal)] : [];
    if (job.reducers === 0)
      return { tally: stats, skipLists, ...(await this.#part(job, work, pairs, signal)) };
    await this.beforeEnd?.(work);
    if (!model.hollow) {
      const ranged = job.entry.traits.partition === 'range';
      const partitionOf = (key: number) =>
        ranged ? work.boundaries.filter((first) => first[0] <= key).length : key % job.reducers;
      files.outputs.set(
        attempt,
        Array.from({ length: job.reducers }, (_, p) => pairs.filter(([key]) => partitionOf(key) === p)),
      );
    }
    return { kind: 'map-output', tally: stats, skipLists, digest: hash('sha256', JSON.stringify(pairs)) };
  }

  async #stage(
    job: RunnableJob,
    attempt: string,
    work: StageWork,
    watcher: WorkWatcher,
    signal: AbortSignal,
  ): Promise<WorkResult> {
    const model = this.#world.models.get(job.entry.id)!;
    const files = this.files.get(job.entry.id)!;
    const runs = work.reads.flatMap(({ partition, sources }) =>
      sources.map(({ attempt: id }) => ({
        id,
        pairs: files.runs.get(`${id}/${partition}`) ?? files.outputs.get(id)?.[partition],
      })),
    );
    const lost = runs.filter(({ pairs }) => !pairs).map(({ id }) => id);
    if (lost.length > 0) return { kind: 'sources-lost', attempts: lost };
    const scans: number[][] = [];
    for (const { id } of work.scans.flat())
      scans.push(await this.#read({ chunkId: id, index: 0, count: 1 }, signal));
    await this.#work(job, work.reads.length > 0 ? model.reduceMs : model.mapMs, watcher, signal);
    const salt = model.randomKeys ? this.#world.random.int(0, 2) : 0;
    const pairs = outputOf(
      work.stage,
      work.task,
      scans,
      runs.map((run) => run.pairs!),
      salt,
    );
    // The outcome then says which attempt of each task the result is supposed to come from.
    const tally = { ...statsOf(1, 'tasks'), recordsIn: scans.flat().length, recordsOut: pairs.length };
    tally.counters.push([`salt ${work.stage} ${work.task}`, salt]);
    const { partitions } = job.stages![work.stage];
    if (partitions === 0) return { tally, skipLists: [], ...(await this.#part(job, work, pairs, signal)) };
    await this.beforeEnd?.(work);
    files.outputs.set(attempt, partitioned(pairs, partitions));
    return { kind: 'map-output', tally, skipLists: [], digest: hash('sha256', JSON.stringify(pairs)) };
  }

  /** As a runner does, it starts no run after a second, and gives up a later one that passes two. */
  async #runs(job: RunnableJob, { split, count }: RunsWork, signal: AbortSignal): Promise<WorkResult> {
    const { id } = job.entry;
    const { mapMs, runMs, failsRun, spread = 0 } = this.#world.models.get(id)!;
    const first = split.number;
    const runs: number[] = [];
    let ms = 0;
    while (runs.length < count && ms <= 1000) {
      const nextMs = (runMs?.(first + runs.length) ?? mapMs) * (1 + spread * (2 * this.#world.random() - 1));
      if (runs.length > 0 && ms + nextMs > 2000) break;
      runs.push(first + runs.length);
      ms += nextMs;
    }
    for (let leftMs = ms; leftMs > 0;) {
      const stepMs = Math.min(leftMs, 1000);
      await this.#world.sleep(this.#process, stepMs * this.#process.pc.slowdown, signal);
      if (!this.paused.has(id)) leftMs -= stepMs;
    }
    const failed = runs.filter((run) => failsRun?.(run, this.#process.pc.id));
    const chunks = [await this.#store(job, { runs, failed }, runs.length, signal)];
    const tally = statsOf(runs.length, 'runs');
    return { kind: 'runs', first, count: runs.length, failed, files: 0, ms, chunks, tally, skipLists: [] };
  }

  async #read(
    { chunkId, index, count }: Pick<Split, 'chunkId' | 'index' | 'count'>,
    signal: AbortSignal,
  ): Promise<number[]> {
    const { storage, pc } = this.#process;
    for (;;) {
      using loan = await storage.openChunk(chunkId, signal).catch((error) => {
        throw error.code === 'chunk-unavailable' ? { chunkId } : error;
      });
      if (pc.disk.file(loan.path)?.corrupt === false) {
        const { records } = fromBytes(pc.disk.read(loan.path));
        return records.slice(
          Math.floor((records.length * index) / count),
          Math.floor((records.length * (index + 1)) / count),
        );
      }
      await storage.reportCorrupt(chunkId);
      await this.#world.sleep(this.#process, 10, signal);
    }
  }

  async #work({ entry }: RunnableJob, typicalMs: number, watcher: WorkWatcher, signal: AbortSignal) {
    const { spread = 0, quiet, headStart = 0 } = this.#world.models.get(entry.id)!;
    const ms = typicalMs * (1 + spread * (2 * this.#world.random() - 1));
    for (let doneMs = 0; doneMs < ms;) {
      const { slowdown } = this.#process.pc;
      const stepMs = Math.min(PROGRESS_MS / slowdown, ms - doneMs + 1e-9);
      await this.#world.sleep(this.#process, stepMs * slowdown, signal);
      doneMs += stepMs;
      if (!quiet) watcher.progress(headStart + ((1 - headStart) * doneMs) / ms);
    }
  }

  async #part(job: RunnableJob, work: Work, pairs: Pair[], signal: AbortSignal) {
    const chunk = await this.#store(job, { part: taskOf(work), pairs }, pairs.length, signal);
    await this.beforeEnd?.(work);
    return { kind: 'part' as const, chunks: [chunk] };
  }

  async #store({ entry }: RunnableJob, value: object, records: number, signal: AbortSignal) {
    const { storage, pc } = this.#process;
    const content = toBytes({ job: entry.id, ...value });
    const { path, ...chunk } = pc.disk.seal(content, content.length, records);
    this.#world.contents.set(chunk.id, content);
    using writer = storage.openWriter(entry.id, { keepHere: true });
    return { ...chunk, holders: await writer.add({ ...chunk, path }, signal) };
  }
}
