import type { Database } from '../database.ts';
import { columnNamesIn, tablesIn, type TableUse } from './mistakes.ts';
import { parse } from './parse.ts';

/** What a query reads, as far as its text tells. */
export interface Inspection {
  tables: TableUse[];
  columns?: string[];
}

export async function inspect(database: Database, query: string): Promise<Inspection> {
  const root = await parse(database, query);
  return { tables: tablesIn(query, root), columns: columnNamesIn(root) };
}
