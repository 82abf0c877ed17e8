import * as z from 'zod';
import { detailSchema } from '../../schemas.ts';

const bytes = z.int().min(0);
const problem = z.object({ code: z.string(), message: z.string(), detail: detailSchema.optional() });

/** A run that has ended. Its standard output and then its files lie end to end in its part, from `at`. */
const runRecordSchema = z.object({
  /** What it ran on: `file`, `value`, or a grid's names. */
  input: z.array(z.tuple([z.string(), z.string()])),
  /** Where its files belong in the result. */
  folder: z.string(),
  exit: z.int().nullable(),
  ms: z.number(),
  failure: problem.optional(),
  notes: z.array(problem),
  /** The end of its standard error. */
  errors: z.string(),
  at: bytes,
  outputBytes: bytes,
  files: z.array(z.object({ name: z.string(), bytes })),
});
export type RunRecord = z.infer<typeof runRecordSchema>;

/** The last segment of a part's last chunk, as JSON. It was written in a sandbox, so it is checked. */
export const runIndexSchema = z.object({ version: z.literal(1), runs: z.array(runRecordSchema) });

export const labelOf = ({ input }: Pick<RunRecord, 'input'>): string =>
  input
    .map(([name, value]) => (/^(file|value)$/.test(name) && input.length === 1 ? value : `${name}=${value}`))
    .join(' ');
