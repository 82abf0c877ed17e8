// What a SQL runner can be asked to do. A step is one stage's code, or one piece of work outside any job.
import type { TaskResult } from '../../engine/types.ts';
import type { StepContext } from './context.ts';
import { answerWithJson } from './outputs.ts';
import { checkCells } from '../builtins/check-cells.ts';
import type { CheckStep } from '../builtins/check-stage.ts';
import { inspect } from '../planner/inspect.ts';
import { checkNames } from '../planner/parse.ts';
import { planQuery, type PlanRequest } from '../planner/plan.ts';
import { runTableWork, type TableWork } from '../render/steps.ts';
import { runQuery } from './query.ts';
import type { QueryStep } from './query-step.ts';
import { runTyping, type TypingStep } from '../typing/step.ts';

export type Step =
  | PlanRequest
  | QueryStep
  | CheckStep
  | TypingStep
  | { op: 'table'; work: TableWork }
  | { op: 'inspect'; query: string }
  | { op: 'check-names'; query: string; tables: { name: string; columns: string[] }[] };

export async function runStep(step: Step, context: StepContext): Promise<TaskResult> {
  switch (step.op) {
    case 'inspect':
      return answerWithJson(context.spec, await inspect(context.database, step.query));
    case 'check-names':
      await checkNames(context.database, step.query, step.tables);
      return answerWithJson(context.spec, null);
    case 'plan':
      return answerWithJson(context.spec, await planQuery(context.database, step));
    case 'table':
      return runTableWork(step.work, context);
    case 'type':
      return runTyping(step, context);
    case 'check-cells':
      return checkCells(step, context);
    case 'query':
      return runQuery(step, context);
  }
}
