// The stage that looks for bad cells before a job reads a column of text as numbers or dates. Pure.
// A query could only quote such a cell. This stage names its file and line, and can list it as skipped.
import type { Stage } from '../../engine/types.ts';
import type { Chunk } from '../../formats/types.ts';
import type { CellCheck } from './readings.ts';

export interface CheckStep {
  op: 'check-cells';
  checks: CellCheck[];
  /** What to call the table where a chunk does not name its files. */
  title: string;
  /** For each task, how many of the table's rows come before its own. */
  firstPlaces: number[];
}

export interface CheckedTable {
  name: string;
  title: string;
  chunks: Chunk[];
}

const TASKS_MAX = 256;

/** `tables` are the job's inputs, in order. The query's own stages wait for the checks. */
export function withChecks<Step>(
  plan: { stages: Stage[]; steps: Step[] },
  checks: CellCheck[],
  tables: CheckedTable[],
): { stages: Stage[]; steps: (Step | CheckStep)[] } {
  const added = tables.flatMap((table, input) => {
    const own = checks.filter((check) => check.table === table.name);
    return own.length > 0 && table.chunks.length > 0 ? [checkOf(table, input, own)] : [];
  });
  const waits = added.map((_, stage) => ({ stage, whole: true }));
  const later = plan.stages.map((stage) => ({
    ...stage,
    reads:
      stage.reads.length > 0
        ? stage.reads.map((read) => ({ ...read, stage: read.stage + added.length }))
        : waits,
  }));
  return {
    stages: [...added.map(({ stage }) => stage), ...later],
    steps: [...added.map(({ step }) => step), ...plan.steps],
  };
}

function checkOf(
  { name, title, chunks }: CheckedTable,
  input: number,
  checks: CellCheck[],
): { stage: Stage; step: CheckStep } {
  const tasks = Math.min(chunks.length, TASKS_MAX);
  const edge = (task: number): number => Math.floor((chunks.length * task) / tasks);
  const ranges = Array.from({ length: tasks }, (_, task): [number, number] => [edge(task), edge(task + 1)]);
  const firstPlaces = ranges.map(([first]) =>
    chunks.slice(0, first).reduce((sum, { records }) => sum + records, 0),
  );
  return {
    stage: { kind: 'scan', tables: [name], tasks, scans: [{ input, ranges }], reads: [], partitions: 1 },
    step: { op: 'check-cells', checks, title, firstPlaces },
  };
}
