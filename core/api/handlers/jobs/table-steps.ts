// Runs the table built-ins: has their inputs typed, writes their query for those types, and has it planned.
import { ChunkFile } from '../../../formats/chunk/chunk-file.ts';
import { storedReading } from '../../../formats/index.ts';
import { impliedFormat } from '../../../formats/read-options.ts';
import type { TypedTable } from '../../../formats/typed/table.ts';
import type { ReadOptions } from '../../../formats/types.ts';
import type { TableStep } from '../../../job/table-steps.ts';
import type { JobManifest, JobOptions, Program } from '../../../job/types.ts';
import { withChecks } from '../../../sql/builtins/check-stage.ts';
import { stepsToSql, writeSteps, type StepsQuery } from '../../../sql/builtins/index.ts';
import { columnsNeeded, datesOf, describeSteps } from '../../../sql/builtins/inputs.ts';
import { freeName } from '../../../sql/builtins/select.ts';
import type { NamedTable } from '../../../sql/builtins/tables.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { Answers, Trial } from '../../contract/calls.ts';
import { requireInputs } from '../../contract/job-inputs.ts';
import { fromProblem, toProblem, UserError } from '../../../errors.ts';
import type { Caller } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { browse } from '../data/browse.ts';
import { findDataset } from '../data/lookup.ts';
import { columnNamesOf } from '../data/typed-form.ts';
import {
  explanationOf,
  planOn,
  trialOn,
  typedInput,
  type Extent,
  type Input,
  type Request,
} from './query.ts';
import { enqueueStages, type Submission } from './submit.ts';

/** `inputs` have the query's names for them. */
type Written = StepsQuery & { inputs: (Input & { title: string })[]; readings: ReadOptions[] };

function stepsOf({ tableSteps }: Program, params: JobOptions['params']): TableStep[] {
  return tableSteps!.map((step) => ({ params, ...step }));
}

export function describeTableSteps(program: Program, params: JobOptions['params']): JobManifest {
  const [first] = program.tableSteps!;
  return describeSteps(
    stepsOf(program, params),
    first!.builtin === 'join' && !first!.params && !first!.right,
  );
}

/** To a query, a text file is a table of lines. To a built-in it is CSV under another name. */
function readingOf({ contents }: Dataset, given: ReadOptions = {}): ReadOptions {
  const { format, mixed } = storedReading(contents);
  const hasColumns = !mixed && ['csv', 'parquet', 'jsonl', 'pairs'].includes(impliedFormat(given) ?? format);
  return hasColumns ? given : { ...given, format: 'csv' };
}

/** The steps read text as numbers, so the options for numbers apply to it even in a table that came typed. */
function withChoices(table: TypedTable, { decimal, dates, currencies }: ReadOptions = {}): TypedTable {
  const columns = table.columns.map((column) => {
    if (column.type !== 'VARCHAR' || !(decimal ?? dates ?? currencies)) return column;
    const { notation, problem } = column;
    return {
      ...column,
      notation: { ...notation, decimal: decimal ?? notation?.decimal, dates: dates ?? notation?.dates },
      problem: currencies === 'ignore' && problem?.detail?.fault === 'currency' ? undefined : problem,
    };
  });
  return { ...table, columns };
}

/** An input with no name was uploaded for this job, so its first chunk is at hand. */
async function titleOf(services: NodeServices, dataset: Dataset, signal: AbortSignal): Promise<string> {
  if (dataset.name !== null) return `@${dataset.name}`;
  const [first] = dataset.contents.chunks;
  const file =
    first &&
    (await browse(services, dataset, async (open) => {
      using lent = await open(first.id, signal);
      using chunk = new ChunkFile(lent.path);
      return chunk.footer.segments[0]?.name;
    }));
  return file || 'The input';
}

/** The steps have dealt with these. The planner knows them by name alone, and would refuse a sound column of that name. */
function withoutProblems<Typed extends Input>(input: Typed): Typed {
  const { contents } = input.dataset;
  const columns = contents.typed!.columns.map((column) => ({ ...column, problem: undefined }));
  return {
    ...input,
    dataset: { ...input.dataset, contents: { ...contents, typed: { ...contents.typed!, columns } } },
  };
}

/** Typing takes a while, so a missing column is looked for first. `names` has each table's, where they are known. */
function requireColumns(
  steps: TableStep[],
  tables: Omit<NamedTable, 'table'>[],
  names: (string[] | undefined)[],
): void {
  if (names.includes(undefined)) return;
  const asText = (index: number): TypedTable => ({
    version: 1,
    columns: names[index]!.map((name) => ({ name, type: 'VARCHAR' })),
  });
  stepsToSql(
    steps,
    tables.map((table, index) => ({ ...table, table: asText(index) })),
  );
}

