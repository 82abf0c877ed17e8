// Every command loads this file, so it imports nothing heavy.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';

export interface MachinePaths {
  serviceHome: string;
  settingsFile: string;
}

export function machinePaths(platform: NodeJS.Platform = process.platform): MachinePaths {
  if (platform === 'linux')
    return { serviceHome: '/var/lib/labreduce', settingsFile: '/etc/labreduce/settings.json' };
  const folder =
    platform === 'win32'
      ? join(process.env.ProgramData ?? 'C:\\ProgramData', 'LabReduce')
      : '/Library/Application Support/LabReduce';
  return { serviceHome: join(folder, 'node'), settingsFile: join(folder, 'settings.json') };
}

export function userHome(): string {
  return envPaths('labreduce', { suffix: '' }).data;
}

/** A service that crashed leaves its api.json behind, so the process is looked for too. */
function serviceRuns(serviceHome: string): boolean {
  try {
    const { pid } = JSON.parse(readFileSync(join(serviceHome, 'api.json'), 'utf8')) as { pid: number };
    return process.kill(pid, 0);
  } catch (error) {
    // The service's account is not ours, so a live process refuses the signal.
    const { code, syscall } = error as NodeJS.ErrnoException;
    return code === 'EPERM' && syscall === 'kill';
  }
}

/** The data folder: `--home`, LABREDUCE_HOME, a running service's, or else this user's own. */
export function findHome(flag?: string): string {
  const chosen = flag || process.env.LABREDUCE_HOME;
  if (chosen) return resolve(chosen);
  const { serviceHome } = machinePaths();
  return serviceRuns(serviceHome) ? serviceHome : userHome();
}
