import { z } from 'zod';
import type { Cluster, NodeId, Topic } from '../cluster/types.ts';
import type { Runtime, Stop } from '../runtime.ts';

const RESEND_MS_MIN = 250;
const RESEND_MS_MAX = 2000;
const ACKNOWLEDGE_AFTER_MS = 100;
const FRAME_ITEMS_MAX = 500;

export interface Frame<Item> {
  epoch: number;
  /** Each end has an id, so that neither mistakes a frame of an earlier link for one of this. */
  from: string;
  to: string | null;
  /** The number of the first item, and how many the sender has received. */
  first: number;
  received: number;
  items: Item[];
}

export function frameTopic<Item>(name: string, item: z.ZodType<Item>): Topic<Frame<Item>> {
  const count = z.int().min(0);
  const ends = { epoch: count, from: z.string(), to: z.string().nullable() };
  return { name, schema: z.object({ ...ends, first: count, received: count, items: z.array(item) }) };
}

/** One end of a stream between a master and a worker. Items arrive once and in order, though messages are lost. */
export class Link<Outgoing> implements Disposable {
  readonly id: string;
  readonly peer: NodeId;
  /** The other end's id, once it has been heard. */
  otherEnd: string | null = null;
  readonly #cluster: Cluster;
  readonly #runtime: Runtime;
  readonly #topic: Topic<Frame<Outgoing>>;
  /** Items from number #acknowledged on. The first #sent of them are on their way. */
  readonly #outbox: Outgoing[] = [];
  #acknowledged = 0;
  #sent = 0;
  #received = 0;
  #waitingSince = 0;
  #resendMs = RESEND_MS_MIN;
  #stopResend: Stop | undefined;
  #stopAcknowledge: Stop | undefined;
  #closed = false;

  constructor(ports: { cluster: Cluster; runtime: Runtime }, peer: NodeId, topic: Topic<Frame<Outgoing>>) {
    this.id = ports.runtime.newId();
    this.peer = peer;
    this.#cluster = ports.cluster;
    this.#runtime = ports.runtime;
    this.#topic = topic;
  }

  /** What is sent in one turn travels together. */
  send(item: Outgoing): void {
    if (this.#outbox.length === 0) this.#waitingSince = this.#runtime.now();
    if (this.#outbox.length === this.#sent) void Promise.resolve().then(() => this.#flush());
    this.#outbox.push(item);
  }

  owns(frame: Frame<unknown>): boolean {
    return (frame.to ?? this.id) === this.id && (this.otherEnd ?? frame.from) === frame.from;
  }

  /** Returns the frame's items that are next in order. */
  receive<Incoming>(frame: Frame<Incoming>): Incoming[] {
    this.otherEnd = frame.from;
    this.#forget(Math.min(this.#sent, frame.received - this.#acknowledged));
    if (frame.items.length === 0 || frame.first > this.#received) return [];
    const items = frame.items.slice(this.#received - frame.first);
    this.#received += items.length;
    this.#stopAcknowledge ??= this.#runtime.after(ACKNOWLEDGE_AFTER_MS, () => this.#transmit(0, []));
    return items;
  }

  /** How long the other end has acknowledged nothing, though it had reason to. */
  silentMs(): number {
    return this.#outbox.length === 0 ? 0 : this.#runtime.now() - this.#waitingSince;
  }

  /** Sends the oldest unacknowledged items again. The rest follow once those are acknowledged. */
  resend(): void {
    this.#stopResend?.();
    this.#stopResend = undefined;
    if (this.#sent === 0) return;
    this.#transmit(this.#acknowledged, this.#outbox.slice(0, Math.min(this.#sent, FRAME_ITEMS_MAX)));
    this.#resendMs = Math.min(RESEND_MS_MAX, this.#resendMs * 2);
    this.#awaitAcknowledgement();
  }

  [Symbol.dispose](): void {
    this.#closed = true;
    this.#stopResend?.();
    this.#stopAcknowledge?.();
  }

  #forget(count: number): void {
    if (count <= 0) return;
    this.#outbox.splice(0, count);
    this.#acknowledged += count;
    this.#sent -= count;
    this.#waitingSince = this.#runtime.now();
    this.#resendMs = RESEND_MS_MIN;
    this.#stopResend?.();
    this.#stopResend = undefined;
    if (this.#sent > 0) this.#awaitAcknowledgement();
  }

  #flush(): void {
    if (this.#closed) return;
    while (this.#sent < this.#outbox.length) {
      const items = this.#outbox.slice(this.#sent, this.#sent + FRAME_ITEMS_MAX);
      this.#transmit(this.#acknowledged + this.#sent, items);
      this.#sent += items.length;
    }
    this.#awaitAcknowledgement();
  }

  #awaitAcknowledgement(): void {
    this.#stopResend ??= this.#runtime.after(this.#resendMs, () => this.resend());
  }

  #transmit(first: number, items: Outgoing[]): void {
    this.#stopAcknowledge?.();
    this.#stopAcknowledge = undefined;
    const { epoch } = this.#cluster.view();
    const frame = { epoch, from: this.id, to: this.otherEnd, first, received: this.#received, items };
    this.#cluster.send(this.peer, this.#topic, frame);
  }
}
