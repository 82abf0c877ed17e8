import * as z from 'zod';
import { chunkSchema, contentsSchema, readOptionsSchema } from '../../formats/types.ts';
import { environmentRefSchema, environmentSchema } from '../../job/environments/types.ts';
import { failureSchema, jobOptionsSchema, taskStatsSchema, jobManifestSchema } from '../../job/types.ts';
import { bytesSchema } from '../../schemas.ts';

export const idSchema = z.string().regex(/^[0-9a-f]{12}$/);

/** `id` decides who may read, delete or cancel, and fair shares. `pc` is where they were. */
const personSchema = z.object({
  id: z.string(),
  name: z.string(),
  pc: z.string(),
  /** For an OS account, whose name is otherwise only what its own commands say. */
  isNameChecked: z.boolean().optional(),
});
export type Person = z.infer<typeof personSchema>;

/** Somebody who is given read access: `everyone`, `group/ID` or `person/ID`, with the name that they had then. */
export const granteeSchema = z.object({ id: z.string(), name: z.string() });
export type Grantee = z.infer<typeof granteeSchema>;

/** With whom it was shared at first. An entry without the list is older than privacy, and shared with everyone. */
const sharedWithSchema = z.array(granteeSchema.extend({ after: z.string().optional() })).optional();

/** For a dataset, or a job's result, that takes the place of another. */
const replacementShape = {
  /** That dataset and its appends, which this deletes. A job does so when it succeeds. */
  replaces: z.array(idSchema).optional(),
  /** The id under which changes to the name's shares are kept. `sharedWith` then has `after`, as a grant does. */
  sharesOf: idSchema.optional(),
};

const entry = z.object({ id: idSchema, at: z.number() });

/** The PCs that first took each chunk, by chunk id: whom to wait for when no copy is online. */
const homesSchema = z.record(z.string(), z.array(z.string()));

/** A dataset with no name is an input stored for one job, and goes when that job ends. */
const datasetSchema = entry.extend({
  kind: z.literal('dataset'),
  name: z.string().nullable(),
  owner: personSchema,
  sharedWith: sharedWithSchema,
  /** The dataset that this is a recut or a preview of, which decides who may read it. */
  cutFrom: idSchema.optional(),
  /** Its format was chosen and not found, so it holds for appended files whatever they look like. */
  isFormatChosen: z.boolean().optional(),
  /** These files follow that dataset's, in the order of `place` and then of id. It is listed only as part of that one. */
  appendsTo: z.object({ dataset: idSchema, place: z.int() }).optional(),
  ...replacementShape,
  /** As a deletion's, for what it replaces. */
  readers: z.array(idSchema).optional(),
  contents: contentsSchema.extend({ environment: environmentSchema.optional() }),
  homes: homesSchema,
});

/** `cutFrom` is the dataset that was rechunked to make this one. It is only for display and for running again. */
const namedInputSchema = z.object({
  name: z.string(),
  dataset: idSchema,
  cutFrom: idSchema.optional(),
  /** The read options that the user gave for rechunking. */
  reading: readOptionsSchema.optional(),
});

const jobSchema = entry.extend({
  kind: z.literal('job'),
  name: z.string(),
  owner: personSchema,
  sharedWith: sharedWithSchema,
  /** A blob that holds the job's Program. */
  program: chunkSchema,
  /** The version of the engine that its tasks need. */
  engine: z.int().default(1),
  /** Written once by the submitter, and read by the scheduler. The first release stored none. */
  plan: z.looseObject({ version: z.int() }).optional(),
  homes: homesSchema,
  traits: jobManifestSchema,
  options: jobOptionsSchema,
  inputs: z.array(namedInputSchema),
  sides: z.array(namedInputSchema),
  environment: environmentRefSchema.optional(),
  /** A job that runs native code runs only on PCs of this platform. */
  platform: z.string().optional(),
  /** The job whose failed runs this one makes again, and its result if it still had one. */
  retryOf: z.object({ job: idSchema, dataset: idSchema.optional() }).optional(),
  /** Its owner's quota when it was submitted. */
  quotaBytes: z.number().optional(),
  resultName: z.string().nullable(),
  ...replacementShape,
  /** What is known of its result's columns before it runs. */
  resultColumns: contentsSchema
    .pick({ columns: true, decimals: true, typed: true, typedFrom: true, leftOut: true })
    .optional(),
});

/** An outcome with a result is also a dataset, with the outcome's id, named `resultName` or `job-ID`. */
const outcomeSchema = entry.extend({
  kind: z.literal('outcome'),
  job: idSchema,
  state: z.enum(['succeeded', 'cancelled', 'failed']),
  durationMs: z.number(),
  /** Records and bytes are the job's input and its result. */
  tally: taskStatsSchema,
  failure: failureSchema.optional(),
  result: contentsSchema.optional(),
  /** A blob that holds the job's JobDetail. */
  report: chunkSchema.optional(),
  /** Blobs that hold the skipped records, in order. */
  skipLists: z.array(chunkSchema).optional(),
  homes: homesSchema,
});

/** Datasets that a job reads as one, such as one with its appends as they were when the job started. */
const unionSchema = entry.extend({
  kind: z.literal('union'),
  /** A union whose members come first. */
  extends: idSchema.optional(),
  members: z.array(idSchema).min(1),
  /** Whoever may read all of these may read it. */
  sources: z.array(idSchema).min(1),
});

/** Deletes a dataset, or forgets a job. */
const deletionSchema = entry.extend({
  kind: z.literal('deletion'),
  target: idSchema,
  /** The appends that go with it. One that its author had not seen stays. */
  appends: z.array(idSchema).optional(),
  /** The jobs that were reading it, so that a PC which has not heard of them waits too. `add` fills it in. */
  readers: z.array(idSchema).optional(),
});

/** The node that stored chunks for `target` will never add its entry, or never submit a job that reads it. */
const abandonmentSchema = entry.extend({ kind: z.literal('abandonment'), target: idSchema });

/** A choice for the whole room. For each key the highest `revision` wins, then the lowest id. */
const settingSchema = entry.extend({
  kind: z.literal('setting'),
  key: z.string(),
  revision: z.int(),
  value: z.json(),
});

/** Takes the place of the entries that nothing needs any more. See marks.ts. */
const forgettingSchema = entry.extend({ kind: z.literal('forgetting'), marks: bytesSchema });

export const entrySchema = z.discriminatedUnion('kind', [
  datasetSchema,
  jobSchema,
  outcomeSchema,
  deletionSchema,
  abandonmentSchema,
  settingSchema,
  unionSchema,
  forgettingSchema,
]);
export type Entry = z.infer<typeof entrySchema>;
/** Fields that have a default may be left out. */
export type NewEntry = z.input<typeof entrySchema>;
export type JobEntry = z.infer<typeof jobSchema>;

/** The ids of the datasets that a job needs until it ends. */
export const datasetsReadBy = ({ inputs, sides, environment, retryOf }: JobEntry): string[] =>
  [...inputs, ...sides, environment, retryOf].flatMap((read) => read?.dataset ?? []);

export type OutcomeEntry = z.infer<typeof outcomeSchema>;
export type SettingEntry = z.infer<typeof settingSchema>;
export type UnionEntry = z.infer<typeof unionSchema>;
/** A stored dataset, a job's result, or several `members` read as one: a union, or a dataset with its appends. */
export type Dataset = z.infer<typeof datasetSchema> & {
  job?: string;
  members?: string[];
  sources?: string[];
};

export const membersOf = ({ id, members }: Dataset): string[] => members ?? [id];
