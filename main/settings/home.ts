// Every command loads this file, so it imports nothing heavy.
import { existsSync } from 'node:fs';
import { posix, resolve, win32 } from 'node:path';
import envPaths from 'env-paths';
import { readAddress } from '../address.ts';

export interface MachinePaths {
  settingsFolder: string;
  settingsFile: string;
  /** Exists while the service is installed, whether or not it runs. */
  installedMark: string;
  /** On Windows any user can make the other paths. Only an administrator can make this, once they are checked. */
  trustMark: string | null;
  serviceHome: string;
}

export function machinePaths(platform: NodeJS.Platform = process.platform): MachinePaths {
  const path = platform === 'win32' ? win32 : posix;
  const folders: Partial<Record<NodeJS.Platform, string>> = {
    win32: win32.join(process.env.ProgramData ?? 'C:\\ProgramData', 'LabReduce'),
    darwin: '/Library/Application Support/LabReduce',
  };
  const settingsFolder = folders[platform] ?? '/etc/labreduce';
  const commonFiles = process.env.CommonProgramFiles ?? 'C:\\Program Files\\Common Files';
  return {
    settingsFolder,
    settingsFile: path.join(settingsFolder, 'settings.json'),
    installedMark: path.join(settingsFolder, 'service-installed'),
    trustMark: platform === 'win32' ? win32.join(commonFiles, 'LabReduce-service') : null,
    serviceHome: platform in folders ? path.join(settingsFolder, 'node') : '/var/lib/labreduce',
  };
}

export function userHome(): string {
  return envPaths('labreduce', { suffix: '' }).data;
}

const isTrusted = ({ trustMark }: MachinePaths): boolean => trustMark === null || existsSync(trustMark);

export const serviceIsInstalled = (paths = machinePaths()): boolean =>
  isTrusted(paths) && existsSync(paths.installedMark);

/** Where the keys, tokens, settings and data of this PC's nodes are. */
export function privateFolders(home: string, storageFolder: string | null): string[] {
  const { settingsFolder, serviceHome } = machinePaths();
  const others = [storageFolder, process.env.LABREDUCE_SETTINGS].flatMap((path) =>
    path ? resolve(path) : [],
  );
  return [resolve(home), userHome(), settingsFolder, serviceHome, ...others];
}

/** A service that crashed leaves its address behind, so the process is looked for too. */
function serviceRuns(serviceHome: string): boolean {
  try {
    const address = readAddress(serviceHome);
    return address !== undefined && process.kill(address.pid, 0);
  } catch (error) {
    // The service's account is not ours, so a live process refuses the signal.
    const { code, syscall } = error as NodeJS.ErrnoException;
    return code === 'EPERM' && syscall === 'kill';
  }
}

/** The data folder: `--home`, LABREDUCE_HOME, a running service's, or else this user's own. */
export function findHome(flag?: string, paths = machinePaths()): string {
  const chosen = flag || process.env.LABREDUCE_HOME;
  if (chosen) return resolve(chosen);
  return isTrusted(paths) && serviceRuns(paths.serviceHome) ? paths.serviceHome : userHome();
}
