// Converts Parquet to text, one row group at a time.
import { gunzipSync, zstdDecompressSync } from 'node:zlib';
import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects, parquetSchema } from 'hyparquet';
import { compressors as portable } from 'hyparquet-compressors';
import { UserError } from '../errors.ts';
import { csvLine, inBuffers } from './csv-text.ts';
import { cellText, parseJson, stringifyJson } from './json.ts';
import type { SourceFile } from './source.ts';
import { spool, type Workspace } from './workspace.ts';

const ROW_GROUP_BYTES_MAX = 2 ** 30;
/** Rows become objects this many at a time, however large their group is. */
const BATCH_CELLS = 2_000_000;

const compressors = {
  ...portable,
  GZIP: (input: Uint8Array, length: number) => gunzipSync(input, { maxOutputLength: length + 1 }),
  ZSTD: (input: Uint8Array, length: number) => zstdDecompressSync(input, { maxOutputLength: length + 1 }),
};

/** A Date would drop the digits after the millisecond. */
const timestampIn =
  (digits: number) =>
  (ticks: bigint): string => {
    const perSecond = 10n ** BigInt(digits);
    const fraction = ((ticks % perSecond) + perSecond) % perSecond;
    const date = new Date(Number((ticks - fraction) / perSecond) * 1000);
    if (Number.isNaN(date.getTime())) return ticks < 0n ? '-infinity' : 'infinity';
    const decimals = `.${String(fraction).padStart(digits, '0')}`.replace(/\.?0*$/, '');
    return date.toISOString().replace('.000', decimals);
  };

const parsers = {
  timestampFromMilliseconds: timestampIn(3),
  timestampFromMicroseconds: timestampIn(6),
  timestampFromNanoseconds: timestampIn(9),
  dateFromDays: (days: number) => timestampIn(0)(BigInt(days) * 86_400n).split('T')[0],
  jsonFromBytes: (bytes: Uint8Array) => bytes && parseJson(new TextDecoder().decode(bytes)),
};

export async function* convertParquet(
  { name, source }: SourceFile,
  format: 'csv' | 'jsonl',
  workspace: Workspace,
): AsyncGenerator<Buffer, void> {
  await using copy = await spool(name, source, workspace);
  const file = await asyncBufferFromFile(copy.path);
  const metadata = await parquetMetadataAsync(file);
  const columns = parquetSchema(metadata).children.map(({ element }) => element.name);
  if (format === 'csv') yield Buffer.from(csvLine(columns));
  const batchRows = Math.ceil(BATCH_CELLS / Math.max(1, columns.length));
  let groupEnd = 0;
  for (const group of metadata.row_groups) {
    if (group.total_byte_size > ROW_GROUP_BYTES_MAX) {
      throw new UserError(
        'row-group-too-large',
        `${name} has a row group of over 1 GB. Write it with smaller ones.`,
      );
    }
    const groupStart = groupEnd;
    groupEnd += Number(group.num_rows);
    for (let rowStart = groupStart; rowStart < groupEnd; rowStart += batchRows) {
      const rowEnd = Math.min(groupEnd, rowStart + batchRows);
      const rows = await parquetReadObjects({
        file,
        metadata,
        rowStart,
        rowEnd,
        compressors,
        parsers,
        utf8: false,
      });
      yield* inBuffers(rows, (row) =>
        format === 'csv'
          ? csvLine(columns.map((column) => cellText(row[column])))
          : `${stringifyJson(row)}\n`,
      );
    }
  }
}
