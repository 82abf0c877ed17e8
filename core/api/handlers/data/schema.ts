// A table's columns and types, found without a job.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { readBlocks } from '../../../formats/chunk/blocks.ts';
import { ChunkFile } from '../../../formats/chunk/chunk-file.ts';
import { concatenate } from '../../../formats/concatenate.ts';
import { kindOf } from '../../../formats/typed/kinds.ts';
import type { Column, ColumnFindings } from '../../../formats/typed/table.ts';
import type { OpenChunk, ReadOptions } from '../../../formats/types.ts';
import { distinctNames, Rows } from '../../../sql/typing/rows.ts';
import { BlockReader, readResult, type TableSource } from '../../../sql/typing/sources.ts';
import { membersOf, type Dataset } from '../../../storage/catalog/entries.ts';
import type { TableSchema } from '../../contract/calls.ts';
import type { Caller } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { browse } from './browse.ts';
import {
  choicesFor,
  columnsOf,
  cutForTyping,
  emptyColumns,
  headerOf,
  isSmall,
  keyOf,
  recutFor,
  SMALL_BYTES,
  sourceOf,
} from './table-reading.ts';

const SAMPLED_PAIRS = 20_000;
const SAMPLED_CHUNKS = 64;
/** Of each file, so that a sample of a workbook reaches its later sheets. */
const SAMPLED_FILE_BYTES = 2 ** 20;

interface Sample {
  columns: ColumnFindings[];
  complete: boolean;
}

async function sample(
  cut: Dataset,
  source: TableSource,
  open: OpenChunk,
  signal: AbortSignal,
): Promise<Sample> {
  const rows = new Rows(source);
  const found = (complete: boolean): Sample => ({
    columns: rows.count > 0 ? rows.takeFindings() : [],
    complete,
  });
  if (source.result) {
    for await (const _ of readResult(rows, source.result, open, signal))
      if (rows.count > SAMPLED_PAIRS) return found(false);
    return found(true);
  }
  const reader = new BlockReader(rows, () => {});
  const [whole, { chunks }] = [isSmall(cut), cut.contents];
  const read = { bytes: 0, file: '', fileBytes: 0 };
  let complete = chunks.length <= SAMPLED_CHUNKS;
  for (const { id, bytes } of chunks.slice(0, SAMPLED_CHUNKS)) {
    if (read.bytes > SMALL_BYTES) return found(false);
    using lent = await open(id, signal);
    using chunk = new ChunkFile(lent.path);
    let left = SMALL_BYTES;
    for (const block of readBlocks(chunk, { index: 0, count: 1 })) {
      if (block.file !== read.file) Object.assign(read, { file: block.file, fileBytes: 0 });
      const isEnough = !whole && (read.fileBytes > SAMPLED_FILE_BYTES || left < 0);
      complete &&= !isEnough;
      if (isEnough && (left < 0 || block.file === chunk.footer.segments.at(-1)!.name)) break;
      if (isEnough) continue;
      reader.read(block);
      read.fileBytes += block.bytes.length;
      left -= block.bytes.length;
      await yieldToEventLoop(undefined, { signal });
    }
    read.bytes += bytes;
  }
  return found(complete);
}

async function describe(
  services: NodeServices,
  dataset: Dataset,
  given: ReadOptions,
  caller: Caller,
): Promise<{ columns: Column[]; complete: boolean }> {
  const choices = choicesFor(dataset, given);
  if (dataset.contents.typed) return { columns: columnsOf(dataset, choices, dataset), complete: true };
  const recut = await recutFor(services, dataset, given, caller.signal);
  const { catalog } = services;
  const forms = membersOf(dataset).map((id) => {
    const key = keyOf(catalog.dataset(id) ?? dataset, recut);
    return catalog.typedForms(id).find(({ contents }) => contents.typedFrom!.key === key)?.contents;
  });
  if (forms.every((form) => form !== undefined)) {
    const contents = forms.length === 1 ? forms[0]! : concatenate(forms);
    return { columns: columnsOf({ contents }, choices, dataset), complete: true };
  }
  const isWhole = !recut || isSmall(dataset);
  const cut = await cutForTyping(services, dataset, recut, isWhole ? 'whole-trial' : 'first-part', caller);
  const source = sourceOf(services, cut);
  const { columns, complete } = await browse(services, cut, (open) =>
    sample(cut, source, open, caller.signal),
  );
  const typed = { version: 1 as const, columns: emptyColumns(source) };
  const contents = { ...cut.contents, typed, findings: { columns, skipped: 0 } };
  return { columns: columnsOf({ contents }, choices, dataset), complete: complete && isWhole };
}

/** A typed table with these columns and no rows, on which a query can be checked. */
export async function outlineOf(
  services: NodeServices,
  dataset: Dataset,
  given: ReadOptions,
  caller: Caller,
): Promise<Dataset> {
  const { columns } = await describe(services, dataset, given, caller);
  const typed = { version: 1 as const, columns: columns.map((column) => ({ ...column, ranges: undefined })) };
  return { ...dataset, contents: { ...dataset.contents, chunks: [], typed } };
}

export async function schemaOf(
  services: NodeServices,
  dataset: Dataset,
  given: ReadOptions,
  caller: Caller,
): Promise<TableSchema> {
  const { columns, complete } = await describe(services, dataset, given, caller);
  return {
    columns: columns.map(({ name, type, problem }) => ({ name, type, kind: kindOf(type), problem })),
    complete,
  };
}

/** Undefined where only reading every row can tell, as for a large JSON file. */
export async function columnNamesOf(
  services: NodeServices,
  dataset: Dataset,
  given: ReadOptions,
  caller: Caller,
): Promise<string[] | undefined> {
  const isAsStored = !dataset.contents.typed && !(await recutFor(services, dataset, given, caller.signal));
  const header = isAsStored ? headerOf(dataset) : undefined;
  if (header?.length) return distinctNames(header);
  const { columns, complete } = await describe(services, dataset, given, caller);
  return complete ? columns.map(({ name }) => name) : undefined;
}
