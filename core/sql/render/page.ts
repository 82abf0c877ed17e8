// Finds a few rows of a typed table, to show: by place, by the text that they hold, or in the order of a column.
import type { Column } from '../../formats/typed/table.ts';
import type { StepContext } from '../tasks/context.ts';
import { parquetFiles, scanSql } from '../tasks/scan.ts';
import { literal } from '../text.ts';
import { numbered } from './render.ts';

const SHOWN_CHARS_MAX = 2000;
const TOP_ROWS_MAX = 20_000;

export interface Page {
  /** By default, the chunk's own. */
  columns?: Column[];
  /** The table was text, and is shown as its file has it. */
  asWritten?: boolean;
  /** Places count from the chunk's first row. */
  wanted: { range: [from: number, to: number] } | { places: number[] } | { holding: string; count: number };
}

/** The rows are in the chunk's order. */
export async function page(
  { columns, asWritten, wanted }: Page,
  { database, spec }: StepContext,
): Promise<{ columns: string[]; rows: string[][] }> {
  const paths = spec.scans.flat();
  columns ??= await database.describe(`from ${parquetFiles(paths)}`);
  const cells = numbered(columns, asWritten ? 'written' : 'printed');
  const scan = await scanSql(database, paths, {
    columns: [...cells, { as: 'place', form: 'place' }],
    places: 'range' in wanted ? wanted.range : undefined,
  });
  let filter = '';
  if ('places' in wanted) filter = `where place in (${wanted.places.join()}) order by place`;
  if ('holding' in wanted) {
    const text = `lower(${literal(wanted.holding.toWellFormed())})`;
    filter = `where ${cells.map(({ as }) => `contains(lower(${as}), ${text})`).join(' or ')} limit ${wanted.count}`;
  }
  const shown = cells.map(({ as }) => `coalesce(left(${as}, ${SHOWN_CHARS_MAX}), '')`);
  const rows = await database.rows<string[]>(`select ${shown.join()} from (${scan}) ${filter}`);
  return { columns: columns.map(({ name }) => name), rows };
}

export interface Order {
  column: Column;
  descending: boolean;
  start: number;
  count: number;
}

/** The places of some rows of the sorted table. Only one column is read, and DuckDB spills what does not fit. */
export async function order(
  { column, descending, start, count }: Order,
  { database, spec }: StepContext,
): Promise<number[]> {
  const scan = await scanSql(database, spec.scans.flat(), {
    columns: [
      { as: 'cell', form: 'value', column },
      { as: 'place', form: 'place' },
    ],
  });
  const sorted = `select place from (${scan}) order by cell ${descending ? 'desc' : 'asc'} nulls last, place`;
  // With a limit beside it, DuckDB would hold all the rows up to the page in memory.
  const all = start > TOP_ROWS_MAX ? `with sorted as materialized (${sorted}) from sorted` : sorted;
  return (await database.rows(`${all} limit ${count} offset ${start}`)).map(([place]) => Number(place));
}
