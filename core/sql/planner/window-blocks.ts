// DuckDB holds each ordered window's partition in memory. For one that is too large, the partition is cut into blocks
// by its order: the window is worked out in each block, and what the earlier blocks carry over is added. Pure.
import { aggregatesIn, windowsIn } from './functions.ts';
import { selectNode, subqueryRef } from './print.ts';
import { newAlias, outputName } from './query.ts';
import {
  argumentsOf,
  call,
  cast,
  coalesce,
  columnRef,
  constant,
  equal,
  allOf,
  integer,
  isTree,
  rewrite,
  type Expr,
  type Order,
  type QueryNode,
} from './syntax.ts';

/** The task defines the macro `name`, which gives a sort key's block, from a sample of `keys`. */
export interface Blocks {
  name: string;
  keys: QueryNode;
}

/** What each block gives, how earlier blocks' are combined, and how that joins the window's value in its own block. */
interface Carry {
  part: Expr;
  combine: string;
  finish: (own: Expr, carried: Expr) => Expr;
}

function carryOf(window: Expr, key: Expr): Carry | undefined {
  const name = window.function_name!.toLowerCase();
  const counted = (part: Expr): Carry => ({
    part,
    combine: 'sum',
    finish: (own, carried) => cast(call('+', own, coalesce(carried, integer(0))), 'BIGINT'),
  });
  if ((window.arg_orders as Order[]).length > 0 || window.distinct) return undefined;
  if (name === 'row_number' || name === 'rank') return counted(call('count_star'));
  if (name === 'dense_rank' || name === 'rank_dense')
    return counted({ ...call('count', key), distinct: true });
  const isRunning =
    window.start === 'UNBOUNDED_PRECEDING' &&
    String(window.end).startsWith('CURRENT_ROW') &&
    window.exclude_clause === 'NO_OTHER';
  const values = argumentsOf(window);
  const part = {
    ...call(name === 'count' && values.length === 0 ? 'count_star' : name, ...values),
    filter: window.filter_expr as Expr,
  };
  if (!isRunning || values.length > 1) return undefined;
  if (name === 'count' || name === 'count_star') return counted(part);
  if (name === 'sum')
    return { part, combine: name, finish: (own, carried) => coalesce(call('+', own, carried), own, carried) };
  if (name !== 'min' && name !== 'max') return undefined;
  return {
    part,
    combine: name,
    finish: (own, carried) => call(name === 'min' ? 'least' : 'greatest', own, carried),
  };
}

const sortKeyOf = (orders: Order[]): Expr =>
  call(
    'create_sort_key',
    ...orders.flatMap(({ expression, type, null_order: nulls }) => [
      expression,
      constant(
        'STRING',
        `${type === 'DESCENDING' ? 'DESC' : 'ASC'} NULLS ${/FIRST/.test(nulls) ? 'FIRST' : 'LAST'}`,
      ),
    ]),
  );

/** For each partition and block: its keys, and what the blocks before it carry. */
function carriedNode(
  rows: (outputs: Expr[]) => QueryNode,
  groups: Expr[],
  { part, combine }: Carry,
  window: Expr,
): QueryNode {
  const totals = { ...rows([...groups, part]), group_expressions: groups, group_sets: [[...groups.keys()]] };
  const columns = groups.map((_, index) => columnRef(outputName(index)));
  const earlier: Expr = {
    ...window,
    ...call(combine, columnRef(outputName(groups.length))),
    class: 'WINDOW',
    type: 'WINDOW_AGGREGATE',
    order_bys: undefined,
    is_operator: undefined,
    filter_expr: null,
    partitions: columns.slice(0, -1),
    orders: [{ type: 'ASCENDING', null_order: 'NULLS_LAST', expression: columns.at(-1)! }],
    start: 'UNBOUNDED_PRECEDING',
    start_expr: null,
    end: 'EXPR_PRECEDING_ROWS',
    end_expr: integer(1),
    exclude_clause: 'NO_OTHER',
  };
  return selectNode(subqueryRef(totals, 'totals'), [...columns, earlier]);
}

function selectInBlocks(node: QueryNode, blocks: Blocks[]): QueryNode {
  const results = [...node.select_list!, ...(node.qualify ? [node.qualify] : [])];
  const isSimple =
    node.group_sets!.length === 0 &&
    aggregatesIn(results).length === 0 &&
    results.every((expr) => expr.class !== 'STAR');
  if (!isSimple || windowsIn(results).length === 0) return node;
  const rows = (outputs: Expr[]): QueryNode =>
    selectNode(node.from_table!, outputs, node.where_clause ? [node.where_clause] : []);
  let from = node.from_table!;
  const inBlocks = (expr: Expr): Expr | undefined => {
    if (expr.class === 'SUBQUERY') return expr;
    const orders = expr.class === 'WINDOW' ? (expr.orders as Order[]) : [];
    const key = sortKeyOf([...orders, { type: '', null_order: '', expression: constant('STRING', '') }]);
    const carry = orders.length > 0 && carryOf(expr, key);
    if (!carry) return undefined;
    const [name, alias] = [`block_${blocks.length}`, `carried_${newAlias()}`];
    blocks.push({ name, keys: rows([key]) });
    const groups = [...expr.partitions!, call(name, key)];
    const matches = groups.map((group, index) => ({
      ...equal(group, columnRef(alias, outputName(index))),
      type: 'COMPARE_NOT_DISTINCT_FROM',
    }));
    const right = subqueryRef(carriedNode(rows, groups, carry, expr), alias);
    from = {
      type: 'JOIN',
      join_type: 'LEFT',
      ref_type: 'REGULAR',
      left: from,
      right,
      condition: allOf(matches),
    };
    return carry.finish(
      {
        ...expr,
        alias: '',
        partitions: [...expr.partitions!, columnRef(alias, outputName(groups.length - 1))],
      },
      columnRef(alias, outputName(groups.length)),
    );
  };
  const changed = rewrite({ select_list: node.select_list, qualify: node.qualify }, inBlocks);
  return { ...node, ...changed, from_table: from };
}

/** `blocks` is empty if there is no window that can be cut. Each of them may use those before it. */
export function windowsInBlocks(root: QueryNode): { node: QueryNode; blocks: Blocks[] } {
  const blocks: Blocks[] = [];
  const visit = (tree: unknown): unknown => {
    if (Array.isArray(tree)) return tree.map(visit);
    if (!isTree(tree)) return tree;
    const node = Object.fromEntries(
      Object.entries(tree).map(([field, part]) => [field, visit(part)]),
    ) as unknown as QueryNode;
    return node.type === 'SELECT_NODE' ? selectInBlocks(node, blocks) : node;
  };
  return { node: visit(root) as QueryNode, blocks };
}
