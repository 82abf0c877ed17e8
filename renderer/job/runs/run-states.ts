import type { JobSummary } from '../../../core/api/contract/calls.ts';
import type { RunSummary } from '../../../core/api/contract/run-calls.ts';

/** By the letters of `RunsOverview.states`. */
const RUN_STATES = { s: 'succeeded', f: 'failed', r: 'running', w: 'waiting' } as const;

type Letter = keyof typeof RUN_STATES;
export type RunState = (typeof RUN_STATES)[Letter];

export const stateAt = (states: string, index: number): RunState => RUN_STATES[states[index] as Letter];

export const stateOf = ({ failure }: RunSummary): RunState => (failure ? 'failed' : 'succeeded');

export const hasEnded = (state: RunState): boolean => state === 'succeeded' || state === 'failed';

/** Once the job has ended, a run that still waits never will run. */
export function stateKey(state: RunState, jobRuns: boolean): `runState.${RunState | 'notRun'}` {
  return `runState.${state === 'waiting' && !jobRuns ? 'notRun' : state}`;
}

export function countStates(states: string): Record<RunState, number> {
  const counts = { succeeded: 0, failed: 0, running: 0, waiting: 0 };
  for (let index = 0; index < states.length; index++) counts[stateAt(states, index)]++;
  return counts;
}

/** The nearest failed run after `from`, or before it, going round at the ends. It is -1 if none failed. */
export function nextFailed(states: string, from: number, direction: 1 | -1): number {
  const near = direction === 1 ? states.indexOf('f', from + 1) : states.slice(0, from).lastIndexOf('f');
  if (near >= 0) return near;
  return direction === 1 ? states.indexOf('f') : states.lastIndexOf('f');
}

/** The runs to list by name: all that have ended if the job is small, and otherwise the first that failed. */
export function listedRuns(states: string, countMax: number): number[] {
  const indexes: number[] = [];
  for (let index = 0; index < states.length && indexes.length < countMax; index++) {
    const state = stateAt(states, index);
    if (states.length <= countMax ? hasEnded(state) : state === 'failed') indexes.push(index);
  }
  return indexes;
}

export const unfinishedCount = ({ runs }: JobSummary): number => (runs ? runs.total - runs.succeeded : 0);

export function canRetry(job: JobSummary): boolean {
  return job.state !== 'running' && job.result !== null && unfinishedCount(job) > 0;
}

/** The counts of a job that failed only in that some of its runs did. */
export function failedRunsOf({ runs, failure }: JobSummary): { count: number; total: number } | undefined {
  return runs && failure?.code === 'runs-failed' ? { count: runs.failed, total: runs.total } : undefined;
}
