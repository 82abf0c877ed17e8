// Adds people to the list and to groups. Everything is checked before anything is written.
import { randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import { UserError } from '../../../errors.ts';
import { PEOPLE_MAX, type Enrolled } from '../../contract/people-calls.ts';
import type { ClusterServices } from '../../server/services.ts';
import { directoryOf, peopleKeys, type Credential, type Directory } from './directory.ts';
import { foldName, requireName } from './names.ts';
import { hashSecret, newCode } from './secrets.ts';

const ONE_PERSONS_GROUPS_MAX = 20;
const WRITES_AT_ONCE = 16;

type Services = Pick<ClusterServices, 'catalog' | 'runtime'>;

export interface Entrant {
  name: string;
  groups: string[];
}

export async function issueCode({ runtime }: Services): Promise<{ code: string; credential: Credential }> {
  const [code, at] = [newCode(), runtime.wallClock()];
  return { code, credential: { id: runtime.newId(), at, hash: await hashSecret('code', code) } };
}

function nameClash(name: string): UserError {
  const message = `A person and a group cannot both be called "${name}". Choose another name for one of them.`;
  return new UserError('person-or-group', message, { name });
}

/** With their names as they are to be stored, and only the groups that they are not yet in. */
function checked(directory: Directory, entrants: Entrant[]): Entrant[] {
  const names = new Set<string>();
  const spellings = new Map(directory.groups().map(({ id, name }) => [id, name]));
  const wanted = entrants.map((entrant) => {
    const name = requireName(entrant.name);
    if (names.has(foldName(name))) {
      const message = `"${name}" is given twice. If they are two people, give them different names.`;
      throw new UserError('name-twice', message, { name });
    }
    names.add(foldName(name));
    const present = directory.personNamed(name)?.groups ?? [];
    for (const group of entrant.groups)
      if (!spellings.has(foldName(group))) spellings.set(foldName(group), requireName(group));
    const joined = [...new Set(entrant.groups.map(foldName))].filter((id) => !present.includes(id));
    if (present.length + joined.length > ONE_PERSONS_GROUPS_MAX) {
      const message = `${name} would be in over ${ONE_PERSONS_GROUPS_MAX} groups. Take them out of one with: labreduce people rm NAME --group G`;
      throw new UserError('too-many-groups', message, { name, limit: ONE_PERSONS_GROUPS_MAX });
    }
    return { name, groups: joined.map((id) => spellings.get(id)!) };
  });
  const newcomers = wanted.filter(({ name }) => !directory.personNamed(name));
  for (const { name } of newcomers) if (spellings.has(foldName(name))) throw nameClash(name);
  for (const group of wanted.flatMap(({ groups }) => groups))
    if (directory.personNamed(group)) throw nameClash(group);
  if (directory.people().length + newcomers.length > PEOPLE_MAX) {
    const message = `A room has at most ${PEOPLE_MAX} people. Remove some with: labreduce people rm NAME`;
    throw new UserError('too-many-people', message, { limit: PEOPLE_MAX });
  }
  return wanted;
}

export async function enrol(services: Services, entrants: Entrant[]): Promise<Enrolled> {
  const { catalog } = services;
  const directory = directoryOf(catalog);
  const outcomes = await pLimit(WRITES_AT_ONCE).map(
    checked(directory, entrants),
    async ({ name, groups }) => {
      const known = directory.personNamed(name);
      // Longer than any OS account's id, so that no secret can make an account this person.
      const id = known?.id ?? randomBytes(16).toString('hex');
      const issued = known ? undefined : await issueCode(services);
      if (issued) await catalog.set(peopleKeys.person(id), { name, code: issued.credential });
      for (const group of groups) await catalog.set(peopleKeys.member(id, foldName(group)), group);
      return { name: known?.name ?? name, groups, code: issued?.code };
    },
  );
  return {
    added: outcomes.flatMap(({ code, ...person }) => (code === undefined ? [] : [{ ...person, code }])),
    existing: outcomes.filter(({ code }) => code === undefined).map(({ name }) => name),
  };
}
