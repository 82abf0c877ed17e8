import type { NodeId } from '../../cluster/types.ts';
import { sumStats } from '../../engine/task-stats.ts';
import type { Chunk } from '../../formats/types.ts';
import type { TaskStats } from '../../job/types.ts';
import { statsOf } from '../task-output.ts';
import type { JobHistory } from '../protocol.ts';
import {
  countedPhases,
  finalPhase,
  type JobState,
  type Phase,
  type Schedule,
  type TaskState,
  type Conclusion,
} from './state.ts';
import { elapsedMs } from './tasks.ts';
import type { StoredChunk } from '../types.ts';
import { runsResult } from './runs.ts';

function phaseStats({ tasks }: Phase): TaskStats {
  return sumStats(tasks.values().flatMap(({ winner }) => (winner?.output ? [statsOf(winner.output)] : [])));
}

function jobStats(job: JobState): TaskStats {
  if (job.runs) return sumStats(job.runs.committed.values().map(({ output }) => statsOf(output!)));
  if (job.plan.stages) {
    const stages = job.stages.map(phaseStats);
    const scanning = stages.filter((_, number) => job.plan.stages![number]!.scans.length > 0);
    const total = (name: 'recordsIn' | 'bytesIn'): number =>
      scanning.reduce((sum, stats) => sum + stats[name], 0);
    const { recordsOut, bytesOut } = stages.at(-1)!;
    return {
      ...sumStats(stages),
      recordsIn: total('recordsIn'),
      bytesIn: total('bytesIn'),
      recordsOut,
      bytesOut,
    };
  }
  const maps = phaseStats(job.maps);
  if (job.plan.reducers === 0) return maps;
  const reduces = phaseStats(job.reduces);
  const { recordsIn, bytesIn } = maps;
  const { recordsOut, bytesOut } = reduces;
  return { ...sumStats([maps, reduces]), recordsIn, bytesIn, recordsOut, bytesOut };
}

export const skipListsOf = ({ winner }: TaskState): StoredChunk[] => winner?.output?.skipLists ?? [];

export const partOf = ({ winner }: TaskState): StoredChunk[] =>
  winner?.output?.kind === 'part' ? winner.output.chunks : [];

const skipListsIn = (job: JobState): StoredChunk[] =>
  countedPhases(job).flatMap(({ tasks }) => tasks.flatMap(skipListsOf));

export function historyOf(job: JobState): JobHistory {
  const notes = [...job.notes.values()];
  return {
    attempts: [...job.attempts.values()]
      .map(({ record }) => ({ ...record }))
      .sort((a, b) => a.startMs - b.startMs),
    tally: jobStats(job),
    rates: notes
      .flatMap((entry) => (entry.type === 'rate' ? [entry.rate] : []))
      .sort((a, b) => a.atMs - b.atMs),
    logs: notes.flatMap((entry) => (entry.type === 'log' ? [entry.log] : [])),
    skipLists: skipListsIn(job).map(({ id }) => id),
  };
}

function homesOf(chunks: StoredChunk[]): Record<string, NodeId[]> {
  const homes: Record<string, NodeId[]> = {};
  for (const { id, holders } of chunks) homes[id] = [...new Set([...(homes[id] ?? []), ...holders])];
  return homes;
}

const withoutHolders = ({ id, bytes, records }: StoredChunk): Chunk => ({ id, bytes, records });

export function conclusionOf(
  schedule: Schedule,
  job: JobState,
  state: Conclusion['state'],
  stats: TaskStats,
): Conclusion {
  const skipLists = skipListsIn(job);
  const conclusion: Conclusion = {
    job: job.id,
    state,
    durationMs: elapsedMs(schedule, job),
    tally: { ...stats, table: undefined, ...(stats.findings && { findings: undefined }) },
    skipLists: skipLists.map(withoutHolders),
    homes: homesOf(skipLists),
  };
  if (state === 'failed') conclusion.failure = job.failure!;
  if (job.runs) {
    const { contents, stored } = runsResult(job);
    return { ...conclusion, result: contents, homes: homesOf(stored) };
  }
  if (state !== 'succeeded') return conclusion;
  const parts = finalPhase(job).tasks.map(partOf);
  const result = {
    reading: { format: job.plan.stages ? ('parquet' as const) : ('pairs' as const) },
    files: parts.length,
    chunks: parts.flat().map(withoutHolders),
    parts: { chunkCounts: parts.map((chunks) => chunks.length), inOrder: job.plan.partsInOrder },
    ...(!job.plan.stages && { table: stats.table }),
    ...(stats.findings && { findings: stats.findings }),
    ...job.entry.resultColumns,
  };
  return { ...conclusion, result, homes: homesOf([...parts.flat(), ...skipLists]) };
}
