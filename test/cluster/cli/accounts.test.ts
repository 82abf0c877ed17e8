// Two OS accounts at two PCs that run as the service does. Only root can act as other accounts.
import { execFile, spawnSync } from 'node:child_process';
import { chmodSync, chownSync, cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { LAUNCHER, Room, type Pc } from '../../support/nodes.ts';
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

  beforeAll(async () => {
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

  test.skipIf(!canSwitch || !worksAsOther(PYTHON, '-c', 'import sys; assert sys.version_info >= (3, 10)'))(
    'the Python client gets nothing, and shares',
    async () => {
      cpSync(wheel(), room.path('client.whl'));
      const command = JSON.stringify([process.execPath, LAUNCHER]);
      const script = `import labreduce
with labreduce.connect(command=${command}) as lab:
    print([each['name'] for each in lab.list() if not each['mine']])
    try: lab.sql('from t', inputs={'t': '@${dataset}'})
    except Exception as error: print(error.code)
    lab.put('words.txt', 'words', share='daemon')
    result = lab.run('wordcount', '@words', share=['daemon'])
    print(lab.share(result, 'everyone'), lab.unshare(result, 'daemon'), lab.unshare('words'))`;
      const ran = await other.start(PYTHON, '-c', script);
      expect(ran.stdout || ran.all).toBe("[]\nunknown-dataset\n['daemon', 'everyone'] ['everyone'] []\n");
    },
  );
});
