import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, globSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { thisPlatform } from '../../../core/job/environments/platform.ts';
import { buildChannel, MICROMAMBA, printing } from '../../support/channel.ts';
import { Room, until, type Pc } from '../../support/nodes.ts';

const OTHER_PLATFORM = thisPlatform() === 'osx-64' ? 'linux-64' : 'osx-64';
const NO_SOLVER = { env: { PATH: '/nowhere', MAMBA_EXE: '', CONDA_EXE: '' } };
const mapping = (mapper: string, ...more: string[]) => [
  'run',
  '--mapper',
  mapper,
  '--reducer',
  'NONE',
  '--list',
  'x',
  ...more,
];
const installedAt = (pc: Pc) => globSync('**/environments/*.json', { cwd: pc.home });

describe.skipIf(!MICROMAMBA)('with a channel of tiny packages', () => {
  const room = new Room();
  let env: NodeJS.ProcessEnv;
  let first: Pc, second: Pc;
  afterAll(() => room[Symbol.asyncDispose]());
  beforeAll(async () => {
    env = buildChannel(room.path('channel'), [
      printing('greet', 'old $line'),
      printing('greet', '$GREETING $line', { version: '2.0', depends: ['words'] }),
      printing('greet', 'far $line', { platform: OTHER_PLATFORM }),
      // Larger than one of the blobs that an archive is stored in.
      {
        name: 'words',
        files: { 'etc/conda/activate.d/words.sh': 'export GREETING=hello', 'share/noise': randomBytes(9e6) },
      },
      printing('slow', 'slow $line', {
        files: {
          'bin/.slow-post-link.sh': 'touch "$PREFIX/began"; until [ -e "$PREFIX/go" ]; do sleep 0.1; done',
        },
      }),
      printing('sly', '', {
        files: {
          'etc/conda/activate.d/sly.sh':
            'mv "$CONDA_PREFIX" "$CONDA_PREFIX-2"; ln -s "$CONDA_PREFIX-2" "$CONDA_PREFIX"',
        },
      }),
    ]);
    [first, second] = await room.cluster(2, { env, args: ['--slots', '1'] });
  });
  const listed = async (pc: Pc) => JSON.parse(await pc.cli('env', 'list', '--json'));

  test('an environment is solved once, activated, listed and deleted', async () => {
    expect(await first.cli(...mapping('greet', '--with', 'greet'))).toMatch(/^hello x\s*$/);
    expect((await second.spawn(mapping('greet', '--with', 'greet'), NO_SOLVER).ended).stdout).toMatch(
      /^hello x\s*$/,
    );
    const [{ id, requested }, ...others] = await listed(second);
    expect([requested, others]).toEqual([['greet'], []]);
    expect(await second.cli('env', 'show', id)).toMatch(/greet +2\.0 .*\nwords +1\.0/);
    expect(await first.cli('ls', '--json')).not.toContain('environment');
    const catalog = globSync(join(first.home, 'clusters/*/catalog.db*')).map((path) =>
      readFileSync(path, 'latin1'),
    );
    expect(catalog.join()).toContain('words-1.0-0.conda');
    expect(catalog.join()).not.toContain(room.path('channel'));
    await first.cli('env', 'rm', id);
    expect([await listed(second), installedAt(first)]).toEqual([[], []]);
  });

  test('an environment file chooses versions, and a job cannot change what is installed', async () => {
    const file = room.write('environment.yml', 'dependencies:\n  - greet=1\n');
    const mapper = 'greet; touch "$CONDA_PREFIX/mine" 2>/dev/null || echo refused';
    expect(await first.cli(...mapping(mapper, '--env', file))).toMatch(/^old x\s+refused\s*$/);
  });

  test('what cannot be had is refused before anything is queued', async () => {
    const before = await first.cli('jobs', '--json');
    const refusal = async (args: string[], options?) =>
      (await first.spawn(mapping('cat', ...args), options).ended).stderr;
    expect(await refusal(['--with', 'nonesuch'])).toMatch(/no package "nonesuch"/);
    expect(await refusal(['--with', 'words'], NO_SOLVER)).toContain('need micromamba, mamba or conda');
    expect(await refusal(['--with=--help'])).toContain('is not a package');
    expect(await refusal(['--with', 'greet', '--platform', 'amiga'])).toContain('Choose one of');
    expect(await first.cli('jobs', '--json')).toBe(before);
  });

  test('a package cannot put a link in place of its environment', async () => {
    expect((await first.attempt(...mapping('cat', '--with', 'sly'))).stderr).toContain('made no folder');
  });

  test('a job for another platform waits, and says for what', async () => {
    const running = first.spawn(mapping('greet', '--with', 'greet', '--platform', OTHER_PLATFORM));
    await until(
      'the reason',
      () =>
        running.stderr().includes(`Waiting for an up-to-date ${OTHER_PLATFORM} PC`) || running.child.exitCode,
    );
    expect(running.child.exitCode, running.stderr()).toBeNull();
    running.child.kill('SIGINT');
    await running.ended;
  });

  test('with no node, the second run neither solves nor installs', async () => {
    const alone = room.pc('alone', { env });
    await alone.cli(...mapping('greet', '--with', 'greet'));
    const installed = installedAt(alone);
    const again = await alone.spawn(mapping('greet', '--with', 'greet')).ended;
    expect([again.stdout.trim(), again.stderr.includes('Fetching'), installedAt(alone)]).toEqual([
      'hello x',
      false,
      installed,
    ]);
    await alone.cli('env', 'rm', (await listed(alone))[0].id);
    expect(readdirSync(join(alone.home, 'environments'))).toEqual([]);
  });

  test('a node that is killed while it installs begins afresh', async () => {
    const pc = await room.pc('crashing', { env }).start(['--slots', '1']);
    const begun = (not?: string) =>
      until('an installation', () =>
        globSync(join(pc.home, 'clusters/*/environments/*/env/began')).find((path) => path !== not),
      );
    const cut = pc.spawn(mapping('slow', '--with', 'slow'));
    const half = await begun();
    {
      using node = await pc.connect();
      expect((await node.call('cluster', {})).pcs[0].installing).toBe(true);
    }
    await pc.stop();
    cut.child.kill('SIGKILL');
    await pc.start();
    const output = pc.cli(...mapping('slow', '--with', 'slow'));
    room.write(join(await begun(half), '../go').slice(room.folder.length), '');
    expect([(await output).trim(), existsSync(half)]).toEqual(['slow x', false]);
  });
});

