import { isUtf8 } from 'node:buffer';
import { pipeline } from 'node:stream';
import { crc32, createInflateRaw } from 'node:zlib';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { UserError } from '../../errors.ts';
import { containedName } from '../names.ts';
import type { SourceFile } from '../import/source.ts';
import type { FileStream, ReadOptions } from '../types.ts';
import { spool, type Workspace } from '../import/workspace.ts';

const UNIX_TYPE_MASK = 0o170000;
const UNIX_SYMLINK = 0o120000;

export async function openZip(path: string): Promise<{ zip: ZipFile; entries: Entry[] } & Disposable> {
  // Decoding the names would also refuse the whole archive for one that starts with `../`.
  const zip = await yauzl.openPromise(path, { autoClose: false, decodeStrings: false });
  try {
    return { zip, entries: await Array.fromAsync(zip.eachEntry()), [Symbol.dispose]: () => zip.close() };
  } catch (error) {
    zip.close();
    throw error;
  }
}

/** In the order of their paths. */
export async function* readZip(
  { name, source }: SourceFile,
  readOptions: ReadOptions,
  workspace: Workspace,
): AsyncGenerator<FileStream, void> {
  await using copy = await spool(name, source, workspace);
  using archive = await openZip(copy.path);
  const files = archive.entries
    .filter((entry) => ((entry.externalFileAttributes >>> 16) & UNIX_TYPE_MASK) !== UNIX_SYMLINK)
    .map((entry) => ({ entry, path: entryPath(entry, readOptions.encoding) }))
    .filter(({ path }) => !path.endsWith('/'))
    .sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
  for (const { entry, path } of files) {
    async function* bytes(): AsyncGenerator<Buffer, void> {
      if (entry.isEncrypted())
        throw new UserError('unreadable-entry', `${name} has a password. Unpack it first.`, {
          file: name,
          fault: 'password',
        });
      yield* entryBytes(archive.zip, entry);
    }
    yield { name: `${name}/${containedName(path)}`, found: path, bytes: bytes() };
  }
}

/** macOS writes UTF-8 without saying so, and Windows writes the PC's own code page. */
function entryPath({ fileNameRaw, generalPurposeBitFlag, extraFields }: Entry, encoding?: string): string {
  if (isUtf8(fileNameRaw)) return fileNameRaw.toString().replaceAll('\\', '/');
  if (encoding) return new TextDecoder(encoding).decode(fileNameRaw).replaceAll('\\', '/');
  return yauzl.getFileNameLowLevel(generalPurposeBitFlag, fileNameRaw, extraFields, false);
}

const DEFLATED = 8;
const INFLATE_BYTES = 2 ** 18;

/** yauzl would inflate in small steps, which is slow, and it checks no checksum. */
export async function* entryBytes(zip: ZipFile, entry: Entry): AsyncGenerator<Buffer, void> {
  const inflates = entry.compressionMethod === DEFLATED && !entry.isEncrypted();
  const stream = await zip.openReadStreamPromise(entry, inflates ? { decodeFileData: false } : {});
  const chunkSize = Math.min(INFLATE_BYTES, Math.max(64, entry.uncompressedSize));
  const bytes = inflates ? pipeline(stream, createInflateRaw({ chunkSize }), () => {}) : stream;
  let [checksum, length] = [0, 0];
  for await (const data of bytes as AsyncIterable<Buffer>) {
    if ((length += data.length) > entry.uncompressedSize) break;
    checksum = crc32(data, checksum);
    yield data;
  }
  if (length !== entry.uncompressedSize) throw new Error('an entry is not of the size that it states');
  if (checksum !== entry.crc32) throw new Error('an entry fails its checksum');
}
