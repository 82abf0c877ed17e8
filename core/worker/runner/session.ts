import { closeSync, openSync, writeSync } from 'node:fs';
import { isDiskFull } from '../../disk-full.ts';
import { blameJob, JobError, RunLostError } from '../../engine/errors.ts';
import { SkipListWriter } from '../../engine/task/skip-list.ts';
import type { TaskHost } from '../../engine/types.ts';
import { UserError } from '../../errors.ts';
import type { Failure } from '../../job/types.ts';
import type { Loader, Print } from '../languages/language.ts';
import {
  LOG_CHARACTERS_MAX,
  type Call,
  type Notice,
  type Outcome,
  type Start,
  type TaskCall,
} from './protocol.ts';
import type { Liveness } from './watchdog.ts';
import type { CommandJob } from '../../job/command/types.ts';
import { Command } from '../runs/command.ts';

/** Loads one program and performs its calls, in a runner or in the node's own process. */
export class RunnerSession {
  readonly #notify: (notice: Notice) => void;
  readonly #liveness: Liveness;
  #job: Awaited<ReturnType<Loader>> | undefined;
  #command: Command | undefined;
  #logRoom = LOG_CHARACTERS_MAX;

  constructor(notify: (notice: Notice) => void, liveness: Liveness) {
    this.#notify = notify;
    this.#liveness = liveness;
  }

  /** Starts the program's language. None of the job's own code runs yet. */
  async load(start: Start, loader: Loader): Promise<void> {
    const { program, sharedFolder, isolated } = start;
    if (program.language !== 'command') this.#job = await loader(start, this.print);
    else {
      const host = {
        sharedFolder: sharedFolder!,
        isolated,
        notify: this.#notify,
        heartbeat: () => this.#liveness.heartbeat(),
      };
      this.#command = new Command(JSON.parse(program.code) as CommandJob, host);
    }
  }

  readonly print: Print = (text) => {
    if (this.#logRoom < 0) return;
    const kept = text.slice(0, this.#logRoom);
    this.#logRoom -= text.length;
    const notice = this.#logRoom < 0 ? '\n[The log of this task is full. The rest is left out.]\n' : '';
    this.#notify({ kind: 'log', text: kept + notice });
  };

  /** Job code in JavaScript has run to its end by the time that this returns its promise. */
  async perform(call: Call): Promise<Outcome> {
    this.#logRoom = LOG_CHARACTERS_MAX;
    try {
      if (call.kind === 'load') return { kind: 'loaded' };
      if (call.kind === 'describe') return { kind: 'described', manifest: this.#job!.describe(call.params) };
      if (call.kind === 'runs') return { kind: 'runs', runs: await this.#command!.run(call) };
      return await this.#run(call);
    } catch (error) {
      return this.#outcomeOf(error);
    }
  }

  async #run({ setup, spec, skip, only, recordsMax, trace }: TaskCall): Promise<Outcome> {
    const liveness = this.#liveness;
    const skips = new SkipListWriter(spec.folder, setup.options.outputBytesMax);
    const host: TaskHost = {
      progress: (fraction) => {
        liveness.heartbeat();
        this.#notify({ kind: 'progress', fraction });
      },
      log: (text) => this.print(`${text}\n`),
      // A sample's records are met again by the maps.
      skipped: spec.kind === 'sample' ? undefined : (error) => skips.add(this.#explain(error)),
      recordIndexCell: liveness.recordIndexCell,
      skip,
      recordsMax,
    };
    using stack = new DisposableStack();
    if (only !== undefined) {
      Object.assign(host, { recordsFrom: only, recordsMax: only + 1 });
      host.beforeRecord = (_, name) => this.#notify({ kind: 'record', record: name() });
    } else if (trace !== undefined) {
      const descriptor = stack.adopt(openSync(trace, 'w'), closeSync);
      host.beforeRecord = (place) => void writeSync(descriptor, String(place), 0);
    }
    const result = await this.#job!.run(setup, spec, host);
    return { kind: 'done', result, skipLists: skips.finish() };
  }

  #outcomeOf(error: unknown): Outcome {
    // A fault of the disk that surfaces inside emit or values arrives wrapped as the job's.
    const cause = error instanceof JobError ? error.cause : error;
    if (cause instanceof RunLostError) return { kind: 'run-lost', run: cause.run };
    if (cause instanceof UserError && cause.code === 'chunk-corrupt') {
      return { kind: 'chunk-corrupt', path: String(cause.detail?.path) };
    }
    if (isDiskFull(cause)) return { kind: 'disk-full' };
    const pcAtFault =
      cause instanceof Error && ('syscall' in cause || (cause as UserError).code === 'chunk-too-new');
    return { kind: 'failed', blame: pcAtFault ? 'pc' : 'job', failure: this.#explain(error) };
  }

  #explain(error: unknown): Failure {
    const { failure, cause } = blameJob(error);
    const at = failure.at ?? this.#job?.locate(cause);
    return at ? { ...failure, at } : failure;
  }
}
