import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Layout } from '../chunk/chunk-index.ts';
import { ChunkSink } from '../chunk/chunk-sink.ts';
import { Cutter, type Cut } from './cutter.ts';
import { UniqueNames } from '../names.ts';
import { Packer } from '../chunk/packer.ts';
import { folderCellsOf } from '../csv/columns.ts';
import type { ParquetFile } from '../typed/parquet-file.ts';
import type { ParquetPacker } from '../typed/parquet-packer.ts';
import type { ParquetReader, ParquetSurvey } from '../typed/parquet-survey.ts';
import type { TypedTable } from '../typed/table.ts';
import { CHUNK_BYTES_DEFAULT } from '../limits.ts';
import type { Chunk, Contents, SealedChunk } from '../types.ts';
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
  /** As in a chunk's `Footer`. */
  salt?: string | undefined;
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
  /** A chunk holds Parquet or other files, never both, so only one of the packers has a chunk open. */
  #parquet: { packer: ParquetPacker; survey: ParquetSurvey } | undefined;
  #parquetBytes = 0;
  #name = '';
  #takenBytes = 0;
  #keeps = true;

  constructor(options: StoreOptions) {
    this.#options = options;
    this.#sink = new ChunkSink(options, options.onChunk);
    this.#packer = new Packer(options.chunkBytes ?? CHUNK_BYTES_DEFAULT, options.salt);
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
    await this.#endParquetChunk();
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

  async addParquet(file: ParquetFile): Promise<void> {
    const { schema, stretches } = file;
    const name = (this.#name = this.#names.claim(file.name));
    const columns = schema.fields.map((field) => field.name);
    const layout: Layout = { format: 'parquet', folderCells: folderCellsOf(name, columns) };
    const { packer, survey } = await this.#parquetParts();
    survey.addFile(name, schema, layout);
    this.#options.onFile?.(layout, false);
    if (!this.#keeps) return;
    this.#packer.endChunk();
    if (this.#packer.queuedBytes > 0) await this.#write();
    for (const stretch of stretches) {
      packer.begin({ name, schema, layout }, stretch);
      for (let at = stretch.start; at < stretch.end; at += WRITE_BYTES) {
        const data = await file.read(at, Math.min(stretch.end, at + WRITE_BYTES));
        packer.write(data);
        this.#takenBytes += data.length;
        if ((this.#parquetBytes += data.length) >= WRITE_BYTES) await this.#writeParquet();
      }
      if (this.hasEnough) return;
    }
  }

  /** The table that the Parquet files make, once the store is finished. */
  async typedTable(chunks: Chunk[], reader: ParquetReader): Promise<TypedTable> {
    return (await this.#parquetParts()).survey.table(chunks, reader);
  }

  async finish(): Promise<Pick<Contents, 'chunks' | 'fileStarts'>> {
    await this.#endParquetChunk();
    this.#packer.endChunk();
    await this.#write();
    await this.#sink.finish();
    return { chunks: this.#sink.chunks, fileStarts: this.#packer.fileStarts };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#sink[Symbol.asyncDispose]();
  }

  async #parquetParts(): Promise<{ packer: ParquetPacker; survey: ParquetSurvey }> {
    if (this.#parquet) return this.#parquet;
    const { ParquetPacker } = await import('../typed/parquet-packer.ts');
    const survey = new (await import('../typed/parquet-survey.ts')).ParquetSurvey();
    const { chunkBytes = CHUNK_BYTES_DEFAULT, salt } = this.#options;
    const packer = new ParquetPacker(
      chunkBytes,
      (chunk) => {
        survey.addChunk(chunk);
        this.#packer.fileStarts.push(chunk.fileStarts);
      },
      salt,
    );
    return (this.#parquet = { packer, survey });
  }

  async #endParquetChunk(): Promise<void> {
    if (!this.#keeps || !this.#parquet) return;
    this.#parquet.packer.endChunk();
    await this.#writeParquet();
  }

  async #writeParquet(): Promise<void> {
    this.#parquetBytes = 0;
    await this.#sink.write(this.#parquet!.packer.takeOutputs(), this.#name);
  }

  async #write(): Promise<void> {
    this.#takenBytes += this.#packer.queuedBytes;
    const outputs = this.#packer.takeOutputs();
    await (this.#keeps ? this.#sink.write(outputs, this.#name) : yieldToEventLoop());
  }
}
