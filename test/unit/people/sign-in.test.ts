import { mkdtempDisposable, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Directory, peopleKeys } from '../../../core/api/handlers/people/directory.ts';
import { Sessions } from '../../../core/api/handlers/people/sessions.ts';
import { Tries } from '../../../core/api/handlers/people/tries.ts';

type Setting = [string, unknown];

const credential = (id: string, at = 0) => ({ id, at, hash: '' });
const added = (id: string, name: string, at = 0): Setting => [
  peopleKeys.person(id),
  { name, code: credential(`code-${id}`, at) },
];
const chose = (code: string, id: string, at = 0): Setting => [
  peopleKeys.passphrase(code, id),
  credential(id, at),
];
const inBothOrders = (...settings: Setting[]) =>
  [settings, settings.toReversed()].map((each) => new Directory(new Map(each)));

test('of two uses of a code the first counts, and neither undoes a reset', () => {
  const used = [added('a', 'ann'), chose('code-a', 'late', 2), chose('code-a', 'soon', 1)];
  for (const directory of inBothOrders(...used)) expect(directory.person('a')!.passphrase!.id).toBe('soon');
  for (const directory of inBothOrders(...used, [peopleKeys.code('a'), credential('reset')]))
    expect(directory.person('a')!.passphrase).toBeUndefined();
});

test('a name that both sides of a split gave out stays two people, and no OS account passes for either', () => {
  for (const directory of inBothOrders(added('a', 'ann', 2), added('b', 'Ann', 1))) {
    expect(directory.people().map(({ name }) => name)).toEqual(['Ann', 'ann (2)']);
    expect(directory.shown({ id: 'c', name: 'ANN', pc: '' }).name).toBe('ANN (account)');
  }
});

test("a quota is the person's, or else their groups' largest, or else everybody's", () => {
  const [directory] = inBothOrders(
    ...['a', 'b', 'c'].map((id) => added(id, id)),
    ...['a', 'b'].flatMap((id) => ['g', 'h'].map((group): Setting => [peopleKeys.member(id, group), group])),
    [peopleKeys.quota('all'), 9],
    [peopleKeys.quota('group', 'g'), 2],
    [peopleKeys.quota('group', 'h'), 3],
    [peopleKeys.quota('person', 'a'), 'none'],
  );
  expect(['a', 'b', 'c', 'an account'].map((id) => directory!.quotaOf(id))).toEqual([null, 3, 9, 9]);
});

test('tries at once for one name are spaced out and then refused, but not for long', () => {
  const tries = new Tries();
  expect(Array.from({ length: 7 }, () => tries.book('ann', 0))).toEqual([0, 0, 0, 1000, 3000, 7000, 15_000]);
  expect(() => tries.book('ann', 0)).toThrow('Try again in 30 seconds');
  expect([tries.book('bo', 0), tries.book('ann', 30_000)]).toEqual([0, 0]);
});

test('wrong tries under many names are slowed, and right ones are not', () => {
  const tries = new Tries();
  for (let index = 0; index < 500; index++) {
    expect(tries.book(`right ${index}`, 0)).toBe(0);
    tries.wasRight(`right ${index}`);
  }
  const waits = Array.from({ length: 130 }, (_, index) => tries.book(`wrong ${index}`, 0));
  expect([waits[99], waits[100], waits[129]]).toEqual([0, 500, 15_000]);
  expect(() => tries.book('one more', 0)).toThrow('too many');
  expect(tries.book('ann', 16_000)).toBe(0);
});

test("a window's session ends after disuse, whatever the page asks for by itself", async () => {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'labreduce-test-'));
  const path = join(folder.path, 'sessions.json');
  let minutes = 0;
  const ignore = () => {};
  using sessions = new Sessions(path, {
    catalog: { settings: () => new Map([added('a', 'ann'), chose('code-a', 'p')]), onEntry: () => ignore },
    runtime: { wallClock: () => minutes * 60_000, after: () => ignore, log: console },
  });
  const [window, account] = [await sessions.open('a', 'p', true), await sessions.open('a', 'p', false)];
  expect(await readFile(path, 'utf8')).not.toContain(window);
  const call = (at: number, secret: string, name: string) => {
    minutes = at;
    const request = new AbortController();
    const admin = {
      person: { id: 'x', name: 'root', pc: 'pc' },
      admin: true,
      groups: [],
      signal: request.signal,
    };
    return sessions.resume(secret, name, admin, request);
  };
  call(15, window, 'keepSignedIn');
  expect(call(30, window, 'jobs')).toMatchObject({ admin: false, person: { id: 'a', name: 'ann' } });
  expect(() => call(36, window, 'keepSignedIn')).toThrow('has ended');
  expect(call(36, account, 'jobs').person.id).toBe('a');
  expect(() => call(8 * 24 * 60, account, 'jobs')).toThrow('has ended');
});
