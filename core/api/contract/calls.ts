// What the node and its clients agree on: the schema and the answer of each call, and the formats of streams.
// The main calls are here, and each other group has a `*-calls.ts` file.
import * as z from 'zod';
import type { Member, NodeId } from '../../cluster/types.ts';
import type { Problem } from '../../errors.ts';
import type { ColumnKind } from '../../formats/typed/kinds.ts';
import { readOptionsSchema, type Contents, type Matches, type ReadOptions } from '../../formats/types.ts';
import type { EnvironmentRef, Solution } from '../../job/environments/types.ts';
import { tableStepsSchema } from '../../job/table-steps.ts';
import {
  failureSchema,
  jobOptionsSchema,
  programSchema,
  type Failure,
  type JobOptions,
  type Program,
  type TaskStats,
  type JobManifest,
} from '../../job/types.ts';
import type { JobDetail, JobProgress, PcActivity } from '../../scheduler/types.ts';
import type { Person } from '../../storage/catalog/entries.ts';
import type { CodeChangeNotice } from '../handlers/room/code-change.ts';
import { granteeNamesSchema } from './grantees.ts';
import type { SignedIn, Use } from './people-calls.ts';
import { runCallSchemas, type RunAnswers } from './run-calls.ts';
import type { Chart } from '../../sql/render/chart-types.ts';
import type { Stage } from '../../engine/types.ts';
import type { Column } from '../../formats/typed/table.ts';

/** Live figures of one PC. They are sent only while a client has the event stream open. */
export interface Vitals {
  cpu: number;
  diskFreeBytes: number;
  diskTotalBytes: number;
  chunks: number;
  storedBytes: number;
  sending: { to: NodeId; bytesPerSecond: number }[];
}

export interface PcSummary extends Member {
  draining: boolean;
  pausedByAdmin: boolean;
  /** Where somebody dragged its tile. */
  place: { column: number; row: number } | null;
}

export interface ClusterSummary {
  self: NodeId;
  epoch: number;
  master: NodeId | null;
  backup: NodeId | null;
  pcs: PcSummary[];
  codeChange: CodeChangeNotice | null;
}

export interface DatasetSummary {
  id: string;
  /** Each owner has their own names. */
  name: string;
  /** What commands and queries take: `name` for the caller's own, and `PERSON/NAME` for somebody else's. */
  fullName: string;
  /** What people are shown. For a result that nobody has named, it comes from the job. */
  title: string;
  owner: Person;
  /** It is the caller's own. The admins of all PCs count as one. */
  mine: boolean;
  /** Names of people and groups, or `everyone`. Null unless the caller is its owner or an admin. */
  sharedWith: string[] | null;
  at: number;
  reading: Contents['reading'];
  columns: string[] | null;
  /** A result that has rows, or stored Parquet. */
  isTable: boolean;
  files: number;
  bytes: number;
  records: number;
  chunkCount: number;
  /** The job whose result this is. */
  job: string | null;
  isJobForgotten?: boolean;
  /** How many parts a result has. */
  parts: number | null;
}

export interface DatasetDetail extends DatasetSummary {
  /** `holders` are online and `absent` are not. */
  chunks: { id: string; bytes: number; holders: NodeId[]; absent: NodeId[] }[];
}

export interface EnvironmentSummary extends Omit<Solution, 'key'> {
  id: string;
  owner: Person;
  at: number;
  bytes: number;
  /** False once it is deleted. Its list of packages stays, as the record of what its jobs ran on. */
  kept: boolean;
}

export interface JobSummary {
  id: string;
  name: string;
  owner: Person;
  mine: boolean;
  /** As for its result. */
  sharedWith: string[] | null;
  /** The caller may not read it. Only its id, owner, state and times are then real, and no call takes its id. */
  hidden: boolean;
  at: number;
  state: 'running' | 'succeeded' | 'cancelled' | 'failed';
  inputs: {
    name: string;
    dataset: string;
    /** Null, as is `title`, if it has no name or the caller may not read it. Else it is the dataset's `fullName`. */
    datasetName: string | null;
    title: string | null;
    files: number;
    /** How the user asked for it to be read. */
    reading?: ReadOptions;
    /** For a table: the first of the names that were taken from its header, and the rows that were no data. */
    columns?: string[];
    columnCount?: number;
    leftOut?: Contents['leftOut'];
  }[];
  sides: JobSummary['inputs'];
  params: Record<string, string>;
  options: JobOptions;
  environment?: EnvironmentRef & { requested: string[] };
  /** For a command that runs once for each file or value. The counts are 0 until the job ends. */
  runs?: {
    total: number;
    succeeded: number;
    failed: number;
    /** The job that this one retries, and the job that retries this one. */
    retryOf: string | null;
    retriedAs: string | null;
  };
  stages?: Pick<Stage, 'kind' | 'tables' | 'tasks' | 'reads'>[];
  /** The rest are null until the job ends. */
  durationMs: number | null;
  tally: TaskStats | null;
  failure: Failure | null;
  /** The result's dataset id, while it is kept. A job of runs has one even if it failed or was cancelled. */
  result: string | null;
}

