import * as z from 'zod';

export const placeSchema = z.object({ column: z.int().min(0).max(999), row: z.int().min(0).max(999) });

export const arrangementCallSchemas = {
  /** By PC's id. A tile whose place is null follows the order of names. */
  arrangeTiles: z.object({ places: z.record(z.string(), placeSchema.nullable()) }),
};

export interface ArrangementAnswers {
  arrangeTiles: null;
}
