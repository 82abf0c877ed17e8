import { pack, unpack } from 'msgpackr';
import * as z from 'zod';
import { UserError } from '../../errors.ts';
import type { TaskStats } from '../../job/types.ts';
import type { OutcomeEntry } from '../../storage/catalog/entries.ts';
import type { ChunkWriter } from '../../storage/types.ts';
import { historySchema, type JobHistory } from '../protocol.ts';
import type { Conclusion } from '../machine/state.ts';
import type { SchedulingPorts } from '../types.ts';
import { waitFor } from '../wait.ts';

/** Version 1 listed the skipped records in the report itself. */
const REPORT_VERSION = 2;
/** Every node keeps every outcome in memory, so further counters are in the report alone. */
const OUTCOME_COUNTERS_MAX = 100;
const REPORT_TIMEOUT_MS = 10_000;
const RETRY_MS = 1000;

/** A job still ends when its report cannot be stored, since a full disk may be why it was cancelled. */
async function storeReport(
  { runtime }: SchedulingPorts,
  writer: ChunkWriter,
  history: JobHistory,
): Promise<Awaited<ReturnType<ChunkWriter['addBlob']>> | undefined> {
  const timeout = new AbortController();
  const stopTimer = runtime.after(REPORT_TIMEOUT_MS, () => timeout.abort());
  try {
    return await writer.addBlob(pack({ version: REPORT_VERSION, detail: history }), timeout.signal);
  } catch (error) {
    runtime.log.warn({ error }, "A job's report could not be stored");
    return undefined;
  } finally {
    stopTimer();
  }
}

function abridged(stats: TaskStats): TaskStats {
  const countersLeftOut = stats.counters.length - OUTCOME_COUNTERS_MAX;
  if (countersLeftOut <= 0) return stats;
  return { ...stats, counters: stats.counters.slice(0, OUTCOME_COUNTERS_MAX), countersLeftOut };
}

/** An outcome that lists more chunks than the catalog takes can never be written, so the job ends without them. */
function tooLarge(
  { job, state, durationMs, tally: stats, failure }: Conclusion,
  { code, message, detail }: UserError,
): Conclusion {
  const ended = { job, durationMs, tally: stats, homes: {} };
  if (state !== 'succeeded') return { ...ended, state, failure };
  return { ...ended, state: 'failed', failure: { code, message, ...(detail && { detail }) } };
}

/**
 * Keeps trying until the job has an outcome. If some of a success's chunks have no copy online, it writes nothing
 * and returns their ids.
 */
export async function writeOutcome(
  ports: SchedulingPorts,
  conclusion: Conclusion,
  history: JobHistory | undefined,
  signal: AbortSignal,
): Promise<string[]> {
  const { catalog, storage, runtime } = ports;
  while (!signal.aborted && !catalog.hasEnded(conclusion.job)) {
    try {
      const id = runtime.newId();
      using writer = storage.openWriter(id, { pending: true, keepHere: true });
      // Claim the result's chunks first, or a PC that hears of another master's outcome could delete them.
      const [report, missing] = await Promise.all([
        history && storeReport(ports, writer, history),
        conclusion.result ? writer.claim(conclusion.homes, signal) : [],
      ]);
      // A command that failed or was cancelled keeps what it has, wherever that is.
      if (missing.length > 0 && conclusion.state === 'succeeded') return missing;
      const outcome: OutcomeEntry = { ...conclusion, kind: 'outcome', id, at: runtime.wallClock() };
      if (report) {
        outcome.report = report.chunk;
        outcome.tally = abridged(conclusion.tally);
        outcome.homes = { ...conclusion.homes, [report.chunk.id]: report.holders };
      }
      await catalog.add(outcome);
    } catch (error) {
      if (error instanceof UserError && error.code === 'entry-too-large')
        conclusion = tooLarge(conclusion, error);
      if (!signal.aborted)
        runtime.log.warn({ error, job: conclusion.job }, "A job's outcome could not be written yet");
      await waitFor(runtime, RETRY_MS, signal);
    }
  }
  return [];
}

export async function readReport(
  { storage }: SchedulingPorts,
  outcome: OutcomeEntry,
  signal: AbortSignal,
): Promise<JobHistory> {
  const skipLists = outcome.skipLists?.map(({ id }) => id) ?? [];
  if (!outcome.report) return { attempts: [], tally: outcome.tally, rates: [], logs: [], skipLists };
  const bytes = await storage.readBlob(outcome.report.id, signal);
  const { version, detail } = z.object({ version: z.int(), detail: z.unknown() }).parse(unpack(bytes));
  if (version > REPORT_VERSION) {
    throw new UserError(
      'newer-format',
      "A newer LabReduce wrote this job's report. Update this PC to read it.",
    );
  }
  return historySchema.parse(detail);
}
