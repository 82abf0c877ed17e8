// Plans a query. parse.ts checks it, resolve.ts and simplify.ts make a Query of it, choose.ts decides how that is
// divided, and stages.ts lays it out. What cannot be divided runs as one task.
import type { Stage } from '../../engine/types.ts';
import { UserError } from '../../errors.ts';
import type { Column } from '../../formats/typed/table.ts';
import { SqlError, type Database } from '../database.ts';
import { castBack, withoutNullType } from '../storable.ts';
import { withInputs, type Delivery, type QueryInput, type QueryStep } from '../tasks/query-step.ts';
import { quoted } from '../text.ts';
import { Chooser } from './choose.ts';
import { rowsOf, scanColumn, typeOfColumn } from './columns.ts';
import { Estimates } from './estimates.ts';
import { KeyTypes } from './keys.ts';
import { check, toSql, type Checked } from './parse.ts';
import { printQuery } from './print.ts';
import { Indivisible, widthOf, type Query, type Table } from './query.ts';
import { resolve } from './resolve.ts';
import { resultColumns } from './result.ts';
import { semiJoinsOf } from './semi-joins.ts';
import { namesUsed, simplify, type Needs } from './simplify.ts';
import { wholeTable } from './slices.ts';
import { draftStages, type Draft, type DraftInput } from './stages.ts';

export interface PlanRequest {
  op: 'plan';
  query: string;
  params: Record<string, string>;
  /** The job's inputs, in order. */
  tables: Table[];
  now: string;
  /** How many tasks each divided stage has, if the user says. */
  tasks?: number;
  /** For a trial: one task, which reads at most this many rows of each table. */
  trialRows?: number;
}

export interface QueryPlan {
  columns: Column[];
  stages: Stage[];
  steps: QueryStep[];
  /** Why the query runs as one task, whatever its size. */
  indivisible?: string;
}

export async function planQuery(database: Database, request: PlanRequest): Promise<QueryPlan> {
  const { tables, params, now } = request;
  const checked = await check(database, request.query, tables, params, now);
  try {
    const query = resolve(checked.node, tables);
    if (widthOf(query) !== checked.columns.length) throw new Indivisible('a list that unnests into columns');
    const needs = simplify(query);
    const drafts = request.trialRows
      ? [inOneTask(query, needs)]
      : await divide(database, query, needs, request.tasks);
    return await bind(database, drafts, checked, query, request);
  } catch (error) {
    // DuckDB has the last word on whether a rewritten query is still one.
    if (!(error instanceof Indivisible || error instanceof SqlError)) throw error;
    const inputs = tables.map((table) => ({
      name: table.name,
      table,
      columns: table.columns.map(({ name }) => name),
      slices: wholeTable(table),
    }));
    const draft: Draft = { kind: 'gather', node: checked.node, tasks: 1, inputs, delivery: { to: 'result' } };
    const plan = await bind(database, [draft], checked, undefined, request).catch((cause: unknown) => {
      if (!(cause instanceof SqlError) || !/written|rowid/i.test(cause.reason)) throw cause;
      const message = `written() and rowid are for a stored table's own columns, and cannot be used in a query with ${error.message}.`;
      throw new UserError('query-failed', message, { reason: message });
    });
    return { ...plan, indivisible: error.message };
  }
}

function inOneTask(query: Query, needs: Needs): Draft {
  const inputs = new Map<string, DraftInput>();
  const node = printQuery(query, (source) => {
    if (source.kind !== 'stored') return undefined;
    const { alias: name, table } = source;
    inputs.set(name, { name, table, columns: namesUsed(source, needs), slices: wholeTable(table) });
    return { name, filtered: false };
  });
  return { kind: 'gather', node, tasks: 1, inputs: [...inputs.values()], delivery: { to: 'result' } };
}

