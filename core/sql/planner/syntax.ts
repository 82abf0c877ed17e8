// DuckDB's parse tree, as `json_serialize_sql` gives it. Only the fields that the planner reads are named.
import { nameKey } from '../text.ts';

export interface Expr {
  class: string;
  type: string;
  alias?: string;
  /** In bytes of the query's text. */
  query_location?: number;
  query_location_length?: number;
  column_names?: string[];
  function_name?: string;
  qualified_name?: { path?: string[] };
  arguments?: { name?: string; expression: Expr }[];
  children?: Expr[];
  left?: Expr;
  right?: Expr;
  child?: Expr | null;
  literal?: { kind: string; text?: string };
  distinct?: boolean;
  filter?: Expr | null;
  order_bys?: { type: string; orders: Order[] };
  partitions?: Expr[];
  subquery?: { node: QueryNode };
  [field: string]: unknown;
}

export interface Order {
  type: string;
  null_order: string;
  expression: Expr;
}

export type Modifier =
  | { type: 'DISTINCT_MODIFIER'; distinct_on_targets: Expr[] }
  | { type: 'ORDER_MODIFIER'; orders: Order[] }
  | { type: 'LIMIT_MODIFIER'; limit: Expr | null; offset: Expr | null; limit_type: string };

export interface TableRef {
  type: string;
  alias?: string;
  query_location?: number;
  query_location_length?: number;
  column_name_alias?: string[];
  table_name?: string;
  qualified_name?: { path?: string[] };
  subquery?: { node: QueryNode };
  function?: Expr;
  values?: Expr[][];
  left?: TableRef;
  right?: TableRef;
  condition?: Expr | null;
  join_type?: string;
  ref_type?: string;
  using_columns?: string[];
  [field: string]: unknown;
}

export interface QueryNode {
  type: string;
  modifiers: Modifier[];
  cte_map: { map: { key: string; value: { aliases: string[]; query_node: QueryNode } }[] };
  select_list?: Expr[];
  from_table?: TableRef;
  where_clause?: Expr | null;
  group_expressions?: Expr[];
  group_sets?: number[][];
  aggregate_handling?: string;
  having?: Expr | null;
  qualify?: Expr | null;
  sample?: unknown;
  setop_type?: string;
  setop_all?: boolean;
  children?: QueryNode[];
  cte_name?: string;
}

export const columnRef = (...names: string[]): Expr => ({
  class: 'COLUMN_REF',
  type: 'COLUMN_REF',
  column_names: names,
});

export const constant = (kind: string, text: string): Expr => ({
  class: 'CONSTANT',
  type: 'VALUE_CONSTANT',
  literal: { kind, text },
});

export const integer = (value: number | bigint): Expr => constant('INTEGER', String(value));
export const NULL = constant('NULL_LITERAL', '');
export const TRUE = constant('BOOLEAN', 'true');

export const call = (name: string, ...values: Expr[]): Expr => ({
  class: 'FUNCTION',
  type: 'FUNCTION',
  function_name: name,
  qualified_name: { path: [name] },
  arguments: values.map((expression) => ({ expression })),
  order_bys: { type: 'ORDER_MODIFIER', orders: [] },
  is_operator: !/^\w/.test(name),
});

export const cast = (child: Expr, type: string): Expr => ({
  class: 'CAST',
  type: 'OPERATOR_CAST',
  child,
  type_expr: { class: 'TYPE', type: 'TYPE', type_name: type, qualified_name: { path: [type] } },
});

export const coalesce = (...children: Expr[]): Expr => ({
  class: 'OPERATOR',
  type: 'OPERATOR_COALESCE',
  children,
});

export const equal = (left: Expr, right: Expr): Expr => ({
  class: 'COMPARISON',
  type: 'COMPARE_EQUAL',
  left,
  right,
});

export const allOf = (children: Expr[]): Expr | null =>
  children.length > 1 ? { class: 'CONJUNCTION', type: 'CONJUNCTION_AND', children } : (children[0] ?? null);

export const conjunctsOf = (expr: Expr | null | undefined): Expr[] =>
  expr?.type === 'CONJUNCTION_AND' ? expr.children!.flatMap(conjunctsOf) : expr ? [expr] : [];

export const argumentsOf = (expr: Expr): Expr[] => expr.arguments?.map(({ expression }) => expression) ?? [];

/** In lower case. Empty for anything but a call of a function that is no window. */
export const functionName = (expr: Expr): string =>
  expr.class === 'FUNCTION' ? nameKey(expr.function_name!) : '';

export const wholeNumberOf = ({ literal }: Expr): bigint | undefined =>
  literal?.kind === 'INTEGER' && /^\d+$/.test(literal.text!) ? BigInt(literal.text!) : undefined;

/** A number may be held as raw JSON, which is no tree. */
export const isTree = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !JSON.isRawJSON(value);

export const isExpr = (value: unknown): value is Expr =>
  typeof value === 'object' && value !== null && 'class' in value;

/** Every object in a tree, each before its parts. */
export function* nodesIn(tree: unknown): Generator<Expr & TableRef & QueryNode> {
  const waiting = [tree];
  while (waiting.length > 0) {
    const node = waiting.pop();
    if (!isTree(node)) continue;
    if (!Array.isArray(node)) yield node as never;
    for (const part of Object.values(node).reverse()) waiting.push(part);
  }
}

/** A copy of a tree, with each expression for which `change` gives another replaced by that. */
export function rewrite<Tree>(tree: Tree, change: (expr: Expr) => Expr | undefined): Tree {
  if (!isTree(tree)) return tree;
  const changed = isExpr(tree) && change(tree);
  if (changed) return { ...changed, alias: (tree as unknown as Expr).alias } as Tree;
  if (Array.isArray(tree)) return tree.map((part: unknown) => rewrite(part, change)) as Tree;
  return Object.fromEntries(
    Object.entries(tree).map(([field, part]) => [field, rewrite(part, change)]),
  ) as Tree;
}
