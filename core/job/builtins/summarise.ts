// Groups a table's rows `by` some columns. Gives each group's count, and the sum, mean, min, max, median or
// number of distinct values of the columns that those parameters list.
import type { Emit, Job, Params, Select, Task } from 'labreduce';
import { emitRow, labeller, type Label } from './tables/cells.ts';
import { BUILTIN_PARAMS } from './tables/declarations.ts';
import { aliased, allowOnly, columnList } from './tables/params.ts';
import { addTotals, figuresOf, totalsOfRow, type Totals } from './tables/totals.ts';

const FIGURES = ['sum', 'mean', 'min', 'max'] as const;

/** Slot 0 holds a row's totals. Each later slot holds the cells of one column, to be sorted. */
type Slotted = [slot: 0, totals: Totals] | [slot: number, cell: Label];

type Summary<V> = Job<{ format: 'csv'; select: Select }, Label[], V>;

export default function summarise(params: Params): Summary<Totals> | Summary<Slotted> {
  allowOnly(params, BUILTIN_PARAMS.summarise);
  const [by, medians, distincts] = [
    columnList(params, 'by'),
    columnList(params, 'median'),
    columnList(params, 'distinct'),
  ];
  // The medians' columns come first, so that column n is slot n + 1.
  const numeric = [...medians, ...new Set(FIGURES.flatMap((figure) => columnList(params, figure)))];
  const groups = aliased('group', by, 'string');
  const numbers = aliased('number', numeric, 'exact');
  const texts = aliased('text', distincts, 'string');
  const input = { format: 'csv', select: { ...groups.select, ...numbers.select, ...texts.select } } as const;
  const label = labeller(params);
  const groupOf = (row: Record<string, unknown>): Label[] => groups.names.map((name) => label(row[name]));
  const names = [...medians.map((name) => `median_${name}`), ...distincts.map((name) => `distinct_${name}`)];
  const { write, steps } = rowWriter(params, by, numeric, names);

  if (names.length === 0) {
    return {
      ...steps,
      input,
      map: (row, emit) => emit(groupOf(row), totalsOfRow(row, numbers.names)),
      combine: addTotals,
      reduce: (group, [totals], emit) => write(emit, group, totals!, []),
    } satisfies Summary<Totals>;
  }

  return {
    ...steps,
    input,
    map(row, emit) {
      const group = groupOf(row);
      emit(group, [0, totalsOfRow(row, numbers.names)]);
      for (let index = 0; index < names.length; index++) {
        const cell =
          index < medians.length
            ? row[numbers.names[index]!]
            : label(row[texts.names[index - medians.length]!]);
        if (cell !== null) emit(group, [index + 1, cell as Label]);
      }
    },
    sortValuesBy: ([slot, cell]) => (slot === 0 ? [0] : [slot, cell]),
    reduce(group, values, emit) {
      const { totals, results } = readSorted(values, medians.length, distincts.length);
      write(emit, group, totals, results);
    },
  } satisfies Summary<Slotted>;
}

/** The totals come first and tell where the middle is, so a group of any size streams. */
function readSorted(
  values: Iterable<Slotted>,
  medians: number,
  distincts: number,
): { totals: Totals; results: (number | null)[] } {
  const results = [...Array<number | null>(medians).fill(null), ...Array<number>(distincts).fill(0)];
  let totals: Totals | undefined;
  let [current, position, middle] = [0, 0, 0];
  let previous: unknown;
  for (const [slot, cell] of values) {
    if (Array.isArray(cell)) {
      totals = totals ? addTotals(totals, cell) : cell;
      continue;
    }
    if (slot !== current) {
      [current, position, previous] = [slot, 0, undefined];
      if (slot <= medians) middle = (figuresOf(totals!, slot - 1).numbers - 1) / 2;
    }
    if (slot > medians) results[slot - 1]! += Number(cell !== previous);
    else if (position === middle) results[slot - 1] = cell as number;
    else if (position === middle + 0.5) results[slot - 1] = halfway(previous as number, cell as number);
    previous = cell;
    position++;
  }
  return { totals: totals!, results };
}

/** Between two long ids it is whole, or has no exact form. */
function halfway(low: number | bigint, high: number | bigint): number {
  const sum = typeof low === 'bigint' && typeof high === 'bigint' ? low + high : undefined;
  return sum !== undefined && sum % 2n === 0n ? ((sum / 2n) as never) : Number(low) / 2 + Number(high) / 2;
}

interface RowWriter {
  write: (emit: Emit, group: Label[], totals: Totals, sorted: (number | null)[]) => void;
  steps: { partition?: () => number; teardown?: (emit: Emit<never, never>, task: Task) => void };
}

/** `sortedNames` head the medians and the distinct counts. */
function rowWriter(params: Params, by: string[], numeric: string[], sortedNames: string[]): RowWriter {
  const wanted = FIGURES.flatMap((figure) =>
    columnList(params, figure).map((name) => ({
      figure,
      name: `${figure}_${name}`,
      column: numeric.indexOf(name),
    })),
  );
  const unlikeGroups = (name: string): string => (by.includes(name) ? unlikeGroups(`${name}_2`) : name);
  const header = [...by, ...['count', ...wanted.map(({ name }) => name), ...sortedNames].map(unlikeGroups)];
  let written = false;
  const write: RowWriter['write'] = (emit, group, totals, sorted) => {
    const figures = wanted.map(({ figure, column }) => figuresOf(totals, column)[figure]);
    const cells = [...group, totals[0], ...figures, ...sorted];
    emitRow(
      emit,
      header.map((name, index) => [name, cells[index] ?? null]),
    );
    written = true;
  };
  if (by.length > 0) return { write, steps: {} };
  // A whole table has a count even when it has no rows.
  const teardown: RowWriter['steps']['teardown'] = (emit, task) => {
    if (written || task.phase !== 'reduce' || task.number !== 0) return;
    write(
      emit as Emit,
      [],
      [0],
      sortedNames.map((name) => (name.startsWith('distinct') ? 0 : null)),
    );
  };
  return { write, steps: { partition: () => 0, teardown } };
}
