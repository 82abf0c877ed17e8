// Makes a command's runs, one after another, inside a runner. Each gets a folder of its own.
// ../executor/hosted-runs.ts is the node's side.
import {
  closeSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  writeFileSync,
  type Dirent,
} from 'node:fs';
import { join, posix } from 'node:path';
import { isDiskFull } from '../../disk-full.ts';
import { toProblem, UserError } from '../../errors.ts';
import { RunPartWriter, type WrittenRuns } from '../../formats/runs/part-writer.ts';
import type { RunRecord } from '../../formats/runs/record.ts';
import { fillingsFor } from '../../job/command/placeholders.ts';
import type { CommandJob } from '../../job/command/types.ts';
import { folderFor, runValues, type RunInput } from '../../job/command/values.ts';
import { programEnvironment } from '../languages/programs.ts';
import type { Notice, RunsCall } from '../runner/protocol.ts';
import { CommandLine, threadVariables } from './command-line.ts';
import { InputFiles } from './input-files.ts';
import { leftOut, nameTaken, unreadableOutput, wroteOutside, wroteTooMuch } from './problems.ts';
import { RunFolder, type Written } from './run-folder.ts';
import { Printed, runProcess, type Exit } from './run-process.ts';
import { directLauncher, NamespaceLauncher, type Launch, type Launcher } from './launchers.ts';

/** Finished runs are safe only once their attempt ends. So it starts none after `start`, and waits for none after `end`. */
const BATCH_MS = { start: 1000, end: 2000 };
const BATCH_BYTES_MAX = 32 * 2 ** 20;
const PRINTED_BYTES_MIN = 2 ** 30;
const ERROR_BYTES_KEPT = 8 * 1024;
const FAILED_OUTPUT_BYTES_KEPT = 64 * 1024;
const NOTES_MAX = 5;
/** No script is larger. */
const COMPARED_BYTES_MAX = 32 * 2 ** 20;

export interface RunsHost {
  /** Where the scripts and side files are. */
  sharedFolder: string;
  isolated: boolean;
  notify: (notice: Notice) => void;
  heartbeat: () => void;
}

interface Attempt {
  call: RunsCall;
  writer: RunPartWriter;
}

export class Command {
  readonly #job: CommandJob;
  readonly #host: RunsHost;
  readonly #line: CommandLine;
  readonly #shared: Dirent[];
  readonly #values: ReturnType<typeof runValues> | undefined;
  readonly #buffer = Buffer.allocUnsafeSlow(2 ** 20);
  #files: InputFiles | undefined;
  #launcher: Launcher | undefined;

  constructor(job: CommandJob, host: RunsHost) {
    this.#job = job;
    this.#host = host;
    this.#line = new CommandLine(job);
    this.#shared = readdirSync(host.sharedFolder, { withFileTypes: true });
    this.#values = job.values && runValues(job.values);
  }

  async run(call: RunsCall): Promise<WrittenRuns & { bytesIn: number }> {
    const startedAt = performance.now();
    using writer = new RunPartWriter(call.folder, call.first, call.salt);
    const attempt = { call, writer };
    let bytesIn = 0;
    for (let offset = 0; offset < call.count; offset++) {
      const elapsedMs = performance.now() - startedAt;
      if (offset > 0 && (elapsedMs > BATCH_MS.start || writer.bytes > BATCH_BYTES_MAX)) break;
      const made = await this.#make(attempt, offset, offset === 0 ? Infinity : BATCH_MS.end - elapsedMs);
      bytesIn += made.bytesIn;
      if (made.endsAttempt) break;
    }
    return { ...writer.finish(), bytesIn };
  }

  /** A runner serves one job, so `cores` never changes. */
  #openLauncher(cores: number): Launcher {
    const environment = {
      ...programEnvironment(this.#host.sharedFolder),
      ...threadVariables(cores),
      ...this.#job.variables,
    };
    return this.#host.isolated ? new NamespaceLauncher(environment) : directLauncher(environment);
  }

  #inputFiles([path]: string[]): InputFiles {
    if (this.#files?.path !== path) {
      this.#files?.[Symbol.dispose]();
      this.#files = undefined;
    }
    return (this.#files ??= new InputFiles(path!));
  }

