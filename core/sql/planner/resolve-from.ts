// Resolves a FROM clause into regions and outer joins.
import { nameKey } from '../text.ts';
import { ROWID } from './columns.ts';
import { GENERATORS } from './functions.ts';
import {
  derive,
  Indivisible,
  mapParts,
  newAlias,
  outputName,
  type Query,
  type Region,
  type Source,
  type Table,
} from './query.ts';
import { findColumn, isNamed, NO_NAMES, sideBySide, type Names, type Offered, type Scope } from './scope.ts';
import {
  coalesce,
  columnRef,
  conjunctsOf,
  equal,
  functionName,
  type Expr,
  type QueryNode,
  type TableRef,
} from './syntax.ts';

export interface Named {
  query: Query;
  names: string[];
}

/** What a FROM clause needs of the query around it. */
export interface Surroundings {
  /** A CTE, or else a stored table. */
  table(name: string): Named | Table;
  query(node: QueryNode, outer: Scope): Named;
  expr(expr: Expr, scope: Scope): Expr;
  outer: Scope | undefined;
}

interface From {
  region: Region;
  names: Names;
}

const scopeOf = (names: Names, outer: Scope | undefined): Scope => ({ ...names, aliases: new Map(), outer });

/** `before` are the sources to its left, which a lateral one may use. */
export function resolveFrom(ref: TableRef, around: Surroundings, before: Names = NO_NAMES): From {
  if (ref.sample || ref.at_clause) throw new Indivisible('a sample');
  const lateral = scopeOf(before, around.outer);
  switch (ref.type) {
    case 'EMPTY':
      return { region: { items: [], conditions: [] }, names: NO_NAMES };
    case 'JOIN':
      return resolveJoin(ref, around, before);
    case 'SUBQUERY':
      return derived(ref, around.query(ref.subquery!.node, lateral), 'unnamed_subquery');
    case 'BASE_TABLE': {
      const found = around.table(ref.table_name!);
      if ('query' in found) return derived(ref, found, ref.table_name!);
      const source: Source = { kind: 'stored', alias: newAlias(), table: found, filters: [] };
      const own = found.columns.map(({ name }) => name);
      const rowid = { name: ROWID, expr: columnRef(source.alias, ROWID), hidden: true };
      return single(ref, source, found.name, own, own, found.columns.some(isNamed(ROWID)) ? [] : [rowid]);
    }
    case 'TABLE_FUNCTION':
    case 'EXPRESSION_LIST': {
      const name = ref.function ? functionName(ref.function) : 'valueslist';
      const own = ref.values?.[0]!.map((_, index) => `col${index}`) ?? GENERATORS.get(name);
      if (!own) throw new Indivisible(`the function ${name}`);
      const names = ref.with_ordinality === 'WITH_ORDINALITY' ? [...own, 'ordinality'] : own;
      const [alias, stored] = [newAlias(), names.map((_, index) => outputName(index))];
      const resolved = {
        ...mapParts(ref, (part) => around.expr(part, lateral)),
        alias,
        column_name_alias: stored,
      };
      return single(ref, { kind: 'generated', alias, ref: resolved, filters: [] }, name, names, stored);
    }
    default:
      throw new Indivisible(ref.type);
  }
}

const derived = (ref: TableRef, { query, names }: Named, name: string): From =>
  single(
    ref,
    derive(query),
    name,
    names,
    names.map((_, index) => outputName(index)),
  );

function single(
  ref: TableRef,
  source: Source,
  name: string,
  names: string[],
  stored: string[],
  extra: Offered[] = [],
): From {
  const own = names.map((given, index) => ({
    name: ref.column_name_alias?.[index] ?? given,
    expr: columnRef(source.alias, stored[index]!),
  }));
  const columns = [...own, ...extra];
  return {
    region: { items: [source], conditions: [] },
    names: { columns, tables: [{ name: ref.alias || name, columns }] },
  };
}

function resolveJoin(ref: TableRef, around: Surroundings, before: Names): From {
  const [type, asOf] = [ref.join_type!, ref.ref_type === 'ASOF'];
  const isKnown =
    ['INNER', 'LEFT', 'RIGHT', 'FULL', 'SEMI', 'ANTI'].includes(type) &&
    ['REGULAR', 'CROSS', 'NATURAL', 'ASOF'].includes(ref.ref_type!);
  if (!isKnown || ref.alias || (asOf && (!['INNER', 'LEFT'].includes(type) || !ref.condition)))
    throw new Indivisible('this kind of join');
  const left = resolveFrom(ref.left!, around, before);
  const right = resolveFrom(ref.right!, around, sideBySide(before, left.names));
  const shared =
    ref.ref_type === 'NATURAL'
      ? left.names.columns.flatMap(({ name, hidden }) =>
          !hidden && right.names.columns.some(isNamed(name)) ? [name] : [],
        )
      : ref.using_columns!;
  const { names, equalities } = merged(left.names, right.names, shared, type);
  const scope = scopeOf(names, scopeOf(before, around.outer));
  const conditions = [...equalities, ...conjunctsOf(ref.condition && around.expr(ref.condition, scope))];
  if (type === 'INNER' && !asOf) {
    const items = [...left.region.items, ...right.region.items];
    return {
      names,
      region: { items, conditions: [...left.region.conditions, ...right.region.conditions, ...conditions] },
    };
  }
  const sides =
    type === 'RIGHT'
      ? { type: 'LEFT', left: right.region, right: left.region }
      : { type, left: left.region, right: right.region };
  return {
    names: type === 'SEMI' || type === 'ANTI' ? left.names : names,
    region: { items: [{ kind: 'join', asOf, conditions, ...sides }], conditions: [] },
  };
}

/** A column of USING appears once, in the left table's place for it. */
function merged(
  left: Names,
  right: Names,
  shared: string[],
  type: string,
): { names: Names; equalities: Expr[] } {
  const pairs = new Map(
    shared.map((name) => {
      const [ours, theirs] = [findColumn(left, [name]), findColumn(right, [name])];
      const count = [...left.columns, ...right.columns].filter(isNamed(name)).length;
      if (!ours || !theirs || name === '' || count > 2) throw new Indivisible(`USING (${name})`);
      return [nameKey(name), [ours, theirs] as const];
    }),
  );
  const columns = [
    ...left.columns.map((column) => {
      const pair = pairs.get(nameKey(column.name));
      if (!pair) return column;
      return {
        name: column.name,
        expr: type === 'FULL' ? coalesce(...pair) : pair[type === 'RIGHT' ? 1 : 0],
      };
    }),
    ...right.columns.filter(({ name }) => !pairs.has(nameKey(name))),
  ];
  return {
    names: { columns, tables: [...left.tables, ...right.tables] },
    equalities: [...pairs.values()].map((pair) => equal(...pair)),
  };
}
