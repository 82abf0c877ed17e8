// Has DuckDB parse and check a query, and write parse trees out as SQL.
import { fromProblem, type UserError } from '../../errors.ts';
import { SqlError, type Database, type Described } from '../database.ts';
import { quoted } from '../text.ts';
import { CLOCKS } from './functions.ts';
import { mistake, placeOf, problemAt, requireSoundColumns, type Place } from './mistakes.ts';
import type { Table } from './query.ts';
import {
  cast,
  constant,
  functionName,
  nodesIn,
  rewrite,
  TRUE,
  type Expr,
  type QueryNode,
  type TableRef,
} from './syntax.ts';

const DEPTH_MAX = 600;
const PLAIN_NUMBER = /^-?(?:0|[1-9]\d*)(\.\d+)?$/;
const DESCRIBE = 'describe ';

function placeIn(location: string | undefined, shift = 0): Place | undefined {
  const [start, length] = location ? (JSON.parse(location) as number[]) : [];
  return start === undefined ? undefined : { start: Math.max(0, start - shift), length: length ?? 0 };
}

const depthOf = (tree: unknown, above = 0): number =>
  typeof tree !== 'object' || tree === null || above > DEPTH_MAX
    ? above
    : Object.values(tree).reduce((most: number, part) => Math.max(most, depthOf(part, above + 1)), above);

/** DuckDB takes back only what it wrote: 1.0 is not 1 to it, and a place that it does not know is 2^64 - 1. */
const keepingNumbers = (_field: string, value: unknown, context?: { source?: string }): unknown =>
  typeof value === 'number' && String(value) !== context!.source ? JSON.rawJSON(context!.source!) : value;

export async function parse(database: Database, query: string): Promise<QueryNode> {
  const [[json]] = (await database.rows<[string]>('select json_serialize_sql($1::varchar)', [query])) as [
    [string],
  ];
  const parsed = JSON.parse(json, keepingNumbers) as {
    statements?: { node: QueryNode }[];
    error_type?: string;
    error_message?: string;
    location?: string;
  };
  if (parsed.error_type === 'not implemented')
    throw mistake(
      query,
      /\bpivot\b/i.test(query)
        ? "A PIVOT must list its columns' values, as in: ON year IN (2025, 2026)."
        : 'Only a SELECT can be run.',
    );
  if (!parsed.statements) throw mistake(query, sentence(parsed.error_message!), placeIn(parsed.location));
  if (parsed.statements.length !== 1 || query.includes('\0'))
    throw mistake(query, 'Write exactly one SELECT.');
  const { node } = parsed.statements[0]!;
  if (depthOf(node) > DEPTH_MAX)
    throw mistake(query, 'The query is nested too deeply. Put some of its parts in WITH clauses.');
  return node;
}

export async function toSql(database: Database, node: QueryNode): Promise<string> {
  // DuckDB writes a cross join as a comma, even where one cannot stand.
  const json = JSON.stringify({ statements: [{ node }] }, (_field, part: TableRef | null) =>
    part?.ref_type === 'CROSS' ? { ...part, ref_type: 'REGULAR', condition: TRUE, is_implicit: false } : part,
  );
  return (await database.rows<[string]>('select json_deserialize_sql($1::json)', [json]))[0]![0];
}

function sentence(message: string): string {
  const [first = ''] = message.split('\n');
  return first.replace(/^./, (letter) => letter.toUpperCase()).replace(/[.!?]*$/, '.');
}

/** Runs `use` while the tables exist, with no rows. */
async function withTables<Value>(
  database: Database,
  tables: Pick<Table, 'name' | 'columns'>[],
  use: () => Promise<Value>,
): Promise<Value> {
  const definitions = tables.map(({ name, columns }) => {
    const list = columns.map((column) => `${quoted(column.name)} ${column.type}`).join() || 'column1 VARCHAR';
    return `create temp table ${quoted(name)} (${list});`;
  });
  await database.run('begin');
  try {
    await database.run(`create temp macro written(cell) as cast(cell as VARCHAR); ${definitions.join('')}`);
    return await use();
  } finally {
    await database.run('rollback');
  }
}

