// Joins the row groups of several Parquet files under one footer. Nothing is decoded.
import { PARQUET_MAGIC } from '../chunk/chunk-index.ts';
import {
  moved,
  writeParquetFooter,
  type ParquetFooter,
  type ParquetSchema,
  type RowGroup,
} from './parquet-footer.ts';

const COPY_BYTES = 2 ** 20;

export interface ParquetPart extends ParquetFooter {
  read(start: number, end: number): Buffer | Promise<Buffer>;
}

/** There must be at least one part, and all must have the same columns of the same types. */
export async function* joinParquet(parts: AsyncIterable<ParquetPart>): AsyncGenerator<Uint8Array, void> {
  let schema: ParquetSchema | undefined;
  const groups: RowGroup[] = [];
  let length = PARQUET_MAGIC.length;
  for await (const part of parts) {
    if (!schema) yield Buffer.from(PARQUET_MAGIC);
    schema ??= part.schema;
    if (part.schema.key !== schema.key)
      throw new Error('The parts of a Parquet file differ in their schemas.');
    for (const group of part.groups) {
      groups.push(moved(group, length - group.start));
      length += group.end - group.start;
      for (let at = group.start; at < group.end; at += COPY_BYTES)
        yield await part.read(at, Math.min(group.end, at + COPY_BYTES));
    }
  }
  yield writeParquetFooter(schema!, groups);
}
