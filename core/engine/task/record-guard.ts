import { isPromise } from 'node:util/types';
import { UserError } from '../../errors.ts';
import { COUNTERS_MAX } from '../../job/limits.ts';
import type { TaskStats } from '../../job/types.ts';
import { blameJob, JobError, tooManyCounters, type RecordName } from '../errors.ts';
import { EmitBuffer } from './emit-buffer.ts';
import { emptyStats } from '../task-stats.ts';
import type { TaskContext } from './task-view.ts';
import type { Sink, TaskHost } from '../types.ts';
import { Pace, type TaskMonitor } from '../task-monitor.ts';

const COUNTER_NAME_LENGTH_MAX = 500;

/** Whether the host leaves no record out, and need not hear of each. */
export const runsEveryRecord = ({ skip, recordsMax, recordsFrom, beforeRecord }: TaskHost): boolean =>
  !skip?.size && recordsMax === undefined && !recordsFrom && !beforeRecord;

/** Wraps each record of a task: decides whether it runs, keeps its counters, and skips it or fails if it throws. */
export class RecordGuard {
  readonly emit: Sink['emit'];
  /** The host wants no more records. */
  ended = false;
  readonly #host: TaskHost;
  readonly #monitor: TaskMonitor;
  readonly #pace: Pace;
  readonly #name: () => RecordName;
  readonly #emitBuffer: EmitBuffer | undefined;
  readonly #counters = new Map<string, number>();
  readonly #pendingCounts = new Map<string, number>();
  readonly #everyRecordRuns: boolean;
  readonly #recordIndexCell: Int32Array;
  #skipCount = 0;
  #recordIndex = 0;
  /** Records before this index run with no check of the clock or the skip list. */
  #nextCheckIndex = 0;

  constructor(parts: TaskContext, sink: Sink, name: () => RecordName) {
    const { host } = parts;
    this.#host = host;
    this.#monitor = parts.monitor;
    this.#pace = new Pace(parts.monitor);
    this.#name = name;
    this.#recordIndexCell = host.recordIndexCell ?? new Int32Array(1);
    this.#everyRecordRuns = runsEveryRecord(host);
    this.#emitBuffer = parts.setup.options.skipBadRecords ? new EmitBuffer(parts, sink) : undefined;
    this.emit = (this.#emitBuffer ?? sink).emit;
  }

  readonly count = (name: string, n = 1): void => {
    if (typeof name !== 'string' || name.length > COUNTER_NAME_LENGTH_MAX || !Number.isFinite(n)) {
      throw new UserError(
        'bad-counter',
        "count takes a short name and a finite number, as in count('empty lines', 1).",
      );
    }
    this.#add(this.#emitBuffer ? this.#pendingCounts : this.#counters, name, n);
  };

  /** Whether the next record is to run. If so, one of `succeed` and `fail` follows. */
  admit(): boolean {
    const recordIndex = this.#recordIndex++;
    this.#recordIndexCell[0] = recordIndex;
    return recordIndex < this.#nextCheckIndex || this.#checkAndAdmit(recordIndex);
  }

  succeed(returned: unknown): void {
    if (returned !== undefined) this.#checkReturned(returned);
    if (this.#emitBuffer !== undefined) this.#commit(this.#emitBuffer, this.#name);
  }

  fail(thrown: unknown): void {
    this.#monitor.throwIfFaulted();
    const error = blameJob(thrown, this.#name());
    if (!this.#emitBuffer) throw error;
    this.#emitBuffer.clear();
    this.#pendingCounts.clear();
    this.#skip(error);
  }

  /** Runs `setup` or `teardown`, which belong to no record and cannot be skipped. */
  runOutsideRecords(step: () => unknown): void {
    try {
      this.#checkReturned(step());
    } catch (thrown) {
      this.#monitor.throwIfFaulted();
      throw blameJob(thrown);
    }
    if (this.#emitBuffer) this.#commit(this.#emitBuffer);
  }

  stats(recordsIn: number, bytesIn: number): TaskStats {
    this.#monitor.throwIfFaulted();
    return { ...emptyStats(), recordsIn, bytesIn, counters: [...this.#counters], skipCount: this.#skipCount };
  }

  #checkAndAdmit(recordIndex: number): boolean {
    const steps = this.#pace.look();
    if (this.#everyRecordRuns) {
      this.#nextCheckIndex = recordIndex + steps;
      return true;
    }
    const { skip, recordsFrom = 0, recordsMax = Infinity } = this.#host;
    this.ended = recordIndex >= recordsMax;
    if (this.ended || recordIndex < recordsFrom) return false;
    const reason = skip?.get(recordIndex);
    if (reason) this.#skip(new JobError({ ...reason, record: this.#name() }, undefined));
    else this.#host.beforeRecord?.(recordIndex, this.#name);
    return !reason;
  }

  #skip(error: JobError): void {
    this.#skipCount++;
    this.#monitor.guard(() => this.#host.skipped?.(error));
  }

  #add(counters: Map<string, number>, name: string, n: number): void {
    counters.set(name, (counters.get(name) ?? 0) + n);
    if (counters.size > COUNTERS_MAX) this.#monitor.fail(tooManyCounters());
  }

  #checkReturned(returned: unknown): void {
    if (!isPromise(returned)) return;
    returned.catch(() => {});
    const message =
      'A function of the job returned a promise. It must call emit before it returns: a job has nothing to wait for.';
    this.#monitor.fail(new UserError('job-invalid', message, { fault: 'promise' }));
  }

  /** If combine or partition throws, some pairs are already in the sink, so the record cannot be skipped. */
  #commit(emitBuffer: EmitBuffer, name?: () => RecordName): void {
    try {
      emitBuffer.commit();
    } catch (thrown) {
      this.#monitor.throwIfFaulted();
      this.#monitor.fail(blameJob(thrown, name?.()));
    }
    if (this.#pendingCounts.size === 0) return;
    for (const [counter, n] of this.#pendingCounts) this.#add(this.#counters, counter, n);
    this.#pendingCounts.clear();
  }
}
