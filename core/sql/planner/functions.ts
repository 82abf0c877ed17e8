// What the planner must know of DuckDB's functions. Asking DuckDB would slow each first query, so a test does.
import { find } from './query.ts';
import { functionName, type Expr } from './syntax.ts';

const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

/** With the macros that aggregate. */
export const AGGREGATES = words(`
  any_value approx_count_distinct approx_quantile approx_top_k arbitrary arg_max arg_max_null arg_max_nulls_last
  arg_min arg_min_null arg_min_nulls_last argmax argmin array_agg avg bit_and bit_or bit_xor bitstring_agg bool_and
  bool_or combine_aggr corr count count_if count_star countif covar_pop covar_samp decimal_average entropy favg first
  fsum group_concat histogram histogram_exact kahan_sum kurtosis kurtosis_pop last list listagg lttb mad max max_by
  mean median min min_by mode product quantile quantile_cont quantile_disc regr_avgx regr_avgy regr_count
  regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy reservoir_quantile sem skewness stddev stddev_pop
  stddev_samp string_agg sum sum_no_overflow sumkahan var_pop var_samp variance variant_group_object
  geomean geometric_mean json_group_array json_group_object json_group_structure variant_group_array wavg weighted_avg`);

/** Two tasks would not get the same from these, or a rewritten query would not. */
export const UNSTEADY = words(`
  age ago alias current_connection_id current_localtime current_localtimestamp current_query current_query_id
  current_transaction_id currval gen_random_uuid generate_subscripts get_current_time nextval random setseed setval
  sleep_ms stats txid_current uuid uuidv4 uuidv7 vector_type write_log`);

/** These give the time at which the query was planned. */
export const CLOCKS: ReadonlyMap<string, string> = new Map([
  ...['now', 'current_timestamp', 'get_current_timestamp', 'transaction_timestamp'].map(
    (name) => [name, 'TIMESTAMPTZ'] as const,
  ),
  ['current_date', 'DATE'],
  ['today', 'DATE'],
]);

const JSON_COLUMNS = ['key', 'value', 'type', 'atom', 'id', 'parent', 'fullkey', 'path'];

/** The table functions that a query may use, with their columns. The others read files or change settings. */
export const GENERATORS: ReadonlyMap<string, string[] | undefined> = new Map([
  ['range', ['range']],
  ['generate_series', ['generate_series']],
  ['unnest', ['unnest']],
  ['json_each', JSON_COLUMNS],
  ['json_tree', JSON_COLUMNS],
  ['repeat', undefined],
  ['repeat_row', undefined],
  ['histogram', undefined],
  ['histogram_values', undefined],
  ['pg_timezone_names', undefined],
]);

export const isAggregate = (expr: Expr): boolean =>
  AGGREGATES.has(functionName(expr)) || expr.type === 'GROUPING_FUNCTION';

export const aggregatesIn = (exprs: Expr[]): Expr[] => find(exprs, isAggregate);
export const windowsIn = (exprs: Expr[]): Expr[] => find(exprs, (expr) => expr.class === 'WINDOW');

const UNNESTS = words('unnest unlist regexp_split_to_table');

/** Whether it makes several rows of one. */
export const unnests = (exprs: Expr[]): boolean =>
  find(exprs, (expr) => UNNESTS.has(functionName(expr))).length > 0;
