// Names, shares and groups, on two PCs.
import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Connection } from '../../../core/api/client/connection.ts';
import { builtinProgram } from '../../../core/job/builtin-programs.ts';
import { compileFile } from '../../../core/job/compile.ts';
import { queryProgram } from '../../../core/job/query-program.ts';
import { put } from '../../../main/client/submit.ts';
import { filesIn } from '../../chaos/chaos.ts';
import { account, ended, watchEvents } from '../../support/callers.ts';
import { Room, until, type Pc } from '../../support/nodes.ts';

const room = new Room();
const open = new DisposableStack();
let here: Pc, there: Pc;
let admin: Connection, teacher: Connection, ada: Connection, bob: Connection;

beforeAll(async () => {
  [here, there] = await room.cluster(2, { args: ['--slots', '1'] });
  admin = open.use(await here.connect());
  const enrol = async (pc: Pc, name: string, group?: string) => {
    const { added } = await admin.post<any>('addPeople', { names: [name], group });
    using shared = account(pc, 'student');
    const { session } = await shared.post<any>('login', {
      name,
      code: added[0].code,
      newPassphrase: 'long enough',
    });
    return open.use(account(pc, 'student', session));
  };
  [teacher, ada, bob] = await Promise.all([
    enrol(here, 'teacher'),
    enrol(there, 'Ada', 'class'),
    enrol(there, 'bob', 'class'),
  ]);
});
afterAll(async () => {
  open.dispose();
  await room[Symbol.asyncDispose]();
});

let files = 0;
const store = (node: Connection, name: string, content: string, share?: string[]) =>
  put(
    node,
    [room.write(`${files++}.${content.includes(',') ? 'csv' : 'txt'}`, content)],
    { name, reading: {}, share },
    {},
  );
const get = (node: Connection, dataset: string) =>
  text(node.stream('download', { options: { dataset } })).catch(({ code }) => code);
const codeOf = (call: Promise<unknown>) =>
  call.then(
    () => 'ok',
    ({ code }) => code,
  );
const run = async (node: Connection, program, dataset?: string, more = {}) =>
  ended(
    node,
    await node.call('submit', {
      program,
      inputs: dataset ? [{ name: '', dataset }] : [],
      options: {},
      ...more,
    }),
  );
const query = async (node: Connection, sql: string) =>
  get(node, (await run(node, queryProgram(sql))).result!);

test('a name is your own, or the only one that you can see, or else you are given the choices', async () => {
  await store(ada, 'hw', 'who,n\nada,1\n', ['teacher']);
  expect(await get(teacher, 'hw')).toBe('who,n\nada,1\n');
  await store(bob, 'hw', 'who,n\nbob,2\n', ['teacher']);
  await expect(teacher.call('dataset', { dataset: 'hw' })).rejects.toThrow('@Ada/hw, @bob/hw');
  await expect(query(teacher, 'from hw')).rejects.toThrow('@Ada/hw, @bob/hw');
  expect(await query(teacher, 'select who from "ada/hw" union all select who from "bob/HW" order by 1')).toBe(
    'who\nada\nbob\n',
  );
  await store(teacher, 'hw', 'own\n');
  expect([await get(teacher, 'hw'), await get(teacher, 'bob/hw'), await get(ada, 'bob/hw')]).toEqual([
    'own\n',
    'who,n\nbob,2\n',
    'unknown-dataset',
  ]);
  expect(await codeOf(store(ada, 'hw', 'again\n'))).toBe('name-taken');
  expect(await teacher.call('dataset', { dataset: 'bob/hw' })).toMatchObject({
    name: 'hw',
    fullName: 'bob/hw',
    mine: false,
    sharedWith: null,
  });
  expect(await bob.call('dataset', { dataset: 'hw' })).toMatchObject({
    fullName: 'hw',
    mine: true,
    sharedWith: ['teacher'],
  });
});

