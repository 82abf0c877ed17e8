// Finds datasets and jobs as one caller sees them. What they may not read is answered as what does not exist.
import { UserError } from '../../../errors.ts';
import type { Dataset, JobEntry, Person } from '../../../storage/catalog/entries.ts';
import { defaultResultName } from '../../../storage/catalog/catalog-index.ts';
import { isNameKey, nameKey } from '../../../storage/catalog/setting-keys.ts';
import type { Catalog } from '../../../storage/types.ts';
import type { Program } from '../../../job/types.ts';
import { environmentGone, type EnvironmentDataset } from '../../../worker/environments/stored.ts';
import type { Caller } from '../../server/call-group.ts';
import {
  canListPackages,
  canReadDataset,
  canReadJob,
  isSameOwner,
  type Viewer,
} from '../access/visibility.ts';
import { directoryOf } from '../people/directory.ts';
import { foldName } from '../people/names.ts';
import { pendingEntries } from './pending-entries.ts';

const CATCH_UP_MS_MAX = 5000;
const NAME_LENGTH_MAX = 200;
const CHOICES_SHOWN_MAX = 10;

/** Catches up with the master, so that a read sees what another PC just wrote. Carries on if no master answers. */
export async function refresh(catalog: Catalog, signal: AbortSignal): Promise<void> {
  await catalog.catchUp(AbortSignal.any([signal, AbortSignal.timeout(CATCH_UP_MS_MAX)])).catch(() => {});
  signal.throwIfAborted();
}

/** Whether two spellings are one name. */
type SameName = (a: string, b: string) => boolean;
const exactly: SameName = (a, b) => a === b;

const answersTo = ({ name, job }: Dataset, wanted: string, same = exactly): boolean =>
  same(name!, wanted) || (job !== undefined && same(defaultResultName(job), wanted));

/** Those that have a name, environments aside. */
export const visibleDatasets = (catalog: Catalog, viewer: Viewer): Dataset[] =>
  catalog
    .datasets()
    .filter((dataset) => !dataset.contents.environment && canReadDataset(catalog, viewer, dataset));

export function fullNameOf(catalog: Catalog, viewer: Viewer, { id, name, owner }: Dataset): string {
  if (name === null) return id;
  return isSameOwner(owner, viewer.person) ? name : `${directoryOf(catalog).shown(owner).name}/${name}`;
}

/** A dataset, and the name that found it, in the letter case that it is stored in. */
export interface Match {
  dataset: Dataset;
  name: string;
}

/** The viewer's own of that name, or else all that they can see under it, as `NAME` or as `PERSON/NAME`. */
export function datasetsMeant(catalog: Catalog, wanted: string, viewer: Viewer, same = exactly): Match[] {
  const spelling = ({ name, job }: Dataset, given: string): string =>
    same(name!, given) ? name! : defaultResultName(job!);
  const matches = visibleDatasets(catalog, viewer).flatMap((dataset) => {
    if (answersTo(dataset, wanted, same))
      return [{ dataset, name: spelling(dataset, wanted), isOwn: isSameOwner(dataset.owner, viewer.person) }];
    // A person's name may have slashes, and so may a dataset's.
    for (let slash = wanted.indexOf('/'); slash > 0; slash = wanted.indexOf('/', slash + 1)) {
      const person = wanted.slice(0, slash);
      if (
        answersTo(dataset, wanted.slice(slash + 1), same) &&
        foldName(person) === foldName(directoryOf(catalog).shown(dataset.owner).name)
      )
        return [{ dataset, name: `${person}/${spelling(dataset, wanted.slice(slash + 1))}`, isOwn: false }];
    }
    return [];
  });
  const own = matches.filter(({ isOwn }) => isOwn);
  return own.length > 0 ? own : matches;
}

/** What to type for each. */
export function choicesAmong(catalog: Catalog, viewer: Viewer, matches: Match[]): string {
  const choices = matches.slice(0, CHOICES_SHOWN_MAX).map(({ dataset }) => {
    const name = fullNameOf(catalog, viewer, dataset);
    if (datasetsMeant(catalog, name, viewer).length === 1) return `@${name}`;
    return `@${dataset.id} (from ${directoryOf(catalog).shown(dataset.owner).name})`;
  });
  return choices.join(', ') + (matches.length > choices.length ? ' and more' : '');
}

export function datasetCalled(catalog: Catalog, nameOrId: string, viewer: Viewer): Dataset {
  // An id goes first, so that nobody can stand in for a dataset by naming theirs after it.
  const byId = catalog.current(nameOrId);
  if (byId && canReadDataset(catalog, viewer, byId) && !byId.contents.environment) return byId;
  const matches = datasetsMeant(catalog, nameOrId, viewer);
  if (matches.length > 1) {
    const choices = choicesAmong(catalog, viewer, matches);
    const message = `${matches.length} datasets are called "${nameOrId}". Use one of these instead: ${choices}.`;
    throw new UserError('name-ambiguous', message, { name: nameOrId, count: matches.length, choices });
  }
  if (matches[0]) return matches[0].dataset;
  const message = `There is no dataset called "${nameOrId}". See what is yours or shared with you: labreduce ls`;
  throw new UserError('unknown-dataset', message, { name: nameOrId });
}

