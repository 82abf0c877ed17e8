// Compares a dataset with an expected file, in the form in which `-o` would save it under that file's name.
import { mkdtempDisposable } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { createGunzip, createZstdDecompress } from 'node:zlib';
import { UserError } from '../../../errors.ts';
import { Converter } from '../../../formats/containers/converter.ts';
import { withDamageErrors } from '../../../formats/import/damage.ts';
import { prepare } from '../../../formats/import/prepare.ts';
import { Source } from '../../../formats/import/source.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { Verdict } from '../../contract/hand-in-calls.ts';
import { formFor, type Form } from '../../contract/saved-forms.ts';
import type { Caller } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { datasetBytes, filesOf } from '../data/download.ts';
import { isResult } from '../data/results.ts';
import { fingerprintOf, verdictOn, type Fingerprint } from './fingerprint.ts';

type Bytes = AsyncIterable<Uint8Array>;

export interface Expected {
  as: NonNullable<Form['as']>;
  fingerprint: Fingerprint;
}

/** Two workbooks or Parquet files with the same rows seldom have the same bytes, so their rows are compared. */
async function* asText(
  services: NodeServices,
  name: string,
  as: Expected['as'],
  bytes: Bytes,
  signal: AbortSignal,
): Bytes {
  if (as !== 'xlsx' && as !== 'parquet') return yield* bytes;
  await using folder = await mkdtempDisposable(join(services.scratchFolder, 'import-'));
  await using converter = new Converter(signal);
  using source = new Source(bytes);
  const workspace = { folder: folder.path, freeBytes: () => services.freeBytes(), signal, converter };
  for await (const sheet of prepare({ name, source }, { format: 'lines' }, workspace))
    if ('cut' in sheet) yield* sheet.bytes;
}

async function* unpacked(name: string, bytes: Bytes, compression: Form['compression']): Bytes {
  if (!compression) return yield* bytes;
  using source = new Source(bytes);
  const expand = compression === 'gz' ? createGunzip() : createZstdDecompress();
  const expanded: Bytes = pipeline(Readable.from(source), expand, () => {});
  yield* withDamageErrors(expanded, { name, source });
}

export async function readExpected(
  services: NodeServices,
  stored: Dataset,
  caller: Caller,
): Promise<Expected> {
  if (stored.contents.files === 1 && stored.contents.reading.verbatim) {
    for await (const { name, bytes } of filesOf(services, stored, caller)) {
      const { as = 'text', compression } = formFor(name);
      const plainName = compression ? name.slice(0, name.lastIndexOf('.')) : name;
      const text = asText(services, plainName, as, unpacked(name, bytes, compression), caller.signal);
      return { as, fingerprint: await fingerprintOf(text) };
    }
  }
  throw new UserError('bad-expected', 'The expected result must be one file.');
}

export async function compare(
  services: NodeServices,
  dataset: Dataset,
  expected: Expected,
  caller: Caller,
): Promise<Verdict> {
  const { typed, reading } = dataset.contents;
  const converts = isResult(dataset) || typed !== undefined;
  const as = converts ? expected.as : 'text';
  const bytes = await datasetBytes(services, dataset, { dataset: dataset.id, as }, caller);
  // Importing has made text of a workbook already, unless it was kept whole.
  const kept = reading.verbatim ? expected.as : as;
  const text = asText(services, `result.${kept}`, kept, bytes, caller.signal);
  return verdictOn(await fingerprintOf(text), expected.fingerprint);
}
