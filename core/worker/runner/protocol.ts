// What a node and its runners say to each other. Both sides are of one build, so there is no version.
import { serialize } from 'node:v8';
import type { RecordName } from '../../engine/errors.ts';
import type { JobSetup, StageSpec, TaskSpec, TaskResult } from '../../engine/types.ts';
import type { SealedChunk } from '../../formats/types.ts';
import { frame } from '../../frames.ts';
import type { Failure, JobOptions, Program, JobManifest } from '../../job/types.ts';
import type { WrittenRuns } from '../../formats/runs/part-writer.ts';
import type { RunRecord } from '../../formats/runs/record.ts';

/** Standard input and output, which are all that every system's sandbox passes on. */
export const CHANNEL = { requests: 0, replies: 1 };
export const LOG_CHARACTERS_MAX = 64 * 1024;

/** A record, or a key of a reduce, by its place in the task from 0. */
export type RecordIndex = number;

export interface TaskCall {
  kind: 'task';
  setup: JobSetup;
  spec: TaskSpec | StageSpec;
  /** Records that ended an earlier runner. */
  skip?: Map<RecordIndex, Failure>;
  /** A file to which each record's index is written before the record runs, so that it is known after a crash. */
  trace?: string;
  /** Runs this record alone, after reporting its name. */
  only?: RecordIndex;
  recordsMax?: number;
}

export interface RunsCall {
  kind: 'runs';
  /** It exists and is empty. */
  folder: string;
  first: number;
  count: number;
  /** The chunk in which the runs' files start, then those with the rest of a large one. Empty for values. */
  chunkPaths: string[];
  /** The first run's place among the files that start in that chunk. */
  file: number;
  inputBytes: number;
  cores: number;
  /** For each run. */
  outputBytesMax: number;
  /** As in `JobSetup`. */
  salt?: string | undefined;
}

export type Call =
  RunsCall | { kind: 'load' } | { kind: 'describe'; params: JobOptions['params'] } | TaskCall;

export interface Limits extends Pick<JobOptions, 'memoryBytes' | 'stallMs'> {
  /** What this PC's owner allows, which may be less than the job asks for. */
  pcMemoryBytes: number;
}

export interface Start {
  program: Program;
  guarded?: boolean;
  folders?: { inputs: string; temporary: string };
  memoryBytes?: number;
  /** For the programs that it starts. They are sent here, since a sandbox's command line is public. */
  variables?: Record<string, string>;
  environmentPrefix?: string;
  /** A command's scripts and side files. */
  sharedFolder?: string;
  /** It has a process namespace of its own. */
  isolated: boolean;
}

export interface Request {
  /** Sent with the first request only. */
  start?: Start;
  call: Call;
  limits: Limits;
}

export type Notice =
  | { kind: 'progress'; fraction: number }
  | { kind: 'log'; text: string }
  | { kind: 'record'; record: RecordName }
  /** A run is about to start. */
  | ({ kind: 'run'; offset: number } & Pick<RunRecord, 'input' | 'folder'>);

export type Outcome =
  | { kind: 'loaded' }
  | { kind: 'described'; manifest: JobManifest }
  | { kind: 'done'; result: TaskResult; skipLists: SealedChunk[] }
  | { kind: 'runs'; runs: WrittenRuns & { bytesIn: number } }
  | { kind: 'failed'; blame: 'job' | 'pc'; failure: Failure }
  | { kind: 'chunk-corrupt'; path: string }
  | { kind: 'run-lost'; run: number }
  | { kind: 'disk-full' };

export type Reply = Notice | { kind: 'ready' } | { kind: 'outcome'; outcome: Outcome; residentBytes: number };

/**
 * Starts the line that the watchdog writes to standard error before it ends a runner. The reason follows,
 * then the record's index, which is negative before the first record.
 */
export const REPORT_MARK = 'labreduce-watchdog ';

export type WatchdogReason = 'memory' | 'stall';

export const encodeMessage = (message: Request | Reply): Buffer => frame(serialize(message));