/** Also takes an environment's id, and a job's, whose code and log are shared even while it has no result. */
export function shareableCalled(catalog: Catalog, nameOrId: string, viewer: Viewer): Dataset | JobEntry {
  const job = catalog.job(nameOrId);
  if (job && canReadJob(catalog, viewer, job)) return job;
  const stored = catalog.dataset(nameOrId);
  if (stored && isEnvironment(stored) && canReadDataset(catalog, viewer, stored)) return stored;
  return datasetCalled(catalog, nameOrId, viewer);
}

export async function findDataset(catalog: Catalog, nameOrId: string, caller: Caller): Promise<Dataset> {
  // A known id needs no refresh, but another PC may have given a name to a different dataset, or shared one.
  if (!canReadDataset(catalog, caller, catalog.dataset(nameOrId))) await refresh(catalog, caller.signal);
  return datasetCalled(catalog, nameOrId, caller);
}

export function jobWithId(catalog: Catalog, id: string, viewer: Viewer): JobEntry {
  const job = catalog.job(id);
  if (job && canReadJob(catalog, viewer, job)) return job;
  const message = `There is no job with the id "${id}" that is yours or shared with you. List them with: labreduce jobs`;
  throw new UserError('unknown-job-id', message, { id });
}

export async function findJob(catalog: Catalog, id: string, caller: Caller): Promise<JobEntry> {
  if (!canReadJob(catalog, caller, catalog.job(id))) await refresh(catalog, caller.signal);
  return jobWithId(catalog, id, caller);
}

export const isEnvironment = (dataset: Dataset): dataset is EnvironmentDataset =>
  dataset.contents.environment !== undefined;

/** Also finds one that is deleted. */
export function environmentWithId(catalog: Catalog, id: string, viewer: Viewer): EnvironmentDataset {
  const dataset = catalog.dataset(id);
  if (dataset && isEnvironment(dataset) && canListPackages(catalog, viewer, dataset)) return dataset;
  const message = `There is no environment with the id "${id}". List them with: labreduce env list`;
  throw new UserError('unknown-environment', message, { id });
}

/** A program names its environments by id, which anybody could write into one. */
export function requireEnvironments(catalog: Catalog, program: Program, viewer: Viewer): void {
  for (const named of [program.environment, program.standIn])
    if (named && !canReadDataset(catalog, viewer, catalog.dataset(named.dataset))) throw environmentGone();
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
  const jobs = [...catalog.runningJobs(), ...pending.filter(({ id }) => !catalog.job(id))];
  return jobs.filter(({ id }) => !catalog.hasEnded(id));
}

/** An input may have been deleted between its lookup and the adding of the job's entry. */
export function requireKept(catalog: Catalog, { id, name }: Dataset): void {
  const isGoing = pendingEntries(catalog).some((entry) =>
    entry.kind === 'deletion'
      ? entry.target === id
      : entry.kind === 'dataset' && entry.replaces?.includes(id),
  );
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

/** Only `owner`'s names count. `renamed` is the dataset that is to have the name, if it exists already. */
export function requireFreeName(catalog: Catalog, name: string, owner: Person, renamed?: Dataset): void {
  if (name.trim() === '' || name.length > NAME_LENGTH_MAX || /^@|\p{Cc}/u.test(name)) {
    const message = `A name has 1 to ${NAME_LENGTH_MAX} characters, no line breaks, and no @ in front.`;
    throw new UserError('bad-name', message, { lengthMax: NAME_LENGTH_MAX });
  }
  const isOwn = (work?: { owner: Person }): boolean => !!work && isSameOwner(work.owner, owner);
  const isBeingGiven = pendingEntries(catalog).some((entry) =>
    entry.kind === 'setting'
      ? isNameKey(entry.key) &&
        entry.value === name &&
        isOwn(catalog.dataset(entry.key.slice(nameKey('').length)))
      : entry.kind === 'dataset' && entry.name === name && isOwn(entry),
  );
  const others = catalog.datasets().filter((other) => other.id !== renamed?.id && isOwn(other));
  if (isBeingGiven || others.some((other) => answersTo(other, name) || other.id === name)) {
    const message = `A dataset called "${name}" already exists. Choose another name, or delete it first with labreduce rm.`;
    throw new UserError('name-taken', message, { name });
  }
  const claimant = unfinishedJobs(catalog).find(
    (job) => isOwn(job) && (job.resultName === name || defaultResultName(job.id) === name),
  );
  if (claimant) throw namePromised(name, claimant);
}

function namePromised(name: string, job: Pick<JobEntry, 'id' | 'name'>): UserError {
  const message = `The job "${job.name}" (${job.id}) is about to store its result as "${name}". Choose another name, or wait for it to end.`;
  return new UserError('name-promised', message, { name, job: job.name });
}

/** A new name would not save a dataset from the job that is to replace it. */
export function requireUnreplaced(catalog: Catalog, { id, name }: Dataset): void {
  const job = unfinishedJobs(catalog).find(({ replaces }) => replaces?.includes(id));
  if (job) throw namePromised(name!, job);
}
