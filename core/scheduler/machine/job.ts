import type { Split } from '../../engine/types.ts';
import { type JobState, type Phase } from './state.ts';
import type { PlannedJob } from '../submission.ts';
import { createRunsState } from './runs.ts';

function createPhase(kind: Phase['kind'], splits: (Split | null)[]): Phase {
  const phase: Phase = { kind, tasks: [], needed: splits.length, won: 0, wonMs: 0, wonSize: 0 };
  for (const [index, split] of splits.entries()) {
    const idle = { running: [], winner: null, served: false, needed: true, hosts: [], failureHistory: null };
    phase.tasks.push({ phase, index, split, size: Math.max(1, split?.bytes ?? 1), ...idle });
  }
  return phase;
}

function chunksOf({ entry, inputs, sides, environment }: PlannedJob): JobState['chunks'] {
  const chunks: JobState['chunks'] = new Map();
  chunks.set(entry.program.id, { bytes: entry.program.bytes, homes: entry.homes[entry.program.id] ?? [] });
  for (const { dataset } of [...inputs, ...sides, ...(environment ? [{ dataset: environment }] : [])]) {
    for (const { id, bytes } of dataset.contents.chunks)
      chunks.set(id, { bytes, homes: dataset.homes[id] ?? [] });
  }
  return chunks;
}

export function createJob(submission: PlannedJob, now: number): JobState {
  const { entry, plan, sides, environment, earlier } = submission;
  const sampled = plan.sampled.map((number) => plan.splits[number]!);
  const maps = createPhase('map', plan.splits);
  const reduces = createPhase('reduce', Array<null>(plan.reducers).fill(null));
  return {
    id: entry.id,
    entry,
    plan,
    submitter: `${entry.owner.name}@${entry.owner.pc}`,
    chunks: chunksOf(submission),
    essentials: [
      entry.program,
      ...sides.flatMap((side) => side.dataset.contents.chunks),
      ...(environment?.contents.chunks ?? []),
    ].map(({ id }) => id),
    samples: createPhase('sample', sampled),
    maps,
    reduces,
    runs: plan.runs ? createRunsState(maps.tasks, earlier) : null,
    reserved: null,
    attempts: new Map(),
    startedHere: new Set(),
    running: new Set(),
    startedAt: now,
    usedMs: 0,
    starvedSince: null,
    boundaries: null,
    mapFingerprint: null,
    reduceFingerprint: null,
    eligible: null,
    excluded: new Map(),
    workers: new Map(),
    queue: {
      all: [],
      byHolder: new Map(),
      retries: [],
      absent: new Set(),
      stale: true,
      localOnlySince: null,
    },
    unreadable: new Map(),
    withFailureHistory: new Set(),
    announcements: [],
    announceAt: 0,
    unhosted: new Set(reduces.tasks),
    shareOutAt: 0,
    stragglers: [],
    restartGraceUntil: 0,
    unreachable: null,
    failure: null,
    concluding: false,
    moved: { input: 0, shuffle: 0, output: 0 },
    counters: { users: new Map(), bytes: 0 },
    notes: new Map(),
    logLength: 0,
    rateAt: now,
    unsent: new Set(),
  };
}