function explained(error: SqlError, query: string, shift: number | undefined): UserError {
  const { reason, facts } = error;
  const nearest = /NOT_FOUND|MISSING_ENTRY/.test(facts.error_subtype ?? '')
    ? facts.candidates?.split(',')[0]
    : /Candidate bindings:[ :]*"(.*?)"/.exec(reason)?.[1];
  const text =
    /^\w+\(VARCHAR\)$/.test(facts.call ?? '') &&
    `${facts.name}() cannot take text. If its column holds numbers or dates, choose that type with --type, or cast it.`;
  const missing = facts.error_subtype === 'COLUMN_NOT_FOUND' && `There is no column "${facts.name}".`;
  return mistake(
    query,
    missing || text || sentence(reason),
    shift === undefined ? undefined : placeIn(facts.location, shift),
    nearest,
  );
}

/** For tables whose types are not known yet, it refuses only names that mean nothing. */
export async function checkNames(
  database: Database,
  query: string,
  tables: { name: string; columns: string[] }[],
): Promise<void> {
  const untyped = tables.map(({ name, columns }) => ({
    name,
    columns: columns.map((column) => ({ name: column, type: 'VARIANT' })),
  }));
  try {
    await withTables(database, untyped, () => database.textParameters(query));
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    if (
      /COLUMN_NOT_FOUND|MISSING_ENTRY/.test(error.facts.error_subtype ?? '') ||
      /does not have a column named/.test(error.reason)
    )
      throw explained(error, query, 0);
  }
}

/** A plain number is one, unless the query wants text there. Other values are text, which DuckDB converts as it needs. */
function withParams(
  query: string,
  root: QueryNode,
  params: Record<string, string>,
  texts: Set<string>,
): QueryNode {
  const used = [...nodesIn(root)].filter((node) => node.class === 'PARAMETER');
  const names = new Set(used.map(({ identifier }) => identifier as string));
  const unknown = Object.keys(params).find((name) => name !== 'seed' && !names.has(name));
  if (unknown !== undefined) throw mistake(query, `It has no parameter $${unknown}.`);
  return rewrite(root, (expr) => {
    if (expr.class !== 'PARAMETER') return undefined;
    const name = expr.identifier as string;
    if (!Object.hasOwn(params, name))
      throw mistake(query, `The parameter $${name} has no value. Add --param ${name}=VALUE.`, placeOf(expr));
    const number = texts.has(name) ? null : PLAIN_NUMBER.exec(params[name]!);
    return constant(!number ? 'STRING' : number[1] ? 'NUMERIC' : 'INTEGER', params[name]!);
  });
}

/** All tasks must agree on what time it is. */
function atTime(root: QueryNode, now: string, tables: Table[]): QueryNode {
  const columns = new Set(tables.flatMap((table) => table.columns.map(({ name }) => name.toLowerCase())));
  return rewrite(root, (expr: Expr) => {
    const keyword = expr.column_names?.join('.').toLowerCase() ?? '';
    const type = CLOCKS.get(
      keyword.startsWith('current_') && !columns.has(keyword) ? keyword : functionName(expr),
    );
    return type ? cast(cast(constant('STRING', now), 'TIMESTAMPTZ'), type) : undefined;
  });
}

export interface Checked {
  node: QueryNode;
  /** As one DuckDB gives them. */
  columns: Described[];
}

export async function check(
  database: Database,
  query: string,
  tables: Table[],
  params: Record<string, string>,
  now: string,
): Promise<Checked> {
  const root = await parse(database, query);
  const all = tables.flatMap(({ columns }) => columns);
  let shift: number | undefined = 0;
  try {
    return await withTables(database, tables, async () => {
      const hasParams = nodesIn(root).some((node) => node.class === 'PARAMETER');
      const node = withParams(
        query,
        root,
        params,
        hasParams ? await database.textParameters(query) : new Set(),
      );
      // DESCRIBE takes no other DESCRIBE.
      const isAsWritten = !hasParams && root.from_table?.type !== 'SHOW_REF';
      shift = isAsWritten ? DESCRIBE.length : undefined;
      const columns = await database.describe(isAsWritten ? query : await toSql(database, node));
      requireSoundColumns(node, all);
      return { node: atTime(node, now, tables), columns };
    });
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    const problem =
      error.reason.split('\n')[0]!.includes('VARCHAR') &&
      problemAt(root, all, placeIn(error.facts.location, shift));
    throw problem ? fromProblem(problem) : explained(error, query, shift);
  }
}
