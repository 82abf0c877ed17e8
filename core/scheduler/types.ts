import type { Cluster, NodeId } from '../cluster/types.ts';
import type { Split, Stage } from '../engine/types.ts';
import type { Problem } from '../errors.ts';
import type { Chunk, Contents, RunPartSummary } from '../formats/types.ts';
import type { Failure, TaskStats } from '../job/types.ts';
import type { Runtime, Stop } from '../runtime.ts';
import type { Dataset, JobEntry } from '../storage/catalog/entries.ts';
import type { Checkpoints } from '../storage/ports.ts';
import type { Catalog, Storage } from '../storage/types.ts';

/** All that the master, backup and worker roles of one node act through. */
export interface SchedulingPorts {
  cluster: Cluster;
  catalog: Catalog;
  storage: Pick<Storage, 'openWriter' | 'readBlob' | 'holders' | 'onHoldersChange'>;
  executor: Executor;
  checkpoints: Checkpoints;
  runtime: Runtime;
}

/** All that a PC needs in order to run a job's tasks. */
export interface RunnableJob {
  entry: JobEntry;
  reducers: number;
  splitCount: number;
  stages?: Stage[];
  inputs: { name: string; dataset: Dataset }[];
  sides: { name: string; dataset: Dataset }[];
}

/** Where one split's map output is. */
export interface MapSource {
  split: number;
  node: NodeId;
  attempt: string;
  digest: string;
}

export type Work =
  | { kind: 'sample'; split: Split }
  | { kind: 'map'; split: Split; boundaries: Uint8Array[] }
  /** Every source has been fetched, though its own PC may have gone since. They are in split order. */
  | { kind: 'reduce'; partition: number; sources: MapSource[] }
  | StageWork;

/** One task of a stage. What it reads has been fetched. */
export interface StageWork {
  kind: 'stage';
  stage: number;
  task: number;
  scans: Chunk[][];
  /** The sources are in task order. With `shared`, other tasks read the same runs. */
  reads: { stage: number; partition: number; sources: MapSource[]; shared: boolean }[];
}

/** Up to `count` runs of a command, from the one that `split` stands for. Their files start in one chunk. */
export interface RunsWork {
  kind: 'runs';
  split: Split;
  count: number;
}

export type StoredChunk = Chunk & { holders: NodeId[] };

export type WorkResult =
  | { kind: 'sample'; tally: TaskStats; keys: Uint8Array[] }
  /** The chunks and skip lists in the next two are already replicated, with the job as their owner. */
  | { kind: 'map-output'; tally: TaskStats; skipLists: StoredChunk[]; digest: string }
  | { kind: 'part'; tally: TaskStats; skipLists: StoredChunk[]; chunks: StoredChunk[] }
  /** `ms` is the runs' own time. */
  | ({
      kind: 'runs';
      tally: TaskStats;
      skipLists: StoredChunk[];
      chunks: StoredChunk[];
      ms: number;
    } & RunPartSummary)
  /** These outputs turned out to be missing or corrupt. The reducer is not to blame. */
  | { kind: 'sources-lost'; attempts: string[] }
  /** No good copy of this chunk could be had. */
  | { kind: 'input-unavailable'; chunkId: string }
  | { kind: 'disk-full'; neededBytes: number; freeBytes: number }
  | { kind: 'failed'; blame: 'job' | 'pc'; failure: Failure };

export interface WorkWatcher {
  /** From 0 to 1. */
  progress(fraction: number): void;
  log(text: string): void;
}

/** The disks, processes and transfers behind one PC's slots. The simulator has its own. */
export interface Executor {
  /** Gets runners ready for a job that is about to start. */
  prepare(job: RunnableJob): void;
  /** Takes one slot. Rejects only when aborted, and then leaves nothing behind. */
  run(
    job: RunnableJob,
    attempt: string,
    work: Work | RunsWork,
    watcher: WorkWatcher,
    signal: AbortSignal,
  ): Promise<WorkResult>;
  /**
   * Brings one partition of these outputs to this PC, and takes no slot. What is here already costs nothing.
   * `gone` were missing or corrupt on a PC that answered; `unreachable` are on one that did not.
   */
  fetch(job: RunnableJob, partition: number, sources: MapSource[], signal: AbortSignal): Promise<FetchResult>;
  /** Lets a map output outlive a restart of the node. It need not be synced, as its runs carry checksums. */
  preserve(jobId: string, attempt: string, note: Uint8Array): void;
  /** The outputs that were preserved before the node started. They are served again until discarded or released. */
  recover(): Promise<{ job: string; attempt: string; note: Uint8Array }[]>;
  /** Freezes or thaws the job's processes here. False if this system cannot. */
  setPaused(jobId: string, paused: boolean): boolean;
  /** Deletes a map output. */
  discard(jobId: string, attempt: string): void;
  /** Ends the job's runners and deletes all its temporary files. */
  release(jobId: string): void;
  hasPrograms(programs: string[]): boolean;
}

