import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { planJob } from '../../engine/plan.ts';
import { resultRows } from '../../engine/result/results.ts';
import type { JobSetup, Run, TaskSpec, TaskResult } from '../../engine/types.ts';
import type { Failure, JobOptions, Program, JobManifest } from '../../job/types.ts';
import { superviseTask } from './bad-records.ts';
import type { ExecutorServices } from './hosted-job.ts';
import { withGoodCopies, type OpenChunks, type NamedContents } from './open-chunks.ts';
import type { Notice, Outcome } from '../runner/protocol.ts';
import { looseResult, runsOf } from './task-files.ts';
import { chooseSample, type TrialSplit } from './trial-sample.ts';

const ROWS_MAX = 200;
const STALL_MS = 5000;
const OUTPUT_BYTES_MAX = 64 * 2 ** 20;

export interface TrialRequest {
  /** The person for whom it runs. */
  owner: string;
  program: Program;
  options: JobOptions;
  inputs: NamedContents[];
  sides: NamedContents[];
  /** A record or key to try as well, and the map task in which it was. */
  failedOn?: Failure['record'];
  failedTask?: number;
}

type Rows = Awaited<ReturnType<typeof resultRows>>;

export interface TrialResult {
  mapped: Rows;
  reduced: Rows;
  log: string;
  failure: Failure | null;
  included?: boolean;
}

/** Thrown to end a trial when one of its tasks does not succeed. */
class TaskStopped extends Error {
  readonly outcome: Outcome;

  constructor(outcome: Outcome) {
    super(outcome.kind);
    this.outcome = outcome;
  }
}

export function emptyTrial(): TrialResult {
  const none = { columns: ['key', 'value'], rows: [] };
  return { mapped: none, reduced: none, log: '', failure: null };
}

/** Runs a job on the first records of each input, with the tasks that a real job uses. */
export async function tryOnFirstRecords(
  request: TrialRequest,
  manifest: JobManifest,
  services: ExecutorServices,
  signal: AbortSignal,
): Promise<TrialResult> {
  const { result } = await withGoodCopies(services.storage, signal, async (openChunks) => {
    using trial = new Trial(request, services, openChunks, signal);
    try {
      await trial.run(manifest);
    } catch (error) {
      if (!(error instanceof TaskStopped)) throw error;
      const { outcome } = error;
      if (outcome.kind === 'chunk-corrupt') return outcome;
      trial.result.failure =
        outcome.kind === 'failed'
          ? outcome.failure
          : { code: 'trial-disk-failed', message: "This PC's disk is full or failing." };
    }
    return { kind: 'tried' as const, result: trial.result };
  });
  return result;
}

class Trial implements Disposable {
  readonly result = emptyTrial();
  readonly #request: TrialRequest;
  readonly #services: ExecutorServices;
  readonly #openChunks: OpenChunks;
  readonly #signal: AbortSignal;
  readonly #folder: string;
  #tasks = 0;

  constructor(
    request: TrialRequest,
    services: ExecutorServices,
    openChunks: OpenChunks,
    signal: AbortSignal,
  ) {
    const stallMs = Math.min(request.options.stallMs, STALL_MS);
    this.#request = {
      ...request,
      options: { ...request.options, stallMs, outputBytesMax: OUTPUT_BYTES_MAX },
    };
    this.#services = services;
    this.#openChunks = openChunks;
    this.#signal = signal;
    this.#folder = services.newPath();
  }

  async run(manifest: JobManifest): Promise<void> {
    const { options, inputs, sides, failedOn, failedTask } = this.#request;
    const plan = planJob(manifest, options, inputs);
    const chunks = new Map(
      inputs.flatMap(({ contents }) => contents.chunks).map((chunk) => [chunk.id, chunk]),
    );
    const sample = await chooseSample(
      {
        splits: plan.splits,
        chunkOf: ({ chunkId }) => chunks.get(chunkId)!,
        pathOf: ({ chunkId }) => this.#openChunks.path(chunkId),
      },
      failedOn,
      failedTask,
    );
    this.result.included = sample.included;
    // With no reducers, the maps' pairs come out as they were emitted.
    const setup: JobSetup = { options, reducers: 0, sides: await this.#openChunks.sides(sides) };
    const mapped: TaskResult[] = [];
    for (const [number, piece] of sample.shown.entries())
      mapped.push(await this.#map(setup, piece, number, true));
    this.result.mapped = await this.#rows(mapped);
    if (plan.reducers === 0) return void (this.result.reduced = this.result.mapped);
    setup.reducers = 1;
    const runs: Run[] = [];
    for (const [number, piece] of sample.reduced.entries())
      runs.push(...runsOf(await this.#map(setup, piece, number, false)));
    this.result.reduced = await this.#rows([
      await this.#task(setup, { kind: 'reduce', folder: this.#newFolder(), partition: 0, runs }, true),
    ]);
  }

  [Symbol.dispose](): void {
    this.#services.remove(this.#folder);
  }

  async #map(setup: JobSetup, piece: TrialSplit, number: number, logs: boolean): Promise<TaskResult> {
    const split = { ...piece.split, number };
    const chunkPath = await this.#openChunks.path(split.chunkId);
    return this.#task(
      setup,
      { kind: 'map', folder: this.#newFolder(), split, chunkPath, boundaries: [] },
      logs,
      piece.recordsMax,
    );
  }

  async #task(setup: JobSetup, spec: TaskSpec, logs: boolean, recordsMax?: number): Promise<TaskResult> {
    const { pool } = this.#services;
    const assignment = this.#services.assignmentOf(this.#request.program, setup.options, this.#request.owner);
    const notify = (notice: Notice): void => {
      if (logs && notice.kind === 'log') this.result.log += notice.text;
    };
    const outcome = await superviseTask(
      { kind: 'task', setup, spec, recordsMax },
      { pool, assignment, notify, signal: this.#signal },
    );
    if (outcome.kind !== 'done') throw new TaskStopped(outcome);
    return outcome.result;
  }

  #newFolder(): string {
    const folder = join(this.#folder, String(this.#tasks++));
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  #rows(results: TaskResult[]): Promise<Rows> {
    return resultRows(...looseResult(results), 0, ROWS_MAX, this.#signal);
  }
}
