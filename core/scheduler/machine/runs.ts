// A command has a task for each run. Short runs share an attempt: the tasks after its own ride along with it.
// An attempt may end after fewer runs than it was given, and the rest queue again.
import { runContents, runPartsOf, runStatesOf, type RunPart } from '../../formats/runs/parts.ts';
import type { Contents } from '../../formats/types.ts';
import type { Failure } from '../../job/types.ts';
import { datasetsReadBy, type Dataset } from '../../storage/catalog/entries.ts';
import type { RunsOutput } from '../protocol.ts';
import type { StoredChunk } from '../types.ts';
import { acceptsJob, eligibleWorkers } from './eligible-workers.ts';
import { isPlain } from './queue.ts';
import {
  nameOf,
  workerJobState,
  type Attempt,
  type JobState,
  type RunsState,
  type Schedule,
  type TaskState,
} from './state.ts';
import { drop, end, releaseRiders, runMs, setNeeded } from './tasks.ts';

/** An attempt should be long enough to make up for storing its output, and short enough to share the end out. */
const BATCH_MS = { least: 50, most: 500 };
const BATCH_RUNS_MAX = 1000;
/** By then a runner starts no further run, so the riders would only wait. */
const RIDE_MS_MAX = 3000;
const FIRST_RUNS = 20;
/** A PC that fails this many runs and no other, while others succeed, may lack something that the command needs. */
const SUSPECT_FAILURES = 3;
const SUSPECT_MS = 60_000;

/** The runs that succeeded in the job that this one retries are done already. */
export function createRunsState(tasks: TaskState[], earlier: Dataset | undefined): RunsState {
  const state = { earlier, committed: new Set<Attempt>(), made: 0, ms: 0, failed: new Set<TaskState>() };
  for (const [index, run] of (earlier ? runStatesOf(earlier.contents) : []).entries()) {
    if (run?.failed !== false) continue;
    const task = tasks[index]!;
    task.needed = false;
    task.phase.needed--;
    task.phase.won++;
  }
  return { ...state, cancelled: false, reviewedAt: null };
}

export function ridersFor(schedule: Schedule, job: JobState, task: TaskState): TaskState[] {
  const { made, ms } = job.runs!;
  if (made === 0 || !isPlain(task)) return [];
  const eachMs = Math.max(0.1, ms / made);
  let slots = 0;
  for (const node of eligibleWorkers(schedule, job)) slots += schedule.workers.get(node)!.capacity.slots;
  const shareMs = (job.maps.needed * eachMs) / (2 * slots);
  const count = Math.min(BATCH_RUNS_MAX, Math.min(BATCH_MS.most, Math.max(BATCH_MS.least, shareMs)) / eachMs);
  const next = job.maps.tasks.slice(task.index + 1, task.index + Math.floor(count));
  const stop = next.findIndex(
    (other) => !isPlain(other) || other.split!.chunkId !== task.split!.chunkId || other.split!.following,
  );
  return stop < 0 ? next : next.slice(0, stop);
}

const tasksOf = (job: JobState, { first, count }: RunsOutput): TaskState[] =>
  job.maps.tasks.slice(first, first + count);

/** Takes those of an attempt's runs that no other has made. */
export function commitRuns(schedule: Schedule, attempt: Attempt, output: RunsOutput): void {
  const { job, record } = attempt;
  const runs = job.runs!;
  if (attempt.output) return;
  const tasks = tasksOf(job, output).filter(({ needed }) => needed);
  if (tasks.length === 0) return drop(schedule, attempt, 'superseded');
  const failed = new Set(output.failed);
  const workerJob = workerJobState(job, record.node);
  for (const task of tasks) {
    setNeeded(schedule, job, task, false);
    task.winner = attempt;
    if (failed.has(task.index)) runs.failed.add(task);
    workerJob[failed.has(task.index) ? 'failedRuns' : 'succeededRuns']++;
  }
  end(schedule, attempt, 'committed');
  for (const task of tasks)
    for (const rival of task.running) if (rival.task === task) drop(schedule, rival, 'superseded');
  attempt.output = output;
  Object.assign(record, {
    runs: output.count,
    bytesIn: output.totals.bytesIn,
    bytesOut: output.totals.bytesOut,
  });
  runs.committed.add(attempt);
  runs.made += output.count;
  runs.ms += output.ms;
  job.maps.won += tasks.length;
  job.maps.wonMs += runMs(schedule, attempt) - (record.pausedMs ?? 0);
  job.maps.wonSize += tasks.reduce((total, { size }) => total + size, 0);
  job.moved.input += output.totals.bytesIn;
  job.moved.output += output.totals.bytesOut;
}

function runAgain(schedule: Schedule, job: JobState, task: TaskState): void {
  task.winner = null;
  job.runs!.failed.delete(task);
  job.maps.won--;
  setNeeded(schedule, job, task, true);
}

