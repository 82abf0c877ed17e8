// The calls for a job that runs a command once for each file or value.
import * as z from 'zod';
import { jobOptionsSchema, programSchema } from '../../job/types.ts';
import type { RunSummary } from '../../formats/runs/summary.ts';

const id = z.string().min(1);
const inputs = z.array(z.object({ name: z.string(), dataset: z.string().min(1) }));

export interface RunsOverview {
  /** A letter for each run, in input order: `s` succeeded, `f` failed, `r` running, `w` waiting or never run. */
  states: string;
  /** The slots' time in all, and how much of it went to attempts that were lost, moved or overtaken. */
  workMs: number;
  repeatedMs: number;
}

export type { RunSummary };

/** What a job's owner should hear of its runs. Each list has the first few. */
export interface RunsNews {
  failed: RunSummary[];
  /** Runs that succeeded, with notes. */
  noted: RunSummary[];
  notedCount: number;
  /** Names that several runs wrote, each with two of those. Such files are saved in a folder for each run. */
  clashes: { name: string; labels: string[] }[];
  clashCount: number;
}

export const runCallSchemas = {
  /** `line` is a shell line, and `sources` are the scripts beside it. `grid` has texts such as `seed=1..20`. */
  compileCommand: z.object({
    line: z.string().max(100_000),
    sources: programSchema.shape.sources,
    range: z.string().optional(),
    list: z.array(z.string()).optional(),
    grid: z.array(z.string()).optional(),
    timeoutMs: z.int().min(1).optional(),
  }),
  /** Makes one run on this PC, by default the first, and stores nothing. */
  tryRun: z.object({
    program: programSchema,
    inputs,
    sides: inputs.default([]),
    options: jobOptionsSchema,
    /** A run of an earlier job, whose files then stand in for `inputs` and `sides`. */
    like: z.object({ id, index: z.int().min(0) }).optional(),
  }),
  /** A new job that makes the runs which failed or never ran. Its result is whole, and replaces the old one. */
  retry: z.object({
    id,
    /** In place of the job's own. It must have the same values. */
    program: programSchema.optional(),
    /** These replace the job's own, and null takes one back to its default. */
    options: z.record(z.string(), z.unknown()).default({}),
  }),
  /** Works while the job runs, and for as long as its result is kept. */
  runs: z.object({ id }),
  /** Those of these runs that have ended. */
  runSummaries: z.object({ id, indexes: z.array(z.int().min(0)).max(100) }),
  runsNews: z.object({ id }),
};

export interface RunAnswers {
  compileCommand: z.infer<typeof programSchema>;
  tryRun: RunSummary;
  retry: { id: string; copies: number };
  runs: RunsOverview;
  runSummaries: RunSummary[];
  runsNews: RunsNews;
}

/** The `options` query parameter of `GET /api/runOutput`: one file of a run, or with none its standard output. */
export const runOutputSchema = z.object({ id, index: z.int().min(0), file: z.string().optional() });
