// Turns DuckDB's parse tree into a Query. DuckDB has already bound it, so it has no mistakes.
import { nameKey } from '../text.ts';
import { isWritten, ROWID, writtenName } from './columns.ts';
import { aggregatesIn, isAggregate, unnests, UNSTEADY, windowsIn } from './functions.ts';
import { firstOfEach, inLayers, withoutRepeats } from './layers.ts';
import {
  aliasesIn,
  allOutputs,
  allQueries,
  exprsOf,
  derive,
  distinctExprs,
  idOf,
  Indivisible,
  columnsIn,
  isCorrelated,
  mapParts,
  outputOf,
  selectFrom,
  sourcesOf,
  subqueriesIn,
  widthOf,
  type Ordered,
  type Query,
  type Select,
  type Table,
} from './query.ts';
import { resolveFrom, type Named } from './resolve-from.ts';
import { expandStar, isNamed, lookUp, type Offered, type Scope } from './scope.ts';
import {
  argumentsOf,
  columnRef,
  conjunctsOf,
  functionName,
  nodesIn,
  NULL,
  wholeNumberOf,
  type Expr,
  type Order,
  type QueryNode,
} from './syntax.ts';

const KNOWN_CLASSES = new Set(
  'BETWEEN CASE CAST COMPARISON CONJUNCTION CONSTANT FUNCTION LAMBDA OPERATOR WINDOW'.split(' '),
);

export function resolve(node: QueryNode, tables: Table[]): Query {
  const { query } = new Resolver(tables, new Map()).query(node, undefined);
  const selects = allQueries(query).filter((each) => each.kind === 'select');
  const stored = new Set(
    selects
      .flatMap(({ from }) => sourcesOf(from))
      .flatMap(({ kind, alias }) => (kind === 'stored' ? [alias] : [])),
  );
  const asWritten = columnsIn(selects.flatMap(exprsOf)).filter(({ column_names: names }) =>
    isWritten(names![1]!),
  );
  if (!aliasesIn(asWritten).isSubsetOf(stored)) throw new Indivisible("written() of a subquery's column");
  return query;
}

class Resolver {
  readonly #tables: Table[];
  /** By `nameKey`. Each is resolved when it is first read. */
  readonly #ctes: Map<string, () => Named>;

  constructor(tables: Table[], ctes: Map<string, () => Named>) {
    this.#tables = tables;
    this.#ctes = ctes;
  }

  query(node: QueryNode, outer: Scope | undefined): Named {
    const inner = node.cte_map.map.reduce((before: Resolver, { key, value }) => {
      let named: Named | undefined;
      const read = (): Named => {
        named ??= before.query(value.query_node, outer);
        if (isCorrelated(named.query)) throw new Indivisible('a correlated CTE');
        return { query: named.query, names: named.names.map((name, index) => value.aliases[index] ?? name) };
      };
      return new Resolver(this.#tables, new Map([...before.#ctes, [nameKey(key), read]]));
    }, this);
    if (node.type === 'SELECT_NODE' && !node.sample) return inner.#select(node, outer);
    if (node.type === 'SET_OPERATION_NODE') return inner.#setOperation(node, outer);
    throw new Indivisible(node.type);
  }

  #select(node: QueryNode, outer: Scope | undefined): Named {
    const { region, names } = resolveFrom(node.from_table!, {
      table: (name) => this.#ctes.get(nameKey(name))?.() ?? this.#tables.find(isNamed(name))!,
      query: (inner, scope) => this.query(inner, scope),
      expr: (expr, scope) => this.#expr(expr, scope),
      outer,
    });
    const scope: Scope = { ...names, aliases: new Map(), outer };
    const inScope = (expr: Expr): Expr => this.#expr(expr, scope);
    const listed: Offered[] = [];
    for (const item of node.select_list!) {
      if (item.class === 'STAR') listed.push(...expandStar(item, scope, inScope));
      else listed.push({ name: item.alias || (item.column_names?.at(-1) ?? ''), expr: inScope(item) });
      if (!item.alias) continue;
      if (item.class === 'STAR' || scope.aliases.has(nameKey(item.alias)))
        throw new Indivisible('an alias used twice');
      scope.aliases.set(nameKey(item.alias), listed.at(-1)!.expr);
    }
    const outputs = listed.map(({ expr }) => expr);
    const byPlace = (expr: Expr): Expr | undefined => outputs[Number(wholeNumberOf(expr) ?? 0) - 1];
    const aliasFirst = (expr: Expr): Expr =>
      byPlace(expr) ??
      (expr.column_names?.length === 1
        ? (scope.aliases.get(nameKey(expr.column_names[0]!)) ??
          listed.find(isNamed(expr.column_names[0]!))?.expr)
        : undefined) ??
      inScope(expr);
    const orders = ordersOf(node, outputs).map((order) => ({
      ...order,
      expression: outputs.includes(order.expression) ? order.expression : aliasFirst(order.expression),
    }));
    const hidden = distinctExprs(orders.map(({ expression }) => expression)).filter(
      (expr) => !outputs.some((output) => idOf(output) === idOf(expr)),
    );
    const all = [...outputs, ...hidden];
    const keys = node.group_expressions!.map((key) => byPlace(key) ?? inScope(key));
    const having = node.having ? this.#having(node.having, scope, keys) : undefined;
    let qualify = node.qualify ? inScope(node.qualify) : undefined;
    const distinct = node.modifiers.find((modifier) => modifier.type === 'DISTINCT_MODIFIER');
    const targets = distinct?.distinct_on_targets.map(aliasFirst) ?? [];
    if (targets.length > 0) {
      if (qualify || windowsIn(all).length > 0 || unnests(all))
        throw new Indivisible('DISTINCT ON with windows');
      qualify = firstOfEach(targets, orders);
    } else if (distinct && hidden.length > 0)
      throw new Indivisible('DISTINCT with an order of other columns');
    const from = {
      ...region,
      conditions: [...region.conditions, ...conjunctsOf(node.where_clause && inScope(node.where_clause))],
    };
    const aggregates = aggregatesIn([...all, ...(having ? [having] : []), ...(qualify ? [qualify] : [])]);
    const own = new Set(sourcesOf(from).map(({ alias }) => alias));
    const isOuter = (aliases: Set<string>): boolean => aliases.size > 0 && aliases.isDisjointFrom(own);
    if (
      [...aggregates, ...aggregatesIn(from.conditions)].some((aggregate) => isOuter(aliasesIn([aggregate])))
    )
      throw new Indivisible("an aggregate of an outer query's columns");
    const grouping = groupingOf(node, keys, outputs, aggregates.length > 0);
    const layered = inLayers({ kind: 'select', outputs: all, from, grouping, after: having }, qualify);
    const body = distinct && targets.length === 0 ? withoutRepeats(layered) : layered;
    const places = orders.map(({ expression }) =>
      all.findIndex((output) => idOf(output) === idOf(expression)),
    );
    return {
      query: ordered(node, body, outputs.length, orders, places),
      names: listed.map(({ name }) => name),
    };
  }

