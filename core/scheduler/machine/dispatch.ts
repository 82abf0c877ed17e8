import { eligibleWorkers } from './eligible-workers.ts';
import { absentEssential, hasQueuedInput, nextLocal, nextRemote, nextRetry } from './queue.ts';
import { nextReduce } from './shuffle.ts';
import {
  freeSlots,
  failureHistoryOf,
  slotsOf,
  widthOf,
  type Attempt,
  type JobState,
  type WorkerState,
  type Schedule,
  type TaskState,
} from './state.ts';
import { nextBackup, remainingMs } from './stragglers.ts';
import { drop, runMs, start } from './tasks.ts';
import { ridersFor } from './runs.ts';

/** Slot time is compared in steps of this, because moving a slot to another job costs a new runner. */
const TURN_MS = 2000;
/** How long a job waits for a slot to come free before it takes one from a job that has more than its share. */
const PREEMPT_AFTER_MS = 3000;
/** An attempt with no progress for this long gives its slot to a job that has none. The limit doubles each time. */
const STUCK_MS = 10_000;
/** Preemption discards at most this many times the wait: an hour's work for a job that has waited six minutes. */
const WORK_LOST_PER_WAIT_MAX = 10;
const PREEMPTIONS_PER_REVIEW_MAX = 16;

type Choice = (schedule: Schedule, job: JobState, worker: WorkerState) => TaskState | undefined;

const unlessOnProbation =
  (choose: Choice): Choice =>
  (schedule, job, worker) =>
    (job.workers.get(worker.id)?.probationUntil ?? 0) > schedule.now
      ? undefined
      : choose(schedule, job, worker);

const INPUT_CHOICES = [nextRetry, unlessOnProbation(nextLocal), unlessOnProbation(nextRemote)];
const nextAllowedBackup = unlessOnProbation(nextBackup);

/** The best pairing of one of the job's tasks with one of these PCs. It changes nothing. */
function choose(
  schedule: Schedule,
  job: JobState,
  workers: WorkerState[],
  backups: boolean,
): { task: TaskState; pc: WorkerState } | undefined {
  if (job.concluding || absentEssential(schedule, job)) return undefined;
  const eligible = eligibleWorkers(schedule, job);
  const choices = hasQueuedInput(job) ? [...INPUT_CHOICES] : [];
  if (job.reduces.fingerprint) choices[job.restartGraceUntil > schedule.now ? 'unshift' : 'push'](nextReduce);
  if (backups && job.stragglers.length > 0) choices.push(nextAllowedBackup);
  for (const choice of choices) {
    for (const worker of workers) {
      const task = eligible.has(worker.id) ? choice(schedule, job, worker) : undefined;
      if (task) return { task, pc: worker };
    }
  }
  return undefined;
}

interface Share {
  slots: number;
  usedMs: number;
}

function sharesOf(schedule: Schedule): Map<string, Share> {
  const shares = new Map<string, Share>();
  for (const job of schedule.jobs.values()) {
    const { submitter, usedMs } = job;
    const share = shares.get(submitter) ?? { slots: 0, usedMs: 0 };
    shares.set(submitter, { slots: share.slots + slotsOf(job), usedMs: share.usedMs + usedMs });
  }
  return shares;
}

/** Submitters share the slots equally, and each one's jobs share theirs. Ties go to whoever has used least, then to the oldest. */
function mostDeservingFirst(jobs: JobState[], shares: Map<string, Share>): JobState[] {
  const turns = ({ usedMs }: { usedMs: number }): number => Math.floor(usedMs / TURN_MS);
  return jobs.toSorted((a, b) => {
    const [mine, theirs] = [shares.get(a.submitter)!, shares.get(b.submitter)!];
    return (
      mine.slots - theirs.slots ||
      turns(mine) - turns(theirs) ||
      slotsOf(a) - slotsOf(b) ||
      turns(a) - turns(b) ||
      a.startedAt - b.startedAt
    );
  });
}

function begin(schedule: Schedule, job: JobState, task: TaskState, worker: WorkerState): void {
  start(schedule, job, task, worker, job.runs ? ridersFor(schedule, job, task) : []);
  job.reserved = null;
}

/** Without this, narrower tasks would take each slot as it came free, and a wide one would never start. */
function reserve(schedule: Schedule, job: JobState, workers: WorkerState[]): WorkerState | undefined {
  const nearest = workers.toSorted(
    (a, b) => freeSlots(b) - freeSlots(a) || Number(b.id === job.reserved) - Number(a.id === job.reserved),
  );
  const worker = choose(schedule, job, nearest, false)?.pc;
  job.reserved = worker?.id ?? null;
  return worker;
}

