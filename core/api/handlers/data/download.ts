import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { z } from 'zod';
import type { Pair } from '../../../engine/codec/pairs.ts';
import { UserError } from '../../../errors.ts';
import { partName } from '../../../formats/export/part-name.ts';
import { compress } from '../../../formats/export/compress.ts';
import { Source } from '../../../formats/import/source.ts';
import { storedFiles } from '../../../formats/records/stored.ts';
import type { FileStream, Format, OpenChunk } from '../../../formats/types.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { downloadSchema } from '../../contract/calls.ts';
import { chunksOf, chunksOfPart, CorruptionReporter } from './chunks.ts';
import { toFrames } from '../../contract/frames.ts';
import type { Caller } from '../../server/call-group.ts';
import type { ClusterServices, NodeServices } from '../../server/services.ts';
import { titleOf } from './summaries.ts';
import { encodePairs } from '../../contract/typed-pairs.ts';
import { filesOfRuns } from '../../../formats/runs/views.ts';
import { fromRuns, isResult, pairsOf, textOf } from './results.ts';
import { compressOnce } from './compress-once.ts';
import { savedTable } from './saved-table.ts';
import type { TypedReader } from './typed-reader.ts';

/** For reading a whole dataset, or one part of a result, from start to end. */
function chunksInOrder(services: ClusterServices, dataset: Dataset, part?: number): CorruptionReporter {
  // Runs are not read in the order of their chunks.
  const wanted = dataset.contents.runs ? [] : chunksOfPart(dataset.contents, part);
  return new CorruptionReporter(services, chunksOf(services, dataset, services.storage.openInOrder(wanted)));
}

/** Loaded at first use, so that a node which sees no typed table stays small. */
export async function typedReader(...given: ConstructorParameters<typeof TypedReader>): Promise<TypedReader> {
  return new (await import('./typed-reader.ts')).TypedReader(...given);
}

type Wanted = z.output<typeof downloadSchema>;

async function* endToEnd(files: AsyncIterable<FileStream>): AsyncGenerator<Uint8Array> {
  for await (const file of files) yield* file.bytes;
}

async function* typedBatches(batches: AsyncIterable<Pair[]>): AsyncGenerator<FileStream> {
  for await (const batch of batches) yield { name: '', bytes: ReadableStream.from([encodePairs(batch)]) };
}

/** A tar header comes before its file and holds the size, so the files are read twice. */
async function* asTar(open: () => AsyncIterable<FileStream>): AsyncGenerator<Uint8Array> {
  const sizes: number[] = [];
  for await (const file of open()) {
    let size = 0;
    for await (const block of file.bytes) size += block.length;
    sizes.push(size);
  }
  const archive = (await import('tar-stream')).default.pack();
  const fill = async (): Promise<void> => {
    let index = 0;
    for await (const { name, bytes } of open())
      await pipeline(bytes, archive.entry({ name, size: sizes[index++] }));
    archive.finalize();
  };
  fill().catch((error: Error) => archive.destroy(error));
  yield* archive as AsyncIterable<Uint8Array>;
}

/** A result counts as one file for each of its parts. */
async function* filesIn(dataset: Dataset, open: OpenChunk, signal: AbortSignal): AsyncGenerator<FileStream> {
  const { contents } = dataset;
  if (!isResult(dataset)) return yield* storedFiles(contents, open, signal);
  if (contents.runs) return yield* fromRuns([contents, open, { signal }], filesOfRuns);
  for (const part of contents.parts?.chunkCounts.keys() ?? [])
    yield { name: partName(part), bytes: textOf(contents, open, { part, signal }) };
}

export async function* filesOf(
  services: NodeServices,
  dataset: Dataset,
  caller: Caller,
): AsyncGenerator<FileStream> {
  const { signal } = caller;
  const { typed, parts } = dataset.contents;
  if (typed && parts) {
    for (const part of parts.chunkCounts.keys())
      yield {
        name: partName(part),
        bytes: (await typedReader(services, dataset, caller, part)).saved('text'),
      };
    return;
  }
  const chunks = chunksInOrder(services, dataset);
  for await (const file of chunks.stream(filesIn(dataset, chunks.open, signal)))
    yield { ...file, bytes: chunks.stream(file.bytes) };
}

