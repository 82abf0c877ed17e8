// What a SQL runner can be asked to do. A step is one stage's code, or one piece of work outside any job.
import type { TaskResult } from '../../engine/types.ts';
import type { StepContext } from './context.ts';
import { answerWithJson } from './outputs.ts';

export type Step = { op: 'version' };

export async function runStep(step: Step, context: StepContext): Promise<TaskResult> {
  switch (step.op) {
    case 'version':
      return answerWithJson(context.spec, await context.database.rows('select version()'));
  }
}
