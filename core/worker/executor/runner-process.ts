import { addAbortListener } from 'node:events';
import { realpathSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { deserialize } from 'node:v8';
import { FrameReader } from '../../frames.ts';
import { builtPath } from '../../installed.ts';
import { isTextBuiltin } from '../../job/builtin-programs.ts';
import type { Program } from '../../job/types.ts';
import type { OpenEnvironment } from '../environments/types.ts';
import type { Ending, Sandbox, SandboxedProcess, SandboxLimits } from '../sandbox/types.ts';
import { RUNTIME_VARIABLES } from '../sandbox/view.ts';
import { RunnerFolder } from './runner-folder.ts';
import { sandboxLimits, scratchFull, tooManyProcesses } from './runner-limits.ts';
import {
  encodeMessage,
  REPORT_MARK,
  type Call,
  type Limits,
  type Notice,
  type Outcome,
  type RecordIndex,
  type Reply,
  type RunsCall,
  type Start,
  type TaskCall,
  type WatchdogReason,
} from '../runner/protocol.ts';
import { duckdbAddon } from './duckdb-addon.ts';

/** The runner ended in the middle of a call. `place` is the record that it was on, if the watchdog ended it. */
export interface Death {
  kind: 'died';
  reason: WatchdogReason | 'crash';
  place?: RecordIndex;
  detail: string;
}

export interface RunnerRequest {
  program: Program;
  call: Call;
  limits: Limits;
  notify: (notice: Notice) => void;
  signal: AbortSignal;
}

export interface Runner extends AsyncDisposable {
  readonly alive: boolean;
  readonly residentBytes: number;
  /** One at a time, always with the same program. An abort ends the runner, and rejects once it is gone. */
  perform(request: RunnerRequest): Promise<Outcome | Death>;
  setPaused?(paused: boolean): void;
}

export interface RunnerSettings {
  sandbox: Sandbox;
  /** A path that nothing has used, on the disk of the chunks. */
  folder: string;
  memoryBytes: number;
  /** False for a job that starts programs, which the in-process guards would forbid. */
  guarded: boolean;
  /** It runs SQL, and nothing else. */
  sql?: boolean;
  /** Whether to rank below every other program, and not only below the node. */
  lowPriority: boolean;
  freeBytes(): number;
  sharedFolder?: string;
  openEnvironment?: (signal: AbortSignal) => Promise<OpenEnvironment>;
}

const ERROR_CHARACTERS_KEPT = 8000;

interface Started {
  child: SandboxedProcess;
  folder: RunnerFolder;
  start: Omit<Start, 'program'>;
  ended: Promise<Outcome | Death>;
}

/** A runner in its sandbox. */
export class RunnerProcess implements Runner {
  alive = true;
  residentBytes = 0;
  readonly #settings: RunnerSettings;
  readonly #life = new AbortController();
  readonly #held = new AsyncDisposableStack();
  readonly #started: Promise<Started>;
  #limits: SandboxLimits;
  /** What the PC could spare when the task began. */
  #freeBytes = Infinity;
  #ready = false;
  #loaded = false;
  #runsOnlyOurCode: boolean | undefined;
  #errors = '';
  #pending: { notify: RunnerRequest['notify']; resolve: (outcome: Outcome | Death) => void } | undefined;
  #performing: Promise<unknown> | undefined;
  #disposal: Promise<void> | undefined;

  constructor(settings: RunnerSettings) {
    this.#settings = settings;
    const idle = { memoryBytes: settings.memoryBytes, pcMemoryBytes: Infinity, stallMs: Infinity };
    this.#limits = sandboxLimits({ kind: 'load' }, idle, settings.guarded);
    this.#started = this.#start();
    this.#started.catch(() => this.#kill());
  }

  async perform(request: RunnerRequest): Promise<Outcome | Death> {
    const { signal } = request;
    signal.throwIfAborted();
    using _abort = addAbortListener(signal, () => this.#kill());
    try {
      const outcome = await (this.#performing = this.#perform(request));
      signal.throwIfAborted();
      return outcome;
    } catch (error) {
      await this[Symbol.asyncDispose]();
      signal.throwIfAborted();
      throw error;
    }
  }

  setPaused(paused: boolean): void {
    this.#started.then(({ child }) => child.setPaused(paused)).catch(() => {});
  }

  [Symbol.asyncDispose](): Promise<void> {
    this.#kill();
    return (this.#disposal ??= (async () => {
      await Promise.allSettled([this.#started.then(({ ended }) => ended), this.#performing]);
      // What cannot be deleted now is deleted when the node next starts.
      await this.#held.disposeAsync().catch(() => {});
    })());
  }

  async #start(): Promise<Started> {
    const { sandbox, guarded, lowPriority, openEnvironment } = this.#settings;
    const sharedFolder = this.#settings.sharedFolder && realpathSync(this.#settings.sharedFolder);
    const { signal } = this.#life;
    const environment = openEnvironment && this.#held.use(await openEnvironment(signal));
    const folder = this.#held.adopt(new RunnerFolder(this.#settings.folder), (own) => own.remove());
    const addon = this.#settings.sql ? duckdbAddon() : undefined;
    const bundle = builtPath(addon ? 'sql-runner.mjs' : 'runner.mjs');
    const support = addon ? dirname(addon) : builtPath('python');
    const child = await sandbox.spawn({
      command: [
        process.execPath,
        ...flags(this.#settings, folder, support),
        bundle,
        ...(addon ? [addon] : []),
      ],
      readOnly: [
        bundle,
        support,
        folder.inputs,
        ...(sharedFolder ? [sharedFolder] : []),
        ...(environment ? [environment.prefix] : []),
      ],
      scratch: folder.scratch,
      variables: { ...RUNTIME_VARIABLES, TZ: 'UTC', LC_ALL: 'en_US.UTF-8' },
      startsPrograms: !guarded,
      lowPriority,
      limits: () => ({ ...this.#limits, scratchBytes: Math.min(this.#limits.scratchBytes, this.#freeBytes) }),
    });
    if (signal.aborted) child.kill();
    signal.addEventListener('abort', () => child.kill());
    this.#listen(child);
    const ended = child.ended.then((ending) => {
      this.alive = false;
      const outcome = this.#explainExit(ending);
      this.#pending?.resolve(outcome);
      return outcome;
    });
    const variables = guarded ? {} : programVariables(sandbox, folder, environment);
    return {
      child,
      folder,
      ended,
      start: {
        guarded,
        variables,
        folders: { inputs: folder.inputs, temporary: folder.temporary },
        memoryBytes: this.#settings.memoryBytes,
        environmentPrefix: environment?.prefix,
        sharedFolder,
        isolated: child.isolated,
      },
    };
  }

  async #perform(request: RunnerRequest): Promise<Outcome | Death> {
    const started = await this.#started;
    const { call, limits } = request;
    this.#limits = sandboxLimits(call, limits, this.#settings.guarded);
    return call.kind === 'task' || call.kind === 'runs'
      ? this.#performTask(started, request, call)
      : this.#ask(started, request);
  }

  async #performTask(
    started: Started,
    request: RunnerRequest,
    call: TaskCall | RunsCall,
  ): Promise<Outcome | Death> {
    const { child, folder } = started;
    this.#freeBytes = this.#settings.freeBytes();
    const outcome = await this.#ask(started, { ...request, call: await folder.admit(call) });
    if (!this.alive && outcome.kind !== 'done' && outcome.kind !== 'runs') {
      await started.ended;
      if (call.kind === 'task' && call.trace) folder.collectTrace(call.trace);
      return outcome;
    }
    if (outcome.kind === 'died') throw new Error('A runner reported its own death.');
    if (request.program.language === 'streaming' && child.otherProcesses() > 0) {
      request.notify({ kind: 'log', text: '[A program left processes running. They were stopped.]\n' });
      this.#kill();
    }
    // Only the end of its sandbox stops all that a run started, where the runner cannot do that itself.
    if (call.kind === 'runs' && !child.isolated && !isAllWell(outcome, call)) this.#kill();
    const collected = await folder.collect(
      outcome,
      call.kind === 'runs' ? call.folder : call.spec.folder,
      this.#limits.scratchBytes,
      (this.#runsOnlyOurCode ??= isTextBuiltin(request.program)),
    );
    if (!folder.reset()) this.#kill();
    return collected;
  }

  async #ask(
    { child, start, ended }: Started,
    { program, call, limits, notify }: RunnerRequest,
  ): Promise<Outcome | Death> {
    if (!this.alive) return ended;
    const outcome = await new Promise<Outcome | Death>((resolve) => {
      this.#pending = { notify, resolve };
      child.stdin.write(
        encodeMessage({ start: this.#loaded ? undefined : { ...start, program }, call, limits }),
      );
      this.#loaded = true;
    });
    this.#pending = undefined;
    return outcome;
  }

  #listen({ stdout, stderr }: SandboxedProcess): void {
    stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#errors = (this.#errors + text).slice(0, ERROR_CHARACTERS_KEPT);
    });
    const reader = new FrameReader();
    stdout.on('data', (piece: Buffer) => {
      try {
        for (const body of reader.read(piece)) this.#receive(deserialize(body) as Reply);
      } catch (error) {
        this.#errors += `Error: ${String(error)}\n`;
        this.#kill();
      }
    });
  }

  #receive(reply: Reply): void {
    if (reply.kind === 'ready') this.#ready = true;
    else if (reply.kind !== 'outcome') this.#pending?.notify(reply);
    else {
      this.residentBytes = reply.residentBytes;
      this.#pending?.resolve(reply.outcome);
    }
  }

  #kill(): void {
    this.alive = false;
    this.#life.abort();
  }

  #explainExit({ status, exceeded }: Ending): Outcome | Death {
    const { scratchBytes } = this.#limits;
    if (exceeded === 'memoryBytes') return { kind: 'died', reason: 'memory', detail: status };
    if (exceeded === 'processes') return { kind: 'failed', blame: 'job', failure: tooManyProcesses() };
    if (exceeded && this.#freeBytes < scratchBytes) return { kind: 'disk-full' };
    if (exceeded) return { kind: 'failed', blame: 'job', failure: scratchFull(scratchBytes) };
    const lines = this.#errors.split('\n');
    const cause = lines.find((line) =>
      /^(\w*Error\b|FATAL ERROR|# Fatal \w+ [^i]|# Fatal JavaScript)/.test(line),
    );
    const detail = cause?.replace(/^# /, '').trim() ?? status;
    if (!this.#ready) {
      const failure = { code: 'runner-unavailable', message: `This PC cannot start a runner: ${detail}` };
      return { kind: 'failed', blame: 'pc', failure };
    }
    const report = new RegExp(`^${REPORT_MARK}(memory|stall) (-?\\d+)$`, 'm').exec(this.#errors);
    if (report)
      return { kind: 'died', reason: report[1] as Death['reason'], place: Number(report[2]), detail };
    if (/^SIG(KILL|TERM|INT|HUP)$/.test(detail)) {
      const failure = { code: 'runner-killed', message: `Something on this PC ended a runner (${status}).` };
      return { kind: 'failed', blame: 'pc', failure };
    }
    return { kind: 'died', reason: this.#errors.includes('out of memory') ? 'memory' : 'crash', detail };
  }
}

const isAllWell = (outcome: Outcome, { count }: RunsCall): boolean =>
  outcome.kind === 'runs' && outcome.runs.count === count && outcome.runs.failed.length === 0;

function flags(
  { memoryBytes, guarded, sql }: RunnerSettings,
  { inputs, scratch }: RunnerFolder,
  support: string,
): string[] {
  // The watchdog enforces the cap. Telling V8 makes it collect garbage before that counts against the job.
  const common = [`--max-old-space-size=${Math.max(64, Math.ceil(memoryBytes / 2 ** 20))}`, '--no-warnings'];
  if (!guarded) return common;
  return [
    ...common,
    '--permission',
    '--allow-worker',
    ...(sql ? ['--allow-addons'] : []),
    ...[inputs, scratch, support].map((folder) => `--allow-fs-read=${folder}`),
    `--allow-fs-write=${scratch}`,
  ];
}

function programVariables(
  sandbox: Sandbox,
  { temporary }: RunnerFolder,
  environment: OpenEnvironment | undefined,
): Record<string, string> {
  const { TZ: _zone, LC_ALL: _locale, ...system } = sandbox.programVariables();
  return {
    HOME: temporary,
    ...system,
    ...environment?.variables,
    PATH: [environment?.variables.PATH, system.PATH].filter(Boolean).join(delimiter),
    TMPDIR: temporary,
    TEMP: temporary,
    TMP: temporary,
  };
}
