import { emptyStats } from '../../core/engine/task-stats.ts';

/** A job's behaviour. Its records are the numbers from 0, and its map gives each a key of one byte. */
export interface JobModel {
  records: number;
  /** For a job of stages: how many records each chunk has. A stage that reads another takes `reduceMs`. */
  recordsEach?: number;
  /** Each attempt then draws other keys, or in a stage another salt. */
  randomKeys?: boolean;
  mapMs: number;
  reduceMs: number;
  /** How much longer or shorter than that a task may be, as a fraction. */
  spread?: number;
  /** Partition 0 has this many times the bytes of the others, and takes that much longer. */
  skew?: number;
  /** Progress starts from this fraction, as when a task reads ahead. */
  headStart?: number;
  /** Tasks report no progress, as when each has one long record. */
  quiet?: boolean;
  /** The map throws on this record. */
  badRecord?: number;
  /** Every record that this divides is skipped. */
  skipEvery?: number;
  /** More counters for each task to report. */
  counters?: (task: number) => [string, number][];
  tooManyCounters?: boolean;
  /** What each map logs. */
  log?: string;
  /** Its maps never end and report no progress. */
  endless?: boolean;
  /** For a command: how long a run takes in place of `mapMs`, and whether it fails. */
  runMs?: (run: number) => number;
  failsRun?: (run: number, pc: string) => boolean;
  /** Tasks only wait, and move this many bytes for each run. For jobs too large to hold. */
  hollow?: { runBytes: number };
}

export type Pair = [key: number, record: number];

export const keyOf = (record: number) => (Math.imul(record + 1, 0x9e3779b1) >>> 8) % 251;

export const isSkipped = ({ skipEvery }: JobModel, record: number) => record % (skipEvery ?? NaN) === 0;

/** As many bytes of counters as a real task might report, all of them zero so that sums stay as they are. */
export const BULKY_COUNTERS = Array.from({ length: 300 }, (_, n): [string, number] => [
  `zero ${n}`.padEnd(500, '.'),
  0,
]);

export const byKey = (pairs: Pair[]) => pairs.toSorted((a, b) => a[0] - b[0]);

export const toBytes = (value: unknown) => Buffer.from(JSON.stringify(value));
export const fromBytes = (bytes: Uint8Array) => JSON.parse(Buffer.from(bytes).toString());

export function statsOf(recordsIn: number, counter: string) {
  return {
    ...emptyStats(),
    recordsIn,
    recordsOut: recordsIn,
    counters: [[counter, recordsIn] as [string, number]],
  };
}
