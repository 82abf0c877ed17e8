import { randomBytes } from 'node:crypto';
import { globSync, readFileSync, statSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Connection } from '../../../core/api/client/connection.ts';
import type { PeopleAnswers } from '../../../core/api/contract/people-calls.ts';
import { readAddress } from '../../../main/address.ts';
import { Room, type Pc } from '../../support/nodes.ts';

const PASSPHRASE = 'correct horse';
const room = new Room();
let [first, second] = [] as unknown as [Pc, Pc];

beforeAll(async () => {
  [first, second] = (await room.cluster(2)) as [Pc, Pc];
});
afterAll(() => room[Symbol.asyncDispose]());

/** Commands in an account with a home of its own. It can read the admin token. */
const accountAt = (pc: Pc) => (args: string[], input?: string) =>
  pc.spawn(args, { input, env: { HOME: room.path('account'), XDG_DATA_HOME: room.path('account/data') } })
    .ended;

function connect(pc: Pc, session?: string): Connection {
  const { port, token } = readAddress(pc.home)!;
  return new Connection(port, { token, userName: 'student', secret: 'shared', session });
}

async function signIn(pc: Pc, input: object): Promise<Connection> {
  using node = connect(pc);
  return connect(pc, (await node.post<PeopleAnswers['login']>('login', input)).session);
}

async function enrol(name: string, quota?: number): Promise<Connection> {
  using admin = await first.connect();
  const { added } = await admin.post<PeopleAnswers['addPeople']>('addPeople', { names: [name] });
  if (quota) await admin.post('setQuota', { name, quota });
  return await signIn(first, { name, code: added[0]!.code, newPassphrase: PASSPHRASE });
}

function put(node: Connection, name: string, bytes: number, existing?: string) {
  const options = { name, existing, reading: {}, file: { name: 'a.txt', bytes } };
  const text = randomBytes(bytes)
    .toString('hex')
    .slice(0, bytes)
    .replaceAll(/.(.{19})/g, '\n$1');
  return node.exchange('upload', {
    options,
    body: (async function* () {
      yield Buffer.from(text);
    })(),
  });
}

test('a person from a class list is the same at any PC, until they sign out', async () => {
  const list = room.write(
    'class.csv',
    'Biology 101\n\nNo;First name;Last name;Group\n1;Zoë;Lee;A\n2;Bo;Wu;B\n',
  );
  const printed = await first.cli('people', 'import', list, '--group', 'bio');
  expect(printed).toMatch(/^Zoë Lee\t[\w-]{14}\nBo Wu\t[\w-]{14}\n$/);
  expect(await second.cli('people', 'import', list)).toBe('');
  const code = printed.split(/[\t\n]/)[1]!;
  const [here, there] = [accountAt(first), accountAt(second)];
  expect((await here(['login', 'ZOE\u0308 lee'], `${code.toLowerCase()}\r\n${PASSPHRASE}\r\n`)).code).toBe(0);
  expect((await here(['put', list, '--as', 'mine'])).code).toBe(0);
  expect((await here(['invite'])).code).toBe(1);
  expect((await there(['login', 'Zoë Lee'], `${code}\nanother one\n`)).stderr).toContain('is wrong');
  expect((await there(['login', 'Zoë Lee'], `${PASSPHRASE}\n`)).code).toBe(0);
  expect((await there(['whoami'])).stdout).toMatch(/^Zoë Lee\nSigned in\nGroups: A, bio\nStores [1-9]/);

  const files = () => globSync(room.path('account/**/session-*'));
  expect(files().map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);
  const secrets = files().map((path) => readFileSync(path, 'utf8'));
  await there(['logout']);
  await first.cli('people', 'reset', 'zoë lee');
  expect((await here(['ls'])).stderr).toContain('Your session has ended');
  await here(['logout']);
  expect(files()).toEqual([]);
  for (const secret of secrets) {
    using stale = connect(second, secret);
    await expect(stale.call('datasets', {})).rejects.toMatchObject({ code: 'session-ended' });
  }
});

