// A job's journal holds what its workers could not tell a new master: its history, and the outputs of PCs that
// have gone. Entries merge in any order, so a new master can use every replica and checkpoint that it is sent.
import type { NodeId } from '../../cluster/types.ts';
import type { JournalEntry, JournalBatch } from '../protocol.ts';
import { newId, sendOrder, type Attempt, type JobState, type Schedule } from './state.ts';
import { commit, elapsedMs, remember } from './tasks.ts';
import { commitRuns } from './runs.ts';

const REPLICAS = 3;
const BATCH_ENTRIES_MAX = 500;
export const LOG_LENGTH_MAX = 2 ** 20;
/** Charged for each piece of a log, so that a log in tiny pieces costs no more memory than any other. */
const LOG_PIECE_LENGTH = 32;
/** How many ended attempts without an output are kept. A job that retries for days would pile them up. */
export const SPENT_ATTEMPTS_MAX = 5000;
const RATE_EVERY_MS = 100;

function entryOf(item: Attempt | JournalEntry): JournalEntry {
  if ('type' in item) return item;
  const { job, record, fingerprint, output } = item;
  return {
    type: 'attempt',
    job: job.id,
    key: record.id,
    record: { ...record },
    basis: fingerprint,
    product: output,
  };
}

/** Batches are small because decoding one blocks the receiver. */
export function* batchesOf(job: string, entries: JournalEntry[]): Generator<JournalBatch> {
  for (let start = 0; start < entries.length; start += BATCH_ENTRIES_MAX)
    yield { type: 'facts', job, facts: entries.slice(start, start + BATCH_ENTRIES_MAX) };
}

function sendEntries(
  schedule: Schedule,
  job: JobState,
  items: (Attempt | JournalEntry)[],
  replicas: NodeId[],
): void {
  if (items.length === 0 || replicas.length === 0) return;
  for (const batch of batchesOf(job.id, items.map(entryOf)))
    for (const replica of replicas) sendOrder(schedule, replica, batch);
}

/** Drops the oldest attempts without an output, down to 80% of the limit so that this scan is rare. */
export function forgetSpentAttempts(job: JobState): void {
  const committed = job.runs?.committed.size ?? job.phases.reduce((total, { won }) => total + won, 0);
  const spent = job.attempts.size - job.running.size - committed;
  if (spent <= SPENT_ATTEMPTS_MAX) return;
  const oldest = job.attempts
    .values()
    .filter((attempt) => !attempt.output && !job.running.has(attempt))
    .take(spent - 0.8 * SPENT_ATTEMPTS_MAX);
  for (const attempt of oldest) {
    job.attempts.delete(attempt.record.id);
    job.startedHere.delete(attempt);
  }
}

/** Sends each journal replica the new entries, and a new replica all of them. */
export function replicateJournals(schedule: Schedule): void {
  const wanted = new Set([
    schedule.self,
    schedule.backup,
    ...schedule.journalReplicas,
    ...schedule.workers.keys(),
  ]);
  const replicas = [...wanted]
    .filter((node): node is NodeId => !!node && !!schedule.workers.get(node)?.joined)
    .slice(0, REPLICAS);
  const old = replicas.filter((node) => schedule.journalReplicas.includes(node));
  const fresh = replicas.filter((node) => !old.includes(node));
  schedule.journalReplicas = replicas;
  for (const job of schedule.jobs.values()) {
    if (fresh.length > 0)
      sendEntries(schedule, job, [...job.attempts.values(), ...job.notes.values()], fresh);
    sendEntries(schedule, job, [...job.unsent], old);
    job.unsent.clear();
  }
}

/** Learns that the job is at least `ms` old. If its start moves back, this master's attempt times shift to match. */
export function raiseAgeTo(schedule: Schedule, job: JobState, ms: number): void {
  const shiftMs = ms - elapsedMs(schedule, job);
  if (shiftMs <= 0) return;
  job.startedAt -= shiftMs;
  for (const attempt of job.startedHere) {
    attempt.record.startMs += shiftMs;
    if (attempt.record.endMs !== null) attempt.record.endMs += shiftMs;
    job.unsent.add(attempt);
  }
}

function timeOf(entry: JournalEntry): number {
  if (entry.type === 'attempt') return entry.record.endMs ?? entry.record.startMs;
  return entry.type === 'rate' ? entry.rate.atMs : 0;
}

export function learnAll(schedule: Schedule, job: JobState, entries: JournalEntry[]): void {
  raiseAgeTo(
    schedule,
    job,
    entries.reduce((latest, entry) => Math.max(latest, timeOf(entry)), 0),
  );
  for (const entry of entries) learn(schedule, job, entry);
}

function learn(schedule: Schedule, job: JobState, entry: JournalEntry): void {
  if (entry.type !== 'attempt') return note(job, entry);
  const { record, basis: fingerprint, product: output } = entry;
  const known = job.attempts.has(record.id);
  const attempt = remember(schedule, job, { ...record, basis: fingerprint }, record.node);
  if (!attempt) return;
  if (
    !known ||
    (attempt.record.state === 'lost' && !attempt.output && !record.id.startsWith(schedule.term))
  ) {
    const ended =
      record.state === 'running' ? 'lost' : record.state === 'committed' ? 'superseded' : record.state;
    Object.assign(attempt.record, record, { state: ended, endMs: record.endMs ?? elapsedMs(schedule, job) });
  }
  if (output?.kind === 'runs') return commitRuns(schedule, attempt, output);
  const { task } = attempt;
  if (!output || task.winner || (task.phase.fingerprint ?? fingerprint) !== fingerprint) return;
  // A map that is running again will give an output that can be fetched, which this one may not.
  if (output.kind !== 'map-output' || task.running.length === 0) commit(schedule, attempt, output, false);
}

function note(job: JobState, entry: Exclude<JournalEntry, { type: 'attempt' }>): void {
  if (job.notes.has(entry.key)) return;
  job.notes.set(entry.key, entry);
  job.unsent.add(entry);
  if (entry.type === 'log') job.logLength += entry.log.text.length + LOG_PIECE_LENGTH;
  else job.moved.shuffle = Math.max(job.moved.shuffle, entry.rate.shuffle);
}

export function noteLog(
  schedule: Schedule,
  job: JobState,
  attempt: string,
  node: NodeId,
  text: string,
): void {
  const room = LOG_LENGTH_MAX - job.logLength;
  if (room <= 0) return;
  const fits = text.length + LOG_PIECE_LENGTH < room;
  const kept = fits ? text : `${text.slice(0, room)}\n[The job's log is full. The rest is left out.]\n`;
  note(job, { type: 'log', job: job.id, key: newId(schedule), log: { attempt, node, text: kept } });
}

/** Samples grow sparser as the job goes on, so that a job of days has about a thousand. */
export function noteRate(schedule: Schedule, job: JobState): void {
  const atMs = elapsedMs(schedule, job);
  job.rateAt = schedule.now + Math.max(RATE_EVERY_MS, atMs / 100);
  note(job, { type: 'rate', job: job.id, key: newId(schedule), rate: { atMs, ...job.moved } });
}
