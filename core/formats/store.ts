import type { Layout } from './chunk-index.ts';
import { ChunkSink } from './chunk-sink.ts';
import { Cutter, type Cut } from './cutter.ts';
import { UniqueNames } from './names.ts';
import { Packer } from './packer.ts';
import { CHUNK_BYTES_DEFAULT, type Chunk, type SealedChunk } from './types.ts';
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
  /** Takes the chunk's file over. Two calls can be under way at once. */
  onChunk: (chunk: SealedChunk) => Promise<void>;
  onFile?: (layout: Layout, empty: boolean) => void;
}

export async function storeFiles(files: AsyncIterable<Prepared>, options: StoreOptions): Promise<Chunk[]> {
  const packer = new Packer(options.chunkBytes ?? CHUNK_BYTES_DEFAULT);
  await using sink = new ChunkSink(options, options.onChunk);
  const names = new UniqueNames();
  let name = '';
  for await (const { cut, bytes } of files) {
    name = names.claim(cut.name);
    const cutter = new Cutter({ ...cut, name }, packer);
    let empty = true;
    for await (const data of bytes) {
      options.signal.throwIfAborted();
      empty &&= data.length === 0;
      for (let at = 0; at < data.length; at += SLICE_BYTES) {
        cutter.push(data.subarray(at, at + SLICE_BYTES));
        if (packer.queuedBytes >= WRITE_BYTES) await sink.write(packer.takeOutputs(), name);
      }
    }
    cutter.end();
    options.onFile?.(cut.layout, empty);
    if (packer.queuedBytes >= WRITE_BYTES || names.count % WRITE_FILES === 0) {
      await sink.write(packer.takeOutputs(), name);
    }
  }
  packer.endChunk();
  await sink.write(packer.takeOutputs(), name);
  await sink.finish();
  return sink.chunks;
}
