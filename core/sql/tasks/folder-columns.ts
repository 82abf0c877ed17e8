// The columns that a chunk's files get from their folders' names, such as `site=north`. Pure.
import type { Footer } from '../../formats/chunk/chunk-index.ts';
import type { Stored } from '../cells.ts';
import { literal, nameKey } from '../text.ts';

/** By `nameKey`. Small files of several folders share a chunk, so a cell can depend on the row's number. */
export function folderColumns({ layouts, segments, marks }: Footer): [string, Stored][] {
  const cells = layouts.map(
    ({ folderCells = [] }) => new Map(folderCells.map(([name, cell]) => [nameKey(name), cell])),
  );
  return [...new Set(cells.flatMap((byName) => [...byName.keys()]))].map((name) => {
    const files = marks.map(([, first, , segment]) => {
      const cell = cells[segments[segment]!.layout]!.get(name);
      return { first, sql: cell ? literal(cell) : 'cast(null as VARCHAR)' };
    });
    const runs = files.filter(({ sql }, index) => sql !== files[index - 1]?.sql);
    const earlier = runs
      .slice(1)
      .map(({ first }, index) => `when file_row_number < ${first} then ${runs[index]!.sql}`);
    const last = runs.at(-1)?.sql ?? 'cast(null as VARCHAR)';
    return [
      name,
      { sql: earlier.length > 0 ? `(case ${earlier.join(' ')} else ${last} end)` : last, type: 'VARCHAR' },
    ];
  });
}
