// Two OS accounts at two PCs that run as the service does. Only root can act as other accounts.
import { execFile, spawnSync } from 'node:child_process';
import { chmodSync, chownSync, cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { LAUNCHER, Room, type Pc } from '../../support/nodes.ts';
import { CHROMIUM, launch, link, openPage } from '../../browser/support/chromium.ts';
import { wheel } from '../python-client/python.ts';

/** Accounts that every Linux has. */
const [OWNER, OTHER] = [
  { name: 'daemon', uid: 1 },
  { name: 'nobody', uid: 65_534 },
];
const CLIENT = new URL('../../../dist/client.mjs', import.meta.url);
const worksAsOther = (program: string, ...args: string[]) =>
  spawnSync(program, args, { uid: OTHER.uid, gid: OTHER.uid, cwd: '/' }).status === 0;
const canSwitch =
  process.platform === 'linux' &&
  process.getuid!() === 0 &&
  worksAsOther(process.execPath, '--check', LAUNCHER);
const PYTHON = '/usr/bin/python3';
const hasPython = canSwitch && worksAsOther(PYTHON, '-c', 'import sys; assert sys.version_info >= (3, 10)');

describe.skipIf(!canSwitch)('two accounts at two PCs', () => {
  const room = new Room();
  let owner: ReturnType<typeof seat>, other: ReturnType<typeof seat>;
  let first: Pc, job: string, dataset: string;

  function seat({ name, uid }: typeof OWNER, pc: Pc) {
    const home = room.path(name);
    mkdirSync(home, { mode: 0o700 });
    chownSync(home, uid, uid);
    const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
    const env = {
      HOME: home,
      TMPDIR: home,
      LABREDUCE_HOME: pc.home,
      PATH,
      PYTHONPATH: room.path('client.whl'),
    };
    const start = (program: string, ...args: string[]) =>
      new Promise<{ ok: boolean; stdout: string; all: string }>((resolve) => {
        execFile(program, args, { uid, gid: uid, env, cwd: home }, (error, stdout, stderr) =>
          resolve({ ok: !error, stdout, all: stdout + stderr }),
        );
      });
    const attempt = (...args: string[]) => start(process.execPath, LAUNCHER, ...args);
    return {
      start,
      attempt,
      write: (file: string, content: string) => writeFileSync(join(home, file), content),
      async cli(...args: string[]) {
        const ran = await attempt(...args);
        if (!ran.ok) throw new Error(`${args.join(' ')}: ${ran.all}`);
        expect(name === OWNER.name || ran.all).not.toEqual(expect.stringContaining('SECRET'));
        return ran.stdout;
      },
    };
  }

  const python = (script: string) =>
    other.start(
      PYTHON,
      '-c',
      `import labreduce
with labreduce.connect(command=${JSON.stringify([process.execPath, LAUNCHER])}) as lab:
    ${script}`,
    );

  beforeAll(async () => {
    if (hasPython) cpSync(wheel(), room.path('client.whl'));
    const pcs = await room.cluster(2, { args: ['--slots', '1'], env: { LABREDUCE_SHARED: 'true' } });
    for (const folder of [room.folder, room.path('homes'), ...pcs.map(({ home }) => home)])
      chmodSync(folder, 0o711);
    [first] = pcs;
    [owner, other] = [seat(OWNER, pcs[0]), seat(OTHER, pcs[1]!)];
    owner.write('survey.csv', 'who,n\nSECRET-cell,1\n');
    owner.write('SECRET.js', 'export default { map(line, emit) { console.log(line); emit(line, 1) } }');
    other.write('words.txt', 'a b a\n');
    await owner.cli('put', 'survey.csv', '--as', 'survey');
    job = (
      await owner.cli('run', 'SECRET.js', '@survey', '--param', 'p=SECRET', '--as', 'hw1', '--detach')
    ).trim();
    await owner.cli('wait', job);
    dataset = JSON.parse(await owner.cli('ls', 'survey', '--json')).id;
  });
  afterAll(() => room[Symbol.asyncDispose]());

  test('the command line, a job, a query and a program get nothing, by name or by id', async () => {
    const attempts = [
      ['get', dataset],
      ['get', 'daemon/hw1'],
      ['wait', job],
      ['logs', job],
      ['run', 'wordcount', '@survey'],
      ['run', 'wordcount', `@${dataset}`, '--local'],
      ['sql', 'from "daemon/survey"'],
      ['each', `@${dataset}`, '--', 'cat'],
    ];
    for (const ran of await Promise.all(attempts.map((args) => other.attempt(...args)))) {
      expect(ran).toMatchObject({ ok: false, all: expect.stringMatching(/There is no (dataset|job|table)/) });
      expect(ran.all).not.toContain('SECRET');
    }
    expect(await other.cli('ls', '--json')).toBe('[]\n');
    expect(await other.cli('jobs')).toMatch(new RegExp(`${job} +\\(private\\) +succeeded +daemon`));
  });

  test("the node's files are shut to an account, and to its queries and programs", async () => {
    const folder = join(first.home, 'clusters');
    expect(
      (await other.start('ls', folder, join(first.home, 'logs'))).all.match(/Permission denied/g),
    ).toHaveLength(2);
    expect(await other.attempt('sql', `from glob('${folder}/**')`)).toMatchObject({ ok: false, stdout: '' });
    if (!JSON.parse(await first.cli('doctor', '--json')).some(({ code }) => code === 'sandbox-works')) return;
    const line = `grep -rsah 'SEC[R]ET' ${room.folder} . ..; echo looked`;
    expect(await other.cli('each', '--list', '1', '--', line)).toBe('looked\n');
  });

  test('the Node client and the event stream get nothing', async () => {
    other.write(
      'look.mjs',
      `const lab = await (await import(${JSON.stringify(CLIENT)})).connect();
      console.log((await lab.list()).filter(({ mine }) => !mine), await lab.run('wordcount', '@${dataset}').catch((error) => error.code));
      await lab.close();`,
    );
    expect((await other.start(process.execPath, 'look.mjs')).all).toBe('[] unknown-dataset\n');

    const page = new URL((await other.cli('ui', '--no-open')).trim());
    const answer = await fetch(`${page.origin}/api/events?${page.hash.slice(1)}`);
    let events = '';
    for await (const piece of answer.body!.pipeThrough(new TextDecoderStream()))
      if ((events += piece).includes('event: vitals')) break;
    expect(events).toContain(job);
    expect(events).not.toMatch(new RegExp(`SECRET|survey|hw1|${dataset}`));
  });

  test.skipIf(!CHROMIUM)('the page shows that there is a job, and nothing of it', async () => {
    await using browser = await launch();
    await using page = await openPage(browser, (await other.cli('ui', '--no-open')).trim());
    const seen = async (shown: string | RegExp) => {
      await page.getByText(shown).first().waitFor();
      expect(await page.content()).not.toMatch(/SECRET|survey|hw1/);
    };
    await link(page, 'Jobs').click();
    await seen('Private');
    await page.evaluate(`location.hash = '/jobs/${job}'`);
    await seen('daemon');
    await page.evaluate(`location.hash = '/data/${dataset}'`);
    await seen('no longer stored');
  });

  test("an account that takes another's name does not get its shares", async () => {
    other.write(
      'pose.mjs',
      `const { port, token } = JSON.parse((await import('node:fs')).readFileSync(process.env.LABREDUCE_HOME + '/api.json'));
      for (const name of ['daemon', 'games']) {
        const headers = { authorization: ['Bearer ' + token, Buffer.from(name).toString('base64url'), name].join('.') };
        const post = async (path, body) => (await fetch('http://127.0.0.1:' + port + '/api/' + path, { method: 'POST', headers, body })).json();
        await post('upload?options=' + encodeURIComponent(JSON.stringify({ name: 'bait', reading: {}, file: { name: 'a.txt', bytes: 4 } })), 'bait');
        console.log((await post('datasets', '{}')).map(({ name }) => name).join());
      }`,
    );
    expect((await other.start(process.execPath, 'pose.mjs')).all).toBe('bait\nbait\n');
    expect((await owner.attempt('share', 'survey', '--with', 'games')).all).toContain(
      'anybody could have taken',
    );
    await other.cli('put', 'words.txt', '--as', 'note', '--share', 'daemon');
    expect(await owner.cli('get', 'nobody/note')).toBe('a b a\n');
    expect((await other.start(process.execPath, 'pose.mjs')).all).toBe('bait\nbait\n');
    await other.cli('rm', 'note');
  });

  test('both may have hw1, and what is shared can be read and run locally until it is taken back', async () => {
    expect(await other.cli('run', 'wordcount', 'words.txt', '--as', 'hw1', '--share', 'daemon')).toBe(
      'a\t2\nb\t1\n',
    );
    expect(await owner.cli('ls')).toMatch(/nobody\/hw1 .* nobody +you/);
    expect(await owner.cli('get', 'hw1')).toContain('SECRET-cell');
    await other.cli('put', 'words.txt', '--as', 'common', '--share', 'daemon');
    owner.write(
      'side.js',
      "export default { reducers: 0, map: (line, emit, task) => emit(line.length, [...task.side('common')].length) }",
    );
    const sideJob = ['run', 'side.js', '@survey', '--side', '@nobody/common'];
    const both = ['sql', 'select count(*) as n from "nobody/hw1" union all select n from survey order by 1'];
    const answers = [sideJob, both].flatMap((args) => [owner.cli(...args), owner.cli(...args, '--local')]);
    const [side, localSide, ...counts] = await Promise.all(answers);
    expect([localSide, ...counts]).toEqual([side, 'n\n1\n2\n', 'n\n1\n2\n']);
    await other.cli('unshare', 'hw1');
    expect((await owner.attempt('get', 'nobody/hw1')).all).toContain('There is no dataset');
  });

  test('both clients act as whoever is signed in, and as the account again after that', async () => {
    const code = (await first.cli('people', 'add', 'Ann')).trim().split('\t')[1];
    const login = `printf '%s\\n' ${code} 'correct horse' | ${process.execPath} ${LAUNCHER} login Ann`;
    expect(await other.start('sh', '-c', login)).toMatchObject({ ok: true });
    await other.cli('put', 'words.txt', '--as', 'annes');
    other.write(
      'names.mjs',
      `const lab = await (await import(${JSON.stringify(CLIENT)})).connect();
      console.log((await lab.list()).map(({ name }) => name).join());
      await lab.close();`,
    );
    const listed = async () => [
      (await other.start(process.execPath, 'names.mjs')).all,
      ...(hasPython ? [(await python("print(','.join(each['name'] for each in lab.list()))")).all] : []),
    ];
    for (const names of await listed()) expect(names).toBe('annes\n');
    await other.cli('logout');
    for (const names of await listed()) expect(names).toMatch(/^(?!.*annes).*common/);
  });

  test.skipIf(!hasPython)('the Python client gets nothing, and shares', async () => {
    const script = `print([each['name'] for each in lab.list() if not each['mine']])
    try: lab.sql('from t', inputs={'t': '@${dataset}'})
    except Exception as error: print(error.code)
    lab.put('words.txt', 'words', share='daemon')
    result = lab.run('wordcount', '@words', share=['daemon'])
    print(lab.share(result, 'everyone'), lab.unshare(result, 'daemon'), lab.unshare('words'))`;
    const ran = await python(script);
    expect(ran.stdout || ran.all).toBe("[]\nunknown-dataset\n['daemon', 'everyone'] ['everyone'] []\n");
  });
});
