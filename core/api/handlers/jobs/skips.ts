// A query's bad records are left out when its tables are typed, by other jobs. They are listed as the query's own.
import type { TaskStats } from '../../../job/types.ts';
import type { JobDetail } from '../../../scheduler/types.ts';
import type { Dataset, JobEntry } from '../../../storage/catalog/entries.ts';
import type { Catalog } from '../../../storage/types.ts';
import type { ClusterServices } from '../../server/services.ts';

type Reader = Pick<JobEntry, 'inputs'>;

const formsWithSkips = (catalog: Catalog, { inputs }: Reader): Dataset[] =>
  [...new Set(inputs.flatMap(({ dataset }) => catalog.membersOf(dataset)))]
    .flatMap((id) => catalog.dataset(id) ?? [])
    .filter(({ contents }) => contents.findings?.skipped);

export function withTypingSkips(tally: TaskStats, catalog: Catalog, job: Reader): TaskStats {
  const skipped = formsWithSkips(catalog, job).reduce(
    (sum, { contents }) => sum + contents.findings!.skipped,
    0,
  );
  return skipped > 0 ? { ...tally, skipCount: tally.skipCount + skipped } : tally;
}

export async function detailOf(
  { catalog, jobs }: ClusterServices,
  job: JobEntry,
  signal: AbortSignal,
): Promise<JobDetail> {
  const detail = await jobs.detail(job.id, signal);
  const [form] = formsWithSkips(catalog, job);
  if (!form) return detail;
  const { skipped } = (await jobs.detail(form.job!, signal)).tally;
  return { ...detail, tally: { ...withTypingSkips(detail.tally, catalog, job), skipped } };
}

export async function* skipsOf(
  { catalog, jobs }: ClusterServices,
  job: JobEntry,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  for (const form of formsWithSkips(catalog, job)) yield* jobs.skips(form.job!, signal);
  yield* jobs.skips(job.id, signal);
}