test("after a logout with the node off, a page's address is dead when the node is back", async () => {
  const code = (await first.cli('people', 'add', 'Eve')).trim().split('\t')[1];
  const there = accountAt(second);
  const pageOf = async () => new URL((await there(['ui', '--no-open'])).stdout).hash.split('.').at(-1);
  expect((await there(['login', 'Eve'], `${code}\n${PASSPHRASE}\n`)).code).toBe(0);
  const pass = await pageOf();
  using page = connect(second, pass);
  expect((await page.call('session', {})).person.name).toBe('Eve');

  await second.stop('SIGTERM');
  expect((await there(['logout'])).stderr).toContain('The node is off');
  await second.start();
  for (const remembered of [pass, pass!.slice(0, 64)]) {
    using stale = connect(second, remembered);
    await expect(stale.call('session', {})).rejects.toMatchObject({ code: 'session-ended' });
  }
});

test('removal ends open streams and keeps the data, and the name then makes a new person', async () => {
  using ann = await enrol('ann');
  await put(ann, 'notes', 1000);
  const draft = {
    id: crypto.randomUUID(),
    writer: crypto.randomUUID(),
    base: 0,
    name: 'd',
    kind: 'k',
    spare: false,
    text: 't',
  };
  await ann.post('saveDraft', draft);
  using account = connect(first);
  expect(await account.post('drafts', {})).toEqual([]);
  const events = ann.lines('events', {});
  await events.next();
  const rest = Array.fromAsync(events).catch((error: unknown) => error);
  expect((await second.attempt('people', 'rm', 'ANN')).stderr).toContain('Nothing was deleted');
  expect(await rest).toMatchObject({ code: 'session-ended' });
  using next = await enrol('ann');
  expect([await next.call('datasets', {}), await next.post('drafts', {})]).toEqual([[], []]);
  using admin = await first.connect();
  expect((await admin.call('datasets', {})).map(({ owner }) => owner.name)).toContain('ann (removed)');
  expect(JSON.stringify(await admin.post('people', {}))).not.toContain('scrypt');
});

test('a quota holds for uploads at once, for new jobs and for results', async () => {
  using cy = await enrol('cy', 100_000);
  using elsewhere = await signIn(second, { name: 'cy', passphrase: PASSPHRASE });
  await put(cy, 'small', 1000);
  await Promise.allSettled([put(cy, 'a', 60_000), put(cy, 'b', 60_000), put(elsewhere, 'c', 60_000)]);
  const kept = await cy.call('datasets', {});
  expect(kept.length).toBeLessThanOrEqual(2);
  await expect(put(cy, 'large', 200_000)).rejects.toThrow(/does not fit in your quota[^]*small/);

  const text =
    'export function map(line, emit) { for (let i = 0; i < 1000; i++) emit(line + i, Math.sin(i)); }';
  const program = await cy.call('compile', { sources: [{ name: 'grow.js', text }] });
  const job = { program, inputs: [{ name: '', dataset: 'small' }], options: {} };
  const { id } = await cy.call('submit', job);
  await Array.fromAsync(cy.lines('follow', { options: { id } }));
  expect(await cy.call('job', { id })).toMatchObject({
    result: null,
    failure: { code: 'result-over-quota' },
  });

  await first.cli('people', 'quota', 'cy', '1KB');
  await expect(cy.call('submit', job)).rejects.toMatchObject({ code: 'quota-full' });
  await first.cli('people', 'quota', 'cy', 'none');
  await put(cy, 'large', 200_000);
});

test('appends count against a quota, and a replacement counts in place of what it replaces', async () => {
  using flo = await enrol('flo', 100_000);
  const used = async () => (await flo.call('session', {})).usedBytes;
  await put(flo, 'log', 40_000, 'append');
  await put(flo, 'log', 40_000, 'append');
  await expect(put(flo, 'log', 40_000, 'append')).rejects.toMatchObject({ code: 'quota-full' });
  expect(await used()).toBe(80_000);
  await put(flo, 'log', 90_000, 'replace');
  expect(await used()).toBe(90_000);
});

test('a session outlasts its node, and signing in needs no other PC', async () => {
  using before = await enrol('di');
  await Promise.all([first.stop(), second.stop()]);
  await first.start();
  using after = connect(first, before.session);
  using again = await signIn(first, { name: 'di', passphrase: PASSPHRASE });
  for (const node of [after, again]) expect((await node.call('session', {})).person.name).toBe('di');
});
