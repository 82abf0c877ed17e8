// Runs the tasks that the scheduler gives this PC, in runner processes, and serves their map outputs.
// It also describes and tries out jobs before they are submitted.
import { hash, randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Cluster } from '../cluster/types.ts';
import { fromProblem, UserError } from '../errors.ts';
import { builtinNames, isTextBuiltin } from '../job/builtin-programs.ts';
import {
  jobOptionsSchema,
  type Failure,
  type JobOptions,
  type Program,
  type JobManifest,
} from '../job/types.ts';
import type { Bulk } from '../network/types.ts';
import type { Log } from '../runtime.ts';
import type {
  Executor,
  FetchResult,
  MapSource,
  RunnableJob,
  RunsWork,
  Work,
  WorkResult,
  WorkWatcher,
} from '../scheduler/types.ts';
import type { Storage } from '../storage/types.ts';
import { deathFailure } from './executor/bad-records.ts';
import { HostedJob, programsForbidden, type ExecutorServices } from './executor/hosted-job.ts';
import { MapOutputs, type Recovered } from './shuffle/map-outputs.ts';
import { Pool, type Assignment } from './executor/pool.ts';
import { findProgram, startsPrograms } from './languages/programs.ts';
import type { Runner } from './executor/runner-process.ts';
import { serveMapOutputs } from './shuffle/shuffle.ts';
import type { Environments } from './environments/types.ts';
import type { Sandbox } from './sandbox/types.ts';
import { SlowClock } from './executor/slowdown.ts';
import type { TrialRequest, TrialResult } from './executor/trial.ts';
import type { RunSummary } from '../formats/runs/summary.ts';
import { describeCommand } from '../job/command/compile.ts';
import { ANY_SHELL } from '../job/streaming/commands.ts';
import { CAN_PAUSE } from './sandbox/pause.ts';
import { expectLocalStep, runLocalStep, type LocalStep, type StepAnswer } from './executor/local-step.ts';

const DESCRIBE_STALL_MS = 30_000;
const DESCRIPTIONS_KEPT = 200;
const TRIAL_MS_MAX = 30_000;
const TOO_SLOW = {
  code: 'trial-too-slow',
  message: `The trial took over ${TRIAL_MS_MAX / 1000} s, and was stopped. The job itself may still run.`,
};

export interface ExecutorOptions {
  /** It must exist, and is best on the disk of the chunks, which are then linked and not copied. */
  scratchFolder: string;
  storage: Storage;
  cluster: Cluster;
  bulk: Bulk;
  /** What may still be written here. */
  freeBytes(): number;
  /** Runs JavaScript jobs in this process, where a debugger works. */
  inProcess?: boolean;
  sandbox: Sandbox;
  environments?: Environments;
  allowsPrograms(): boolean;
  /** Whether runners rank below every other program. They always rank below the node. */
  lowPriority?(): boolean;
  /** The most that a task may use here, whatever its job asks for. */
  memoryCapBytes?(): number;
  /** Makes tasks seem to take this many times as long. */
  slowdown?(): number;
  log: Log;
}

export interface NodeExecutor extends Required<Executor>, AsyncDisposable {
  /** Rejects with a UserError if the job cannot be loaded or is not a job. */
  describe(
    program: Program,
    params: JobOptions['params'],
    signal: AbortSignal,
    owner: string,
  ): Promise<JobManifest>;
  tryJob(request: TrialRequest, signal: AbortSignal): Promise<TrialResult>;
  tryRun(request: TrialRequest, index: number, signal: AbortSignal): Promise<RunSummary>;
  /** Rejects with a UserError if the step fails. */
  runStep(step: LocalStep, signal: AbortSignal): Promise<StepAnswer>;
  /** Gets ready for a step of this person's. */
  expectStep(owner: string): void;
  runningTasks(): number;
}

/** This PC's slots: its runners, the map outputs that it serves and the runs that it has fetched. */
export async function startExecutor(options: ExecutorOptions): Promise<NodeExecutor> {
  if (!options.inProcess) return new LocalExecutor(options);
  const [{ InProcessRunner }, inspector] = await Promise.all([
    import('./executor/in-process.ts'),
    import('node:inspector'),
  ]);
  const substitute = (): Runner => new InProcessRunner();
  // Only a process of its own can be ended to get past a record that crashes or hangs.
  return new LocalExecutor(options, ({ language, environment }, { skipBadRecords }) =>
    language === 'javascript' && !environment && (!skipBadRecords || inspector.url())
      ? substitute
      : undefined,
  );
}

class LocalExecutor implements NodeExecutor {
  readonly #options: ExecutorOptions;
  readonly #services: ExecutorServices;
  readonly #jobs = new Map<string, HostedJob>();
  readonly #descriptions = new Map<string, JobManifest>();
  readonly #cleanups = new Set<Promise<unknown>>();
  #running = 0;