export type FetchResult =
  | { kind: 'fetched'; bytes: number; gone: string[]; unreachable: string[] }
  | Extract<WorkResult, { kind: 'disk-full' }>;

export interface PhaseProgress {
  total: number;
  done: number;
  running: number;
  /** From 0 to 1, counting the running tasks' own progress. */
  fraction: number;
}

/** A job that has not ended. */
export interface JobProgress {
  id: string;
  elapsedMs: number;
  fraction: number;
  remainingMs: number | null;
  map: PhaseProgress;
  shuffle: PhaseProgress;
  reduce: PhaseProgress;
  /** It is a command, and its maps are runs. */
  hasRuns?: boolean;
  /** For a job of stages, whose `map` is all of them together. */
  stages?: PhaseProgress[];
  /** Why nothing, or not all, of it can run now. */
  waiting: Problem | null;
}

export interface AttemptRecord {
  id: string;
  kind: 'sample' | 'map' | 'reduce';
  /** In a job of stages, which one the task is of. Its kind is `map` if it reads no earlier stage. */
  stage?: number;
  task: number;
  node: NodeId;
  slot: number;
  /** Since the job started, on the master's monotonic clock. */
  startMs: number;
  endMs: number | null;
  /** `lost` ran or finished on a PC that vanished; `superseded` lost the race to another attempt. */
  state: 'running' | 'committed' | 'failed' | 'lost' | 'superseded' | 'yielded' | 'cancelled';
  backupOf: string | null;
  /** Whether a map's PC held its chunk. */
  local: boolean;
  bytesIn: number;
  bytesOut: number;
  /** How many runs of a command it was given, from `task` on, or once committed how many it made. */
  runs?: number;
  /** How long it stood still for the person at its PC. */
  pausedMs?: number;
  failure?: Failure;
}

export interface JobDetail {
  /** Of the attempts that ended without an output, only the latest few thousand. */
  attempts: AttemptRecord[];
  /** Of the committed attempts so far. `skipped` has the first of the skipped records. */
  tally: TaskStats;
  /** Bytes so far, sampled over time. */
  rates: { atMs: number; input: number; shuffle: number; output: number }[];
  logs: { attempt: string; node: NodeId; text: string }[];
}

export interface PcActivity {
  node: NodeId;
  slots: ({
    job: string;
    kind: AttemptRecord['kind'];
    stage?: number;
    task: number;
    /** The task is a command's run. */
    isRun?: boolean;
    backup: boolean;
    fraction: number;
  } | null)[];
  /** Partitions being fetched. */
  shuffling: number;
  benched: Problem | null;
}

export interface Activity {
  jobs: JobProgress[];
  pcs: PcActivity[];
}

/**
 * Jobs as seen from any PC, whichever is the master. To submit, add a job entry to the catalog.
 * A job has ended when the catalog has its outcome.
 */
export interface Jobs {
  /** Reports changes within about 100 ms, across failovers. Costs nothing while nobody watches. */
  watch(listener: (activity: Activity) => void): Stop;
  /** From the master while the job runs, and from its stored report afterwards. */
  detail(jobId: string, signal: AbortSignal): Promise<JobDetail>;
  /** A command's attempts, and the runs that have ended. `contents` is missing if the job has no result. */
  runs(jobId: string, signal: AbortSignal): Promise<{ attempts: AttemptRecord[]; contents?: Contents }>;
  /** The skipped records so far, in task order, as JSON Lines of Failures. */
  skips(jobId: string, signal: AbortSignal): AsyncIterable<Uint8Array>;
  /** Resolves once the job has an outcome, which is not `cancelled` if it ended first. */
  cancel(jobId: string): Promise<void>;
}
