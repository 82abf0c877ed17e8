// The columns of several Parquet files as one table. They are matched by name, and their types widened.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { damaged } from '../../formats/import/damage.ts';
import { kindOf } from '../../formats/typed/kinds.ts';
import type { Schemas, United } from '../../formats/typed/parquet-survey.ts';
import { decimalFor } from '../../formats/typed/widen.ts';
import type { Database } from '../database.ts';
import type { StepContext } from '../tasks/context.ts';
import { parquetFiles } from '../tasks/scan.ts';
import { nameKey } from '../text.ts';

export async function unite({ files, folderColumns }: Schemas, context: StepContext): Promise<United> {
  const { database, workFolder } = context;
  const found = new Map<string, { name: string; column: number; types: Set<string> }>();
  const add = ({ name, type }: { name: string; type: string }): { type: string; column: number } => {
    const known = found.get(nameKey(name)) ?? { name, column: found.size, types: new Set() };
    found.set(nameKey(name), known);
    // That is the type of a column that its writer saw no value in.
    if (type !== '"NULL"') known.types.add(type);
    return { type, column: known.column };
  };
  const fields: United['fields'] = [];
  for (const [index, { name, empty }] of files.entries()) {
    const path = join(workFolder, `${index}.parquet`);
    writeFileSync(path, empty, 'base64');
    const own = await database.describe(`from ${parquetFiles([path])}`).catch((error: Error) => {
      throw damaged(name, error.message.replaceAll(path, name).split('\n')[0]!);
    });
    fields.push(own.map(add));
  }
  folderColumns.forEach(add);
  const columns: United['columns'] = [];
  for (const { name, types } of found.values())
    columns.push({ name, type: await widest(database, [...types]) });
  return { columns, fields };
}

/** DuckDB would also unite a date with a number, or round a decimal. Text holds anything. */
async function widest(database: Database, types: string[]): Promise<string> {
  if (types.length <= 1) return types[0] ?? 'VARCHAR';
  const kinds = new Set(types.map(kindOf));
  const areAll = (...wanted: string[]): boolean => kinds.isSubsetOf(new Set(wanted));
  if (kinds.has('double') && areAll('integer', 'decimal', 'double')) return 'DOUBLE';
  const isExact = areAll('integer', 'decimal') && decimalFor(types) !== undefined;
  if (!isExact && !areAll('date', 'timestamp') && !areAll('nested')) return 'VARCHAR';
  const union = types.map((type) => `select cast(null as ${type})`).join(' union all ');
  return database.describe(union).then(
    ([column]) => column!.type,
    () => 'VARCHAR',
  );
}
