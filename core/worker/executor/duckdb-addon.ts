import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { UserError } from '../../errors.ts';

/** DuckDB's native part for this platform, which npm installs beside LabReduce. Its library is in the same folder. */
export function duckdbAddon(): string {
  const name = `@duckdb/node-bindings-${process.platform}-${process.arch}`;
  try {
    return realpathSync(createRequire(import.meta.url).resolve(`${name}/duckdb.node`));
  } catch (cause) {
    const message = `Tables need the package ${name}, which a PC lacks. Install LabReduce there again, with its optional dependencies.`;
    throw new UserError('duckdb-missing', message, { name }, { cause });
  }
}
