import { UserError } from '../../../errors.ts';
import type { Dataset, JobEntry } from '../../../storage/catalog/entries.ts';
import { defaultResultName } from '../../../storage/catalog/catalog-index.ts';
import { isNameKey } from '../../../storage/catalog/setting-keys.ts';
import type { Catalog } from '../../../storage/types.ts';
import { pendingEntries } from './pending-entries.ts';

const CATCH_UP_MS_MAX = 5000;
const NAME_LENGTH_MAX = 200;

/** Catches up with the master, so that a read sees what another PC just wrote. Carries on if no master answers. */
export async function refresh(catalog: Catalog, signal: AbortSignal): Promise<void> {
  await catalog.catchUp(AbortSignal.any([signal, AbortSignal.timeout(CATCH_UP_MS_MAX)])).catch(() => {});
  signal.throwIfAborted();
}

const answersTo = ({ name, job }: Dataset, wanted: string): boolean =>
  name === wanted || (job !== undefined && defaultResultName(job) === wanted);

function datasetCalled(catalog: Catalog, nameOrId: string): Dataset {
  const matches = catalog
    .datasets()
    .filter(({ contents }) => !contents.environment)
    .filter((dataset) => answersTo(dataset, nameOrId) || dataset.id === nameOrId);
  if (matches.length > 1) {
    const choices = matches.map(({ id, owner }) => `${id} (from ${owner.name})`).join(', ');
    const message = `${matches.length} datasets are called "${nameOrId}". Use one of their ids instead: ${choices}.`;
    throw new UserError('name-ambiguous', message, { name: nameOrId, count: matches.length, choices });
  }
  const unnamed = catalog.dataset(nameOrId);
  const found = matches[0] ?? (unnamed?.name === null && catalog.isKept(unnamed.id) ? unnamed : undefined);
  if (found) return found;
  const message = `There is no dataset called "${nameOrId}". See what is stored with: labreduce ls`;
  throw new UserError('unknown-dataset', message, { name: nameOrId });
}

export async function findDataset(catalog: Catalog, nameOrId: string, signal: AbortSignal): Promise<Dataset> {
  // A known id needs no refresh, but another PC may have given a name to a different dataset.
  if (!catalog.dataset(nameOrId)) await refresh(catalog, signal);
  return datasetCalled(catalog, nameOrId);
}

export async function findJob(catalog: Catalog, id: string, signal: AbortSignal): Promise<JobEntry> {
  if (!catalog.job(id)) await refresh(catalog, signal);
  const job = catalog.job(id);
  if (job) return job;
  throw new UserError(
    'unknown-job-id',
    `There is no job with the id "${id}". List them with: labreduce jobs`,
    { id },
  );
}

/** The job that retries each job, by the earlier one's id. One that ended with no result replaced nothing. */
export function retriesIn(catalog: Catalog): Map<string, JobEntry> {
  const counts = ({ id }: JobEntry): boolean =>
    !catalog.outcome(id) || catalog.outcome(id)!.result !== undefined;
  return new Map(
    catalog.jobs().flatMap((job) => (job.retryOf && counts(job) ? [[job.retryOf.job, job]] : [])),
  );
}

/** Includes the jobs whose entries this PC is still adding. */
export function unfinishedJobs(catalog: Catalog): Omit<JobEntry, 'engine' | 'options'>[] {
  const pending = pendingEntries(catalog).filter((entry) => entry.kind === 'job');
  const jobs = [...catalog.jobs(), ...pending.filter(({ id }) => !catalog.job(id))];
  return jobs.filter(({ id }) => !catalog.outcome(id));
}

/** An input may have been deleted between its lookup and the adding of the job's entry. */
export function requireKept(catalog: Catalog, { id, name }: Dataset): void {
  const isGoing = pendingEntries(catalog).some((entry) => entry.kind === 'deletion' && entry.target === id);
  if (catalog.isKept(id) && !isGoing) return;
  const rest = 'has just been deleted, so the job was not started. Store the input again.';
  if (name === null) throw new UserError('unnamed-input-deleted', `Its input ${rest}`);
  throw new UserError('input-deleted', `"${name}" ${rest}`, { name });
}

export function requireJobName(name: string): void {
  if (name.trim() !== '' && name.length <= NAME_LENGTH_MAX && !/\p{Cc}/u.test(name)) return;
  const message = `A job's name has 1 to ${NAME_LENGTH_MAX} characters, and no line breaks.`;
  throw new UserError('bad-job-name', message, { lengthMax: NAME_LENGTH_MAX, field: 'name' });
}

/** `renamed` is the dataset that is to have the name, if it exists already. */
export function requireFreeName(catalog: Catalog, name: string, renamed?: Dataset): void {
  if (name.trim() === '' || name.length > NAME_LENGTH_MAX || /^@|\p{Cc}/u.test(name)) {
    const message = `A name has 1 to ${NAME_LENGTH_MAX} characters, no line breaks, and no @ in front.`;
    throw new UserError('bad-name', message, { lengthMax: NAME_LENGTH_MAX });
  }
  const isBeingGiven = pendingEntries(catalog).some((entry) =>
    entry.kind === 'setting'
      ? isNameKey(entry.key) && entry.value === name
      : entry.kind === 'dataset' && entry.name === name,
  );
  const others = catalog.datasets().filter(({ id }) => id !== renamed?.id);
  if (isBeingGiven || others.some((other) => answersTo(other, name) || other.id === name)) {
    const message = `A dataset called "${name}" already exists. Choose another name, or delete it first with labreduce rm.`;
    throw new UserError('name-taken', message, { name });
  }
  const claimant = unfinishedJobs(catalog).find(
    (job) => job.resultName === name || defaultResultName(job.id) === name,
  );
  if (claimant) {
    const message = `The job "${claimant.name}" (${claimant.id}) is about to store its result as "${name}". Choose another name.`;
    throw new UserError('name-promised', message, { name, job: claimant.name });
  }
}
