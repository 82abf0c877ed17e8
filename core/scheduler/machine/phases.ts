import { chooseBoundaries } from '../../engine/plan.ts';
import { fingerprintOf } from '../input-fingerprint.ts';
import { noteRate } from './journal.ts';
import { advanceStages, isSettled } from './stages.ts';
import { countedPhases, finalPhase, isWon, type JobState, type Schedule, type Conclusion } from './state.ts';
import { digestsOf, drop, revoke, settleInput } from './tasks.ts';
import { partOf, skipListsOf, historyOf, conclusionOf } from './conclusion.ts';
import { reopenRuns, runsFailure } from './runs.ts';
import { enforceQuota } from './quotas.ts';

/** Moves a job on to its next phase, or to its end, when its tasks allow. */
export function advancePhases(schedule: Schedule, job: JobState): void {
  if (job.concluding) return;
  if (job.runs?.cancelled) return conclude(schedule, job, 'cancelled');
  if (job.runs) job.failure ??= runsFailure(schedule, job);
  if (job.failure) return conclude(schedule, job, 'failed');
  if (job.plan.stages) {
    advanceStages(schedule, job);
    if (job.stages.every(isSettled)) finish(schedule, job);
    return;
  }
  if (!job.boundaries && isWon(job.samples)) {
    const samples = job.samples.tasks.map(({ winner }) =>
      winner?.output?.kind === 'sample' ? winner.output.keys : [],
    );
    job.boundaries = chooseBoundaries(samples, job.plan.reducers);
    job.samples.ready = false;
    job.maps.ready = true;
    job.queue.stale = true;
    job.queue.localOnlySince = null;
    settleInput(schedule, job, job.maps, fingerprintOf(job.boundaries));
  }
  if (!job.boundaries || !isWon(job.maps)) return;
  if (job.plan.reducers > 0 && !job.reduces.fingerprint)
    settleInput(schedule, job, job.reduces, fingerprintOf(digestsOf(job.maps)));
  if (isWon(finalPhase(job))) finish(schedule, job);
}

/** A command's runs are kept whatever its state, so failing one that has finished would free nothing. */
function finish(schedule: Schedule, job: JobState): void {
  if (job.entry.quotaBytes !== undefined && !job.runs) enforceQuota(schedule, job.submitter);
  conclude(schedule, job, job.failure ? 'failed' : 'succeeded');
}

export function removeJob(schedule: Schedule, job: JobState): void {
  for (const attempt of job.running) drop(schedule, attempt, 'cancelled');
  schedule.jobs.delete(job.id);
}

export function conclude(schedule: Schedule, job: JobState, state: Conclusion['state']): void {
  if (job.concluding) return;
  if (state === 'succeeded') job.concluding = true;
  else removeJob(schedule, job);
  for (const attempt of job.running) drop(schedule, attempt, 'superseded');
  noteRate(schedule, job);
  const history = historyOf(job);
  schedule.effects.push({
    type: 'conclude',
    conclusion: conclusionOf(schedule, job, state, history.tally),
    history,
  });
}

/** Runs again the tasks whose parts or skip lists have no copy online, since the job cannot succeed without them. */
export function reopen(schedule: Schedule, job: JobState, missing: string[]): void {
  job.concluding = false;
  const lacking = new Set(missing);
  if (job.runs) return reopenRuns(schedule, job, lacking);
  for (const task of countedPhases(job).flatMap(({ tasks }) => tasks)) {
    const stored = [...partOf(task), ...skipListsOf(task)];
    if (stored.some(({ id }) => lacking.has(id))) revoke(schedule, job, task, 'lost');
  }
}
