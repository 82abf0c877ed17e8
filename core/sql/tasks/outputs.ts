// What a task hands back to its node.
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { emptyStats } from '../../engine/task-stats.ts';
import type { StageSpec, TaskResult } from '../../engine/types.ts';

/** Where a step that runs outside any job writes its one file. */
export const answerPath = ({ folder }: StageSpec): string => join(folder, 'answer');

/** Ends a step that has written to `answerPath`. */
export function answered(spec: StageSpec): TaskResult {
  const path = answerPath(spec);
  return { kind: 'map-output', path, offsets: [0, statSync(path).size], digest: '', tally: emptyStats() };
}

export function answerWithJson(spec: StageSpec, value: unknown): TaskResult {
  writeFileSync(answerPath(spec), JSON.stringify(value));
  return answered(spec);
}
