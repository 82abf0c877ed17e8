// People, groups and quotas, as the catalog's settings describe them. This file only reads.
// Each fact has a key of its own, so that the two sides of a split merge without undoing each other.
import * as z from 'zod';
import type { Person } from '../../../storage/catalog/entries.ts';
import type { Catalog } from '../../../storage/types.ts';
import { ACCOUNT_MARK, foldName, isReservedName, REMOVED_MARK } from './names.ts';

const PREFIX = 'people/';

export const isPeopleKey = (key: string): boolean => key.startsWith(PREFIX);

export const peopleKeys = {
  /** Written once: the name and the first code. */
  person: (id: string): string => `${PREFIX}person/${id}`,
  /** Only ever true, so nothing undoes a removal. */
  removed: (id: string): string => `${PREFIX}removed/${id}`,
  /** The code of the latest reset. */
  code: (id: string): string => `${PREFIX}code/${id}`,
  /** Counts only while the code that it was chosen with is the person's latest, so nothing undoes a reset. */
  passphrase: (codeId: string, id: string): string => `${PREFIX}passphrase/${codeId}/${id}`,
  /** The group's name as it was written, or null once the person has left it. */
  member: (id: string, groupId: string): string => `${PREFIX}member/${id}/${groupId}`,
  /** Bytes, `none`, or null to follow the wider setting. */
  quota: (scope: 'person' | 'group' | 'all', id = ''): string => `${PREFIX}quota/${scope}/${id}`,
};

const credentialSchema = z.object({ id: z.string(), at: z.number(), hash: z.string() });
/** A one-time code or a passphrase, of which only a slow salted hash is kept. */
export type Credential = z.infer<typeof credentialSchema>;

const personSchema = z.object({ name: z.string(), code: credentialSchema });
const quotaSchema = z.union([z.number(), z.literal('none')]);

/** Somebody on the admin's list, who can sign in. */
export interface ListedPerson {
  /** `Person.id` of all that they store. */
  id: string;
  /** Unique. It is `givenName`, unless both sides of a split added that name: the later one then gets a number. */
  name: string;
  givenName: string;
  /** Ids of groups. */
  groups: string[];
  code: Credential;
  /** Undefined until the code is used. */
  passphrase: Credential | undefined;
}

/** A group exists while it has a member. */
export interface Group {
  /** Its folded name. */
  id: string;
  name: string;
  /** Ids of people. */
  members: string[];
}

const byAge = (a: Credential, b: Credential): number => a.at - b.at || (a.id < b.id ? -1 : 1);

export class Directory {
  readonly #settings: ReadonlyMap<string, unknown>;
  readonly #byId = new Map<string, ListedPerson>();
  readonly #byName = new Map<string, ListedPerson>();
  readonly #groups = new Map<string, Group>();

  constructor(settings: ReadonlyMap<string, unknown>) {
    this.#settings = settings;
    const passphrases = Map.groupBy(this.#read('passphrase', credentialSchema), ([[codeId]]) => codeId!);
    const added = this.#read('person', personSchema).sort(([, a], [, b]) => byAge(a.code, b.code));
    for (const [[id = ''], { name, code: first }] of added) {
      if (settings.has(peopleKeys.removed(id))) continue;
      const code = credentialSchema.safeParse(settings.get(peopleKeys.code(id))).data ?? first;
      // If the code was used on both sides of a split, the first use counts.
      const [passphrase] = (passphrases.get(code.id) ?? []).map(([, chosen]) => chosen).sort(byAge);
      this.#byId.set(id, { id, name, givenName: name, groups: [], code, passphrase });
    }
    this.#nameEverybody();
    const memberships = this.#read('member', z.string()).sort(([, a], [, b]) => (a < b ? -1 : 1));
    for (const [[personId = '', id = ''], name] of memberships) {
      const person = this.#byId.get(personId);
      if (!person) continue;
      if (!this.#groups.has(id)) this.#groups.set(id, { id, name, members: [] });
      this.#groups.get(id)!.members.push(personId);
      person.groups.push(id);
    }
  }

  /** The settings of one kind that this version can read, each with the rest of its key. */
  #read<Value>(kind: string, schema: z.ZodType<Value>): [string[], Value][] {
    return [...this.#settings].flatMap(([key, value]): [string[], Value][] => {
      const [, found, ...rest] = key.split('/');
      const parsed = found === kind ? schema.safeParse(value) : undefined;
      return parsed?.success ? [[rest, parsed.data]] : [];
    });
  }

  #nameEverybody(): void {
    const later: ListedPerson[] = [];
    for (const person of this.#byId.values()) {
      if (this.#byName.has(foldName(person.name))) later.push(person);
      else this.#byName.set(foldName(person.name), person);
    }
    for (const person of later) {
      for (let number = 2; this.#byName.has(foldName(person.name)); number++)
        person.name = `${person.givenName} (${number})`;
      this.#byName.set(foldName(person.name), person);
    }
  }

  /** In the order in which they were added. Those who were removed are in none of these answers. */
  people(): ListedPerson[] {
    return [...this.#byId.values()];
  }

  person(id: string): ListedPerson | undefined {
    return this.#byId.get(id);
  }

  personNamed(name: string): ListedPerson | undefined {
    return this.#byName.get(foldName(name));
  }

  groups(): Group[] {
    return [...this.#groups.values()];
  }

  /** By its name or its id. */
  group(name: string): Group | undefined {
    return this.#groups.get(name) ?? this.#groups.get(foldName(name));
  }

  /** An owner under the name to show and to match, which no OS account can share with a person or a group. */
  shown(owner: Person): Person {
    const listed = this.#byId.get(owner.id);
    if (listed) return { ...owner, name: listed.name };
    if (this.#settings.has(peopleKeys.removed(owner.id)))
      return { ...owner, name: owner.name + REMOVED_MARK };
    const taken = this.personNamed(owner.name) ?? this.group(owner.name);
    return taken || isReservedName(owner.name) ? { ...owner, name: owner.name + ACCOUNT_MARK } : owner;
  }

  /** In bytes, or null for no limit: the person's own, or else the largest of their groups', or else everybody's. */
  quotaOf(personId: string): number | null {
    const set = (key: string): number[] => {
      const quota = quotaSchema.safeParse(this.#settings.get(key)).data;
      return quota === undefined ? [] : [quota === 'none' ? Infinity : quota];
    };
    const narrowestFirst = [
      set(peopleKeys.quota('person', personId)),
      (this.person(personId)?.groups ?? []).flatMap((id) => set(peopleKeys.quota('group', id))),
      set(peopleKeys.quota('all')),
    ];
    const bytes = Math.max(...(narrowestFirst.find((quotas) => quotas.length > 0) ?? [Infinity]));
    return bytes === Infinity ? null : bytes;
  }
}

type Source = Pick<Catalog, 'settings' | 'onEntry'>;
const directories = new WeakMap<Source, Directory | undefined>();

/** The directory as it is now. Every request asks, so it is read again only after a change. */
export function directoryOf(catalog: Source): Directory {
  if (!directories.has(catalog)) {
    catalog.onEntry((entry) => {
      if (entry.kind === 'setting' && isPeopleKey(entry.key)) directories.set(catalog, undefined);
    });
  }
  const directory = directories.get(catalog) ?? new Directory(catalog.settings(PREFIX));
  directories.set(catalog, directory);
  return directory;
}
