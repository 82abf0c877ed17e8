// Reads a stored dataset back, as files or as rows to show.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { readBlocksAround, type Block, type RecordRange } from '../chunk/blocks.ts';
import { ChunkFile } from '../chunk/chunk-file.ts';
import { CsvScanner } from '../csv/csv-scanner.ts';
import { groupIntoFiles } from '../import/file-parts.ts';
import { UniqueNames } from '../names.ts';
import { decodeText, recordsOf } from './records.ts';
import type { Chunk, Contents, FileStream, OpenChunk } from '../types.ts';

const READ_BYTES = 2 ** 20;
const SHOWN_CHARS_MAX = 2000;

/** Shows part of a Parquet chunk, in a dataset of mixed formats. */
export type ParquetRows = (
  chunk: Chunk,
  range: RecordRange,
) => Promise<{ columns: string[]; rows: string[][] }>;

type Opened = Awaited<ReturnType<OpenChunk>>;

/** The original bytes of each file, unless import expanded or converted it. */
export async function* storedFiles(
  contents: Contents,
  openChunk: OpenChunk,
  signal: AbortSignal,
): AsyncGenerator<FileStream, void> {
  // An append may bring a file of a name that the dataset has already.
  const names = new UniqueNames();
  for await (const file of groupIntoFiles(storedParts(contents, openChunk, signal)))
    yield { ...file, name: names.claim(file.name), stored: true };
}

/** Each file's name, and then its bytes. */
async function* storedParts(
  { chunks }: Contents,
  openChunk: OpenChunk,
  signal: AbortSignal,
): AsyncGenerator<string | Buffer, void> {
  for await (const path of chunkPaths(
    chunks.map(({ id }) => id),
    openChunk,
    signal,
  )) {
    using chunk = new ChunkFile(path);
    let held: Buffer = Buffer.alloc(0);
    for (const [index, { name, start, continued }] of chunk.footer.segments.entries()) {
      if (!continued) yield name;
      for (let at = start, end = chunk.segmentEnd(index); at < end;) {
        if (held.length === 0) {
          await yieldToEventLoop(undefined, { signal });
          held = chunk.read(at, Math.min(chunk.bytes, at + READ_BYTES));
        }
        const data = held.subarray(0, end - at);
        held = held.subarray(data.length);
        at += data.length;
        yield data;
      }
    }
  }
}

/** Lends each chunk in turn while the next is being fetched. */
async function* chunkPaths(
  ids: string[],
  openChunk: OpenChunk,
  signal: AbortSignal,
): AsyncGenerator<string, void> {
  const open = (id?: string): Promise<Opened> | undefined => (id ? openChunk(id, signal) : undefined);
  let coming = open(ids[0]);
  try {
    for (let index = 1; coming; index++) {
      using lent = await coming;
      coming = open(ids[index]);
      coming?.catch(() => {});
      yield lent.path;
    }
  } finally {
    coming?.then((lent) => lent[Symbol.dispose]()).catch(() => {});
  }
}

/** Records by position, as text. A table's rows are shown under their columns' names. */
export async function storedRows(
  contents: Contents,
  openChunk: OpenChunk,
  start: number,
  count: number,
  signal: AbortSignal,
  parquetRows?: ParquetRows,
): Promise<{ columns: string[]; rows: string[][] }> {
  if (contents.reading.verbatim) return listedFiles(contents, openChunk, start, count, signal);
  const shown: Map<string, string>[] = [];
  let before = 0;
  for (const stored of contents.chunks) {
    const { id, records } = stored;
    const range = { from: Math.max(0, start - before), to: Math.min(records, start + count - before) };
    before += records;
    if (range.from >= range.to) continue;
    using lent = await openChunk(id, signal);
    using chunk = new ChunkFile(lent.path);
    if (chunk.parquetFooter && parquetRows) {
      const { columns, rows } = await parquetRows(stored, range);
      for (const cells of rows) shown.push(new Map(columns.map((name, index) => [name, cells[index]!])));
      continue;
    }
    for (const block of readBlocksAround(chunk, range)) {
      let record = block.record;
      for (const fields of fieldsOf(block)) {
        if (record >= range.from && record < range.to) shown.push(fields);
        if (++record >= range.to) break;
      }
    }
  }
  const columns = [
    ...new Set([...(contents.columns ?? []), ...shown.flatMap((fields) => [...fields.keys()])]),
  ];
  const rows = shown.map((fields) =>
    columns.map((name) => (fields.get(name) ?? '').slice(0, SHOWN_CHARS_MAX)),
  );
  return { columns, rows };
}

/** Files that were stored byte for byte have no records to show, so each is a row. */
async function listedFiles(
  { chunks, fileStarts }: Contents,
  openChunk: OpenChunk,
  start: number,
  count: number,
  signal: AbortSignal,
): Promise<{ columns: string[]; rows: string[][] }> {
  const files: { name: string; bytes: number }[] = [];
  let next = 0;
  for (const [place, { id, bytes }] of chunks.entries()) {
    const [starts, continues] = fileStarts![place]!;
    const isWanted = (file: number): boolean => file >= start && file < start + count;
    const open = continues && isWanted(next - 1) ? files.at(-1) : undefined;
    if (open && starts === 0) open.bytes += bytes;
    else if (open || (starts > 0 && next < start + count && next + starts > start)) {
      using lent = await openChunk(id, signal);
      using chunk = new ChunkFile(lent.path);
      for (const [index, { name, start: from, continued }] of chunk.footer.segments.entries()) {
        const length = chunk.segmentEnd(index) - from;
        if (continued && open) open.bytes += length;
        else if (!continued && isWanted(next + index - Number(continues)))
          files.push({ name, bytes: length });
      }
    }
    next += starts;
  }
  return { columns: ['file', 'bytes'], rows: files.map(({ name, bytes }) => [name, String(bytes)]) };
}

function* fieldsOf(block: Block): Generator<Map<string, string>, void> {
  const { layout, file, bytes } = block;
  if (layout.format === 'files') {
    yield new Map(Object.entries({ file, bytes: String(bytes.length) }));
  } else if (layout.format === 'csv') {
    // A malformed row is shown as it is: seeing it is how a wrong option is noticed.
    for (const rows = new CsvScanner(decodeText(bytes), block.line, layout); rows.next();) {
      const cells = rows
        .cells()
        .map((cell, index) => [layout.columns?.[index] ?? `column${index + 1}`, cell] as const);
      const own = cells.filter(([, cell], index) => cell !== '' || index < (layout.columns?.length ?? 0));
      yield new Map([...own, ...(layout.folderCells ?? [])]);
    }
  } else {
    for (const records = recordsOf(block); records.next();) {
      yield new Map(Object.entries({ file, line: String(records.line), record: records.text() }));
    }
  }
}
