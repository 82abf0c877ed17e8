import * as z from 'zod';
import { question } from '../../cluster/rpc.ts';
import type { NodeId, Topic, View } from '../../cluster/types.ts';
import { batchesOf, IDS_PER_MESSAGE } from '../batches.ts';
import { termOf, unlessAborted, type Context } from '../context.ts';
import type { Entry } from './entries.ts';
import type { StoredEntry } from './entry-bytes.ts';
import { batchesOfHeads, EntryTransfer, headOf, headSchema, TRANSFER_TIMEOUT_MS } from './entry-transfer.ts';
import type { CatalogReplica } from './catalog-replica.ts';

/** Bounds the master's load: in a larger room each PC compares less often. */
const COMPARISONS_PER_TICK_MAX = 6;
/** About as many ordinary entries as one answer holds. */
const IDS_PER_FETCH = 1024;
const COMPARE_TIMEOUT_MS = 3000;
const DELIVERY_TIMEOUTS_MS = [2000, 4000, 8000, 16_000];

const idsSchema = z.array(z.string());
const compare = question('catalog/compare', z.number(), z.array(z.tuple([z.int(), z.int()])).nullable());
/** Answers with one page of the ids in these buckets, in sending order. */
const list = question(
  'catalog/list',
  z.object({ buckets: z.array(z.int()).max(256), from: z.int().min(0) }),
  idsSchema,
);
/** Answers with as many of the first ones as fit in a message. */
const get = question('catalog/get', idsSchema, z.array(headSchema));
const give = question('catalog/give', z.array(headSchema), z.boolean());
/** A new entry from its author. Answers whether it is synced. With `holds`, it takes effect even on a full disk. */
const put = question('catalog/put', z.object({ head: headSchema, holds: z.boolean() }), z.boolean());
const nudge: Topic<null> = { name: 'catalog/nudge', schema: z.null() };

/**
 * A job comes after its inputs and its outcome, or a PC that is catching up would take it for a new one. Entries
 * that this version cannot read come first, since they may keep what the others would free.
 */
const SENDING_RANKS: Record<Entry['kind'], number> = {
  forgetting: 0,
  setting: 1,
  deletion: 2,
  outcome: 3,
  dataset: 4,
  union: 4,
  job: 5,
  abandonment: 6,
};

/**
 * A new entry is sent straight to every PC that is on. A PC finds the ones it missed by comparing digests with the
 * master: when either comes back, when a PC leaves (it may have sent an entry to only some), and on a timer.
 */
export class CatalogSync {
  readonly #context: Context;
  readonly #replica: CatalogReplica;
  readonly #transfer: EntryTransfer;
  readonly #longExchanges = new Map<NodeId, Promise<boolean>>();

