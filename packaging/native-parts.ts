// Gives a package the parts that differ by platform: esbuild, DuckDB and the sandbox's executor.
// electron-builder.yml names `afterPack`, and headless.ts does the same for its own folder.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtempDisposable, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Arch, type AfterPackContext } from 'electron-builder';
import lock from '../package-lock.json' with { type: 'json' };
import { checkBinaries } from './check-binaries.ts';
import { addExecutor, executorOf } from './sandbox-executor.ts';

const PROJECT = resolve(import.meta.dirname, '..');
const LOCKED: Record<string, { version: string } | undefined> = lock.packages;
const DUCKDB_LIBRARIES: Record<string, string> = {
  linux: 'libduckdb.so',
  darwin: 'libduckdb.dylib',
  win32: 'duckdb.dll',
};

/** npm installs only this system's packages, so another's come from the registry, in the locked version. */
export async function download(name: string, folder: string): Promise<void> {
  const locked = LOCKED[`node_modules/${name}`];
  if (!locked) throw new Error(`There is no ${name}, so LabReduce cannot be packed for that platform.`);
  await using temporary = await mkdtempDisposable(join(tmpdir(), 'labreduce-native-'));
  const cwd = temporary.path;
  // Through a shell, since npm is a batch file on Windows.
  execSync(`npm pack --prefer-offline --silent ${name}@${locked.version}`, { cwd });
  execSync(`tar -xzf ${(await readdir(cwd))[0]!}`, { cwd });
  await cp(join(cwd, 'package'), folder, { recursive: true });
}

async function addPackages(modules: string, platform: string): Promise<void> {
  for (const name of ['esbuild', `@esbuild/${platform}`, `@duckdb/node-bindings-${platform}`]) {
    const [installed, target] = [join(PROJECT, 'node_modules', name), join(modules, name)];
    await mkdir(target, { recursive: true });
    if (existsSync(installed)) await cp(installed, target, { recursive: true, dereference: true });
    else await download(name, target);
  }
  // Only esbuild's API is used, and its install script may have put this system's binary here.
  await rm(join(modules, 'esbuild/bin'), { recursive: true });
}

function neededBinaries(modules: string, dist: string, platform: string): string[] {
  const system = platform.split('-')[0]!;
  const duckdb = join(modules, `@duckdb/node-bindings-${platform}`);
  const executor = executorOf(platform);
  return [
    join(modules, '@esbuild', platform, system === 'win32' ? 'esbuild.exe' : 'bin/esbuild'),
    join(duckdb, 'duckdb.node'),
    join(duckdb, DUCKDB_LIBRARIES[system]!),
    ...(executor ? [join(dist, 'sandbox', executor)] : []),
  ];
}

/** Completes `folder`, which has `dist` somewhere inside, for a platform such as `linux-x64`, and checks it. */
export async function addNativeParts(folder: string, dist: string, platform: string): Promise<void> {
  const modules = join(folder, 'node_modules');
  await addPackages(modules, platform);
  await addExecutor(dist, platform);
  await checkBinaries(folder, platform, neededBinaries(modules, dist, platform));
}

export function afterPack({
  packager,
  appOutDir,
  electronPlatformName,
  arch,
}: AfterPackContext): Promise<void> {
  const resources = packager.getResourcesDir(appOutDir);
  return addNativeParts(
    resources,
    join(resources, 'app.asar.unpacked/dist'),
    `${electronPlatformName}-${Arch[arch]}`,
  );
}
