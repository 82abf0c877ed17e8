import { readFileSync } from 'node:fs';

/** Of a process and all below it. */
export function residentMegabytes(pid: number | string): number {
  try {
    const own = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1000;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
    return children.reduce((total, child) => total + residentMegabytes(child), own);
  } catch {
    // It ended just now.
    return 0;
  }
}
