// Rewrites one select as two, the lower of which can be divided among tasks in ways that the whole cannot.
import { aggregatesIn, isAggregate, unnests, windowsIn } from './functions.ts';
import {
  aliasesIn,
  allOutputs,
  columnsIn,
  derive,
  distinctExprs,
  idOf,
  replacer,
  resultExprs,
  selectFrom,
  sourcesOf,
  subqueriesIn,
  type Derived,
  type Query,
  type Select,
} from './query.ts';
import {
  argumentsOf,
  call,
  cast,
  coalesce,
  equal,
  functionName,
  integer,
  NULL,
  type Expr,
  type Order,
} from './syntax.ts';

export interface Halves {
  lower: Derived & { query: Select };
  upper: Select;
  /** The lower half is right only if each of its groups is worked out in one place. */
  exact?: boolean;
}

/** `lower` gives `pieces`, and the upper half works out the rest of `select` with `meanings` in their place. */
function halves(
  select: Select,
  lower: Select,
  pieces: Expr[],
  meanings: (outputs: Expr[]) => Expr[],
): Halves {
  const query = lower.outputs.length > 0 ? lower : { ...lower, outputs: [NULL] };
  const source = { ...derive(query), query };
  const above = replacer(pieces, meanings(allOutputs(source)));
  const { grouping, after } = select;
  const upper = {
    ...selectFrom(source, select.outputs.map(above)),
    grouping: grouping && { ...grouping, keys: grouping.keys.map(above) },
    after: after && above(after),
  };
  return { lower: source, upper };
}

/** Puts a select's windows above its groups. */
export function inLayers(select: Select, qualify: Expr | undefined): Select {
  const windowed = { ...select, grouping: undefined, after: qualify };
  if (!select.grouping) return windowed;
  if (windowsIn(resultExprs(windowed)).length === 0) return select;
  const pieces = distinctExprs([...select.grouping.keys, ...aggregatesIn(resultExprs(windowed))]);
  // With no groups, only an aggregate makes it one row.
  const outputs = [...pieces, call('count_star')];
  return halves(windowed, { ...select, outputs }, pieces, (columns) => columns).upper;
}

const groupedByAll = (select: Select): Select => ({
  ...select,
  grouping: { keys: select.outputs, sets: [[...select.outputs.keys()]] },
});

export function withoutRepeats(query: Query): Select {
  if (isPlain(query) && subqueriesIn(query.outputs).length === 0) return groupedByAll(query);
  const source = derive(query);
  return groupedByAll(selectFrom(source, allOutputs(source)));
}

/** Whether each of its rows comes from one joined row, and from nothing else. */
export const isPlain = (query: Query): query is Select & { plain?: never } =>
  query.kind === 'select' &&
  !query.grouping &&
  windowsIn(resultExprs(query)).length === 0 &&
  !unnests(query.outputs);

/** DISTINCT ON, as a condition. */
export const firstOfEach = (partitions: Expr[], orders: Order[]): Expr =>
  equal(
    {
      class: 'WINDOW',
      type: 'WINDOW_ROW_NUMBER',
      function_name: 'row_number',
      qualified_name: { path: ['row_number'] },
      partitions,
      orders,
      start: 'UNBOUNDED_PRECEDING',
      end: 'CURRENT_ROW_RANGE',
      exclude_clause: 'NO_OTHER',
    },
    integer(1),
  );

/** The lower half joins and filters, and passes on each row's `keys` and whatever columns the upper half needs. */
export function cutAtRows(select: Select, keys: Expr[]): Halves {
  const own = new Set(sourcesOf(select.from).map(({ alias }) => alias));
  const pieces = distinctExprs(keys.filter((key) => aliasesIn([key]).size > 0));
  const withoutKeys = resultExprs(select).map(
    replacer(
      pieces,
      pieces.map(() => NULL),
    ),
  );
  const columns = columnsIn(withoutKeys).filter((column) => aliasesIn([column]).isSubsetOf(own));
  const outputs = distinctExprs([...pieces, ...columns]);
  return halves(select, { kind: 'select', outputs, from: select.from }, outputs, (lower) => lower);
}

