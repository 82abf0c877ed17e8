// The node's side of running a task: it opens the input, takes a runner from the pool, finds records that
// crash it, and stores the output. trial.ts does the same for a trial run.
import { mkdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { isDiskFull } from '../../disk-full.ts';
import { mostTasksIn } from '../../engine/stages.ts';
import type { Run, Stage, StageSpec, TaskResult, TaskSpec } from '../../engine/types.ts';
import { toProblem, UserError } from '../../errors.ts';
import type { SealedChunk } from '../../formats/types.ts';
import { decodeProgram } from '../../job/stored-program.ts';
import { programSchema, type JobOptions, type Program } from '../../job/types.ts';
import type {
  FetchResult,
  MapSource,
  RunnableJob,
  RunsWork,
  StoredChunk,
  Work,
  WorkResult,
  WorkWatcher,
} from '../../scheduler/types.ts';
import { saltOf } from '../../storage/catalog/admins.ts';
import { startedOnlyOn } from '../../storage/replication/late-copies.ts';
import type { Storage } from '../../storage/types.ts';
import { emptyFolder, superviseTask } from './bad-records.ts';
import {
  ChunkUnavailableError,
  needChunk,
  withGoodCopies,
  type NamedContents,
  type OpenChunks,
} from './open-chunks.ts';
import type { Pool, Assignment } from './pool.ts';
import { startsPrograms } from '../languages/programs.ts';
import type { Notice, Outcome } from '../runner/protocol.ts';
import { JobShuffle, type ShufflePorts } from '../shuffle/shuffle.ts';
import { layOutShared, statsOfRuns, superviseRuns } from './hosted-runs.ts';
import { unlessAborted } from '../../storage/context.ts';
import { QUOTA_OVERRUN_MAX } from '../../scheduler/queue-limits.ts';

const CHUNKS_IN_FLIGHT_MAX = 4;

interface Read {
  partition: number;
  sources: MapSource[];
}

export interface ExecutorServices extends ShufflePorts {
  storage: Storage;
  pool: Pool;
  /** Makes a path in the scratch folder that nothing has used. */
  newPath(): string;
  assignmentOf(program: Program, options: JobOptions, owner: string): Assignment;
  allowsPrograms(): boolean;
}

/** What this PC holds and does for one job, from its first task until it is released. */
export class HostedJob {
  readonly #shuffle: JobShuffle;
  readonly #job: RunnableJob;
  readonly #services: ExecutorServices;
  readonly #folder: string;
  readonly #life = new AbortController();
  readonly #underway = new Set<Promise<unknown>>();
  #assignment: Promise<Assignment> | undefined;
  /** Each stage's code. A runner gets one with each task, since it outlives the job. */
  #steps: string[] = [];
  #tasks = 0;

  constructor(job: RunnableJob, services: ExecutorServices) {
    this.#job = job;
    this.#services = services;
    this.#folder = services.newPath();
    this.#shuffle = new JobShuffle(job.entry.id, this.#folder, services);
  }

  async prepare(slots: number): Promise<void> {
    const assignment = await this.#loadAssignment();
    this.#life.signal.throwIfAborted();
    const width = this.#job.entry.options.cores ?? 1;
    const { stages, splitCount, reducers } = this.#job;
    const tasks = stages ? mostTasksIn(stages) : Math.max(splitCount, reducers);
    this.#services.pool.warm(assignment, Math.min(Math.floor(slots / width), tasks));
  }

  run(
    attempt: string,
    work: Work | RunsWork,
    watcher: WorkWatcher,
    signal: AbortSignal,
  ): Promise<WorkResult> {
    return this.#track(signal, async (signal) => {
      const folder = join(this.#folder, String(this.#tasks++));
      let result: WorkResult;
      try {
        mkdirSync(folder, { recursive: true });
        result = await (work.kind === 'runs'
          ? this.#makeRuns(work, folder, signal)
          : this.#attempt(attempt, work, folder, watcher, signal));
      } catch (error) {
        result = this.#resultOf(error, work);
      }
      if (signal.aborted) {
        this.#services.outputs.discard(this.#job.entry.id, attempt);
        await rm(folder, { recursive: true, force: true });
        throw signal.reason;
      }
      if (result.kind !== 'map-output') this.#services.remove(folder);
      return result;
    });
  }

  fetch(partition: number, sources: MapSource[], signal: AbortSignal): Promise<FetchResult> {
    return this.#track(signal, async (signal) => {
      try {
        mkdirSync(this.#folder, { recursive: true });
      } catch (error) {
        if (isDiskFull(error)) return this.#diskFull(0);
      }
      return this.#shuffle.fetch(partition, sources, signal);
    });
  }

  /** Ends whatever still runs, and deletes every temporary file. */
  async release(): Promise<void> {
    this.#life.abort();
    await Promise.allSettled([...this.#underway, this.#services.pool.release(this.#job.entry.id)]);
    this.#services.remove(this.#folder);
  }

  async #track<T>(signal: AbortSignal, action: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const underway = action(AbortSignal.any([signal, this.#life.signal]));
    this.#underway.add(underway);
    try {
      return await underway;
    } finally {
      this.#underway.delete(underway);
    }
  }

  #loadAssignment(): Promise<Assignment> {
    const { id, program: blob, options, owner } = this.#job.entry;
    const load = async (): Promise<Assignment> => {
      const bytes = await needChunk(blob.id, this.#services.storage.readBlob(blob.id, this.#life.signal));
      const { steps = [], ...program } = programSchema.parse(decodeProgram(bytes));
      this.#steps = steps;
      if (startsPrograms(program) && !this.#services.allowsPrograms()) throw programsForbidden();
      const assignment = { ...this.#services.assignmentOf(program, options, owner.id), job: id };
      if (program.language !== 'command') return assignment;
      const sharedFolder = join(this.#folder, 'shared');
      await this.#track(this.#life.signal, (signal) =>
        layOutShared(sharedFolder, program, this.#sides, this.#services.storage, signal),
      );
      return { ...assignment, sharedFolder };
    };
    return (this.#assignment ??= load().catch((error: unknown) => {
      this.#assignment = undefined;
      throw error;
    }));
  }

  get #sides(): NamedContents[] {
    return this.#job.sides.map(({ name, dataset }) => ({ name, contents: dataset.contents }));
  }

  async #makeRuns(work: RunsWork, folder: string, signal: AbortSignal): Promise<WorkResult> {
    const { options, inputs } = this.#job.entry;
    const { chunkId, following = [], bytes } = work.split;
    const assignment = await unlessAborted(this.#loadAssignment(), signal);
    // The chunks are fetched, and the file is made from them.
    if (this.#services.freeBytes() <= 2 * bytes) return this.#diskFull(2 * bytes);
    const chunkIds = inputs.length > 0 ? [chunkId, ...following] : [];
    // The master can hold a command to its owner's quota only between runs, and what has run is kept.
    const { quotaBytes = Infinity } = this.#job.entry;
    const outputBytesMax = Math.min(options.outputBytesMax, QUOTA_OVERRUN_MAX * quotaBytes);
    const outcome = await superviseRuns(
      { work, chunkIds, options: { ...options, outputBytesMax }, assignment, folder, signal },
      this.#services,
    );
    if (outcome.kind !== 'runs') return outcome.kind === 'failed' ? outcome : this.#diskFull(2 * bytes);
    const { first, count, failed, files, ms, chunks } = outcome.runs;
    const stored = { chunks: await this.#store(chunks, signal), skipLists: [] };
    return { kind: 'runs', first, count, failed, files, ms, ...stored, tally: statsOfRuns(outcome) };
  }

  async #attempt(
    attempt: string,
    work: Work,
    folder: string,
    watcher: WorkWatcher,
    signal: AbortSignal,
  ): Promise<WorkResult> {
    const { storage, pool } = this.#services;
    const assignment = await this.#loadAssignment();
    if (work.kind === 'reduce') {
      const fetched = await this.#shuffle.fetch(work.partition, work.sources, signal);
      if (fetched.kind === 'disk-full') return fetched;
      const attempts = [...fetched.gone, ...fetched.unreachable];
      if (attempts.length > 0) return { kind: 'sources-lost', attempts };
    }
    const { options, owner } = this.#job.entry;
    // A task may not write past the space that this PC's owner wants left free.
    const outputBytesMax = Math.min(options.outputBytesMax, this.#services.freeBytes());
    if (outputBytesMax <= 0) return this.#diskFull(this.#inputBytes(work));
    const notify = (notice: Notice): void => {
      if (notice.kind === 'progress') watcher.progress(notice.fraction);
      if (notice.kind === 'log') watcher.log(notice.text);
    };
    const outcome = await withGoodCopies(storage, signal, async (openChunks) => {
      const sides = await openChunks.sides(this.#sides);
      const setup = {
        options: { ...options, outputBytesMax },
        reducers: this.#job.reducers,
        sides,
        salt: saltOf(owner),
      };
      const spec = await this.#specFor(work, folder, openChunks);
      const ending = await superviseTask({ kind: 'task', setup, spec }, { pool, assignment, notify, signal });
      if (ending.kind === 'chunk-corrupt') await emptyFolder(folder);
      return ending;
    });
    if (outcome.kind === 'done') return this.#commit(attempt, work, outcome, signal);
    const lost = outcome.kind === 'run-lost' ? runsReadBy(work)[outcome.run] : undefined;
    if (lost) {
      this.#shuffle.reportCorrupt(lost.attempt, lost.partition);
      return { kind: 'sources-lost', attempts: [lost.attempt] };
    }
    if (outcome.kind !== 'failed') return this.#diskFull(this.#inputBytes(work));
    const outOfRoom = outcome.failure.code === 'output-too-large' && outputBytesMax < options.outputBytesMax;
    return outOfRoom ? this.#diskFull(Math.max(outputBytesMax + 1, this.#inputBytes(work))) : outcome;
  }

  async #specFor(work: Work, folder: string, openChunks: OpenChunks): Promise<TaskSpec | StageSpec> {
    if ('split' in work) return { ...work, folder, chunkPath: await openChunks.path(work.split.chunkId) };
    // An output that was discarded just now reads as a missing file, which the engine reports.
    const missing = { path: join(folder, 'missing'), offset: 0, bytes: 1 };
    const runsOf = ({ partition, sources }: Read): Run[] =>
      sources.map(({ attempt }) => this.#shuffle.run(attempt, partition) ?? missing);
    if (work.kind === 'reduce')
      return { kind: 'reduce', folder, partition: work.partition, runs: runsOf(work) };
    const scans: string[][] = [];
    for (const chunks of work.scans) scans.push(await openChunks.paths(chunks.map(({ id }) => id)));
    const step = this.#steps[work.stage]!;
    return { kind: 'stage', folder, step, task: work.task, scans, reads: work.reads.map(runsOf) };
  }

  async #commit(
    attempt: string,
    work: Work,
    { result, skipLists }: Extract<Outcome, { kind: 'done' }>,
    signal: AbortSignal,
  ): Promise<WorkResult> {
    if (work.kind === 'stage' && !fitsStage(result, this.#job.stages![work.stage]!))
      throw new Error("A task's output does not fit its stage.");
    if (result.kind === 'sample') return result;
    const done = { tally: result.tally, skipLists: await this.#store(skipLists, signal) };
    for (const { partition, sources, shared } of work.kind === 'stage' ? work.reads : [])
      if (!shared) this.#shuffle.dropPartition(partition, sources);
    if (result.kind === 'map-output') {
      this.#services.outputs.keep(this.#job.entry.id, attempt, {
        path: result.path,
        offsets: result.offsets,
      });
      return { kind: 'map-output', ...done, digest: result.digest };
    }
    const chunks = await this.#store(result.chunks, signal);
    if (work.kind === 'reduce') this.#shuffle.dropPartition(work.partition);
    return { kind: 'part', ...done, chunks };
  }

  async #store(chunks: SealedChunk[], signal: AbortSignal): Promise<StoredChunk[]> {
    const { entry, inputs } = this.#job;
    // A typed form may wait for its copies only on the PC that its job depends on anyway.
    const copiesLater =
      !!entry.resultColumns?.typedFrom && startedOnlyOn(inputs[0]?.dataset, this.#services.self());
    using writer = this.#services.storage.openWriter(entry.id, { keepHere: true, copiesLater });
    return await pLimit(CHUNKS_IN_FLIGHT_MAX).map(chunks, async ({ path, ...chunk }) => ({
      ...chunk,
      holders: await writer.add({ ...chunk, path }, signal),
    }));
  }

  #resultOf(error: unknown, work: Work | RunsWork): WorkResult {
    if (error instanceof ChunkUnavailableError) return { kind: 'input-unavailable', chunkId: error.chunkId };
    const { code, message, detail } = toProblem(error);
    // An environment's packages are chunks too.
    if (code === 'chunk-unavailable' && typeof detail?.chunkId === 'string')
      return { kind: 'input-unavailable', chunkId: detail.chunkId };
    if (isDiskFull(error)) return this.#diskFull(Number(detail?.neededBytes ?? this.#inputBytes(work)));
    return { kind: 'failed', blame: 'pc', failure: { code, message, detail } };
  }

  /** The best guess at what a task writes. */
  #inputBytes(work: Work | RunsWork): number {
    if ('split' in work) return work.split.bytes;
    const runs = runsReadBy(work).flatMap(
      ({ attempt, partition }) => this.#shuffle.run(attempt, partition) ?? [],
    );
    const chunks = work.kind === 'stage' ? work.scans.flat() : [];
    return [...runs, ...chunks].reduce((total, { bytes }) => total + bytes, 0);
  }

  #diskFull(neededBytes: number): Extract<WorkResult, { kind: 'disk-full' }> {
    return { kind: 'disk-full', neededBytes, freeBytes: Math.max(0, this.#services.freeBytes()) };
  }
}

function fitsStage(result: TaskResult, { partitions }: Stage): boolean {
  if (partitions === 0) return result.kind === 'part';
  return result.kind === 'map-output' && result.offsets.length === partitions + 1;
}

/** In the order in which the task is given them. */
function runsReadBy(work: Work): { attempt: string; partition: number }[] {
  const reads: Read[] = work.kind === 'stage' ? work.reads : work.kind === 'reduce' ? [work] : [];
  return reads.flatMap(({ partition, sources }) => sources.map(({ attempt }) => ({ attempt, partition })));
}

export function programsForbidden(): UserError {
  const message =
    'This PC does not run programs, because its sandbox does not work. `labreduce doctor` says what to install.';
  return new UserError('programs-forbidden', message);
}
