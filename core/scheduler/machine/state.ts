import type { Member, NodeId } from '../../cluster/types.ts';
import type { Plan, Split } from '../../engine/types.ts';
import type { Problem } from '../../errors.ts';
import type { Failure } from '../../job/types.ts';
import type { Dataset, JobEntry, OutcomeEntry } from '../../storage/catalog/entries.ts';
import type {
  JournalEntry,
  JobReport,
  WorkerCapacity,
  MasterOrder,
  TaskOutput,
  JobHistory,
  Sources,
} from '../protocol.ts';
import type { AttemptRecord } from '../types.ts';

/** How a job ended, before its report is stored. */
export type Conclusion = Omit<OutcomeEntry, 'id' | 'at' | 'kind' | 'report'>;

export type ScheduleEffect =
  | { type: 'order'; to: NodeId; order: MasterOrder }
  | { type: 'conclude'; conclusion: Conclusion; history: JobHistory };

/** The master's working state. Only the functions behind schedule.ts change it, and they do no I/O. */
export interface Schedule {
  now: number;
  /** A random prefix for the ids of the attempts and journal entries that this master makes. */
  readonly term: string;
  serial: number;
  /** A new master hands out nothing until its workers have said what they have, or until this time. */
  listenUntil: number;
  reviewAt: number;
  /** When something next falls due, if no event comes first. */
  wakeAt: number;
  members: Map<NodeId, Member>;
  /** The workers that have a channel to this master. */
  readonly workers: Map<NodeId, WorkerState>;
  /** In order of arrival. */
  readonly jobs: Map<string, JobState>;
  readonly reputations: Map<NodeId, WorkerReputation>;
  /** The PCs that are sent the journals: the master, the backup and one more. */
  journalReplicas: NodeId[];
  backup: NodeId | null;
  readonly self: NodeId;
  readonly holders: (chunkId: string) => readonly NodeId[];
  /** What counts against a person's quota, without the results of their running jobs. */
  readonly storedBytes: (personId: string) => number;
  effects: ScheduleEffect[];
}

export interface WorkerState {
  readonly id: NodeId;
  capacity: WorkerCapacity;
  joined: boolean;
  readonly running: Set<Attempt>;
  /** Reports on jobs that this master's catalog does not have yet. */
  early: JobReport[];
  /** The worker counts as slow until then. Set when an attempt takes far longer than others, or a backup overtakes it. */
  slowUntil: number;
}

/** A PC's record of failing tasks that then succeeded elsewhere, since it last started. */
interface WorkerReputation {
  boot: string | undefined;
  strikes: number;
  quarantines: number;
  quarantine: Exclusion | null;
}

/** Why a worker gets no tasks, and until when. */
interface Exclusion {
  until: number;
  problem: Problem;
}

export interface Attempt {
  readonly record: AttemptRecord;
  readonly job: JobState;
  readonly task: TaskState;
  /** The tasks of a command that it was given besides its own. */
  riders: TaskState[];
  readonly fingerprint: string;
  fraction: number;
  advancedAt: number;
  firstReport: { fraction: number; at: number } | null;
  /** Set while this is the task's committed attempt. */
  output: TaskOutput | null;
}

export interface TaskState {
  readonly phase: Phase;
  readonly index: number;
  /** Null for a reduce, and in a stage. */
  readonly split: Split | null;
  /** In a stage: the stored chunks that it alone reads, those of the first scan first, and all its scans' bytes. */
  readonly scan?: { chunks: string[]; firstCount: number; bytes: number };
  /** Its input in bytes, at least 1. A reduce's is known once its partition has been fetched. */
  size: number;
  running: Attempt[];
  /** The committed attempt. A map keeps it after its output is lost, for its stats and digest. */
  winner: Attempt | null;
  /** Whether a map's output can be fetched. */
  served: boolean;
  /** Whether it has to run, for the first time or again. */
  needed: boolean;
  /** The PCs that fetch a reduce's partition. */
  hosts: NodeId[];
  failureHistory: FailureHistory | null;
}

export interface FailureHistory {
  failures: { node: NodeId; failure: Failure }[];
  /** PCs on which the task runs only if there is no other. */
  avoid: Set<NodeId>;
  /** The PCs that vanished while running it, each with its boot at the time. */
  deaths: { node: NodeId; boot: string | undefined }[];
  heldUntil: number;
  /** For a map: how often each PC has failed to reach its output. */
  fetchFailures: Map<NodeId, number>;
  preemptions: number;
}

