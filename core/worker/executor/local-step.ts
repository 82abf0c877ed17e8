// Runs one step of SQL on this PC, outside any job: planning a query, or turning a result into text.
import { mkdir, readFile } from 'node:fs/promises';
import { errorOf } from '../../engine/errors.ts';
import type { TaskResult } from '../../engine/types.ts';
import { fromProblem } from '../../errors.ts';
import { jobOptionsSchema, type JobOptions, type Program } from '../../job/types.ts';
import type { Step } from '../../sql/tasks/steps.ts';
import { deathFailure, emptyFolder } from './bad-records.ts';
import type { ExecutorServices } from './hosted-job.ts';
import { withGoodCopies } from './open-chunks.ts';

export interface LocalStep {
  step: Step;
  /** Chunk ids. The step gets their paths as its `scans`. */
  scans?: string[][];
  /** Files of this PC that are no chunks. The step gets them as one more scan. */
  files?: string[];
  /** The person for whom it runs. */
  owner: string;
  options?: JobOptions;
}

/** The file that a step wrote. Disposing of it deletes it. */
export interface StepAnswer extends Disposable {
  path: string;
  /** From a step that writes chunks. `path` is then their folder. */
  part?: Extract<TaskResult, { kind: 'part' }>;
  json<Value>(): Promise<Value>;
}

const ANY_QUERY: Program = { name: 'sql', language: 'sql', code: '', sources: [] };

/** Starts this person's SQL runner, which takes as long as storing a small input does. */
export function expectLocalStep(owner: string, services: ExecutorServices): void {
  services.pool.warm(services.assignmentOf(ANY_QUERY, jobOptionsSchema.parse({}), owner), 1);
}

export async function runLocalStep(
  { step, scans = [], files, owner, options = jobOptionsSchema.parse({}) }: LocalStep,
  services: ExecutorServices,
  signal: AbortSignal,
): Promise<StepAnswer> {
  const assignment = services.assignmentOf(ANY_QUERY, options, owner);
  const folder = services.newPath();
  using cleanup = new DisposableStack();
  cleanup.defer(() => services.remove(folder));
  await mkdir(folder);
  const outcome = await withGoodCopies(services.storage, signal, async (openChunks) => {
    const paths = await Promise.all(scans.map((ids) => openChunks.paths(ids)));
    if (files) paths.push(files);
    const ending = await services.pool.perform(assignment, {
      call: {
        kind: 'task',
        setup: { options, reducers: 0, sides: [], salt: owner },
        spec: { kind: 'stage', folder, step: JSON.stringify(step), task: 0, scans: paths, reads: [] },
      },
      notify() {},
      signal,
    });
    if (ending.kind === 'chunk-corrupt') await emptyFolder(folder);
    return ending;
  });
  if (outcome.kind === 'died') throw fromProblem(deathFailure(outcome, assignment.limits));
  if (outcome.kind === 'failed') throw errorOf(outcome.failure);
  if (outcome.kind === 'disk-full') throw Object.assign(new Error('The disk is full.'), { code: 'ENOSPC' });
  if (outcome.kind !== 'done' || outcome.result.kind === 'sample')
    throw new Error(`A step ended as ${outcome.kind}.`);
  const { result } = outcome;
  const path = result.kind === 'part' ? folder : result.path;
  const held = cleanup.move();
  return {
    path,
    ...(result.kind === 'part' && { part: result }),
    json: async () => JSON.parse(await readFile(path, 'utf8')) as never,
    [Symbol.dispose]: () => held.dispose(),
  };
}
