// Keys are the expressions by which rows can be dealt out to tasks, so that rows that belong together meet.
import { typeOfColumn } from './columns.ts';
import { aggregatesIn, windowsIn } from './functions.ts';
import { meansIn } from './layers.ts';
import {
  aliasesIn,
  allQueries,
  columnsIn,
  conditionsOf,
  distinctExprs,
  idOf,
  isColumn,
  isCorrelated,
  replacer,
  resultExprs,
  sourcesOf,
  subqueriesIn,
  subqueryOf,
  type Query,
  type Select,
  type Source,
} from './query.ts';
import { NULL, type Expr } from './syntax.ts';

export type Pair = [Expr, Expr];

export const isIntegerType = (type: string): boolean =>
  /^(U?(TINYINT|SMALLINT|INTEGER|BIGINT)|HUGEINT)$/.test(type);
export const isExactType = (type: string): boolean =>
  isIntegerType(type) || /^DECIMAL\(\d+,\d+\)$/.test(type);

/** It is about one source, and can be worked out from a row of that alone. */
export const isKey = (expr: Expr): boolean =>
  aliasesIn([expr]).size === 1 &&
  [subqueriesIn, aggregatesIn, windowsIn].every((parts) => parts([expr]).length === 0);

const pairOf = ({ type, left, right }: Expr): Pair[] =>
  (type === 'COMPARE_EQUAL' || type === 'COMPARE_NOT_DISTINCT_FROM') && isKey(left!) && isKey(right!)
    ? [[left!, right!]]
    : [];

/** For `x IN (subquery)`: x, and the subquery's output. */
export function membershipOf(condition: Expr): { pair: Pair; select: Select } | undefined {
  const select = subqueryOf(condition);
  if (!select || condition.comparison_type !== 'COMPARE_EQUAL' || isCorrelated(select)) return undefined;
  const pair: Pair = [condition.child!, select.outputs[0]!];
  return select.outputs.length === 1 && pair.every(isKey) ? { pair, select } : undefined;
}

const hasExpr = (exprs: Expr[], wanted: Expr): boolean => exprs.some((expr) => idOf(expr) === idOf(wanted));

/** These keys, and all that the pairs make equal to them. */
export function equalTo(keys: Expr[], pairs: Pair[]): Expr[] {
  const more = distinctExprs([
    ...keys,
    ...pairs.filter((pair) => pair.some((side) => hasExpr(keys, side))).flat(),
  ]);
  return more.length > keys.length ? equalTo(more, pairs) : more;
}

/** The rows that a select must see together are those that are equal in all of these. Undefined if none must be. */
export function togetherBy(select: Select): Expr[] | undefined {
  const { grouping } = select;
  const lists = grouping
    ? grouping.sets.map((set) => set.map((index) => grouping.keys[index]!))
    : windowsIn(resultExprs(select)).map(({ partitions = [] }) => partitions);
  return lists[0]?.filter((expr) => lists.every((list) => hasExpr(list, expr)));
}

/** Whether rows that are equal in all of `exprs` are equal in `key`. */
export const decides = (exprs: Expr[], key: Expr): boolean =>
  columnsIn([
    replacer(
      exprs,
      exprs.map(() => NULL),
    )(key),
  ]).length === 0;

/** The types of a query's keys. Only DuckDB knows those that are more than a stored column. */
export class KeyTypes {
  /** Describing these, from `sources`, gives the types for `learn`. */
  readonly unknown: Expr[];
  readonly sources: Source[];
  readonly #all: Map<string, Source>;
  readonly #types = new Map<string, string>();

  constructor(root: Query) {
    const selects = allQueries(root).filter((query) => query.kind === 'select');
    this.#all = new Map(
      selects.flatMap(({ from }) => sourcesOf(from)).map((source) => [source.alias, source]),
    );
    const wanted = selects.flatMap((select) => [
      ...conditionsOf(select.from).flatMap(
        (condition) => membershipOf(condition)?.pair ?? pairOf(condition).flat(),
      ),
      ...meansIn(aggregatesIn(resultExprs(select))),
    ]);
    const standsAlone = (alias: string): boolean => {
      const source = this.#all.get(alias);
      return source?.kind === 'stored' || (source?.kind === 'derived' && !isCorrelated(source.query));
    };
    this.unknown = distinctExprs(wanted).filter(
      (expr) =>
        !this.of(expr) && subqueriesIn([expr]).length === 0 && aliasesIn([expr]).values().every(standsAlone),
    );
    this.sources = [...aliasesIn(this.unknown)].map((alias) => this.#all.get(alias)!);
  }

  learn(types: string[]): void {
    for (const [index, expr] of this.unknown.entries()) this.#types.set(idOf(expr), types[index]!);
  }

  of(expr: Expr): string | undefined {
    const source = isColumn(expr) ? this.#all.get(expr.column_names![0]!) : undefined;
    return source?.kind === 'stored'
      ? typeOfColumn(source.table, expr.column_names![1]!)
      : this.#types.get(idOf(expr));
  }

  /** Values of other types can be equal and yet go to different tasks. */
  agree(pair: Pair): boolean {
    const [a, b] = pair.map((side) => this.of(side));
    return a !== undefined && b !== undefined && (a === b || (isExactType(a) && isExactType(b)));
  }

  /** The equalities among these conditions that tasks can be divided by. */
  pairsIn(conditions: Expr[]): Pair[] {
    return conditions.flatMap(pairOf).filter((pair) => this.agree(pair));
  }
}
