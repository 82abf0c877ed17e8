// Keeps replicas of jobs' journals and their checkpoint on disk, so that jobs survive a lost master or a
// power cut. What goes into a journal is decided in ../machine/journal.ts.
import type { Stop } from '../../runtime.ts';
import { decodeCheckpoint, encodeCheckpoint } from './checkpoint.ts';
import { SPENT_ATTEMPTS_MAX } from '../machine/journal.ts';
import type { JournalEntry } from '../protocol.ts';
import type { SchedulingPorts } from '../types.ts';

const SAVE_AFTER_MS = 1000;
/** A large checkpoint is saved less often, so that saving stays a small part of this node's time. */
const SAVE_MS_PER_BYTE = 1 / 1000;

function forgetSpentAttempts(journal: Map<string, JournalEntry>): void {
  const spent = [...journal.values()].filter((entry) => entry.type === 'attempt' && !entry.product);
  for (const { key } of spent.slice(0, -SPENT_ATTEMPTS_MAX)) journal.delete(key);
}

/** This PC's copy of the journals of unfinished jobs, kept in memory and saved to disk as a checkpoint. */
export class JournalReplica implements Disposable {
  readonly journals = new Map<string, Map<string, JournalEntry>>();
  readonly #ports: SchedulingPorts;
  #stopTimer: Stop | undefined;
  #onDisk = false;
  #savedBytes = 0;

  constructor(ports: SchedulingPorts) {
    this.#ports = ports;
  }

  /** An unreadable checkpoint is ignored: without it, some tasks merely run again. */
  async load(): Promise<void> {
    const { checkpoints, catalog, runtime } = this.#ports;
    try {
      const bytes = await checkpoints.load();
      const entries = bytes ? decodeCheckpoint(bytes) : [];
      this.#onDisk = entries.length > 0;
      for (const entry of entries) if (!catalog.hasEnded(entry.job)) this.#enter(entry);
    } catch (error) {
      runtime.log.warn(
        { error },
        'The checkpoint is damaged or from a newer LabReduce, so some tasks may run again',
      );
    }
  }

  keep(entries: JournalEntry[]): void {
    for (const entry of entries) this.#enter(entry);
    this.#saveSoon();
  }

  forget(job: string): void {
    if (this.journals.delete(job)) this.#saveSoon();
  }

  [Symbol.dispose](): void {
    this.#stopTimer?.();
  }

  #enter(entry: JournalEntry): void {
    const journal = this.journals.get(entry.job) ?? new Map<string, JournalEntry>();
    this.journals.set(entry.job, journal.set(entry.key, entry));
  }

  #saveSoon(): void {
    if (this.#stopTimer) return;
    const { checkpoints, runtime } = this.#ports;
    this.#stopTimer = runtime.after(SAVE_AFTER_MS + this.#savedBytes * SAVE_MS_PER_BYTE, () => {
      this.#stopTimer = undefined;
      for (const journal of this.journals.values()) forgetSpentAttempts(journal);
      const entries = [...this.journals.values()].flatMap((journal) => [...journal.values()]);
      if (entries.length === 0 && !this.#onDisk) return;
      this.#onDisk = entries.length > 0;
      const bytes = encodeCheckpoint(entries);
      this.#savedBytes = bytes.length;
      checkpoints
        .save(bytes)
        .catch((error: unknown) => runtime.log.warn({ error }, 'The checkpoint could not be saved'));
    });
  }
}
