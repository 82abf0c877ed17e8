import type { Contents } from '../formats/types.ts';
import { REDUCERS_MAX } from '../job/limits.ts';
import type { JobOptions, Traits } from '../job/types.ts';
import type { Plan, Split } from './types.ts';

/** Nobody knows how slow a map is until it runs, so even a small input is cut finely enough for a room. */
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

export function planJob(traits: Traits, options: JobOptions, inputs: PlanInput[]): Plan {
  const splits = cutSplits(inDeclaredOrder(inputs, traits), traits.splits);
  const bytes = splits.reduce((total, split) => total + split.bytes, 0);
  const reducers = options.reducers ?? traits.reducers ?? defaultReducers(bytes);
  const ranged = traits.partition === 'range' && reducers > 1;
  return {
    splits,
    reducers,
    sampled: ranged ? spread(SAMPLES_PER_REDUCER * reducers, splits.length) : [],
    partsInOrder: partsAreInOrder(traits.partition, reducers),
  };
}

export function partsAreInOrder(partition: unknown, reducers: number): boolean {
  return partition === 'range' || reducers <= 1;
}

/** A join relies on the order of its inputs, which must not change with how the command was typed. */
function inDeclaredOrder(inputs: PlanInput[], traits: Traits): PlanInput[] {
  const declared = Object.keys(traits.inputs).filter((name) => name !== '');
  const rank = ({ name }: PlanInput): number =>
    declared.includes(name) ? declared.indexOf(name) : declared.length;
  return inputs.toSorted((a, b) => rank(a) - rank(b));
}

function cutSplits(inputs: PlanInput[], wanted: number | undefined): Split[] {
  const chunks = inputs.flatMap(({ name, contents }) =>
    contents.chunks
      .filter((chunk) => chunk.records > 0)
      .map((chunk) => ({ ...chunk, input: name, reading: contents.reading })),
  );
  const bytes = chunks.reduce((total, chunk) => total + chunk.bytes, 0);
  const records = chunks.reduce((total, chunk) => total + chunk.records, 0);
  const oneRecordEach = records <= (wanted ?? SHORT_LIST_RECORDS);
  const splitBytes = Math.min(SPLIT_BYTES_MAX, Math.max(1, bytes / (wanted ?? SPLITS_WANTED)));
  const splits: Split[] = [];
  for (const { id, input, reading, ...chunk } of chunks) {
    const count = oneRecordEach
      ? chunk.records
      : Math.min(chunk.records, Math.max(1, Math.round(chunk.bytes / splitBytes)));
    for (let index = 0; index < count; index++) {
      const share = Math.ceil(chunk.bytes / count);
      splits.push({ number: splits.length, input, reading, chunkId: id, bytes: share, index, count });
    }
  }
  return splits;
}

/** Enough to share the work out, but few enough that maps times reducers stays a manageable number of runs. */
function defaultReducers(bytes: number): number {
  if (bytes < 64 * 2 ** 10) return 1;
  const forTheRoom = Math.min(64, Math.ceil(bytes / (64 * 2 ** 20)));
  return Math.min(REDUCERS_MAX, Math.max(4, forTheRoom, Math.ceil(bytes / 1.25e9)));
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
