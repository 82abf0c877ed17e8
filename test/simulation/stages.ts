// Jobs of stages. A task adds up the numbers that it scans and reads, under keys of one byte.
import type { Stage } from '../../core/engine/types.ts';
import { keyOf, type Pair } from './model.ts';
import type { World } from './world.ts';

/** A stage that scans nothing and reads nothing, but for what is given. */
export const stage = (tasks: number, partitions: number, more: Partial<Stage> = {}): Stage => ({
  kind: 'scan',
  tables: [],
  tasks,
  scans: [],
  reads: [],
  partitions,
  ...more,
});

export const scanOf = (chunks: number, tasks: number): Stage['scans'][number] => ({
  input: 0,
  ranges: Array.from({ length: tasks }, (_, task) => [
    Math.floor((chunks * task) / tasks),
    Math.floor((chunks * (task + 1)) / tasks),
  ]),
});

/** Any graph: a stage may feed several later ones, or the same one twice. */
export function randomStages(random: World['random'], chunks: number): Stage[] {
  const stages = Array.from({ length: random.int(1, 6) }, () => {
    const tasks = random.pick([1, 1, 2, 3, 3, 5]);
    const scans = Array.from({ length: random.pick([0, 0, 1, 1, 2]) }, () =>
      scanOf(chunks, random.chance(0.3) ? 1 : tasks),
    );
    return stage(tasks, 0, { scans });
  });
  for (const [number, source] of stages.slice(0, -1).entries()) {
    const later = stages.slice(number + 1);
    const first = random.chance(0.5) ? later[0] : random.pick(later);
    source.partitions = random.chance(0.3) ? 1 : first.tasks;
    const able = later.filter(({ tasks }) => source.partitions === 1 || source.partitions === tasks);
    for (const reader of [first, ...able.filter(() => random.chance(0.3))])
      reader.reads.push({ stage: number, whole: source.partitions === 1 });
  }
  return stages;
}

/** Every input counts, and so does its place. `salt` stands for what may differ from one attempt to the next. */
export function outputOf(number: number, task: number, scans: number[][], reads: Pair[][], salt: number) {
  const values = [number * 100 + task + salt, ...scans.flat(), ...reads.flat().map(([, value]) => value)];
  const sums = new Map<number, number>();
  for (const value of values) {
    const key = keyOf(value) % 15;
    sums.set(key, ((sums.get(key) ?? 1) * 31 + value) % 1_000_003);
  }
  return [...sums];
}

export const partitioned = (pairs: Pair[], partitions: number): Pair[][] =>
  Array.from({ length: partitions }, (_, p) => pairs.filter(([key]) => key % partitions === p));

/** The result's parts when one PC runs each task once, in order, and how many records it scans. */
export function runInSequence(
  stages: Stage[],
  recordsEach: number,
  saltOf: (stage: number, task: number) => number,
) {
  const outputs: Pair[][][] = [];
  let scanned = 0;
  for (const [number, { tasks, scans, reads }] of stages.entries()) {
    outputs[number] = Array.from({ length: tasks }, (_, task) => {
      const records = scans.map(({ ranges }) => {
        const [from, to] = ranges[task] ?? ranges[0];
        return Array.from({ length: (to - from) * recordsEach }, (_, n) => from * recordsEach + n);
      });
      scanned += records.flat().length;
      const runs = reads.flatMap(({ stage: read, whole }) =>
        outputs[read].map((pairs) => partitioned(pairs, stages[read].partitions)[whole ? 0 : task]),
      );
      return outputOf(number, task, records, runs, saltOf(number, task));
    });
  }
  return { parts: outputs.at(-1)!, scanned };
}
