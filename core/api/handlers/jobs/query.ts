// Prepares a query: finds its tables, has them typed, and has a runner check and plan it.
import { UserError } from '../../../errors.ts';
import type { Program } from '../../../job/types.ts';
import type { Inspection } from '../../../sql/planner/inspect.ts';
import { mistake, type TableUse } from '../../../sql/planner/mistakes.ts';
import type { PlanRequest, QueryPlan } from '../../../sql/planner/plan.ts';
import type { Step } from '../../../sql/tasks/steps.ts';
import { nameKey } from '../../../sql/text.ts';
import { scannedChunks } from '../../../engine/stages.ts';
import { membersOf, type Dataset, type JobEntry } from '../../../storage/catalog/entries.ts';
import type { Answers, Trial } from '../../contract/calls.ts';
import type { Caller } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import {
  choicesAmong,
  datasetsMeant,
  fullNameOf,
  refresh,
  visibleDatasets,
  type Match,
} from '../data/lookup.ts';
import { outlineOf } from '../data/schema.ts';
import { isSmall } from '../data/table-reading.ts';
import { columnNamesOf, typedFormOf, type TypedFormRequest } from '../data/typed-form.ts';
import { requireChosenColumns } from '../data/table-reading.ts';
import { datasetsMatching } from '../data/name-globs.ts';
import { rechunkFor } from './rechunk.ts';
import { enqueueStages, type Submission } from './submit.ts';
import { totals } from '../data/summaries.ts';

const TRIAL_ROWS = 1000;
const NAMES_SHOWN_MAX = 10;

export type Request = Pick<Submission, 'program' | 'inputs' | 'options'>;
/** How much of a table is typed. An outline has its columns and no rows. */
export type Extent = 'whole' | 'trial' | 'outline';
export type Input = Omit<JobEntry['inputs'][number], 'dataset'> & { dataset: Dataset };

async function ask<Answer>(
  { executor }: NodeServices,
  step: Step,
  { person, signal }: Caller,
  more?: { scans?: string[][]; options?: Request['options'] },
): Promise<Answer> {
  using answer = await executor.runStep({ step, owner: person.id, ...more }, signal);
  return await answer.json<Answer>();
}

/** The stored dataset that a table's name means. The caller's own go first, and then an exact name before one in another case. */
function storedTable(
  { catalog }: NodeServices,
  query: string,
  { name, place }: TableUse,
  given: string[],
  caller: Caller,
): Match {
  const inAnyCase = datasetsMeant(catalog, name, caller, (a, b) => nameKey(a) === nameKey(b));
  const exact = datasetsMeant(catalog, name, caller).filter((match) =>
    inAnyCase.some(({ dataset }) => dataset.id === match.dataset.id),
  );
  const found = exact.length > 0 ? exact : inAnyCase;
  if (found.length === 1) return found[0]!;
  if (found.length > 1)
    throw mistake(
      query,
      `${found.length} datasets are called "${name}". Give the one that you mean as ${name}=@CHOICE: ${choicesAmong(catalog, caller, found)}.`,
      place,
    );
  const choices = [
    ...given,
    ...visibleDatasets(catalog, caller)
      .filter((dataset) => !(dataset.job && dataset.name!.startsWith('job-')))
      .map((dataset) => fullNameOf(catalog, caller, dataset)),
  ];
  const shown = choices.slice(0, NAMES_SHOWN_MAX).map((choice) => `"${choice}"`);
  const known =
    shown.length > 0
      ? ` There are: ${shown.join(', ')}${choices.length > shown.length ? ' and more' : ''}.`
      : '';
  throw mistake(
    query,
    `There is no table "${name}". Give it as ${name}=FILE, or store it under that name.${known}`,
    place,
  );
}

/** The query's tables. Those that are not among `given` have the stored dataset that they mean. */
export async function findTables(
  services: NodeServices,
  { code: query }: Program,
  given: string[],
  caller: Caller,
  options?: Request['options'],
): Promise<Pick<Inspection, 'columns'> & { tables: { name: string; stored?: Match }[] }> {
  const [{ tables, columns }] = await Promise.all([
    ask<Inspection>(services, { op: 'inspect', query }, caller, { options }),
    refresh(services.catalog, caller.signal),
  ]);
  const keys = new Set(given.map(nameKey));
  return {
    columns,
    tables: tables.map((use) => ({
      name: use.name,
      ...(!keys.has(nameKey(use.name)) && { stored: storedTable(services, query, use, given, caller) }),
    })),
  };
}

