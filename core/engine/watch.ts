import type { TaskHost } from './types.ts';

const REPORT_GAP_MS = 100;
const QUICK_MS = 1;
const STEPS_PER_LOOK_MAX = 64;

/** Reports one task's progress, and keeps the engine's own failures apart from the job's. */
export class Watch {
  /** How far the task has come, from 0 to 1. Asked only when a report is due. */
  measure: () => number = () => 0;
  readonly #host: Pick<TaskHost, 'progress'>;
  #stepsPerLook = 1;
  #stepsLeft = 1;
  #lookedAtMs = performance.now();
  #reportedAtMs = this.#lookedAtMs;
  #fault: { error: unknown } | undefined;

  constructor(host: Pick<TaskHost, 'progress'>) {
    this.#host = host;
  }

  /** For each record. The clock costs more than a quick record does, so it is read less often while they are quick. */
  step(): void {
    if (--this.#stepsLeft === 0) this.look();
  }

  /** For each larger piece of work. */
  look(): void {
    const now = performance.now();
    const quick = now - this.#lookedAtMs < QUICK_MS;
    this.#stepsLeft = this.#stepsPerLook = quick ? Math.min(STEPS_PER_LOOK_MAX, this.#stepsPerLook * 2) : 1;
    this.#lookedAtMs = now;
    if (now - this.#reportedAtMs < REPORT_GAP_MS) return;
    this.#reportedAtMs = now;
    this.guard(() => this.#host.progress(Math.min(1, this.measure())));
  }

  /**
   * Runs engine work that job code set off. If that fails, as on a full disk, the task must fail too:
   * even if the job catches the error, and even if bad records are skipped.
   */
  guard<T>(work: () => T): T {
    this.throwIfFaulted();
    try {
      return work();
    } catch (error) {
      this.fail(error);
    }
  }

  fail(error: unknown): never {
    this.#fault ??= { error };
    throw error;
  }

  throwIfFaulted(): void {
    if (this.#fault) throw this.#fault.error;
  }
}
