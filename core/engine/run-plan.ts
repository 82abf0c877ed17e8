// The plan of a command: a split for each run, in input order. The scheduler decides which of them share an attempt.
import type { Contents } from '../formats/types.ts';
import type { PlanInput } from './plan.ts';
import type { Plan, Split, StoredPlan } from './types.ts';

export function decideRunPlan(
  values: number | undefined,
  inputs: PlanInput[],
): StoredPlan & { runs: number } {
  const runs = values ?? inputs.reduce((total, { contents }) => total + contents.files, 0);
  return { version: 1, inputs: [], reducers: 0, sampled: [], partsInOrder: true, runs };
}

type Unnumbered = Omit<Split, 'number'>;

/** A split's `index` says which of the files that start in its chunk it is. */
function fileSplits({ chunks, fileStarts, reading }: Contents): Unnumbered[] {
  const splits: Unnumbered[] = [];
  for (const [place, { id: chunkId, bytes: chunkBytes }] of chunks.entries()) {
    const [count, continues] = fileStarts![place]!;
    const bytes = Math.ceil(chunkBytes / (count + Number(continues)));
    if (continues) {
      const last = splits.at(-1)!;
      (last.following ??= []).push(chunkId);
      last.bytes += bytes;
    }
    for (let index = 0; index < count; index++)
      splits.push({ input: '', reading, chunkId, bytes, index, count });
  }
  return splits;
}

/** Values travel in the program, so `programChunk` is all that their runs read. */
export function expandRunPlan(runs: number, inputs: PlanInput[], programChunk: string): Plan {
  const value = {
    input: '',
    reading: { format: 'lines' as const },
    chunkId: programChunk,
    bytes: 1,
    index: 0,
    count: 1,
  };
  const splits =
    inputs.length > 0
      ? inputs.flatMap(({ contents }) => fileSplits(contents))
      : Array<Unnumbered>(runs).fill(value);
  return {
    splits: splits.map((split, number) => ({ ...split, number })),
    reducers: 0,
    sampled: [],
    partsInOrder: true,
    runs,
  };
}
