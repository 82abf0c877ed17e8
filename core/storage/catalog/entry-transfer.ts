import * as z from 'zod';
import { question } from '../../cluster/rpc.ts';
import type { NodeId } from '../../cluster/types.ts';
import { bytesSchema } from '../../schemas.ts';
import type { Context } from '../context.ts';
import type { StoredEntry } from './entry-bytes.ts';
import type { CatalogReplica } from './catalog-replica.ts';

export const TRANSFER_TIMEOUT_MS = 20_000;
/** The most bytes of entries in one message. */
const PIECE_BYTES = 2 ** 20;
/** What a head takes beside its id and its bytes. */
const HEAD_OVERHEAD_BYTES = 48;

/** The start of an entry of `size` bytes, which is nearly always the whole of it. */
export const headSchema = z.object({ id: z.string(), size: z.int().min(0), bytes: bytesSchema });
type Head = z.infer<typeof headSchema>;
const piece = question('catalog/piece', z.object({ id: z.string(), from: z.int().min(0) }), bytesSchema);

const pieceOf = ({ bytes }: StoredEntry, from: number): Uint8Array =>
  bytes.subarray(from, from + PIECE_BYTES);

export const headOf = (entry: StoredEntry): Head => ({
  id: entry.id,
  size: entry.bytes.length,
  bytes: pieceOf(entry, 0),
});

/** In order, and each small enough for a message. */
export function* batchesOfHeads(entries: StoredEntry[]): Generator<Head[], void> {
  let batch: Head[] = [];
  let batchBytes = 0;
  for (const entry of entries) {
    // Count the whole entry, so that a large one travels alone and its receiver buffers one at a time.
    const bytes = HEAD_OVERHEAD_BYTES + entry.id.length + entry.bytes.length;
    if (batch.length > 0 && batchBytes + bytes > PIECE_BYTES) {
      yield batch;
      [batch, batchBytes] = [[], 0];
    }
    batch.push(headOf(entry));
    batchBytes += bytes;
  }
  if (batch.length > 0) yield batch;
}

/** Moves entries of any size in messages of a fixed one: whoever is sent a head asks its sender for the rest. */
export class EntryTransfer {
  readonly #context: Context;
  readonly #replica: CatalogReplica;
  /** Entries being delivered, by peer and id. An author with a full disk cannot serve them from its catalog. */
  readonly #offered = new Map<string, StoredEntry>();
  /** Transfers under way, by peer and id, so that a head that is sent again starts no second one. */
  readonly #arriving = new Map<string, Promise<StoredEntry>>();

  constructor(context: Context, replica: CatalogReplica) {
    this.#context = context;
    this.#replica = replica;
    context.answer(piece, ({ id, from }, peer) => {
      const entry = replica.stored(id) ?? this.#offered.get(peer + id);
      return entry ? pieceOf(entry, from) : new Uint8Array();
    });
  }

  offer(entry: StoredEntry, peer: NodeId): Disposable {
    this.#offered.set(peer + entry.id, entry);
    return { [Symbol.dispose]: () => void this.#offered.delete(peer + entry.id) };
  }

  complete(heads: Head[], peer: NodeId): Promise<StoredEntry[]> {
    return Promise.all(
      heads.map(async (head) => this.#replica.stored(head.id) ?? this.#complete(head, peer)),
    );
  }

  #complete(head: Head, peer: NodeId): Promise<StoredEntry> {
    const key = peer + head.id;
    const arriving =
      this.#arriving.get(key) ?? this.#fetch(head, peer).finally(() => this.#arriving.delete(key));
    this.#arriving.set(key, arriving);
    return arriving;
  }

  async #fetch({ id, size, bytes }: Head, peer: NodeId): Promise<StoredEntry> {
    const pieces = [bytes];
    for (let from = bytes.length; from < size;) {
      const next = await this.#context.ask(peer, piece, { id, from }, TRANSFER_TIMEOUT_MS);
      if (next.length === 0) throw new Error(`${peer} no longer has entry ${id}`);
      pieces.push(next);
      from += next.length;
    }
    // Copy the bytes, since a view would keep its whole message in memory.
    return { id, bytes: new Uint8Array(Buffer.concat(pieces)) };
  }
}
