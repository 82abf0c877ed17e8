import type { JobSummary } from '../../../core/api/contract/calls.ts';

export type Stage = NonNullable<JobSummary['stages']>[number];

export interface Cell {
  column: number;
  row: number;
}

/**
 * Puts each stage just left of the first that reads it, and as nearly level with it as there is room.
 * The cells between a stage and its furthest reader stay empty, so that no line passes behind a box.
 */
export function layOutStages(stages: Pick<Stage, 'reads'>[]): Cell[] {
  const cells: Cell[] = [];
  const taken = new Set<string>();
  for (let index = stages.length - 1; index >= 0; index--) {
    const readers = stages.flatMap(({ reads }, reader) =>
      reads.some(({ stage }) => stage === index) ? [cells[reader]!] : [],
    );
    const column = Math.min(1, ...readers.map((cell) => cell.column)) - 1;
    const end = Math.max(column + 1, ...readers.map((cell) => cell.column));
    const span = (row: number): string[] =>
      Array.from({ length: end - column }, (_, step) => `${column + step} ${row}`);
    let row = readers[0]?.row ?? 0;
    while (span(row).some((key) => taken.has(key))) row++;
    for (const key of span(row)) taken.add(key);
    cells[index] = { column, row };
  }
  const first = Math.min(...cells.map(({ column }) => column));
  return cells.map(({ column, row }) => ({ column: column - first, row }));
}
