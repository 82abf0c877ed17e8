import { pack, unpack } from 'msgpackr';
import { z } from 'zod';
import type { Stop } from '../runtime.ts';
import { factSchema, type Fact } from './protocol.ts';
import type { SchedulingPorts } from './types.ts';

const CHECKPOINT_VERSION = 1;
const checkpointSchema = z.object({ version: z.literal(CHECKPOINT_VERSION), facts: z.array(factSchema) });
const SAVE_AFTER_MS = 1000;
/** A large ledger is saved less often, so that saving stays a small part of this node's time. */
const SAVE_MS_PER_FACT = 0.5;

/** This PC's copy of the ledgers of unfinished jobs: in memory as the master's mirror, and on disk as a checkpoint. */
export class Keeper implements Disposable {
  readonly ledgers = new Map<string, Map<string, Fact>>();
  readonly #ports: SchedulingPorts;
  #stopTimer: Stop | undefined;
  #onDisk = false;

  constructor(ports: SchedulingPorts) {
    this.#ports = ports;
  }

  /** A checkpoint only saves work, so one that cannot be read is passed over. */
  async load(): Promise<void> {
    const { checkpoints, catalog, runtime } = this.#ports;
    try {
      const bytes = await checkpoints.load();
      const facts = bytes ? checkpointSchema.parse(unpack(bytes)).facts : [];
      this.#onDisk = facts.length > 0;
      for (const fact of facts) if (!catalog.outcome(fact.job)) this.#enter(fact);
    } catch (error) {
      runtime.log.warn(
        { error },
        'The checkpoint is damaged or from a newer LabReduce, so some tasks may run again',
      );
    }
  }

  keep(facts: Fact[]): void {
    for (const fact of facts) this.#enter(fact);
    this.#saveSoon();
  }

  forget(job: string): void {
    if (this.ledgers.delete(job)) this.#saveSoon();
  }

  [Symbol.dispose](): void {
    this.#stopTimer?.();
  }

  #enter(fact: Fact): void {
    const ledger = this.ledgers.get(fact.job) ?? new Map<string, Fact>();
    this.ledgers.set(fact.job, ledger.set(fact.key, fact));
  }

  #saveSoon(): void {
    if (this.#stopTimer) return;
    const { checkpoints, runtime } = this.#ports;
    const size = [...this.ledgers.values()].reduce((total, ledger) => total + ledger.size, 0);
    this.#stopTimer = runtime.after(SAVE_AFTER_MS + size * SAVE_MS_PER_FACT, () => {
      this.#stopTimer = undefined;
      const facts = [...this.ledgers.values()].flatMap((ledger) => [...ledger.values()]);
      if (facts.length === 0 && !this.#onDisk) return;
      this.#onDisk = facts.length > 0;
      checkpoints
        .save(pack({ version: CHECKPOINT_VERSION, facts }))
        .catch((error: unknown) => runtime.log.warn({ error }, 'The checkpoint could not be saved'));
    });
  }
}