export function fillSlots(schedule: Schedule): void {
  const idle: WorkerState[] = [];
  for (const worker of schedule.workers.values()) if (freeSlots(worker) > 0) idle.push(worker);
  if (idle.length === 0) return;
  const busyness = (worker: WorkerState): number =>
    Number(worker.slowUntil > schedule.now) + worker.running.size / worker.capacity.slots;
  idle.sort((a, b) => busyness(a) - busyness(b));
  const shares = sharesOf(schedule);
  let jobs = mostDeservingFirst([...schedule.jobs.values()], shares);
  while (jobs.length > 0 && idle.length > 0) {
    const job = jobs[0]!;
    const width = widthOf(job);
    const chosen = choose(
      schedule,
      job,
      width > 1 ? idle.filter((worker) => freeSlots(worker) >= width) : idle,
      true,
    );
    if (!chosen) {
      // Slots that only the job's own runs could free are left to others.
      const blocked = idle.filter(
        (worker) => width > 1 && worker.running.values().some((other) => other.job !== job),
      );
      const reserved = blocked.length > 0 && reserve(schedule, job, blocked);
      if (reserved) idle.splice(idle.indexOf(reserved), 1);
      jobs.shift();
      continue;
    }
    const { task, pc: worker } = chosen;
    begin(schedule, job, task, worker);
    job.starvedSince = null;
    shares.get(job.submitter)!.slots += width;
    jobs = mostDeservingFirst(jobs, shares);
    idle.splice(idle.indexOf(worker), 1);
    if (freeSlots(worker) > 0)
      idle.splice(idle.findLastIndex((other) => busyness(other) <= busyness(worker)) + 1, 0, worker);
  }
}

const isReserved = ({ jobs }: Schedule, { id }: WorkerState): boolean =>
  jobs.values().some(({ reserved }) => reserved === id);

/** Stops attempts of jobs that have more than their share of slots, since long tasks would not free them in time. */
export function preempt(schedule: Schedule): void {
  if (schedule.jobs.size < 2) return;
  const all = [...schedule.workers.values()];
  const full = all.filter((worker) => freeSlots(worker) <= 0 || isReserved(schedule, worker));
  for (const job of schedule.jobs.values()) {
    job.starvedSince = choose(schedule, job, full, false) ? (job.starvedSince ?? schedule.now) : null;
  }
  const starved = [...schedule.jobs.values()].filter(
    ({ starvedSince }) => starvedSince !== null && schedule.now - starvedSince >= PREEMPT_AFTER_MS,
  );
  if (starved.length === 0) return;
  const candidates = full
    .flatMap((worker) => [...worker.running])
    .filter((attempt) => remainingMs(schedule, attempt) >= PREEMPT_AFTER_MS)
    .sort((a, b) => runMs(schedule, a) - runMs(schedule, b));
  for (let taken = 0; taken < PREEMPTIONS_PER_REVIEW_MAX; taken++) {
    const shares = sharesOf(schedule);
    if (!mostDeservingFirst(starved, shares).some((job) => takeSlot(schedule, job, candidates, shares)))
      return;
  }
}

function takeSlot(
  schedule: Schedule,
  job: JobState,
  candidates: Attempt[],
  shares: Map<string, Share>,
): boolean {
  for (const victim of candidates) {
    if (victim.job === job || victim.record.state !== 'running') continue;
    if (job.reserved !== null && job.reserved !== victim.record.node) continue;
    const lead =
      victim.job.submitter === job.submitter
        ? slotsOf(victim.job) - slotsOf(job)
        : shares.get(victim.job.submitter)!.slots - shares.get(job.submitter)!.slots;
    const stuckMs = STUCK_MS * 2 ** (victim.task.failureHistory?.preemptions ?? 0);
    const stillMs = schedule.now - victim.advancedAt;
    // A run never shows progress, so all its time counts as work.
    const workMs = runMs(schedule, victim) - (victim.job.runs ? 0 : stillMs);
    const waitedEnough = (schedule.now - job.starvedSince!) * WORK_LOST_PER_WAIT_MAX >= workMs;
    const stuck = job.running.size === 0 && stillMs > stuckMs && (waitedEnough || !victim.job.runs);
    if (!stuck && (lead <= Math.max(widthOf(victim.job), widthOf(job) - 1) || !waitedEnough)) continue;
    const chosen = choose(schedule, job, [schedule.workers.get(victim.record.node)!], false);
    if (!chosen) continue;
    if (stuck) failureHistoryOf(victim.job, victim.task).preemptions++;
    drop(schedule, victim, 'yielded');
    if (freeSlots(chosen.pc) >= widthOf(job)) begin(schedule, job, chosen.task, chosen.pc);
    else job.reserved = chosen.pc.id;
    return true;
  }
  return false;
}
