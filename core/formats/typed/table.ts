// What is known of a typed table, whose chunks are Parquet files. core/sql reads and writes them.
import { z } from 'zod';

const columnSchema = z.object({
  /** No two of a table differ only in case. */
  name: z.string(),
  /** As DuckDB spells it, such as `DECIMAL(15,2)`. A chunk may hold the column as a narrower type, or as text. */
  type: z.string(),
  /** Its compressed size in all chunks. */
  bytes: z.number().optional(),
  /** For whole numbers that are never empty and rise through the table: each chunk's least and greatest. */
  ranges: z.array(z.tuple([z.number(), z.number()])).optional(),
});
export type Column = z.infer<typeof columnSchema>;

export const typedTableSchema = z.object({ version: z.literal(1), columns: z.array(columnSchema) });
export type TypedTable = z.infer<typeof typedTableSchema>;
