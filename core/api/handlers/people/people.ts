// The calls for signing in and for the admin's list of people.
import pLimit from 'p-limit';
import { UserError } from '../../../errors.ts';
import { VERSION } from '../../../installed.ts';
import { bytesIn } from '../../../storage/catalog/catalog-index.ts';
import type { Catalog } from '../../../storage/types.ts';
import type { Session } from '../../contract/calls.ts';
import { peopleSchemas, type PeopleAnswers } from '../../contract/people-calls.ts';
import { callGroup, type Caller, type CallGroup } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { refresh } from '../data/lookup.ts';
import { textOfClassList } from './class-file.ts';
import { readClassList } from './class-list.ts';
import { directoryOf, peopleKeys, type Directory, type Group, type ListedPerson } from './directory.ts';
import { enrol, issueCode } from './enrol.ts';
import { useOf } from './quota.ts';
import type { Sessions } from './sessions.ts';
import { signIn } from './sign-in.ts';
import { Tries } from './tries.ts';

const groupNames = (directory: Directory, ids: string[]): string[] =>
  ids.flatMap((id) => directory.group(id)?.name ?? []);

export function describeSession(catalog: Catalog, caller: Caller, needsCluster: boolean): Session {
  const { person, admin, signedIn = null } = caller;
  const directory = directoryOf(catalog);
  const [groups, hasPeople] = [groupNames(directory, caller.groups), directory.people().length > 0];
  return {
    version: VERSION,
    person,
    admin,
    signedIn,
    groups,
    hasPeople,
    needsCluster,
    ...useOf(catalog, caller),
  };
}

function requirePerson(directory: Directory, name: string): ListedPerson {
  const person = directory.personNamed(name);
  if (person) return person;
  throw new UserError(
    'not-on-the-list',
    `Nobody is called "${name}". See who is with: labreduce people list`,
    { name },
  );
}

function requireGroup(directory: Directory, name: string): Group {
  const group = directory.group(name);
  if (group) return group;
  throw new UserError(
    'no-such-group',
    `No group is called "${name}". See the groups with: labreduce people list`,
    { name },
  );
}

function quotaKey(directory: Directory, name: string | undefined, group: string | undefined): string {
  if (name !== undefined) return peopleKeys.quota('person', requirePerson(directory, name).id);
  return group === undefined
    ? peopleKeys.quota('all')
    : peopleKeys.quota('group', requireGroup(directory, group).id);
}

export function peopleCalls(services: NodeServices, sessions: Sessions): CallGroup {
  const { catalog } = services;
  const tries = new Tries();
  const oneAtATime = pLimit(1);
  /** One at a time, so that a list which is sent twice adds nobody twice. */
  function withList<Answer>(
    caller: Caller,
    action: (directory: Directory) => Answer | Promise<Answer>,
  ): Promise<Answer> {
    return oneAtATime(async () => {
      await refresh(catalog, caller.signal);
      return action(directoryOf(catalog));
    });
  }
  const listOf = (group: string | undefined): string[] => (group === undefined ? [] : [group]);

  return callGroup<typeof peopleSchemas, PeopleAnswers>(peopleSchemas, {
    login: (input, caller) => signIn(services, { sessions, tries }, input, caller),
    logout: (_, caller) => sessions.close(caller).then(() => null),
    pagePass: (_, { sessionId }) => (sessionId === undefined ? null : sessions.passFor(sessionId)),
    keepSignedIn: () => null,
    people: (_, caller) =>
      withList(caller, (directory) =>
        directory.people().map(({ id, name, groups, passphrase }) => ({
          id,
          name,
          groups: groupNames(directory, groups),
          hasPassphrase: passphrase !== undefined,
          usedBytes: bytesIn(catalog.storedBy(id)),
          quotaBytes: directory.quotaOf(id),
        })),
      ),
    addPeople: ({ names, group }, caller) =>
      withList(caller, () =>
        enrol(
          services,
          names.map((name) => ({ name, groups: listOf(group) })),
        ),
      ),
    importPeople: ({ fileName, base64, group, column, encoding, sheet }, caller) =>
      withList(caller, async () => {
        const file = { name: fileName, bytes: Buffer.from(base64, 'base64') };
        const text = await textOfClassList(services, file, { encoding, sheet }, caller.signal);
        const { entrants, ...columns } = readClassList(fileName, text, column);
        const grouped = entrants.map(({ name, groups }) => ({ name, groups: [...groups, ...listOf(group)] }));
        return { ...(await enrol(services, grouped)), ...columns };
      }),
    resetPerson: (input, caller) =>
      withList(caller, async (directory) => {
        const { id, name } = requirePerson(directory, input.name);
        const { code, credential } = await issueCode(services);
        await catalog.set(peopleKeys.code(id), credential);
        return { name, code };
      }),
    removePerson: (input, caller) =>
      withList(caller, async (directory) => {
        const { id, name } = requirePerson(directory, input.name);
        if (input.group === undefined) await catalog.set(peopleKeys.removed(id), true);
        else await catalog.set(peopleKeys.member(id, requireGroup(directory, input.group).id), null);
        const left = catalog.storedBy(id).filter((dataset) => dataset.name !== null);
        return { name, datasets: left.length, bytes: bytesIn(left) };
      }),
    setQuota: ({ name, group, quota }, caller) =>
      withList(caller, async (directory) => {
        await catalog.set(quotaKey(directory, name, group), quota === 'default' ? null : quota);
        return null;
      }),
  });
}
