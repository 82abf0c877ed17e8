import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { UserError } from '../../core/errors.ts';

const SQLITE_BUSY = 5;

/** SQLite's lock works on every system and ends with its process, so a crash leaves nothing to clear. */
export function lockHome(home: string): Disposable {
  const lock = new DatabaseSync(join(home, 'node.lock'));
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return lock;
  } catch (error) {
    lock.close();
    if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error;
    throw new UserError(
      'node-running',
      `A node is already running in ${home}. Stop it, or give this one another --home.`,
    );
  }
}
