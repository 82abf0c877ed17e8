import { parquetMetadataAsync, type RowGroup, type SchemaElement } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';

const MAGIC = 'PAR1';

function endOf({ columns }: RowGroup): number {
  const ends = columns.map(({ meta_data: column }) => {
    const {
      dictionary_page_offset: dictionary,
      data_page_offset: data,
      total_compressed_size: size,
    } = column!;
    return Number((dictionary || data) + size);
  });
  return Math.max(...ends);
}

/** Indexes and Bloom filters lie past the cut. */
function withPagesOnly({ columns, total_byte_size, num_rows }: RowGroup): RowGroup {
  const dropped = { statistics: undefined, bloom_filter_offset: undefined, bloom_filter_length: undefined };
  return {
    total_byte_size,
    num_rows,
    columns: columns.map(({ meta_data }) => ({ file_offset: 0n, meta_data: { ...meta_data!, ...dropped } })),
  };
}

/** The library writes an integer's logical type in a way that readers refuse, so the older form says the same. */
function writable(element: SchemaElement): SchemaElement {
  const type = element.logical_type;
  if (type?.type !== 'INTEGER') return element;
  const converted = `${type.isSigned ? 'INT' : 'UINT'}_${type.bitWidth}` as SchemaElement['converted_type'];
  return { ...element, logical_type: undefined, converted_type: converted };
}

/** A Parquet file of the first row group alone. If even that is too large, it has the columns and no rows. */
export async function parquetStart(blob: Blob, bytesMax: number): Promise<Blob> {
  const metadata = await parquetMetadataAsync({
    byteLength: blob.size,
    slice: (start, end) => blob.slice(start, end).arrayBuffer(),
  });
  const first = metadata.row_groups.find(({ num_rows }) => num_rows > 0n);
  const kept = first && endOf(first) <= bytesMax ? first : undefined;
  const footer = new ByteWriter();
  // The writer's types come from its own, older copy of the reader.
  writeMetadata(footer, {
    ...metadata,
    schema: metadata.schema.map(writable),
    num_rows: kept?.num_rows ?? 0n,
    row_groups: kept ? [withPagesOnly(kept)] : [],
  } as Parameters<typeof writeMetadata>[1]);
  return new Blob([blob.slice(0, kept ? endOf(kept) : MAGIC.length), footer.getBuffer(), MAGIC]);
}
