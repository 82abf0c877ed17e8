import { scannedChunks } from '../../engine/stages.ts';
import type { Chunk } from '../../formats/types.ts';
import type { JobState, Phase, TaskState } from './state.ts';
import type { PlannedJob } from '../submission.ts';
import { createRunsState } from './runs.ts';

type TaskInput = Pick<TaskState, 'split' | 'scan'>;

function createPhase(kind: Phase['kind'], inputs: TaskInput[], reads: Phase[] = [], stage?: number): Phase {
  const phase: Phase = {
    kind,
    stage,
    tasks: [],
    reads,
    readers: [],
    fingerprint: null,
    ready: false,
    sharedChunks: [],
    absentChunk: undefined,
    producers: [],
    lost: new Set(),
    sources: null,
    needed: inputs.length,
    won: 0,
    wonMs: 0,
    wonSize: 0,
  };
  for (const read of reads) read.readers.push(phase);
  for (const [index, input] of inputs.entries()) {
    const size = Math.max(1, (input.split ?? input.scan)?.bytes ?? 1);
    const idle = { running: [], winner: null, served: false, needed: true, hosts: [], failureHistory: null };
    phase.tasks.push({ phase, index, ...input, size, ...idle });
  }
  return phase;
}

const idsOf = (chunks: Chunk[]): string[] => chunks.map(({ id }) => id);
const bytesOf = (chunks: Chunk[]): number => chunks.reduce((total, { bytes }) => total + bytes, 0);

function createStages({ plan, inputs }: PlannedJob): Phase[] {
  const phases: Phase[] = [];
  for (const { tasks, scans, reads } of plan.stages ?? []) {
    const divided = scans.filter(({ ranges }) => ranges.length === tasks);
    const shared = scans.flatMap((scan) => (divided.includes(scan) ? [] : scannedChunks(scan, 0, inputs)));
    const sharedBytes = bytesOf(shared);
    const taskInputs = Array.from({ length: tasks }, (_, task): TaskInput => {
      const own = divided.map((scan) => scannedChunks(scan, task, inputs));
      const chunks = own.flat();
      const firstCount = own[0]?.length ?? 0;
      return {
        split: null,
        scan: { chunks: idsOf(chunks), firstCount, bytes: bytesOf(chunks) + sharedBytes },
      };
    });
    const earlier = reads.map(({ stage }) => phases[stage]!);
    const phase = createPhase(reads.length === 0 ? 'map' : 'reduce', taskInputs, earlier, phases.length);
    phase.sharedChunks = idsOf(shared);
    phases.push(phase);
  }
  return phases;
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
  const splits = plan.splits.map((split) => ({ split }));
  const samples = createPhase(
    'sample',
    plan.sampled.map((number) => splits[number]!),
  );
  Object.assign(samples, { fingerprint: '', ready: true });
  const maps = createPhase('map', splits);
  const reduces = createPhase('reduce', Array<TaskInput>(plan.reducers).fill({ split: null }), [maps]);
  const stages = createStages(submission);
  return {
    id: entry.id,
    entry,
    plan,
    submitter: entry.owner.id,
    chunks: chunksOf(submission),
    essentials: [
      entry.program,
      ...sides.flatMap((side) => side.dataset.contents.chunks),
      ...(environment?.contents.chunks ?? []),
    ].map(({ id }) => id),
    samples,
    maps,
    reduces,
    stages,
    phases: plan.stages ? stages : [samples, maps, reduces],
    runs: plan.runs ? createRunsState(maps.tasks, earlier) : null,
    reserved: null,
    attempts: new Map(),
    startedHere: new Set(),
    running: new Set(),
    startedAt: now,
    usedMs: 0,
    starvedSince: null,
    boundaries: null,
    eligible: null,
    excluded: new Map(),
    workers: new Map(),
    queue: {
      all: [],
      byHolder: new Map(),
      nearest: new Map(),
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
    shareOutAt: null,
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
