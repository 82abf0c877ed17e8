// Freezes and thaws a process with all that it started.
import { execFileSync } from 'node:child_process';
import { procTable } from '../idle-policy/other-cpu.ts';

/** Windows has no signal for it. */
export const CAN_PAUSE = process.platform !== 'win32';
/** A process may start another just before it is stopped. */
const ROUNDS_MAX = 5;

function parents(): [pid: number, parent: number | undefined][] {
  if (process.platform === 'linux') return procTable.pids().map((pid) => [pid, procTable.read(pid)?.parent]);
  const rows = execFileSync('ps', ['-A', '-o', 'pid=', '-o', 'ppid='], { encoding: 'utf8' })
    .trim()
    .split('\n');
  return rows.map((row) => row.trim().split(/\s+/).map(Number) as [number, number]);
}

/** Parents come first. In a Linux sandbox an orphan is adopted inside it, and so is still found. */
function familyOf(root: number): number[] {
  const children = Map.groupBy(parents(), ([, parent]) => parent);
  const family = [root];
  for (const pid of family) family.push(...(children.get(pid) ?? []).map(([child]) => child));
  return family;
}

export function signalFamily(root: number, signal: 'SIGSTOP' | 'SIGCONT'): void {
  const signalled = new Set<number>();
  for (let round = 0; round < ROUNDS_MAX; round++) {
    const fresh = familyOf(root).filter((pid) => !signalled.has(pid));
    if (fresh.length === 0) return;
    // A shell with job control acts when it sees a child stopped, so it stops first and goes on last.
    for (const pid of signal === 'SIGSTOP' ? fresh : fresh.reverse()) {
      signalled.add(pid);
      try {
        process.kill(pid, signal);
      } catch {
        // It has just ended.
      }
    }
  }
}