test("a name may have slashes, but never stands in for somebody else's dataset or id", async () => {
  await store(teacher, 'week/1', 'one\n', ['class']);
  expect([await get(ada, 'week/1'), await get(ada, 'teacher/week/1')]).toEqual(['one\n', 'one\n']);
  const { id } = await ada.call('dataset', { dataset: 'week/1' });
  for (const name of ['teacher/week/1', id]) await store(bob, name, 'fake\n', ['everyone']);
  expect([await get(ada, 'teacher/week/1'), await get(ada, id)]).toEqual(['name-ambiguous', 'one\n']);
});

test('the admins of all PCs have one set of names, and read everything', async () => {
  using other = await there.connect();
  await store(admin, 'notes', 'of the admins\n');
  await store(ada, 'notes', 'of ada\n');
  expect(await codeOf(store(other, 'notes', 'again\n'))).toBe('name-taken');
  expect([await get(other, 'notes'), await get(other, 'ada/notes')]).toEqual(['of the admins\n', 'of ada\n']);
});

test("an admin deletes somebody else's dataset only by its whole name", async () => {
  await store(ada, 'thesis', 'of ada\n');
  expect(await codeOf(admin.call('remove', { dataset: 'thesis' }))).toBe('name-of-another');
  await admin.call('remove', { dataset: 'ada/thesis' });
  expect(await get(admin, 'ada/thesis')).toBe('unknown-dataset');
});

test('somebody unknown is refused before anything is stored', async () => {
  await store(ada, 'words', 'a b a\n');
  const before = [await ada.call('datasets', {}), await ada.call('jobs', {})];
  const share = ['teacher', 'nobody'];
  for (const attempt of [
    () => store(ada, 'lost', 'text\n', share),
    () => run(ada, builtinProgram('wordcount'), 'words', { share }),
    () => ada.call('share', { dataset: 'words', with: share }),
  ])
    expect(await codeOf(attempt())).toBe('unknown-grantee');
  expect([await ada.call('datasets', {}), await ada.call('jobs', {})]).toEqual(before);
});

test("a shared result brings its job's code and log, but not its input, nor the right to change it", async () => {
  await store(ada, 'diary', 'a\n');
  const source = {
    name: 'job.js',
    text: 'export default { map(line, emit) { console.log("seen"); emit(1, 1) } }',
  };
  const { id, result, inputs } = await run(ada, await ada.call('compile', { sources: [source] }), 'diary', {
    share: ['teacher'],
  });
  expect(await get(teacher, result!)).toBe('1\t1\n');
  expect((await teacher.call('jobProgram', { id })).sources).toEqual([source]);
  expect((await teacher.call('jobDetail', { id })).logs[0]!.text).toContain('seen');
  expect(JSON.stringify([await teacher.call('jobs', {}), await teacher.call('datasets', {})])).not.toContain(
    'diary',
  );
  expect(await get(teacher, inputs[0]!.dataset)).toBe('unknown-dataset');
  expect(await codeOf(teacher.call('runAgain', { id }))).toBe('unknown-dataset');
  for (const name of ['remove', 'rename', 'share', 'unshare', 'renameJob', 'forgetJob', 'cancel', 'retry'])
    expect(await codeOf(teacher.post(name, { id, dataset: result, name: 'x', with: ['bob'] }))).toBe(
      'not-yours',
    );

  await ada.call('remove', { dataset: result! });
  expect(await ada.call('unshare', { dataset: id })).toEqual([]);
  expect(await codeOf(teacher.call('jobProgram', { id }))).toBe('unknown-job-id');
});