/** For a file whose name had no extension, such as one from standard input. */
const ENDINGS_BY_FORMAT: Partial<Record<Format, string>> = { lines: '.txt', csv: '.csv', jsonl: '.jsonl' };

async function endingOf(
  services: ClusterServices,
  dataset: Dataset,
  as: Wanted['as'],
  signal: AbortSignal,
): Promise<string> {
  if (as !== 'text') return `.${as}`;
  if (isResult(dataset) || dataset.contents.typed) return '.txt';
  const { contents } = dataset;
  const chunks = new CorruptionReporter(services, chunksOf(services, dataset, services.storage.openChunk));
  const stored = await chunks.read(async (open) => {
    for await (const { name } of storedFiles(contents, open, signal)) return posix.extname(name);
    return '';
  });
  return stored || (ENDINGS_BY_FORMAT[contents.reading.format] ?? '');
}

/** The dataset's title, with the file extensions of its format and its compression. */
export async function downloadName(
  services: ClusterServices,
  dataset: Dataset,
  { as, compression }: Wanted,
  caller: Caller,
): Promise<string> {
  const title = titleOf(dataset, services.catalog, caller);
  const ending = await endingOf(services, dataset, as, caller.signal);
  const name = title.toLowerCase().endsWith(ending.toLowerCase()) ? title : title + ending;
  if (!compression) return name;
  return `${name.replace(/\.(gz|zst)$/i, '').replace(/\.(tgz|tzst)$/i, '.tar')}.${compression}`;
}

/** Waits for the first block, so that a failure before it is the answer itself, which a browser can read. */
async function begun(bytes: AsyncIterable<Uint8Array>): Promise<AsyncIterable<Uint8Array>> {
  const source = new Source(bytes);
  await source.peek(1);
  return (async function* () {
    using owned = source;
    yield* owned;
  })();
}

async function typedBytes(
  services: NodeServices,
  dataset: Dataset,
  as: Exclude<Wanted['as'], 'files' | 'tar' | 'pairs'>,
  part: number | undefined,
  caller: Caller,
): Promise<AsyncIterable<Uint8Array>> {
  // One stored file comes back as it was.
  if (as === 'parquet' && !isResult(dataset) && dataset.contents.files === 1)
    return endToEnd(filesOf(services, dataset, caller));
  const reader = await typedReader(services, dataset, caller, part);
  return begun(as === 'values' ? reader.values() : reader.saved(as));
}

async function plainBytes(
  services: NodeServices,
  dataset: Dataset,
  { as, part }: Wanted,
  caller: Caller,
): Promise<AsyncIterable<Uint8Array>> {
  const { signal } = caller;
  const files = (): AsyncIterable<FileStream> => filesOf(services, dataset, caller);
  if (as === 'files') return toFrames(files());
  if (as === 'tar') return asTar(files);
  const { typed } = dataset.contents;
  if (typed && as !== 'pairs') return typedBytes(services, dataset, as, part, caller);
  if (typed || as === 'values' || !isResult(dataset)) {
    if (as === 'text') return endToEnd(files());
    throw new UserError('not-saveable', `Only a job's result can be saved as ${as}.`, { format: as });
  }
  const chunks = chunksInOrder(services, dataset, part);
  const result = [dataset.contents, chunks.open, { part, signal }] as const;
  if (as === 'text') return chunks.stream(textOf(...result));
  if (as === 'pairs') return chunks.stream(toFrames(typedBatches(pairsOf(...result))));
  const table = chunks.stream(savedTable(services, dataset, [...result], as));
  return as === 'xlsx' ? begun(table) : table;
}

export async function datasetBytes(
  services: NodeServices,
  dataset: Dataset,
  wanted: Wanted,
  caller: Caller,
): Promise<AsyncIterable<Uint8Array>> {
  const { as, compression } = wanted;
  const bytes = await plainBytes(services, dataset, wanted, caller);
  if (!compression) return bytes;
  return as === 'text'
    ? compressOnce(bytes, compression, titleOf(dataset, services.catalog, caller))
    : compress(bytes, compression);
}
