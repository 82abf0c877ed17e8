// A job of stages has a phase for each. A stage's tasks wait until all the outputs that they read can be fetched,
// and fetch them inside their attempts.
import type { NodeId } from '../../cluster/types.ts';
import { mostTasksIn } from '../../engine/stages.ts';
import { eligibleWorkers } from './eligible-workers.ts';
import { ensureJobSent, isQueued, isWon, type JobState, type Phase, type Schedule } from './state.ts';
import { drop, settleInput, setNeeded, digestsOf } from './tasks.ts';
import { fingerprintOf } from '../input-fingerprint.ts';

/** Whether every task of the stage has committed, on the present outputs of all the stages before it. */
export const isSettled = (phase: Phase): boolean => phase.fingerprint !== null && isWon(phase);

export function advanceStages(schedule: Schedule, job: JobState): void {
  for (const phase of job.stages) {
    if (phase.fingerprint === null && phase.reads.every(isSettled))
      settleInput(schedule, job, phase, fingerprintOf(phase.reads.flatMap(digestsOf)));
  }
  // Later stages come first, since making an output again may need an earlier one that was lost too.
  for (const phase of job.stages.toReversed()) if (phase.lost.size > 0) remakeLost(schedule, job, phase);
  for (const phase of job.stages) {
    const ready = phase.fingerprint !== null && phase.reads.every(({ lost }) => lost.size === 0);
    if (ready === phase.ready) continue;
    phase.ready = ready;
    job.queue.stale = true;
  }
}

/** A lost output is made again only if a task waits for it, as those that run may have fetched it already. */
function remakeLost(schedule: Schedule, job: JobState, phase: Phase): void {
  const readers = phase.readers.filter(({ needed }) => needed > 0);
  if (readers.length === 0) {
    if (phase.needed === 0) return;
    for (const task of phase.lost) {
      setNeeded(schedule, job, task, false);
      for (const attempt of task.running) drop(schedule, attempt, 'superseded');
    }
  } else if (
    readers.some(({ tasks }) => tasks.findLast(isQueued)) ||
    job.stragglers.some((task) => task.needed && readers.includes(task.phase))
  ) {
    for (const task of phase.lost) setNeeded(schedule, job, task, true);
  }
}

/** Has as many PCs as the widest stage can use start their runners, while the first stage runs. */
export function warmWorkers(schedule: Schedule, job: JobState): void {
  if (!job.plan.stages || job.attempts.size === 0 || job.concluding) return;
  const eligible = eligibleWorkers(schedule, job);
  const wanted: NodeId[] = [...eligible].slice(0, mostTasksIn(job.plan.stages));
  if (wanted.length > 1) for (const node of wanted) ensureJobSent(schedule, job, node);
}
