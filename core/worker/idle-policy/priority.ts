import { writeFile } from 'node:fs/promises';
import { constants, getPriority, setPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

const LOWEST = constants.priority.PRIORITY_LOW;
/** Linux lets an ordinary user change one session's priority every 100 ms, across the whole PC. */
const RETRY_MS = 110;

/** A process inherits the node's priority, which may be lower already. No task fails over its priority. */
function lowerTo(pid: number, priority: number): void {
  try {
    if (getPriority(pid) < priority) setPriority(pid, priority);
  } catch {
    // It has exited, or the system does not allow the change.
  }
}

/** On Unix, makes a command start at a runner's priority. */
export function withNice(command: string[], lowest: boolean): string[] {
  if (process.platform === 'win32') return command;
  const steps = (lowest ? LOWEST : constants.priority.PRIORITY_BELOW_NORMAL) - getPriority();
  return ['/usr/bin/nice', '-n', String(Math.max(0, steps)), ...command];
}

export const rankBelowNode = (pid: number): void => lowerTo(pid, constants.priority.PRIORITY_BELOW_NORMAL);

/**
 * Puts a process, which must lead its own session, behind every other program. Linux shares the CPU
 * equally between sessions whatever their processes' nice values, so the session is lowered too.
 */
export async function lowerPriority(pid: number): Promise<void> {
  lowerTo(pid, LOWEST);
  if (process.platform !== 'linux') return;
  for (;;) {
    try {
      return await writeFile(`/proc/${pid}/autogroup`, String(LOWEST));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') return;
      await sleep(RETRY_MS, undefined, { ref: false });
    }
  }
}
