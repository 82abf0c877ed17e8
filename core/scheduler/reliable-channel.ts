import * as z from 'zod';
import type { Cluster, NodeId, Topic } from '../cluster/types.ts';
import { decode, encode } from '../codec.ts';
import type { Runtime, Stop } from '../runtime.ts';
import { bytesSchema } from '../schemas.ts';

const RESEND_MS_MIN = 250;
const RESEND_MS_MAX = 2000;
const ACKNOWLEDGE_AFTER_MS = 100;
/** An item is cut into pieces of this size, so no item is too large for a message. */
export const PIECE_BYTES_MAX = 2 ** 17;
/** The most that may be unacknowledged. It bounds the transport's queues and the receiver's work in one burst. */
const WINDOW_BYTES_MAX = 8 * PIECE_BYTES_MAX;

type Piece = [bytes: Uint8Array, endsItem: boolean];

export interface Frame {
  epoch: number;
  /** Each end has an id, so that frames of an earlier channel are not taken for this one's. */
  from: string;
  to: string | null;
  /** The number of the first piece, and how many the sender has received. */
  first: number;
  received: number;
  pieces: Piece[];
}

/** One direction of a channel. */
export interface Direction<Item> {
  topic: Topic<Frame>;
  itemSchema: z.ZodType<Item>;
}

export function direction<Item>(name: string, itemSchema: z.ZodType<Item>): Direction<Item> {
  const count = z.int().min(0);
  const ends = { epoch: count, from: z.string(), to: z.string().nullable() };
  const pieces = z.array(z.tuple([bytesSchema, z.boolean()]));
  return {
    topic: { name, schema: z.object({ ...ends, first: count, received: count, pieces }) },
    itemSchema,
  };
}

const bytesIn = (pieces: Piece[]): number => pieces.reduce((total, [bytes]) => total + bytes.length, 0);

/** One end of a stream between a master and a worker. Items arrive once and in order, though messages are lost. */
export class ReliableChannel<Outgoing, Incoming> implements Disposable {
  readonly id: string;
  readonly peer: NodeId;
  /** The other end's id, once it has been heard. */
  otherEnd: string | null = null;
  readonly #cluster: Cluster;
  readonly #runtime: Runtime;
  readonly #outgoing: Direction<Outgoing>;
  readonly #incoming: Direction<Incoming>;
  /** Pieces from number #acknowledged on. The first #sent of them are on their way. */
  readonly #outbox: Piece[] = [];
  #acknowledged = 0;
  #sent = 0;
  #sentBytes = 0;
  #received = 0;
  /** The pieces so far of the item that is arriving. */
  readonly #arriving: Uint8Array[] = [];
  #waitingSince = 0;
  #resendMs = RESEND_MS_MIN;
  #stopResend: Stop | undefined;
  #stopAcknowledge: Stop | undefined;
  #closed = false;

  constructor(
    ports: { cluster: Cluster; runtime: Runtime },
    peer: NodeId,
    outgoing: Direction<Outgoing>,
    incoming: Direction<Incoming>,
  ) {
    this.id = ports.runtime.newId();
    this.peer = peer;
    this.#cluster = ports.cluster;
    this.#runtime = ports.runtime;
    this.#outgoing = outgoing;
    this.#incoming = incoming;
  }

  /** What is sent in one turn travels together. */
  send(item: Outgoing): void {
    if (this.#outbox.length === 0) this.#waitingSince = this.#runtime.now();
    if (this.#outbox.length === this.#sent) void Promise.resolve().then(() => this.#flush());
    const bytes = encode(item);
    for (let start = 0; start < bytes.length; start += PIECE_BYTES_MAX) {
      const end = start + PIECE_BYTES_MAX;
      this.#outbox.push([bytes.subarray(start, end), end >= bytes.length]);
    }
  }

  owns(frame: Frame): boolean {
    return (frame.to ?? this.id) === this.id && (this.otherEnd ?? frame.from) === frame.from;
  }

  /** Returns the items that the frame completes. */
  receive(frame: Frame): Incoming[] {
    this.otherEnd = frame.from;
    this.#forget(Math.min(this.#sent, frame.received - this.#acknowledged));
    if (frame.pieces.length === 0 || frame.first > this.#received) return [];
    const pieces = frame.pieces.slice(this.#received - frame.first);
    this.#received += pieces.length;
    // A large frame is likely to have more behind it, which waits for room in the window.
    if (bytesIn(pieces) >= PIECE_BYTES_MAX) this.#transmit(0, []);
    else this.#stopAcknowledge ??= this.#runtime.after(ACKNOWLEDGE_AFTER_MS, () => this.#transmit(0, []));
    return pieces.flatMap((piece) => this.#assemble(piece));
  }

  /** How long sent items have waited for an acknowledgement, or 0 if none is waiting. */
  silentMs(): number {
    return this.#outbox.length === 0 ? 0 : this.#runtime.now() - this.#waitingSince;
  }

  /** Sends all that is unacknowledged again, as the other end drops whatever follows a lost frame. */
  resend(): void {
    this.#stopResend?.();
    this.#stopResend = undefined;
    if (this.#sent === 0) return;
    this.#sent = this.#sentBytes = 0;
    this.#resendMs = Math.min(RESEND_MS_MAX, this.#resendMs * 2);
    this.#flush();
  }

  [Symbol.dispose](): void {
    this.#closed = true;
    this.#stopResend?.();
    this.#stopAcknowledge?.();
  }

  /** An item that a newer version sent and this one does not know is passed over. */
  #assemble([bytes, endsItem]: Piece): Incoming[] {
    this.#arriving.push(bytes);
    if (!endsItem) return [];
    const parsed = this.#incoming.itemSchema.safeParse(decode(Buffer.concat(this.#arriving.splice(0))));
    if (parsed.success) return [parsed.data];
    this.#runtime.log.warn({ from: this.peer, issue: parsed.error.issues[0] }, 'Passed over an unknown item');
    return [];
  }

  #forget(count: number): void {
    if (count <= 0) return;
    this.#sentBytes -= bytesIn(this.#outbox.splice(0, count));
    this.#acknowledged += count;
    this.#sent -= count;
    this.#waitingSince = this.#runtime.now();
    this.#resendMs = RESEND_MS_MIN;
    this.#stopResend?.();
    this.#stopResend = undefined;
    this.#flush();
  }

  #flush(): void {
    if (this.#closed) return;
    while (this.#sent < this.#outbox.length && this.#sentBytes < WINDOW_BYTES_MAX) {
      const first = this.#sent;
      const fullAt = Math.min(WINDOW_BYTES_MAX, this.#sentBytes + PIECE_BYTES_MAX);
      while (this.#sent < this.#outbox.length && this.#sentBytes < fullAt)
        this.#sentBytes += this.#outbox[this.#sent++]![0].length;
      this.#transmit(this.#acknowledged + first, this.#outbox.slice(first, this.#sent));
    }
    if (this.#sent > 0) this.#stopResend ??= this.#runtime.after(this.#resendMs, () => this.resend());
  }

  #transmit(first: number, pieces: Piece[]): void {
    this.#stopAcknowledge?.();
    this.#stopAcknowledge = undefined;
    const { epoch } = this.#cluster.view();
    const frame = { epoch, from: this.id, to: this.otherEnd, first, received: this.#received, pieces };
    this.#cluster.send(this.peer, this.#outgoing.topic, frame);
  }
}