test('a share of one version of a name shows no other, and taking it back covers all', async () => {
  await store(ada, 'tries', 'a\n');
  const version = () =>
    run(ada, builtinProgram('wordcount'), 'tries', { resultName: 'essay', replace: true });
  const readers = (jobs: { id: string }[], node: Connection) =>
    Promise.all(jobs.map(async ({ id }) => (await codeOf(node.call('jobProgram', { id }))) === 'ok'));
  const jobs = [await version(), await version()];
  await ada.call('share', { dataset: 'essay', with: ['teacher'] });
  await ada.call('share', { dataset: jobs[0]!.id, with: ['bob'] });
  jobs.push(await version());
  expect(await readers(jobs, teacher)).toEqual([false, true, true]);
  expect(await readers(jobs, bob)).toEqual([true, false, false]);
  expect([await get(teacher, 'Ada/essay'), await get(bob, 'Ada/essay')]).toEqual([
    'a\t1\n',
    'unknown-dataset',
  ]);

  const pause = async (paused: boolean) => {
    for (const { id } of (await admin.call('cluster', {})).pcs)
      await admin.call('pausePc', { pc: id, paused });
  };
  await pause(true);
  const before = (await ada.call('jobs', {})).length;
  const running = version();
  await expect.poll(async () => (await ada.call('jobs', {})).length).toBe(before + 1);
  await ada.call('share', { dataset: 'essay', with: ['bob'] });
  await pause(false);
  jobs.push(await running);
  expect(await readers(jobs, bob)).toEqual([true, false, true, true]);

  await ada.call('unshare', { dataset: 'essay' });
  expect(await readers(jobs, bob)).not.toContain(true);
});

test('equal files and results of two people share no chunk, and those of one person do', async () => {
  const file = room.write('same.csv', 'who,n\nx,1\n');
  async function chunksOf(node: Connection, name: string) {
    await put(node, [file], { name, reading: {} }, {});
    const made = [
      await run(node, builtinProgram('wordcount'), name),
      await run(node, queryProgram(`from ${name}`)),
    ];
    const all = [name, ...made.map(({ result }) => result!)].map((dataset) =>
      node.call('contents', { dataset }),
    );
    return new Set((await Promise.all(all)).flatMap(({ chunks }) => chunks.map(({ id }) => id)));
  }
  const [first, again, other] = [
    await chunksOf(ada, 'same'),
    await chunksOf(ada, 'twin'),
    await chunksOf(bob, 'same'),
  ];
  expect(first.size).toBe(3);
  expect(again).toEqual(first);
  expect(other.intersection(first)).toEqual(new Set());
});

test("two people's equal query results share no chunk once they are converted for a job", async () => {
  const program = await compileFile(room.write('pairs.js', "export default { input: 'pairs', map() {} };"));
  for (const node of [ada, bob]) {
    const { result } = await run(node, queryProgram("select 'same for both' as who"));
    // A trial keeps what it has converted.
    await node.call('tryJob', { program, inputs: [{ name: '', dataset: result! }], options: {} });
  }
  const converted = new Set<string>();
  for (const path of [here, there].flatMap((pc) => filesIn(pc, 'chunks'))) {
    // Other tests' deleted chunks may go meanwhile.
    const bytes = await readFile(path, 'latin1').catch(() => '');
    if (/same for both.*"format":"pairs"/s.test(bytes)) converted.add(basename(path));
  }
  expect(converted.size).toBe(2);
});

test("a group's members see what is shared with it, and not each other's work on it", async () => {
  await store(teacher, 'marks', 'who,n\nx,1\ny,2\n', ['class']);
  const { id, result } = await run(ada, queryProgram('select sum(n) as n from marks'));
  expect(await query(bob, 'select max(n) as n from marks')).toBe('n\n2\n');
  for (const other of [bob, teacher]) {
    expect(await get(other, result!)).toBe('unknown-dataset');
    expect((await other.call('jobs', {})).find((job) => job.id === id)).toMatchObject({
      hidden: true,
      owner: { name: 'Ada' },
    });
  }
  expect(await codeOf(teacher.call('unshare', { dataset: 'marks', with: ['bob'] }))).toBe(
    'shared-more-widely',
  );
});

