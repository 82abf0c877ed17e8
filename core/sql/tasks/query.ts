// One task of a query: it runs its stage's SELECT on its share of the inputs, and delivers the rows.
import type { TaskResult } from '../../engine/types.ts';
import { SqlError, type Database } from '../database.ts';
import { parse, toSql } from '../planner/parse.ts';
import { windowsInBlocks } from '../planner/window-blocks.ts';
import { castBack } from '../storable.ts';
import { quoted } from '../text.ts';
import type { StepContext } from './context.ts';
import { boundsOf, deliver } from './deliver.ts';
import { unpackRuns } from './exchange.ts';
import { byBounds } from './partition.ts';
import { withInputs, type Inputs, type QueryStep } from './query-step.ts';
import { parquetFiles, scanSql } from './scan.ts';

const WINDOW_BLOCKS = { count: 64, sampleRows: 20_000 };

async function openInputs(
  { inputs }: QueryStep,
  { database, spec, workFolder }: StepContext,
): Promise<[string, string][]> {
  const files = unpackRuns(workFolder, spec.reads);
  const opened: [string, string][] = [];
  for (const input of inputs) {
    if ('read' in input) {
      const own = files[input.read]!;
      const list = input.columns.map(
        ({ name, type }, index) =>
          `${castBack(own.length > 0 ? `c${index}` : 'null', type)} as ${quoted(name)}`,
      );
      opened.push([
        input.name,
        `select ${list.join() || 'null'} ${own.length > 0 ? `from ${parquetFiles(own)}` : 'where false'}`,
      ]);
      continue;
    }
    const { filter, ...slice } = input.slices[input.slices.length > 1 ? spec.task : 0]!;
    const [paths, scan] = [spec.scans[input.scan]!, { ...slice, columns: input.columns }];
    const select = await scanSql(database, paths, scan);
    opened.push([input.name, filter ? `from (${select}) where ${filter}` : select]);
  }
  return opened;
}

export async function runQuery(step: QueryStep, context: StepContext): Promise<TaskResult> {
  const inputs = await openInputs(step, context);
  try {
    return await deliver(step, inputs, context);
  } catch (error) {
    // Nothing tells beforehand that a window has one huge partition, and the way round that takes three times as long.
    const isFull = error instanceof SqlError && error.facts.exception_type === 'Out of Memory';
    const sql =
      isFull && (await withWindowsInBlocks(context.database, inputs, step.sql).catch(() => undefined));
    if (!sql) throw error;
    return deliver({ ...step, sql }, inputs, context);
  }
}

/** Undefined if the SELECT has no window that can be worked out in blocks. */
export async function withWindowsInBlocks(
  database: Database,
  inputs: Inputs,
  sql: string,
): Promise<string | undefined> {
  const { node, blocks } = windowsInBlocks(await parse(database, sql));
  for (const { name, keys } of blocks) {
    const sample = withInputs(
      inputs,
      await toSql(database, keys),
      'c0 as key',
      1,
      `using sample reservoir(${WINDOW_BLOCKS.sampleRows} rows) repeatable (1)`,
    );
    const block = byBounds('key', await boundsOf(database, sample, WINDOW_BLOCKS.count));
    // A macro repeats its argument, and a lambda works it out once.
    await database.run(
      `create or replace temp macro ${name}(row_key) as list_transform([row_key], lambda key: ${block})[1]`,
    );
  }
  return blocks.length > 0 ? toSql(database, node) : undefined;
}
