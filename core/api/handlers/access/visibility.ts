// Who may see and change what. Every decision about privacy is made here, and server/rules.ts applies it to each route.
// The rest of this folder shares datasets, and trims what the room's live activity tells a caller.
import { UserError } from '../../../errors.ts';
import { isAdmin } from '../../../storage/catalog/admins.ts';
import type { Dataset, JobEntry, Person } from '../../../storage/catalog/entries.ts';
import { EVERYBODY } from '../../../storage/catalog/shares.ts';
import type { Catalog } from '../../../storage/types.ts';
import type { Caller } from '../../server/call-group.ts';
import { directoryOf, type Group } from '../people/directory.ts';

export type Viewer = Pick<Caller, 'person' | 'admin' | 'groups'>;

export const personGranteeId = (id: string): string => `person/${id}`;
export const groupGranteeId = (id: string): string => `group/${id}`;

/** The admins of all PCs count as one owner, with one set of names. */
export const isSameOwner = (a: Person, b: Person): boolean => a.id === b.id || (isAdmin(a) && isAdmin(b));

export const canManage = (viewer: Viewer, { owner }: { owner: Person }): boolean =>
  viewer.admin || viewer.person.id === owner.id;

export function requireOwner(
  catalog: Catalog,
  viewer: Viewer,
  work: { owner: Person },
  action: string,
): void {
  if (canManage(viewer, work)) return;
  const owner = directoryOf(catalog).shown(work.owner).name;
  throw new UserError('not-yours', `Only ${owner} or an administrator can ${action}.`, { owner });
}

/** A job and its result are shared as one, and so are the retries that take their place. An append is shared as its dataset is. */
export function shareTargetOf(catalog: Catalog, work: Dataset | JobEntry): Dataset | JobEntry {
  if (work.kind === 'dataset' && work.appendsTo) return catalog.dataset(work.appendsTo.dataset) ?? work;
  let target = work.kind === 'dataset' && work.job !== undefined ? (catalog.job(work.job) ?? work) : work;
  while (target.kind === 'job' && !target.sharesOf && target.retryOf && catalog.job(target.retryOf.job))
    target = catalog.job(target.retryOf.job)!;
  return target;
}

/** Where the changes to a share target's shares are kept. A replacement goes on with those of what it replaced. */
export const sharesIdOf = ({ id, sharesOf }: Dataset | JobEntry): string => sharesOf ?? id;

function isSharedWith(catalog: Catalog, { person, groups }: Viewer, work: Dataset | JobEntry): boolean {
  return catalog
    .grantees(shareTargetOf(catalog, work).id)
    .some(
      ({ id }) =>
        id === EVERYBODY.id ||
        id === personGranteeId(person.id) ||
        groups.some((group) => id === groupGranteeId(group)),
    );
}

/** A typed form, a preview or a recut is readable exactly when the dataset that it was made from is. */
export function canReadDataset(catalog: Catalog, viewer: Viewer, dataset: Dataset | undefined): boolean {
  if (!dataset) return false;
  if (viewer.admin) return true;
  if (dataset.sources)
    return dataset.sources.every((id) => canReadDataset(catalog, viewer, catalog.dataset(id)));
  const original = dataset.contents.typedFrom?.dataset ?? dataset.cutFrom;
  if (original !== undefined) return canReadDataset(catalog, viewer, catalog.dataset(original));
  return canManage(viewer, dataset) || isSharedWith(catalog, viewer, dataset);
}

/** Covers its name, code, parameters, log and report, but not its inputs. */
export function canReadJob(catalog: Catalog, viewer: Viewer, job: JobEntry | undefined): boolean {
  if (!job || catalog.isForgotten(job.id)) return false;
  const typed = job.resultColumns?.typedFrom?.dataset;
  // A job that types a table tells of nothing but that table.
  if (typed !== undefined && !viewer.admin)
    return canManage(viewer, job) && canReadDataset(catalog, viewer, catalog.dataset(typed));
  return canManage(viewer, job) || isSharedWith(catalog, viewer, job);
}

export const canReadChunk = (catalog: Catalog, viewer: Viewer, id: string): boolean =>
  catalog.datasetsHolding(id).some((dataset) => canReadDataset(catalog, viewer, dataset));

/** Whoever may read a job may see which packages it ran on, but not run with them. */
export const canListPackages = (catalog: Catalog, viewer: Viewer, environment: Dataset): boolean =>
  canReadDataset(catalog, viewer, environment) ||
  catalog
    .jobs()
    .some((job) => job.environment?.dataset === environment.id && canReadJob(catalog, viewer, job));

/** An instructor need not be in the class that hands in to them. */
export const canListMembers = (catalog: Catalog, viewer: Viewer, { id, members }: Group): boolean =>
  viewer.admin ||
  viewer.groups.includes(id) ||
  catalog
    .datasets()
    .some((dataset) => members.includes(dataset.owner.id) && canReadDataset(catalog, viewer, dataset));
