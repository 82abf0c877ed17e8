// Packs the built app and this Node as a tarball and a .deb, into release/ or the folder given.
// --fast leaves them uncompressed. --arch packs for another CPU, with a Node from the registry.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { chmod, cp, mkdir, mkdtempDisposable, realpath, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import manifest from '../package.json' with { type: 'json' };
import { addNativeParts, download } from './native-parts.ts';

const PROJECT = resolve(import.meta.dirname, '..');
const DEBIAN_ARCH: Record<string, string> = { x64: 'amd64', arm64: 'arm64' };
const CONTENTS = ['package.json', 'dist', 'docs', 'examples'];

const { values, positionals } = parseArgs({
  options: { fast: { type: 'boolean' }, arch: { type: 'string', default: process.arch } },
  allowPositionals: true,
});
const platform = `linux-${values.arch}`;
const output = resolve(positionals[0] ?? join(PROJECT, 'release'));
const run = (program: string, ...args: string[]): void =>
  void execFileSync(program, args, { stdio: 'inherit' });

async function stageApp(folder: string): Promise<void> {
  const copy = (from: string, to: string): Promise<void> =>
    cp(from, join(folder, to), { recursive: true, dereference: true });
  for (const path of CONTENTS) await copy(join(PROJECT, path), path);
  // After `npm pack`, it holds every platform's executor.
  await rm(join(folder, 'dist/sandbox'), { recursive: true });
  await copy(join(PROJECT, 'packaging/bin'), 'bin');
  await copy(join(PROJECT, 'packaging/apparmor'), 'apparmor');
  await using other = await mkdtempDisposable(join(tmpdir(), 'labreduce-node-'));
  if (values.arch !== process.arch) await download(`node-${platform}`, other.path);
  const node = values.arch === process.arch ? await realpath(process.execPath) : join(other.path, 'bin/node');
  await copy(node, 'runtime/node');
  const licence = join(dirname(node), '../LICENSE');
  if (existsSync(licence)) await copy(licence, 'runtime/LICENSE');
  await addNativeParts(folder, join(folder, 'dist'), platform);
  run('chmod', '-R', 'u=rwX,go=rX', folder);
}

async function packDeb(root: string): Promise<void> {
  const arch = DEBIAN_ARCH[values.arch] ?? values.arch;
  const kilobytes = parseInt(execFileSync('du', ['-sk', root], { encoding: 'utf8' }));
  await mkdir(join(root, 'usr/bin'), { recursive: true });
  await symlink('/opt/labreduce/bin/labreduce', join(root, 'usr/bin/labreduce'));
  await cp(join(PROJECT, 'packaging/deb'), join(root, 'DEBIAN'), { recursive: true });
  await writeFile(
    join(root, 'DEBIAN/control'),
    `Package: labreduce-headless
Version: ${manifest.version}
Architecture: ${arch}
Maintainer: LabReduce <labreduce@localhost>
Installed-Size: ${kilobytes}
Depends: libc6 (>= 2.28), libstdc++6, libgcc-s1, passwd, bubblewrap, util-linux (>= 2.33)
Conflicts: labreduce
Section: science
Priority: optional
Description: ${manifest.description}
 The node, the command line and the browser UI, with their own copy of Node.
`,
  );
  await chmod(root, 0o755);
  run('chmod', '-R', 'go=rX', join(root, 'DEBIAN'));
  const deb = join(output, `labreduce-headless_${manifest.version}_${arch}.deb`);
  run('dpkg-deb', '--root-owner-group', values.fast ? '-Znone' : '-Zxz', '--build', root, deb);
}

if (process.platform !== 'linux') throw new Error('This package is for Linux. Elsewhere: npm run package');
process.umask(0o022);
await using staging = await mkdtempDisposable(join(tmpdir(), 'labreduce-package-'));
await mkdir(output, { recursive: true });
await stageApp(join(staging.path, 'opt/labreduce'));
const tarball = join(
  output,
  `labreduce-headless-${manifest.version}-${platform}.tar${values.fast ? '' : '.gz'}`,
);
run('tar', '--owner=0', '--group=0', '-caf', tarball, '-C', join(staging.path, 'opt'), 'labreduce');
await packDeb(staging.path);
