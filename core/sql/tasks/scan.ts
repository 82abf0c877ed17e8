// Reads a typed table's chunks, each of which may hold a column in its own way, as one table.
import { statSync } from 'node:fs';
import { verifyParquetChunk } from '../../formats/typed/parquet-chunk.ts';
import type { Column } from '../../formats/typed/table.ts';
import { remember } from '../../remember.ts';
import { valueSql, writtenSql, type Stored } from '../cells.ts';
import type { Database } from '../database.ts';
import { printedSql } from '../render/values.ts';
import { literal, nameKey, quoted } from '../text.ts';
import { folderColumns } from './folder-columns.ts';

const OPENED_MAX = 1000;
/** A chunk that was whole is trusted for this long. */
const VERIFIED_MS = 600_000;

/** A column's values, its cells as they were written or as they are printed, or each row's place in the table from 0. */
export type ScanColumn = { as: string } & (
  { form: 'value' | 'written' | 'printed'; column: Column } | { form: 'place' }
);

export interface Scan {
  columns: ScanColumn[];
  /** The place in the table of the first chunk's first row. */
  firstPlace?: number;
  /** Only the rows with places from the first of these up to, but not including, the second. */
  places?: [number, number];
}

interface OpenedChunk {
  rows: number;
  /** By `nameKey`. */
  columns: Map<string, Stored>;
  /** DuckDB casts all the files of one read to the first one's types, so only chunks of one schema can share it. */
  schema: string;
  /** Follows the read, to rename a column that would hide the rows' numbers. */
  alias: string;
}

const opened = new Map<string, OpenedChunk>();

async function openChunk(database: Database, path: string): Promise<OpenedChunk> {
  const { ino, mtimeMs } = statSync(path);
  const key = `${path} ${ino} ${mtimeMs} ${Math.floor(performance.now() / VERIFIED_MS)}`;
  const known = opened.get(key);
  if (known) return known;
  const footer = verifyParquetChunk(path);
  const rows = footer.records;
  const own = rows > 0 ? await database.describe(`from ${parquetFiles([path])}`) : [];
  const hides = own.some(({ name }) => nameKey(name) === 'file_row_number');
  const names = own.map(({ name }, index) => (hides ? `stored_${index}` : quoted(name)));
  const columns = new Map<string, Stored>([
    ...folderColumns(footer),
    ...own.map(({ name, type }, index) => [nameKey(name), { sql: names[index]!, type }] as const),
  ]);
  const chunk = { rows, columns, schema: JSON.stringify(own), alias: hides ? ` chunk(${names.join()})` : '' };
  remember(opened, key, chunk, OPENED_MAX);
  return chunk;
}

export const parquetFiles = (paths: string[]): string =>
  `read_parquet([${paths.map(literal).join()}], hive_partitioning = false)`;

function selectList(columns: ScanColumn[], stored: Map<string, Stored>, place: string): string {
  const cellsOf = (wanted: ScanColumn): string => {
    if (wanted.form === 'place') return place;
    if (wanted.column.isUnread)
      throw new Error(`The column ${wanted.column.name} is needed, but was not typed.`);
    const own = stored.get(nameKey(wanted.column.name));
    if (wanted.form === 'written') return own ? writtenSql(own) : 'cast(null as VARCHAR)';
    if (wanted.form === 'printed') return own ? printedSql(wanted.column, own) : 'cast(null as VARCHAR)';
    return own ? valueSql(wanted.column, own) : `cast(null as ${wanted.column.type})`;
  };
  return columns.map((wanted) => `${cellsOf(wanted)} as ${quoted(wanted.as)}`).join() || 'null';
}

/** A SELECT of the chunks' rows, in order. */
export async function scanSql(database: Database, paths: string[], scan: Scan): Promise<string> {
  const { columns, places: [from, to] = [0, Infinity] } = scan;
  const selects: { list: string; paths: string[]; filter: string; schema: string; alias: string }[] = [];
  let next = scan.firstPlace ?? 0;
  for (const path of paths) {
    const { rows, columns: stored, schema, alias } = await openChunk(database, path);
    const first = next;
    next += rows;
    if (Math.max(first, from) >= Math.min(next, to)) continue;
    const list = selectList(columns, stored, `(file_row_number + ${first})`);
    const bounds = [
      ...(from > first ? [`file_row_number >= ${from - first}`] : []),
      ...(to < next ? [`file_row_number < ${to - first}`] : []),
    ];
    const filter = bounds.length > 0 ? ` where ${bounds.join(' and ')}` : '';
    const last = selects.at(-1);
    if (last?.list === list && last.schema === schema && last.filter === '' && filter === '')
      last.paths.push(path);
    else selects.push({ list, paths: [path], filter, schema, alias });
  }
  if (selects.length === 0)
    return `select ${selectList(columns, new Map(), 'cast(0 as BIGINT)')} where false`;
  return selects
    .map(
      ({ list, paths: some, filter, alias }) => `select ${list} from ${parquetFiles(some)}${alias}${filter}`,
    )
    .join(' union all ');
}
