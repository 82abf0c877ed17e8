import { planJob } from '../engine/plan.ts';
import type { Split } from '../engine/types.ts';
import type { Dataset, JobEntry } from '../storage/entries.ts';
import { type Job, type Phase } from './state.ts';

/** A job entry with the datasets that it names. */
export interface Submission {
  entry: JobEntry;
  inputs: { name: string; dataset: Dataset }[];
  sides: { name: string; dataset: Dataset }[];
}

function createPhase(kind: Phase['kind'], splits: (Split | null)[]): Phase {
  const phase: Phase = { kind, tasks: [], needed: splits.length, won: 0, wonMs: 0, wonSize: 0 };
  for (const [index, split] of splits.entries()) {
    const idle = { running: [], winner: null, served: false, needed: true, hosts: [], trouble: null };
    phase.tasks.push({ phase, index, split, size: Math.max(1, split?.bytes ?? 1), ...idle });
  }
  return phase;
}

function chunksOf({ entry, inputs, sides }: Submission): Job['chunks'] {
  const chunks: Job['chunks'] = new Map();
  chunks.set(entry.program.id, { bytes: entry.program.bytes, homes: entry.homes[entry.program.id] ?? [] });
  for (const { dataset } of [...inputs, ...sides]) {
    for (const { id, bytes } of dataset.contents.chunks)
      chunks.set(id, { bytes, homes: dataset.homes[id] ?? [] });
  }
  return chunks;
}

export function createJob(submission: Submission, now: number): Job {
  const { entry, inputs, sides } = submission;
  const contents = inputs.map(({ name, dataset }) => ({ name, contents: dataset.contents }));
  const plan = planJob(entry.traits, entry.options, contents);
  const sampled = plan.sampled.map((number) => plan.splits[number]!);
  const reduces = createPhase('reduce', Array<null>(plan.reducers).fill(null));
  return {
    id: entry.id,
    runnable: { entry, reducers: plan.reducers, splitCount: plan.splits.length, sides },
    plan,
    submitter: `${entry.owner.name}@${entry.owner.pc}`,
    chunks: chunksOf(submission),
    samples: createPhase('sample', sampled),
    maps: createPhase('map', plan.splits),
    reduces,
    attempts: new Map(),
    handedOut: [],
    running: new Set(),
    startedAt: now,
    usedMs: 0,
    starvedSince: null,
    boundaries: null,
    mapBasis: null,
    reduceBasis: null,
    crew: null,
    barred: new Map(),
    seats: new Map(),
    queue: {
      all: [],
      byHolder: new Map(),
      retries: [],
      absent: new Set(),
      stale: true,
      localOnlySince: null,
    },
    unreadable: new Map(),
    troubled: new Set(),
    announcements: [],
    announceAt: 0,
    unhosted: new Set(reduces.tasks),
    shareOutAt: 0,
    stragglers: [],
    hopeUntil: 0,
    unreachable: null,
    failure: null,
    concluding: false,
    moved: { input: 0, shuffle: 0, output: 0 },
    notes: new Map(),
    logLength: 0,
    rateAt: now,
    unsent: new Set(),
  };
}
