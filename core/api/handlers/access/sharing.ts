// Turns the names that people type into grantees, and gives and takes back read access.
import { UserError } from '../../../errors.ts';
import type { Dataset, Grantee, JobEntry } from '../../../storage/catalog/entries.ts';
import { shareKey } from '../../../storage/catalog/setting-keys.ts';
import { EVERYBODY, revocationsOf, type ShareChange } from '../../../storage/catalog/shares.ts';
import type { Catalog } from '../../../storage/types.ts';
import type { ClusterServices } from '../../server/services.ts';
import { unfinishedJobs } from '../data/lookup.ts';
import { directoryOf } from '../people/directory.ts';
import { foldName, REMOVED_MARK } from '../people/names.ts';
import { isAdmin } from '../../../storage/catalog/admins.ts';
import { groupGranteeId, personGranteeId, sharesIdOf, shareTargetOf } from './visibility.ts';

/** For one dataset. Past it, shares can still be taken back. */
const CHANGES_MAX = 500;

/** An OS account is on no list, so it is known only by what it has stored or run. */
function accountsCalled(catalog: Catalog, name: string): Grantee[] {
  const owners = [...catalog.datasets(), ...catalog.jobs()]
    .map(({ owner }) => directoryOf(catalog).shown(owner))
    .filter((owner) => foldName(owner.name) === foldName(name) && !owner.name.endsWith(REMOVED_MARK));
  const checked = owners.filter((owner) => owner.isNameChecked || isAdmin(owner));
  if (owners.length > 0 && checked.length === 0) {
    const message = `"${name}" is a name that anybody could have taken, so nothing was shared. Ask an administrator to put them on the list: labreduce people add NAME`;
    throw new UserError('grantee-unchecked', message, { name, field: 'share' });
  }
  return [...new Map(checked.map((owner) => [personGranteeId(owner.id), owner.name]))].map(([id, shown]) => ({
    id,
    name: shown,
  }));
}

function granteeCalled(catalog: Catalog, name: string): Grantee {
  if (foldName(name) === EVERYBODY.name) return EVERYBODY;
  const [person, group] = [directoryOf(catalog).personNamed(name), directoryOf(catalog).group(name)];
  const listed = [
    ...(person ? [{ id: personGranteeId(person.id), name: person.name }] : []),
    ...(group ? [{ id: groupGranteeId(group.id), name: group.name }] : []),
  ];
  const [found, second] = listed.length > 0 ? listed : accountsCalled(catalog, name);
  if (second) {
    const message = `"${name}" could mean more than one person or group. Ask an administrator for a name of their own: labreduce people add NAME`;
    throw new UserError('grantee-ambiguous', message, { name, field: 'share' });
  }
  if (found) return found;
  const message = `There is no person or group called "${name}". Give a name from the class list, or "everyone".`;
  throw new UserError('unknown-grantee', message, { name, field: 'share' });
}

export function granteesCalled(catalog: Catalog, names: string[] = []): Grantee[] {
  const grantees = names.map((name) => granteeCalled(catalog, name));
  return [...new Map(grantees.map((grantee) => [grantee.id, grantee])).values()];
}

/** Each under the name that it has now. */
function currentGrantees(catalog: Catalog, work: Dataset | JobEntry): Grantee[] {
  return catalog.grantees(shareTargetOf(catalog, work).id).map(({ id, name }) => {
    const personId = id.slice(personGranteeId('').length);
    if (id !== personGranteeId(personId)) return { id, name };
    return { id, name: directoryOf(catalog).shown({ id: personId, name, pc: '' }).name };
  });
}

export const sharedWith = (catalog: Catalog, work: Dataset | JobEntry): string[] =>
  currentGrantees(catalog, work)
    .map(({ name }) => name)
    .sort();

function targetOf(catalog: Catalog, id: string): Dataset | JobEntry {
  const work = catalog.job(id) ?? catalog.dataset(id)!;
  if (work.name !== null) return shareTargetOf(catalog, work);
  throw new UserError('not-nameable', 'This input was stored for one job only. Store it again with a name.');
}

async function record(
  { catalog, runtime }: ClusterServices,
  target: Dataset | JobEntry,
  changes: ShareChange[],
): Promise<string[]> {
  await Promise.all(
    changes.map((change) => catalog.set(shareKey(sharesIdOf(target), runtime.newId()), change)),
  );
  return sharedWith(catalog, target);
}

/** `work` is a dataset's id or a job's. Resolves with all whom it is then shared with. */
export async function share(services: ClusterServices, work: string, names: string[]): Promise<string[]> {
  const { catalog } = services;
  const target = targetOf(catalog, work);
  const earlier = catalog.shareChanges(sharesIdOf(target));
  const standing = new Set(catalog.grantees(target.id).map(({ id }) => id));
  const successors = unfinishedJobs(catalog).filter(({ replaces }) =>
    replaces?.some(
      (id) => catalog.dataset(id) && shareTargetOf(catalog, catalog.dataset(id)!).id === target.id,
    ),
  );
  const versions = [target, ...successors].map(({ id }) => id);
  const grants = granteesCalled(catalog, names)
    .filter(({ id }) => !standing.has(id))
    .map((grant) => ({ grant, after: revocationsOf(grant.id, earlier), versions }));
  if (grants.length > 0 && earlier.size + grants.length > CHANGES_MAX) {
    const message = `A dataset's shares can be changed ${CHANGES_MAX} times. Store it again, and share that with a group.`;
    throw new UserError('too-many-shares', message, { limit: CHANGES_MAX });
  }
  return record(services, target, grants);
}

/** With no names, takes back every share. */
export async function unshare(services: ClusterServices, work: string, names?: string[]): Promise<string[]> {
  const { catalog } = services;
  const target = targetOf(catalog, work);
  const standing = currentGrantees(catalog, target);
  const leaving = names?.flatMap((name) => {
    const found = standing.filter((grantee) => foldName(grantee.name) === foldName(name));
    if (found.length > 0) return found.map(({ id }) => id);
    const { id } = granteeCalled(catalog, name);
    const groups = directoryOf(catalog).personNamed(name)?.groups.map(groupGranteeId) ?? [];
    const wider = standing.find((grantee) => grantee.id === EVERYBODY.id || groups.includes(grantee.id));
    if (!wider) return [id];
    // Saying nothing would let the owner believe that one member of a group has been shut out.
    const message = `"${name}" can read it because it is shared with ${wider.name}. Take that share back, and share it with fewer.`;
    throw new UserError('shared-more-widely', message, { name, wider: wider.name });
  });
  // One that changes nothing here still counts against what the other side of a split has shared.
  const hasRoom = catalog.shareChanges(sharesIdOf(target)).size < CHANGES_MAX;
  const revoked = [...new Set(leaving ?? [null])].filter(
    (id) => hasRoom || standing.some((grantee) => grantee.id === (id ?? grantee.id)),
  );
  return record(
    services,
    target,
    revoked.map((revoke) => ({ revoke })),
  );
}