/** Each event of `GET /api/events` replaces one of these. All five are sent at the start. */
export interface Events {
  cluster: ClusterSummary;
  datasets: DatasetSummary[];
  jobs: JobSummary[];
  activity: { jobs: JobProgress[]; pcs: PcActivity[] };
  vitals: Record<NodeId, Vitals>;
}

export interface Session extends Use {
  version: string;
  person: Person;
  /** Null for an OS account that acts as itself. */
  signedIn: SignedIn | null;
  /** The names of the person's groups. */
  groups: string[];
  /** Whether the room has anybody who could sign in. */
  hasPeople: boolean;
  admin: boolean;
  /** The node is on its own until somebody creates or joins a cluster. */
  needsCluster: boolean;
}

/** One line of `GET /api/follow`. The last has the job as it ended. */
export type Followed = { progress: JobProgress } | { ended: JobSummary };

export interface Stored {
  dataset: string;
  files: number;
  bytes: number;
  records: number;
  chunkCount: number;
  /** The lowest number of copies that any chunk has. */
  copies: number;
}

/** A few records or pairs as they would be printed. */
export interface Rows {
  columns: string[];
  rows: string[][];
}

export type { Chart };

export interface TableSchema {
  columns: { name: string; type: string; kind: ColumnKind; problem?: Problem }[];
  /** False if the types are those of the first rows alone. */
  complete: boolean;
}

export interface Trial {
  mapped: Rows;
  reduced: Rows;
  log: string;
  /** Whether the record or key in `failedOn` was among those tried. */
  included?: boolean;
  failure: Failure | null;
}

/** A dataset's id, `NAME` or `PERSON/NAME`. */
const dataset = z.string().min(1);
const id = z.string().min(1);
const inputs = z.array(z.object({ name: z.string(), dataset, reading: readOptionsSchema.optional() }));

export type { UploadOptions } from '../handlers/data/upload.ts';
export type { SendNext } from '../handlers/data/batches.ts';

/** The `options` query parameter of `GET /api/download`. */
export const downloadSchema = z.object({
  dataset,
  /**
   * `text` is a result as it is printed, or a stored dataset's files end to end. `files` frames them as an
   * upload does. `pairs` frames batches of a result's pairs as typed-pairs.ts encodes them, which keeps their types.
   * A typed table has `values` in its place: a line for each row, as typed-cells.ts reads them.
   */
  as: z
    .enum(['text', 'files', 'tar', 'csv', 'tsv', 'json', 'jsonl', 'parquet', 'xlsx', 'pairs', 'values'])
    .default('text'),
  /** A stored file that is compressed already gets no second layer. */
  compression: z.enum(['gz', 'zst', 'deflate']).optional(),
  part: z.int().min(0).optional(),
  /** Tells a browser what to call the file. */
  named: z.boolean().optional(),
});
export type DownloadOptions = z.input<typeof downloadSchema>;

