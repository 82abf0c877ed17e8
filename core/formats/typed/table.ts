// What is known of a typed table, whose chunks are Parquet files. core/sql reads and writes them.
import * as z from 'zod';
import { detailSchema } from '../../schemas.ts';
import type { Shape } from './shapes.ts';

const notationSchema = z.object({
  /** Settles numbers such as 1.200. */
  decimal: z.enum(['.', ',']).optional(),
  /** Settles dates such as 1/2/2026. */
  dates: z.enum(['dmy', 'mdy']).optional(),
  /**
   * How much work its text needs, which is none unless this is set. `gaps`: words such as NA. `marks`: those, thousands
   * and a decimal comma. `free`: anything that people write. `unchecked`: the same, and some cells may not fit the type.
   */
  style: z.enum(['gaps', 'marks', 'free', 'unchecked']).optional(),
});
export type Notation = z.infer<typeof notationSchema>;

const columnSchema = z.object({
  /** No two of a table differ only in case. */
  name: z.string(),
  /** As DuckDB spells it, such as `DECIMAL(15,2)`. A chunk may hold the column as a narrower type, or as text. */
  type: z.string(),
  /** How to read the cells that a chunk holds as they were written. A column of text may have one too. */
  notation: notationSchema.optional(),
  /**
   * Why a column that is mostly numbers or dates is text. It is the error to give when the column is used as such.
   * `detail.kind` is `number` or `date`, and `detail.fault` is `cells` if the only trouble is cells of another kind.
   */
  problem: z.object({ code: z.string(), message: z.string(), detail: detailSchema.optional() }).optional(),
  /** For text: no cell has spaces around it, or an accent that is stored apart from its letter. */
  isTidy: z.boolean().optional(),
  /** For text: no cell is a number or a date. */
  isWords: z.boolean().optional(),
  /** The job that its table was typed for does not name it, so no chunk has its cells. */
  isUnread: z.boolean().optional(),
  /** Its compressed size in all chunks. */
  bytes: z.number().optional(),
  /** It has at most this many different values. */
  values: z.number().optional(),
  /** For whole numbers that are never empty and rise through the table: each chunk's least and greatest. */
  ranges: z.array(z.tuple([z.number(), z.number()])).optional(),
});
export type Column = z.infer<typeof columnSchema>;

export const typedTableSchema = z.object({ version: z.literal(1), columns: z.array(columnSchema) });
export type TypedTable = z.infer<typeof typedTableSchema>;

const sightingSchema = z.object({
  count: z.number(),
  /** The file, line and text of the first such cells. */
  first: z.array(z.tuple([z.string(), z.number(), z.string()])),
});
export type Sighting = z.infer<typeof sightingSchema>;

const shapeSchema: z.ZodType<Shape, Shape> = z.lazy(() =>
  z.union([
    z.enum(['null', 'boolean', 'text', 'double', 'json']),
    z.object({ digits: z.tuple([z.number(), z.number()]) }),
    z.object({ items: shapeSchema }),
    z.object({ fields: z.array(z.tuple([z.string(), shapeSchema])) }),
  ]),
);

const columnFindingsSchema = columnSchema.pick({ name: true, isUnread: true, ranges: true }).extend({
  /** By `Trait`. */
  seen: z.record(z.string(), sightingSchema),
  /** The most digits before and after the mark if that is a point, the same if it is a comma, and the most that count. */
  digits: z.array(z.number()),
  /** The decimal marks that its files' first rows suggest, as in a layout. */
  marks: z.string(),
  bytes: z.number(),
  shape: shapeSchema.optional(),
});
export type ColumnFindings = z.infer<typeof columnFindingsSchema>;

/** What typing found in a table's cells. Types are decided from this and the user's choices, with no second reading. */
export const findingsSchema = z.object({
  columns: z.array(columnFindingsSchema),
  /** How many bad records were left out. */
  skipped: z.number(),
  /** The table has more columns than a table may. */
  isOverfull: z.boolean().optional(),
});
export type Findings = z.infer<typeof findingsSchema>;

/** A typed form's original, and a digest of how that was read. */
export const typedFromSchema = z.object({ dataset: z.string(), key: z.string() });
