// What is wrong with a query, said before anything is queued. Pure.
import { fromProblem, UserError } from '../../errors.ts';
import type { Column } from '../../formats/typed/table.ts';
import { nameKey } from '../text.ts';
import { GENERATORS } from './functions.ts';
import {
  argumentsOf,
  functionName,
  nodesIn,
  wholeNumberOf,
  type Expr,
  type QueryNode,
  type TableRef,
} from './syntax.ts';

const SHOWN_CHARACTERS = 60;

/** In bytes of the query's UTF-8, as DuckDB counts. */
export interface Place {
  start: number;
  length: number;
}

export const placeOf = ({
  query_location: start,
  query_location_length: length,
}: Expr | TableRef): Place | undefined =>
  start === undefined || !Number.isSafeInteger(start) ? undefined : { start, length: length ?? 0 };

export function mistake(
  query: string,
  reason: string,
  place: Place = { start: 0, length: 0 },
  nearest?: string,
): UserError {
  const bytes = Buffer.from(query);
  const before = bytes.toString('utf8', 0, place.start);
  const { length } = bytes.toString('utf8', place.start, place.start + place.length);
  const lines = before.split('\n');
  const [line, lead] = [lines.length, lines.at(-1)!];
  const shown = lead.slice(-SHOWN_CHARACTERS).replaceAll('\t', ' ');
  const rest = /^[^\r\n]*/.exec(query.slice(before.length))![0].slice(0, SHOWN_CHARACTERS);
  const advice = nearest ? ` Did you mean "${nearest}"?` : '';
  const pointer = ' '.repeat(shown.length) + '^'.repeat(Math.max(1, Math.min(length, rest.length)));
  const message = `Line ${line}, column ${lead.length + 1} of the query: ${reason}${advice}\n  ${shown}${rest}\n  ${pointer}`;
  const detail = {
    reason,
    line,
    column: lead.length + 1,
    position: before.length,
    length,
    ...(nearest && { nearest }),
  };
  return new UserError('sql-mistake', message, detail);
}

export interface TableUse {
  name: string;
  place: Place | undefined;
}

/** The tables that a query reads. It refuses every other way to reach data. */
export function tablesIn(query: string, root: QueryNode): TableUse[] {
  const uses = new Map<string, TableUse>();
  const visit = (node: unknown, outer: string[]): void => {
    if (typeof node !== 'object' || node === null) return;
    const { cte_map: own, ...ref } = node as TableRef & Partial<QueryNode>;
    const ctes = [...outer, ...(ref.type === 'RECURSIVE_CTE_NODE' ? [nameKey(ref.cte_name!)] : [])];
    for (const { key, value } of own?.map ?? []) {
      visit(value, [...ctes]);
      ctes.push(nameKey(key));
    }
    const refuse = (reason: string): never => {
      throw mistake(query, reason, placeOf(ref));
    };
    if (
      /^(INSERT|UPDATE|DELETE|MERGE|COPY|STATEMENT)\w*_NODE$/.test(ref.type ?? '') ||
      (ref.type === 'SHOW_REF' && !ref.query)
    )
      refuse('Only a SELECT can be run.');
    if (ref.type === 'TABLE_FUNCTION' && !GENERATORS.has(functionName(ref.function!)))
      refuse(
        `A query cannot use ${ref.function!.function_name}(). Give a file as an input, and write its name without the ending.`,
      );
    if (ref.type === 'BASE_TABLE') {
      const path = ref.qualified_name!.path!;
      const isCte =
        (path.length === 1 || nameKey(path[0]!) === 'recurring') && ctes.includes(nameKey(ref.table_name!));
      if (!isCte && path.length > 1)
        refuse(`A table's name has no dot, unless it is in double quotes: "${path.join('.')}".`);
      if (!isCte && !uses.has(nameKey(path[0]!)))
        uses.set(nameKey(path[0]!), { name: path[0]!, place: placeOf(ref) });
    }
    for (const part of Object.values(ref)) visit(part, ctes);
  };
  visit(root, []);
  return [...uses.values()];
}

