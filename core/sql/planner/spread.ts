// The ways to give each task a share of a select's sources, such that the tasks' joined rows together are the
// select's. A source that is not spread is whole in every task.
import { columnNamed } from './columns.ts';
import { unnests } from './functions.ts';
import { decides, equalTo, isIntegerType, isKey, membershipOf, togetherBy, type KeyTypes } from './keys.ts';
import {
  aliasesIn,
  allOutputs,
  conditionsOf,
  distinctExprs,
  idOf,
  isColumn,
  isCorrelated,
  memoised,
  replacer,
  sourcesOf,
  subqueriesIn,
  subqueryOf,
  type Derived,
  type OuterJoin,
  type Region,
  type Select,
  type Source,
  type Stored,
} from './query.ts';
import { call, type Expr } from './syntax.ts';

export type Share =
  /** Some consecutive rows. */
  | { by: 'slice' }
  /** The stored rows whose column is in the task's range. If it is `sorted`, the task reads no others. */
  | { by: 'range'; column: string; sorted: boolean }
  /** An earlier stage deals the rows out by this key, or with none in their order. */
  | { by: 'shuffle'; key?: Expr }
  /** The tasks work the source's query out themselves, from their shares of its sources. */
  | { by: 'inside' };

export interface Spread {
  shares: [Source, Share][];
  /** Rows that are equal in any one of these are in the same task. */
  keys: Expr[];
  /** Compared with having the sources whole. */
  saving: number;
}

export interface Prices {
  /** What this share of a source saves. Undefined if it is not to be had. */
  saving(source: Source, share: Share): number | undefined;
  /** What it saves to work a derived source out inside its reader's tasks, with all its own sources whole. */
  savingInside(source: Derived): number;
}

const best = (spreads: (Spread | undefined)[]): Spread | undefined =>
  spreads.reduce((a, b) => (b && (!a || b.saving > a.saving) ? b : a), undefined);

const combined = (spreads: Spread[], keys: Expr[]): Spread => ({
  shares: spreads.flatMap(({ shares }) => shares),
  keys,
  saving: spreads.reduce((total, { saving }) => total + saving, 0),
});

const pays = (spread: Spread | undefined): spread is Spread => spread !== undefined && spread.saving > 0;

const keysOf = (region: Region, exprs: Expr[]): Expr[] => {
  const own = new Set(sourcesOf(region).map(({ alias }) => alias));
  return exprs.filter((expr) => aliasesIn([expr]).isSubsetOf(own));
};

/** All its spreads deal keys out in the same way: by their hashes, or by ranges of whole numbers. */
export class Spreader {
  readonly #types: KeyTypes;
  readonly #prices: Prices;
  readonly #byRange: boolean;
  readonly #mayReorder: boolean;
  readonly #known = memoised((_select: Select) => new Map<string, Spread | undefined>());

  constructor(types: KeyTypes, prices: Prices, byRange: boolean, mayReorder: boolean) {
    this.#types = types;
    this.#prices = prices;
    this.#byRange = byRange;
    this.#mayReorder = mayReorder;
  }

  /** The best of those in which rows that are equal in `together` meet. */
  best(select: Select, together: Expr[] | undefined): Spread | undefined {
    const spreads = [undefined, ...this.#candidates(select, together)].map((key) =>
      this.#select(select, key),
    );
    return best(
      spreads.filter(
        (spread) =>
          spread &&
          (!together || spread.keys.some((key) => decides(together, key))) &&
          (!this.#byRange || spread.shares.some(([, share]) => share.by === 'range' && share.sorted)),
      ),
    );
  }

  #candidates({ from, outputs }: Select, together: Expr[] = []): Expr[] {
    const inner = subqueriesIn([...from.conditions, ...outputs]).flatMap(
      (expr) => subqueryOf(expr)!.from.conditions,
    );
    const several = Map.groupBy(together.filter(isKey), (key) => [...aliasesIn([key])][0]).values();
    return keysOf(
      from,
      distinctExprs([
        ...several.map((keys) => (keys.length > 1 ? call('row', ...keys) : keys[0]!)),
        ...together.filter(isKey),
        ...this.#types.pairsIn([...conditionsOf(from), ...inner]).flat(),
        ...from.conditions.flatMap((condition) => membershipOf(condition)?.pair[0] ?? []),
      ]),
    );
  }

