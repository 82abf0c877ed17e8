import { raiseAgeTo, learnAll, noteLog } from './journal.ts';
import { isTaskOutput, type JobReport, type Progress } from '../protocol.ts';
import { updateReputations, noRoom, handleUnfinished } from './retry-policy.ts';
import { outputMissing } from './shuffle.ts';
import {
  sendOrder,
  workerJobState,
  type Attempt,
  type JobState,
  type WorkerState,
  type Schedule,
} from './state.ts';
import { advance, commit, drop, host, remember, resume } from './tasks.ts';
import { commitRuns } from './runs.ts';

export function applyReport(schedule: Schedule, job: JobState, worker: WorkerState, report: JobReport): void {
  switch (report.type) {
    case 'attempt':
      return attemptReported(schedule, job, worker, report);
    case 'facts':
      return learnAll(schedule, job, report.facts);
    case 'log':
      return noteLog(schedule, job, report.attempt, worker.id, report.text);
    case 'hosting': {
      const task = job.reduces.tasks[report.partition];
      if (!task?.needed) sendOrder(schedule, worker.id, { ...report, type: 'host', wanted: false });
      else if (!task.hosts.includes(worker.id)) host(schedule, job, task, worker.id);
      return;
    }
    case 'fetched': {
      if (report.stage !== undefined) {
        const task = job.stages[report.stage]?.tasks[report.partition];
        if (task && !task.winner) task.size = Math.max(1, task.scan!.bytes + report.bytes);
        return;
      }
      const task = job.reduces.tasks[report.partition];
      const workerJob = job.workers.get(worker.id);
      if (!task || !workerJob?.hosted.has(task)) return;
      workerJob.hosted.set(task, report.basis);
      workerJob.fetched.add(task);
      if (!task.winner) task.size = Math.max(1, report.bytes);
      return;
    }
    case 'missing':
      for (const attempt of report.attempts) outputMissing(schedule, job, attempt, worker.id, report.why);
      return;
    case 'no-room':
      return noRoom(schedule, job, worker.id, report.disk);
  }
}

/** Whether an attempt could still become its task's winner. */
function isOfUse({ task, fingerprint }: Attempt): boolean {
  const outputLost = task.winner?.output?.kind === 'map-output' && !task.served;
  return (task.needed || outputLost) && (task.phase.fingerprint ?? fingerprint) === fingerprint;
}

/** The attempt may be one that this master started, or one that began before the worker's channel opened. */
function attemptReported(
  schedule: Schedule,
  job: JobState,
  worker: WorkerState,
  { ticket: spec, earlier, ending }: Extract<JobReport, { type: 'attempt' }>,
): void {
  const attempt = remember(schedule, job, spec, worker.id);
  if (!attempt) return;
  const { record, task } = attempt;
  const wasRunning = record.state === 'running';
  if (earlier && !wasRunning) {
    raiseAgeTo(schedule, job, spec.startMs + earlier.ageMs);
    if (task.winner !== attempt) record.endMs = record.startMs + earlier.runMs;
  } else if (!wasRunning) {
    return;
  }
  if (ending && !isTaskOutput(ending)) {
    if (wasRunning) handleUnfinished(schedule, attempt, ending);
  } else if (ending?.kind === 'runs') {
    commitRuns(schedule, attempt, ending);
    updateReputations(schedule, attempt);
  } else if (!isOfUse(attempt)) {
    if (task.winner !== attempt) drop(schedule, attempt, 'superseded');
  } else if (ending) {
    commit(schedule, attempt, ending, true);
    updateReputations(schedule, attempt);
  } else if (!wasRunning) {
    attempt.advancedAt = schedule.now;
    resume(attempt, worker);
  }
}

export function applyProgress(schedule: Schedule, worker: WorkerState, progress: Progress): void {
  for (const { job: jobId, attempts, runs, bytes } of progress) {
    const job = schedule.jobs.get(jobId);
    if (!job) continue;
    for (const [id, fraction] of attempts) {
      const attempt = job.attempts.get(id);
      if (attempt && worker.running.has(attempt)) advance(schedule, attempt, fraction);
    }
    const workerJob = workerJobState(job, worker.id);
    job.moved.shuffle += Math.max(0, bytes - workerJob.bytes);
    Object.assign(workerJob, { runs, bytes });
  }
}
