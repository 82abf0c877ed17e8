// Lays the chosen plan out as stages, each with its SELECT, its inputs and where its rows go.
import type { Stage } from '../../engine/types.ts';
import type { Delivery } from '../tasks/query-step.ts';
import type { Chooser } from './choose.ts';
import { bytesOf, rowsOf } from './columns.ts';
import type { Estimates } from './estimates.ts';
import { windowsIn } from './functions.ts';
import { orderedNode, printQuery, selectNode, setNode, subqueryRef, tableRef } from './print.ts';
import {
  allOutputs,
  memoised,
  outputName,
  resultExprs,
  selectFrom,
  widthOf,
  type Derived,
  type Ordered,
  type Query,
  type SetOperation,
  type Source,
  type Stored,
  type Table,
} from './query.ts';
import type { SemiJoins } from './semi-joins.ts';
import { namesUsed, type Needs } from './simplify.ts';
import { evenBounds, evenSlices, rangeSlices, wholeTable, type Slice } from './slices.ts';
import type { Share } from './spread.ts';
import { columnRef, TRUE, type Expr, type QueryNode } from './syntax.ts';
import { PARTITIONS_MAX } from '../limits.ts';
import { isPlain } from './layers.ts';

/** What a stage's SELECT knows as `name`. `columns` names an earlier stage's outputs, from the first. */
export type DraftInput = { name: string; columns: string[] } & (
  { table: Table; slices: Slice[] } | { stage: number; whole: boolean }
);

/** A stage, but for where its rows go. */
export interface Fragment {
  kind: Stage['kind'];
  node: QueryNode;
  tasks: number;
  inputs: DraftInput[];
}

export type Draft = Fragment & { delivery: Delivery };

export interface Planning {
  chooser: Chooser;
  estimates: Estimates;
  needs: Needs;
  semiJoins: SemiJoins;
}

const outputNames = (width: number): string[] =>
  Array.from({ length: width }, (_, index) => outputName(index));

/** Each stage comes after those that it reads, and the last gives the result. */
export function draftStages(root: Query, planning: Planning): Draft[] {
  const layout = new Layout(planning);
  layout.add(layout.fragment(root), { to: 'result' });
  return layout.drafts;
}

class Layout {
  readonly drafts: Draft[] = [];
  readonly #planning: Planning;

  constructor(planning: Planning) {
    this.#planning = planning;
  }

  add(fragment: Fragment, delivery: Delivery): number {
    return this.drafts.push({ ...fragment, delivery }) - 1;
  }

  readonly fragment: (query: Query) => Fragment = memoised((query: Query) => {
    const choice = this.#planning.chooser.choose(query);
    if (choice.as === 'other') return this.fragment(choice.query);
    if (choice.as === 'spread') return this.#build(query, new Map(choice.spread.shares), choice.tasks);
    if (choice.as === 'one' || query.kind === 'select') return this.#build(query, new Map(), 1);
    return query.kind === 'ordered' ? this.#ordered(query) : this.#union(query);
  });

