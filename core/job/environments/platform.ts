import { join } from 'node:path';

/** conda's names for the systems that LabReduce runs on. */
export const PLATFORMS = ['linux-64', 'linux-aarch64', 'osx-64', 'osx-arm64', 'win-64', 'win-arm64'] as const;

const SYSTEMS: Partial<Record<NodeJS.Platform, string>> = { darwin: 'osx', win32: 'win' };

/** This PC's platform, as conda names it. */
export function thisPlatform(): string {
  const system = SYSTEMS[process.platform] ?? process.platform;
  if (process.arch === 'x64') return `${system}-64`;
  return `${system}-${system === 'linux' && process.arch === 'arm64' ? 'aarch64' : process.arch}`;
}

export const pythonIn = (prefix: string): string =>
  process.platform === 'win32' ? join(prefix, 'python.exe') : join(prefix, 'bin', 'python');
