// A query with its names resolved. Each source has an alias that no other has, every column is written as
// `alias.name`, and a query's outputs are called c0, c1 and so on. An expression thus means the same anywhere.
import type { Column } from '../../formats/typed/table.ts';
import { columnRef, isExpr, isTree, type Expr, type TableRef } from './syntax.ts';

/** A typed table that the job reads. */
export interface Table {
  name: string;
  columns: Column[];
  /** Of the files that it was made from. */
  fileBytes?: number;
  chunks: { records: number; bytes: number }[];
}

export type Query = Select | Ordered | SetOperation;

/** It has groups or windows, but not both. */
export interface Select {
  kind: 'select';
  outputs: Expr[];
  /** Its conditions include the WHERE clause. */
  from: Region;
  grouping?: { keys: Expr[]; sets: number[][] };
  /** HAVING or QUALIFY. */
  after?: Expr;
}

/** ORDER BY, LIMIT or both. Its outputs are the first `width` of its input's. */
export interface Ordered {
  kind: 'ordered';
  input: Query;
  width: number;
  orders: { output: number; descending: boolean; nullsFirst: boolean }[];
  limit?: bigint;
  offset: bigint;
}

export interface SetOperation {
  kind: 'set';
  /** A UNION keeps all rows: a grouping above it removes repeats. */
  type: string;
  all: boolean;
  /** Each reads one derived source. */
  children: Select[];
}

/** Inner joins, which may be done in any order. */
export interface Region {
  items: (Source | OuterJoin)[];
  conditions: Expr[];
}

/** Any join whose sides cannot be swapped. A right join becomes a left one. */
export interface OuterJoin {
  kind: 'join';
  type: string;
  asOf: boolean;
  left: Region;
  right: Region;
  conditions: Expr[];
}

interface SourceBase {
  alias: string;
  /** Conditions on it alone, which hold before any join. */
  filters: Expr[];
}

export interface Stored extends SourceBase {
  kind: 'stored';
  table: Table;
}

export interface Derived extends SourceBase {
  kind: 'derived';
  query: Query;
  /** It is never worked out inside its reader's tasks: others read it too, or it has been given stages already. */
  apart?: boolean;
}

/** VALUES, or a function such as `range` or `unnest`. */
export interface Generated extends SourceBase {
  kind: 'generated';
  ref: TableRef;
}

export type Source = Stored | Derived | Generated;

/** The query has something that the planner cannot divide, and so runs as one task. */
export class Indivisible extends Error {
  override readonly name = 'Indivisible';
}

export const outputName = (index: number): string => `c${index}`;
export const outputOf = ({ alias }: Derived, index: number): Expr => columnRef(alias, outputName(index));
export const outputIndex = (name: string): number => Number(name.slice(1));

export const widthOf = (query: Query): number =>
  query.kind === 'select'
    ? query.outputs.length
    : query.kind === 'set'
      ? widthOf(query.children[0]!)
      : query.width;

let aliases = 0;

/** Aliases reach no result, so a counter for the whole process will do. */
export const newAlias = (): string => `t${aliases++}`;

export const derive = (query: Query): Derived => ({ kind: 'derived', alias: newAlias(), query, filters: [] });

export const selectFrom = (source: Source, outputs: Expr[], conditions: Expr[] = []): Select => ({
  kind: 'select',
  outputs,
  from: { items: [source], conditions },
});

export const allOutputs = (source: Derived): Expr[] =>
  Array.from({ length: widthOf(source.query) }, (_, index) => outputOf(source, index));

/** A resolved subquery holds its Select in place of a parse tree. */
export const subqueryOf = (expr: Expr): Select | undefined => expr.select as Select | undefined;

/** A copy of a node with `change` applied to the expressions directly inside it. It does not enter a subquery. */
export function mapParts<Node extends object>(node: Node, change: (part: Expr) => Expr): Node {
  const map = (value: unknown): unknown => {
    if (isExpr(value)) return value.class === 'TYPE' ? value : change(value);
    if (Array.isArray(value)) return value.map(map);
    return isTree(value) ? mapParts(value, change) : value;
  };
  const fields = Object.entries(node).map(([field, value]) => [
    field,
    field === 'select' ? value : map(value),
  ]);
  return Object.fromEntries(fields) as Node;
}

export function memoised<Key extends object, Value>(work: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, work(key));
    return known.get(key)!;
  };
}

const partsOf = memoised((node: object): Expr[] => {
  const parts: Expr[] = [];
  mapParts(node, (part) => (parts.push(part), part));
  return parts;
});

/** The outermost parts of these expressions that pass `test`, outside subqueries. */
export const find = (exprs: Expr[], test: (expr: Expr) => boolean): Expr[] =>
  exprs.flatMap((expr) => (test(expr) ? [expr] : find(partsOf(expr), test)));

export const subqueriesIn = (exprs: Expr[]): Expr[] =>
  find(exprs, (expr) => expr.class === 'SUBQUERY').flatMap((expr) => [expr, ...subqueriesIn(partsOf(expr))]);

