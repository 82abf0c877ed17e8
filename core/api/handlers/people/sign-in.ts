import { setTimeout as delay } from 'node:timers/promises';
import type { z } from 'zod';
import { UserError } from '../../../errors.ts';
import {
  PASSPHRASE_LENGTH_MIN,
  type PeopleAnswers,
  type peopleSchemas,
} from '../../contract/people-calls.ts';
import type { Caller } from '../../server/call-group.ts';
import type { ClusterServices } from '../../server/services.ts';
import { refresh } from '../data/lookup.ts';
import { directoryOf, peopleKeys, type ListedPerson } from './directory.ts';
import { foldName } from './names.ts';
import { hashSecret, matches } from './secrets.ts';
import type { Sessions } from './sessions.ts';
import type { Tries } from './tries.ts';

type Services = Pick<ClusterServices, 'catalog' | 'runtime'>;

const wrongPassphrase = (): UserError =>
  new UserError(
    'wrong-passphrase',
    'The name, or its passphrase or code, is wrong. A code works once. An admin can make a new one with: labreduce people reset NAME',
  );

/** Whose passphrase or unused code this is. Both sides of a split may have given out the name. */
async function findPerson(
  { catalog }: Services,
  name: string,
  secret: string,
): Promise<ListedPerson | undefined> {
  const called = directoryOf(catalog)
    .people()
    .filter((person) => [person.name, person.givenName].some((each) => foldName(each) === name));
  for (const person of called.length > 0 ? called : [undefined]) {
    const found = await Promise.all([
      matches('passphrase', secret, person?.passphrase?.hash),
      matches('code', secret, person?.passphrase ? undefined : person?.code.hash),
    ]);
    if (found.includes(true)) return person;
  }
  return undefined;
}

/** Resolves with the passphrase's id. */
async function choosePassphrase(
  { catalog, runtime }: Services,
  { id: personId, code }: ListedPerson,
  passphrase: string | undefined,
): Promise<string> {
  if (passphrase === undefined)
    throw new UserError('new-passphrase-needed', 'That code is right. Now choose a passphrase.');
  if (passphrase.trim().length < PASSPHRASE_LENGTH_MIN) {
    const message = `A passphrase has at least ${PASSPHRASE_LENGTH_MIN} characters. Your code still works, so try again.`;
    throw new UserError('short-passphrase', message, {
      lengthMin: PASSPHRASE_LENGTH_MIN,
      field: 'newPassphrase',
    });
  }
  const [id, hash] = [runtime.newId(), await hashSecret('passphrase', passphrase)];
  if (directoryOf(catalog).person(personId)?.passphrase) throw wrongPassphrase();
  await catalog.set(peopleKeys.passphrase(code.id, id), { id, at: runtime.wallClock(), hash });
  return id;
}

export async function signIn(
  services: Services,
  { sessions, tries }: { sessions: Sessions; tries: Tries },
  input: z.output<typeof peopleSchemas.login>,
  caller: Caller,
): Promise<PeopleAnswers['login']> {
  const name = foldName(input.name);
  await delay(tries.book(name, performance.now()), null, { signal: caller.signal });
  await refresh(services.catalog, caller.signal);
  const person = await findPerson(services, name, input.code ?? input.passphrase ?? '');
  if (!person) throw wrongPassphrase();
  tries.wasRight(name);
  const passphrase = person.passphrase?.id ?? (await choosePassphrase(services, person, input.newPassphrase));
  // A reset, or another use of the code, may have come while this one was being checked.
  if (directoryOf(services.catalog).person(person.id)?.passphrase?.id !== passphrase) throw wrongPassphrase();
  await sessions.close(caller);
  return { session: await sessions.open(person.id, passphrase, input.window), name: person.name };
}
