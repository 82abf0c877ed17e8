// A Parquet file during import. Its footer is at its end, so it is held whole: in memory if small, or else on disk.
import { open, type FileHandle } from 'node:fs/promises';
import { UserError } from '../../errors.ts';
import { PARQUET_MAGIC, PARQUET_TRAILER_BYTES, parquetFooterBytes } from '../chunk/chunk-index.ts';
import { damaged } from '../import/damage.ts';
import type { SourceFile } from '../import/source.ts';
import { spool, type Workspace } from '../import/workspace.ts';
import { RECORD_BYTES_MAX } from '../limits.ts';
import {
  columnExtents,
  pageBytes,
  readParquetFooter,
  type ParquetFooter,
  type RowGroup,
} from './parquet-footer.ts';
import type { ParquetReader } from './parquet-survey.ts';

const HELD_BYTES_MAX = 4 * 2 ** 20;
/** A footer takes ten times its size once it is parsed. */
const FOOTER_BYTES_MAX = 32 * 2 ** 20;

/** A page's header is short, unless it has statistics of long text. */
const HEADER_READ_BYTES = [2 ** 14, 2 ** 23];
/** Spark and Dask repeat the footers of a folder's files in this one. */
const SUMMARY = /(?:^|\/)_metadata$/;

interface Bytes {
  size: number;
  read(start: number, end: number): Promise<Buffer>;
}

/** Some bytes that no row group crosses. A file's stretches cover all of it. */
export interface Stretch {
  start: number;
  end: number;
  groups: RowGroup[];
}

export interface ParquetFile extends Bytes, Pick<ParquetFooter, 'schema'> {
  name: string;
  stretches: Stretch[];
}

/** The file can be read until `cleanup` is disposed of. */
export async function openParquet(
  { name, source }: SourceFile,
  workspace: Workspace,
  reader: ParquetReader,
  cleanup: AsyncDisposableStack,
): Promise<ParquetFile> {
  if (!(await source.isLongerThan(HELD_BYTES_MAX))) {
    const whole = await source.peek(HELD_BYTES_MAX);
    return withFooter(name, { size: whole.length, read: async (start, end) => whole.subarray(start, end) });
  }
  const onDisk = async (path: string): Promise<ParquetFile> =>
    withFooter(name, await bytesOf(cleanup.use(await open(path))));
  const { path } = cleanup.use(await spool(name, source, workspace));
  const file = await onDisk(path);
  if (fitsChunks(file)) return file;
  const regrouped = await onDisk(cleanup.use(await reader.regroup(path, name)).path);
  if (fitsChunks(regrouped)) return regrouped;
  throw rowGroupTooLarge(name);
}

export const rowGroupTooLarge = (name: string): UserError =>
  new UserError(
    'row-group-too-large',
    `${name} has a row group that takes too much memory or time to read. Write it with smaller groups.`,
    { file: name },
  );

const fitsChunks = ({ stretches }: ParquetFile): boolean =>
  stretches.every(({ start, end }) => end - start <= RECORD_BYTES_MAX);

export async function bytesOf(handle: FileHandle): Promise<Bytes> {
  const { size } = await handle.stat();
  return {
    size,
    async read(start, end) {
      const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(end - start), 0, end - start, start);
      if (bytesRead < end - start) throw new Error('A temporary file was cut short.');
      return buffer;
    },
  };
}

/** With its trailer. */
export async function footerOf(bytes: Bytes): Promise<Buffer> {
  const { size } = bytes;
  const trailer = await bytes.read(Math.max(0, size - PARQUET_TRAILER_BYTES), size);
  const magic = trailer.toString('latin1', 4);
  if (magic === 'PARE') throw new Error('it is encrypted');
  if (magic !== PARQUET_MAGIC || parquetFooterBytes(trailer) > size)
    throw new Error('it does not end as Parquet does');
  if (parquetFooterBytes(trailer) > FOOTER_BYTES_MAX) throw new Error('its footer is over 32 MB');
  return bytes.read(size - parquetFooterBytes(trailer), size);
}

async function withFooter(name: string, bytes: Bytes): Promise<ParquetFile> {
  try {
    const footer = await footerOf(bytes);
    const { schema, groups } = readParquetFooter(footer, bytes.size - footer.length, SUMMARY.test(name));
    await requirePages(bytes, groups);
    return { ...bytes, name, schema, stretches: stretchesOf(groups, bytes.size) };
  } catch (error) {
    if (!(error instanceof Error) || 'syscall' in error) throw error;
    throw damaged(name, error.name === 'Error' ? error.message : 'its footer is not whole', { cause: error });
  }
}

/** Pages are not decoded, but their headers show whether a part of the file is missing or blank. */
async function requirePages(bytes: Bytes, groups: RowGroup[]): Promise<void> {
  let held: Buffer = Buffer.alloc(0);
  let heldStart = 0;
  for (const [start, end] of groups.flatMap(columnExtents)) {
    for (let at = start; at < end;) {
      let length = at >= heldStart ? pageBytes(held.subarray(at - heldStart)) : undefined;
      for (const size of HEADER_READ_BYTES) {
        if (length !== undefined) break;
        [held, heldStart] = [await bytes.read(at, Math.min(bytes.size, at + size)), at];
        length = pageBytes(held);
      }
      if (length === undefined) throw new Error('part of its data is missing');
      at += length;
    }
  }
}

/** Nearly always each row group is one, but the format lets groups interleave or lie in any order. */
function stretchesOf(groups: RowGroup[], size: number): Stretch[] {
  const laterStarts = groups.map(({ start }) => start);
  for (let index = groups.length - 2; index >= 0; index--)
    laterStarts[index] = Math.min(laterStarts[index]!, laterStarts[index + 1]!);
  const stretches: Stretch[] = [{ start: 0, end: size, groups: [] }];
  let reached = 0;
  for (const [index, group] of groups.entries()) {
    const start = laterStarts[index]!;
    if (index > 0 && start >= reached) {
      stretches.at(-1)!.end = start;
      stretches.push({ start, end: size, groups: [] });
    }
    stretches.at(-1)!.groups.push(group);
    reached = Math.max(reached, group.end);
  }
  return stretches;
}
