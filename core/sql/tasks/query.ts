// One task of a query: it runs its stage's SELECT on its share of the inputs, and delivers the rows.
import type { TaskResult } from '../../engine/types.ts';
import { castBack } from '../storable.ts';
import { quoted } from '../text.ts';
import type { StepContext } from './context.ts';
import { deliver } from './deliver.ts';
import { unpackRuns } from './exchange.ts';
import type { QueryStep } from './query-step.ts';
import { parquetFiles, scanSql } from './scan.ts';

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
  return deliver(step, await openInputs(step, context), context);
}
