// The master keeps each task's counters apart, since a task may run again and sums must go in task order.
import { tooManyCounters } from '../../engine/errors.ts';
import { toProblem } from '../../errors.ts';
import { COUNTERS_MAX } from '../../job/limits.ts';
import { statsOf } from '../task-output.ts';
import type { TaskOutput } from '../protocol.ts';
import { countedPhases, type JobState } from './state.ts';

const COUNTER_MEGABYTES_MAX = 16;
/** A job of very many tasks may still have a few counters in each. */
const COUNTER_BYTES_PER_TASK = 256;

/** Adds a committed attempt's counters to its job's usage, or subtracts them with -1. Too many fail the job. */
export function trackCounters(job: JobState, output: TaskOutput, sign: 1 | -1): void {
  const { counters } = job;
  counters.bytes += sign * output.counters.length;
  for (const [name] of statsOf(output).counters) {
    const users = (counters.users.get(name) ?? 0) + sign;
    if (users === 0) counters.users.delete(name);
    else counters.users.set(name, users);
  }
  const tasks = countedPhases(job).reduce((total, phase) => total + phase.tasks.length, 0);
  if (counters.users.size > COUNTERS_MAX) job.failure ??= toProblem(tooManyCounters());
  if (counters.bytes > Math.max(COUNTER_MEGABYTES_MAX * 2 ** 20, COUNTER_BYTES_PER_TASK * tasks)) {
    const fault = `made over ${COUNTER_MEGABYTES_MAX} MB of counters, taking each task's apart`;
    job.failure ??= toProblem(tooManyCounters(fault));
  }
}
