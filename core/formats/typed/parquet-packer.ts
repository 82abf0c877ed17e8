// Cuts Parquet files into chunks between row groups. Their bytes are kept as they are, so `get` gives the files back.
// Small files of one schema share a chunk. Pure: it queues the bytes to write.
import { ChunkIndexer, PARQUET_MAGIC, type Layout } from '../chunk/chunk-index.ts';
import type { Output } from '../chunk/packer.ts';
import type { Stretch } from './parquet-file.ts';
import { moved, writeParquetFooter, type ParquetSchema, type RowGroup } from './parquet-footer.ts';

/** Each query parses a chunk's whole footer, which has an entry for each column of each row group. */
const FOOTER_ENTRIES_MAX = 20_000;
/** Each row's folder is looked up among its chunk's. */
const FOLDERS_MAX = 64;

export interface ParquetChunk {
  schema: ParquetSchema;
  groups: RowGroup[];
  /** As in `Contents.fileStarts`. */
  fileStarts: [starts: number, continues: boolean];
}

interface OpenChunk extends ParquetChunk {
  indexer: ChunkIndexer;
  entries: number;
  folders: Set<string>;
}

export interface PackedFile {
  name: string;
  schema: ParquetSchema;
  layout: Layout;
}

export class ParquetPacker {
  readonly #targetBytes: number;
  readonly #onChunk: (chunk: ParquetChunk) => void;
  readonly #salt: string | undefined;
  #chunk: OpenChunk | undefined;
  #outputs: Output[] = [];

  constructor(targetBytes: number, onChunk: (chunk: ParquetChunk) => void, salt?: string) {
    this.#salt = salt;
    this.#targetBytes = targetBytes;
    this.#onChunk = onChunk;
  }

  /** The stretch's bytes must follow, through `write`. */
  begin({ name, schema, layout }: PackedFile, { start, end, groups }: Stretch): void {
    const folder = JSON.stringify(layout);
    if (!this.#fits(schema, folder, end - start)) this.endChunk();
    const isNew = !this.#chunk;
    const chunk = (this.#chunk ??= {
      schema,
      groups: [],
      fileStarts: [0, start > 0],
      indexer: new ChunkIndexer(this.#salt),
      entries: 0,
      folders: new Set(),
    });
    const { indexer } = chunk;
    if (isNew && start > 0) {
      // Readers take an offset under 4 for no page at all. These bytes belong to no segment.
      indexer.skip(PARQUET_MAGIC.length);
      this.write(Buffer.from(PARQUET_MAGIC));
    }
    if (start === 0) chunk.fileStarts[0]++;
    if (start === 0 || isNew) indexer.beginSegment(name, layout, start > 0);
    chunk.folders.add(folder);
    chunk.entries += schema.fields.reduce((sum, { leaves }) => sum + leaves, 0) * (groups.length || 1);
    for (const group of groups) chunk.groups.push(moved(group, indexer.bytes - start));
    indexer.addRows(
      end - start,
      groups.reduce((sum, { rows }) => sum + rows, 0),
    );
  }

  write(data: Buffer): void {
    this.#chunk!.indexer.digest(data);
    this.#outputs.push({ data });
  }

  endChunk(): void {
    if (!this.#chunk) return;
    const { indexer, schema, groups } = this.#chunk;
    const { ending, chunk } = indexer.finish(writeParquetFooter(schema, groups));
    this.#outputs.push({ data: ending, completes: chunk });
    this.#onChunk(this.#chunk);
    this.#chunk = undefined;
  }

  takeOutputs(): Output[] {
    return this.#outputs.splice(0);
  }

  #fits(schema: ParquetSchema, folder: string, length: number): boolean {
    if (!this.#chunk) return true;
    const { indexer, entries, folders } = this.#chunk;
    if (schema.key !== this.#chunk.schema.key || entries >= FOOTER_ENTRIES_MAX) return false;
    if (folders.size === FOLDERS_MAX && !folders.has(folder)) return false;
    return indexer.bytes + length <= this.#targetBytes;
  }
}
