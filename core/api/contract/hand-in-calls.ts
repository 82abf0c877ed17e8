import * as z from 'zod';
import type { Problem } from '../../errors.ts';
import type { DatasetSummary } from './calls.ts';

export const handInCallSchemas = {
  /** Everybody's dataset of this name that the caller can read. */
  handIns: z.object({
    name: z.string().min(1),
    /** A dataset of one file, stored verbatim, to compare each with. The file's name gives its format. */
    expect: z.string().min(1).optional(),
    /** The group whose members should have handed in. */
    group: z.string().min(1).optional(),
  }),
};

/** `reordered` has the expected lines in another order. */
export type Verdict = 'equal' | 'reordered' | 'different';

export interface HandIn {
  /** Its `job` is null for a stored file. */
  dataset: DatasetSummary;
  durationMs: number | null;
  /** Null if nothing was expected, or if `problem` kept it from being read. */
  verdict: Verdict | null;
  problem: Problem | null;
}

export interface HandInAnswers {
  /** Both lists are in the order of people's names. */
  handIns: { handIns: HandIn[]; missing: string[] };
}
