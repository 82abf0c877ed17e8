// Decides where chunks end. Pure: it is told of records, and queues the bytes to write.
import { ChunkIndexer, type Layout } from './chunk-index.ts';
import { CHUNK_BYTES_MAX } from '../read-option-specs.ts';
import type { Chunk } from '../types.ts';

/** Keeps a footer quick to read when files are so small that their names outweigh them. */
const SEGMENTS_BYTES_MAX = 16 * 2 ** 20;

/** Bytes for the current chunk's file. With `completes`, they are its last. */
export interface Output {
  data: Buffer;
  completes?: Chunk;
}

export class Packer {
  /** As in `Contents`. */
  readonly fileStarts: [starts: number, continues: boolean][] = [];
  readonly #targetBytes: number;
  readonly #limitBytes: number;
  readonly #salt: string | undefined;
  #indexer: ChunkIndexer;
  #outputs: Output[] = [];
  #queuedBytes = 0;
  #name = '';
  #layout: Layout = { format: 'lines' };
  /** Whether the file has a segment in the current chunk, or in an earlier one. */
  #placed: 'nowhere' | 'here' | 'earlier' = 'nowhere';
  #window: Buffer = Buffer.alloc(0);
  /** How much of the current chunk has been queued. */
  #queuedChunkBytes = 0;

  constructor(targetBytes: number, salt?: string) {
    this.#salt = salt;
    this.#indexer = new ChunkIndexer(salt);
    this.#targetBytes = targetBytes;
    this.#limitBytes = Math.min(2 * targetBytes, CHUNK_BYTES_MAX);
  }

  get queuedBytes(): number {
    return this.#queuedBytes;
  }

  beginFile(name: string, layout: Layout): void {
    if (this.#indexer.segmentsBytes > SEGMENTS_BYTES_MAX) this.endChunk();
    this.#name = name;
    this.#layout = layout;
    this.#placed = 'nowhere';
  }

  /** The bytes that the next calls of `addRecord` and `skip` describe, up to `queueDescribed`. */
  setWindow(window: Buffer): void {
    this.#window = window;
  }

  addRecord(length: number, line: number): void {
    this.#makeRoom(length);
    this.#indexer.addRecord(length, line);
  }

  skip(length: number): void {
    this.#makeRoom(length);
    this.#indexer.skip(length);
  }

  /** Replaces the layout of the part of the file that lies in the current chunk. */
  amendLayout(layout: Layout): void {
    this.#indexer.amendLayout(layout);
  }

  /** Queues the bytes described so far. */
  queueDescribed(): void {
    const data = this.#window.subarray(0, this.#indexer.bytes - this.#queuedChunkBytes);
    this.#window = this.#window.subarray(data.length);
    this.#queuedChunkBytes = this.#indexer.bytes;
    this.#indexer.digest(data);
    this.#queue({ data });
  }

  endChunk(): void {
    if (this.#indexer.segmentsBytes === 0) return;
    this.queueDescribed();
    const { ending, chunk } = this.#indexer.finish();
    this.#queue({ data: ending, completes: chunk });
    this.#indexer = new ChunkIndexer(this.#salt);
    this.#queuedChunkBytes = 0;
    if (this.#placed === 'here') this.#placed = 'earlier';
  }

  takeOutputs(): Output[] {
    this.#queuedBytes = 0;
    return this.#outputs.splice(0);
  }

  #queue(output: Output): void {
    this.#outputs.push(output);
    this.#queuedBytes += output.data.length;
  }

  /** A chunk ends before the record that would take it past the target, unless that leaves it under half. */
  #makeRoom(length: number): void {
    const { bytes } = this.#indexer;
    if (bytes + length > this.#targetBytes && bytes > 0 && length > 0) {
      if (2 * bytes >= this.#targetBytes || bytes + length > this.#limitBytes) this.endChunk();
    }
    if (this.#placed === 'here') return;
    const continues = this.#placed === 'earlier';
    if (this.#indexer.segmentsBytes === 0) this.fileStarts.push([0, continues]);
    if (!continues) this.fileStarts.at(-1)![0]++;
    this.#indexer.beginSegment(this.#name, this.#layout, continues);
    this.#placed = 'here';
  }
}
