// Runners use this file, so it is synchronous.
import { ChunkWriter } from '../chunk/chunk-file.ts';
import { CHUNK_BYTES_DEFAULT } from '../limits.ts';
import type { RunPartSummary, SealedChunk } from '../types.ts';
import type { RunRecord } from './record.ts';

/** Past this, the index gets a chunk of its own, so that listing runs does not fetch their files. */
const BYTES_BESIDE_INDEX_MAX = 2 ** 20;

export interface WrittenRuns extends RunPartSummary {
  chunks: SealedChunk[];
  /** The runs' own time. */
  ms: number;
}

/** Call `write` with a run's bytes, and then `add` with its record. */
export class RunPartWriter implements Disposable {
  bytes = 0;
  readonly #folder: string;
  readonly #first: number;
  readonly #salt: string | undefined;
  readonly #runs: RunRecord[] = [];
  readonly #chunks: SealedChunk[] = [];
  #writer: ChunkWriter | undefined;
  #recordedBytes = 0;

  constructor(folder: string, first: number, salt?: string) {
    this.#salt = salt;
    this.#folder = folder;
    this.#first = first;
  }

  write(data: Uint8Array): void {
    if (!this.#writer) this.#begin('data');
    this.#writer!.skip(data.length);
    this.#writer!.write(data);
    this.bytes += data.length;
    if (this.#writer!.bytes >= CHUNK_BYTES_DEFAULT) this.#seal();
  }

  add(run: Omit<RunRecord, 'at'>): void {
    this.#runs.push({ ...run, at: this.#recordedBytes });
    this.#recordedBytes = this.bytes;
  }

  finish(): WrittenRuns {
    const runs = this.#runs;
    if (this.#writer && this.#writer.bytes > BYTES_BESIDE_INDEX_MAX) this.#seal();
    const index = Buffer.from(JSON.stringify({ version: 1, runs }));
    const writer = this.#begin('index');
    writer.addRecord(index.length);
    writer.records = runs.length;
    writer.write(index);
    this.#seal();
    return {
      first: this.#first,
      count: runs.length,
      failed: runs.flatMap(({ failure }, offset) => (failure ? [this.#first + offset] : [])),
      files: runs.reduce((sum, { files }) => sum + files.length, 0),
      ms: runs.reduce((sum, { ms }) => sum + ms, 0),
      chunks: this.#chunks,
    };
  }

  [Symbol.dispose](): void {
    this.#writer?.[Symbol.dispose]();
  }

  #begin(segment: string): ChunkWriter {
    const writer = (this.#writer ??= new ChunkWriter(this.#folder, this.#salt));
    writer.beginSegment(segment, { format: 'runs' });
    return writer;
  }

  #seal(): void {
    this.#chunks.push(this.#writer!.seal());
    this.#writer = undefined;
  }
}
