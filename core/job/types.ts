import * as z from 'zod';
import { readOptionsSchema, tableSchema } from '../formats/types.ts';
import { findingsSchema } from '../formats/typed/table.ts';
import { detailSchema } from '../schemas.ts';
import { PLATFORMS } from './environments/platform.ts';
import { environmentRefSchema } from './environments/types.ts';
import { REDUCERS_MAX } from './limits.ts';
import { tableStepsSchema } from './table-steps.ts';

export { REDUCERS_MAX };

/** A compiled job with its own files, ready for a runner. */
export const programSchema = z.object({
  /** A built-in's name or the job file's. */
  name: z.string().max(255),
  language: z.enum(['javascript', 'python', 'streaming', 'command', 'sql']),
  code: z.string(),
  sourceMap: z.string().optional(),
  /** The files as their author wrote them, by relative path, the entry first. */
  sources: z.array(z.object({ name: z.string(), text: z.string() })),
  /** For a job of stages: each stage's code, which the node adds when it plans the job. */
  steps: z.array(z.string()).optional(),
  /** For table built-ins: what the node writes `code` from, each time that the job is submitted. */
  tableSteps: tableStepsSchema.optional(),
  /** The packages that a Python or Streaming job runs with. */
  environment: environmentRefSchema.optional(),
  /** Where its native code runs, if it has no environment to say so. The default is the submitter's platform. */
  platform: z.enum(PLATFORMS).optional(),
  /** The same packages for the submitter's platform, if that is another. The job is described with them. */
  standIn: environmentRefSchema.optional(),
});
export type Program = z.infer<typeof programSchema>;

/** What the cluster must know of a job without running its code. A runner derives it from the job. */
export const jobManifestSchema = z.object({
  /** How the job reads each named input. The key '' stands for every input that is not listed. */
  inputs: z.record(z.string(), readOptionsSchema),
  /** The same for side files. */
  sides: z.record(z.string(), readOptionsSchema),
  partition: z.enum(['hash', 'range', 'custom']),
  reducers: z.int().min(0).optional(),
  /** The least number of map tasks to aim for. */
  splits: z.int().min(1).optional(),
  combines: z.boolean(),
  reduces: z.boolean(),
  /** Native programs that a PC must allow and have. */
  programs: z.array(z.string()),
  /** Set for a command. Without `values` it has a run for each file. */
  runs: z.object({ values: z.int().min(0).optional() }).optional(),
});
export type JobManifest = z.infer<typeof jobManifestSchema>;

export const jobOptionsSchema = z.object({
  params: z.record(z.string(), z.string()).default({}),
  reducers: z.int().min(0).max(REDUCERS_MAX).optional(),
  skipBadRecords: z.boolean().default(false),
  backupTasks: z.boolean().default(true),
  /** For each task. */
  memoryBytes: z
    .int()
    .min(1)
    .default(2 ** 30),
  /** How long a task may go without taking a record. */
  stallMs: z.int().min(1).default(600_000),
  /** The most that one task may write. */
  outputBytesMax: z
    .int()
    .min(1)
    .default(2 ** 35),
  maxPcs: z.int().min(1).optional(),
  /** How many slots each run of a command takes. */
  cores: z.int().min(1).max(4096).optional(),
});
export type JobOptions = z.infer<typeof jobOptionsSchema>;

/** Why a task failed, in its author's terms. */
export const failureSchema = z.object({
  code: z.string(),
  message: z.string(),
  detail: detailSchema.optional(),
  /** The line of the job's own code. */
  at: z.object({ file: z.string(), line: z.int(), text: z.string() }).optional(),
  /** The input record, or for a reduce its key, cut short. */
  record: z.object({ file: z.string().optional(), line: z.int().optional(), text: z.string() }).optional(),
});
export type Failure = z.infer<typeof failureSchema>;

/** What one attempt did, without its counters. */
export const totalsSchema = z.object({
  recordsIn: z.number(),
  recordsOut: z.number(),
  bytesIn: z.number(),
  bytesOut: z.number(),
  heavyKeys: z.array(z.object({ key: z.string(), values: z.number() })),
  skipCount: z.int().min(0),
  table: tableSchema.optional(),
  findings: findingsSchema.optional(),
});

/** Names are in pairs because a counter may be called `__proto__`. */
export const countersSchema = z.array(z.tuple([z.string(), z.number()]));

/** What one attempt or a whole job did. Version 1 stored `skipped` in place of `skipCount`. */
export const taskStatsSchema = totalsSchema
  .extend({
    counters: countersSchema,
    /** In an outcome: how many more counters the job's report has. */
    countersLeftOut: z.int().min(0).optional(),
    skipCount: totalsSchema.shape.skipCount.optional(),
    skipped: z.array(failureSchema).optional(),
  })
  .transform((stats) => ({ ...stats, skipCount: stats.skipCount ?? stats.skipped?.length ?? 0 }));
export type TaskStats = z.infer<typeof taskStatsSchema>;
