import { writeFile } from 'node:fs/promises';
import { constants, setPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

const LOWEST = constants.priority.PRIORITY_LOW;
/** Linux lets an ordinary user change one session's priority every 100 ms, across the whole PC. */
const RETRY_MS = 110;

/**
 * Puts a process, which must lead its own session, behind every other program. Linux shares the CPU
 * equally between sessions whatever their processes' nice values, so the session is lowered too.
 */
export async function lowerPriority(pid: number): Promise<void> {
  try {
    setPriority(pid, LOWEST);
  } catch {
    // It has already exited.
    return;
  }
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
