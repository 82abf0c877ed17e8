import { z } from 'zod';
import { question } from '../cluster/ask.ts';
import type { NodeId, Topic, View } from '../cluster/types.ts';
import { chunkIdSchema } from '../formats/types.ts';
import { Emitter } from '../runtime.ts';
import { reignOf, type Context } from './context.ts';
import type { Copies } from './copies.ts';
import type { Ledger } from './ledger.ts';

const ASK_TIMEOUT_MS = 3000;
/** How long a new master holds back its answers for PCs that have not yet said what they hold. */
const GATHERING_MS = 1000;

const idsSchema = z.array(chunkIdSchema);
/** With `whole`, `held` replaces all that the master knew of this PC. */
const holdingsSchema = z.object({ whole: z.boolean(), held: idsSchema, gone: idsSchema });
type Holdings = z.infer<typeof holdingsSchema>;
/** Answers false to a change when the master lacks the whole list. */
const report = question('chunks/report', holdingsSchema, z.boolean());
const reportAgain: Topic<null> = { name: 'chunks/report-again', schema: z.null() };
const locate = question('chunks/locate', idsSchema, z.array(z.array(z.string())));

/** Who holds what. Each PC tells the master, and nothing is stored: a new master simply hears it all again. */
export class Locations {
  readonly #context: Context;
  readonly #ledger: Ledger;
  readonly #byChunk = new Map<string, NodeId[]>();
  readonly #byNode = new Map<NodeId, Set<string>>();
  /** Those whose whole list has arrived. The others are taken to hold what the catalog says they first took. */
  readonly #heardFrom = new Set<NodeId>();
  readonly #changes = new Emitter<string[]>();
  /** Gives the chunks that gained or lost a holder. It gives none when a PC's whole list arrives. */
  readonly onChange = this.#changes.on;

  constructor(context: Context, ledger: Ledger, copies: Copies) {
    this.#context = context;
    this.#ledger = ledger;
    this.#apply(context.self, holdingsOf(copies));
    copies.onChange((id) => this.#apply(context.self, holdingsOf(copies, [id])));
    context.answer(report, (holdings, from) => this.#apply(from, holdings));
    context.answer(locate, (ids) => this.#gathered(ids));
    this.#gatherWhileMaster();
    reportToMaster(context, copies);
  }

  holders(id: string): readonly NodeId[] {
    const reported = this.#byChunk.get(id) ?? [];
    const homes = this.#ledger.homes(id);
    const presumed = homes.filter((node) => !this.#heardFrom.has(node) && !reported.includes(node));
    return presumed.length === 0 ? reported : [...reported, ...presumed];
  }

  async locate(ids: string[], signal?: AbortSignal): Promise<Map<string, NodeId[]>> {
    const context = this.#context;
    const lists = await context.withMaster(
      (master) =>
        master === context.self
          ? this.#gathered(ids)
          : context.ask(master, locate, ids, ASK_TIMEOUT_MS, signal),
      signal,
    );
    return new Map(ids.map((id, index) => [id, lists[index] ?? []]));
  }

  async #gathered(ids: string[]): Promise<NodeId[][]> {
    for (let waitedMs = 0; this.#unheard().length > 0 && waitedMs < GATHERING_MS; waitedMs += 25) {
      await this.#context.sleep(25);
    }
    return ids.map((id) => [...this.holders(id)]);
  }

  #unheard(): NodeId[] {
    return this.#context.online().flatMap(({ id }) => (this.#heardFrom.has(id) ? [] : [id]));
  }

  #gatherWhileMaster(): void {
    const context = this.#context;
    const remind = context.chore('gathering locations', GATHERING_MS, () => {
      const unheard = context.isMaster ? this.#unheard() : [];
      for (const node of unheard) context.cluster.send(node, reportAgain, null);
      if (unheard.length > 0) remind();
    });
    let wasMaster = context.isMaster;
    context.onView(() => {
      if (context.isMaster) remind();
      else if (wasMaster)
        for (const node of this.#heardFrom) if (node !== context.self) this.#heardFrom.delete(node);
      wasMaster = context.isMaster;
    });
  }

  #apply(node: NodeId, { whole, held, gone }: Holdings): boolean {
    if (!whole && !this.#heardFrom.has(node)) return false;
    const known = this.#byNode.get(node) ?? new Set();
    this.#byNode.set(node, known);
    this.#heardFrom.add(node);
    for (const id of whole ? known.difference(new Set(held)) : gone) {
      known.delete(id);
      const others = this.#byChunk.get(id)?.filter((holder) => holder !== node) ?? [];
      if (others.length > 0) this.#byChunk.set(id, others);
      else this.#byChunk.delete(id);
    }
    for (const id of held) {
      if (!known.has(id)) this.#byChunk.set(id, [...(this.#byChunk.get(id) ?? []), node]);
      known.add(id);
    }
    this.#changes.emit(whole ? [] : [...held, ...gone]);
    return true;
  }
}

function holdingsOf(copies: Copies, changed?: string[]): Holdings {
  if (!changed) return { whole: true, held: copies.all().map(({ id }) => id), gone: [] };
  return {
    whole: false,
    held: changed.filter((id) => copies.get(id)),
    gone: changed.filter((id) => !copies.get(id)),
  };
}

function reportToMaster(context: Context, copies: Copies): void {
  /** Undefined while the master needs the whole list. */
  let changed: Set<string> | undefined;
  let reign = { name: '', ended: new AbortController() };
  const send = context.chore('reporting copies', 0, async () => {
    const { master } = context.cluster.view();
    if (master === null || master === context.self) return;
    const holdings = holdingsOf(copies, changed && [...changed]);
    changed = new Set();
    const { signal } = reign.ended;
    const taken = await context.ask(master, report, holdings, ASK_TIMEOUT_MS, signal).catch(() => false);
    if (taken) return;
    if (!signal.aborted) await context.sleep(100);
    sendWhole();
  });
  const sendWhole = (): void => {
    changed = undefined;
    send();
  };
  const look = (view: View): void => {
    if (reignOf(view) === reign.name) return;
    reign.ended.abort();
    reign = { name: reignOf(view), ended: new AbortController() };
    sendWhole();
  };
  look(context.cluster.view());
  context.onView(look);
  context.on(reportAgain, sendWhole);
  copies.onChange((id) => {
    if (context.isMaster) return;
    changed?.add(id);
    send();
  });
}