  async #make(
    { call, writer }: Attempt,
    offset: number,
    patienceMs: number,
  ): Promise<{ bytesIn: number; endsAttempt: boolean }> {
    const { isolated, heartbeat, notify } = this.#host;
    const files = this.#values ? undefined : this.#inputFiles(call.chunkPaths);
    const path = files?.nameOf(call.file + offset);
    const input: RunInput = path === undefined ? this.#values!.at(call.first + offset) : [['file', path]];
    const named = { input, folder: path === undefined ? folderFor(input) : posix.dirname(path) };
    notify({ kind: 'run', offset, ...named });

    using stack = new DisposableStack();
    const folder = stack.use(new RunFolder(join(call.folder, String(offset))));
    const { temporary } = folder;
    const [stdout, stderr] = ['out', 'err'].map((name) => stack.use(new Printed(join(temporary, name)))) as [
      Printed,
      Printed,
    ];
    const name = path && posix.basename(path);
    const inputPath = name ? join(folder.path, name) : join(temporary, 'value');
    const bytesIn = files?.copy(call.file + offset, call.chunkPaths.slice(1), inputPath, heartbeat) ?? 0;
    if (name) folder.noteGiven(name);
    for (const shared of this.#shared) if (shared.name !== name) folder.link(shared);

    const fillings = fillingsFor(input, path !== undefined);
    const readsStdin = !this.#line.uses(fillings);
    if (readsStdin && !name) writeFileSync(inputPath, `${input.map(([, text]) => text).join('\t')}\n`);
    const filled = this.#line.fill(fillings);
    const launch: Launch = {
      ...filled,
      variables: { TMPDIR: temporary, TEMP: temporary, TMP: temporary, ...filled.variables },
      folder: folder.path,
      streams: [
        readsStdin ? stack.adopt(openSync(inputPath, 'r'), closeSync) : undefined,
        stdout.descriptor,
        stderr.descriptor,
      ],
    };
    const ended: Exit = this.#hides(name, inputPath, bytesIn)
      ? { exit: null, ms: 0, notes: [], failure: nameTaken(name!) }
      : await runProcess((this.#launcher ??= this.#openLauncher(call.cores)), launch, {
          timeoutMs: this.#job.timeoutMs ?? Infinity,
          patienceMs,
          printedBytesMax: this.#job.printedBytesMax ?? PRINTED_BYTES_MIN + 2 * bytesIn,
          heartbeat,
        });
    if (ended.givenUp) return { bytesIn: 0, endsAttempt: true };
    const errors = stderr.tail(ERROR_BYTES_KEPT).toString();
    writer.add({ ...named, errors, ...this.#keep(ended, stdout, folder, { call, writer }) });
    // What a stopped program had started may still run, until the node ends this runner.
    return { bytesIn, endsAttempt: !isolated && ended.exit === null };
  }

  /** Whether the run's file takes the place of another. A script may well be among the files that it is run on. */
  #hides(name: string | undefined, path: string, bytes: number): boolean {
    const shared = this.#shared.find((entry) => entry.name === name);
    if (!shared) return false;
    if (!shared.isFile() || bytes > COMPARED_BYTES_MAX) return true;
    const asText = (file: string): string => readFileSync(file, 'latin1').replaceAll('\r\n', '\n');
    return asText(path) !== asText(join(shared.parentPath, shared.name));
  }

  /** A failed run's files may be half written, so they are not kept. */
  #keep(
    ended: Exit,
    stdout: Printed,
    folder: RunFolder,
    { call, writer }: Attempt,
  ): Omit<RunRecord, 'input' | 'folder' | 'errors' | 'at'> {
    let written: Written = { files: [], others: [], outside: [] };
    try {
      if (!ended.failure) written = folder.written();
      for (const { path } of written.files) closeSync(openSync(path, 'r'));
      const bytes = written.files.reduce((sum, file) => sum + file.bytes, stdout.bytes);
      if (!ended.failure && bytes > call.outputBytesMax) ended.failure = wroteTooMuch(call.outputBytesMax);
    } catch (error) {
      if (isDiskFull(error)) throw error;
      const { code = 'unknown' } = error as NodeJS.ErrnoException;
      ended.failure = error instanceof UserError ? toProblem(error) : unreadableOutput(code);
    }
    if (ended.failure) {
      const output = stdout.tail(FAILED_OUTPUT_BYTES_KEPT);
      if (output.length > 0) writer.write(output);
      return { ...ended, outputBytes: output.length, files: [] };
    }
    const outputBytes = this.#copy(stdout.descriptor, stdout.bytes, writer);
    const files = written.files.map(({ name, path, bytes }) => {
      using stack = new DisposableStack();
      return { name, bytes: this.#copy(stack.adopt(openSync(path, 'r'), closeSync), bytes, writer) };
    });
    const notes = [
      ...ended.notes,
      ...written.outside.map(wroteOutside),
      ...written.others.map(leftOut),
    ].slice(0, NOTES_MAX);
    return { ...ended, notes, outputBytes, files };
  }

  #copy(descriptor: number, bytesMax: number, writer: RunPartWriter): number {
    const buffer = this.#buffer;
    let at = 0;
    for (
      let count;
      at < bytesMax &&
      (count = readSync(descriptor, buffer, 0, Math.min(buffer.length, bytesMax - at), at)) > 0;
      at += count
    ) {
      writer.write(buffer.subarray(0, count));
      this.#host.heartbeat();
    }
    return at;
  }
}