  constructor(context: Context, replica: CatalogReplica) {
    this.#context = context;
    this.#replica = replica;
    const transfer = (this.#transfer = new EntryTransfer(context, replica));
    const { digest } = replica;
    const nudgeAll = context.debounced('passing entries on', 0, () => this.#nudge(context.online()));
    context.answer(compare, (total) => (total === digest.total ? null : digest.sums()));
    context.answer(list, ({ buckets, from }) => this.#idsIn(buckets).slice(from, from + IDS_PER_MESSAGE));
    context.answer(get, (ids) => batchesOfHeads(this.#stored(ids)).next().value ?? []);
    context.answer(put, async ({ head, holds }, from) => {
      const entries = await transfer.complete([head], from);
      return holds ? replica.receive(entries) : replica.save(entries);
    });
    context.answer(give, async (heads, from) => {
      const isNews = heads.some(({ id }) => replica.wants(id));
      const saved = await replica.receive(await transfer.complete(heads, from));
      if (isNews && context.isMaster) nudgeAll();
      return saved;
    });
    this.#followMaster();
  }

  /** Whether the peer synced the entry. Gives up when it goes offline, or after half a minute. */
  async deliver(peer: NodeId, entry: StoredEntry, holds: boolean): Promise<boolean> {
    using _offer = this.#transfer.offer(entry, peer);
    for (const timeoutMs of DELIVERY_TIMEOUTS_MS) {
      try {
        return await this.#context.ask(peer, put, { head: headOf(entry), holds }, timeoutMs);
      } catch {
        if (!this.#context.isOnline(peer)) break;
      }
    }
    return false;
  }

  /** Leaves both with the union of their entries. */
  async reconcile(peer: NodeId, signal?: AbortSignal): Promise<void> {
    const context = this.#context;
    const { digest } = this.#replica;
    if (peer === context.self) return;
    const sums = await context.ask(peer, compare, digest.total, COMPARE_TIMEOUT_MS, signal);
    if (sums === null) return;
    const long = this.#longExchanges.get(peer);
    if (long) await unlessAborted(long, context.untilStopped(signal));
    if (long || !(await this.#exchange(peer, digest.bucketsUnlike(sums), signal)))
      return this.reconcile(peer, signal);
  }

  /** False if it must start again, as when the peer has forgotten some entries since it listed them. */
  async #exchange(peer: NodeId, buckets: number[], signal?: AbortSignal): Promise<boolean> {
    const page = await this.#context.ask(peer, list, { buckets, from: 0 }, TRANSFER_TIMEOUT_MS, signal);
    if (page.length < IDS_PER_MESSAGE) return this.#swap(peer, buckets, page, signal);
    // A PC that joins an old room takes a while. That goes on if its caller gives up, and other callers wait for it.
    if (this.#longExchanges.has(peer)) return false;
    const long = this.#swap(peer, buckets, page).finally(() => this.#longExchanges.delete(peer));
    this.#longExchanges.set(peer, long);
    return unlessAborted(long, this.#context.untilStopped(signal));
  }

  async #swap(peer: NodeId, buckets: number[], firstPage: string[], signal?: AbortSignal): Promise<boolean> {
    const theirs = await this.#list(peer, buckets, firstPage, signal);
    const onlyOurs = this.#idsIn(buckets).filter((id) => !theirs.has(id));
    const wanted = [...theirs].filter((id) => !this.#replica.stored(id));
    for (const ids of batchesOf(wanted, IDS_PER_FETCH))
      if (!(await this.#fetch(peer, ids, signal))) return false;
    for (const heads of batchesOfHeads(this.#stored(onlyOurs))) {
      await this.#context.ask(peer, give, heads, TRANSFER_TIMEOUT_MS, signal);
    }
    return true;
  }

  /** An entry that the peer gains meanwhile can only push an id on to the next page, so none is missed. If it forgets some, the next comparison finds the rest. */
  async #list(
    peer: NodeId,
    buckets: number[],
    firstPage: string[],
    signal?: AbortSignal,
  ): Promise<Set<string>> {
    const ids = new Set(firstPage);
    for (
      let from = IDS_PER_MESSAGE, page = firstPage;
      page.length === IDS_PER_MESSAGE;
      from += IDS_PER_MESSAGE
    ) {
      page = await this.#context.ask(peer, list, { buckets, from }, TRANSFER_TIMEOUT_MS, signal);
      for (const id of page) ids.add(id);
    }
    return ids;
  }

  /** False if the peer no longer has them. */
  async #fetch(peer: NodeId, ids: string[], signal?: AbortSignal): Promise<boolean> {
    for (;;) {
      const wanted = ids.filter((id) => this.#replica.wants(id));
      if (wanted.length === 0) return true;
      const heads = await this.#context.ask(peer, get, wanted, TRANSFER_TIMEOUT_MS, signal);
      if (heads.length === 0) return false;
      const completing = this.#transfer.complete(heads, peer);
      // A caller that gives up does not waste a large entry's transfer.
      const receiving = completing.then((entries) => this.#replica.receive(entries));
      await unlessAborted(receiving, this.#context.untilStopped(signal));
    }
  }

  #idsIn(buckets: number[]): string[] {
    const { digest, index } = this.#replica;
    const rankOf = (id: string): number => {
      const entry = index.entries.get(id);
      return entry ? SENDING_RANKS[entry.kind] : 0;
    };
    return [...Map.groupBy(digest.idsIn(buckets), rankOf)]
      .sort(([a], [b]) => a - b)
      .flatMap(([, ids]) => ids);
  }

  #stored(ids: string[]): StoredEntry[] {
    return ids.flatMap((id) => this.#replica.stored(id) ?? []);
  }

  #nudge(members: { id: NodeId }[]): void {
    for (const { id } of members) if (id !== this.#context.self) this.#context.cluster.send(id, nudge, null);
  }

  #followMaster(): void {
    const context = this.#context;
    const check = context.debounced('comparing catalogs', 0, async () => {
      const { master } = context.cluster.view();
      if (master !== null) await this.reconcile(master);
    });
    let term = '';
    let present = new Set<NodeId>();
    const noteView = (view: View): void => {
      const online = context.online();
      const arrived = online.filter(({ id }) => !present.has(id));
      const someLeft = online.length - arrived.length < present.size;
      if (someLeft || term !== termOf(view)) check();
      if (context.isMaster) this.#nudge(arrived);
      term = termOf(view);
      present = new Set(online.map(({ id }) => id));
    };
    noteView(context.cluster.view());
    context.onView(noteView);
    context.on(nudge, check);
    let ticks = 0;
    context.onTick(() => ++ticks % Math.ceil(present.size / COMPARISONS_PER_TICK_MAX) === 0 && check());
  }
}
