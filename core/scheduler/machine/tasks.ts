import type { NodeId } from '../../cluster/types.ts';
import { trackCounters } from './counters.ts';
import type { TaskOutput, AttemptSpec, Sources } from '../protocol.ts';
import { enqueue, isLocal } from './queue.ts';
import {
  ensureJobSent,
  isQueued,
  newId,
  sendOrder,
  widthOf,
  type Attempt,
  type JobState,
  type Phase,
  type WorkerState,
  type Schedule,
  type TaskState,
} from './state.ts';
import type { AttemptRecord } from '../types.ts';

const SLOW_FOR_MS = 60_000;
const SLOW_FACTOR = 3;
const SLOW_TASK_MS_MIN = 1000;

export const elapsedMs = (schedule: Schedule, job: JobState): number => schedule.now - job.startedAt;

export const runMs = (schedule: Schedule, { job, record }: Attempt): number =>
  Math.max(0, (record.endMs ?? elapsedMs(schedule, job)) - record.startMs);

/** Enters an attempt in the job's history, or finds it there. A new one counts as lost until it is resumed. */
export function remember(
  schedule: Schedule,
  job: JobState,
  spec: AttemptSpec,
  node: NodeId,
): Attempt | undefined {
  const { basis: fingerprint, ...fields } = spec;
  const phase = job.phases.find(({ kind, stage }) => kind === spec.kind && stage === spec.stage);
  const task = phase?.tasks[spec.task];
  if (!task || job.attempts.has(spec.id)) return job.attempts.get(spec.id);
  const initial = { slot: 0, endMs: spec.startMs, state: 'lost', bytesIn: 0, bytesOut: 0 } as const;
  const record = { ...fields, node, ...initial };
  const attempt: Attempt = {
    record,
    job,
    task,
    riders: [],
    fingerprint,
    fraction: 0,
    advancedAt: schedule.now,
    firstReport: null,
    output: null,
  };
  job.attempts.set(spec.id, attempt);
  job.unsent.add(attempt);
  return attempt;
}

export function resume(attempt: Attempt, worker: WorkerState): void {
  const { job, task, record } = attempt;
  const taken = new Set([...worker.running].map((other) => other.record.slot));
  if (taken.has(record.slot)) for (record.slot = 0; taken.has(record.slot);) record.slot++;
  record.state = 'running';
  record.endMs = null;
  for (const own of [task, ...attempt.riders]) own.running = [...own.running, attempt];
  job.running.add(attempt);
  worker.running.add(attempt);
  job.unsent.add(attempt);
}

export function start(
  schedule: Schedule,
  job: JobState,
  task: TaskState,
  worker: WorkerState,
  riders: TaskState[] = [],
): void {
  const { phase } = task;
  const workerJob = ensureJobSent(schedule, job, worker.id);
  if (task.phase === job.maps && !workerJob.hasBoundaries) {
    workerJob.hasBoundaries = true;
    sendOrder(schedule, worker.id, { type: 'boundaries', job: job.id, keys: job.boundaries! });
  }
  for (const read of phase.stage === undefined ? [] : phase.reads) {
    const sources = (read.sources ??= sourcesOf(read.tasks));
    if (workerJob.sources.get(read) === sources) continue;
    workerJob.sources.set(read, sources);
    sendOrder(schedule, worker.id, { type: 'sources', job: job.id, stage: read.stage, sources });
  }
  const spec: AttemptSpec = {
    id: newId(schedule),
    kind: phase.kind,
    ...(phase.stage !== undefined && { stage: phase.stage }),
    task: task.index,
    startMs: elapsedMs(schedule, job),
    backupOf: task.running[0]?.record.id ?? null,
    local: isLocal(schedule, job, task, worker.id),
    basis: phase.fingerprint!,
    ...(job.runs && { runs: 1 + riders.length }),
  };
  const attempt = remember(schedule, job, spec, worker.id)!;
  attempt.riders = riders;
  job.startedHere.add(attempt);
  resume(attempt, worker);
  sendOrder(schedule, worker.id, { type: 'start', job: job.id, ticket: spec });
}

