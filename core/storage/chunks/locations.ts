import * as z from 'zod';
import { question } from '../../cluster/rpc.ts';
import type { NodeId, Topic, View } from '../../cluster/types.ts';
import { chunkIdSchema } from '../../formats/types.ts';
import { Emitter } from '../../runtime.ts';
import { batchesOf, IDS_PER_MESSAGE } from '../batches.ts';
import { isSilence, termOf, type Context } from '../context.ts';
import type { Copies } from './copies.ts';
import type { CatalogIndex } from '../catalog/catalog-index.ts';

const ASK_TIMEOUT_MS = 3000;
/** How long a new master holds back its answers for PCs that have not yet said what they hold. */
const GATHERING_MS = 1000;

const idsSchema = z.array(chunkIdSchema);
const changeSchema = z.object({ held: idsSchema, gone: idsSchema });
type Change = z.infer<typeof changeSchema>;
/** Answers false when the master lacks the whole list. */
const reportChange = question('chunks/report-change', changeSchema, z.boolean());
/** One page of a PC's whole list, which replaces what the master knew of that PC once `total` ids have come. */
const pageSchema = z.object({ from: z.int(), total: z.int(), ids: idsSchema });
/** Answers false when the master lacks the pages before. */
const reportPage = question('chunks/report-page', pageSchema, z.boolean());
const reportAgain: Topic<null> = { name: 'chunks/report-again', schema: z.null() };
const locate = question('chunks/locate', idsSchema, z.array(z.array(z.string())));

/** Who holds what. Each PC tells the master, and nothing is stored: a new master simply hears it all again. */
export class Locations {
  readonly #context: Context;
  readonly #index: CatalogIndex;
  readonly #byChunk = new Map<string, NodeId[]>();
  readonly #byNode = new Map<NodeId, Set<string>>();
  /** The PCs whose whole list has arrived. The others are presumed to hold what the catalog says they first took. */
  readonly #heardFrom = new Set<NodeId>();
  /** Whole lists of which some pages have come. */
  readonly #arriving = new Map<NodeId, string[]>();
  readonly #changes = new Emitter<string[]>();
  /** Gives the chunks that gained or lost a holder. It gives none when a PC's whole list arrives. */
  readonly onChange = this.#changes.on;

