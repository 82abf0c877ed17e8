// A query's stage, as the planner hands it to the tasks.
import type { Column } from '../../formats/typed/table.ts';
import type { Described } from '../database.ts';
import type { Ordered } from '../planner/query.ts';
import type { Slice } from '../planner/slices.ts';
import { quoted } from '../text.ts';
import type { ScanColumn } from './scan.ts';

/** Where a task's rows go. */
export type Delivery =
  | { to: 'result' | 'all' | 'trial' }
  /** By the hash of the last column, or by the range that it is in. */
  | { to: 'keys'; partitions: number; bounds?: number[] }
  /** All to one of `count` partitions from `first`, so that the tasks' order is kept. */
  | { to: 'share'; partitions: number; first: number; count: number }
  /** Some rows' sort keys, to all. */
  | { to: 'sample'; orders: Ordered['orders'] }
  /** By ranges of the sort key, which the input called `sample` gives. */
  | { to: 'order'; orders: Ordered['orders']; partitions: number };

export type QueryInput = { name: string } & (
  | { scan: number; columns: ScanColumn[]; slices: Omit<Slice, 'chunks'>[] }
  | { read: number; columns: Described[] }
);

export interface QueryStep {
  op: 'query';
  sql: string;
  /** Of the SELECT's columns. */
  types: string[];
  tasks: number;
  inputs: QueryInput[];
  delivery: Delivery;
  /** The size of the tables that no earlier stage reads, so that a job counts each once. */
  counted: { records: number; bytes: number };
  /** The result's, in the last stage. */
  columns?: Column[];
}

export type Inputs = (readonly [name: string, select: string])[];

/** `rest` may follow the FROM clause. The columns of `sql` are known as c0, c1 and so on up to `width`. */
export function withInputs(inputs: Inputs, sql: string, list = '*', width = 0, rest = ''): string {
  const ctes = inputs.map(([name, select]) => `${quoted(name)} as not materialized (${select})`);
  const names = width > 0 ? `(${Array.from({ length: width }, (_, index) => `c${index}`).join()})` : '';
  return `${ctes.length > 0 ? `with ${ctes.join()} ` : ''}select ${list} from (${sql}) rows_out${names} ${rest}`;
}