/** The body of each `POST /api/NAME`. */
export const callSchemas = {
  session: z.object({}),
  cluster: z.object({}),
  datasets: z.object({}),
  dataset: z.object({ dataset }),
  /** Refuses a name that is taken or not allowed, and anybody in `share` who is unknown. */
  checkName: z.object({
    name: z.string().nullable(),
    share: granteeNamesSchema.optional(),
    replace: z.boolean().optional(),
  }),
  /** The datasets that a glob means, or the one that a name does. `strictly` takes other people's only by `PERSON/GLOB`. */
  matchDatasets: z.object({ glob: z.string().min(1).max(1000), strictly: z.boolean().optional() }),
  /** Gives read access. A result is shared with its job's code, parameters, log and report. Also takes a job's id or an environment's. */
  share: z.object({ dataset, with: granteeNamesSchema.min(1) }),
  /** Without `with`, takes back every share. */
  unshare: z.object({ dataset, with: granteeNamesSchema.min(1).optional() }),
  contents: z.object({ dataset }),
  /** A table's columns and types. It starts no job. */
  schema: z.object({ dataset, reading: readOptionsSchema.optional() }),
  remove: z.object({ dataset }),
  /** Imports the start of a dataset with other read options, for a preview. Answers with the new dataset's id. */
  readAgain: z.object({ dataset, reading: readOptionsSchema }),
  /** Answers with the dataset's id if the upload had already finished. */
  cancelUpload: z.object({ ticket: z.uuid() }),
  rename: z.object({ dataset, name: z.string() }),
  /** Records or pairs by position, for a virtual table. */
  rows: z.object({
    dataset,
    start: z.int().min(0),
    count: z.int().min(1).max(1000),
    /** By the column's values, with empty cells last. Equal rows keep their order. */
    sort: z.object({ column: z.string(), descending: z.boolean() }).optional(),
  }),
  /** Points from the whole of a table or result. `y` is a column of numbers. */
  chart: z.object({ dataset, kind: z.enum(['bar', 'line', 'scatter']), x: z.string(), y: z.string() }),
  search: z.object({ dataset, text: z.string().min(1).max(1000), count: z.int().min(1).max(1000) }),
  /**
   * A built-in's name, table built-ins stacked as `steps`, or files with the entry first. Imports resolve among those files alone.
   * With `streaming`, the sources are the scripts that its commands run.
   */
  compile: z.union([
    z.object({ builtin: z.string() }),
    z.object({ sql: z.string() }),
    z.object({ steps: tableStepsSchema }),
    programSchema.pick({ sources: true }).extend({
      streaming: z
        .object({
          commands: z.partialRecord(z.enum(['mapper', 'combiner', 'reducer']), z.string().max(10_000)),
          properties: z.record(z.string(), z.string()),
        })
        .optional(),
    }),
  ]),
  environments: z.object({}),
  environment: z.object({ id }),
  /** The environment that an earlier request with this key was solved to. */
  findEnvironment: z.object({ key: z.string() }),
  /** Has the node's own solver fetch these packages, given as `--with` takes them, for the node's platform. */
  solveEnvironment: z.object({ language: programSchema.shape.language, packages: z.string().max(2000) }),
  removeEnvironment: z.object({ id }),
  describe: z.object({ program: programSchema, params: z.record(z.string(), z.string()) }),
  /** Runs a job on the first records of its inputs, on this PC. */
  tryJob: z.object({
    program: programSchema,
    inputs,
    sides: inputs.default([]),
    options: jobOptionsSchema,
    /** The record or key that a past job failed on, which the trial includes. */
    failedOn: failureSchema.shape.record,
    /** The map task in which that record was, which says where to look first. */
    failedTask: z.int().min(0).optional(),
  }),
  submit: z.object({
    program: programSchema,
    inputs,
    sides: inputs.default([]),
    options: jobOptionsSchema,
    /** The job's own name. Without one it has its program's. */
    name: z.string().optional(),
    resultName: z.string().nullable().default(null),
    /** Once the job succeeds, its result takes the place of the caller's dataset of that name. */
    replace: z.boolean().optional(),
    share: granteeNamesSchema.optional(),
  }),
  /** The query that a program of table built-ins would run on these inputs. */
  toSql: z.object({ program: programSchema, inputs, options: jobOptionsSchema }),
  /** Checks a query's text, and that each table which is not among `given` is stored. */
  queryTables: z.object({ program: programSchema, given: z.array(z.string()) }),
  /**
   * Plans a query, or table built-ins, and runs nothing. A table that has no typed form yet gets one, unless only
   * an `outline` is asked for. That takes the types which `schema` gives, so it starts no job, and has no stages.
   */
  explain: z.object({
    program: programSchema,
    inputs,
    options: jobOptionsSchema,
    outline: z.boolean().optional(),
  }),
  runAgain: z.object({ id }),
  renameJob: z.object({ id, name: z.string() }),
  /** Forgets a job that has ended, with its log and code. Its result stays, unless `withResult`. */
  forgetJob: z.object({ id, withResult: z.boolean().optional() }),
  /** The newest first. `limit` counts those that have ended, so running ones are always there. */
  jobs: z.object({
    state: z.enum(['running', 'succeeded', 'cancelled', 'failed']).optional(),
    limit: z.int().min(0).optional(),
  }),
  job: z.object({ id }),
  jobDetail: z.object({ id }),
  jobProgram: z.object({ id }),
  cancel: z.object({ id }),
  ...runCallSchemas,
};

export interface Answers extends RunAnswers {
  session: Session;
  cluster: ClusterSummary;
  datasets: DatasetSummary[];
  dataset: DatasetDetail;
  checkName: null;
  matchDatasets: { isGlob: boolean; datasets: Pick<DatasetSummary, 'id' | 'fullName' | 'bytes'>[] };
  /** With whom it is shared afterwards. */
  share: string[];
  unshare: string[];
  contents: Contents;
  schema: TableSchema;
  remove: null;
  readAgain: string;
  cancelUpload: string | null;
  rename: null;
  renameJob: null;
  /** The name of the result that it had. */
  forgetJob: { result: string | null };
  rows: Rows;
  search: Rows;
  chart: Chart;
  compile: Program;
  environments: EnvironmentSummary[];
  environment: EnvironmentSummary;
  findEnvironment: EnvironmentRef | null;
  solveEnvironment: EnvironmentRef;
  removeEnvironment: null;
  describe: JobManifest;
  tryJob: Trial;
  submit: { id: string; copies: number; matches: Matches[] };
  /** For each input in order, the query's name for it, and the options under which a query reads it as the steps do. */
  toSql: { sql: string; tables: string[]; readings: ReadOptions[] };
  /** `dataset` is the name of the stored one that a table means. */
  queryTables: { name: string; dataset?: string }[];
  explain: { columns: Column[]; stages: (Stage & { sql: string })[]; indivisible?: string };
  runAgain: { id: string; copies: number };
  jobs: JobSummary[];
  job: JobSummary;
  jobDetail: JobDetail;
  jobProgram: Program;
  cancel: null;
}

export type CallName = keyof typeof callSchemas;
export type CallInput<Name extends CallName> = z.input<(typeof callSchemas)[Name]>;