async function divide(
  database: Database,
  query: Query,
  needs: Needs,
  tasks: number | undefined,
): Promise<Draft[]> {
  const types = new KeyTypes(query);
  if (types.unknown.length > 0) {
    const keys = inOneTask(
      { kind: 'select', outputs: types.unknown, from: { items: types.sources, conditions: [] } },
      needs,
    );
    types.learn((await describe(database, keys, [])).types);
  }
  const semiJoins = semiJoinsOf(query, types);
  const estimates = new Estimates(needs, semiJoins);
  return draftStages(query, {
    chooser: new Chooser(types, estimates, needs, tasks),
    estimates,
    needs,
    semiJoins,
  });
}

/** Binds a stage's SELECT to inputs with no rows. `earlier` has the types that each earlier stage gives. */
async function describe(
  database: Database,
  { node, inputs }: Draft,
  earlier: string[][],
): Promise<{ sql: string; types: string[] }> {
  const sql = await toSql(database, node);
  const empty = inputs.map((input) => {
    const typeOf = (name: string, index: number): string =>
      'table' in input ? typeOfColumn(input.table, name) : earlier[input.stage]![index]!;
    const list = input.columns.map(
      (name, index) => `${castBack('null', typeOf(name, index))} as ${quoted(name)}`,
    );
    return [input.name, `select ${list.join() || 'null'}`] as const;
  });
  return { sql, types: (await database.describe(withInputs(empty, sql))).map(({ type }) => type) };
}

async function bind(
  database: Database,
  drafts: Draft[],
  checked: Checked,
  query: Query | undefined,
  request: PlanRequest,
): Promise<QueryPlan> {
  const columns = resultColumns(checked.columns, query);
  const outputs: string[][] = [];
  const plan: QueryPlan = { columns, stages: [], steps: [] };
  for (const draft of drafts) {
    const { sql, types } = await describe(database, draft, outputs);
    const { kind, tasks, delivery } = draft;
    if (
      query &&
      delivery.to === 'result' &&
      withoutNullType(types.join()) !== withoutNullType(checked.columns.map(({ type }) => type).join())
    )
      throw new Indivisible('a column whose type would change');
    const stage: Stage = {
      kind,
      tasks,
      tables: [],
      scans: [],
      reads: [],
      partitions: partitionsOf(delivery),
    };
    const inputs = draft.inputs.map((input) => addInput(stage, input, outputs, request));
    outputs.push(delivery.to === 'sample' ? ['BLOB'] : types);
    const fresh = request.tables.filter(
      ({ name }) => stage.tables.includes(name) && !plan.stages.some(({ tables }) => tables.includes(name)),
    );
    const counted = fresh.reduce(
      (sum, table) => ({ records: sum.records + rowsOf(table), bytes: sum.bytes + (table.fileBytes ?? 0) }),
      { records: 0, bytes: 0 },
    );
    plan.stages.push(stage);
    plan.steps.push({
      op: 'query',
      sql,
      types,
      tasks,
      inputs,
      delivery,
      counted,
      ...(delivery.to === 'result' && { columns }),
    });
  }
  return plan;
}

const partitionsOf = (delivery: Delivery): number =>
  'partitions' in delivery ? delivery.partitions : Number(delivery.to !== 'result');

function addInput(
  stage: Stage,
  input: DraftInput,
  outputs: string[][],
  { tables, trialRows }: PlanRequest,
): QueryInput {
  const { name } = input;
  if ('stage' in input) {
    const columns = input.columns.map((column, index) => ({
      name: column,
      type: outputs[input.stage]![index]!,
    }));
    return { name, columns, read: stage.reads.push({ stage: input.stage, whole: input.whole }) - 1 };
  }
  const { table } = input;
  if (!stage.tables.includes(table.name)) stage.tables.push(table.name);
  const scan =
    stage.scans.push({ input: tables.indexOf(table), ranges: input.slices.map(({ chunks }) => chunks) }) - 1;
  const slices = input.slices.map(({ chunks: _chunks, ...slice }) =>
    trialRows ? { ...slice, places: [0, trialRows] as [number, number] } : slice,
  );
  return { name, scan, columns: input.columns.map((column) => scanColumn(table, column)), slices };
}