async function write(
  services: NodeServices,
  request: Request,
  caller: Caller,
  extent: Extent,
): Promise<Written> {
  const { program, options } = request;
  const steps = stepsOf(program, options.params);
  requireInputs(
    describeTableSteps(program, options.params),
    request.inputs.map(({ name }) => name),
    [],
  );
  const taken = new Set<string>();
  const tables = [];
  for (const { name: input, dataset: id, reading } of request.inputs) {
    const dataset = await findDataset(services.catalog, id, caller);
    const name = freeName(input || dataset.name || 'input', taken);
    const title = await titleOf(services, dataset, caller.signal);
    // Other options may find other headers.
    const lacking =
      (reading?.columns ?? reading?.headerLine ?? reading?.separator) ? undefined : dataset.contents.lacking;
    tables.push({ name, input, title, lacking, dataset, reading, given: readingOf(dataset, reading) });
  }
  const blaming = (input: string) => (error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    throw fromProblem({ ...toProblem(error), detail: { ...error.detail, input } });
  };

  const names = await Promise.all(
    tables.map(({ dataset, given, input }) =>
      columnNamesOf(services, dataset, given, caller).catch(blaming(input)),
    ),
  );
  requireColumns(steps, tables, names);

  const known = names.flatMap((each) => each ?? []);
  const [columns, dates] = [columnsNeeded(steps, known), datesOf(steps)];
  const readings = tables.map(({ given }) => ({ ...given, dates: dates ?? given.dates }));
  const inputs = await Promise.all(
    tables.map(async ({ input, title, lacking, ...table }, index) => ({
      ...(await typedInput(
        services,
        table,
        { given: readings[index]!, columns, options },
        caller,
        extent,
      ).catch(blaming(input))),
      input,
      title,
      lacking,
    })),
  );
  const typed = inputs.map((input) => ({
    ...input,
    table: withChoices(input.dataset.contents.typed!, input.reading),
  }));
  return {
    ...writeSteps(steps, typed, options.skipBadRecords),
    inputs: inputs.map(withoutProblems),
    readings,
  };
}

/** The parameters are written into the query, which has none of its own. */
const asQuery = ({ program, options }: Request, sql: string): Pick<Request, 'program' | 'options'> => ({
  program: { ...program, code: sql, sources: [{ name: `${program.name}.sql`, text: sql }] },
  options: { ...options, params: {}, reducers: options.reducers || undefined },
});

export async function tableStepsSql(
  services: NodeServices,
  request: Request,
  caller: Caller,
): Promise<Answers['toSql']> {
  const { sql, inputs, readings } = await write(services, request, caller, 'whole');
  return { sql, tables: inputs.map(({ name }) => name), readings };
}

export async function explainTableSteps(
  services: NodeServices,
  request: Request,
  caller: Caller,
  extent: Extent,
): Promise<Answers['explain']> {
  const { sql, inputs } = await write(services, request, caller, extent);
  return explanationOf(await planOn(services, asQuery(request, sql), inputs, caller), extent);
}

export async function tryTableSteps(
  services: NodeServices,
  request: Request,
  caller: Caller,
): Promise<Trial> {
  try {
    const { sql, inputs } = await write(services, request, caller, 'trial');
    return await trialOn(services, asQuery(request, sql), inputs, caller);
  } catch (error) {
    // As for any job, a wrong parameter or cell is the trial's outcome, and an unreadable input is an error.
    if (!(error instanceof UserError) || error.detail?.input !== undefined) throw error;
    const none = { columns: [], rows: [] };
    return { mapped: none, reduced: none, log: '', failure: toProblem(error) };
  }
}

export async function submitTableSteps(
  services: NodeServices,
  submission: Submission,
  resultName: string | null,
  caller: Caller,
): Promise<Answers['submit']> {
  const written = await write(services, submission, caller, 'whole');
  const query = asQuery(submission, written.sql);
  const plan = await planOn(services, query, written.inputs, caller);
  const tables = written.inputs.map(({ name, title, dataset }) => ({
    name,
    title,
    chunks: dataset.contents.chunks,
  }));
  const { stages, steps } = withChecks(plan, written.checks, tables);
  const program = { ...query.program, steps: steps.map((step) => JSON.stringify(step)) };
  // The planner knows how to read a stored column's text, but not once that is tidied or mixed with another's.
  const columns = plan.columns.map((column, index) =>
    column.type === 'VARCHAR' ? written.columns[index]! : column,
  );
  const known = { columns: columns.map(({ name }) => name), typed: { version: 1 as const, columns } };
  const inputs = written.inputs.map((input, index) => ({ ...input, name: submission.inputs[index]!.name }));
  return enqueueStages(services, { ...submission, program, inputs, stages, resultName, known }, caller);
}
