import * as z from 'zod';
import { problemSchema, question } from '../cluster/rpc.ts';
import { profileSchema, type Topic } from '../cluster/types.ts';
import { chunkSchema, contentsSchema, runPartSchema } from '../formats/types.ts';
import { failureSchema, taskStatsSchema, totalsSchema } from '../job/types.ts';
import { bytesSchema as bytes } from '../schemas.ts';
import { direction } from './reliable-channel.ts';
import type { Activity, AttemptRecord, WorkResult } from './types.ts';

const id = z.string();
const count = z.int().min(0);
const kind = z.enum(['sample', 'map', 'reduce']);

/** What a worker must remember of an attempt, so that any later master can take it on. */
const attemptSpecSchema = z.object({
  id,
  kind,
  stage: count.optional(),
  task: count,
  startMs: z.number(),
  backupOf: id.nullable(),
  local: z.boolean(),
  runs: count.optional(),
  /** The input fingerprint: a hash of a map's range boundaries, or of the outputs that the task reads. */
  basis: z.string(),
});
export type AttemptSpec = z.infer<typeof attemptSpecSchema>;

const storedChunksSchema = z.array(chunkSchema.extend({ holders: z.array(id) }));

/** Counters stay encoded until they are summed: as objects they would take ten times the memory. */
const statsFields = { totals: totalsSchema, counters: bytes, skipLists: storedChunksSchema };

const taskOutputSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('sample'), ...statsFields, keys: z.array(bytes) }),
  z.object({ kind: z.literal('map-output'), ...statsFields, digest: z.string() }),
  z.object({ kind: z.literal('part'), ...statsFields, chunks: storedChunksSchema }),
  runPartSchema.extend({
    kind: z.literal('runs'),
    ...statsFields,
    chunks: storedChunksSchema,
    ms: z.number(),
  }),
]);
/** The result of an attempt that succeeded. */
export type TaskOutput = z.infer<typeof taskOutputSchema>;
export type RunsOutput = Extract<TaskOutput, { kind: 'runs' }>;

const diskFullSchema = z.object({
  kind: z.literal('disk-full'),
  neededBytes: z.number(),
  freeBytes: z.number(),
});

export type Ending =
  TaskOutput | Exclude<WorkResult, { tally: unknown }> | { kind: 'yielded' } | { kind: 'lacks-programs' };
const endingSchema: z.ZodType<Ending> = z.discriminatedUnion('kind', [
  ...taskOutputSchema.options,
  diskFullSchema,
  z.object({ kind: z.literal('sources-lost'), attempts: z.array(id) }),
  z.object({ kind: z.literal('input-unavailable'), chunkId: id }),
  z.object({ kind: z.literal('failed'), blame: z.enum(['job', 'pc']), failure: failureSchema }),
  z.object({ kind: z.literal('yielded') }),
  z.object({ kind: z.literal('lacks-programs') }),
]);

export const isTaskOutput = (ending: Ending): ending is TaskOutput => 'totals' in ending;

/** Kept beside a map output, so that a restarted PC can offer it to the master again. */
export const outputNoteSchema = z.object({
  version: z.literal(2),
  ticket: attemptSpecSchema,
  runMs: z.number(),
  product: taskOutputSchema,
});
export type OutputNote = z.infer<typeof outputNoteSchema>;

const recordSchema: z.ZodType<AttemptRecord> = attemptSpecSchema.omit({ basis: true }).extend({
  node: id,
  slot: count,
  endMs: z.number().nullable(),
  state: z.enum(['running', 'committed', 'failed', 'lost', 'superseded', 'yielded', 'cancelled']),
  bytesIn: z.number(),
  bytesOut: z.number(),
  pausedMs: z.number().optional(),
  failure: failureSchema.optional(),
});
const rateSchema = z.object({ atMs: z.number(), input: z.number(), shuffle: z.number(), output: z.number() });
const logSchema = z.object({ attempt: id, node: id, text: z.string() });

/** One entry of a job's journal. A later entry with the same job and key replaces the earlier one. */
export const journalEntrySchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('attempt'),
    job: id,
    key: id,
    record: recordSchema,
    basis: z.string(),
    product: taskOutputSchema.nullable(),
  }),
  z.object({ type: z.literal('log'), job: id, key: id, log: logSchema }),
  z.object({ type: z.literal('rate'), job: id, key: id, rate: rateSchema }),
]);
export type JournalEntry = z.infer<typeof journalEntrySchema>;
const journalBatchSchema = z.object({
  type: z.literal('facts'),
  job: id,
  facts: z.array(journalEntrySchema),
});
export type JournalBatch = z.infer<typeof journalBatchSchema>;

/** `own` are the nodes on the same hardware, whose jobs still run while the PC is in use. */
const capacitySchema = profileSchema
  .pick({ slots: true, availability: true, allowsPrograms: true, platform: true })
  .extend({ own: z.array(id), engines: z.array(z.int()) });
export type WorkerCapacity = z.infer<typeof capacitySchema>;

