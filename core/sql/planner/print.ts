// Turns a Query back into a parse tree, from which DuckDB writes the SQL.
import {
  mapParts,
  outputName,
  subqueryOf,
  type Ordered,
  type OuterJoin,
  type Query,
  type Region,
  type Source,
} from './query.ts';
import {
  allOf,
  call,
  columnRef,
  integer,
  TRUE,
  type Expr,
  type Modifier,
  type QueryNode,
  type TableRef,
} from './syntax.ts';

/** Where a source's rows come from, and whether its filters have been applied to them. Undefined to work them out in place. */
export type Supply = (source: Source) => { name: string; filtered: boolean } | undefined;

const STAR: Expr = { class: 'STAR', type: 'STAR' };

export const tableRef = (name: string, alias = ''): TableRef => ({
  type: 'BASE_TABLE',
  table_name: name,
  qualified_name: { path: [name] },
  alias,
});

export const subqueryRef = (node: QueryNode, alias: string): TableRef => ({
  type: 'SUBQUERY',
  subquery: { node },
  alias,
});

const named = (outputs: Expr[]): Expr[] =>
  outputs.map((output, index) => ({ ...output, alias: outputName(index) }));

/** With no `outputs`, it selects everything. */
export const selectNode = (from: TableRef, outputs?: Expr[], conditions: Expr[] = []): QueryNode => ({
  type: 'SELECT_NODE',
  modifiers: [],
  cte_map: { map: [] },
  select_list: outputs ? named(outputs) : [STAR],
  from_table: from,
  where_clause: allOf(conditions),
  aggregate_handling: 'STANDARD_HANDLING',
});

export const setNode = (type: string, all: boolean, children: QueryNode[]): QueryNode => ({
  type: 'SET_OPERATION_NODE',
  modifiers: [],
  cte_map: { map: [] },
  setop_type: type,
  setop_all: all,
  children,
});

export function orderedNode(
  input: QueryNode,
  { width, orders, limit, offset }: Omit<Ordered, 'kind' | 'input'>,
): QueryNode {
  const column = (index: number): Expr => columnRef('ordered', outputName(index));
  const modifiers: Modifier[] = [];
  const terms = orders.map(({ output, descending, nullsFirst }) => ({
    type: descending ? 'DESCENDING' : 'ASCENDING',
    null_order: nullsFirst ? 'NULLS_FIRST' : 'NULLS_LAST',
    expression: column(output),
  }));
  if (terms.length > 0) modifiers.push({ type: 'ORDER_MODIFIER', orders: terms });
  if (limit !== undefined || offset > 0n) {
    const counts = {
      limit: limit === undefined ? null : integer(limit),
      offset: offset > 0n ? integer(offset) : null,
    };
    modifiers.push({ type: 'LIMIT_MODIFIER', ...counts, limit_type: 'ROW_COUNT' });
  }
  const outputs = Array.from({ length: width }, (_, index) => column(index));
  return { ...selectNode(subqueryRef(input, 'ordered'), outputs), modifiers };
}

export function printQuery(root: Query, supply: Supply): QueryNode {
  const expr = (part: Expr): Expr => {
    const [{ select: _, ...printed }, select] = [mapParts(part, expr), subqueryOf(part)];
    return select ? { ...printed, subquery: { node: query(select) } } : printed;
  };

  const source = (item: Source): TableRef => {
    if (item.kind === 'generated') {
      const { alias, column_name_alias: names, ...ref } = mapParts(item.ref, expr);
      return { ...subqueryRef(selectNode({ ...ref, alias }), alias!), column_name_alias: names };
    }
    const supplied = supply(item);
    const ref =
      supplied || item.kind === 'stored'
        ? tableRef(supplied!.name, item.alias)
        : subqueryRef(query(item.query), item.alias);
    if (supplied?.filtered || item.filters.length === 0) return ref;
    return subqueryRef(selectNode(ref, undefined, item.filters.map(expr)), item.alias);
  };

  const join = (
    left: TableRef,
    right: TableRef,
    conditions: Expr[],
    type = 'INNER',
    asOf = false,
  ): TableRef => {
    const condition = allOf(conditions.map(expr)) ?? TRUE;
    return { type: 'JOIN', left, right, condition, join_type: type, ref_type: asOf ? 'ASOF' : 'REGULAR' };
  };

  const item = (part: Source | OuterJoin): TableRef =>
    part.kind === 'join'
      ? join(region(part.left), region(part.right), part.conditions, part.type, part.asOf)
      : source(part);

  const region = ({ items, conditions }: Region): TableRef =>
    items.length === 0
      ? { type: 'EMPTY' }
      : items
          .map(item)
          .reduce((left, right, index) => join(left, right, index === items.length - 1 ? conditions : []));

  const query = (part: Query): QueryNode => {
    if (part.kind === 'ordered') return orderedNode(query(part.input), part);
    if (part.kind === 'set') return setNode(part.type, part.all, part.children.map(query));
    const { from, outputs, grouping, after } = part;
    const node = selectNode(
      region({ ...from, conditions: [] }),
      outputs.map(expr),
      from.conditions.map(expr),
    );
    if (!grouping) return { ...node, qualify: after && expr(after) };
    // A whole number would be taken for a place in the select list.
    const keys = grouping.keys.map((key) => expr(key.literal ? call('list_value', key) : key));
    return { ...node, group_expressions: keys, group_sets: grouping.sets, having: after && expr(after) };
  };

  return query(root);
}