  /** Outside aggregates, an alias goes before a column that is in no group. */
  #having(having: Expr, scope: Scope, keys: Expr[]): Expr {
    const grouped = new Set(columnsIn(keys).map(idOf));
    const resolved = (expr: Expr): Expr => {
      if (isAggregate(expr) || expr.class === 'LAMBDA') return this.#expr(expr, scope);
      if (!expr.column_names) return this.#expr(expr, scope, [], resolved);
      const [aliased, column] = [
        scope.aliases.get(nameKey(expr.column_names.join('.'))),
        lookUp(scope, expr.column_names),
      ];
      if (!aliased || idOf(aliased) === idOf(column)) return column;
      if (grouped.has(idOf(column)))
        throw new Indivisible('a name in HAVING that is both a group and an alias');
      return aliased;
    };
    return resolved(having);
  }

  #setOperation(node: QueryNode, outer: Scope | undefined): Named {
    const children = node.children!.map((child) => this.query(child, outer));
    const byName = node.setop_type === 'UNION_BY_NAME';
    const all = children.flatMap((child) => child.names);
    if (byName && all.includes('')) throw new Indivisible('UNION BY NAME with unnamed columns');
    const names = byName
      ? all.filter((name, index) => all.findIndex((other) => nameKey(other) === nameKey(name)) === index)
      : children[0]!.names;
    const placeIn = (list: string[], name: string): number => list.map(nameKey).indexOf(nameKey(name));
    const aligned = children.map((child) => {
      const source = derive(child.query);
      const places = names.map((name, index) => (byName ? placeIn(child.names, name) : index));
      return selectFrom(
        source,
        places.map((place) => (place < 0 ? NULL : outputOf(source, place))),
      );
    });
    const isUnion = node.setop_type!.startsWith('UNION');
    const type = isUnion ? 'UNION' : node.setop_type!;
    const combined: Query = { kind: 'set', type, all: isUnion || node.setop_all!, children: aligned };
    const orders = ordersOf(
      node,
      names.map((_, index) => ({ ...NULL, place: index })),
    );
    const places = orders.map(({ expression }) => {
      const name = expression.column_names?.length === 1 ? expression.column_names[0]! : undefined;
      const place = name
        ? placeIn(names, name)
        : Number(expression.place ?? (wholeNumberOf(expression) ?? 0n) - 1n);
      if (place < 0) throw new Indivisible('this order of a set operation');
      return place;
    });
    const body = isUnion && !node.setop_all ? withoutRepeats(combined) : combined;
    return { query: ordered(node, body, names.length, orders, places), names };
  }

  /** `parameters` are those of the lambdas around it, and `inScope` resolves its parts. */
  #expr(
    expr: Expr,
    scope: Scope,
    parameters: string[] = [],
    inScope = (part: Expr): Expr => this.#expr(part, scope, parameters),
  ): Expr {
    const { alias: _alias, query_location: _start, query_location_length: _length, subquery, ...bare } = expr;
    const name = functionName(expr);
    if (expr.column_names) {
      const [first, ...fields] = expr.column_names;
      if (!parameters.includes(nameKey(first!))) return lookUp(scope, expr.column_names);
      if (fields.length > 0) throw new Indivisible("a field of a lambda's parameter");
      return columnRef(first!);
    }
    if (subquery)
      return { ...mapParts(bare, inScope), select: asSubquery(this.query(subquery.node, scope).query) };
    const isForeign =
      name !== '' && (expr.qualified_name?.path?.length ?? 1) > 1 && expr.qualified_name!.path![0] !== 'main';
    if (!KNOWN_CLASSES.has(expr.class) || UNSTEADY.has(name) || isForeign || expr.export_state)
      throw new Indivisible(name || expr.class);
    if (name === 'written') return written(inScope(argumentsOf(expr)[0]!));
    if (expr.syntax_type === 'LAMBDA_KEYWORD') {
      const own = [...nodesIn(expr.lhs)].flatMap((node) => node.column_names ?? []).map(nameKey);
      return mapParts(bare, (part) => this.#expr(part, scope, [...parameters, ...own]));
    }
    // A struct's fields are named after their columns, which are about to lose their names.
    if (/^struct_(pack|insert|update)$/.test(name)) {
      const named = (given: NonNullable<Expr['arguments']>[number], index: number): typeof given =>
        name !== 'struct_pack' && index === 0
          ? given
          : { ...given, name: given.name || given.expression.column_names?.at(-1) };
      bare.arguments = expr.arguments!.map(named);
    }
    return mapParts(bare, inScope);
  }
}

