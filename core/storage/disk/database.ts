import { existsSync, rmSync } from 'node:fs';
import { open, writeFile, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { UserError } from '../../errors.ts';
import { syncFolder } from './sync.ts';

/** Version 1 has the same tables. The number was raised because 0.1.0 would delete chunks that newer entries need. */
const VERSION = 2;
/** A file of this size is deleted when the disk fills, to make room for recording a deletion. */
const RESERVE_BYTES = 2 ** 20;
const UNUSED_PAGES_MAX = 256;
const SQLITE_BUSY = 5;
const SQLITE_CORRUPT = 11;
const SQLITE_FULL = 13;
const SQLITE_NOTADB = 26;

const TABLES = ['entries', 'owners', 'notes'] as const;
type Table = (typeof TABLES)[number];

const sqliteCode = (error: unknown): number => ((error as { errcode?: number }).errcode ?? 0) & 0xff;

/**
 * Three tables of keys and bytes. SQLite's own sync would stop the thread for as long as the disk
 * is busy with chunks, so a commit only appends to the write-ahead log, which is then synced from the thread pool.
 */
export class Database implements AsyncDisposable {
  readonly #path: string;
  readonly #reservePath: string;
  readonly #sqlite: DatabaseSync;
  #version = 0;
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

  read(table: Table): Map<string, Uint8Array> {
    try {
      const rows = this.#sqlite.prepare(`SELECT key, value FROM ${table}`).all();
      return new Map(rows.map(({ key, value }) => [key as string, value as Uint8Array]));
    } catch (error) {
      throw this.#explained(error);
    }
  }

  /** One transaction, which is durable when this resolves. An undefined value deletes its key. */
  async write(table: Table, rows: [key: string, value: Uint8Array | undefined][]): Promise<void> {
    this.#transact(() => {
      const put = this.#sqlite.prepare(`INSERT OR REPLACE INTO ${table} VALUES (?, ?)`);
      const remove = this.#sqlite.prepare(`DELETE FROM ${table} WHERE key = ?`);
      for (const [key, value] of rows) {
        if (value === undefined) remove.run(key);
        else put.run(key, value);
      }
      // Raise the version here and not on opening, which must work on a full disk.
      if (this.#version < VERSION) this.#sqlite.exec(`PRAGMA user_version = ${VERSION}`);
    });
    this.#version = VERSION;
    await this.#sync();
  }

  /** Gives the disk its space back once most of the file is unused. */
  shrink(): void {
    if (!this.#sqlite.isOpen) return;
    const pages = (name: string): number => this.#sqlite.prepare(`PRAGMA ${name}`).get()![name] as number;
    if (pages('freelist_count') > Math.max(UNUSED_PAGES_MAX, pages('page_count') / 2))
      this.#sqlite.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)');
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#syncing;
    await this.#log?.close();
    if (this.#sqlite.isOpen) this.#sqlite.close();
  }

  #prepare(): void {
    this.#sqlite.exec('PRAGMA locking_mode = EXCLUSIVE');
    this.#version = this.#sqlite.prepare('PRAGMA user_version').get()!.user_version as number;
    if (this.#version > VERSION) {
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
    });
  }

  /** On a full disk, it tries again in the space that the log already has, and then in that of the reserve. */
  #transact(work: () => void): void {
    const remedies = [
      () => {},
      () => this.#sqlite.exec('PRAGMA wal_checkpoint(RESTART)'),
      () => rmSync(this.#reservePath, { force: true }),
    ];
    let cause: unknown;
    for (const remedy of remedies) {
      try {
        remedy();
        this.#sqlite.exec('BEGIN IMMEDIATE');
        work();
        return this.#sqlite.exec('COMMIT');
      } catch (error) {
        if (this.#sqlite.isOpen && this.#sqlite.isTransaction) this.#sqlite.exec('ROLLBACK');
        if (sqliteCode(error) !== SQLITE_FULL) throw error;
        cause = error;
      }
    }
    throw new UserError(
      'catalog-disk-full',
      `The disk that holds ${this.#path} is full. Free some space on it.`,
      undefined,
      { cause },
    );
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
