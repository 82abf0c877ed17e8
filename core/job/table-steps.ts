// The table built-ins as programs. Such a program has no code until it is submitted, when the columns' types are known.
import * as z from 'zod';
import { TABLE_BUILTINS } from './table-builtins.ts';

const STEPS_MAX = 50;

const tableStepSchema = z.object({
  builtin: z.enum(TABLE_BUILTINS),
  /** A step without its own takes the job's. */
  params: z.record(z.string(), z.string()).optional(),
  /** For a join: the input that is its right table. The default is `right`. */
  right: z.string().min(1).optional(),
});
export type TableStep = z.infer<typeof tableStepSchema>;

/** Each step reads the one before. The first reads the inputs that no join names, or else the first input. */
export const tableStepsSchema = z.array(tableStepSchema).min(1).max(STEPS_MAX);
