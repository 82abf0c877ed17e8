// Which chunks, and which of their rows, each task reads of a stored table.
import { quoted } from '../text.ts';
import { columnNamed, rowsOf } from './columns.ts';
import type { Table } from './query.ts';

/** With this many chunks for each task, they are even enough when no chunk is divided. */
const WHOLE_CHUNKS_MIN = 8;

export interface Slice {
  chunks: [from: number, to: number];
  /** The place in the table of the first chunk's first row. */
  firstPlace: number;
  places?: [from: number, to: number];
  filter?: string;
}

export const wholeTable = ({ chunks }: Table): Slice[] => [{ chunks: [0, chunks.length], firstPlace: 0 }];

/** The chunks from the first to the last for which `holds` is true. */
function chunksWhere(table: Table, holds: (index: number, first: number, next: number) => boolean): Slice {
  let [slice, next]: [Slice | undefined, number] = [undefined, 0];
  for (const [index, { records }] of table.chunks.entries()) {
    next += records;
    if (records > 0 && holds(index, next - records, next))
      (slice ??= { chunks: [index, index], firstPlace: next - records }).chunks[1] = index + 1;
  }
  return slice ?? { chunks: [0, 0], firstPlace: 0 };
}

export function evenSlices(table: Table, tasks: number): Slice[] {
  const byChunks = tasks === table.chunks.length || table.chunks.length >= WHOLE_CHUNKS_MIN * tasks;
  const start = (task: number): number =>
    byChunks
      ? rowsOf({ ...table, chunks: table.chunks.slice(0, Math.floor((table.chunks.length * task) / tasks)) })
      : Math.floor((rowsOf(table) * task) / tasks);
  return Array.from({ length: tasks }, (_, task) => {
    const [from, to] = [start(task), start(task + 1)];
    return { ...chunksWhere(table, (_index, first, next) => first < to && next > from), places: [from, to] };
  });
}

/** Where the second task's keys start, the third's and so on, if a sorted column is to be divided evenly. */
export function evenBounds(table: Table, name: string, tasks: number): number[] {
  const ranges = columnNamed(table, name)!.ranges!;
  return evenSlices(table, tasks)
    .slice(1)
    .map(({ chunks: [index], firstPlace, places }) => {
      const [least, greatest] = ranges[index]!;
      return Math.floor(
        least + ((greatest - least) * (places![0] - firstPlace)) / Math.max(1, table.chunks[index]!.records),
      );
    })
    .sort((a, b) => a - b);
}

/** Nulls go to the first task. */
export function rangeSlices(table: Table, name: string, bounds: number[], sorted: boolean): Slice[] {
  const ranges = sorted ? columnNamed(table, name)!.ranges! : undefined;
  const column = quoted(name);
  return [-Infinity, ...bounds].map((from, task) => {
    const to = bounds[task] ?? Infinity;
    const tests = [
      ...(task > 0 ? [`${column} >= ${from}`] : []),
      ...(to < Infinity ? [`${column} < ${to}`] : []),
    ];
    const filter = tests.join(' and ') || 'true';
    return {
      ...chunksWhere(table, (index) => !ranges || (ranges[index]![0] < to && ranges[index]![1] >= from)),
      filter: task === 0 && !sorted ? `${filter} or ${column} is null` : filter,
    };
  });
}
