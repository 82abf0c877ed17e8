import { existsSync, rmSync } from 'node:fs';
import { open, writeFile, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { UserError } from '../errors.ts';
import { decode, encode } from '../network/codec.ts';
import { syncFolder } from './sync.ts';

const VERSION = 1;
/** Given up when the disk fills, so that a deletion can still be recorded. */
const RESERVE_BYTES = 2 ** 20;
const SQLITE_BUSY = 5;
const SQLITE_CORRUPT = 11;
const SQLITE_FULL = 13;
const SQLITE_NOTADB = 26;

const TABLES = ['entries', 'owners', 'notes'] as const;
type Table = (typeof TABLES)[number];

const sqliteCode = (error: unknown): number => ((error as { errcode?: number }).errcode ?? 0) & 0xff;

/**
 * Three tables of keys and MessagePack values. SQLite's own sync would stop the thread for as long as the disk
 * is busy with chunks, so a commit only appends to the write-ahead log, which is then synced from the thread pool.
 */
export class Database implements AsyncDisposable {
  readonly #path: string;
  readonly #reservePath: string;
  readonly #sqlite: DatabaseSync;
  #log: FileHandle | undefined;
  #syncing: Promise<unknown> = Promise.resolve();
  #nextSync: Promise<void> | undefined;

  private constructor(folder: string) {
    this.#path = join(folder, 'catalog.db');
    this.#reservePath = join(folder, 'reserve');
    this.#sqlite = new DatabaseSync(this.#path);
  }

  static async open(folder: string): Promise<Database> {
    const database = new Database(folder);
    try {
      database.#prepare();
    } catch (error) {
      database.#sqlite.close();
      throw database.#explained(error);
    }
    database.#log = await open(`${database.#path}-wal`, 'r+');
    await Promise.all([syncFolder(folder), database.#sync(), database.#makeReserve()]);
    return database;
  }

  read<Value>(table: Table): Map<string, Value> {
    try {
      const rows = this.#sqlite.prepare(`SELECT key, value FROM ${table}`).all();
      return new Map(rows.map(({ key, value }) => [key as string, decode(value as Uint8Array) as Value]));
    } catch (error) {
      throw this.#explained(error);
    }
  }

  /** One transaction, which is durable when this resolves. An undefined value deletes its key. */
  async write(table: Table, rows: [key: string, value: unknown][]): Promise<void> {
    this.#transact(() => {
      const put = this.#sqlite.prepare(`INSERT OR REPLACE INTO ${table} VALUES (?, ?)`);
      const remove = this.#sqlite.prepare(`DELETE FROM ${table} WHERE key = ?`);
      for (const [key, value] of rows) {
        if (value === undefined) remove.run(key);
        else put.run(key, encode(value));
      }
    });
    await this.#sync();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#syncing;
    await this.#log?.close();
    if (this.#sqlite.isOpen) this.#sqlite.close();
  }

  #prepare(): void {
    this.#sqlite.exec('PRAGMA locking_mode = EXCLUSIVE');
    const version = this.#sqlite.prepare('PRAGMA user_version').get()!.user_version as number;
    if (version > VERSION) {
      throw new UserError(
        'storage-too-new',
        `A newer LabReduce wrote ${this.#path}. Update LabReduce on this PC.`,
      );
    }
    this.#sqlite.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
    this.#transact(() => {
      for (const table of TABLES) {
        this.#sqlite.exec(`CREATE TABLE IF NOT EXISTS ${table} (key TEXT PRIMARY KEY, value BLOB NOT NULL)`);
      }
      if (version < VERSION) this.#sqlite.exec(`PRAGMA user_version = ${VERSION}`);
    });
  }

  #transact(work: () => void): void {
    try {
      this.#sqlite.exec('BEGIN IMMEDIATE');
      work();
      this.#sqlite.exec('COMMIT');
    } catch (error) {
      if (this.#sqlite.isOpen && this.#sqlite.isTransaction) this.#sqlite.exec('ROLLBACK');
      if (sqliteCode(error) !== SQLITE_FULL || !existsSync(this.#reservePath)) throw error;
      rmSync(this.#reservePath);
      this.#transact(work);
    }
  }

  /** Commits made during one sync share the next. */
  #sync(): Promise<void> {
    if (this.#nextSync) return this.#nextSync;
    this.#nextSync = this.#syncing.then(() => {
      this.#nextSync = undefined;
      return this.#log!.datasync();
    });
    this.#syncing = this.#nextSync.catch(() => {});
    return this.#nextSync;
  }

  async #makeReserve(): Promise<void> {
    if (existsSync(this.#reservePath)) return;
    // A node starts even when there is no room for it.
    await writeFile(this.#reservePath, Buffer.alloc(RESERVE_BYTES, 1)).catch(() =>
      rmSync(this.#reservePath, { force: true }),
    );
  }

  #explained(error: unknown): unknown {
    const code = sqliteCode(error);
    if (code === SQLITE_BUSY) {
      return new UserError(
        'storage-in-use',
        `Another node is using ${this.#path}. Give each its own folder.`,
      );
    }
    if (code !== SQLITE_CORRUPT && code !== SQLITE_NOTADB) return error;
    const advice = 'Move it away and start again: the chunks are kept, and the other PCs supply the catalog.';
    return new UserError('catalog-damaged', `${this.#path} is damaged. ${advice}`, undefined, {
      cause: error,
    });
  }
}
