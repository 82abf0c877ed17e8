// Storage's files: the `Disk` port on real chunk files and SQLite (this file), and the master's checkpoint.
// Every write is synced before it resolves.
import { readdirSync, statfsSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDiskFull } from '../../disk-full.ts';
import { readBlob, verifyChunkFile, writeBlob } from '../../formats/chunk/chunk-file.ts';
import { chunkIdSchema } from '../../formats/types.ts';
import { decode, encode } from '../../codec.ts';
import { rename } from '../../rename.ts';
import type { Database } from './database.ts';
import { codeOf, noRoomError } from '../errors.ts';
import type { Disk } from '../ports.ts';
import { syncFile, syncFolder } from './sync.ts';

const FRESH_MS = 5 * 60_000;

const decoded = (bytes: Uint8Array | undefined): unknown => bytes && decode(bytes);

export function realDisk(database: Database, chunksFolder: string, scratchFolder: string): Disk {
  const pathOf = (id: string): string => join(chunksFolder, id);
  const sizeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.size;
  const setOwners = (id: string, owners?: string[]): Promise<void> =>
    database.write('owners', [[id, owners && encode(owners)]]);
  const stampOf = (id: string): string => {
    const stats = statSync(pathOf(id), { throwIfNoEntry: false });
    return `${stats?.size} ${stats?.ctimeMs}`;
  };
  const fresh = new Map<string, string>();
  const freeBytes = (): number => {
    const { bavail, bsize } = statfsSync(chunksFolder);
    return bavail * bsize;
  };

  return {
    entries: () => Array.from(database.read('entries'), ([id, bytes]) => ({ id, bytes })),
    appendEntries: (entries) =>
      database.write(
        'entries',
        entries.map(({ id, bytes }) => [id, bytes]),
      ),
    async removeEntries(ids) {
      await database.write(
        'entries',
        ids.map((id) => [id, undefined]),
      );
      database.shrink();
    },
    note: (key) => decoded(database.read('notes').get(key)),
    setNote: (key, value) => database.write('notes', [[key, encode(value)]]),

    copies() {
      const owners = database.read('owners');
      return readdirSync(chunksFolder)
        .filter((name) => chunkIdSchema.safeParse(name).success)
        .map((id) => ({
          id,
          fileBytes: sizeOf(pathOf(id)) ?? 0,
          owners: (decoded(owners.get(id)) as string[] | undefined) ?? [],
        }));
    },
    // Record the owners before the file appears, and erase them after it has gone: a file without owners is never removed.
    async keep(path, id, owners) {
      await Promise.all([syncFile(path), setOwners(id, owners)]);
      await rename(path, pathOf(id));
      fresh.set(id, stampOf(id));
      setTimeout(() => fresh.delete(id), FRESH_MS).unref();
      await syncFolder(chunksFolder);
    },
    async remove(id) {
      await rm(pathOf(id), { force: true });
      await syncFolder(chunksFolder);
      // A full disk must not stop further removals, and an owner record without a file is harmless.
      await setOwners(id, undefined).catch((error: unknown) => {
        if (!isDiskFull(error)) throw error;
      });
    },
    setOwners,
    pathOf,
    sizeOf,
    isIntact: (path, id) =>
      verifyChunkFile(path, id).catch((error: unknown) => {
        if (codeOf(error) === 'ENOENT' || codeOf(error) === 'EIO') return false;
        throw error;
      }),
    isFresh: (id) => fresh.get(id) === stampOf(id),
    // What cannot be deleted now goes at the next start.
    discard: (path) => void rm(path, { force: true, maxRetries: 3 }).catch(() => {}),
    async writeBlob(bytes) {
      try {
        return writeBlob(scratchFolder, bytes);
      } catch (error) {
        throw isDiskFull(error)
          ? noRoomError("on this PC's disk", bytes.length, { freeBytes: freeBytes() })
          : error;
      }
    },
    readBlob: async (path) => readBlob(path),
    freeBytes,
  };
}
