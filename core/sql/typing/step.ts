// The typing step: reads a task's share of a table once, and writes it as typed chunks. decide.ts gives their meaning.
import { join } from 'node:path';
import { emptyStats } from '../../engine/task-stats.ts';
import type { TaskResult } from '../../engine/types.ts';
import { readBlocks } from '../../formats/chunk/blocks.ts';
import { ChunkFile } from '../../formats/chunk/chunk-file.ts';
import { mergeFindings } from '../../formats/typed/findings.ts';
import { sealParquet } from '../../formats/typed/parquet-chunk.ts';
import type { Findings } from '../../formats/typed/table.ts';
import type { OpenChunk, Piece, SealedChunk } from '../../formats/types.ts';
import type { StepContext } from '../tasks/context.ts';
import { literal, quoted } from '../text.ts';
import { Rows } from './rows.ts';
import { BlockReader, readResult, type TableSource } from './sources.ts';
import { Spool } from './spool.ts';
import { PARQUET_OPTIONS } from '../storable.ts';

const CHUNK_BYTES = 56 * 2 ** 20;
const RISING_COLUMNS_MAX = 8;
/** The share of a task's time that goes on reading. */
const READING_SHARE = 0.5;

export interface TypingStep extends TableSource {
  op: 'type';
  /** For each task, its piece of each of its chunks. By default it reads them whole. */
  pieces?: Piece[];
}

export async function runTyping(step: TypingStep, context: StepContext): Promise<TaskResult> {
  using task = new TypingTask(step, context);
  return await task.run();
}

class TypingTask implements Disposable {
  readonly #step: TypingStep;
  readonly #context: StepContext;
  readonly #spool: Spool;
  readonly #rows: Rows;
  readonly #chunks: SealedChunk[] = [];
  readonly #tally = emptyStats();
  #findings: Findings = { columns: [], skipped: 0 };

  constructor(step: TypingStep, context: StepContext) {
    this.#step = step;
    this.#context = context;
    this.#spool = new Spool(join(context.workFolder, 'rows.csv'));
    this.#rows = new Rows(step, this.#spool);
  }

  async run(): Promise<TaskResult> {
    const { result, pieces } = this.#step;
    const { scans, task } = this.#context.spec;
    if (result) await this.#readResult(result, scans[0]!);
    else for (const path of scans[0]!) await this.#readChunk(path, pieces?.[task] ?? { index: 0, count: 1 });
    const findings = { ...this.#findings, skipped: this.#tally.skipCount };
    return { kind: 'part', chunks: this.#chunks, tally: { ...this.#tally, findings } };
  }

  [Symbol.dispose](): void {
    this.#spool[Symbol.dispose]();
  }

  async #readChunk(path: string, piece: Piece): Promise<void> {
    const { host, setup, spec } = this.#context;
    const tally = this.#tally;
    const reader = new BlockReader(this.#rows, (error) => {
      if (!setup.options.skipBadRecords) throw error;
      tally.skipCount++;
      host.skipped?.(error);
    });
    using chunk = new ChunkFile(path);
    const expected = (spec.scans[0]!.length * chunk.bytes) / piece.count;
    for (const block of readBlocks(chunk, piece)) {
      reader.read(block);
      tally.recordsIn += block.records;
      tally.bytesIn += block.bytes.length;
      host.progress(READING_SHARE * Math.min(1, tally.bytesIn / expected));
      if (this.#spool.bytes >= CHUNK_BYTES) await this.#seal();
    }
    await this.#seal();
  }

  /** `paths` are all the result's chunks, or this task's one if they need no merging. */
  async #readResult(result: NonNullable<TableSource['result']>, paths: string[]): Promise<void> {
    const { spec, host } = this.#context;
    const { chunks } = result.contents;
    const contents =
      paths.length === chunks.length
        ? result.contents
        : { ...result.contents, chunks: [chunks[spec.task]!], parts: undefined };
    if (contents !== result.contents)
      this.#rows.line = chunks.slice(0, spec.task).reduce((sum, { records }) => sum + records, 0);
    const byId = new Map(contents.chunks.map(({ id }, index) => [id, paths[index]!]));
    const open: OpenChunk = async (id) => ({ path: byId.get(id)!, [Symbol.dispose]() {} });
    const expected = contents.chunks.reduce((sum, { records }) => sum + records, 1);
    this.#tally.bytesIn = contents.chunks.reduce((sum, { bytes }) => sum + bytes, 0);
    for await (const count of readResult(
      this.#rows,
      { ...result, contents },
      open,
      new AbortController().signal,
    )) {
      this.#tally.recordsIn += count;
      host.progress(Math.min(1, this.#tally.recordsIn / expected));
      if (this.#spool.bytes >= CHUNK_BYTES) await this.#seal();
    }
    await this.#seal();
  }

  async #seal(): Promise<void> {
    const { database, setup, spec, workFolder } = this.#context;
    const { count } = this.#rows;
    const slots = this.#rows.slots.filter(({ isWanted }) => isWanted);
    if (count === 0) return;
    const table = this.#spool.take(slots.map(({ profile }) => profile.storedType));
    // Parquet needs a column. An empty one is the same as none.
    const list = slots.map(({ name }, index) => `c${index + 1} as ${quoted(name)}`).join() || 'c0';
    const path = join(workFolder, 'rows.parquet');
    const rows = slots.length > 0 ? table : `(select cast(null as VARCHAR) as c0 from range(${count}))`;
    const written = await database.copy(
      `select ${list} from ${rows}`,
      path,
      `format parquet, ${PARQUET_OPTIONS}`,
    );
    if (written !== count) throw new Error(`DuckDB wrote ${written} of a chunk's ${count} rows.`);
    const sizes = await database.rows<[number]>(
      `select cast(sum(total_compressed_size) as DOUBLE) from parquet_metadata(${literal(path)}) group by column_id order by column_id`,
    );
    let [rising, stored] = [0, 0];
    const columns = this.#rows.takeFindings().map(({ ranges, ...column }) => ({
      ...column,
      bytes: column.isUnread ? 0 : sizes[stored++]![0],
      ...(ranges && rising++ < RISING_COLUMNS_MAX && { ranges }),
    }));
    this.#findings = mergeFindings(this.#findings, { columns, skipped: 0 })!;
    const chunk = sealParquet(spec.folder, path, count, {
      sources: this.#rows.sources.take(),
      salt: setup.salt,
    });
    this.#chunks.push(chunk);
    this.#tally.recordsOut += count;
    this.#tally.bytesOut += chunk.bytes;
  }
}
