// Finds the record that ends a runner. The engine itself deals with records that only throw.
import { mkdir, readFile, rm } from 'node:fs/promises';
import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';
import type { Failure } from '../../job/types.ts';
import type { Pool, Assignment } from './pool.ts';
import type { Death } from './runner-process.ts';
import type { Limits, Notice, Outcome, RecordIndex, TaskCall } from '../runner/protocol.ts';

/** The most records that may end a runner in one task. Each costs a new runner and a new start of the task. */
const DEATHS_MAX = 100;
/** A record that has already hung once need not be given its full time again. */
const PROBE_STALL_MS = 10_000;

export interface Supervision {
  pool: Pool;
  assignment: Assignment;
  notify: (notice: Notice) => void;
  signal: AbortSignal;
}

/** Runs a task, again and again if it is to skip records that crash or hang it. */
export async function superviseTask(task: TaskCall, supervision: Supervision): Promise<Outcome> {
  const { pool, assignment, signal } = supervision;
  const skip = new Map<RecordIndex, Failure>();
  const listener = withoutRepeats(supervision.notify);
  let trace: string | undefined;
  for (;;) {
    const death = await pool.perform(assignment, {
      call: { ...task, skip, trace },
      notify: listener(),
      signal,
    });
    if (death.kind !== 'died') return death;
    const { memoryBytes, pcMemoryBytes } = assignment.limits;
    if (death.reason === 'memory' && pcMemoryBytes < memoryBytes) return memoryCapFailure(pcMemoryBytes);
    await emptyFolder(task.spec.folder);
    // Python takes its records in batches, and native programs and SQL all at once.
    const { language } = assignment.program;
    if (language === 'streaming' || language === 'sql')
      return { kind: 'failed', blame: 'job', failure: deathFailure(death, assignment.limits) };
    if (trace === undefined && (death.place === undefined || language === 'python')) {
      trace = `${task.spec.folder}.trace`;
      continue;
    }
    const place = death.place ?? Number((await readFile(trace!, 'utf8').catch(() => '')) || -1);
    const failure = deathFailure(death, assignment.limits);
    const { record, isCause } = await probe(task, place, supervision);
    if (!isCause || !task.setup.options.skipBadRecords || skip.has(place)) {
      // Memory that filled up over many records is not the fault of the last of them.
      const named = isCause || death.reason !== 'memory';
      return { kind: 'failed', blame: 'job', failure: named && record ? { ...failure, record } : failure };
    }
    if (skip.size === DEATHS_MAX) {
      const message = `More than ${DEATHS_MAX} records of one task crash or hang the job. ${failure.message}`;
      return { kind: 'failed', blame: 'job', failure: { ...failure, message, record } };
    }
    skip.set(place, failure);
  }
}

/** Names a record, and finds out whether it ends a runner all by itself. */
async function probe(
  task: TaskCall,
  place: RecordIndex,
  { pool, assignment, signal }: Supervision,
): Promise<{ record?: Failure['record']; isCause: boolean }> {
  if (place < 0) return { isCause: false };
  const limits = { ...assignment.limits, stallMs: Math.min(assignment.limits.stallMs, PROBE_STALL_MS) };
  const dies = async (call: TaskCall, notify: Supervision['notify']): Promise<boolean> => {
    const outcome = await pool.perform({ ...assignment, limits }, { call, notify, signal });
    await emptyFolder(task.spec.folder);
    return outcome.kind === 'died';
  };
  let record: Failure['record'];
  const alone = await dies({ ...task, only: place }, (notice) => {
    if (notice.kind === 'record') record = notice.record;
  });
  // If the task also dies with no records, its setup or teardown is at fault and the record is not.
  if (alone && (await dies({ ...task, recordsMax: 0 }, () => {}))) return { isCause: false };
  return { record, isCause: alone };
}

/** Formats a size in the units that `--memory` takes. */
const size = (bytes: number): string => prettyBytes(bytes, { binary: true }).replace('i', '');

export function memoryCapFailure(memoryBytes: number): Extract<Outcome, { kind: 'failed' }> {
  const message = `A task needed more than the ${size(memoryBytes)} of memory that this PC allows.`;
  return {
    kind: 'failed',
    blame: 'pc',
    failure: { code: 'pc-memory-cap', message, detail: { memoryBytes } },
  };
}

export function deathFailure({ reason, detail }: Death, { memoryBytes, stallMs }: Limits): Failure {
  switch (reason) {
    case 'memory': {
      const message = `The job needed more than ${size(memoryBytes)} of memory for one task. Keep less in memory, or raise --memory.`;
      return { code: 'out-of-memory', message, detail: { memoryBytes } };
    }
    case 'stall':
      return {
        code: 'stalled',
        message: `The job made no progress for ${prettyMs(stallMs)}. It may be in an endless loop.`,
        detail: { stallMs },
      };
    case 'crash':
      return {
        code: 'crashed',
        message: `The job crashed its runner (${detail}).`,
        detail: { ending: detail },
      };
  }
}

/** Gives a listener for each run of a task. What an earlier run has logged or reached is not reported again. */
function withoutRepeats(notify: Supervision['notify']): () => Supervision['notify'] {
  let logged = 0;
  let reached = 0;
  return () => {
    let position = 0;
    return (notice) => {
      if (notice.kind === 'progress' && notice.fraction >= reached) {
        reached = notice.fraction;
        notify(notice);
      } else if (notice.kind === 'log') {
        const text = notice.text.slice(Math.max(0, logged - position));
        position += notice.text.length;
        logged = Math.max(logged, position);
        if (text) notify({ kind: 'log', text });
      }
    };
  };
}

export async function emptyFolder(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
}
