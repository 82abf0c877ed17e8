import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Layout } from '../chunk/chunk-index.ts';
import { ChunkSink } from '../chunk/chunk-sink.ts';
import { Cutter, type Cut } from './cutter.ts';
import { UniqueNames } from '../names.ts';
import { Packer } from '../chunk/packer.ts';
import { CHUNK_BYTES_DEFAULT, type Contents, type SealedChunk } from '../types.ts';
import type { Workspace } from './workspace.ts';

/** How much is scanned at a time. Its text then stays in the cache. */
const SLICE_BYTES = 96 * 1024;
/** How much is written at a time. The event loop gets a turn at each write. */
const WRITE_BYTES = 2 ** 20;
const WRITE_FILES = 200;

/** A file as it will be stored. */
export interface Prepared {
  cut: Cut;
  bytes: AsyncIterable<Buffer>;
}

export interface StoreOptions extends Workspace {
  chunkBytes?: number;
  /** Takes ownership of the chunk's file. Two calls can be under way at once. */
  onChunk: (chunk: SealedChunk) => Promise<void>;
  onFile?: (layout: Layout, empty: boolean) => void;
}

/** Cuts one file after another into chunks. */
export class FileStore implements AsyncDisposable {
  readonly #options: StoreOptions;
  readonly #sink: ChunkSink;
  readonly #names = new UniqueNames();
  #packer: Packer;
  #name = '';
  #takenBytes = 0;
  #keeps = true;

  constructor(options: StoreOptions) {
    this.#options = options;
    this.#sink = new ChunkSink(options, options.onChunk);
    this.#packer = new Packer(options.chunkBytes ?? CHUNK_BYTES_DEFAULT);
  }

  get hasEnough(): boolean {
    return this.#takenBytes + this.#packer.queuedBytes >= (this.#options.enoughBytes ?? Infinity);
  }

  /** From now on files are only checked. The packer is replaced, as a failed file leaves it in mid-record. */
  stopKeeping(): void {
    this.#keeps = false;
    this.#takenBytes += this.#packer.queuedBytes;
    this.#packer = new Packer(CHUNK_BYTES_DEFAULT);
  }

  async add({ cut, bytes }: Prepared): Promise<void> {
    const packer = this.#packer;
    this.#name = this.#names.claim(cut.name);
    const cutter = new Cutter({ ...cut, name: this.#name }, packer);
    let empty = true;
    for await (const data of bytes) {
      this.#options.signal.throwIfAborted();
      empty &&= data.length === 0;
      for (let at = 0; at < data.length; at += SLICE_BYTES) {
        cutter.push(data.subarray(at, at + SLICE_BYTES));
        if (this.hasEnough) return this.#options.onFile?.(cut.layout, empty);
        if (packer.queuedBytes >= WRITE_BYTES) await this.#write();
      }
    }
    cutter.end();
    this.#options.onFile?.(cut.layout, empty);
    if (packer.queuedBytes >= WRITE_BYTES || this.#names.count % WRITE_FILES === 0) await this.#write();
  }

  async finish(): Promise<Pick<Contents, 'chunks' | 'fileStarts'>> {
    this.#packer.endChunk();
    await this.#write();
    await this.#sink.finish();
    return { chunks: this.#sink.chunks, fileStarts: this.#packer.fileStarts };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#sink[Symbol.asyncDispose]();
  }

  async #write(): Promise<void> {
    this.#takenBytes += this.#packer.queuedBytes;
    const outputs = this.#packer.takeOutputs();
    await (this.#keeps ? this.#sink.write(outputs, this.#name) : yieldToEventLoop());
  }
}
