import type { Contents, Piece, SealedChunk } from '../formats/types.ts';
import type { Failure, JobOptions, TaskStats } from '../job/types.ts';
import type { JobError, RecordName } from './errors.ts';

/** One map task's input. */
export interface Split extends Piece {
  /** Its place in the job's input order, which also seeds the task's random source. */
  number: number;
  /** The name of the input that it belongs to. */
  input: string;
  reading: Contents['reading'];
  chunkId: string;
  /** The further chunks of a run's file. */
  following?: string[];
  /** An estimate, for progress and scheduling. */
  bytes: number;
}

/** A plan as it is stored with its job. */
export interface StoredPlan extends Omit<Plan, 'splits'> {
  version: 1;
  /** The job's inputs in the order of their splits, each with how many splits each of its chunks gives. */
  inputs: { index: number; splitCounts: number[] }[];
}

/** How a job divides into tasks. It depends on the data and the job alone, never on the cluster. */
export interface Plan {
  splits: Split[];
  /** 0 means map only: each split then writes one part. */
  reducers: number;
  /** The splits to sample before the maps start. Empty unless the job is range-partitioned. */
  sampled: number[];
  /** Whether the result is the parts one after another, with no merge. */
  partsInOrder: boolean;
  /** How many runs a command has. Each is a split. */
  runs?: number;
  /** A job of stages has these in place of splits and reducers. */
  stages?: Stage[];
}

/** Tasks that run the same code, each on its own share of stored chunks and of earlier stages' outputs. */
export interface Stage {
  /** For display: what it does, and to which tables. */
  kind: 'scan' | 'join' | 'aggregate' | 'window' | 'sample' | 'sort' | 'gather' | 'type';
  tables: string[];
  tasks: number;
  /**
   * Chunks of the job's input number `input`, from the first of a range up to but not including the second. There is
   * a range for each task, or one for all. A task is best run where the first scan's chunks are.
   */
  scans: { input: number; ranges: [number, number][] }[];
  /** Task n reads partition n of each task of that earlier stage, or with `whole`, the only partition of each. */
  reads: { stage: number; whole: boolean }[];
  /** How many each task's output has. 0 for the last stage, whose tasks write the result's parts, in order. */
  partitions: number;
}

/** What is the same for all of a job's tasks on one PC. */
export interface JobSetup {
  options: JobOptions;
  reducers: number;
  /** For the `Footer` of each chunk that the job stores. */
  salt?: string | undefined;
  sides: { name: string; reading: Contents['reading']; chunkPaths: string[] }[];
}

/** One partition of one map output, on this PC's disk. */
export interface Run {
  path: string;
  offset: number;
  bytes: number;
}

/** A task writes only inside `folder`, which exists and is empty. */
export type TaskSpec = { folder: string } & (
  | { kind: 'sample'; split: Split; chunkPath: string }
  | { kind: 'map'; split: Split; chunkPath: string; boundaries: Uint8Array[] }
  /** `runs` has one entry for each split, in input order. */
  | { kind: 'reduce'; partition: number; runs: Run[] }
);

/** `step` is the stage's code. `scans` has chunks' paths and `reads` a run from each task, both in the stage's order. */
export interface StageSpec {
  kind: 'stage';
  folder: string;
  step: string;
  task: number;
  scans: string[][];
  reads: Run[][];
}

export type TaskResult = { tally: TaskStats } & (
  | { kind: 'sample'; keys: Uint8Array[] }
  /** Partition p is the bytes from `offsets[p]` to `offsets[p + 1]`. A run carries its own checksums. */
  | { kind: 'map-output'; path: string; offsets: number[]; digest: string }
  /** Of a reduce, or of a map in a map-only job. */
  | { kind: 'part'; chunks: SealedChunk[] }
);

/** What a task needs from the process that it runs in. All calls are synchronous. */
export interface TaskHost {
  /** From 0 to 1. Called about every 100 ms for as long as the task takes records or moves data. */
  progress(fraction: number): void;
  log(text: string): void;
  /** Called for each record or key that is skipped. */
  skipped?(error: JobError): void;
  /** Records, or keys of a reduce, to pass over and list as skipped, by their index in the task. */
  skip?: ReadonlyMap<number, Pick<Failure, 'code' | 'message'>>;
  /** Shared memory that gets the index of each record or key before it runs, for the watchdog thread. */
  recordIndexCell?: Int32Array;
  /** Called just before each record or key runs, to pin down a crash or a hang. */
  beforeRecord?: (place: number, name: () => RecordName) => void;
  /** Ends the task's input after this many records, for a trial. */
  recordsMax?: number;
  /** Silently passes over the records before this index, to see whether one is to blame on its own. */
  recordsFrom?: number;
  /** A debugger may be watching, so `map` must be called for every record, and see all of it. */
  isDebugged?: boolean;
}

/** Where a task's pairs go. Disposing of it before `finish` leaves only files in the task's folder. */
export interface Sink extends Disposable {
  /** Needs no `this`, so job code is handed this very function. */
  emit: (key: unknown, value?: unknown) => void;
  /** In a reduce: the pairs that follow take this key's place in the merged result, and not their own. */
  startGroup?(keyBytes: Uint8Array): void;
  /** Adds the output's records and bytes to `stats`. */
  finish(stats: TaskStats): TaskResult;
}