function revokeRuns(schedule: Schedule, attempt: Attempt, state: 'lost' | 'failed'): void {
  const { job } = attempt;
  for (const task of tasksOf(job, attempt.output as RunsOutput))
    if (task.winner === attempt) runAgain(schedule, job, task);
  attempt.output = null;
  job.runs!.committed.delete(attempt);
  drop(schedule, attempt, state);
}

/** Makes again the runs whose output has no copy online. */
export function reopenRuns(schedule: Schedule, job: JobState, lacking: Set<string>): void {
  const runs = job.runs!;
  const isLacking = ({ chunks }: { chunks: { id: string }[] }): boolean =>
    chunks.some(({ id }) => lacking.has(id));
  for (const attempt of runs.committed)
    if (isLacking(attempt.output as RunsOutput)) revokeRuns(schedule, attempt, 'lost');
  if (!runs.earlier) return;
  const whole = runPartsOf(runs.earlier.contents).filter((part) => !isLacking(part));
  runs.earlier = { ...runs.earlier, contents: runContents(job.maps.tasks.length, whole) };
  for (const [index, run] of runStatesOf(runs.earlier.contents).entries()) {
    const task = job.maps.tasks[index]!;
    if (!task.needed && !task.winner && run?.failed !== false) runAgain(schedule, job, task);
  }
}

/** A broken PC fails quickly, and would take most of the runs. Its failures count once another PC shares them. */
function retrySuspectFailures(schedule: Schedule, job: JobState): void {
  for (const [node, workerJob] of job.workers) {
    if (workerJob.succeededRuns > 0 || workerJob.failedRuns < SUSPECT_FAILURES) continue;
    const eligible = eligibleWorkers(schedule, job);
    if (![...job.workers].some(([other, { succeededRuns }]) => succeededRuns > 0 && eligible.has(other)))
      return;
    const pc = nameOf(schedule, node);
    const message = `Waiting for another PC, because every run on ${pc} has failed.`;
    job.excluded.set(node, {
      until: schedule.now + SUSPECT_MS,
      problem: { code: 'runs-failing', message, detail: { pc } },
    });
    job.eligible = null;
    workerJob.failedRuns = 0;
    for (const attempt of job.runs!.committed)
      if (attempt.record.node === node) revokeRuns(schedule, attempt, 'failed');
    for (const attempt of job.running) if (attempt.record.node === node) drop(schedule, attempt, 'yielded');
  }
}

export function reviewRuns(schedule: Schedule, job: JobState): void {
  const runs = job.runs!;
  for (const attempt of job.running) {
    const { record } = attempt;
    if (runMs(schedule, attempt) > RIDE_MS_MAX) releaseRiders(schedule, attempt);
    if (!acceptsJob(schedule.workers.get(record.node)!.capacity, job.entry))
      record.pausedMs = (record.pausedMs ?? 0) + schedule.now - (runs.reviewedAt ?? schedule.now);
  }
  runs.reviewedAt = schedule.now;
}

/** Why the job has failed, if it has. A retry is not stopped early, or the later runs could never be reached. */
export function runsFailure(schedule: Schedule, job: JobState): Failure | null {
  retrySuspectFailures(schedule, job);
  const { failed } = job.runs!;
  const { tasks, needed, won } = job.maps;
  if (needed === 0 && failed.size > 0) {
    const message = `${failed.size.toLocaleString('en')} of ${tasks.length.toLocaleString('en')} runs failed.`;
    return { code: 'runs-failed', message, detail: { failed: failed.size, total: tasks.length } };
  }
  const allFail = !job.entry.retryOf && failed.size === won && won >= FIRST_RUNS;
  if (!allFail || !tasks.slice(0, FIRST_RUNS).every((task) => failed.has(task))) return null;
  const message = `The first ${FIRST_RUNS} runs all failed, so the job stopped early.`;
  return { code: 'first-runs-failed', message, detail: { count: FIRST_RUNS } };
}

/** The runs that have ended so far, with those of the job that this one retries. */
export function runsResult(job: JobState): { contents: Contents; stored: StoredChunk[] } {
  const { earlier, committed } = job.runs!;
  const outputs = [...committed].map(({ output }) => output as RunsOutput).sort((a, b) => a.first - b.first);
  const own = outputs.map(({ first, count, failed, files, chunks }): RunPart => ({
    first,
    count,
    failed,
    files,
    chunks: chunks.map(({ id, bytes, records }) => ({ id, bytes, records })),
  }));
  const contents = runContents(job.maps.tasks.length, [
    ...(earlier ? runPartsOf(earlier.contents) : []),
    ...own,
  ]);
  const { runs } = contents;
  if (earlier) runs.replaces = earlier.id;
  if (runs.succeeded < runs.total) runs.holds = datasetsReadBy(job.entry).filter((id) => id !== earlier?.id);
  const holders = new Map(outputs.flatMap(({ chunks }) => chunks.map((chunk) => [chunk.id, chunk.holders])));
  const stored = contents.chunks.map((chunk) => ({
    ...chunk,
    holders: holders.get(chunk.id) ?? earlier?.homes[chunk.id] ?? [],
  }));
  return { contents, stored };
}
