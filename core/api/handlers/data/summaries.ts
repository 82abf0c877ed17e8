import type { View } from '../../../cluster/types.ts';
import { leftOutOf } from '../../../formats/concatenate.ts';
import type { Chunk } from '../../../formats/types.ts';
import type { Dataset, JobEntry } from '../../../storage/catalog/entries.ts';
import { defaultResultName } from '../../../storage/catalog/catalog-index.ts';
import { drainKey, pauseKey } from '../../../storage/catalog/setting-keys.ts';
import type { Catalog } from '../../../storage/types.ts';
import { placeOf } from '../room/arrangement.ts';
import type { CallInput, ClusterSummary, DatasetSummary, JobSummary } from '../../contract/calls.ts';
import { witnessedCodeChange } from '../room/code-change.ts';
import type { ClusterServices } from '../../server/services.ts';
import { withTypingSkips } from '../jobs/skips.ts';
import { jobOptionsSchema } from '../../../job/types.ts';
import type { Caller } from '../../server/call-group.ts';
import { sharedWith } from '../access/sharing.ts';
import { canManage, canReadDataset, canReadJob, isSameOwner, type Viewer } from '../access/visibility.ts';
import { directoryOf } from '../people/directory.ts';
import { fullNameOf, retriesIn, visibleDatasets } from './lookup.ts';
import { isTable } from '../../../engine/result/results.ts';
import { stagesOf } from '../../../scheduler/submission.ts';

const COLUMNS_NAMED_MAX = 30;
const DEFAULT_OPTIONS = jobOptionsSchema.parse({});

export function summariseCluster(view: View, catalog: Catalog): ClusterSummary {
  const { members, ...roles } = view;
  const pcs = members.map((member) => ({
    ...member,
    draining: catalog.setting(drainKey(member.id)) === true,
    pausedByAdmin: catalog.setting(pauseKey(member.id)) === true,
    place: placeOf(catalog, member.id),
  }));
  return { ...roles, pcs, codeChange: witnessedCodeChange(view, catalog) };
}

export function totals(chunks: Chunk[]): { bytes: number; records: number; chunkCount: number } {
  return {
    bytes: chunks.reduce((sum, chunk) => sum + chunk.bytes, 0),
    records: chunks.reduce((sum, chunk) => sum + chunk.records, 0),
    chunkCount: chunks.length,
  };
}

/** The job whose result this is, while the result has no name of its own. */
function namingJob({ name, job }: Dataset, catalog: Catalog): JobEntry | undefined {
  return job !== undefined && name === defaultResultName(job) ? catalog.job(job) : undefined;
}

/** Such as "wordcount (books)". An input's own inputs are left out, so that a chain of jobs does not lengthen it. */
export function titleOf(dataset: Dataset, catalog: Catalog, viewer: Viewer): string {
  const job = namingJob(dataset, catalog);
  if (!job) return dataset.name ?? dataset.id;
  const [first] = job.inputs;
  const input = first && catalog.dataset(first.cutFrom ?? first.dataset);
  const from = input && canReadDataset(catalog, viewer, input) && (namingJob(input, catalog) ?? input).name;
  return from && !job.name.includes(from) ? `${job.name} (${from})` : job.name;
}

function ownershipOf(
  work: Dataset | JobEntry,
  catalog: Catalog,
  viewer: Viewer,
): Pick<DatasetSummary, 'owner' | 'mine' | 'sharedWith'> {
  return {
    owner: directoryOf(catalog).shown(work.owner),
    mine: isSameOwner(work.owner, viewer.person),
    sharedWith: canManage(viewer, work) ? sharedWith(catalog, work) : null,
  };
}

export function summariseDataset(dataset: Dataset, catalog: Catalog, viewer: Viewer): DatasetSummary {
  const { id, name, at, contents, job } = dataset;
  return {
    id,
    name: name ?? id,
    fullName: fullNameOf(catalog, viewer, dataset),
    title: titleOf(dataset, catalog, viewer),
    ...ownershipOf(dataset, catalog, viewer),
    at,
    reading: contents.reading,
    columns:
      contents.typed?.columns.map((column) => column.name) ??
      contents.columns ??
      contents.table?.columns ??
      null,
    isTable: isTable(contents) || (contents.runs ?? contents.typed) !== undefined,
    files: contents.files,
    ...totals(contents.chunks),
    ...(contents.reading.verbatim && { records: contents.files }),
    ...(contents.runs && { records: contents.runs.succeeded + contents.runs.failed }),
    job: job ?? null,
    ...(job !== undefined && catalog.isForgotten(job) && { isJobForgotten: true }),
    parts: contents.parts?.chunkCounts.length ?? null,
  };
}

export const summariseDatasets = (catalog: Catalog, viewer: Viewer): DatasetSummary[] =>
  newestFirst(visibleDatasets(catalog, viewer)).map((dataset) => summariseDataset(dataset, catalog, viewer));

