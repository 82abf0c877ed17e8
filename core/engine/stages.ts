import assert from 'node:assert/strict';
import type { Chunk, Contents } from '../formats/types.ts';
import type { Stage } from './types.ts';

/** The chunks that one task reads in one of its stage's scans. */
export function scannedChunks(
  { input, ranges }: Stage['scans'][number],
  task: number,
  inputs: { dataset: { contents: Contents } }[],
): Chunk[] {
  return inputs[input]!.dataset.contents.chunks.slice(...ranges[ranges.length === 1 ? 0 : task]!);
}

export const mostTasksIn = (stages: Stage[]): number => Math.max(...stages.map(({ tasks }) => tasks));

/** A planner's mistake must not reach the catalog, where every master would meet it. */
export function assertStagesFit(stages: Stage[], inputCount: number): void {
  assert(stages.length > 0, 'A job has no stages.');
  for (const [number, { tasks, scans, reads, partitions }] of stages.entries()) {
    assert((partitions === 0) === (number === stages.length - 1), 'Only the last stage has no partitions.');
    for (const { input, ranges } of scans) {
      const fits = input < inputCount && (ranges.length === 1 || ranges.length === tasks);
      assert(fits, `Stage ${number} cannot scan input ${input}.`);
    }
    for (const { stage, whole } of reads) {
      const fits = stage < number && stages[stage]?.partitions === (whole ? 1 : tasks);
      assert(fits, `Stage ${number} cannot read stage ${stage}.`);
    }
  }
}