const WHEEL = `
import sys, zipfile
folder, name, code, *needs = sys.argv[1:]
with zipfile.ZipFile(f'{folder}/{name}-1.0-py3-none-any.whl', 'w') as wheel:
    wheel.writestr(f'{name}.py', code)
    about = [f'Metadata-Version: 2.1\\nName: {name}\\nVersion: 1.0\\n', *(f'Requires-Dist: {need}\\n' for need in needs)]
    wheel.writestr(f'{name}-1.0.dist-info/METADATA', ''.join(about))
    wheel.writestr(f'{name}-1.0.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n')
    wheel.writestr(f'{name}-1.0.dist-info/RECORD', '')
`;

function reachesPython(): boolean {
  try {
    execFileSync(MICROMAMBA!, ['create', '--name', 'probe', '--dry-run', '--yes', 'python', 'pip'], {
      stdio: 'ignore',
    });
    return true;
  } catch {
    return false;
  }
}

test.skipIf(!MICROMAMBA || !reachesPython())(
  "a pip section's local wheel travels with what it needs, less what conda has brought",
  async () => {
    await using room = new Room();
    const file = room.write(
      'lab/environment.yml',
      'dependencies:\n  - pip:\n    - ./our_lab-1.0-py3-none-any.whl\n',
    );
    const wheel = (...args: string[]) => execFileSync('python3', ['-c', WHEEL, room.path('lab'), ...args]);
    wheel('two', 'TWO = 2');
    wheel('one', 'ONE = 1');
    const byAddress = `one @ ${pathToFileURL(room.path('lab/one-1.0-py3-none-any.whl')).href}`;
    const code = 'from one import ONE\nfrom two import TWO\ndef double(n): return ONE * TWO * n';
    wheel('our_lab', code, 'pip', 'two', byAddress);
    const job = room.write(
      'job.py',
      'from our_lab import double\n\ndef map(n):\n    yield "sum", double(int(n))\n\ndef reduce(key, values):\n    yield key, sum(values)\n',
    );
    const pc = room.pc('pc', { env: { PIP_NO_INDEX: '1', PIP_FIND_LINKS: room.path('lab') } });
    expect(await pc.cli('run', job, '--range', '1..4', '--env', file)).toBe('sum\t20\n');
  },
);