const subqueryIds = memoised(newAlias as (select: object) => string);

/** Equal for equal expressions. */
export const idOf = memoised((expr: Expr): string =>
  JSON.stringify(expr, (field, value: unknown) =>
    field === 'select' ? subqueryIds(value as object) : value,
  ),
);

export const distinctExprs = (exprs: Expr[]): Expr[] => [
  ...new Map(exprs.map((expr) => [idOf(expr), expr])).values(),
];

export const sourcesOf = ({ items }: Region): Source[] =>
  items.flatMap((item) =>
    item.kind === 'join' ? [...sourcesOf(item.left), ...sourcesOf(item.right)] : [item],
  );

/** With those of its outer joins, but without its sources' filters. */
export const conditionsOf = ({ items, conditions }: Region): Expr[] => [
  ...conditions,
  ...items.flatMap((item) => {
    if (item.kind === 'join')
      return [...item.conditions, ...conditionsOf(item.left), ...conditionsOf(item.right)];
    return item.kind === 'generated' ? partsOf(item.ref) : [];
  }),
];

/** What a select works out from its joined rows. */
export const resultExprs = ({ outputs, grouping, after }: Select): Expr[] => [
  ...outputs,
  ...(grouping?.keys ?? []),
  ...(after ? [after] : []),
];

export const exprsOf = (select: Select): Expr[] => [...resultExprs(select), ...conditionsOf(select.from)];

export const inputsOf = (query: Ordered | SetOperation): Query[] =>
  query.kind === 'set' ? query.children : [query.input];

/** The queries directly inside a query. */
export const queriesIn = (query: Query): Query[] =>
  query.kind === 'select'
    ? [
        ...sourcesOf(query.from).flatMap((source) => (source.kind === 'derived' ? [source.query] : [])),
        ...subqueriesIn(exprsOf(query)).map((expr) => subqueryOf(expr)!),
      ]
    : inputsOf(query);

/** A query and all inside it, each once, and each after every query that reads it. */
export function allQueries(root: Query): Query[] {
  const found = new Set<Query>();
  const visit = (query: Query): void => {
    if (found.has(query)) return;
    queriesIn(query).forEach(visit);
    found.add(query);
  };
  visit(root);
  return [...found].reverse();
}

/** A lambda's parameter has no alias. */
export const isColumn = (expr: Expr): boolean => expr.column_names?.length === 2;

/** The columns that these expressions take from outside themselves. */
export const columnsIn = (exprs: Expr[]): Expr[] => [
  ...find(exprs, isColumn),
  ...subqueriesIn(exprs).flatMap((expr) => outerColumns(subqueryOf(expr)!)),
];

export const aliasesIn = (exprs: Expr[]): Set<string> =>
  new Set(columnsIn(exprs).map(({ column_names: names }) => names![0]!));

/** Empty unless the query is correlated. */
const outerColumns = memoised((query: Query): Expr[] => {
  const inner = queriesIn(query).flatMap(outerColumns);
  if (query.kind !== 'select') return inner;
  const own = new Set(sourcesOf(query.from).map(({ alias }) => alias));
  return [...find(exprsOf(query), isColumn), ...inner].filter(
    ({ column_names: names }) => !own.has(names![0]!),
  );
});

export const isCorrelated = (query: Query): boolean => outerColumns(query).length > 0;

/** Replaces the outermost parts for which `change` gives another, in correlated subqueries too. */
function substitute(expr: Expr, change: (expr: Expr) => Expr | undefined): Expr {
  const changed = change(expr);
  if (changed) return changed;
  const inExpr = (part: Expr): Expr => substitute(part, change);
  const inRegion = ({ items, conditions }: Region): Region => ({
    conditions: conditions.map(inExpr),
    items: items.map((item) => {
      if (item.kind === 'derived') return { ...item, query: inQuery(item.query) };
      if (item.kind === 'generated') return { ...item, ref: mapParts(item.ref, inExpr) };
      if (item.kind === 'stored') return item;
      return {
        ...item,
        left: inRegion(item.left),
        right: inRegion(item.right),
        conditions: item.conditions.map(inExpr),
      };
    }),
  });
  const inQuery = (query: Query): Query => {
    if (!isCorrelated(query)) return query;
    if (query.kind === 'set') return { ...query, children: query.children.map(inQuery) as Select[] };
    if (query.kind === 'ordered') return { ...query, input: inQuery(query.input) };
    const { from, ...rest } = query;
    return { ...mapParts(rest, inExpr), from: inRegion(from) };
  };
  const select = subqueryOf(expr);
  return { ...mapParts(expr, inExpr), ...(select && { select: inQuery(select) }) };
}

/** Replaces each of `pieces` by the expression in the same place of `others`. */
export function replacer(pieces: Expr[], others: Expr[]): (expr: Expr) => Expr {
  const byId = new Map(pieces.map((piece, index) => [idOf(piece), others[index]!]));
  return (expr) => substitute(expr, (part) => byId.get(idOf(part)));
}