function written(column: Expr): Expr {
  const [alias, name] = column.column_names ?? [];
  if (name === undefined || name === ROWID || isWritten(name))
    throw new Indivisible('written() of an expression');
  return columnRef(alias!, writtenName(name));
}

/** An uncorrelated subquery reads a source, which can then be worked out once for all tasks. */
function asSubquery(query: Query): Select {
  if (query.kind === 'select' && isCorrelated(query)) return query;
  const source = derive(query);
  return selectFrom(source, allOutputs(source));
}

/** ORDER BY ALL gives `outputs` themselves. */
function ordersOf({ modifiers }: QueryNode, outputs: Expr[]): Order[] {
  const orders = modifiers.flatMap((modifier) => (modifier.type === 'ORDER_MODIFIER' ? modifier.orders : []));
  const [first] = orders;
  const isAll =
    orders.length === 1 &&
    first!.expression.class === 'STAR' &&
    first!.expression.columns &&
    !first!.expression.expr;
  return isAll ? outputs.map((expression) => ({ ...first!, expression })) : orders;
}

function groupingOf(node: QueryNode, keys: Expr[], outputs: Expr[], aggregates: boolean): Select['grouping'] {
  if (node.aggregate_handling === 'FORCE_AGGREGATES') {
    const plain = outputs.filter(
      (output) => aggregatesIn([output]).length === 0 && aliasesIn([output]).size > 0,
    );
    if (
      windowsIn(outputs).length + subqueriesIn(outputs).length > 0 ||
      unnests(outputs) ||
      (plain.length === 0 && !aggregates)
    )
      throw new Indivisible('this GROUP BY ALL');
    return { keys: plain, sets: [[...plain.keys()]] };
  }
  if (unnests(keys) || subqueriesIn(keys).length > 0)
    throw new Indivisible('a group of a subquery or a list');
  if (node.group_sets!.length > 1 && keys.some(({ literal }) => literal))
    throw new Indivisible('a constant in grouping sets');
  if (node.group_sets!.length > 0) return { keys, sets: node.group_sets! };
  return aggregates || node.having ? { keys: [], sets: [[]] } : undefined;
}

function ordered(node: QueryNode, input: Query, width: number, orders: Order[], places: number[]): Query {
  const limits = node.modifiers.filter((modifier) => modifier.type === 'LIMIT_MODIFIER');
  const kinds = node.modifiers.map(({ type }) => type);
  if (new Set(kinds).size < kinds.length || (limits.length > 0 && kinds.at(-1) !== 'LIMIT_MODIFIER'))
    throw new Indivisible('several orders or limits');
  if (orders.length + limits.length === 0 && width === widthOf(input)) return input;
  const count = (expr: Expr | null | undefined): bigint | undefined => {
    const value = expr ? wholeNumberOf(expr) : undefined;
    if (expr && (value === undefined || limits[0]!.limit_type !== 'ROW_COUNT'))
      throw new Indivisible('this LIMIT');
    return value;
  };
  return {
    kind: 'ordered',
    input,
    width,
    orders: orders.map(({ type, null_order: nulls }, index) => ({
      output: places[index]!,
      descending: type === 'DESCENDING',
      nullsFirst: /NULLS.FIRST/.test(nulls),
    })),
    limit: count(limits[0]?.limit),
    offset: count(limits[0]?.offset) ?? 0n,
  } satisfies Ordered;
}
