import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expandRunPlan } from '../../engine/run-plan.ts';
import { fromProblem, UserError } from '../../errors.ts';
import { runContents } from '../../formats/runs/parts.ts';
import { RunReader } from '../../formats/runs/run-reader.ts';
import { summariseRun, type RunSummary } from '../../formats/runs/summary.ts';
import type { OpenChunk } from '../../formats/types.ts';
import type { ExecutorServices } from './hosted-job.ts';
import { layOutShared, superviseRuns } from './hosted-runs.ts';
import type { TrialRequest } from './trial.ts';
import { describeCommand } from '../../job/command/compile.ts';

/** Makes one of a command's runs on this PC, and keeps nothing. */
export async function tryOneRun(
  { program, options, inputs, sides, owner }: TrialRequest,
  index: number,
  services: ExecutorServices,
  signal: AbortSignal,
): Promise<RunSummary> {
  const count = describeCommand(program).runs!.values ?? 0;
  const split = expandRunPlan(count, inputs, '').splits[index];
  if (!split) throw new UserError('no-runs', 'There is no file or value to run the command on.');
  const root = services.newPath();
  const [folder, sharedFolder] = [join(root, 'task'), join(root, 'shared')];
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => services.remove(root));
  cleanup.defer(() => services.pool.release(root));
  await mkdir(folder, { recursive: true });
  await layOutShared(sharedFolder, program, sides, services.storage, signal);
  const assignment = { ...services.assignmentOf(program, options, owner), job: root, sharedFolder };
  const chunkIds = inputs.length > 0 ? [split.chunkId, ...(split.following ?? [])] : [];
  const work = { kind: 'runs' as const, split, count: 1 };
  const outcome = await superviseRuns({ work, chunkIds, options, assignment, folder, signal }, services);
  if (outcome.kind === 'failed') throw fromProblem(outcome.failure);
  if (outcome.kind === 'disk-full')
    throw new UserError('trial-disk-failed', "This PC's disk is full or failing, so it cannot try the job.");
  const { chunks } = outcome.runs;
  const open: OpenChunk = async (id) => ({
    path: chunks.find((chunk) => chunk.id === id)!.path,
    [Symbol.dispose]() {},
  });
  using reader = new RunReader(runContents(index + 1, [outcome.runs]), open, signal);
  const [run] = await Array.fromAsync(reader.runs());
  return await summariseRun(run!);
}
