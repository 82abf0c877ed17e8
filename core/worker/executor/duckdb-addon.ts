import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';

/** DuckDB's native part for this platform, which npm installs beside LabReduce. Its library is in the same folder. */
export function duckdbAddon(): string {
  const name = `@duckdb/node-bindings-${process.platform}-${process.arch}/duckdb.node`;
  return realpathSync(createRequire(import.meta.url).resolve(name));
}
