// Every library is bundled into dist, but for two whose native parts come in a package for each platform.
// electron-builder.yml names `afterPack`, and headless.ts does the same for its own folder.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtempDisposable, readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Arch, type AfterPackContext } from 'electron-builder';
import lock from '../package-lock.json' with { type: 'json' };

const PROJECT = resolve(import.meta.dirname, '..');
const LOCKED: Record<string, { version: string } | undefined> = lock.packages;

/** npm installs only this system's packages, so another's come from the registry, in the locked version. */
async function download(name: string, folder: string): Promise<void> {
  const locked = LOCKED[`node_modules/${name}`];
  if (!locked) throw new Error(`There is no ${name}, so LabReduce cannot be packed for that platform.`);
  await using temporary = await mkdtempDisposable(join(tmpdir(), 'labreduce-native-'));
  const cwd = temporary.path;
  // Through a shell, since npm is a batch file on Windows.
  execSync(`npm pack --prefer-offline --silent ${name}@${locked.version}`, { cwd });
  execSync(`tar -xzf ${(await readdir(cwd))[0]!}`, { cwd });
  await cp(join(cwd, 'package'), folder, { recursive: true });
}

/** Gives `folder` a node_modules for a platform such as `linux-x64`. */
export async function addNativePackages(folder: string, platform: string): Promise<void> {
  for (const name of ['esbuild', `@esbuild/${platform}`, `@duckdb/node-bindings-${platform}`]) {
    const [installed, target] = [join(PROJECT, 'node_modules', name), join(folder, 'node_modules', name)];
    await mkdir(target, { recursive: true });
    if (existsSync(installed)) await cp(installed, target, { recursive: true, dereference: true });
    else await download(name, target);
  }
}

export function afterPack({
  packager,
  appOutDir,
  electronPlatformName,
  arch,
}: AfterPackContext): Promise<void> {
  return addNativePackages(packager.getResourcesDir(appOutDir), `${electronPlatformName}-${Arch[arch]}`);
}