/** All that the room is told of a job: whose it is, and how far it has come. */
function hiddenJob(job: JobEntry, catalog: Catalog, viewer: Viewer): JobSummary {
  const outcome = catalog.outcome(job.id);
  return {
    id: job.id,
    name: '(private)',
    ...ownershipOf(job, catalog, viewer),
    hidden: true,
    at: job.at,
    state: outcome?.state ?? 'running',
    inputs: [],
    sides: [],
    params: {},
    options: DEFAULT_OPTIONS,
    durationMs: outcome?.durationMs ?? null,
    tally: null,
    failure: null,
    result: null,
  };
}

export function summariseJobs(jobs: JobEntry[], catalog: Catalog, viewer: Viewer): JobSummary[] {
  const summariseInput = ({ name, ...ids }: JobEntry['inputs'][number]): JobSummary['inputs'][number] => {
    const dataset = ids.cutFrom ?? ids.dataset;
    const stored = catalog.dataset(dataset);
    if (!canReadDataset(catalog, viewer, stored))
      return { name, dataset, datasetName: null, title: null, files: 0 };
    // A union is summed up from its members, as making its list of chunks for every job would be slow.
    const members = catalog.membersOf(ids.dataset).flatMap((id) => catalog.dataset(id)?.contents ?? []);
    const originals =
      members.length > 1
        ? members.map((each) => catalog.dataset(each.typedFrom?.dataset ?? '')?.contents ?? each)
        : [stored!.contents];
    const [read] = members;
    // A result that was cut again has no header to doubt.
    const hasHeader = read?.reading.format === 'csv' || read?.typedFrom;
    const { columns, leftOut } =
      hasHeader && !stored?.job ? { columns: read.columns, leftOut: leftOutOf(members) } : {};
    const title = stored?.name ? titleOf(stored, catalog, viewer) : null;
    return {
      name,
      dataset,
      datasetName: stored?.name ? fullNameOf(catalog, viewer, stored) : null,
      title,
      files: originals.reduce((sum, { files }) => sum + files, 0),
      reading: ids.reading,
      ...(columns && { columns: columns.slice(0, COLUMNS_NAMED_MAX), columnCount: columns.length }),
      leftOut,
    };
  };
  const retries = jobs.some(({ traits }) => traits.runs) ? retriesIn(catalog) : undefined;
  return jobs.map((job) => {
    if (!canReadJob(catalog, viewer, job)) return hiddenJob(job, catalog, viewer);
    const { id, name, at, inputs, sides, options, environment, traits, plan, retryOf } = job;
    const outcome = catalog.outcome(id);
    const { succeeded = 0, failed = 0 } = outcome?.result?.runs ?? {};
    return {
      id,
      name,
      ...ownershipOf(job, catalog, viewer),
      hidden: false,
      at,
      state: outcome?.state ?? 'running',
      inputs: inputs.map(summariseInput),
      sides: sides.map(summariseInput),
      params: options.params,
      options,
      environment: environment && {
        ...environment,
        requested: catalog.dataset(environment.dataset)?.contents.environment?.requested ?? [],
      },
      stages: stagesOf(plan)?.map(({ kind, tables, tasks, reads }) => ({ kind, tables, tasks, reads })),
      runs: traits.runs && {
        total: Number(plan!.runs),
        succeeded,
        failed,
        retryOf: retryOf?.job ?? null,
        retriedAs: retries!.get(id)?.id ?? null,
      },
      durationMs: outcome?.durationMs ?? null,
      tally: outcome ? withTypingSkips(outcome.tally, catalog, { inputs }) : null,
      failure: outcome?.failure ?? null,
      result: outcome?.result && !outcome.result.typedFrom && catalog.isKept(outcome.id) ? outcome.id : null,
    };
  });
}

/** Includes all the job's counters. A list of jobs has only the first few. */
export async function summariseJob(
  { catalog, jobs }: Pick<ClusterServices, 'catalog' | 'jobs'>,
  job: JobEntry,
  caller: Caller,
): Promise<JobSummary> {
  const summary = summariseJobs([job], catalog, caller)[0]!;
  if (!summary.tally?.countersLeftOut) return summary;
  const { counters } = (await jobs.detail(job.id, caller.signal)).tally;
  return { ...summary, tally: { ...summary.tally, counters, countersLeftOut: undefined } };
}

/** The newest first. Those that run are not counted against `limit`. */
export function latestJobs(catalog: Catalog, { state, limit = Infinity }: CallInput<'jobs'>): JobEntry[] {
  let ended = 0;
  return newestFirst(catalog.jobs()).filter(({ id }) => {
    const own = catalog.outcome(id)?.state ?? 'running';
    return own === (state ?? own) && (own === 'running' || ended++ < limit);
  });
}

export const newestFirst = <Item extends { at: number }>(items: Item[]): Item[] =>
  items.toSorted((a, b) => b.at - a.at);
