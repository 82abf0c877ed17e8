// Schemas that several layers share. They are apart from codec.ts and errors.ts, which must load without zod.
import * as z from 'zod';

export const bytesSchema: z.ZodType<Uint8Array> = z.instanceof(Uint8Array);

/** The `detail` of a Problem. */
export const detailSchema = z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]));
