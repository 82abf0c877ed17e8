// Runs a stage's SELECT, and writes its rows where the next stage or the result wants them.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { checkOutputBytes } from '../../engine/errors.ts';
import { emptyStats } from '../../engine/task-stats.ts';
import type { TaskResult } from '../../engine/types.ts';
import { sealParquet } from '../../formats/typed/parquet-chunk.ts';
import { CHUNK_BYTES_DEFAULT } from '../../formats/limits.ts';
import type { Database } from '../database.ts';
import { PARQUET_OPTIONS, storableType } from '../storable.ts';
import { literal, quoted } from '../text.ts';
import type { StepContext } from './context.ts';
import { packOutput } from './exchange.ts';
import { answerWithJson } from './outputs.ts';
import { byBounds, byHash, sortKey } from './partition.ts';
import { withInputs, type Inputs, type QueryStep } from './query-step.ts';

/** From each task. A longer key is cut, which only makes the ranges less even. */
const SAMPLE = { rows: 1000, keyBytes: 200 };
/** When DuckDB writes several files, it mixes the parts of a union unless something after them depends on their order. */
const IN_ORDER = 'qualify row_number() over () > 0';
const TRIAL_ROWS = 100;
/** What a task holds before it writes, over all the files that it has open. */
const ROW_GROUPS_BYTES = 2 ** 24;
const ROW_GROUP_BYTES_MIN = 2 ** 17;
/** These files are read once, so it does not pay to look for repeats in them. */
const EXCHANGE = 'compression lz4, dictionary_size_limit 0, write_bloom_filter false';

export async function deliver(step: QueryStep, inputs: Inputs, context: StepContext): Promise<TaskResult> {
  const { database, spec, setup, workFolder } = context;
  const { delivery, types } = step;
  const shareOf = (all: number): number =>
    Math.floor((all * (spec.task + 1)) / step.tasks) - Math.floor((all * spec.task) / step.tasks);
  const tally = {
    ...emptyStats(),
    recordsIn: shareOf(step.counted.records),
    bytesIn: shareOf(step.counted.bytes),
  };
  const select = (list: string[], rest = IN_ORDER): string =>
    withInputs(inputs, step.sql, list.join(), types.length, rest);
  const stored = types.map(
    (type, index) =>
      `cast(c${index} as ${storableType(type)}) as ${quoted(step.columns?.[index]!.name ?? `c${index}`)}`,
  );
  // So that random() repeats.
  await database.run('select setseed(0.5)');
  if (delivery.to === 'trial') {
    const cells = types.map((_, index) => `coalesce(cast(c${index} as VARCHAR), '')`);
    return answerWithJson(spec, await database.rows(select(cells, `limit ${TRIAL_ROWS}`)));
  }
  const write = async (sql: string, options: string, open = 1): Promise<{ path: string; rows: number }[]> => {
    const groupBytes = Math.max(ROW_GROUP_BYTES_MIN, Math.floor(ROW_GROUPS_BYTES / open));
    const target = join(mkdtempSync(join(workFolder, 'out-')), 'rows');
    const copy = `copy (${sql}) to ${literal(target)} (format parquet, row_group_size_bytes ${groupBytes}, ${options}, return_stats)`;
    const files = await database.rows<[string, string, string]>(copy);
    for (const [, rows, bytes] of files) {
      tally.recordsOut += Number(rows);
      tally.bytesOut += Number(bytes);
    }
    checkOutputBytes(tally.bytesOut, setup.options.outputBytesMax);
    return files.map(([path, rows]) => ({ path, rows: Number(rows) })).filter(({ rows }) => rows > 0);
  };
  if (delivery.to === 'result') {
    const files = await write(select(stored), `${PARQUET_OPTIONS}, file_size_bytes ${CHUNK_BYTES_DEFAULT}`);
    const chunks = files
      .sort((a, b) => a.path.length - b.path.length || (a.path < b.path ? -1 : 1))
      .map(({ path, rows }) => {
        const chunk = sealParquet(spec.folder, path, rows, { salt: setup.salt });
        rmSync(path);
        return chunk;
      });
    return { kind: 'part', chunks, tally };
  }
  const partitions = Array<string | undefined>('partitions' in delivery ? delivery.partitions : 1).fill(
    undefined,
  );
  if (delivery.to === 'keys' || delivery.to === 'order') {
    const last = types.length - 1;
    const [partition, kept] =
      delivery.to === 'order'
        ? [
            byBounds(
              sortKey(delivery.orders),
              await boundsOf(database, inputs.find(([name]) => name === 'sample')![1], delivery.partitions),
            ),
            stored,
          ]
        : [
            delivery.bounds
              ? byBounds(`c${last}`, delivery.bounds.map(String))
              : byHash(`c${last}`, types[last]!, delivery.partitions),
            stored.slice(0, last),
          ];
    const sql = select([...kept, `${partition} as part`]);
    for (const { path } of await write(sql, `${EXCHANGE}, partition_by (part)`, partitions.length)) {
      const place = Number(/part=(\d+)[/\\][^/\\]*$/.exec(path)![1]);
      assert(!partitions[place], 'DuckDB wrote two files for one partition.');
      partitions[place] = path;
    }
  } else {
    const sql =
      delivery.to === 'sample'
        ? select(
            [`${sortKey(delivery.orders)}[:${SAMPLE.keyBytes}] as c0`],
            `using sample reservoir(${SAMPLE.rows} rows) repeatable (1)`,
          )
        : select(stored);
    const partition =
      delivery.to === 'share' ? delivery.first + Math.floor((spec.task * delivery.count) / step.tasks) : 0;
    partitions[partition] = (await write(sql, EXCHANGE))[0]?.path;
  }
  return { ...packOutput(spec.folder, partitions), tally };
}

/** Keys that divide a sample evenly. `sample` selects them as `key`. */
async function boundsOf(database: Database, sample: string, parts: number): Promise<string[]> {
  const firsts = `select min(key) as first from (select key, ntile(${parts}) over (order by key) as part from (${sample})) where part > 1 group by part`;
  return (await database.rows<[string]>(`select hex(first) from (${firsts}) order by first`)).map(
    ([hex]) => `unhex('${hex}')`,
  );
}
