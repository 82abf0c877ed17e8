// The calls for a job that runs a command once for each file or value.
import { z } from 'zod';
import { jobOptionsSchema, programSchema } from '../../job/types.ts';

const id = z.string().min(1);
const inputs = z.array(z.object({ name: z.string(), dataset: z.string().min(1) }));

export interface RunsOverview {
  /** A letter for each run, in input order: `s` succeeded, `f` failed, `r` running, `w` waiting or never run. */
  states: string;
  /** The slots' time in all, and how much of it went to attempts that were lost, moved or overtaken. */
  workMs: number;
  repeatedMs: number;
}

/** A run that has ended. */
export interface RunSummary {
  index: number;
  /** Its file's path, its value, or its grid values as `rate=0.1 seed=3`. */
  label: string;
  /** Null if it never started, or was stopped. */
  exit: number | null;
  seconds: number;
  /** Null if it succeeded. Its code and detail are worded like any other problem's. */
  failure: {
    code: string;
    message: string;
    detail?: Record<string, string | number | boolean | null>;
  } | null;
  /** What else its owner should know, such as that a link was left out. */
  notes: NonNullable<RunSummary['failure']>[];
  /** The start of its standard output, and the whole size. */
  output: string;
  outputBytes: number;
  /** The end of its standard error. */
  errors: string;
  /** The first of the files that it wrote, and how many there are. */
  files: { name: string; bytes: number }[];
  fileCount: number;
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
  /** Makes the first run on this PC, and stores nothing. */
  tryRun: z.object({ program: programSchema, inputs, sides: inputs.default([]), options: jobOptionsSchema }),
  /** A new job that makes the runs which failed or never ran. Its result is whole, and replaces the old one. */
  retry: z.object({
    id,
    /** In place of the job's own. It must have the same values. */
    program: programSchema.optional(),
    /** These replace the job's own. */
    options: z.record(z.string(), z.unknown()).default({}),
  }),
  /** Works while the job runs, and for as long as its result is kept. */
  runs: z.object({ id }),
  /** Those of these runs that have ended. */
  runSummaries: z.object({ id, indexes: z.array(z.int().min(0)).max(100) }),
};

export interface RunAnswers {
  compileCommand: z.infer<typeof programSchema>;
  tryRun: RunSummary;
  retry: { id: string; copies: number };
  runs: RunsOverview;
  runSummaries: RunSummary[];
}

/** The `options` query parameter of `GET /api/runOutput`: one file of a run, or with none its standard output. */
export const runOutputSchema = z.object({ id, index: z.int().min(0), file: z.string().optional() });
