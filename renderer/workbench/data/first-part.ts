import type { ReadOptions } from '../../../core/formats/types.ts';
import type { PickedFile } from '../../api/upload.ts';
import { isArchiveName, isPackedName } from '../files/packed-names.ts';

const FILES_MAX = 20;
const TEXT_BYTES_MAX = 256 * 1024;
/** For what cannot be read from its first part alone. */
const WHOLE_BYTES_MAX = 16 * 2 ** 20;
const ROW_GROUP_BYTES_MAX = 64 * 2 ** 20;
const LINE_FEED = 10;

/** Cutting at a line end keeps every character whole. The node drops a record that is still open there. */
function lastLineEnd(bytes: Uint8Array): number {
  const end = bytes.lastIndexOf(LINE_FEED, -2) + 1;
  // Little-endian UTF-16 has the rest of the line feed still to come.
  return bytes[end] === 0 && end % 2 === 1 ? end + 1 : end;
}

async function expandedStart(blob: Blob): Promise<Blob> {
  const blocks: BlobPart[] = [];
  let length = 0;
  const reader = blob.stream().pipeThrough(new DecompressionStream('gzip')).getReader();
  while (length <= TEXT_BYTES_MAX) {
    const { value } = await reader.read();
    if (!value) break;
    blocks.push(value);
    length += value.length;
  }
  void reader.cancel();
  return new Blob(blocks);
}

/** The start is compressed again to keep the file's name, which `exclude` and `encodings` match. */
async function startOfGzip({ name, blob }: PickedFile, reading: ReadOptions): Promise<PickedFile | null> {
  const start = await startOf({ name: name.slice(0, -3), blob: await expandedStart(blob) }, reading);
  if (!start) return null;
  return {
    ...start,
    name,
    blob: await new Response(start.blob.stream().pipeThrough(new CompressionStream('gzip'))).blob(),
  };
}

async function startOfParquet({ name, blob }: PickedFile): Promise<PickedFile> {
  const { parquetStart } = await import('./parquet-start.ts');
  return { name, blob: await parquetStart(blob, ROW_GROUP_BYTES_MAX) };
}

async function startOf({ name, blob }: PickedFile, reading: ReadOptions): Promise<PickedFile | null> {
  if (blob.size <= TEXT_BYTES_MAX) return { name, blob };
  const whole = blob.size <= WHOLE_BYTES_MAX ? { name, blob } : null;
  if (reading.format === 'files' || isArchiveName(name) || /\.json$/i.test(name)) return whole;
  if (/\.gz$/i.test(name)) return whole ?? startOfGzip({ name, blob }, reading).catch(() => null);
  if (/\.parquet$/i.test(name)) return whole ?? startOfParquet({ name, blob }).catch(() => null);
  if (isPackedName(name)) return whole;
  const end = reading.recordBytes
    ? Math.ceil(TEXT_BYTES_MAX / reading.recordBytes) * reading.recordBytes
    : lastLineEnd(new Uint8Array(await blob.slice(0, TEXT_BYTES_MAX).arrayBuffer()));
  return end > 0 ? { name, blob: blob.slice(0, end), truncated: true } : whole;
}

/** The node decides what is litter. This only keeps a folder such as .git from filling a sample. */
export function visibleFiles(files: PickedFile[]): PickedFile[] {
  const visible = files.filter(({ found = '' }) => !/(^|\/)(\.|__MACOSX\/)/.test(found));
  return visible.length > 0 ? visible : files;
}

/** Enough of the files for a preview and a trial, however large they are. Empty if none has a part to give. */
export async function firstPart(files: PickedFile[], reading: ReadOptions): Promise<PickedFile[]> {
  const part: PickedFile[] = [];
  let bytes = 0;
  for (const file of visibleFiles(files).slice(0, FILES_MAX)) {
    const start = await startOf(file, reading);
    if (!start) continue;
    part.push({ ...file, ...start });
    bytes += start.blob.size;
    if (bytes >= 2 * TEXT_BYTES_MAX) break;
  }
  return part;
}

export const isPreviewedWhole = (files: PickedFile[]): boolean =>
  files.length <= FILES_MAX && files.reduce((sum, { blob }) => sum + blob.size, 0) <= TEXT_BYTES_MAX;