/** An aggregate as those that tasks work out, and how to finish it from theirs. */
interface Partial {
  parts: Expr[];
  finish: (...parts: Expr[]) => Expr;
}

const IDEMPOTENT = new Set(['min', 'max', 'bool_and', 'bool_or', 'bit_and', 'bit_or']);

function partialOf(aggregate: Expr): Partial | undefined {
  const name = functionName(aggregate);
  if (aggregate.order_bys?.orders.length || argumentsOf(aggregate).length > 1) return undefined;
  const as = (other: string): Expr => ({
    ...call(other, ...argumentsOf(aggregate)),
    filter: aggregate.filter,
  });
  if (IDEMPOTENT.has(name)) return { parts: [aggregate], finish: (part) => call(name, part) };
  if (aggregate.distinct) return undefined;
  switch (name) {
    case 'sum':
    case 'count_if':
    case 'countif':
      return { parts: [aggregate], finish: (part) => call('sum', part) };
    case 'count':
    case 'count_star':
      return {
        parts: [aggregate],
        finish: (part) => cast(coalesce(call('sum', part), integer(0)), 'BIGINT'),
      };
    case 'avg':
    case 'mean':
      return {
        parts: [as('sum'), as('count')],
        finish: (sum, count) => call('/', call('sum', sum), call('nullif', call('sum', count), integer(0))),
      };
    default:
      return undefined;
  }
}

/**
 * The lower half aggregates any share of the rows, and the upper half combines what all shares gave. The values of
 * a DISTINCT aggregate become further groups of the lower half. `isNumber` tells which means come from sums.
 */
export function cutAtPartials(select: Select, isNumber: (expr: Expr) => boolean): Halves | undefined {
  const { keys } = select.grouping!;
  const aggregates = distinctExprs(
    aggregatesIn(resultExprs(select)).filter(({ type }) => type !== 'GROUPING_FUNCTION'),
  );
  const partials = new Map(aggregates.map((aggregate) => [aggregate, partialOf(aggregate)]));
  const distinct = aggregates.filter((aggregate) => !partials.get(aggregate));
  const isSimple = (aggregate: Expr): boolean =>
    aggregate.distinct === true && !aggregate.filter && /^(count|sum|avg)$/.test(functionName(aggregate));
  if (!distinct.every(isSimple) || !meansIn(aggregates).every(isNumber)) return undefined;
  if (subqueriesIn(aggregates).length > 0) return undefined;
  const groups = distinctExprs([...keys, ...distinct.flatMap(argumentsOf)]);
  if (groups.some((group) => aliasesIn([group]).size === 0 && !keys.includes(group))) return undefined;
  const parts = distinctExprs([...partials.values()].flatMap((partial) => partial?.parts ?? []));
  const outputs = [...groups, ...(parts.length > 0 || groups.length > 0 ? parts : [call('count_star')])];
  const lower: Select = {
    kind: 'select',
    outputs,
    from: select.from,
    grouping: { keys: groups, sets: [[...groups.keys()]] },
  };
  // With no groups to divide the upper half by, the lower one removes all the repeats.
  const exact = keys.length === 0 && groups.length === 1;
  const cut = halves(select, lower, [...keys, ...aggregates], (columns) => {
    const column = (expr: Expr): Expr => columns[outputs.findIndex((output) => idOf(output) === idOf(expr))]!;
    const finished = [...partials].map(([aggregate, partial]) =>
      partial
        ? partial.finish(...partial.parts.map(column))
        : { ...call(functionName(aggregate), ...argumentsOf(aggregate).map(column)), distinct: !exact },
    );
    return [...keys.map(column), ...finished];
  });
  return { ...cut, exact };
}

/** The values that these aggregates take the mean of, which may be times as well as numbers. */
export const meansIn = (aggregates: Expr[]): Expr[] =>
  aggregates
    .filter((expr) => isAggregate(expr) && /^(avg|mean)$/.test(functionName(expr)))
    .flatMap(argumentsOf);