export interface Phase {
  readonly kind: AttemptRecord['kind'];
  /** Its number, in a job of stages. */
  readonly stage: number | undefined;
  readonly tasks: TaskState[];
  /** The phases whose outputs it reads, and those that read its own. */
  readonly reads: Phase[];
  readonly readers: Phase[];
  /** The input fingerprint that its attempts must have. Null until every task of the phases before has committed. */
  fingerprint: string | null;
  /** Whether its tasks may be in the job's queue. A reduce waits at its hosts instead. */
  ready: boolean;
  /** In a stage: the stored chunks that all its tasks read, and one of them that has no readable copy online. */
  sharedChunks: string[];
  absentChunk: string | undefined;
  /** In a stage that is ready: the PCs that made what it reads, those with the most first. */
  producers: NodeId[];
  /** The tasks that have a winner whose output cannot be fetched. */
  readonly lost: Set<TaskState>;
  /** Where its outputs are, as workers are told. Null when it has to be worked out again. */
  sources: Sources | null;
  needed: number;
  /** How many tasks have a winner, and those winners' time and size in all. */
  won: number;
  wonMs: number;
  wonSize: number;
}

/** The master's state for one worker in one job. */
export interface WorkerJobState {
  /** Whether the PC has been sent the job, its boundaries, and how many of its announcements. */
  hasJob: boolean;
  hasBoundaries: boolean;
  announced: number;
  /** The outputs of each stage, as the PC was last told of them. */
  readonly sources: Map<Phase, Sources>;
  /** Unfinished reduces that are hosted here, each with the input fingerprint that has been fully fetched, if any. */
  readonly hosted: Map<TaskState, string | null>;
  readonly fetched: Set<TaskState>;
  runs: number;
  bytes: number;
  /** After a failure the worker gets only retries until then, so that a broken PC cannot fail the whole queue. */
  probationUntil: number;
  /** The worker cannot reach other PCs' map outputs, so it gets no task that reads them until then. */
  cutOffUntil: number;
  succeededRuns: number;
  failedRuns: number;
}

export interface RunsState {
  /** The result of the job that this one retries. */
  earlier: Dataset | undefined;
  readonly committed: Set<Attempt>;
  readonly failed: Set<TaskState>;
  /** How many runs have been made, and their own time in all. */
  made: number;
  ms: number;
  /** The job ends once this master has heard which runs are finished. */
  cancelled: boolean;
  reviewedAt: number | null;
}

/** Samples, maps or stages' tasks that wait for a slot, the next one last. Started tasks are removed lazily. */
interface Queue {
  all: TaskState[];
  byHolder: Map<NodeId, TaskState[]>;
  /** For each task of a stage, the PCs where it is best run. */
  nearest: Map<TaskState, NodeId[]>;
  /** Tasks with a failure history. They go first, and are in neither list above. */
  retries: TaskState[];
  /** Chunks with no readable copy online. Their tasks are not queued. */
  absent: Set<string>;
  stale: boolean;
  /** When a free slot first found nothing local. */
  localOnlySince: number | null;
}

