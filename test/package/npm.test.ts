import { cpSync, existsSync, globSync, readdirSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { executorOf } from '../../packaging/sandbox-executor.ts';
import { Room } from '../support/nodes.ts';
import { expectEveryKindOfJob, outputOf } from './installed.ts';

// A user's shell has the system's Node, which may be as old as 20, and nothing from this checkout.
const PATH = (process.env.PATH ?? '')
  .split(delimiter)
  .filter((folder) => !folder.includes('node_modules') && existsSync(join(folder, 'npm')))
  .concat('/usr/bin', '/bin', dirname(process.execPath))
  .join(delimiter);
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^npm_(?!config_(registry|cache))/.test(name),
);
const env = { ...Object.fromEntries(inherited), PATH };
const onUnix = test.skipIf(process.platform === 'win32');

async function install(room: Room, source: string) {
  room.write('project/package.json', '{}');
  const options = { cwd: room.path('project'), env: { ...env, LABREDUCE_HOME: room.path('home') } };
  await outputOf('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', source], options);
  return (...args: string[]) => outputOf(room.path('project/node_modules/.bin/labreduce'), args, options);
}

const executorsIn = (room: Room) =>
  globSync('*/*', { cwd: room.path('project/node_modules/labreduce/dist/sandbox') }).sort();

/** A copy, because packing builds, and other tests are running from dist/. */
async function copyOfCheckout(room: Room) {
  const listed = await outputOf('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const path of listed.split('\0').filter(existsSync)) cpSync(path, room.path(join('source', path)));
  return room.path('source');
}

test('each platform gets the DuckDB that the SQL runner was built for', () => {
  const addons = Object.entries(manifest.optionalDependencies).filter(([name]) =>
    name.startsWith('@duckdb/'),
  );
  expect(addons.map(([, version]) => version)).toEqual(
    Array(6).fill(manifest.devDependencies['@duckdb/node-api']),
  );
});

onUnix("installed from npm pack, it runs every kind of job, and has every platform's sandbox", async () => {
  await using room = new Room();
  const source = await copyOfCheckout(room);
  symlinkSync(join(process.cwd(), 'node_modules'), join(source, 'node_modules'));
  await outputOf('npm', ['pack', '--pack-destination', room.folder], { cwd: source, env });
  const tarball = readdirSync(room.folder).find((name) => name.endsWith('.tgz'))!;
  await expectEveryKindOfJob(room, await install(room, room.path(tarball)));
  expect(executorsIn(room)).toEqual([
    'arm64/lxc-exec',
    'arm64/mxc-exec-mac',
    'arm64/wxc-exec.exe',
    'x64/lxc-exec',
    'x64/wxc-exec.exe',
  ]);
});

// npm installs every tool of the build for it, which takes minutes.
const slowly = test.skipIf(process.platform === 'win32' || !process.env.SLOW_TESTS);

slowly('installed from a git URL, it runs every kind of job', { timeout: 900_000 }, async () => {
  await using room = new Room();
  const source = await copyOfCheckout(room);
  const commit =
    'git init -q && git add -A && git -c user.name=test -c user.email=test@localhost commit -qm test';
  await outputOf('sh', ['-c', commit], { cwd: source });
  await expectEveryKindOfJob(room, await install(room, `git+${pathToFileURL(source).href}`));
  expect(executorsIn(room)).toContain(executorOf(`${process.platform}-${process.arch}`));
});
