// Shows parts of a table through DuckDB: pages of a typed table, and sorted pages and charts of any table.
import { fromProblem, UserError } from '../../../errors.ts';
import { kindOf } from '../../../formats/typed/kinds.ts';
import type { Column } from '../../../formats/typed/table.ts';
import type { Chunk } from '../../../formats/types.ts';
import { remember } from '../../../remember.ts';
import type { Chart, ChartKind } from '../../../sql/render/chart-types.ts';
import type { Page } from '../../../sql/render/page.ts';
import { nameKey } from '../../../sql/text.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { Rows } from '../../contract/calls.ts';
import type { Caller } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { chunksOf } from './chunks.ts';
import { titleOf } from './summaries.ts';
import { TableWorker } from './table-work.ts';

const COLUMNS_LISTED_MAX = 30;
const PAGE_ROWS_MAX = 1000;
const WINDOW_ROWS = 10_000;
const WINDOWS_MAX = 16;

/** The places of some rows of a sorted table, so that scrolling does not sort it again for each page. */
const windows = new Map<string, number[]>();

interface Sort {
  column: string;
  descending: boolean;
}

export class TypedPages {
  readonly #services: NodeServices;
  readonly #original: Dataset;
  readonly #table: Dataset;
  readonly #caller: Caller;
  readonly #worker: TableWorker;

  /** `table` is the typed form of `original`. */
  constructor(services: NodeServices, original: Dataset, caller: Caller, table = original) {
    this.#services = services;
    this.#original = original;
    this.#table = table;
    this.#caller = caller;
    this.#worker = new TableWorker(services, caller);
  }

  async rowsAt(start: number, count: number): Promise<Rows> {
    const rows: string[][] = [];
    for (const { chunk, first } of this.#placedChunks()) {
      const range: [number, number] = [
        Math.max(0, start - first),
        Math.min(chunk.records, start + count - first),
      ];
      if (range[0] < range[1]) rows.push(...(await this.page(chunk, { range })).rows);
    }
    return this.#named(rows);
  }

  async rowsHolding(holding: string, count: number): Promise<Rows> {
    const rows: string[][] = [];
    for (const { chunk } of this.#placedChunks()) {
      if (rows.length < count)
        rows.push(...(await this.page(chunk, { holding, count: count - rows.length })).rows);
    }
    return this.#named(rows);
  }

  async sortedRowsAt(start: number, count: number, sort: Sort): Promise<Rows> {
    const places = await this.#sortedPlaces(start, count, sort);
    const rising = places.toSorted((a, b) => a - b);
    const found = new Map<number, string[]>();
    for (const { chunk, first } of this.#placedChunks()) {
      const own = rising.filter((place) => place >= first && place < first + chunk.records);
      if (own.length === 0) continue;
      const { rows } = await this.page(chunk, { places: own.map((place) => place - first) });
      for (const [index, place] of own.entries()) found.set(place, rows[index]!);
    }
    return this.#named(places.map((place) => found.get(place)!));
  }

  chart(kind: ChartKind, xName: string, yName: string): Promise<Chart> {
    const [x, y] = [this.#column(xName), this.#column(yName)];
    if (!['integer', 'decimal', 'double', 'duration'].includes(kindOf(y.type))) {
      if (y.problem?.detail?.kind === 'number') throw fromProblem(y.problem);
      const message = `The column "${y.name}" holds no numbers to draw. Choose another, or change its type.`;
      throw new UserError('not-chartable', message, { column: y.name });
    }
    return this.#worker.answer({ does: 'chart', kind, x, y }, this.#table.contents.chunks);
  }

  /** In a dataset of mixed formats, which is no typed table, a chunk is shown under its own columns. */
  async page(chunk: Chunk, wanted: Page['wanted']): Promise<Rows> {
    const services = this.#services;
    using _here = await chunksOf(
      services,
      this.#table,
      services.storage.openChunk,
    )(chunk.id, this.#caller.signal);
    const columns = this.#table.contents.typed?.columns.map((column) => ({ ...column, ranges: undefined }));
    const asWritten = this.#original.contents.reading.format === 'csv';
    return await this.#worker.answer({ does: 'page', columns, asWritten, wanted }, [chunk]);
  }

  async #sortedPlaces(start: number, count: number, { column: name, descending }: Sort): Promise<number[]> {
    const column = { ...this.#column(name), ranges: undefined };
    const first = start - (start % WINDOW_ROWS);
    const work = {
      does: 'order',
      column,
      descending,
      start: first,
      count: WINDOW_ROWS + PAGE_ROWS_MAX,
    } as const;
    const key = JSON.stringify([this.#table.id, work]);
    const places =
      windows.get(key) ?? (await this.#worker.answer<number[]>(work, this.#table.contents.chunks));
    remember(windows, key, places, WINDOWS_MAX);
    return places.slice(start - first, start - first + count);
  }

  *#placedChunks(): Generator<{ chunk: Chunk; first: number }, void> {
    let first = 0;
    for (const chunk of this.#table.contents.chunks) {
      if (chunk.records > 0) yield { chunk, first };
      first += chunk.records;
    }
  }

  #named(rows: string[][]): Rows {
    return { columns: this.#table.contents.typed!.columns.map(({ name }) => name), rows };
  }

  #column(name: string): Column {
    const { columns } = this.#table.contents.typed!;
    const found = columns.find((column) => nameKey(column.name) === nameKey(name));
    if (found) return found;
    const file = titleOf(this.#original, this.#services.catalog, this.#caller);
    const names = this.#named([]).columns.slice(0, COLUMNS_LISTED_MAX).join(', ');
    const message = `${file} has no column "${name}". Its columns are ${names}.`;
    throw new UserError('no-such-column', message, { file, column: name, columns: names });
  }
}
