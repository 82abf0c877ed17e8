import type { NodeId } from '../cluster/types.ts';
import { addTallies, emptyTally } from '../engine/tally.ts';
import type { Tally } from '../job/types.ts';
import type { Product } from './protocol.ts';
import { finalPhase, type Job, type Phase, type Schedule, type Task, type Verdict } from './state.ts';
import { elapsedMs } from './tasks.ts';
import type { JobDetail } from './types.ts';

/** Every node keeps every outcome for good, so the whole list is only in the report. */
const OUTCOME_SKIPS_MAX = 100;

/** In task order, so that counters with fractions repeat exactly. */
function tallyOf(phase: Phase): Tally {
  const tallies = phase.tasks.flatMap(({ winner }) => (winner?.product ? [winner.product.tally] : []));
  const total = tallies.reduce((sum, tally) => addTallies(sum, { ...tally, skipped: [] }), emptyTally());
  return { ...total, skipped: tallies.flatMap((tally) => tally.skipped) };
}

function jobTally(job: Job): Tally {
  const maps = tallyOf(job.maps);
  if (job.plan.reducers === 0) return maps;
  const reduces = tallyOf(job.reduces);
  const { recordsIn, bytesIn } = maps;
  const { recordsOut, bytesOut } = reduces;
  return { ...addTallies(maps, reduces), recordsIn, bytesIn, recordsOut, bytesOut };
}

export function detailOf(job: Job): JobDetail {
  const notes = [...job.notes.values()];
  return {
    attempts: [...job.attempts.values()]
      .map(({ record }) => ({ ...record }))
      .sort((a, b) => a.startMs - b.startMs),
    tally: jobTally(job),
    rates: notes.flatMap((fact) => (fact.type === 'rate' ? [fact.rate] : [])).sort((a, b) => a.atMs - b.atMs),
    logs: notes.flatMap((fact) => (fact.type === 'log' ? [fact.log] : [])),
  };
}

export function chunksOf({ winner }: Task): Extract<Product, { kind: 'part' }>['chunks'] {
  return winner?.product?.kind === 'part' ? winner.product.chunks : [];
}

export function verdictOf(schedule: Schedule, job: Job, state: Verdict['state'], tally: Tally): Verdict {
  const verdict: Verdict = {
    job: job.id,
    state,
    durationMs: elapsedMs(schedule, job),
    tally: { ...tally, skipped: tally.skipped.slice(0, OUTCOME_SKIPS_MAX), table: undefined },
    homes: {},
  };
  if (state === 'failed') return { ...verdict, failure: job.failure! };
  if (state === 'cancelled') return verdict;
  const parts = finalPhase(job).tasks.map(chunksOf);
  const homes: Record<string, NodeId[]> = {};
  for (const { id, holders } of parts.flat()) homes[id] = [...new Set([...(homes[id] ?? []), ...holders])];
  const result = {
    reading: { format: 'pairs' as const },
    files: parts.length,
    chunks: parts.flat().map(({ id, bytes, records }) => ({ id, bytes, records })),
    parts: { chunkCounts: parts.map((chunks) => chunks.length), inOrder: job.plan.partsInOrder },
    table: tally.table,
  };
  return { ...verdict, result, homes };
}