/** Frees the attempt's slot if it has one, and records how it ended. Its task queues again if need be. */
export function end(schedule: Schedule, attempt: Attempt, state: AttemptRecord['state']): void {
  const { job, task, record } = attempt;
  record.state = state;
  job.unsent.add(attempt);
  if (!job.running.delete(attempt)) return;
  record.endMs = Math.max(record.startMs, elapsedMs(schedule, job));
  job.usedMs += runMs(schedule, attempt) * widthOf(job);
  schedule.workers.get(record.node)?.running.delete(attempt);
  releaseRiders(schedule, attempt);
  leave(schedule, attempt, task);
}

function leave(schedule: Schedule, attempt: Attempt, task: TaskState): void {
  task.running = task.running.filter((other) => other !== attempt);
  if (isQueued(task)) requeue(schedule, attempt.job, task);
}

export function releaseRiders(schedule: Schedule, attempt: Attempt): void {
  // Each goes to the front of the queue, so the last goes first.
  for (const rider of attempt.riders.splice(0).reverse()) leave(schedule, attempt, rider);
}

/** Ends an attempt, and has its PC stop it or delete what it made. */
export function drop(schedule: Schedule, attempt: Attempt, state: AttemptRecord['state']): void {
  const { id, node } = attempt.record;
  end(schedule, attempt, state);
  if (schedule.workers.has(node))
    sendOrder(schedule, node, { type: 'drop', job: attempt.job.id, attempt: id });
}

function requeue(schedule: Schedule, job: JobState, task: TaskState): void {
  if (task.phase !== job.reduces) enqueue(schedule, job, task);
  else if (task.hosts.length === 0) job.unhosted.add(task);
}

export function setNeeded(schedule: Schedule, job: JobState, task: TaskState, needed: boolean): void {
  if (task.needed === needed) return;
  task.needed = needed;
  task.phase.needed += needed ? 1 : -1;
  if (isQueued(task)) requeue(schedule, job, task);
}

export function advance(schedule: Schedule, attempt: Attempt, fraction: number): void {
  const { job, task } = attempt;
  if (!(fraction > attempt.fraction)) return;
  const reached = Math.min(1, fraction);
  if (task.phase !== job.samples)
    job.moved.input += (reached - attempt.fraction) * ((task.split ?? task.scan)?.bytes ?? 0);
  attempt.firstReport ??= { fraction: reached, at: schedule.now };
  attempt.fraction = reached;
  attempt.advancedAt = schedule.now;
}

const digestOf = ({ winner }: TaskState): string | undefined =>
  winner?.output?.kind === 'map-output' ? winner.output.digest : undefined;

export const digestsOf = ({ tasks }: Phase): string[] => tasks.map((task) => digestOf(task)!);

export function sourcesOf(tasks: TaskState[]): Sources {
  const won = [...new Set(tasks)].filter((task) => task.winner);
  return {
    splits: won.map((task) => task.index),
    nodes: won.map((task) => (task.served ? task.winner!.record.node : null)),
    attempts: won.map((task) => task.winner!.record.id),
    digests: won.map((task) => digestOf(task)!),
  };
}

/** Records whether the output of a task's winner can be fetched, for the PCs that read it. */
export function setServed(job: JobState, task: TaskState, served: boolean): void {
  const { phase } = task;
  task.served = served;
  phase.lost[served || !task.winner ? 'delete' : 'add'](task);
  phase.sources = null;
  if (phase === job.maps && task.winner) job.announcements.push(task);
}

/** Fixes a phase's input, and discards attempts on any other: mixing them in would lose or repeat records. */
export function settleInput(schedule: Schedule, job: JobState, phase: Phase, fingerprint: string): void {
  phase.fingerprint = fingerprint;
  for (const task of phase.tasks) {
    for (const attempt of task.running)
      if (attempt.fingerprint !== fingerprint) drop(schedule, attempt, 'superseded');
    if (task.winner && task.winner.fingerprint !== fingerprint) revoke(schedule, job, task, 'superseded');
  }
}

/** One of the phase's outputs has changed, so what was made from it, however indirectly, is in doubt. */
function unsettleReaders({ readers }: Phase): void {
  for (const reader of readers) {
    if (reader.fingerprint === null) continue;
    reader.fingerprint = null;
    unsettleReaders(reader);
  }
}