/** From a worker to its master. A channel opens with the capacity, then all attempts and outputs, then `joined`. */
const reportSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('offer'), offer: capacitySchema }),
  z.object({ type: z.literal('joined') }),
  journalBatchSchema,
  /** `ticket` is the attempt's spec. `ending` is null while the attempt runs. */
  z.object({
    type: z.literal('attempt'),
    job: id,
    ticket: attemptSpecSchema,
    /** For an attempt that began before this channel opened: how long ago it started, and how long it ran. */
    earlier: z.object({ ageMs: z.number(), runMs: z.number() }).nullable(),
    ending: endingSchema.nullable(),
  }),
  z.object({ type: z.literal('log'), job: id, attempt: id, text: z.string() }),
  z.object({ type: z.literal('hosting'), job: id, partition: count }),
  /** With `stage`, a running task of that stage has all that it reads. */
  z.object({
    type: z.literal('fetched'),
    job: id,
    stage: count.optional(),
    partition: count,
    basis: z.string(),
    bytes: z.number(),
  }),
  z.object({
    type: z.literal('missing'),
    job: id,
    attempts: z.array(id),
    why: z.enum(['lost', 'gone', 'unreachable']),
  }),
  z.object({ type: z.literal('no-room'), job: id, disk: diskFullSchema }),
]);
export type WorkerReport = z.infer<typeof reportSchema>;
export type JobReport = Extract<WorkerReport, { job: string }>;

/** Map outputs, in columns to keep them small: each is announced to every PC. The node is null if its PC has gone. */
const sourcesSchema = z.object({
  splits: z.array(count),
  nodes: z.array(id.nullable()),
  attempts: z.array(id),
  digests: z.array(z.string()),
});
export type Sources = z.infer<typeof sourcesSchema>;

/** From a master to a worker. Jobs are named by id: a master of an older version would drop fields of a whole entry. */
const orderSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ping') }),
  journalBatchSchema,
  z.object({ type: z.literal('job'), job: id }),
  z.object({ type: z.literal('boundaries'), job: id, keys: z.array(bytes) }),
  z.object({ type: z.literal('start'), job: id, ticket: attemptSpecSchema }),
  /** Stops an attempt, or deletes what it left. */
  z.object({ type: z.literal('drop'), job: id, attempt: id }),
  z.object({ type: z.literal('host'), job: id, partition: count, wanted: z.boolean() }),
  /** With `stage`, they are all of that stage's outputs, in task order. */
  z.object({ type: z.literal('sources'), job: id, stage: count.optional(), sources: sourcesSchema }),
]);
export type MasterOrder = z.infer<typeof orderSchema>;

export const reports = direction('schedule-reports', reportSchema);
export const orders = direction('schedule-orders', orderSchema);

/** Says that the sender has no channel to the receiver. From a master it invites the worker to open one. */
export const unlinked: Topic<{ role: 'master' | 'worker'; link: string | null }> = {
  name: 'schedule-unlinked',
  schema: z.object({ role: z.enum(['master', 'worker']), link: id.nullable() }),
};

/** Progress goes outside the channel and may be lost, since each message replaces the one before. */
const progressSchema = z.array(
  z.object({
    job: id,
    attempts: z.array(z.tuple([id, z.number()])),
    /** How many runs the hosted partitions have, and how many bytes have been fetched in all. */
    runs: count,
    bytes: z.number(),
  }),
);
export type Progress = z.infer<typeof progressSchema>;
export const progressTopic: Topic<Progress> = { name: 'schedule-progress', schema: progressSchema };

const phase = z.object({ total: count, done: count, running: count, fraction: z.number() });
const slot = z.object({
  job: id,
  kind,
  stage: count.optional(),
  task: count,
  isRun: z.boolean().optional(),
  backup: z.boolean(),
  fraction: z.number(),
});
export const activityTopic: Topic<Activity> = {
  name: 'schedule-activity',
  schema: z.object({
    jobs: z.array(
      z.object({
        id,
        elapsedMs: z.number(),
        fraction: z.number(),
        remainingMs: z.number().nullable(),
        map: phase,
        shuffle: phase,
        reduce: phase,
        hasRuns: z.boolean().optional(),
        stages: z.array(phase).optional(),
        waiting: problemSchema.nullable(),
      }),
    ),
    pcs: z.array(
      z.object({
        node: id,
        slots: z.array(slot.nullable()),
        shuffling: count,
        benched: problemSchema.nullable(),
      }),
    ),
  }),
};

/** Asks the master for its activity, for the next WATCH_LEASE_MS. */
export const watchTopic: Topic<null> = { name: 'schedule-watch', schema: z.null() };
export const WATCH_LEASE_MS = 5000;

/** A job's history and totals: the master's while the job runs, and a stored blob afterwards. */
export const historySchema = z.object({
  attempts: z.array(recordSchema),
  tally: taskStatsSchema,
  rates: z.array(rateSchema),
  logs: z.array(logSchema),
  /** Chunk ids. */
  skipLists: z.array(id).default([]),
  /** A command's runs so far. Once it has ended, they are in its outcome. */
  runs: contentsSchema.optional(),
});
export type JobHistory = z.infer<typeof historySchema>;

/** Asks for a piece of a running job's encoded history. Pieces belong together if their `snapshot` is the same. */
export const historyQuestion = question(
  'job-summary',
  z.object({ job: id, offset: count }),
  z.object({ snapshot: id, length: count, piece: bytes }).nullable(),
);
export const cancelQuestion = question('job-cancel', id, z.null());
