// Gives any table as a typed one. Its typed form is made at first use, and kept while the table is.
import { fromProblem, UserError } from '../../../errors.ts';
import { nameKey } from '../../../formats/typed/kinds.ts';
import type { ReadOptions } from '../../../formats/types.ts';
import type { JobOptions } from '../../../job/types.ts';
import { chosenKind } from '../../../sql/typing/decide.ts';
import { distinctNames } from '../../../sql/typing/rows.ts';
import { membersOf, type Dataset } from '../../../storage/catalog/entries.ts';
import type { Catalog } from '../../../storage/types.ts';
import type { Caller } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { addChecked } from './pending-entries.ts';
import { storeDataset } from './store.ts';
import {
  choicesFor,
  columnsOf,
  cutForTyping,
  emptyColumns,
  headerOf,
  isSmall,
  keyOf,
  recutFor,
  sourceOf,
} from './table-reading.ts';
import { unionOf } from './unions.ts';
import { requireColumnsFit } from './versions.ts';
import { joinTypingJob, runTypingJob, type Typing } from './typing-job.ts';

export { columnNamesOf } from './schema.ts';

/** For one table, each read with other options. */
const FORMS_KEPT_MAX = 4;
const TYPED_AT_ONCE_MAX = 4;

export interface TypedFormRequest {
  given: ReadOptions;
  /** For an input that is stored for one job: the only columns that it reads, in any letter case. */
  columns?: string[];
  options: JobOptions;
  /** The other datasets that a glob matched, whose rows follow. */
  following?: Dataset[];
}

interface Shared {
  form: Promise<Dataset>;
  callers: number;
  stop: AbortController;
}

const sharedByCatalog = new WeakMap<Catalog, Map<string, Shared>>();

/** The dataset that a job reads in place of `dataset`. Its `contents.typed` has the user's choices, which the catalog's lacks. */
export async function typedFormOf(
  services: NodeServices,
  dataset: Dataset,
  request: TypedFormRequest,
  caller: Caller,
): Promise<Dataset> {
  const all = [dataset, ...(request.following ?? [])];
  const forms: Dataset[] = [];
  for (const each of all) forms.push(...(await formsOf(services, each, request, caller)));
  if (all.length > 1) requireAlike(dataset.name!, forms);
  const isOne = forms.length === 1 && (!forms[0]!.members || forms[0]!.sources);
  const form = isOne
    ? forms[0]!
    : await unionOf(
        services,
        forms.flatMap(membersOf),
        all.flatMap(({ id, sources }) => sources ?? id),
      );
  const choices = choicesFor(dataset, request.given);
  const columns = columnsOf(form, choices, dataset);
  const misfit =
    form.contents.findings && columns.find(({ name, problem }) => problem && chosenKind(name, choices));
  if (misfit) throw fromProblem(misfit.problem!);
  return { ...form, contents: { ...form.contents, typed: { ...form.contents.typed!, columns } } };
}

/** Each upload of a dataset has a form of its own, so that appending to it types only the new files. */
async function formsOf(
  services: NodeServices,
  dataset: Dataset,
  request: TypedFormRequest,
  caller: Caller,
): Promise<Dataset[]> {
  if (dataset.contents.typed) return [await withoutExcluded(services, dataset, request.given, caller)];
  const recut = await recutFor(services, dataset, request.given, caller.signal);
  const members = dataset.members?.map((id) => services.catalog.dataset(id)!) ?? [dataset];
  const forms: Dataset[] = [];
  for (let at = 0; at < members.length; at += TYPED_AT_ONCE_MAX) {
    const some = members.slice(at, at + TYPED_AT_ONCE_MAX);
    forms.push(
      ...(await Promise.all(some.map((member) => findOrMake(services, member, recut, request, caller)))),
    );
  }
  return forms;
}

/** Types that were found in text cannot be merged with those that files or a query declared. */
function requireAlike(name: string, forms: Dataset[]): void {
  const declared = forms.filter(({ contents }) => !contents.typedFrom).map(({ contents }) => contents);
  if (declared.length === forms.length) return requireColumnsFit(name, declared);
  if (declared.length === 0) return;
  const message = `The glob that matches @${name} matches both text and Parquet or query results. Give each kind as a table of its own, and join them with UNION ALL BY NAME.`;
  throw new UserError('glob-of-two-kinds', message, { name });
}

/** No other reading option applies to Parquet. */
async function withoutExcluded(
  services: NodeServices,
  dataset: Dataset,
  { exclude }: ReadOptions,
  caller: Caller,
): Promise<Dataset> {
  if (!exclude?.length || dataset.contents.parts) return dataset;
  return cutForTyping(services, dataset, { exclude }, 'job', caller);
}

