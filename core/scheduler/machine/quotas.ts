// Stops jobs whose results would take their owner far past a storage quota.
import { partOf } from './conclusion.ts';
import { finalPhase, type JobState, type Schedule } from './state.ts';
import { QUOTA_OVERRUN_MAX } from '../queue-limits.ts';
import type { RunsOutput } from '../protocol.ts';

function resultBytes(job: JobState): number {
  const chunks = job.runs
    ? [...job.runs.committed].flatMap(({ output }) => (output as RunsOutput).chunks)
    : finalPhase(job).tasks.flatMap(partOf);
  return chunks.reduce((total, { bytes }) => total + bytes, 0);
}

/** A person's jobs count together. Those with the largest results fail first, until the rest fit. */
export function enforceQuota(schedule: Schedule, submitter: string): void {
  const jobs = [...schedule.jobs.values()]
    .filter((job) => job.submitter === submitter && job.entry.quotaBytes !== undefined)
    // A command keeps its finished runs even when it fails.
    .filter((job) => job.runs || !job.failure)
    .map((job) => ({ job, bytes: resultBytes(job) }))
    .sort((a, b) => b.bytes - a.bytes);
  let total = jobs.reduce((sum, { bytes }) => sum + bytes, schedule.storedBytes(submitter));
  for (const { job, bytes } of jobs) {
    const quotaBytes = job.entry.quotaBytes!;
    if (bytes === 0 || job.concluding || total <= QUOTA_OVERRUN_MAX * quotaBytes) continue;
    const message =
      'Its result would take you past twice your quota. Make the result smaller, delete something with labreduce rm, or ask an admin for more.';
    job.failure ??= { code: 'result-over-quota', message, detail: { quotaBytes } };
    if (!job.runs) total -= bytes;
  }
}

export function enforceQuotas(schedule: Schedule): void {
  const limited = schedule.jobs.values().filter(({ entry }) => entry.quotaBytes !== undefined);
  for (const submitter of new Set(limited.map((job) => job.submitter))) enforceQuota(schedule, submitter);
}
