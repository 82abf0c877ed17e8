import type { Chunk, Contents } from '../formats/types.ts';
import { REDUCERS_MAX } from '../job/limits.ts';
import type { JobOptions, JobManifest } from '../job/types.ts';
import type { Plan, Split, StoredPlan } from './types.ts';

/** Nobody knows how slow a map is until it runs, so even a small input is cut finely enough for a room of PCs. */
const SPLITS_WANTED = 80;
/** A list this short is likely to be parameters, each of them slow, so each gets a task. */
const SHORT_LIST_RECORDS = 128;
/** Bounds the work that one lost task costs, and the time that the last task keeps the others waiting. */
const SPLIT_BYTES_MAX = 64 * 2 ** 20;
const SAMPLES_PER_REDUCER = 2;

export interface PlanInput {
  name: string;
  contents: Contents;
}

export function planJob(manifest: JobManifest, options: JobOptions, inputs: PlanInput[]): Plan {
  return expandPlan(decidePlan(manifest, options, inputs), inputs);
}

/** The first release stored no plan. Its unfinished jobs are planned again here, and must get the same plan. */
export function decidePlan(manifest: JobManifest, options: JobOptions, inputs: PlanInput[]): StoredPlan {
  const splitCountOf = chunkDivider(inputs, manifest.splits);
  const divided = inDeclaredOrder(inputs, manifest).map((index) => ({
    index,
    splitCounts: inputs[index]!.contents.chunks.map(splitCountOf),
  }));
  const splits = splitsOf(divided, inputs);
  const bytes = splits.reduce((total, split) => total + split.bytes, 0);
  const reducers = options.reducers ?? manifest.reducers ?? defaultReducers(bytes);
  const ranged = manifest.partition === 'range' && reducers > 1;
  return {
    version: 1,
    inputs: divided,
    reducers,
    sampled: ranged ? spread(SAMPLES_PER_REDUCER * reducers, splits.length) : [],
    partsInOrder: partsAreInOrder(manifest.partition, reducers),
  };
}

export function expandPlan(stored: StoredPlan, inputs: PlanInput[]): Plan {
  const { reducers, sampled, partsInOrder, stages } = stored;
  return {
    splits: splitsOf(stored.inputs, inputs),
    reducers,
    sampled,
    partsInOrder,
    ...(stages && { stages }),
  };
}

export function partsAreInOrder(partition: unknown, reducers: number): boolean {
  return partition === 'range' || reducers <= 1;
}

/** A join relies on the order of its inputs, which must not change with how the command was typed. */
function inDeclaredOrder(inputs: PlanInput[], manifest: JobManifest): number[] {
  const declared = Object.keys(manifest.inputs).filter((name) => name !== '');
  const ranks = inputs.map(({ name }) =>
    declared.includes(name) ? declared.indexOf(name) : declared.length,
  );
  return [...inputs.keys()].sort((a, b) => ranks[a]! - ranks[b]!);
}

/** Gives a function that says into how many splits to cut each of the inputs' chunks. */
function chunkDivider(inputs: PlanInput[], wanted: number | undefined): (chunk: Chunk) => number {
  const chunks = inputs.flatMap(({ contents }) => contents.chunks.filter(({ records }) => records > 0));
  const bytes = chunks.reduce((total, chunk) => total + chunk.bytes, 0);
  const records = chunks.reduce((total, chunk) => total + chunk.records, 0);
  if (records <= (wanted ?? SHORT_LIST_RECORDS)) return (chunk) => chunk.records;
  const splitBytes = Math.min(SPLIT_BYTES_MAX, Math.max(1, bytes / (wanted ?? SPLITS_WANTED)));
  return (chunk) => Math.min(chunk.records, Math.max(1, Math.round(chunk.bytes / splitBytes)));
}

function splitsOf(divided: StoredPlan['inputs'], inputs: PlanInput[]): Split[] {
  const splits: Split[] = [];
  for (const { index: inputIndex, splitCounts } of divided) {
    const { name: input, contents } = inputs[inputIndex]!;
    const { reading, chunks } = contents;
    for (const [chunkIndex, count] of splitCounts.entries()) {
      const chunk = chunks[chunkIndex]!;
      const bytes = Math.ceil(chunk.bytes / count);
      for (let index = 0; index < count; index++)
        splits.push({ number: splits.length, input, reading, chunkId: chunk.id, bytes, index, count });
    }
  }
  return splits;
}

/** Enough to share the work out, but few enough that maps times reducers stays a manageable number of runs. */
function defaultReducers(bytes: number): number {
  if (bytes < 64 * 2 ** 10) return 1;
  const forParallelism = Math.min(64, Math.ceil(bytes / (64 * 2 ** 20)));
  return Math.min(REDUCERS_MAX, Math.max(4, forParallelism, Math.ceil(bytes / 1.25e9)));
}

/** Up to `count` evenly spaced whole numbers below `limit`. */
function spread(count: number, limit: number): number[] {
  const length = Math.min(count, limit);
  return Array.from({ length }, (_, index) => Math.floor((index * limit) / length));
}

/** Partition p takes the keys from `boundaries[p - 1]` up to, but not including, `boundaries[p]`. */
export function chooseBoundaries(samples: Uint8Array[][], reducers: number): Uint8Array[] {
  const keys = samples.flat().sort((a, b) => Buffer.compare(a, b));
  if (keys.length === 0) return [];
  return Array.from(
    { length: reducers - 1 },
    (_, p) => keys[Math.floor(((p + 1) * keys.length) / reducers)]!,
  );
}