  constructor(
    options: ExecutorOptions,
    substituteFor?: (program: Program, options: JobOptions) => Assignment['substitute'],
  ) {
    this.#options = options;
    const scratchFolder = resolve(options.scratchFolder);
    const newPath = (): string => join(scratchFolder, `work-${randomUUID()}`);
    const pool = new Pool({
      ...options,
      newPath,
      slots: () => (options.inProcess ? 0 : this.#slots()),
      lowPriority: () => options.lowPriority?.() ?? false,
    });
    const remove = (path: string): void =>
      this.#cleanup(rm(path, { recursive: true, force: true, maxRetries: 5 }));
    const outputs = new MapOutputs({
      keptFolder: `${scratchFolder}-kept`,
      newPath,
      remove,
      log: options.log,
    });
    this.#services = {
      ...options,
      pool,
      outputs,
      newPath,
      remove,
      self: () => options.cluster.view().self,
      assignmentOf: (program, jobOptions, owner) => ({
        program,
        owner: isTextBuiltin(program) ? undefined : owner,
        // A query's code comes with each task, so any query's runner will do.
        programKey:
          program.language === 'sql'
            ? 'sql'
            : hash(
                'sha256',
                JSON.stringify([
                  program.language,
                  program.code,
                  program.sourceMap,
                  program.sources,
                  program.environment,
                  jobOptions.params,
                ]),
              ),
        limits: {
          memoryBytes: jobOptions.memoryBytes,
          stallMs: jobOptions.stallMs,
          pcMemoryBytes: options.memoryCapBytes?.() ?? Infinity,
        },
        substitute: substituteFor?.(program, jobOptions),
      }),
    };
    serveMapOutputs(options.bulk, outputs);
  }

