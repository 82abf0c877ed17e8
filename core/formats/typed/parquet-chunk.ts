// A typed table's chunk is also a Parquet file, so that DuckDB reads it in place: a Parquet footer follows its own.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { ChunkFile, ChunkWriter } from '../chunk/chunk-file.ts';
import { parquetFooterBytes, PARQUET_TRAILER_BYTES, type Footer } from '../chunk/chunk-index.ts';
import type { SealedChunk } from '../types.ts';

const COPY_BYTES = 2 ** 20;

/** Copies a Parquet file of `rows` rows into a chunk. row-sources.ts writes and reads `sources`. */
export function sealParquet(
  folder: string,
  path: string,
  rows: number,
  { sources, salt }: { sources?: Buffer | undefined; salt?: string | undefined } = {},
): SealedChunk {
  using stack = new DisposableStack();
  const descriptor = stack.adopt(openSync(path, 'r'), closeSync);
  const read = (start: number, length: number): Buffer => {
    const data = Buffer.allocUnsafe(length);
    return data.subarray(0, readSync(descriptor, data, 0, length, start));
  };
  const { size } = fstatSync(descriptor);
  const writer = stack.use(new ChunkWriter(folder, salt));
  writer.beginSegment('', { format: 'parquet', sourcesBytes: sources?.length });
  writer.addRows(size + (sources?.length ?? 0), rows);
  for (let at = 0; at < size; at += COPY_BYTES) writer.write(read(at, COPY_BYTES));
  if (sources) writer.write(sources);
  const footerBytes = parquetFooterBytes(read(size - PARQUET_TRAILER_BYTES, PARQUET_TRAILER_BYTES));
  return writer.seal(read(size - footerBytes, footerBytes));
}

/** DuckDB checks no checksums, so a chunk is read through once before it is handed over. */
export function verifyParquetChunk(path: string): Footer {
  using chunk = new ChunkFile(path);
  const buffer = Buffer.allocUnsafe(COPY_BYTES);
  for (let at = 0; at < chunk.bytes; at += COPY_BYTES)
    chunk.read(at, Math.min(chunk.bytes, at + COPY_BYTES), buffer);
  return chunk.footer;
}
