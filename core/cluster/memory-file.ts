import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import * as z from 'zod';
import { VERSION } from '../installed.ts';
import type { Membership } from '../network/admission/membership.ts';
import { readReplaceable, save } from '../network/saved.ts';
import type { Log } from '../runtime.ts';
import { memorySchema, type ElectionMemory } from './election/messages.ts';
import type { RosterView } from './election/state.ts';

const savedSchema = memorySchema.extend({ keyTag: z.string() });
type Saved = z.infer<typeof savedSchema>;

/** The PCs and the epoch that a node remembers of one cluster. */
export class MemoryFile implements AsyncDisposable {
  readonly #path: string;
  readonly #log: Log;
  #latest: Saved | undefined;
  readonly #inTurn = pLimit(1);

  constructor(home: string, storeId: string, log: Log) {
    this.#path = join(home, `peers-${storeId}.json`);
    this.#log = log;
  }

  /** Of the PCs known under an earlier join code, only those given the new code are still members. */
  async recall(keyTag: string, { heirs }: Membership): Promise<ElectionMemory> {
    const saved = (this.#latest ??= await readReplaceable(this.#path, savedSchema));
    if (!saved) return { epoch: 0, master: null, pcs: [] };
    const pcs = saved.pcs.filter((pc) => saved.keyTag === keyTag || heirs.includes(pc.contact.certificate));
    // A PC that was upgraded before this one is compatible again.
    const fitting = pcs.map((pc) => ({ ...pc, compatible: pc.compatible || pc.version === VERSION }));
    return { epoch: saved.epoch, master: saved.master, pcs: fitting };
  }

  note(keyTag: string, { self, epoch, master, members }: RosterView): void {
    // This node is left out, or every clone of its folder would wait for it. What changes often is not worth a write.
    const pcs = members
      .filter((pc) => pc.id !== self)
      .map((pc) => ({
        ...pc,
        online: false,
        availability: 'free' as const,
        reason: null,
        resumes: null,
        diskLow: false,
      }));
    const saved = { keyTag, epoch, master: master === self ? (this.#latest?.master ?? null) : master, pcs };
    if (isDeepStrictEqual(saved, this.#latest)) return;
    this.#latest = saved;
    this.#inTurn(() => (this.#latest === saved ? save(this.#path, saved) : undefined)).catch(
      (error: unknown) => this.#log.warn({ error }, 'could not save the list of PCs'),
    );
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#inTurn(() => {});
  }
}
