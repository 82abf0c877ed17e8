import { addAbortListener } from 'node:events';
import { totalmem } from 'node:os';
import { jobOptionsSchema, type Program } from '../../job/types.ts';
import {
  RunnerProcess,
  type Death,
  type RunnerRequest,
  type Runner,
  type RunnerSettings,
} from './runner-process.ts';
import type { Environments } from '../environments/types.ts';
import { startsPrograms } from '../languages/programs.ts';
import type { Limits, Outcome } from '../runner/protocol.ts';

/** After this long unused, a runner gives its memory back. */
const IDLE_MS = 30_000;
/** Spares that started as a job ended would take the cores from its result's delivery. */
const SPARES_AFTER_JOB_MS = 500;
const SPARE_MEMORY_BYTES = jobOptionsSchema.parse({}).memoryBytes;

/** The program and limits that a runner is given. Without a `job`, the runner may go on to any job of the same program. */
export interface Assignment {
  program: Program;
  /** Equal for equal programs with equal parameters. */
  programKey: string;
  job?: string;
  /** Set for all but the built-ins, since code can remember what it has read. Its runner then never serves another person. */
  owner?: string;
  limits: Limits;
  /** A command's scripts and side files. */
  sharedFolder?: string;
  /** Stands in for a runner process. */
  substitute?: () => Runner;
}

export interface PoolOptions extends Pick<RunnerSettings, 'sandbox' | 'freeBytes'> {
  environments?: Environments;
  newPath(): string;
  /** How many spares are worth having when work is expected. */
  slots(): number;
  lowPriority(): boolean;
}

interface PooledRunner {
  runner: Runner;
  /** None for a spare. */
  assignment?: Assignment;
  /** Settles when the runner has loaded its program ahead of a task. */
  loading?: Promise<unknown>;
  busy: boolean;
  /** The runner's job has ended. */
  released?: boolean;
  idleTimer?: NodeJS.Timeout;
}

