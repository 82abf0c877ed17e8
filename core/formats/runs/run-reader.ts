import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { UserError } from '../../errors.ts';
import { ChunkFile } from '../chunk/chunk-file.ts';
import type { Contents, OpenChunk } from '../types.ts';
import { runStatesOf, type RunPart, type RunState } from './parts.ts';
import { runIndexSchema, type RunRecord } from './record.ts';

const READ_BYTES = 2 ** 20;
/** Long runs have a part each, and these are on many PCs. */
const PARTS_AHEAD = 8;

export interface Run extends Omit<RunRecord, 'files'> {
  index: number;
  /** The first `bytesMax` of its standard output. */
  output(bytesMax?: number): AsyncIterable<Buffer>;
  files: { name: string; bytes: number; read(): AsyncIterable<Buffer> }[];
}

interface OpenPart {
  records: RunRecord[];
  /** The data in the chunk of the index. */
  rest: Buffer;
}

const unreadable = (): UserError =>
  new UserError('runs-unreadable', 'A newer LabReduce made these runs, or they are damaged. Update this PC.');

/** Reads a result's runs. A run's bytes can be read only while the reader is open, and one run at a time. */
export class RunReader implements Disposable {
  readonly states: RunState[];
  readonly #openChunk: OpenChunk;
  readonly #signal: AbortSignal;
  /** Many small files share a chunk. */
  #held: (DisposableStack & { id: string; chunk: ChunkFile }) | undefined;

  constructor(contents: Contents, openChunk: OpenChunk, signal: AbortSignal) {
    this.states = runStatesOf(contents);
    this.#openChunk = openChunk;
    this.#signal = signal;
  }

  /** Those of these runs that have ended, by default all. */
  async *runs(indexes: Iterable<number> = this.states.keys()): AsyncGenerator<Run, void> {
    const ended = [...indexes].flatMap((index) => (this.states[index] ? [index] : []));
    const lastUses = new Map(ended.map((index) => [this.states[index]!.part, index]));
    const coming = lastUses.keys();
    const opened = new Map<RunPart, Promise<OpenPart>>();
    const openMore = (count: number): void => {
      for (let part; count-- > 0 && (part = coming.next().value);) {
        opened.set(part, this.#open(part));
        opened.get(part)!.catch(() => {});
      }
    };
    openMore(PARTS_AHEAD);
    for (const index of ended) {
      const { part } = this.states[index]!;
      if (!opened.has(part)) openMore(1);
      yield this.#run(index, part, await opened.get(part)!);
      if (lastUses.get(part) !== index) continue;
      opened.delete(part);
      openMore(1);
      await yieldToEventLoop(undefined, { signal: this.#signal });
    }
  }

  [Symbol.dispose](): void {
    this.#held?.dispose();
  }

  async #open(part: RunPart): Promise<OpenPart> {
    using loan = await this.#openChunk(part.chunks.at(-1)!.id, this.#signal);
    using chunk = new ChunkFile(loan.path);
    const bytes = chunk.read(0, chunk.bytes);
    const { start } = chunk.footer.segments.at(-1)!;
    const records = runIndexSchema.safeParse(JSON.parse(bytes.toString('utf8', start))).data?.runs;
    if (records?.length !== part.count) throw unreadable();
    return { records, rest: bytes.subarray(0, start) };
  }

  #run(index: number, part: RunPart, { records, rest }: OpenPart): Run {
    const record = records[index - part.first]!;
    let end = record.at + record.outputBytes;
    return {
      ...record,
      index,
      output: (bytesMax = Infinity) =>
        this.#read(part, rest, record.at, record.at + Math.min(bytesMax, record.outputBytes)),
      files: record.files.map((file) => {
        const start = end;
        end += file.bytes;
        return { ...file, read: () => this.#read(part, rest, start, start + file.bytes) };
      }),
    };
  }

  async *#read({ chunks }: RunPart, rest: Buffer, start: number, end: number): AsyncGenerator<Buffer, void> {
    let before = 0;
    for (const { id, bytes } of chunks.slice(0, -1)) {
      while (start < Math.min(end, before + bytes)) {
        const to = Math.min(end, before + bytes, start + READ_BYTES);
        yield (await this.#hold(id)).read(start - before, to - before);
        start = to;
      }
      before += bytes;
    }
    if (end > before + rest.length) throw unreadable();
    if (start < end) yield rest.subarray(start - before, end - before);
  }

  async #hold(id: string): Promise<ChunkFile> {
    if (this.#held?.id === id) return this.#held.chunk;
    using stack = new DisposableStack();
    const chunk = stack.use(new ChunkFile(stack.use(await this.#openChunk(id, this.#signal)).path));
    this.#held?.dispose();
    this.#held = Object.assign(stack.move(), { id, chunk });
    return chunk;
  }
}
