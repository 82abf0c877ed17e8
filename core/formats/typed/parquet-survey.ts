// What the Parquet files of one import make as one table: its columns, with their sizes and ranges. Pure.
import { UserError } from '../../errors.ts';
import { PARQUET_MAGIC, type Layout } from '../chunk/chunk-index.ts';
import { COLUMNS_MAX } from '../export/table-rows.ts';
import type { Chunk } from '../types.ts';
import { fieldStatistics, writeParquetFooter, type ParquetSchema, type Range } from './parquet-footer.ts';
import type { ParquetChunk } from './parquet-packer.ts';
import type { Column, TypedTable } from './table.ts';

const SCHEMAS_MAX = 2000;
/** Ranges take room in the catalog for every chunk. */
const RANGED_COLUMNS_MAX = 16;
const WHOLE_NUMBER = /^U?(?:TINYINT|SMALLINT|INTEGER|BIGINT)$/;

export interface Schemas {
  /** For each schema, the first file that has it, and a Parquet file of no rows in base64. */
  files: { name: string; empty: string }[];
  folderColumns: { name: string; type: string }[];
}

export interface United {
  columns: { name: string; type: string }[];
  /** For each field of each schema, its own type and its place among the columns. */
  fields: { type: string; column: number }[][];
}

/** What DuckDB does for an import, in the sandbox. */
export interface ParquetReader {
  unite(schemas: Schemas): Promise<United>;
  /** Writes the file again with small row groups. */
  regroup(path: string, name: string): Promise<{ path: string } & Disposable>;
}

interface Known {
  index: number;
  name: string;
  schema: ParquetSchema;
  bytes: number[];
}

export class ParquetSurvey {
  readonly #schemas = new Map<string, Known>();
  /** The types that all of a folder column's cells could have. */
  readonly #folderTypes = new Map<string, string[]>();
  /** Only those with rows. */
  readonly #chunks: { schema: number; ranges: Map<number, Range> }[] = [];

  addFile(name: string, schema: ParquetSchema, { folderCells = [] }: Layout): void {
    if (!this.#schemas.has(schema.key))
      this.#schemas.set(schema.key, { index: this.#schemas.size, name, schema, bytes: [] });
    for (const [column, cell] of folderCells) {
      const types = this.#folderTypes.get(column) ?? Object.keys(FOLDER_TYPES);
      this.#folderTypes.set(
        column,
        types.filter((type) => cell === '' || FOLDER_TYPES[type]!(cell)),
      );
    }
    if (this.#schemas.size > SCHEMAS_MAX) {
      const message = `These Parquet files have over ${SCHEMAS_MAX} different sets of columns. Store them as several datasets.`;
      throw new UserError('too-many-schemas', message, { limit: SCHEMAS_MAX });
    }
    if (Math.max(schema.fields.length, this.#folderTypes.size) > COLUMNS_MAX) throw tooWide(name);
  }

  addChunk({ schema, groups }: ParquetChunk): void {
    const { index, bytes } = this.#schemas.get(schema.key)!;
    const statistics = groups.map((group) => fieldStatistics(schema, group));
    if (statistics.length === 0) return;
    const ranges = new Map<number, Range>();
    for (const field of schema.fields.keys()) {
      bytes[field] = statistics.reduce((sum, group) => sum + group[field]!.bytes, bytes[field] ?? 0);
      const range = statistics
        .map((group) => group[field]!.range)
        .reduce((a, b) => a && b && [Math.min(a[0], b[0]), Math.max(a[1], b[1])]);
      if (range) ranges.set(field, range);
    }
    this.#chunks.push({ schema: index, ranges });
  }

  async table(chunks: Chunk[], reader: ParquetReader): Promise<TypedTable> {
    const known = [...this.#schemas.values()];
    const united = await reader.unite({
      files: known.map(({ name, schema }) => ({
        name,
        empty: Buffer.concat([Buffer.from(PARQUET_MAGIC), writeParquetFooter(schema, [])]).toString('base64'),
      })),
      folderColumns: [...this.#folderTypes].map(([name, [type]]) => ({ name, type: type! })),
    });
    if (united.columns.length > COLUMNS_MAX) throw tooWide(known.at(-1)!.name);
    const columns = united.columns.map((column): Column => ({ ...column, bytes: 0 }));
    for (const { index, bytes } of known) {
      for (const [field, size] of bytes.entries())
        columns[united.fields[index]![field]!.column]!.bytes! += size;
    }
    let ranged = 0;
    for (const [index, column] of columns.entries()) {
      const ends = this.#chunks.flatMap(
        ({ schema, ranges }) =>
          ranges.get(united.fields[schema]!.findIndex((each) => each.column === index)) ?? [NaN],
      );
      const span =
        ends.reduce((a, b) => Math.max(a, b), -Infinity) - ends.reduce((a, b) => Math.min(a, b), Infinity);
      if (span >= 0 && WHOLE_NUMBER.test(column.type)) column.values = span + 1;
      const ranges = ranged < RANGED_COLUMNS_MAX && this.#risingRanges(united, index, chunks);
      if (!ranges) continue;
      column.ranges = ranges;
      ranged++;
    }
    return { version: 1, columns };
  }

  /** A chunk with no rows gets the edge at which it lies. */
  #risingRanges({ columns, fields }: United, column: number, chunks: Chunk[]): Range[] | undefined {
    if (!WHOLE_NUMBER.test(columns[column]!.type) || this.#chunks.length === 0) return undefined;
    const found: Range[] = [];
    for (const { schema, ranges } of this.#chunks) {
      const field = fields[schema]!.findIndex((each) => each.column === column);
      const range = ranges.get(field);
      if (!range || range[0] < (found.at(-1)?.[1] ?? -Infinity)) return undefined;
      // Statistics are read as signed numbers.
      if (range[0] < 0 && fields[schema]![field]!.type.startsWith('U')) return undefined;
      found.push(range);
    }
    let next = 0;
    return chunks.map(({ records }) => {
      const edge = found[next - 1]?.[1] ?? found[0]![0];
      return records > 0 ? found[next++]! : [edge, edge];
    });
  }
}

/** The first that fits all of a column's cells is its type. A code such as 007 is text. */
const FOLDER_TYPES: Record<string, (cell: string) => boolean> = {
  BIGINT: (cell) => /^(?:0|-?[1-9]\d{0,17})$/.test(cell),
  'DECIMAL(18,6)': (cell) => /^-?(?:0|[1-9]\d{0,11})(?:\.\d{1,6})?$/.test(cell),
  DATE: (cell) => /^\d{4}-\d\d-\d\d$/.test(cell) && new Date(cell).toJSON()?.startsWith(cell) === true,
  BOOLEAN: (cell) => /^(?:true|false)$/.test(cell),
  VARCHAR: () => true,
};

const tooWide = (file: string): UserError =>
  new UserError('too-many-columns', `With ${file}, the table has over ${COLUMNS_MAX} columns.`, {
    file,
    limit: COLUMNS_MAX,
  });
