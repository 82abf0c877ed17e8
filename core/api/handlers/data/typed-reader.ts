// Reads a typed table from start to end, as text, JSON, rows or a file to save. DuckDB renders it in steps.
import { createReadStream } from 'node:fs';
import { open as openFile } from 'node:fs/promises';
import { ChunkFile } from '../../../formats/chunk/chunk-file.ts';
import { wholeLines, wholeRows } from '../../../formats/csv/whole-rows.ts';
import type { Pair } from '../../../engine/codec/pairs.ts';
import { writePrinted, type TableFormat } from '../../../formats/export/write-table.ts';
import { standardJsonLines } from '../../../formats/json/json-lines.ts';
import { joinParquet, type ParquetPart } from '../../../formats/typed/join-parquet.ts';
import { bytesOf, footerOf } from '../../../formats/typed/parquet-file.ts';
import { readParquetFooter, type Field } from '../../../formats/typed/parquet-footer.ts';
import { plainTypeOf } from '../../../formats/typed/parquet-types.ts';
import type { Column } from '../../../formats/typed/table.ts';
import { rowsReader, textsIn } from '../../../formats/typed/typed-cells.ts';
import type { Chunk } from '../../../formats/types.ts';
import type { Render } from '../../../sql/render/render.ts';
import { storableType } from '../../../sql/storable.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { StepAnswer } from '../../../worker/executor/local-step.ts';
import type { Caller } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { chunksOf, chunksOfPart, CorruptionReporter } from './chunks.ts';
import { TableWorker } from './table-work.ts';

const READ_BYTES = 2 ** 20;
/** Small chunks are rendered together, since each step takes some milliseconds. */
const STEP_BYTES = 4 * 2 ** 20;
const STEP_CHUNKS_MAX = 64;
/** A chunk can hold any number of rows that repeat, and all of a step's text lies on the disk at once. */
const STEP_ROWS_MAX = 4 * 122_880;

/** Rendering takes longer than writing, and a step has one thread. */
const STEPS_AHEAD = 2;

interface Share {
  chunks: Chunk[];
  places?: [from: number, to: number];
}

function inShares(chunks: Chunk[]): Share[] {
  const shares: Share[] = [];
  let [bytes, rows] = [Infinity, 0];
  for (const chunk of chunks) {
    [bytes, rows] = [bytes + chunk.bytes, rows + chunk.records];
    if (bytes <= STEP_BYTES && rows <= STEP_ROWS_MAX && shares.at(-1)!.chunks.length < STEP_CHUNKS_MAX) {
      shares.at(-1)!.chunks.push(chunk);
      continue;
    }
    [bytes, rows] = [chunk.bytes, chunk.records];
    for (let from = 0; from < rows; from += STEP_ROWS_MAX)
      shares.push({
        chunks: [chunk],
        places: rows > STEP_ROWS_MAX ? [from, from + STEP_ROWS_MAX] : undefined,
      });
  }
  return shares;
}

/** A column with a notation may need converting even where its chunk has the right type. */
function holdsAsSaved(fields: Field[], columns: Column[]): boolean {
  const fits = ({ name, type, notation }: Column, index: number): boolean =>
    fields[index]!.name === name &&
    plainTypeOf(fields[index]!) === storableType(type) &&
    (!notation || type === 'VARCHAR');
  return fields.length === columns.length && columns.every(fits);
}

export class TypedReader {
  readonly #columns: Column[];
  readonly #chunks: Chunk[];
  readonly #worker: TableWorker;
  readonly #reporter: CorruptionReporter;
  readonly #signal: AbortSignal;

