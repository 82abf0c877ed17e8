import { z } from 'zod';
import { question } from '../cluster/ask.ts';
import type { NodeId, Topic, View } from '../cluster/types.ts';
import { reignOf, type Context } from './context.ts';
import { entrySchema, idSchema, type Entry } from './entries.ts';
import type { Replica } from './replica.ts';

/** What the timer asks of the master. In a larger room each PC asks less often. */
const COMPARISONS_PER_TICK_MAX = 6;
const COMPARE_TIMEOUT_MS = 3000;
const BATCH_TIMEOUT_MS = 20_000;
const DELIVERY_TIMEOUTS_MS = [2000, 4000, 8000, 16_000];
/** In entries and the chunks that they list: a few megabytes. */
const BATCH_WEIGHT_MAX = 10_000;

const entriesSchema = z.array(entrySchema);
const compare = question('catalog/compare', z.number(), z.array(z.tuple([z.int(), z.int()])).nullable());
const list = question('catalog/list', z.array(z.int()).max(256), z.array(idSchema));
const get = question('catalog/get', z.array(idSchema), entriesSchema);
const give = question('catalog/give', entriesSchema, z.boolean());
/** A new entry, from its author. Answers whether it is synced. One that no disk takes must not linger in memory. */
const put = question('catalog/put', z.object({ entry: entrySchema, isSaved: z.boolean() }), z.boolean());
const nudge: Topic<null> = { name: 'catalog/nudge', schema: z.null() };

/** A job comes after its inputs and its outcome, or a PC that is catching up would take it for a new one. */
const SENDING_ORDER: Entry['kind'][] = ['setting', 'deletion', 'outcome', 'dataset', 'job', 'abandonment'];

function* batches(entries: Entry[]): Generator<Entry[], void> {
  let batch: Entry[] = [];
  let weight = 0;
  for (const entry of entries.sort((a, b) => SENDING_ORDER.indexOf(a.kind) - SENDING_ORDER.indexOf(b.kind))) {
    batch.push(entry);
    weight += 5 + ('homes' in entry ? Object.keys(entry.homes).length : 0);
    if (weight < BATCH_WEIGHT_MAX) continue;
    yield batch;
    [batch, weight] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/**
 * A new entry goes straight to every PC that is up. Whatever that misses, each PC gets by comparing digests with
 * the master: when either comes back, when a PC that may have been half way through telling leaves, and on a timer.
 */
export class CatalogSync {
  readonly #context: Context;
  readonly #replica: Replica;

  constructor(context: Context, replica: Replica) {
    this.#context = context;
    this.#replica = replica;
    const { digest, ledger } = replica;
    const nudgeAll = context.chore('passing entries on', 0, () => this.#nudge(context.online()));
    context.answer(compare, (total) => (total === digest.total ? null : digest.sums()));
    context.answer(list, (buckets) => digest.idsIn(buckets));
    context.answer(get, (ids) => batches(this.#entries(ids)).next().value ?? []);
    context.answer(put, ({ entry, isSaved }) => (isSaved ? replica.receive([entry]) : replica.save([entry])));
    context.answer(give, async (entries) => {
      const isNews = entries.some(({ id }) => !ledger.entries.has(id));
      const saved = await replica.receive(entries);
      if (isNews && context.isMaster) nudgeAll();
      return saved;
    });
    this.#followMaster();
  }

  /** Whether the peer synced the entry. Gives up when it goes offline, or after half a minute. */
  async deliver(peer: NodeId, entry: Entry, isSaved: boolean): Promise<boolean> {
    for (const timeoutMs of DELIVERY_TIMEOUTS_MS) {
      try {
        return await this.#context.ask(peer, put, { entry, isSaved }, timeoutMs);
      } catch {
        if (!this.#context.isOnline(peer)) break;
      }
    }
    return false;
  }

  /** Leaves both with the union of their entries. */
  async reconcile(peer: NodeId, signal?: AbortSignal): Promise<void> {
    const context = this.#context;
    const { digest, ledger } = this.#replica;
    if (peer === context.self) return;
    const sums = await context.ask(peer, compare, digest.total, COMPARE_TIMEOUT_MS, signal);
    if (sums === null) return;
    const buckets = digest.bucketsUnlike(sums);
    const theirs = new Set(await context.ask(peer, list, buckets, BATCH_TIMEOUT_MS, signal));
    const onlyOurs = digest.idsIn(buckets).filter((id) => !theirs.has(id));
    for (;;) {
      const wanted = [...theirs].filter((id) => !ledger.entries.has(id));
      if (wanted.length === 0) break;
      const entries = await context.ask(peer, get, wanted, BATCH_TIMEOUT_MS, signal);
      if (entries.length === 0) throw new Error(`${peer} no longer has the entries that it listed`);
      await this.#replica.receive(entries);
    }
    for (const entries of batches(this.#entries(onlyOurs))) {
      await context.ask(peer, give, entries, BATCH_TIMEOUT_MS, signal);
    }
  }

  #entries(ids: string[]): Entry[] {
    return ids.flatMap((id) => this.#replica.ledger.entries.get(id) ?? []);
  }

  #nudge(members: { id: NodeId }[]): void {
    for (const { id } of members) if (id !== this.#context.self) this.#context.cluster.send(id, nudge, null);
  }

  #followMaster(): void {
    const context = this.#context;
    const check = context.chore('comparing catalogs', 0, async () => {
      const { master } = context.cluster.view();
      if (master !== null) await this.reconcile(master);
    });
    let reign = '';
    let present = new Set<NodeId>();
    const look = (view: View): void => {
      const online = context.online();
      const arrived = online.filter(({ id }) => !present.has(id));
      const someLeft = online.length - arrived.length < present.size;
      if (someLeft || reign !== reignOf(view)) check();
      if (context.isMaster) this.#nudge(arrived);
      reign = reignOf(view);
      present = new Set(online.map(({ id }) => id));
    };
    look(context.cluster.view());
    context.onView(look);
    context.on(nudge, check);
    let ticks = 0;
    context.onTick(() => ++ticks % Math.ceil(present.size / COMPARISONS_PER_TICK_MAX) === 0 && check());
  }
}
