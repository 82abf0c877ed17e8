import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtPath } from '../../core/installed.ts';

const DOWNLOAD_MS_MAX = 5 * 60_000;

const electronPackage = (): string => builtPath('../node_modules/electron');

/** Looks where Electron's package would, because importing that package starts a download. */
export function installedRuntime(folder = electronPackage()): string | undefined {
  const note = join(folder, 'path.txt');
  const runtime = existsSync(note) && join(folder, 'dist', readFileSync(note, 'utf8'));
  return runtime && existsSync(runtime) ? runtime : undefined;
}

export const hasDisplay = (): boolean =>
  process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

/** Resolves when the app has quit, or with the reason why it could not run. */
export async function openDesktopApp(
  home: string | undefined,
  say: (text: string) => void,
  folder = electronPackage(),
): Promise<string | undefined> {
  if (!hasDisplay()) return 'There is no display';
  const installer = join(folder, 'install.js');
  if (!installedRuntime(folder) && existsSync(installer)) {
    say("Fetching Electron's runtime.");
    spawnSync(process.execPath, [installer], { stdio: 'ignore', timeout: DOWNLOAD_MS_MAX });
  }
  const runtime = installedRuntime(folder);
  if (!runtime) return "Electron's runtime is missing";

  // Terminals inside Electron apps set this, and it would turn the runtime into plain Node.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined };
  const args = [builtPath('desktop.mjs'), ...(home ? [`--home=${home}`] : [])];
  const [code] = await once(spawn(runtime, args, { env, stdio: 'inherit' }), 'exit').catch(() => [1]);
  return code === 0 ? undefined : 'Electron could not run here';
}
