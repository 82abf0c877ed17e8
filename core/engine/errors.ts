import type { Failure } from '../job/types.ts';

/** An input record, or for a reduce its key, cut short. */
export type RecordName = NonNullable<Failure['record']>;

/** The job's code or its data is at fault. `cause` is what was thrown, and its stack has the job's own line. */
export class JobError extends Error {
  override readonly name = 'JobError';
  readonly failure: Failure;

  constructor(failure: Failure, cause: unknown) {
    super(failure.message, { cause });
    this.failure = failure;
  }
}

/** A run is missing or corrupt. Run its map again; the reducer is not to blame. */
export class RunLostError extends Error {
  override readonly name = 'RunLostError';
  readonly code = 'run-lost';
  /** Its index in the order's `runs`, which is its split's number. */
  readonly run: number;

  constructor(run: number, options?: ErrorOptions) {
    super(`The output of map ${run} is missing or corrupt.`, options);
    this.run = run;
  }
}
