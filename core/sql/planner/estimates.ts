// Guesses at how much a query reads and gives. They choose among plans that are all right, so a bad one costs only time.
// A size is about a nanosecond of one core's work.
import { bytesOf, columnNamed, rowsOf } from './columns.ts';
import {
  columnsIn,
  memoised,
  outputIndex,
  sourcesOf,
  subqueryOf,
  type Query,
  type Region,
  type Source,
} from './query.ts';
import type { SemiJoins } from './semi-joins.ts';
import { namesUsed, type Needs } from './simplify.ts';
import { functionName, type Expr } from './syntax.ts';

/** What a cell costs besides its stored bytes. */
const CELL_SIZE = 4;
const COMPUTED_BYTES = 4;
const GENERATED_ROWS = 100;
/** Of the rows that pass a filter of each kind, and all of a query's. */
const SHARES = { match: 0.1, range: 0.45, other: 0.9, least: 0.01 };

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);
const product = (numbers: number[]): number => numbers.reduce((total, number) => total * number, 1);

export class Estimates {
  readonly #needs: Needs;
  readonly #semiJoins: SemiJoins;

  constructor(needs: Needs, semiJoins: SemiJoins) {
    this.#needs = needs;
    this.#semiJoins = semiJoins;
  }

  /** Of reading a source, before its filters. */
  readSize(source: Source): number {
    return this.#rowsIn(source) * this.#rowSize(source, namesUsed(source, this.#needs));
  }

  /** Of what passes its filters. */
  keptSize(source: Source): number {
    const names = [...(this.#needs.get(source.alias) ?? [])];
    return this.#rowsIn(source) * this.#passingShare([source]) * this.#rowSize(source, names);
  }

  /** Of what passes its semi-joins too. */
  sentSize(source: Source): number {
    const smaller = (this.#semiJoins.get(source.alias) ?? []).flatMap((condition) =>
      sourcesOf(subqueryOf(condition)!.from),
    );
    return this.keptSize(source) * this.#passingShare(smaller);
  }

  outputSize(query: Query): number {
    if (query.kind === 'set') return sum(query.children.map((child) => this.outputSize(child)));
    if (query.kind === 'ordered')
      return (this.outputSize(query.input) * this.rows(query)) / Math.max(1, this.rows(query.input));
    return this.rows(query) * sum(query.outputs.map((output) => CELL_SIZE + this.#bytes(output, query.from)));
  }

  readonly rows: (query: Query) => number = memoised((query: Query) => {
    if (query.kind === 'set') return sum(query.children.map(this.rows));
    if (query.kind === 'ordered') return Math.min(this.rows(query.input), Number(query.limit ?? Infinity));
    // Most joins follow a foreign key, and so keep some of the largest table's rows.
    const sources = sourcesOf(query.from);
    const joined =
      Math.max(1, ...sources.map((source) => this.#rowsIn(source))) * this.#passingShare(sources);
    if (!query.grouping) return joined;
    const groups = this.values(query.grouping.keys, query.from);
    return Math.min(joined, groups) * (query.after ? SHARES.range : 1);
  });

  /** How many different values some expressions have together. */
  values(exprs: Expr[], region: Region): number {
    // A group that is worked out from a column, such as a date's year, usually has far fewer.
    const columns = exprs.flatMap((expr) =>
      columnsIn([expr]).map((column) => ({ names: column.column_names!, power: expr === column ? 1 : 0.5 })),
    );
    const bySource = Map.groupBy(columns, ({ names }) => names[0]!);
    return product(
      sourcesOf(region).map((source) => {
        const counts = (bySource.get(source.alias) ?? []).map(
          ({ names, power }) => this.#valuesOf(source, names[1]!) ** power,
        );
        return Math.min(Math.max(1, this.#rowsIn(source)), product(counts));
      }),
    );
  }

  #passingShare(sources: Source[]): number {
    const shareOf = (source: Source, filter: Expr): number => {
      if (/^COMPARE_(LESS|GREATER|BETWEEN)/.test(filter.type)) return SHARES.range;
      if (functionName(filter) === '~~') return SHARES.match;
      if (!/^COMPARE_(EQUAL|IN)$/.test(filter.type)) return SHARES.other;
      const listed = (filter.children?.length ?? 2) - 1;
      return Math.min(
        1,
        listed /
          Math.min(this.values(columnsIn([filter]), { items: [source], conditions: [] }), 1 / SHARES.least),
      );
    };
    const shares = sources.flatMap((source) => source.filters.map((filter) => shareOf(source, filter)));
    return Math.max(SHARES.least, product(shares));
  }

  /** Parquet stores a column of n different values in about log2(n) bits a row, unless it is sorted. */
  #valuesOf(source: Source, name: string): number {
    if (source.kind === 'derived' && source.query.kind === 'select')
      return this.values([source.query.outputs[outputIndex(name)]!], source.query.from);
    const column = source.kind === 'stored' ? columnNamed(source.table, name) : undefined;
    if (column?.ranges?.length) return 1 + column.ranges.at(-1)![1] - column.ranges[0]![0];
    return column ? Math.min(column.values ?? Infinity, 2 ** (8 * this.#bytesOf(source, name))) : Infinity;
  }

  #rowsIn(source: Source): number {
    return source.kind === 'stored'
      ? rowsOf(source.table)
      : source.kind === 'derived'
        ? this.rows(source.query)
        : GENERATED_ROWS;
  }

  #rowSize(source: Source, names: string[]): number {
    return 1 + sum(names.map((name) => CELL_SIZE + this.#bytesOf(source, name)));
  }

  #bytes(expr: Expr, region: Region): number {
    const source = sourcesOf(region).find(({ alias }) => alias === expr.column_names?.[0]);
    return source ? this.#bytesOf(source, expr.column_names![1]!) : COMPUTED_BYTES;
  }

  #bytesOf(source: Source, name: string): number {
    if (source.kind === 'derived' && source.query.kind === 'select')
      return this.#bytes(source.query.outputs[outputIndex(name)]!, source.query.from);
    const column = source.kind === 'stored' && columnNamed(source.table, name);
    if (!column) return COMPUTED_BYTES;
    const { table } = source;
    return (column.bytes ?? bytesOf(table) / table.columns.length) / Math.max(1, rowsOf(table));
  }
}
