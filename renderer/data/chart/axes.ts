// Which chart suits a table, by its columns' types.
import type { CallInput } from '../../../core/api/contract/calls.ts';
import type { ColumnKind } from '../../../core/formats/typed/kinds.ts';
import { NUMBER_KINDS } from '../../parts/column-layout.ts';

export type Axes = Omit<CallInput<'chart'>, 'dataset'>;

interface Column {
  name: string;
  kind: ColumnKind;
}

const TIMES: ColumnKind[] = ['date', 'timestamp'];

/** The kinds of column that each chart would rather have across, best first. */
const ACROSS: Record<Axes['kind'], ColumnKind[][]> = {
  bar: [['text', 'boolean']],
  line: [TIMES],
  scatter: [['decimal', 'double'], NUMBER_KINDS, TIMES],
};

export const numericColumns = (columns: Column[]): Column[] =>
  columns.filter(({ kind }) => NUMBER_KINDS.includes(kind));

export function axesFor(columns: Column[], kind: Axes['kind'], y: string): Axes {
  const others = columns.filter(({ name }) => name !== y);
  const [best = others[0]!] = ACROSS[kind].flatMap((kinds) =>
    others.filter((column) => kinds.includes(column.kind)),
  );
  return { kind, x: best.name, y };
}

/** The first column is usually what the rows are of, and the last number what was asked. Undefined if nothing can be drawn. */
export function usualAxes(columns: Column[]): Axes | undefined {
  const y = numericColumns(columns).at(-1)?.name;
  const others = columns.filter(({ name, kind }) => name !== y && kind !== 'nested');
  if (y === undefined || others.length === 0) return undefined;
  const { kind } = others.find((column) => !NUMBER_KINDS.includes(column.kind)) ?? others[0]!;
  if (TIMES.includes(kind) || kind === 'integer') return axesFor(columns, 'line', y);
  return axesFor(columns, NUMBER_KINDS.includes(kind) ? 'scatter' : 'bar', y);
}