  constructor(context: Context, index: CatalogIndex, copies: Copies) {
    this.#context = context;
    this.#index = index;
    this.#replace(context.self, idsOf(copies));
    copies.onChange((id) => this.#change(context.self, changeOf(copies, [id])));
    context.answer(reportChange, (change, from) => this.#change(from, change));
    context.answer(reportPage, (page, from) => this.#addPage(from, page));
    context.onView((view) => this.#forgetUnlisted(view));
    context.answer(locate, (ids) => this.#gathered(ids));
    this.#gatherWhileMaster();
    reportToMaster(context, copies);
  }

  holders(id: string): readonly NodeId[] {
    const reported = this.#byChunk.get(id) ?? [];
    const homes = this.#index.homes(id);
    const presumed = homes.filter((node) => !this.#heardFrom.has(node) && !reported.includes(node));
    return presumed.length === 0 ? reported : [...reported, ...presumed];
  }

  async locate(ids: string[], signal?: AbortSignal): Promise<Map<string, NodeId[]>> {
    const context = this.#context;
    const located = new Map<string, NodeId[]>();
    for (const batch of batchesOf(ids)) {
      const lists = await context.withMaster(
        (master) =>
          master === context.self
            ? this.#gathered(batch)
            : context.ask(master, locate, batch, ASK_TIMEOUT_MS, signal),
        signal,
      );
      for (const [index, id] of batch.entries()) located.set(id, lists[index] ?? []);
    }
    return located;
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
    const remind = context.debounced('gathering locations', GATHERING_MS, () => {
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

  /** The table holds nothing for a PC that is no longer on the room's list. */
  #forgetUnlisted({ members }: View): void {
    const listed = new Set([this.#context.self, ...members.map(({ id }) => id)]);
    for (const node of this.#arriving.keys()) if (!this.#context.isOnline(node)) this.#arriving.delete(node);
    for (const [node, known] of this.#byNode) {
      if (listed.has(node)) continue;
      this.#apply(node, { held: [], gone: [...known] });
      this.#byNode.delete(node);
      this.#heardFrom.delete(node);
    }
  }

  #addPage(node: NodeId, { from, total, ids }: z.infer<typeof pageSchema>): boolean {
    const list = from === 0 ? [] : this.#arriving.get(node);
    this.#arriving.delete(node);
    if (list?.length !== from) return false;
    for (const id of ids) list.push(id);
    if (list.length < total) this.#arriving.set(node, list);
    else this.#replace(node, list);
    return true;
  }

  #replace(node: NodeId, held: string[]): void {
    this.#heardFrom.add(node);
    this.#apply(node, { held, gone: [...(this.#byNode.get(node)?.difference(new Set(held)) ?? [])] });
    this.#changes.emit([]);
  }

  #change(node: NodeId, change: Change): boolean {
    if (!this.#heardFrom.has(node)) return false;
    this.#apply(node, change);
    this.#changes.emit([...change.held, ...change.gone]);
    return true;
  }

  #apply(node: NodeId, { held, gone }: Change): void {
    const known = this.#byNode.get(node) ?? new Set();
    this.#byNode.set(node, known);
    for (const id of gone) {
      known.delete(id);
      const others = this.#byChunk.get(id)?.filter((holder) => holder !== node) ?? [];
      if (others.length > 0) this.#byChunk.set(id, others);
      else this.#byChunk.delete(id);
    }
    for (const id of held) {
      if (!known.has(id)) this.#byChunk.set(id, [...(this.#byChunk.get(id) ?? []), node]);
      known.add(id);
    }
  }
}

const idsOf = (copies: Copies): string[] => copies.all().map(({ id }) => id);

function changeOf(copies: Copies, ids: string[]): Change {
  return { held: ids.filter((id) => copies.get(id)), gone: ids.filter((id) => !copies.get(id)) };
}

/** Whether the master accepted the report. Sends the whole list if `changed` is undefined or too large for a message. */
async function report(
  context: Context,
  copies: Copies,
  master: NodeId,
  changed: Set<string> | undefined,
  signal: AbortSignal,
): Promise<boolean> {
  if (changed && changed.size <= IDS_PER_MESSAGE)
    return context.ask(master, reportChange, changeOf(copies, [...changed]), ASK_TIMEOUT_MS, signal);
  const all = idsOf(copies);
  for (const [index, ids] of batchesOf(all).entries()) {
    const page = { from: index * IDS_PER_MESSAGE, total: all.length, ids };
    if (!(await context.ask(master, reportPage, page, ASK_TIMEOUT_MS, signal))) return false;
  }
  return true;
}

function reportToMaster(context: Context, copies: Copies): void {
  /** Undefined while the master needs the whole list. */
  let changed: Set<string> | undefined;
  let term = { name: '', ended: new AbortController() };
  const send = context.debounced('reporting copies', 0, async () => {
    const { master } = context.cluster.view();
    if (master === null || master === context.self) return;
    const { signal } = term.ended;
    const reporting = report(context, copies, master, changed, signal);
    changed = new Set();
    const taken = await reporting.catch((error: unknown) => {
      changed = undefined;
      if (!signal.aborted && !isSilence(error)) throw error;
      return false;
    });
    if (taken) return;
    if (!signal.aborted) await context.sleep(100);
    sendWhole();
  });
  const sendWhole = (): void => {
    changed = undefined;
    send();
  };
  const noteView = (view: View): void => {
    if (termOf(view) === term.name) return;
    term.ended.abort();
    term = { name: termOf(view), ended: new AbortController() };
    sendWhole();
  };
  noteView(context.cluster.view());
  context.onView(noteView);
  context.on(reportAgain, sendWhole);
  copies.onChange((id) => {
    if (context.isMaster) return;
    changed?.add(id);
    send();
  });
}
