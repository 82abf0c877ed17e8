// Converts Parquet to text, one row group at a time. It runs in the converter's process.
// DuckDB cannot take its place, since a job that was exported to Hadoop or Spark has none.
import { gunzipSync, zstdDecompressSync } from 'node:zlib';
import {
  asyncBufferFromFile,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
  type ColumnData,
  type SchemaElement,
} from 'hyparquet';
import { compressors as portable } from 'hyparquet-compressors';
import { UserError } from '../../errors.ts';
import type { ConversionRequest } from './converter-process.ts';
import { csvLine, inBuffers } from '../csv/csv-text.ts';
import { cellText, parseJson, stringifyJson } from '../json/json.ts';

const ROW_GROUP_BYTES_MAX = 2 ** 30;
const ROW_GROUP_CELLS_MAX = 50_000_000;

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

/**
 * The library leaves times of day as ticks, and rounds wide decimals, which are often ids. This returns what
 * to do with such a column's values, and takes the decimal type off it so that they arrive whole.
 */
function ownConverter(element: SchemaElement): ((value: unknown) => unknown) | undefined {
  const { logical_type: logical, converted_type: converted, precision = 0, scale = 0 } = element;
  const unit = logical?.type === 'TIME' ? logical.unit : /^TIME_(.*)/.exec(converted ?? '')?.[1];
  if (unit) {
    const timestamp = timestampIn({ MILLIS: 3, MICROS: 6 }[unit] ?? 9);
    return (ticks) => timestamp(BigInt(ticks as bigint)).slice('1970-01-01T'.length, -1);
  }
  if (converted !== 'DECIMAL' || precision <= 15) return undefined;
  element.converted_type = undefined;
  element.logical_type = undefined;
  return (raw) => {
    const unscaled =
      raw instanceof Uint8Array
        ? BigInt.asIntN(8 * raw.length, BigInt(`0x0${Buffer.from(raw).toString('hex')}`))
        : BigInt(raw as bigint);
    return scale === 0 ? unscaled : Number(`${unscaled}e-${scale}`);
  };
}

export async function* parquetAsText({
  name,
  path,
  format,
}: ConversionRequest & { kind: 'parquet' }): AsyncGenerator<Buffer, void> {
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file);
  const fields = parquetSchema(metadata).children.map(({ element }) => ({
    column: element.name,
    convert: ownConverter(element),
  }));
  const labels = fields.map(({ column }) => `${JSON.stringify(column)}:`);
  if (format === 'csv') yield Buffer.from(csvLine(fields.map(({ column }) => column)));
  let rowEnd = 0;
  for (const group of metadata.row_groups) {
    if (
      group.total_byte_size > ROW_GROUP_BYTES_MAX ||
      Number(group.num_rows) * fields.length > ROW_GROUP_CELLS_MAX
    ) {
      const message = `${name} has a row group of over 1 GB or 50 million cells. Write it with smaller groups.`;
      throw new UserError('row-group-too-large', message, { file: name });
    }
    const rowStart = rowEnd;
    rowEnd += Number(group.num_rows);
    const columns: unknown[][] = [];
    // One column at a time, so that only its pages are held twice.
    for (const { column, convert } of fields) {
      const pages: ColumnData[] = [];
      const onChunk = (page: ColumnData): void => void pages.push(page);
      await parquetRead({
        file,
        metadata,
        rowStart,
        rowEnd,
        columns: [column],
        onChunk,
        compressors,
        parsers,
        utf8: false,
      });
      const values: unknown[] = [];
      for (const { columnData } of pages) {
        for (const value of columnData as Iterable<unknown>) {
          values.push(convert && value !== null && value !== undefined ? convert(value) : value);
        }
      }
      if (values.length !== rowEnd - rowStart) throw new Error(`the column ${column} has the wrong length`);
      columns.push(values);
    }
    yield* inBuffers(columns[0]?.keys() ?? [], (row) =>
      format === 'csv'
        ? csvLine(columns.map((values) => cellText(values[row])))
        : `{${columns.map((values, index) => labels[index] + stringifyJson(values[row])).join(',')}}\n`,
    );
  }
}