function setOutput(attempt: Attempt, output: TaskOutput | null): void {
  if (attempt.output) trackCounters(attempt.job, attempt.output, -1);
  attempt.output = output;
  if (output) trackCounters(attempt.job, output, 1);
}

function setWinner(schedule: Schedule, task: TaskState, winner: Attempt | null): void {
  const { phase } = task;
  for (const [attempt, sign] of [[task.winner, -1] as const, [winner, 1] as const]) {
    if (!attempt) continue;
    phase.won += sign;
    phase.wonMs += sign * runMs(schedule, attempt);
    phase.wonSize += sign * task.size;
  }
  if (task.winner && task.winner !== winner) setOutput(task.winner, null);
  task.winner = winner;
}

/** The size from which a task's time is predicted. It is at least the average, since small tasks have fixed costs. */
export function effectiveSize({ size, phase }: TaskState): number {
  return Math.max(size, phase.won > 0 ? phase.wonSize / phase.won : 0);
}

/** Remembers which PCs are slow, since a task of one long record shows no rate until it ends. */
function notePace(schedule: Schedule, attempt: Attempt): void {
  const { task, record } = attempt;
  const { won, wonMs, wonSize } = task.phase;
  const mark = (node: NodeId, isSlow: boolean): void => {
    const worker = schedule.workers.get(node);
    if (worker) worker.slowUntil = isSlow ? schedule.now + SLOW_FOR_MS : 0;
  };
  const limitMs = Math.max(SLOW_TASK_MS_MIN, (SLOW_FACTOR * effectiveSize(task) * wonMs) / wonSize);
  if (won > 0) mark(record.node, runMs(schedule, attempt) > limitMs);
  for (const rival of task.running) if (rival.record.id === record.backupOf) mark(rival.record.node, true);
}

/** Makes this the one attempt that counts for its task. `served` is whether its PC is known to have its output. */
export function commit(schedule: Schedule, attempt: Attempt, output: TaskOutput, served: boolean): void {
  const { job, task, record } = attempt;
  const earlier = task.winner;
  const wasRunning = record.state === 'running';
  const earlierDigest = digestOf(task);
  setNeeded(schedule, job, task, false);
  end(schedule, attempt, 'committed');
  if (wasRunning) notePace(schedule, attempt);
  for (const rival of task.running) drop(schedule, rival, 'superseded');
  if (earlier && earlier !== attempt) end(schedule, earlier, 'lost');
  setWinner(schedule, task, attempt);
  setOutput(attempt, output);
  record.bytesIn = output.totals.bytesIn;
  record.bytesOut = output.totals.bytesOut;
  advance(schedule, attempt, 1);
  if (output.kind === 'part') job.moved.output += output.totals.bytesOut;
  for (const node of task.hosts) unhost(schedule, job, task, node);
  if (output.kind !== 'map-output') return;
  // If the output differs this time, every task that read the earlier one must run again.
  if (output.digest !== earlierDigest) unsettleReaders(task.phase);
  setServed(job, task, served);
}

/** Undoes a commit whose output is lost or outdated, so that the task runs again. */
export function revoke(
  schedule: Schedule,
  job: JobState,
  task: TaskState,
  state: 'lost' | 'superseded',
): void {
  drop(schedule, task.winner!, state);
  setWinner(schedule, task, null);
  setServed(job, task, false);
  unsettleReaders(task.phase);
  setNeeded(schedule, job, task, true);
}

export function host(schedule: Schedule, job: JobState, task: TaskState, node: NodeId): void {
  ensureJobSent(schedule, job, node).hosted.set(task, null);
  task.hosts = [...task.hosts, node];
  job.unhosted.delete(task);
  sendOrder(schedule, node, { type: 'host', job: job.id, partition: task.index, wanted: true });
}

export function unhost(schedule: Schedule, job: JobState, task: TaskState, node: NodeId): void {
  const workerJob = job.workers.get(node);
  if (!workerJob?.hosted.delete(task)) return;
  workerJob.fetched.delete(task);
  task.hosts = task.hosts.filter((other) => other !== node);
  if (task.needed && task.hosts.length === 0) job.unhosted.add(task);
  if (schedule.workers.has(node)) {
    sendOrder(schedule, node, { type: 'host', job: job.id, partition: task.index, wanted: false });
  }
}