test('taking a share back ends previews, typed forms, chunks and what an open stream lists', async () => {
  using events = watchEvents(bob);
  const listed = () => events.latest.datasets?.some(({ name }) => name === 'loan');
  const { dataset } = await store(teacher, 'loan', 'a,b\n1,2\n', ['bob']);
  await until('the share to be listed', listed);
  const preview = await bob.call('readAgain', { dataset, reading: { format: 'lines' } });
  const own = await run(bob, queryProgram('from loan'));
  const [chunk] = (await bob.call('contents', { dataset })).chunks;
  const attempts = () =>
    Promise.all(
      [
        bob.call('contents', { dataset }),
        bob.call('contents', { dataset: preview }),
        text(bob.stream('chunk', { options: { id: chunk!.id } })),
        bob.call('runAgain', { id: own.id }),
      ].map(codeOf),
    );
  expect(await attempts()).toEqual(['ok', 'ok', 'ok', 'ok']);
  await teacher.call('unshare', { dataset, with: ['BOB'] });
  expect(await attempts()).toEqual([
    'unknown-dataset',
    'unknown-dataset',
    'unknown-chunk',
    'unknown-dataset',
  ]);
  await until('the share to be gone', () => !listed());
  expect(await get(bob, own.result!)).toBe('a\tb\n1\t2\n');
  expect(await teacher.call('share', { dataset, with: ['bob'] })).toEqual(['bob']);
  expect(await attempts()).toEqual(['ok', 'ok', 'ok', 'ok']);
});

test('taking a share back ends the following of a job', async () => {
  const command = await ada.call('compileCommand', { line: 'true', sources: [], range: '1..1' });
  const program = { ...command, platform: 'win-arm64' as const };
  const { id } = await ada.call('submit', { program, inputs: [], options: {}, share: ['teacher'] });
  const lines = teacher.lines('follow', { options: { id } });
  await lines.next();
  await ada.call('unshare', { dataset: id });
  await ada.call('cancel', { id });
  expect(await codeOf(Array.fromAsync(lines))).toBe('unknown-job-id');
});

test("an admin's retry stays its owner's, and shared as it was", async ({ skip }) => {
  skip(!(await admin.call('cluster', {})).pcs.some(({ allowsPrograms }) => allowsPrograms));
  const command = (line: string) => ada.call('compileCommand', { line, sources: [], range: '1..2' });
  const first = await run(ada, await command('test {} = 1'), undefined, {
    resultName: 'runs',
    share: ['teacher'],
  });
  await ended(admin, await admin.call('retry', { id: first.id, program: await command('echo {}') }));
  expect(await ada.call('dataset', { dataset: 'runs' })).toMatchObject({
    mine: true,
    sharedWith: ['teacher'],
  });
  expect(await get(teacher, 'runs')).toBe('2\n');
  await ada.call('unshare', { dataset: 'runs' });
  expect(await codeOf(teacher.call('job', { id: first.id }))).toBe('unknown-job-id');
});

test('code that remembers its input tells nobody else, in a job or in a trial', async () => {
  const remembering =
    'export default { map(line, emit) { emit((Object.seen = (Object.seen ?? "") + line), 1) } }';
  const program = {
    ...(await ada.call('compile', { sources: [{ name: 'a.js', text: remembering }] })),
    name: 'wordcount',
  };
  for (const [node, word] of [
    [ada, 'first'],
    [bob, 'second'],
  ] as const) {
    await store(node, 'word', `${word}\n`);
    const request = { program, inputs: [{ name: '', dataset: 'word' }], options: {} };
    const trials = [await node.call('tryJob', request), await node.call('tryJob', request)];
    const seen = JSON.stringify(trials) + (await get(node, (await run(node, program, 'word')).result!));
    // Its owner's runner does remember, which shows that the code could tell.
    expect(seen).toContain(word + word);
    expect(new Set(seen.match(/first|second/g))).toEqual(new Set([word]));
  }
});

test('leaving a group takes effect in an open stream', async () => {
  using events = watchEvents(bob);
  const listed = () => events.latest.datasets?.some(({ name }) => name === 'for the class');
  await store(teacher, 'for the class', 'text\n', ['class']);
  await until('the share to be listed', listed);
  await admin.post('removePerson', { name: 'bob', group: 'class' });
  await until('the share to be gone', () => !listed(), 20_000);
  expect(await get(bob, 'for the class')).toBe('unknown-dataset');
});
