// Imports a stored dataset again into new chunks, for a job that needs other read options.
import { createReadStream } from 'node:fs';
import { UserError } from '../../../errors.ts';
import { ChunkFile } from '../../../formats/chunk/chunk-file.ts';
import { optionsForRecut, readsAs, storedReading } from '../../../formats/index.ts';
import type { FileStream, Matches, ReadOptions } from '../../../formats/types.ts';
import { remember } from '../../../remember.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { Catalog } from '../../../storage/types.ts';
import type { Stored } from '../../contract/calls.ts';
import { optionsForTypedResult, storeAsPairs } from './typed-input.ts';
import type { Caller } from '../../server/call-group.ts';
import { chunksOf } from '../data/chunks.ts';
import { filesOf, typedReader } from '../data/download.ts';
import { isResult, tableOf, textOf } from '../data/results.ts';
import type { NodeServices } from '../../server/services.ts';
import { storeFiles } from '../data/upload.ts';
import { isTable } from '../../../engine/result/results.ts';

/** More than a preview or a trial takes. */
const FIRST_PART_BYTES = 512 * 1024;
const REMEMBERED_MAX = 64;

/** A job gets chunks of its own, which are removed when it ends. Trials and previews share theirs. */
export type Purpose = 'job' | 'first-part' | 'whole-trial';

export interface Rechunked {
  dataset: Dataset;
  matches?: Matches;
}

const rememberedByCatalog = new WeakMap<Catalog, Map<string, string>>();

async function* filesToRechunk(
  services: NodeServices,
  dataset: Dataset,
  { format }: ReadOptions,
  purpose: Purpose,
  caller: Caller,
): AsyncGenerator<FileStream> {
  const { contents } = dataset;
  const { signal } = caller;
  if (isResult(dataset) && contents.typed) {
    const reader = await typedReader(services, dataset, caller);
    if (format === 'jsonl') return yield { name: 'result.jsonl', bytes: reader.jsonLines(), last: true };
    if (format === 'lines') return yield { name: 'result.txt', bytes: reader.saved('text'), last: true };
    return yield { name: 'result.csv', bytes: reader.saved('input'), last: true };
  }
  // A command's result is the files that its runs wrote. With none, it is their table, or what they printed.
  if (isResult(dataset) && !(contents.runs && contents.files > 0)) {
    const open = chunksOf(services, dataset);
    if (format === 'jsonl' && !contents.runs)
      return yield {
        name: 'result.jsonl',
        bytes: tableOf([contents, open, { signal }], 'jsonl'),
        last: true,
      };
    const asTable =
      (isTable(contents) && format !== 'lines') ||
      format === 'csv' ||
      (contents.runs !== undefined && !format);
    const bytes = asTable
      ? tableOf([contents, open, { signal }], 'input')
      : textOf(contents, open, { signal });
    return yield { name: asTable ? 'result.csv' : 'result.txt', bytes, last: true };
  }
  const [first, second] = contents.fileStarts ?? [];
  if (purpose === 'first-part' && contents.typed && first?.[0] === 1 && second?.[1]) {
    // A Parquet file can be read only once it is whole, but the first chunk of a large one is a Parquet file too.
    using lent = await chunksOf(services, dataset)(contents.chunks[0]!.id, signal);
    using chunk = new ChunkFile(lent.path);
    const { name } = chunk.footer.segments[0]!;
    return yield { name, bytes: createReadStream(lent.path), stored: true, last: true };
  }
  let left = dataset.contents.files;
  for await (const file of filesOf(services, dataset, caller)) yield { ...file, last: --left === 0 };
}

/** `given` are the user's read options. The job's own, `wanted`, override them. `always` cuts even what reads right as it is. */
export async function rechunkFor(
  services: NodeServices,
  dataset: Dataset,
  { wanted, given, always }: { wanted: ReadOptions; given?: ReadOptions; always?: boolean },
  purpose: Purpose,
  caller: Caller,
): Promise<Rechunked> {
  const { catalog } = services;
  const stored = storedReading(dataset.contents);
  const isTypedResult = isResult(dataset) && dataset.contents.typed !== undefined;
  const asked =
    stored.format === 'pairs' || isTypedResult
      ? { decimal: given?.decimal, currencies: given?.currencies, ...wanted }
      : { ...given, ...wanted };
  const { runs, fileStarts } = dataset.contents;
  if (!always && readsAs(stored, asked) && (fileStarts || !asked.verbatim)) return { dataset };
  if (runs && runs.succeeded < runs.total) {
    const message = `Some runs of @${dataset.name} failed or never ran, so it is not whole. Finish it with: labreduce retry ${dataset.job}`;
    throw new UserError('runs-missing', message, { name: dataset.name });
  }
  if (asked.format === 'pairs' && !isTypedResult) {
    const message =
      "This job reads 'pairs', which is another job's result. Store that with --as NAME and pass @NAME.";
    throw new UserError('not-a-result', message);
  }
  const { decimals } = dataset.contents;
  const readOptions = isTypedResult
    ? optionsForTypedResult(dataset.contents.typed!, asked)
    : {
        ...optionsForRecut(stored, asked),
        ...(stored.format === 'pairs' && decimals && { knownDecimals: decimals }),
      };
  const remembered = rememberedByCatalog.get(catalog) ?? new Map<string, string>();
  rememberedByCatalog.set(catalog, remembered);
  const key = JSON.stringify([
    dataset.id,
    dataset.members?.length,
    dataset.members?.at(-1),
    purpose,
    readOptions,
  ]);
  const earlier = remembered.get(key);
  if (earlier && catalog.isKept(earlier)) return { dataset: catalog.dataset(earlier)! };

  const files = filesToRechunk(services, dataset, readOptions, purpose, caller);
  const enoughBytes = purpose === 'first-part' ? FIRST_PART_BYTES : undefined;
  const imported: Stored & Pick<Rechunked, 'matches'> =
    readOptions.format === 'pairs'
      ? await storeAsPairs(services, dataset, enoughBytes, caller)
      : await storeFiles(
          services,
          files,
          { name: null, reading: readOptions, enoughBytes, cutFrom: dataset.id },
          caller,
        );
  if (purpose !== 'job') remember(remembered, key, imported.dataset, REMEMBERED_MAX);
  return { dataset: catalog.dataset(imported.dataset)!, matches: imported.matches };
}
