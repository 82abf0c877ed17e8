// A large table is often joined to a few rows of a small one. Its other rows then need not be sent anywhere.
import { rowsOf } from './columns.ts';
import { equalTo, membershipOf, type KeyTypes, type Pair } from './keys.ts';
import { isPlain } from './layers.ts';
import {
  aliasesIn,
  distinctExprs,
  outputIndex,
  queriesIn,
  selectFrom,
  subqueriesIn,
  subqueryOf,
  type Query,
  type Select,
  type Stored,
} from './query.ts';
import type { Expr } from './syntax.ts';

/** The smaller table has at most this share of the larger one's rows, or reading it again would not pay. */
const SMALLER_SHARE = 1 / 4;

/** Every row that counts has its `key` among the values that `value` has in the filtered `source`. */
interface Limit {
  key: Expr;
  source: Stored;
  value: Expr;
}

/** By alias: further conditions that a stored source's rows must meet in order to count. */
export type SemiJoins = Map<string, Expr[]>;

function limitsOf({ from }: Select, pairs: Pair[], types: KeyTypes): Limit[] {
  const filtered = from.items.filter(
    (item): item is Stored => item.kind === 'stored' && item.filters.length > 0,
  );
  const joined = distinctExprs(pairs.flat()).flatMap((key) =>
    filtered
      .filter(({ alias }) => aliasesIn([key]).has(alias))
      .map((source) => ({ key, source, value: key })),
  );
  const listed = from.conditions.flatMap((condition) => {
    const membership = membershipOf(condition);
    const [reader] = membership?.select.from.items ?? [];
    if (!membership || !types.agree(membership.pair) || reader?.kind !== 'derived' || !isPlain(reader.query))
      return [];
    const [source] = reader.query.from.items;
    const value = reader.query.outputs[outputIndex(membership.pair[1].column_names![1]!)]!;
    const isSimple =
      source?.kind === 'stored' && source.filters.length > 0 && reader.query.from.items.length === 1;
    return isSimple && subqueriesIn([value]).length === 0 ? [{ key: membership.pair[0], source, value }] : [];
  });
  return [...joined, ...listed];
}

const isAmong = (key: Expr, { source, value }: Limit): Expr => ({
  class: 'SUBQUERY',
  type: 'SUBQUERY',
  subquery_type: 'ANY',
  comparison_type: 'COMPARE_EQUAL',
  child: key,
  select: selectFrom({ ...source }, [value]),
});

export function semiJoinsOf(root: Query, types: KeyTypes): SemiJoins {
  const found: SemiJoins = new Map();
  const visited = new Set<Query>();
  const visit = (query: Query, outerPairs: Pair[] = [], outerLimits: Limit[] = []): void => {
    if (visited.has(query)) return;
    visited.add(query);
    if (query.kind === 'select') {
      // IN never matches a null, and so cannot stand for IS NOT DISTINCT FROM.
      const own = types.pairsIn(query.from.conditions.filter(({ type }) => type === 'COMPARE_EQUAL'));
      const [pairs, limits] = [
        [...outerPairs, ...own],
        [...outerLimits, ...limitsOf(query, own, types)],
      ];
      for (const large of query.from.items.filter((item) => item.kind === 'stored')) {
        const conditions = limits
          .filter(({ source }) => rowsOf(source.table) < SMALLER_SHARE * rowsOf(large.table))
          .flatMap((limit) =>
            equalTo([limit.key], pairs)
              .filter((key) => aliasesIn([key]).has(large.alias))
              .map((key) => isAmong(key, limit)),
          );
        found.set(large.alias, conditions);
      }
      // What a condition's subquery gives for a row that fails another condition does not matter.
      for (const expr of subqueriesIn(query.from.conditions)) visit(subqueryOf(expr)!, pairs, limits);
    }
    for (const inner of queriesIn(query)) visit(inner);
  };
  visit(root);
  return found;
}