  prepare(job: RunnableJob): void {
    // If the program cannot be fetched, the first task fails the same way and reports it.
    this.#host(job)
      .prepare(this.#options.inProcess ? 0 : this.#slots())
      .catch(() => {});
  }

  async run(
    job: RunnableJob,
    attempt: string,
    work: Work | RunsWork,
    watcher: WorkWatcher,
    signal: AbortSignal,
  ): Promise<WorkResult> {
    signal.throwIfAborted();
    const clock = new SlowClock(() => this.#options.slowdown?.() ?? 1, signal);
    const slowed: WorkWatcher = {
      progress: (fraction) => void clock.when(() => watcher.progress(fraction)),
      log: (text) => watcher.log(text),
    };
    this.#running++;
    try {
      const result = await this.#host(job).run(attempt, work, slowed, signal);
      await clock.when(() => {});
      if (signal.aborted) this.discard(job.entry.id, attempt);
      signal.throwIfAborted();
      return result;
    } finally {
      this.#running--;
    }
  }

  async fetch(
    job: RunnableJob,
    partition: number,
    sources: MapSource[],
    signal: AbortSignal,
  ): Promise<FetchResult> {
    signal.throwIfAborted();
    return this.#host(job).fetch(partition, sources, signal);
  }

  preserve(jobId: string, attempt: string, note: Uint8Array): void {
    this.#services.outputs.preserve(jobId, attempt, note);
  }

  async recover(): Promise<Recovered[]> {
    return this.#services.outputs.recover();
  }

  setPaused(jobId: string, paused: boolean): boolean {
    if (CAN_PAUSE) this.#services.pool.setPaused(jobId, paused);
    return CAN_PAUSE;
  }

  discard(jobId: string, attempt: string): void {
    this.#services.outputs.discard(jobId, attempt);
  }

  release(jobId: string): void {
    const hosted = this.#jobs.get(jobId);
    this.#jobs.delete(jobId);
    this.#services.outputs.release(jobId);
    if (hosted) this.#cleanup(hosted.release());
  }

  hasPrograms(programs: string[]): boolean {
    return (
      programs.length === 0 ||
      (this.#options.allowsPrograms() &&
        programs.every(
          (name) => name === ANY_SHELL || findProgram(name, this.#options.sandbox.programVariables().PATH),
        ))
    );
  }

  runStep(step: LocalStep, signal: AbortSignal): Promise<StepAnswer> {
    return runLocalStep(step, this.#services, signal);
  }

  expectStep(owner: string): void {
    expectLocalStep(owner, this.#services);
  }

  runningTasks(): number {
    return this.#running;
  }

  async describe(
    program: Program,
    params: JobOptions['params'],
    signal: AbortSignal,
    owner: string,
  ): Promise<JobManifest> {
    const described = await this.#describe(program, params, signal, owner);
    if (!('message' in described)) return described;
    const { code, message, detail, at } = described;
    if (!at) throw new UserError(code, message, detail);
    // What a built-in refuses is in its parameters, so its own line of code would only distract.
    if (builtinNames().includes(program.name))
      throw new UserError(code, message.replace(/^Error: /, ''), detail);
    throw new UserError(code, `${at.file}:${at.line}: ${message}\n  ${at.text}`, { ...detail, ...at });
  }

  async tryJob(request: TrialRequest, signal: AbortSignal): Promise<TrialResult> {
    if (startsPrograms(request.program) && !this.#options.allowsPrograms()) throw programsForbidden();
    const { emptyTrial, tryOnFirstRecords } = await import('./executor/trial.ts');
    const described = await this.#describe(request.program, request.options.params, signal, request.owner);
    if ('message' in described) return { ...emptyTrial(), failure: described };
    const trial = await this.#inTime(request, signal, (timed) =>
      tryOnFirstRecords(request, described, this.#services, timed),
    );
    return trial ?? { ...emptyTrial(), failure: TOO_SLOW };
  }

  async tryRun(request: TrialRequest, index: number, signal: AbortSignal): Promise<RunSummary> {
    if (!this.#options.allowsPrograms()) throw programsForbidden();
    const { tryOneRun } = await import('./executor/run-trial.ts');
    const run = await this.#inTime(request, signal, (timed) =>
      tryOneRun(request, index, this.#services, timed),
    );
    if (run) return run;
    throw fromProblem(TOO_SLOW);
  }

  /** Undefined if the trial takes too long. Installing its environment is no part of that time. */
  async #inTime<Value>(
    { program }: TrialRequest,
    signal: AbortSignal,
    trial: (signal: AbortSignal) => Promise<Value>,
  ): Promise<Value | undefined> {
    using _environment =
      program.environment && (await this.#options.environments!.open(program.environment, signal));
    const deadline = AbortSignal.timeout(TRIAL_MS_MAX);
    try {
      return await trial(AbortSignal.any([signal, deadline]));
    } catch (error) {
      if (!deadline.aborted) throw error;
      return undefined;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const closing = this.#services.pool[Symbol.asyncDispose]();
    // Preserved outputs stay, for the next start.
    for (const hosted of this.#jobs.values()) this.#cleanup(hosted.release());
    await closing;
    while (this.#cleanups.size > 0) await Promise.all(this.#cleanups);
  }

  async #describe(
    program: Program,
    params: JobOptions['params'],
    signal: AbortSignal,
    owner: string,
  ): Promise<JobManifest | Failure> {
    if (program.language === 'command') return describeCommand(program);
    // Describing a Streaming job runs none of its programs, so it needs no environment.
    if (program.language === 'streaming' && program.environment) {
      const described = await this.#describe({ ...program, environment: undefined }, params, signal, owner);
      return 'message' in described ? described : { ...described, programs: [ANY_SHELL] };
    }
    if (program.environment && !this.#options.allowsPrograms()) throw programsForbidden();
    const { pool } = this.#services;
    const assignment = this.#services.assignmentOf(
      program,
      jobOptionsSchema.parse({ params, stallMs: DESCRIBE_STALL_MS }),
      owner,
    );
    // A job is described just before it is submitted, so start runners for it now.
    pool.expectWork(assignment);
    const key = `${assignment.owner} ${assignment.programKey}`;
    const known = this.#descriptions.get(key);
    if (known) return known;
    const outcome = await pool.perform(assignment, {
      call: { kind: 'describe', params },
      notify() {},
      signal,
    });
    if (outcome.kind === 'died') return deathFailure(outcome, assignment.limits);
    if (outcome.kind === 'failed') return outcome.failure;
    if (outcome.kind !== 'described') throw new Error(`Describing a job ended as ${outcome.kind}.`);
    if (this.#descriptions.size === DESCRIPTIONS_KEPT) this.#descriptions.clear();
    this.#descriptions.set(key, outcome.manifest);
    return outcome.manifest;
  }

  #host(job: RunnableJob): HostedJob {
    const hosted = this.#jobs.get(job.entry.id) ?? new HostedJob(job, this.#services);
    this.#jobs.set(job.entry.id, hosted);
    return hosted;
  }

  #slots(): number {
    const { self, members } = this.#options.cluster.view();
    return members.find(({ id }) => id === self)?.slots ?? 0;
  }

  /** Cleaning up goes on in the background, but ends before the node does. */
  #cleanup(work: Promise<unknown>): void {
    const cleanup = work
      .catch((error: unknown) =>
        this.#options.log.warn({ error }, "Could not delete a job's temporary files"),
      )
      .finally(() => this.#cleanups.delete(cleanup));
    this.#cleanups.add(cleanup);
  }
}