/** Every name that could be a column's. Undefined if the query may read columns that it does not name. */
export function columnNamesIn(root: QueryNode): string[] | undefined {
  const nodes = [...nodesIn(root)];
  const tables = nodes.filter(({ type }) => type === 'BASE_TABLE');
  const names = new Set(
    nodes.flatMap((node) => [
      ...(node.column_names?.length === 2 ? node.column_names.slice(1) : []),
      ...(node.using_columns ?? []),
    ]),
  );
  const bare = nodes.flatMap(({ column_names: parts }) => (parts?.length === 1 ? parts.map(nameKey) : []));
  const readsAll =
    nodes.some(
      (node) =>
        ['STAR', 'POSITIONAL_REFERENCE'].includes(node.class) ||
        node.ref_type === 'NATURAL' ||
        node.type === 'PIVOT',
    ) ||
    tables.some(
      (table) =>
        table.column_name_alias!.length > 0 || bare.includes(nameKey(table.alias || table.table_name!)),
    );
  return readsAll ? undefined : [...names.union(new Set(nodes.flatMap((node) => node.column_names ?? [])))];
}

const BY_ORDER = /^(min|max|median|quantile\w*|approx_quantile|greatest|least)$/;
const BY_SECOND = /^(arg_?(min|max)\w*|(min|max)_by)$/;
const isNumber = ({ literal }: Expr): boolean => literal?.kind === 'INTEGER' || literal?.kind === 'NUMERIC';

/** The parts of a node whose value matters, and not only their text. */
function usedByValue(node: Expr & QueryNode): Expr[] {
  const name = nameKey(node.function_name ?? '');
  if (BY_ORDER.test(name)) return argumentsOf(node);
  if (BY_SECOND.test(name)) return argumentsOf(node).slice(1, 2);
  if (node.class === 'BETWEEN') return [node.input, node.lower, node.upper] as Expr[];
  if (
    node.class === 'COMPARISON' &&
    (/THAN/.test(node.type) || isNumber(node.left!) || isNumber(node.right!))
  )
    return [node.left!, node.right!];
  if (node.type === 'COMPARE_IN' && node.children!.some((child) => isNumber(child as unknown as Expr)))
    return node.children as unknown as Expr[];
  if (node.class === 'WINDOW')
    return (node.orders as { expression: Expr }[]).map(({ expression }) => expression);
  const orders =
    node.order_bys?.orders ??
    node.modifiers?.flatMap((modifier) => ('orders' in modifier ? modifier.orders : [])) ??
    [];
  return orders.map(
    ({ expression }) => node.select_list?.[Number(wholeNumberOf(expression) ?? 0) - 1] ?? expression,
  );
}

/** Finds the column with a problem that an expression is, under its own name or an alias. */
function problemFinder(root: QueryNode, columns: Column[]): (expr: Expr) => Column['problem'] {
  const problems = new Map(
    columns.flatMap(({ name, problem }) => (problem ? [[nameKey(name), problem] as const] : [])),
  );
  const find = ({ column_names: names }: Expr): Column['problem'] =>
    names && problems.get(nameKey(names.at(-1)!));
  for (const item of [...nodesIn(root)]
    .flatMap((node) => node.select_list ?? [])
    .filter(({ alias }) => alias)) {
    const problem = find(item);
    if (problem) problems.set(nameKey(item.alias!), problem);
    // The query has made something else of the column, under the same name.
    else problems.delete(nameKey(item.alias!));
  }
  return find;
}

/** A column that is numbers or dates but for some cells is text. DuckDB would sort and compare it as such, silently. */
export function requireSoundColumns(root: QueryNode, columns: Column[]): void {
  if (!columns.some(({ problem }) => problem)) return;
  const find = problemFinder(root, columns);
  for (const expr of nodesIn(root).flatMap(usedByValue)) {
    const problem = find(expr);
    if (problem) throw fromProblem(problem);
  }
}

/** The problem of a column that made DuckDB refuse text at this place. */
export function problemAt(root: QueryNode, columns: Column[], place: Place | undefined): Column['problem'] {
  const used = nodesIn(root).filter((node) => node.class === 'COLUMN_REF');
  const distance = (expr: Expr): number => Math.abs((placeOf(expr)?.start ?? 0) - (place?.start ?? 0));
  const problemOf = ({ column_names: names }: Expr): Column['problem'] =>
    columns.find(({ name, problem }) => problem && nameKey(name) === nameKey(names!.at(-1)!))?.problem;
  return [...used]
    .sort((a, b) => distance(a) - distance(b))
    .map(problemOf)
    .find(Boolean);
}
