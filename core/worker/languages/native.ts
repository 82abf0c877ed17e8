// Runs the programs of one Streaming task.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { UserError } from '../../errors.ts';
import type { Command, StreamingJob } from '../../job/streaming/types.ts';
import { programEnvironment, spell } from './programs.ts';
import type { Print } from './language.ts';

const LINE_CHARACTERS_MAX = 2 ** 28;
const ERROR_LINE_CHARACTERS_MAX = 2 ** 16;
const ERROR_LINES_KEPT = 12;

export class ProgramError extends UserError {
  /** The end of what the program wrote to standard error. */
  readonly stderrTail: string;

  constructor(message: string, command: string, ending: string, lastLines: string[]) {
    super('program-failed', message, { command, ending, lastLine: lastLines.at(-1)?.slice(0, 500) ?? null });
    this.stderrTail = lastLines.join('\n');
  }
}

export interface Listener {
  print: Print;
  count(name: string, n: number): void;
  /** A program read, wrote or reported something. */
  alive(): void;
}

export class NativePrograms {
  readonly #job: StreamingJob;
  readonly #folder: string;
  readonly #listener: Listener;

  constructor(job: StreamingJob, folder: string, listener: Listener) {
    this.#job = job;
    this.#folder = folder;
    this.#listener = listener;
    mkdirSync(folder);
    for (const { name, base64 } of job.files) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), base64, { encoding: 'base64', mode: 0o755 });
    }
  }

  /** The program's lines of output, in batches. If it fails, this throws after the last of them. */
  async *run(
    role: string,
    command: Command,
    input: Iterable<string>,
    variables: Record<string, string>,
  ): AsyncGenerator<string[]> {
    const child = spawn(command.words.map(spell).join(''), {
      shell: true,
      cwd: this.#folder,
      windowsHide: true,
      env: { ...programEnvironment(this.#folder), ...variables, ...this.#job.environment },
    });
    const closed = once(child, 'close') as Promise<[number | null, string | null]>;
    const [feeding, errors] = [this.#feed(input, child.stdin), this.#readErrors(child.stderr)];
    for (const step of [closed, feeding, errors]) step.catch((error: Error) => child.stdout.destroy(error));
    try {
      for await (const lines of linesOf(
        child.stdout,
        new TextDecoder('utf-8', { fatal: true }),
        LINE_CHARACTERS_MAX,
      )) {
        this.#listener.alive();
        yield lines;
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
      throw new UserError(
        'program-output',
        `The ${role} "${command.typed}" wrote text that is not UTF-8. Have it write UTF-8.`,
        { fault: 'encoding', command: command.typed },
      );
    } finally {
      if (!child.stdout.readableEnded) {
        child.stdin.destroy();
        child.kill('SIGKILL');
      }
    }
    const [[code, signal], lastLines] = await Promise.all([closed, errors, feeding]);
    if (code === 0 || this.#job.ignoresExitCode) return;
    const ending = signal ? `was ended by ${signal}` : `exited with code ${code}`;
    const cause =
      lastLines.at(-1)?.slice(0, 500) ??
      'It gave no reason. If that is as it should be, add -D stream.non.zero.exit.is.failure=false.';
    throw new ProgramError(
      `The ${role} "${command.typed}" ${ending}: ${cause}`,
      command.typed,
      String(signal ?? code),
      lastLines,
    );
  }

  /** A program may stop reading early, as `head` does. Only a failure to get the input is an error. */
  async #feed(input: Iterable<string>, stdin: NodeJS.WritableStream): Promise<void> {
    stdin.on('error', () => {});
    for (const text of input) {
      this.#listener.alive();
      if (await new Promise((resolve) => stdin.write(text, resolve))) return;
      // A write can succeed at once, again and again, and the program's output must be read meanwhile.
      await nextTurn();
    }
    stdin.end();
  }

  async #readErrors(stderr: Readable): Promise<string[]> {
    const listener = this.#listener;
    let last: string[] = [];
    for await (const lines of linesOf(stderr, new TextDecoder(), ERROR_LINE_CHARACTERS_MAX, 'cut')) {
      const said = lines.flatMap((line) => {
        if (!line.startsWith('reporter:')) return [line];
        listener.alive();
        const [, group, name, amount] =
          /^reporter:counter:([^,]*),([^,]*),\s*([-+]?\d+)\s*$/.exec(line) ?? [];
        if (amount === undefined) return [line.replace(/^reporter:status:\s*/, 'Status: ')];
        listener.count(`${group!.trim()}.${name!.trim()}`, Number(amount));
        return [];
      });
      if (said.length > 0) listener.print(`${said.join('\n')}\n`);
      last = [...last, ...said.filter((line) => line.trim())].slice(-ERROR_LINES_KEPT);
    }
    return last;
  }
}

/** Lines end in LF or CRLF, and the last needs no end. */
async function* linesOf(
  stream: Readable,
  decoder: InstanceType<typeof TextDecoder>,
  charactersMax: number,
  tooLong: 'cut' | 'fail' = 'fail',
): AsyncGenerator<string[]> {
  let open = '';
  for await (const bytes of stream) {
    const lines = decoder.decode(bytes as Buffer, { stream: true }).split('\n');
    lines[0] = open + lines[0];
    open = lines.pop()!;
    if (open.length > charactersMax) {
      if (tooLong === 'fail')
        throw new UserError('program-output', 'A program wrote a line of more than 256 MB.', {
          fault: 'long',
        });
      lines.push(open);
      open = '';
    }
    yield lines.map((line) => (line.endsWith('\r') ? line.slice(0, -1) : line));
  }
  open += decoder.decode();
  if (open) yield [open];
}