/** The inputs that the query reads, as typed tables under its names for them. */
async function typedInputs(
  services: NodeServices,
  { program, inputs, options }: Request,
  caller: Caller,
  extent: Extent,
): Promise<Input[]> {
  const { tables, columns } = await findTables(
    services,
    program,
    inputs.map(({ name }) => name),
    caller,
    options,
  );
  const found: (Input & { following: Dataset[] })[] = [];
  for (const { name, stored } of tables) {
    const [input, second] = inputs.filter((each) => nameKey(each.name) === nameKey(name));
    if (second)
      throw new UserError(
        'wrong-inputs',
        `Two inputs are called "${name}". Name them apart, as NAME=INPUT, and join them with UNION ALL BY NAME.`,
        { fault: 'twice', name },
      );
    const [dataset, ...following] = stored
      ? [stored.dataset]
      : datasetsMatching(services.catalog, input!.dataset, caller);
    found.push({ name, reading: input?.reading, dataset: dataset!, following });
  }
  if (
    found.some(({ dataset }) => !dataset.contents.typed) &&
    found.every(({ following }) => !following.length)
  ) {
    const named = await Promise.all(
      found.map(async ({ name, dataset, reading = {} }) => ({
        name,
        columns: await columnNamesOf(services, dataset, reading, caller),
      })),
    );
    if (named.every((table) => table.columns))
      await ask(services, { op: 'check-names', query: program.code, tables: named as never }, caller, {
        options,
      });
  }
  return Promise.all(
    found.map(({ following, ...input }) =>
      typedInput(
        services,
        input,
        { given: input.reading ?? {}, columns, options, ...(extent === 'whole' && { following }) },
        caller,
        extent,
      ),
    ),
  );
}

export async function typedInput(
  services: NodeServices,
  { name, dataset, reading }: Input,
  request: TypedFormRequest,
  caller: Caller,
  extent: Extent,
): Promise<Input> {
  if (extent === 'outline')
    return { name, reading, dataset: await outlineOf(services, dataset, request.given, caller) };
  const isCut = extent === 'trial' && !dataset.contents.typed && !dataset.job;
  // A trial must not start the job that types a large table.
  const always =
    !isSmall(dataset) && membersOf(dataset).some((id) => services.catalog.typedForms(id).length === 0);
  const read = isCut
    ? (
        await rechunkFor(
          services,
          dataset,
          { wanted: {}, given: request.given, always },
          'first-part',
          caller,
        )
      ).dataset
    : dataset;
  const typed = await typedFormOf(services, read, request, caller);
  return {
    name,
    dataset: typed,
    // No one dataset stands for what a glob matched.
    ...((typed.id !== dataset.id || reading) && {
      cutFrom: request.following?.length ? typed.id : dataset.id,
      reading,
    }),
  };
}

async function planned(
  services: NodeServices,
  request: Request,
  caller: Caller,
): Promise<QueryPlan & { inputs: Input[] }> {
  const inputs = await typedInputs(services, request, caller, 'whole');
  return { ...(await planOn(services, request, inputs, caller)), inputs };
}

/** `inputs` are typed, and named as the query names them. */
export function planOn(
  services: NodeServices,
  { program, options }: Omit<Request, 'inputs'>,
  inputs: Input[],
  caller: Caller,
  trialRows?: number,
): Promise<QueryPlan> {
  if (trialRows === undefined) requireChosenColumns(services.catalog, inputs);
  const step: PlanRequest = {
    op: 'plan',
    query: program.code,
    params: options.params,
    tables: inputs.map(({ name, cutFrom, dataset: { contents } }) => ({
      name,
      fileBytes: totals((services.catalog.current(cutFrom ?? '')?.contents ?? contents).chunks).bytes,
      columns: contents.typed!.columns,
      chunks: contents.chunks,
    })),
    now: new Date(services.runtime.wallClock()).toISOString(),
    tasks: options.reducers,
    trialRows,
  };
  return ask<QueryPlan>(services, step, caller, { options });
}

export async function explainQuery(
  services: NodeServices,
  request: Request,
  caller: Caller,
  extent: Extent,
): Promise<Answers['explain']> {
  const inputs = await typedInputs(services, request, caller, extent);
  return explanationOf(await planOn(services, request, inputs, caller), extent);
}

export function explanationOf(
  { columns, stages, steps, indivisible }: QueryPlan,
  extent: Extent,
): Answers['explain'] {
  if (extent === 'outline') return { columns, stages: [] };
  return {
    columns,
    indivisible,
    stages: stages.map((stage, index) => ({ ...stage, sql: steps[index]!.sql })),
  };
}

export async function submitQuery(
  services: NodeServices,
  submission: Submission,
  resultName: string | null,
  caller: Caller,
): Promise<Answers['submit']> {
  const { columns, stages, steps, inputs } = await planned(services, submission, caller);
  const program = { ...submission.program, steps: steps.map((step) => JSON.stringify(step)) };
  const known = { columns: columns.map(({ name }) => name), typed: { version: 1 as const, columns } };
  return enqueueStages(services, { ...submission, program, inputs, stages, resultName, known }, caller);
}

/** Runs the query on this PC, on the first rows of each table. */
export async function tryQuery(services: NodeServices, request: Request, caller: Caller): Promise<Trial> {
  return trialOn(services, request, await typedInputs(services, request, caller, 'trial'), caller);
}

export async function trialOn(
  services: NodeServices,
  request: Omit<Request, 'inputs'>,
  inputs: Input[],
  caller: Caller,
): Promise<Trial> {
  const { columns, stages, steps } = await planOn(services, request, inputs, caller, TRIAL_ROWS);
  const scans = stages[0]!.scans.map((scan) =>
    scannedChunks(scan, 0, inputs)
      .slice(0, 1)
      .map(({ id }) => id),
  );
  const rows = await ask<string[][]>(services, { ...steps[0]!, delivery: { to: 'trial' } }, caller, {
    scans,
    options: request.options,
  });
  return {
    mapped: { columns: [], rows: [] },
    reduced: { columns: columns.map(({ name }) => name), rows },
    log: '',
    failure: null,
  };
}