export interface JobState {
  readonly id: string;
  readonly entry: JobEntry;
  readonly plan: Plan;
  /** The id of the person, who has one share of the room whichever PCs they submit from. */
  readonly submitter: string;
  readonly chunks: Map<string, { bytes: number; homes: NodeId[] }>;
  /** The chunks that every task needs: the job's code and its side files. */
  readonly essentials: string[];
  readonly samples: Phase;
  readonly maps: Phase;
  readonly reduces: Phase;
  /** A job that has these has no task in the three above. */
  readonly stages: Phase[];
  /** The stages, or else the three. */
  readonly phases: Phase[];
  /** Set for a command, whose maps are its runs. */
  readonly runs: RunsState | null;
  /** The PC whose slots are kept free until one of the job's tasks fits, if they take several. */
  reserved: NodeId | null;
  readonly attempts: Map<string, Attempt>;
  /** The attempts that this master started. */
  readonly startedHere: Set<Attempt>;
  readonly running: Set<Attempt>;
  startedAt: number;
  /** Slot time used, for fair shares. */
  usedMs: number;
  /** Since when it has had work for a slot and been given none. */
  starvedSince: number | null;
  boundaries: Uint8Array[] | null;
  /** The PCs that may run its tasks now. Null when it has to be worked out again. */
  eligible: Set<NodeId> | null;
  readonly excluded: Map<NodeId, Exclusion>;
  readonly workers: Map<NodeId, WorkerJobState>;
  readonly queue: Queue;
  /** Chunks that a worker could not get, and when to try again. */
  readonly unreadable: Map<string, { until: number; tries: number }>;
  readonly withFailureHistory: Set<TaskState>;
  /** Maps, in the order in which their outputs appeared or vanished. */
  announcements: TaskState[];
  announceAt: number;
  readonly unhosted: Set<TaskState>;
  shareOutAt: number | null;
  stragglers: TaskState[];
  /** Until then, reduces go before maps, in case a PC that left with map outputs is only restarting. */
  restartGraceUntil: number;
  /** The PC whose outputs were last found unreachable. */
  unreachable: { node: NodeId; until: number } | null;
  failure: Failure | null;
  /** Its parts are complete, and its success is being written. */
  concluding: boolean;
  /** Bytes so far. */
  readonly moved: { input: number; shuffle: number; output: number };
  /** The winners' counters: how many tasks use each name, and their encoded size in all. */
  readonly counters: { users: Map<string, number>; bytes: number };
  /** Logs and rates, by key. */
  readonly notes: Map<string, Exclude<JournalEntry, { type: 'attempt' }>>;
  logLength: number;
  rateAt: number;
  /** What the journal replicas have not been sent yet. */
  readonly unsent: Set<Attempt | JournalEntry>;
}

export function newId(schedule: Schedule): string {
  return schedule.term + (schedule.serial++).toString(16).padStart(4, '0');
}

export function sendOrder(schedule: Schedule, to: NodeId, sent: MasterOrder): void {
  schedule.effects.push({ type: 'order', to, order: sent });
}

export function wakeBy(schedule: Schedule, time: number): void {
  schedule.wakeAt = Math.min(schedule.wakeAt, time);
}

export const nameOf = (schedule: Schedule, node: NodeId): string =>
  schedule.members.get(node)?.name ?? node.slice(-8);

export const isOnline = (schedule: Schedule, node: NodeId): boolean =>
  schedule.members.get(node)?.online === true;

export const isQueued = (task: TaskState): boolean => task.needed && task.running.length === 0;

/** How many slots each of a job's attempts takes. */
export const widthOf = ({ entry }: { entry: JobEntry }): number => entry.options.cores ?? 1;

export const slotsOf = (job: JobState): number => job.running.size * widthOf(job);

export function freeSlots(worker: WorkerState): number {
  let free = worker.capacity.slots;
  for (const { job } of worker.running) free -= widthOf(job);
  return free;
}

/** The tasks that write the result. */
export const finalPhase = (job: JobState): Phase =>
  job.stages.at(-1) ?? (job.plan.reducers === 0 ? job.maps : job.reduces);

export const isWon = (phase: Phase): boolean => phase.won === phase.tasks.length;

/** The phases whose totals and skipped records are the job's. A sample's records are counted by the maps. */
export const countedPhases = (job: JobState): Phase[] => job.phases.filter(({ kind }) => kind !== 'sample');

export function failureHistoryOf(job: JobState, task: TaskState): FailureHistory {
  job.withFailureHistory.add(task);
  return (task.failureHistory ??= {
    failures: [],
    avoid: new Set(),
    deaths: [],
    heldUntil: 0,
    fetchFailures: new Map(),
    preemptions: 0,
  });
}

export function workerJobState(job: JobState, node: NodeId): WorkerJobState {
  let workerJob = job.workers.get(node);
  if (workerJob) return workerJob;
  workerJob = {
    hasJob: false,
    hasBoundaries: false,
    announced: 0,
    sources: new Map(),
    hosted: new Map(),
    fetched: new Set(),
    runs: 0,
    bytes: 0,
    probationUntil: 0,
    cutOffUntil: 0,
    succeededRuns: 0,
    failedRuns: 0,
  };
  job.workers.set(node, workerJob);
  return workerJob;
}

/** Sends a worker the job unless it has it already. Call this before giving it any work. */
export function ensureJobSent(schedule: Schedule, job: JobState, node: NodeId): WorkerJobState {
  const workerJob = workerJobState(job, node);
  if (!workerJob.hasJob) sendOrder(schedule, node, { type: 'job', job: job.id });
  workerJob.hasJob = true;
  return workerJob;
}