  constructor(services: NodeServices, dataset: Dataset, caller: Caller, part?: number) {
    this.#columns = dataset.contents.typed!.columns.map(({ name, type, notation }) => ({
      name,
      type,
      notation,
    }));
    this.#chunks = chunksOfPart(dataset.contents, part).filter(({ records }) => records > 0);
    this.#worker = new TableWorker(services, caller);
    this.#reporter = new CorruptionReporter(
      services,
      chunksOf(services, dataset, services.storage.openInOrder(this.#chunks)),
    );
    this.#signal = caller.signal;
  }

  get names(): string[] {
    return this.#columns.map(({ name }) => name);
  }

  async *saved(format: TableFormat): AsyncGenerator<Uint8Array, void> {
    if (format === 'parquet') yield* this.#reporter.stream(joinParquet(this.#parquetParts()));
    else if (format === 'xlsx') yield* this.#workbook();
    else if (format === 'json' || format === 'jsonl')
      yield* standardJsonLines(this.jsonLines(), format === 'json');
    else {
      const ascii = format !== 'csv' || (await this.#isAscii());
      yield* writePrinted(
        this.names,
        ascii,
        format === 'text' ? this.#rendered('text') : this.#printedRows(),
        format,
      );
    }
  }

  /** A sheet starts with its columns' widths, so the texts are measured first. */
  async *#workbook(): AsyncGenerator<Uint8Array, void> {
    const { writeWorkbook } = await import('../../../formats/export/write-workbook.ts');
    const longest = this.#columns.map(() => 0);
    let rows = 0;
    for await (const lines of wholeLines(this.values())) {
      for (const texts of textsIn(lines)) {
        rows++;
        for (let at = 0; at < texts.length; at++)
          longest[at] = Math.max(longest[at]!, texts[at]?.length ?? 0);
      }
    }
    const columns = this.names.map((name, at) => ({ name, longest: longest[at]!, isNumeric: false }));
    yield* writeWorkbook(() => this.pairs(true), { columns, rows });
  }

  /** In blocks of whole rows, with no header. */
  #printedRows(): AsyncIterable<Buffer> {
    return wholeRows(this.#rendered('text'));
  }

  /** In blocks of whole lines. NaN and Infinity are bare. */
  jsonLines(as: 'json' | 'written-json' = 'json'): AsyncIterable<Buffer> {
    return wholeLines(this.#rendered(as));
  }

  /** A line for each row, which is a JSON array of its cells' exact texts. */
  values(): AsyncIterable<Buffer> {
    return this.#rendered('values');
  }

  /** `rounds` is as in `cellReader`. */
  async *pairs(rounds = false): AsyncGenerator<Pair[], void> {
    const rowsIn = rowsReader(this.#columns, rounds);
    for await (const lines of wholeLines(this.values()))
      yield rowsIn(lines).map((row) => [[], row as Pair[1]]);
  }

  async #isAscii(): Promise<boolean> {
    for (const { chunks, places } of inShares(this.#chunks)) {
      if (places?.[0]) continue;
      using _here = await this.#fetch(chunks);
      if (!(await this.#worker.answer({ does: 'is-ascii', columns: this.#columns }, chunks))) return false;
    }
    return true;
  }

  /** A step would fetch them too, but would not wait out a failover, or say which PC is missing. */
  async #fetch(chunks: Chunk[]): Promise<Disposable> {
    using loans = new DisposableStack();
    const opened = await Promise.allSettled(
      chunks.map(async ({ id }) => loans.use(await this.#reporter.open(id, this.#signal))),
    );
    for (const each of opened) if (each.status === 'rejected') throw each.reason;
    return loans.move();
  }

  async #render(as: Render['as'], { chunks, places }: Share): Promise<StepAnswer> {
    using _here = await this.#fetch(chunks);
    return await this.#worker.file({ does: 'render', columns: this.#columns, as, places }, chunks);
  }

  /** Lends each step's file while the next ones are being made. */
  async *#files(as: Render['as'], shares: Share[]): AsyncGenerator<string, void> {
    const waiting = shares.values();
    const coming: Promise<StepAnswer>[] = [];
    const start = (count: number): void => {
      for (let share; count-- > 0 && (share = waiting.next().value);) {
        coming.push(this.#render(as, share));
        coming.at(-1)!.catch(() => {});
      }
    };
    try {
      for (start(STEPS_AHEAD); coming.length > 0;) {
        using file = await coming.shift()!;
        start(1);
        yield file.path;
      }
    } finally {
      for (const unused of coming) unused.then((file) => file[Symbol.dispose]()).catch(() => {});
    }
  }

  async *#rendered(as: Render['as']): AsyncGenerator<Buffer, void> {
    for await (const path of this.#files(as, inShares(this.#chunks)))
      yield* createReadStream(path, { highWaterMark: READ_BYTES }) as AsyncIterable<Buffer>;
  }

  async *#storedParts(): AsyncGenerator<ParquetPart, void> {
    for (const { id } of this.#chunks) {
      using lent = await this.#reporter.open(id, this.#signal);
      using chunk = new ChunkFile(lent.path);
      yield {
        ...readParquetFooter(chunk.parquetFooter!, chunk.bytes),
        read: (start, end) => chunk.read(start, end),
      };
    }
  }

  /** Whether the chunks' row groups can be saved as they are. */
  async #areAsSaved(): Promise<boolean> {
    let key: string | undefined;
    for await (const { schema } of this.#storedParts()) {
      key ??= schema.key;
      if (schema.key !== key || !holdsAsSaved(schema.fields, this.#columns)) return false;
    }
    return key !== undefined;
  }

  async *#parquetParts(): AsyncGenerator<ParquetPart, void> {
    // An empty table is rendered too, for its schema.
    const [first = { chunks: [] }, ...rest] = inShares(this.#chunks);
    // The parts of a small result lie on several PCs, and are fetched all at once.
    using _here = await this.#fetch(first.chunks);
    if (await this.#areAsSaved()) return yield* this.#storedParts();
    for await (const path of this.#files('parquet', [first, ...rest])) {
      await using handle = await openFile(path);
      const bytes = await bytesOf(handle);
      yield { ...bytes, ...readParquetFooter(await footerOf(bytes), bytes.size) };
    }
  }
}
