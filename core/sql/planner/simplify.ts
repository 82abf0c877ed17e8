// Makes a query carry less from stage to stage. It changes the query in place, and not what it means.
import { unnests } from './functions.ts';
import {
  aliasesIn,
  allQueries,
  columnsIn,
  exprsOf,
  Indivisible,
  memoised,
  outputIndex,
  queriesIn,
  sourcesOf,
  subqueriesIn,
  widthOf,
  type Query,
  type Region,
  type Source,
} from './query.ts';
import { NULL, type Expr } from './syntax.ts';

/** CTEs that read one another twice double in size with each, once they are written out. */
const WRITTEN_OUT_QUERIES_MAX = 2000;

const writtenOutSize: (query: Query) => number = memoised((query: Query) =>
  queriesIn(query).reduce((size, inner) => size + writtenOutSize(inner), 1),
);

/** By alias, the columns of each source that are used beyond its own filters. */
export type Needs = Map<string, Set<string>>;

export function simplify(root: Query): Needs {
  if (writtenOutSize(root) > WRITTEN_OUT_QUERIES_MAX) throw new Indivisible('too many subqueries');
  const queries = allQueries(root);
  const sources = queries.flatMap((query) => (query.kind === 'select' ? sourcesOf(query.from) : []));
  const derived = sources.filter((source) => source.kind === 'derived');
  const readers = Map.groupBy(derived, ({ query }) => query);
  for (const source of derived)
    source.apart = readers.get(source.query)!.some(({ alias }) => alias !== source.alias);
  const needs: Needs = new Map(sources.map(({ alias }) => [alias, new Set()]));
  const wanted = new Map<Query, Set<number>>();
  for (const query of queries) {
    const used =
      wanted.get(query) ??
      (readers.has(query)
        ? new Set(readers.get(query)!.flatMap((source) => namesUsed(source, needs).map(outputIndex)))
        : new Set(Array(widthOf(query)).keys()));
    if (query.kind === 'ordered')
      wanted.set(query.input, used.union(new Set(query.orders.map(({ output }) => output))));
    if (query.kind === 'set' && query.type === 'UNION')
      for (const child of query.children) wanted.set(child, used);
    if (query.kind !== 'select') continue;
    if (!query.grouping && !unnests(query.outputs))
      query.outputs = query.outputs.map((output, index) => (used.has(index) ? output : NULL));
    pushFilters(query.from);
    noteNeeds(exprsOf(query), needs);
  }
  return needs;
}

export function noteNeeds(exprs: Expr[], needs: Needs): void {
  for (const { column_names: names } of columnsIn(exprs))
    needs.set(names![0]!, (needs.get(names![0]!) ?? new Set<string>()).add(names![1]!));
}

/** With those of its filters. */
export const namesUsed = ({ alias, filters }: Source, needs: Needs): string[] => [
  ...new Set([
    ...(needs.get(alias) ?? []),
    ...columnsIn(filters).map(({ column_names: names }) => names![1]!),
  ]),
];

/** The sources that give each row of the region one of theirs, and are never padded with nulls. */
const preservedSources = ({ items }: Region): Source[] =>
  items.flatMap((item) =>
    item.kind !== 'join' ? [item] : item.type === 'FULL' ? [] : preservedSources(item.left),
  );

/** Gives each of the conditions that is about one source alone to that source, and returns the rest. */
function handDown(conditions: Expr[], region: Region): Expr[] {
  const takers = preservedSources(region).filter(({ kind }) => kind !== 'generated');
  return conditions.filter((condition) => {
    const aliases = aliasesIn([condition]);
    const taker = aliases.size === 1 && takers.find(({ alias }) => aliases.has(alias));
    if (!taker || subqueriesIn([condition]).length > 0) return true;
    taker.filters = [...taker.filters, condition];
    return false;
  });
}

function pushFilters(region: Region): void {
  region.conditions = handDown(region.conditions, region);
  for (const join of region.items.filter((item) => item.kind === 'join')) {
    if (join.type !== 'FULL' && !join.asOf) join.conditions = handDown(join.conditions, join.right);
    pushFilters(join.left);
    pushFilters(join.right);
  }
}