/** This PC's runners. Spares start when a job is about to come, and after one, since another often follows. */
export class Pool implements AsyncDisposable {
  readonly #options: PoolOptions;
  /** The least recently used comes first. */
  readonly #runners = new Set<PooledRunner>();
  readonly #ending = new Set<PromiseLike<void>>();
  readonly #pausedJobs = new Set<string | undefined>();
  #sparesTimer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(options: PoolOptions) {
    this.#options = options;
  }

  async perform(
    assignment: Assignment,
    request: Omit<RunnerRequest, 'program' | 'limits'>,
  ): Promise<Outcome | Death> {
    request.signal.throwIfAborted();
    const pooled = this.#take(assignment);
    try {
      {
        // Loading may mean installing an environment, which takes minutes.
        using _abort = addAbortListener(request.signal, () => void this.#end(pooled));
        await pooled.loading;
      }
      return await pooled.runner.perform({
        ...request,
        program: assignment.program,
        limits: assignment.limits,
      });
    } finally {
      this.#rest(pooled);
    }
  }

  /** Also holds for the runners that the job is yet to take. */
  setPaused(job: string, paused: boolean): void {
    this.#pausedJobs[paused ? 'add' : 'delete'](job);
    for (const { assignment, runner } of this.#runners)
      if (assignment?.job === job) runner.setPaused?.(paused);
  }

  /** Has `count` runners load the assignment's program, so that its first tasks find them ready. */
  warm(assignment: Assignment, count: number): void {
    const all = [...this.#runners];
    const busy = all.filter(
      (pooled) => pooled.busy && (pooled.assignment?.job !== assignment.job || serves(pooled, assignment)),
    ).length;
    const taken = Array.from({ length: Math.max(0, count - busy) }, () => this.#take(assignment));
    for (const pooled of taken) {
      const { program, limits } = assignment;
      const signal = new AbortController().signal;
      pooled.loading ??= pooled.runner.perform({
        program,
        limits,
        call: { kind: 'load' },
        notify() {},
        signal,
      });
      // The first task reports a failure to load.
      pooled.loading.catch(() => {});
      this.#rest(pooled);
    }
  }

  /** Makes sure of a runner for every slot, unless tasks are using them. */
  expectWork(assignment?: Assignment): void {
    const all = [...this.#runners];
    if (all.some((pooled) => pooled.busy && pooled.assignment?.job !== undefined)) return;
    const ready = all.filter((pooled) => !pooled.assignment || (assignment && serves(pooled, assignment)));
    this.#addSpares(this.#options.slots() - ready.length);
  }

  /**
   * Resolves when nothing runs for the job. Its idle runners stay for a while, in place of the last job's: the
   * next round of an iteration, or the next person's word count, then finds its code loaded and optimised.
   */
  async release(job: string): Promise<void> {
    this.#pausedJobs.delete(job);
    const all = [...this.#runners];
    // A SQL runner is its person's, whatever job it last served.
    const own = all.filter(
      ({ assignment }) => assignment?.job === job && assignment.program.language !== 'sql',
    );
    if (own.length === 0) return;
    const kept = own.filter(
      ({ busy, assignment }) => !busy && ['javascript', 'python'].includes(assignment!.program.language),
    );
    const leaving = all.filter(
      (pooled) => pooled.released || (own.includes(pooled) && !kept.includes(pooled)),
    );
    for (const pooled of kept)
      Object.assign(pooled, { assignment: { ...pooled.assignment, job: undefined }, released: true });
    await Promise.all(leaving.map((pooled) => this.#end(pooled)));
    clearTimeout(this.#sparesTimer);
    this.#sparesTimer = setTimeout(() => this.expectWork(), SPARES_AFTER_JOB_MS).unref();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#sparesTimer);
    for (const pooled of this.#runners) void this.#end(pooled);
    await Promise.all(this.#ending);
  }

  #take(assignment: Assignment): PooledRunner {
    if (this.#closed) throw new Error('The node is stopping.');
    for (const pooled of this.#runners) if (!pooled.busy && !pooled.runner.alive) void this.#end(pooled);
    const idle = [...this.#runners].filter((pooled) => !pooled.busy);
    const guarded = !startsPrograms(assignment.program) && assignment.program.language !== 'sql';
    const spareFits =
      guarded && !assignment.substitute && assignment.limits.memoryBytes === SPARE_MEMORY_BYTES;
    const pooled = idle.findLast((other) => serves(other, assignment)) ??
      idle.find((other) => spareFits && !other.assignment) ?? {
        runner: assignment.substitute?.() ?? this.#start(assignment.limits.memoryBytes, assignment),
        busy: true,
      };
    if (this.#pausedJobs.has(assignment.job)) pooled.runner.setPaused?.(true);
    clearTimeout(pooled.idleTimer);
    this.#runners.delete(pooled);
    this.#runners.add(pooled);
    return Object.assign(pooled, { assignment, busy: true, released: false });
  }

  #rest(pooled: PooledRunner): void {
    pooled.busy = false;
    if (!this.#runners.has(pooled)) return;
    if (!pooled.runner.alive) return void this.#end(pooled);
    pooled.idleTimer = setTimeout(() => void this.#end(pooled), IDLE_MS).unref();
    // With many jobs at once, those that have waited longest give their runners up.
    const idle = [...this.#runners].filter((other) => !other.busy && other.assignment);
    let bytes = idle.reduce((total, other) => total + other.runner.residentBytes, 0);
    for (const oldest of idle.slice(0, -Math.max(1, this.#options.slots()))) {
      if (bytes <= totalmem() / 8) break;
      bytes -= oldest.runner.residentBytes;
      void this.#end(oldest);
    }
  }

  #addSpares(count: number): void {
    for (let added = 0; added < count && !this.#closed; added++) {
      const pooled = { runner: this.#start(SPARE_MEMORY_BYTES), busy: false };
      this.#runners.add(pooled);
      this.#rest(pooled);
    }
  }

  /** Without a program, it is a spare. */
  #start(memoryBytes: number, { program, sharedFolder }: Partial<Assignment> = {}): Runner {
    const { environments } = this.#options;
    const environment = program?.environment;
    return new RunnerProcess({
      ...this.#options,
      folder: this.#options.newPath(),
      memoryBytes,
      sharedFolder,
      sql: program?.language === 'sql',
      guarded: !program || !startsPrograms(program),
      openEnvironment: environment && ((signal) => environments!.open(environment, signal)),
      lowPriority: this.#options.lowPriority(),
    });
  }

  async #end(pooled: PooledRunner): Promise<void> {
    clearTimeout(pooled.idleTimer);
    this.#runners.delete(pooled);
    const ending = pooled.runner[Symbol.asyncDispose]();
    this.#ending.add(ending);
    await ending;
    this.#ending.delete(ending);
  }
}

function serves({ assignment: current }: PooledRunner, assignment: Assignment): boolean {
  return (
    current?.programKey === assignment.programKey &&
    current.limits.memoryBytes === assignment.limits.memoryBytes &&
    current.substitute === assignment.substitute &&
    current.owner === assignment.owner &&
    (current.job === undefined || current.job === assignment.job || current.program.language === 'sql')
  );
}
