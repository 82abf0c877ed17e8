// The steps that read or store a typed table outside any job.
import type { TaskResult } from '../../engine/types.ts';
import type { Schemas } from '../../formats/typed/parquet-survey.ts';
import type { Column } from '../../formats/typed/table.ts';
import type { StepContext } from '../tasks/context.ts';
import { answerWithJson } from '../tasks/outputs.ts';
import { chart, type ChartRequest } from './chart.ts';
import { order, page, type Order, type Page } from './page.ts';
import { regroup } from './regroup.ts';
import { isAscii, render, type Render } from './render.ts';
import { unite } from './unite.ts';

export type TableWork =
  | ({ does: 'render' } & Render)
  | { does: 'is-ascii'; columns: Column[] }
  | ({ does: 'page' } & Page)
  | ({ does: 'order' } & Order)
  | ({ does: 'chart' } & ChartRequest)
  | { does: 'unite'; schemas: Schemas }
  | { does: 'regroup'; name: string };

export async function runTableWork(work: TableWork, context: StepContext): Promise<TaskResult> {
  switch (work.does) {
    case 'render':
      return render(work, context);
    case 'is-ascii':
      return isAscii(work.columns, context);
    case 'page':
      return answerWithJson(context.spec, await page(work, context));
    case 'order':
      return answerWithJson(context.spec, await order(work, context));
    case 'chart':
      return answerWithJson(context.spec, await chart(work, context));
    case 'unite':
      return answerWithJson(context.spec, await unite(work.schemas, context));
    case 'regroup':
      return regroup(work.name, context);
  }
}