/** Undefined for all. A table keeps at least one column, for its rows to be counted by. */
function columnsToRead(dataset: Dataset, { columns, given }: TypedFormRequest): string[] | undefined {
  if (!columns || dataset.name !== null) return undefined;
  const choices = choicesFor(dataset, given);
  if (dataset.contents.reading.format === 'jsonl') return [...columns, ...Object.keys(choices.types ?? {})];
  const header = headerOf(dataset);
  if (!header) return undefined;
  const [names, wanted] = [distinctNames(header), new Set(columns.map(nameKey))];
  const only = names.filter((name) => wanted.has(nameKey(name)) || chosenKind(name, choices));
  return only.length === names.length ? undefined : only.length > 0 ? only : names.slice(0, 1);
}

async function findOrMake(
  services: NodeServices,
  dataset: Dataset,
  recut: ReadOptions | undefined,
  request: TypedFormRequest,
  caller: Caller,
): Promise<Dataset> {
  const { catalog } = services;
  const { options } = request;
  const only = recut ? undefined : columnsToRead(dataset, request);
  const typedFrom = { dataset: dataset.id, key: keyOf(dataset, recut, only) };
  const kept = catalog
    .typedForms(dataset.id)
    .find(
      ({ contents }) =>
        contents.typedFrom!.key === typedFrom.key && (options.skipBadRecords || !contents.findings?.skipped),
    );
  if (kept) return kept;
  return share(
    catalog,
    JSON.stringify([typedFrom, options.skipBadRecords]),
    caller.signal,
    async (signal) => {
      const joined = await joinTypingJob(services, typedFrom, options, signal);
      if (joined) return joined;
      const maker = { ...caller, signal };
      const cut = await cutForTyping(
        services,
        dataset,
        recut,
        isSmall(dataset) ? 'whole-trial' : 'job',
        maker,
      );
      // Parquet files that were kept whole need no more than cutting.
      if (cut.contents.typed) return cut;
      const source = { ...sourceOf(services, cut), only };
      const { reading, columns, leftOut } = cut.contents;
      const typed = { version: 1 as const, columns: emptyColumns(source) };
      const known = { typedFrom, typed, ...(reading.format === 'csv' && { columns, leftOut }) };
      const typing = { original: dataset, cut, source, options, known };
      const form =
        (isSmall(cut) && (await typeHere(services, typing, maker))) ||
        (await runTypingJob(services, typing, maker));
      await dropOldForms(services, dataset);
      return form;
    },
  );
}

/** The work stops when the last of its callers has gone. */
async function share(
  catalog: Catalog,
  key: string,
  signal: AbortSignal,
  make: (signal: AbortSignal) => Promise<Dataset>,
): Promise<Dataset> {
  signal.throwIfAborted();
  const all = sharedByCatalog.get(catalog) ?? new Map<string, Shared>();
  sharedByCatalog.set(catalog, all);
  const stop = new AbortController();
  const shared = all.get(key) ?? { form: make(stop.signal), callers: 0, stop };
  all.set(key, shared);
  shared.callers++;
  const gone = Promise.withResolvers<never>();
  const leave = (): void => gone.reject(signal.reason);
  signal.addEventListener('abort', leave);
  try {
    return await Promise.race([shared.form, gone.promise]);
  } finally {
    signal.removeEventListener('abort', leave);
    if (--shared.callers === 0) {
      all.delete(key);
      shared.stop.abort();
    }
  }
}

/** Undefined if there are bad records to skip, since only a job can list them. */
async function typeHere(
  services: NodeServices,
  { cut, source, options, known }: Typing,
  caller: Caller,
): Promise<Dataset | undefined> {
  const scans = [cut.contents.chunks.map(({ id }) => id)];
  using answer = await services.executor
    .runStep(
      {
        step: { op: 'type', ...source },
        scans,
        owner: caller.person.id,
        options: { ...options, skipBadRecords: false },
      },
      caller.signal,
    )
    .catch((error: unknown) => {
      if (options.skipBadRecords && error instanceof UserError && error.code === 'bad-record')
        return undefined;
      throw error;
    });
  if (!answer) return undefined;
  const { chunks, tally } = answer.part!;
  const { dataset } = await storeDataset(
    services,
    null,
    caller,
    async (_, onChunk) => {
      for (const chunk of chunks) await onChunk(chunk);
      return {
        reading: { format: 'parquet' },
        files: cut.contents.files,
        chunks: chunks.map(({ id, bytes, records }) => ({ id, bytes, records })),
        findings: tally.findings,
        ...known,
      };
    },
    { cutFrom: known.typedFrom?.dataset },
  );
  return services.catalog.dataset(dataset)!;
}

async function dropOldForms({ catalog, runtime }: NodeServices, { id }: Dataset): Promise<void> {
  for (const old of catalog.typedForms(id).slice(0, -FORMS_KEPT_MAX))
    await addChecked(catalog, {
      kind: 'deletion',
      id: runtime.newId(),
      at: runtime.wallClock(),
      target: old.id,
    });
}