  #select(select: Select, key: Expr | undefined): Spread | undefined {
    const [known, id] = [this.#known(select), key ? idOf(key) : ''];
    if (known.has(id)) return known.get(id);
    const own = this.#region(select.from, key);
    const spread = own && combined([own, ...this.#subqueries(select, own.keys)], own.keys);
    known.set(id, spread);
    return spread;
  }

  /** A subquery that looks only at rows with the outer row's key needs no others. */
  #subqueries({ from, outputs, grouping }: Select, keys: Expr[]): Spread[] {
    const ids = new Set(keys.map(idOf));
    return distinctExprs(subqueriesIn([...from.conditions, ...(grouping ? [] : outputs)]))
      .map((expr) => {
        const { from: inner } = subqueryOf(expr)!;
        // Elsewhere, a null among the other tasks' values would turn false into unknown.
        const listed = from.conditions.includes(expr) ? membershipOf(expr)?.pair : undefined;
        const pairs = listed
          ? [listed].filter((pair) => this.#types.agree(pair))
          : this.#types.pairsIn(inner.conditions);
        const matched = pairs.filter((pair) => pair.some((side) => ids.has(idOf(side)))).flat();
        return best(keysOf(inner, matched).map((key) => this.#region(inner, key)));
      })
      .filter(pays);
  }

  /** Items can be spread together if the conditions make their keys equal. With no key, only one is. */
  #region(region: Region, key: Expr | undefined): Spread | undefined {
    if (!key) return best(region.items.map((item) => this.#item(item, undefined)));
    const keys = keysOf(region, equalTo([key], this.#types.pairsIn(region.conditions)));
    const spreads = region.items.map((item) =>
      best(keysOf({ items: [item], conditions: [] }, keys).map((own) => this.#item(item, own))),
    );
    const needed = best(spreads);
    return (
      needed && combined(spreads.filter((spread) => spread === needed || pays(spread)) as Spread[], keys)
    );
  }

  #item(item: Source | OuterJoin, key: Expr | undefined): Spread | undefined {
    if (item.kind === 'join') return this.#outerJoin(item, key);
    if (item.kind === 'generated' || (item.kind === 'derived' && isCorrelated(item.query))) return undefined;
    const keys = key ? [key] : [];
    const priced = (share: Share | undefined): Spread | undefined => {
      const saving = share && this.#prices.saving(item, share);
      return saving === undefined ? undefined : { shares: [[item, share!]], keys, saving };
    };
    if (item.kind === 'derived') return best([this.#inside(item, key), priced({ by: 'shuffle', key })]);
    return key
      ? best([priced(this.#range(item, key)), priced({ by: 'shuffle', key })])
      : priced({ by: 'slice' });
  }

  #range({ table }: Stored, key: Expr): Share | undefined {
    const name = this.#byRange && isColumn(key) ? key.column_names![1]! : '';
    const column = columnNamed(table, name);
    if (column?.name !== name || !isIntegerType(column.type)) return undefined;
    return {
      by: 'range',
      column: name,
      sorted: column.ranges?.length === table.chunks.length && table.chunks.length > 0,
    };
  }

  #inside(source: Derived, outerKey: Expr | undefined): Spread | undefined {
    const { query } = source;
    // Each task has some of every child of a union, so its rows lose their order.
    const isUnion = query.kind === 'set' && query.type === 'UNION' && !outerKey && this.#mayReorder;
    if (source.apart || !(isUnion || query.kind === 'select')) return undefined;
    const inner = (query.kind === 'select' ? [query] : query.children).map((select) => {
      const together = togetherBy(select);
      const key = outerKey && replacer(allOutputs(source), select.outputs)(outerKey);
      if (!key) return this.best(select, together);
      const fits = isKey(key) && (!together || decides(together, key)) && keepsKey(select, key);
      return fits ? this.#select(select, key) : undefined;
    });
    const own: Spread = {
      shares: [[source, { by: 'inside' }]],
      keys: [],
      saving: this.#prices.savingInside(source),
    };
    return inner.includes(undefined)
      ? undefined
      : combined([own, ...(inner as Spread[])], outerKey ? [outerKey] : []);
  }

  /** The right side is spread only along with the left, or a row would be padded in one task and matched in another. */
  #outerJoin({ type, left, right, conditions }: OuterJoin, key: Expr | undefined): Spread | undefined {
    const pairs = this.#types.pairsIn(conditions);
    const withRight = (own: Spread | undefined): Spread | undefined => {
      if (!own) return undefined;
      const ids = new Set(own.keys.map(idOf));
      const matched = pairs.filter((pair) => pair.some((side) => ids.has(idOf(side)))).flat();
      const other = best(keysOf(right, matched).map((side) => this.#region(right, side)));
      if (type === 'FULL') return other && combined([own, other], []);
      return pays(other) ? combined([own, other], own.keys) : own;
    };
    if (key)
      return type === 'FULL' ? undefined : withRight(keysOf(left, [key])[0] && this.#region(left, key));
    return best([undefined, ...keysOf(left, pairs.flat())].map((own) => withRight(this.#region(left, own))));
  }
}

/** An output that is unnested has other values than its expression. */
const keepsKey = (select: Select, key: Expr): boolean =>
  !unnests([key]) && keysOf(select.from, [key]).length > 0;
