// A node in the test's process, and Parquet files from a DuckDB of the test's own.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll } from 'vitest';
import { fromFrames } from '../../core/api/contract/frames.ts';
import { storeDataset } from '../../core/api/handlers/data/store.ts';
import { storeFiles } from '../../core/api/handlers/data/upload.ts';
import { sealParquet } from '../../core/formats/typed/parquet-chunk.ts';
import { startEmbeddedNode } from '../../main/node/embedded.ts';

export async function typedTables() {
  const folder = mkdtempSync(join(tmpdir(), 'labreduce-typed-'));
  const { connection, services, ...node } = await startEmbeddedNode(join(folder, 'home'), false);
  afterAll(async () => {
    await node[Symbol.asyncDispose]();
    rmSync(folder, { recursive: true });
  });
  const duckdb = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();
  await duckdb.run("set TimeZone = 'UTC'");
  const { person } = await connection.call('session', {});
  const caller = { person, admin: true, signal: new AbortController().signal };
  let count = 0;
  const newPath = () => join(folder, `${count++}.parquet`);
  async function write(select: string, options = '') {
    const path = newPath();
    const { rowsChanged } = await duckdb.run(`copy (${select}) to '${path}' (format parquet${options})`);
    return { path, rows: rowsChanged };
  }
  const download = (dataset: string, as: any, more = {}) =>
    connection.stream('download', { options: { dataset, as, ...more } });
  return {
    folder,
    connection,
    services,
    caller,
    parquet: async (select: string, options = '') => readFileSync((await write(select, options)).path),
    /** `t` is the Parquet file. */
    query: async (file: Buffer, sql: string) => {
      const path = newPath();
      writeFileSync(path, file);
      await duckdb.run(`create or replace view t as from '${path}'`);
      return (await duckdb.runAndReadAll(sql)).getRowsJson();
    },
    put: async (files: Record<string, string | Uint8Array>, reading = {}) => {
      const streams = Object.entries(files).map(([name, content]) => ({
        name,
        bytes: ReadableStream.from([Buffer.from(content)]),
      }));
      const options = { name: `d${count++}`, reading };
      return (await storeFiles(services, ReadableStream.from(streams), options, caller)).dataset;
    },
    /** Stores what a query would, with a part for each SELECT. */
    result: async (columns: any[], ...selects: string[]) => {
      const stored = await storeDataset(services, `r${count++}`, caller, async (scratch, onChunk) => {
        const chunks: any[] = [];
        for (const select of selects) {
          const { path, rows } = await write(select);
          const sealed = sealParquet(scratch, path, rows);
          chunks.push({ id: sealed.id, bytes: sealed.bytes, records: sealed.records });
          await onChunk(sealed);
        }
        const parts = { chunkCounts: chunks.map(() => 1), inOrder: true };
        return {
          reading: { format: 'parquet' },
          files: chunks.length,
          chunks,
          parts,
          typed: { version: 1, columns },
        };
      });
      return stored.dataset;
    },
    download,
    saved: (dataset: string, as: string, more = {}) => buffer(download(dataset, as, more)),
    text: async (dataset: string, as = 'text', more = {}) =>
      String(await buffer(download(dataset, as, more))),
    files: async (dataset: string) => {
      const found: Record<string, Buffer> = {};
      for await (const { name, bytes } of fromFrames(download(dataset, 'files')))
        found[name] = await buffer(bytes);
      return found;
    },
  };
}
