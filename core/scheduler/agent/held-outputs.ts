import { pack, unpack } from 'msgpackr';
import {
  outputNoteSchema,
  type OutputNote,
  type TaskOutput,
  type WorkerReport,
  type AttemptSpec,
} from '../protocol.ts';
import type { SchedulingPorts } from '../types.ts';

/** Map outputs are preserved only once a job is this old, as a shorter job can cheaply run its maps again. */
const PRESERVE_AFTER_MS = 2000;

interface HeldOutput {
  note: OutputNote;
  /** Null after a restart. */
  startedAt: number | null;
}

/** The outputs of this PC's attempts for unfinished jobs. They are reported to each new master. */
export class HeldOutputs {
  readonly #ports: SchedulingPorts;
  readonly #jobs = new Map<string, { held: Map<string, HeldOutput>; unpreserved: Set<HeldOutput> }>();

  constructor(ports: SchedulingPorts) {
    this.#ports = ports;
  }

  async recover(): Promise<void> {
    const { executor, catalog, runtime } = this.#ports;
    for (const { job, attempt, note } of await executor.recover()) {
      if (!catalog.job(job) || catalog.hasEnded(job)) {
        executor.release(job);
        continue;
      }
      try {
        this.#of(job).held.set(attempt, { note: outputNoteSchema.parse(unpack(note)), startedAt: null });
      } catch (error) {
        runtime.log.warn({ error }, 'A map output from before the restart could not be used');
        this.#of(job);
        executor.discard(job, attempt);
      }
    }
  }

  add(job: string, spec: AttemptSpec, startedAt: number, output: TaskOutput): void {
    const { executor, runtime } = this.#ports;
    const { held, unpreserved } = this.#of(job);
    const runMs = runtime.now() - startedAt;
    const heldOutput: HeldOutput = { note: { version: 2, ticket: spec, runMs, product: output }, startedAt };
    held.set(spec.id, heldOutput);
    if (output.kind === 'map-output') unpreserved.add(heldOutput);
    if (spec.startMs + runMs < PRESERVE_AFTER_MS) return;
    for (const { note } of unpreserved) executor.preserve(job, note.ticket.id, pack(note));
    unpreserved.clear();
  }

  drop(job: string, attempt: string): void {
    const heldOutputs = this.#jobs.get(job);
    const heldOutput = heldOutputs?.held.get(attempt);
    if (!heldOutputs || !heldOutput) return;
    heldOutputs.held.delete(attempt);
    heldOutputs.unpreserved.delete(heldOutput);
    if (heldOutput.note.product.kind === 'map-output') this.#ports.executor.discard(job, attempt);
  }

  jobIds(): string[] {
    return [...this.#jobs.keys()];
  }

  /** Whether there was anything to forget. */
  forget(job: string): boolean {
    return this.#jobs.delete(job);
  }

  *reports(): Generator<WorkerReport> {
    const now = this.#ports.runtime.now();
    for (const [job, { held }] of this.#jobs) {
      for (const { note, startedAt } of held.values()) {
        const { ticket: spec, runMs, product: output } = note;
        const earlier = { ageMs: startedAt === null ? runMs : now - startedAt, runMs };
        yield { type: 'attempt', job, ticket: spec, earlier, ending: output };
      }
    }
  }

  #of(job: string): { held: Map<string, HeldOutput>; unpreserved: Set<HeldOutput> } {
    const heldOutputs = this.#jobs.get(job) ?? { held: new Map(), unpreserved: new Set() };
    this.#jobs.set(job, heldOutputs);
    return heldOutputs;
  }
}