  /** A query that several read whole is worked out once. */
  readonly #broadcast: (query: Query) => number = memoised((query: Query) =>
    this.add(this.fragment(query), { to: 'all' }),
  );

  #build(query: Query, shares: Map<Source, Share>, tasks: number): Fragment {
    const { chooser, needs } = this.#planning;
    const [anchor] = [...shares]
      .flatMap(([source, share]) =>
        share.by === 'range' && share.sorted ? [{ ...(source as Stored), ...share }] : [],
      )
      .sort((a, b) => rowsOf(b.table) - rowsOf(a.table));
    const bounds = anchor && evenBounds(anchor.table, anchor.column, tasks);
    const inputs = new Map<Source, DraftInput>();
    const inputFor = (source: Stored | Derived, name: string): DraftInput | undefined => {
      const share = shares.get(source);
      if (share?.by === 'shuffle') {
        const delivery: Delivery = share.key
          ? { to: 'keys', partitions: tasks, bounds }
          : { to: 'share', partitions: tasks, first: 0, count: tasks };
        return this.#staged(source, name, delivery, share.key);
      }
      if (!share && chooser.isBroadcast(source, tasks)) return this.#staged(source, name, { to: 'all' });
      if (source.kind === 'derived') return undefined;
      const { table } = source;
      const slices =
        share?.by === 'range'
          ? rangeSlices(table, share.column, bounds!, share.sorted)
          : share
            ? evenSlices(table, tasks)
            : wholeTable(table);
      return { name, table, columns: namesUsed(source, needs), slices };
    };
    const node = printQuery(query, (source) => {
      const input = inputs.get(source) ?? inputFor(source as Stored | Derived, `input${inputs.size}`);
      if (input) inputs.set(source, input);
      return input && { name: input.name, filtered: source.kind === 'stored' && 'stage' in input };
    });
    // A task is best run near the largest table that it has a share of.
    const weight = (input: DraftInput): number =>
      'table' in input && input.slices.length > 1 ? bytesOf(input.table) : 0;
    return {
      kind: kindOf(query, inputs.size),
      node,
      tasks,
      inputs: [...inputs.values()].sort((a, b) => weight(b) - weight(a)),
    };
  }

  /** Adds the stage that gives a source's rows. Their key, if any, is its last column. */
  #staged(source: Stored | Derived, name: string, delivery: Delivery, key?: Expr): DraftInput {
    const { chooser, estimates, needs, semiJoins } = this.#planning;
    const whole = delivery.to === 'all';
    const keys = key ? [key] : [];
    if (source.kind === 'derived') {
      const columns = outputNames(widthOf(source.query));
      if (whole && source.apart) return { name, columns, whole, stage: this.#broadcast(source.query) };
      const fragment = this.fragment(source.query);
      const node = selectNode(
        subqueryRef(fragment.node, source.alias),
        [...allOutputs(source), ...keys],
        source.filters,
      );
      return { name, columns, whole, stage: this.add({ ...fragment, node }, delivery) };
    }
    const columns = [...needs.get(source.alias)!];
    const outputs = [
      ...columns.map((column) => columnRef(source.alias, column)),
      ...(columns.length > 0 ? keys : [TRUE]),
    ];
    const size = estimates.readSize(source);
    const tasks = chooser.isLarge(size, 1) ? chooser.tasksFor(size, [source]) : 1;
    const scan = this.#build(
      selectFrom(source, outputs, semiJoins.get(source.alias)),
      new Map([[source, { by: 'slice' }]]),
      tasks,
    );
    return { name, columns, whole, stage: this.add({ ...scan, kind: 'scan' }, delivery) };
  }

  /** Ends a fragment's stage, and starts one that reads it as it is. */
  #passOn(fragment: Fragment, width: number, delivery: Delivery): Fragment {
    const input = {
      name: 'input0',
      columns: outputNames(width),
      whole: delivery.to === 'all',
      stage: this.add(fragment, delivery),
    };
    const tasks = 'partitions' in delivery ? delivery.partitions : 1;
    return { kind: 'gather', node: selectNode(tableRef(input.name)), tasks, inputs: [input] };
  }

  #ordered(query: Ordered): Fragment {
    const { chooser, estimates } = this.#planning;
    const { input, orders, limit, offset } = query;
    const width = widthOf(input);
    const sorted = (
      fragment: Fragment,
      kind = orders.length > 0 ? ('sort' as const) : fragment.kind,
    ): Fragment => ({ ...fragment, kind, node: orderedNode(fragment.node, query) });
    let rows = this.fragment(input);
    if (rows.tasks === 1) return sorted(rows, rows.kind);
    const size = estimates.outputSize(input);
    if (limit !== undefined)
      rows = { ...rows, node: orderedNode(rows.node, { width, orders, limit: limit + offset, offset: 0n }) };
    if (limit !== undefined || offset > 0n || !chooser.isLarge(size, 2))
      return sorted(this.#passOn(rows, width, { to: 'all' }));
    // The rows are read twice, for the sample and for the sort, so any grouping is done first.
    if (!isPlain(input))
      rows = this.#passOn(rows, width, { to: 'share', partitions: rows.tasks, first: 0, count: rows.tasks });
    const sample = {
      name: 'sample',
      columns: ['key'],
      whole: true,
      stage: this.add({ ...rows, kind: 'sample' }, { to: 'sample', orders }),
    };
    const delivery: Delivery = { to: 'order', orders, partitions: chooser.tasksFor(4 * size) };
    return sorted(
      this.#passOn(
        { ...rows, kind: rows.kind === 'gather' ? 'scan' : rows.kind, inputs: [...rows.inputs, sample] },
        width,
        delivery,
      ),
    );
  }

  /** Each child's rows go to tasks of its own, so that they stay in order. */
  #union({ children }: SetOperation): Fragment {
    const fragments = children.map(this.fragment);
    const all = fragments.reduce((total, { tasks }) => total + tasks, 0);
    const counts = fragments.map(({ tasks }) => Math.ceil(tasks * Math.min(1, PARTITIONS_MAX / all)));
    const partitions = counts.reduce((total, count) => total + count);
    let next = 0;
    const inputs = fragments.map((fragment, index) => {
      const count = counts[index]!;
      const stage = this.add(fragment, { to: 'share', partitions, first: (next += count) - count, count });
      return { name: `input${index}`, columns: outputNames(widthOf(children[0]!)), whole: false, stage };
    });
    const node = setNode(
      'UNION',
      true,
      inputs.map(({ name }) => selectNode(tableRef(name))),
    );
    return { kind: 'gather', node, tasks: partitions, inputs };
  }
}

function kindOf(query: Query, inputs: number): Stage['kind'] {
  if (query.kind === 'ordered') return query.orders.length > 0 ? 'sort' : kindOf(query.input, inputs);
  if (query.kind === 'set') return 'gather';
  if (inputs > 1) return 'join';
  if (query.grouping) return 'aggregate';
  if (windowsIn(resultExprs(query)).length > 0) return 'window';
  const [only] = query.from.items;
  return only?.kind === 'derived' && !only.apart ? kindOf(only.query, inputs) : 'scan';
}
