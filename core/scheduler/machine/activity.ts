import {
  countedPhases,
  widthOf,
  type JobState,
  type WorkerState,
  type Phase,
  type Schedule,
} from './state.ts';
import type { Unreadable } from '../submission.ts';
import { elapsedMs } from './tasks.ts';
import type { Activity, JobProgress, PcActivity, PhaseProgress } from '../types.ts';
import { whyUnreadable, whyWaiting } from './waiting.ts';

/** Each phase's share of the progress bar. The true shares are unknown until the reduces have run. */
const WEIGHTS = { map: 0.65, shuffle: 0.05, reduce: 0.3 };
const ESTIMATED_FROM = { fraction: 0.02, ms: 300 };

function phaseProgress(job: JobState, phase: Phase): PhaseProgress {
  const running = new Set([...job.running].map(({ task }) => task).filter((task) => task.phase === phase));
  let whole = phase.won;
  for (const task of running) {
    if (!task.winner) whole += Math.max(...task.running.map(({ fraction }) => fraction));
  }
  const total = phase.tasks.length;
  return {
    total,
    done: total - phase.needed,
    running: running.size,
    fraction: total === 0 ? 1 : whole / total,
  };
}

function shuffleProgress(job: JobState): PhaseProgress {
  const { tasks, won } = job.reduces;
  const workerJobs = [...job.workers.values()];
  const fetched = new Set(workerJobs.flatMap((workerJob) => [...workerJob.fetched])).size;
  const runs = workerJobs.reduce(
    (total, workerJob) => total + Math.min(workerJob.runs, workerJob.hosted.size * job.maps.won),
    0,
  );
  const whole = won + Math.max(fetched, runs / Math.max(1, job.maps.tasks.length));
  const done = won + fetched;
  const running = job.maps.won > 0 ? Math.max(0, tasks.length - done - job.unhosted.size) : 0;
  return {
    total: tasks.length,
    done,
    running,
    fraction: tasks.length === 0 ? 1 : Math.min(1, whole / tasks.length),
  };
}

/** Slot time so far, scaled to what is left and divided among the slots that the job has now. */
function remainingMs(
  schedule: Schedule,
  job: JobState,
  fraction: number,
  reduce: PhaseProgress,
): number | null {
  const elapsed = elapsedMs(schedule, job);
  if (job.running.size === 0 || elapsed < ESTIMATED_FROM.ms) return null;
  if (job.runs)
    return job.runs.made === 0 ? null : (job.maps.needed * job.runs.ms) / job.runs.made / job.running.size;
  if (fraction < ESTIMATED_FROM.fraction) return null;
  const running = [...job.running];
  const reducing = job.maps.needed === 0 && reduce.total > 0 && reduce.fraction >= ESTIMATED_FROM.fraction;
  const finishedMs = (reducing ? [job.reduces] : countedPhases(job)).reduce(
    (total, { wonMs }) => total + wonMs,
    0,
  );
  const usedMs = running.reduce((total, { record }) => total + elapsed - record.startMs, finishedMs);
  const done = reducing ? reduce.fraction : fraction;
  return Math.max(0, (usedMs * (1 - done)) / done / running.length);
}

/** Later stages have no size until their input is there, so every task counts alike. */
function allTogether(stages: PhaseProgress[]): PhaseProgress {
  const sum = (part: (stage: PhaseProgress) => number): number =>
    stages.reduce((total, stage) => total + part(stage), 0);
  const total = sum((stage) => stage.total);
  return {
    total,
    done: sum((stage) => stage.done),
    running: sum((stage) => stage.running),
    fraction: total === 0 ? 1 : sum((stage) => stage.fraction * stage.total) / total,
  };
}

function jobProgress(schedule: Schedule, job: JobState): JobProgress {
  const stages = job.plan.stages && job.stages.map((phase) => phaseProgress(job, phase));
  const map = stages ? allTogether(stages) : phaseProgress(job, job.maps);
  map.running += phaseProgress(job, job.samples).running;
  const shuffle = shuffleProgress(job);
  const reduce = phaseProgress(job, job.reduces);
  const weighted =
    WEIGHTS.map * map.fraction + WEIGHTS.shuffle * shuffle.fraction + WEIGHTS.reduce * reduce.fraction;
  const fraction = Math.min(1, reduce.total === 0 ? map.fraction : weighted);
  return {
    id: job.id,
    elapsedMs: elapsedMs(schedule, job),
    fraction,
    remainingMs: remainingMs(schedule, job, fraction, reduce),
    map,
    shuffle,
    reduce,
    ...(job.runs && { hasRuns: true }),
    ...(stages && { stages }),
    waiting: whyWaiting(schedule, job),
  };
}

function unreadableProgress(schedule: Schedule, id: string, reason: Unreadable): JobProgress {
  const none = { total: 0, done: 0, running: 0, fraction: 0 };
  const unstarted = { elapsedMs: 0, fraction: 0, remainingMs: null, map: none, shuffle: none, reduce: none };
  return { id, ...unstarted, waiting: whyUnreadable(schedule, reason) };
}

function workerActivity(schedule: Schedule, worker: WorkerState): PcActivity {
  const slots: PcActivity['slots'] = [];
  for (const { job, record, fraction } of worker.running) {
    slots[record.slot] = {
      job: job.id,
      kind: record.kind,
      ...(record.stage !== undefined && { stage: record.stage }),
      task: record.task,
      ...(job.runs && { isRun: true }),
      backup: !!record.backupOf,
      fraction,
    };
  }
  for (const { job, record } of worker.running) {
    for (let more = widthOf(job) - 1, slot = 0; more > 0; slot++) {
      if (slots[slot]) continue;
      slots[slot] = slots[record.slot]!;
      more--;
    }
  }
  let shuffling = 0;
  for (const job of schedule.jobs.values()) {
    const workerJob = job.workers.get(worker.id);
    if (workerJob && job.maps.won > 0) shuffling += workerJob.hosted.size - workerJob.fetched.size;
  }
  const quarantine = schedule.reputations.get(worker.id)?.quarantine;
  return {
    node: worker.id,
    slots: Array.from(
      { length: Math.max(slots.length, worker.capacity.slots) },
      (_, slot) => slots[slot] ?? null,
    ),
    shuffling,
    benched: quarantine && quarantine.until > schedule.now ? quarantine.problem : null,
  };
}

export function activityOf(schedule: Schedule, unreadable: ReadonlyMap<string, Unreadable>): Activity {
  return {
    jobs: [
      ...schedule.jobs.values().map((job) => jobProgress(schedule, job)),
      ...unreadable.entries().map(([id, reason]) => unreadableProgress(schedule, id, reason)),
    ],
    pcs: [...schedule.workers.values()].map((worker) => workerActivity(schedule, worker)),
  };
}
