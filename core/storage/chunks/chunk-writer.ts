import * as z from 'zod';
import { question } from '../../cluster/rpc.ts';
import type { Member, NodeId } from '../../cluster/types.ts';
import { isDiskFull } from '../../disk-full.ts';
import { UserError } from '../../errors.ts';
import { chunkIdSchema, type SealedChunk } from '../../formats/types.ts';
import { batchesOf } from '../batches.ts';
import type { Context } from '../context.ts';
import type { Copies } from './copies.ts';
import type { UnconfirmedUploads } from './unconfirmed-uploads.ts';
import { idSchema } from '../catalog/entries.ts';
import { noRoomError, tooManyChunksError } from '../errors.ts';
import { askToVouch } from '../replication/replica-transfer.ts';
import type { CatalogIndex } from '../catalog/catalog-index.ts';
import type { Locations } from './locations.ts';
import { unconfirmedOwner } from './owners.ts';
import { chooseHolders, COPIES, Placement } from '../replication/placement.ts';
import { LATE_CHUNK_BYTES_MIN } from '../replication/late-copies.ts';
import type { CopySpec } from '../ports.ts';
import type { PendingUploads } from './pending-uploads.ts';
import type { ChunkWriter, WriterOptions } from '../types.ts';

const CLAIM_TIMEOUT_MS = 10_000;
/** Small, as each claim is a write to the holder's disk. */
const CLAIMS_PER_MESSAGE = 1000;
/** A list of this many chunks fits in a catalog entry. Counting them stops a larger upload early. */
const UPLOAD_CHUNKS_MAX = 250_000;
const TRIES_PER_PC = 2;
/** How long a PC that is online, and yet takes no copies, is passed over. Repair makes up the shortfall. */
const AVOID_MS = 30_000;

/** Adds an owner to copies. Answers with the ids that the PC holds. */
const claim = question(
  'chunks/claim',
  z.object({ owner: idSchema, ids: z.array(chunkIdSchema) }),
  z.array(chunkIdSchema),
);

/** By chunk id. */
type Holders = Record<string, NodeId[]>;

const unheld = (holders: Holders): string[] => Object.keys(holders).filter((id) => holders[id]!.length === 0);

export interface WriterParts {
  context: Context;
  index: CatalogIndex;
  copies: Copies;
  locations: Locations;
  pendingUploads: PendingUploads;
  unconfirmedUploads: UnconfirmedUploads;
}

/** Opens writers, which store each new chunk on three PCs. */
export class ChunkWriters {
  readonly #parts: WriterParts;
  /** PCs that failed to take copies. The boot id is kept so that a PC is tried again as soon as it restarts. */
  readonly #avoided = new Map<NodeId, { boot: string; until: number }>();

  constructor(parts: WriterParts) {
    this.#parts = parts;
    parts.context.answer(claim, async ({ owner, ids }) => {
      const held = await Promise.all(ids.map((id) => parts.copies.claim(id, [owner])));
      return ids.filter((_, at) => held[at]);
    });
  }

  open(owner: string, options: WriterOptions = {}): ChunkWriter {
    const { context, pendingUploads, unconfirmedUploads } = this.#parts;
    const storedFor = options.unconfirmed ? unconfirmedOwner(owner) : owner;
    const release = options.unconfirmed ? unconfirmedUploads.hold(storedFor) : undefined;
    let count = 0;
    let placement: Placement | undefined;
    let begun: Promise<void> | undefined;
    const begin = (): Promise<void> =>
      (begun ??= options.pending ? pendingUploads.begin(owner) : Promise.resolve());
    const add = async (chunk: SealedChunk, signal: AbortSignal, isBlob = false): Promise<NodeId[]> => {
      try {
        if (options.unconfirmed && ++count > UPLOAD_CHUNKS_MAX) throw tooManyChunksError(UPLOAD_CHUNKS_MAX);
        await begin();
        await context.searched(signal);
        placement ??= this.#placement(owner, options.keepHere);
        const spec = { id: chunk.id, fileBytes: context.disk.sizeOf(chunk.path) ?? 0, owner: storedFor };
        if (options.copiesLater && (await this.#keepOnlyHere(chunk.path, spec))) return [context.self];
        const holders = await this.#place(chunk.path, spec, placement.next(), context.untilStopped(signal));
        if (holders.length > 0) return holders;
        if (!isBlob) throw this.#noRoom(spec);
        // A job must be able to end, and to say why, when every disk is past its limits.
        await this.#parts.copies.keep(chunk.path, spec).catch((error: unknown) => {
          throw isDiskFull(error) ? this.#noRoom(spec) : error;
        });
        return [context.self];
      } finally {
        context.disk.discard(chunk.path);
      }
    };
    return {
      add: (chunk, signal) => add(chunk, signal),
      async addBlob(bytes, signal) {
        const { path, ...chunk } = await context.disk.writeBlob(bytes);
        return { chunk, holders: await add({ path, ...chunk }, signal, true) };
      },
      claim: async (homes, signal) => {
        await begin();
        return unheld(await this.#claim(owner, homes, signal));
      },
      confirm: (homes, signal) => this.#confirm(owner, homes, signal),
      [Symbol.dispose]() {
        release?.();
        if (options.pending) pendingUploads.end(owner);
      },
    };
  }

  #placement(owner: string, keepHere = false): Placement {
    const { context } = this.#parts;
    const willing = context.online().filter((pc) => this.#isWilling(pc));
    return new Placement(
      willing,
      owner,
      willing.find(({ id }) => keepHere && id === context.self),
    );
  }

  #isWilling(pc: Member): boolean {
    const { context, index } = this.#parts;
    const avoided = this.#avoided.get(pc.id);
    const isAvoided = avoided?.boot === pc.boot && context.runtime.now() < avoided.until;
    return !pc.diskLow && !isAvoided && !index.isDraining(pc.id);
  }

  #noRoom({ fileBytes }: CopySpec): Error {
    const { context, copies } = this.#parts;
    const { diskCapBytes, freeFloorBytes } = context.limits();
    return noRoomError('on any PC that is on', fileBytes, {
      // The chunk is in this PC's scratch folder now, and will not stay there.
      freeBytes: context.disk.freeBytes() + fileBytes,
      freeFloorBytes,
      ...(copies.roomUnderCap() < fileBytes && { cap: { diskCapBytes, usedBytes: copies.usage().bytes } }),
    });
  }

  /** Goes on until three PCs hold the chunk or none is left to try. */
  async #place(
    path: string,
    spec: CopySpec,
    inOrder: (candidates: Member[]) => Member[],
    signal: AbortSignal,
  ): Promise<NodeId[]> {
    const { context, copies } = this.#parts;
    const holders = await this.#reuse(spec, signal);
    const failures = new Map<NodeId, number>();
    using loans = new DisposableStack();
    while (holders.length < COPIES) {
      signal.throwIfAborted();
      const open = context.online().filter(({ id }) => (failures.get(id) ?? 0) < TRIES_PER_PC);
      const willing = open.filter((pc) => this.#isWilling(pc));
      const tiers = [willing.filter(({ id }) => !failures.has(id)), willing, holders.length > 0 ? [] : open];
      const chosen = tiers
        .values()
        .map((tier) => chooseHolders(holders, inOrder(tier)))
        .find(({ length }) => length > 0);
      if (!chosen) break;
      const { held, failed } = await this.#send(path, spec, chosen, signal);
      holders.push(...held);
      for (const pc of failed) {
        failures.set(pc.id, (failures.get(pc.id) ?? 0) + 1);
        if (failures.get(pc.id) === TRIES_PER_PC && pc.id !== context.self) {
          this.#avoided.set(pc.id, { boot: pc.boot, until: context.runtime.now() + AVOID_MS });
        }
      }
      if (held.some(({ id }) => id === context.self)) path = loans.use(copies.lend(spec.id))?.path ?? path;
    }
    return holders.map(({ id }) => id);
  }

  /** A chunk that is stored already, such as a program that ran before, need not travel or gain spare copies. */
  async #reuse({ id, fileBytes, owner }: CopySpec, signal: AbortSignal): Promise<Member[]> {
    const { context, index } = this.#parts;
    if (index.liveOwners(id, []).length === 0) return [];
    const homes = context
      .online()
      .filter((pc) => index.homes(id).includes(pc.id) && !index.isDraining(pc.id));
    const nodes = homes.map((pc) => pc.id);
    const { held = [] } = await askToVouch(context, nodes, { id, fileBytes, owners: [owner] }, signal);
    signal.throwIfAborted();
    return chooseHolders(
      [],
      homes.filter((pc) => held.includes(pc.id)),
    );
  }

  /** PCs after a break in the chain count as neither held nor failed, as the bytes may never have reached them. */
  async #send(
    path: string,
    spec: CopySpec,
    chosen: Member[],
    signal: AbortSignal,
  ): Promise<{ held: Member[]; failed: Member[] }> {
    const { self, wire } = this.#parts.context;
    const chain = chosen.flatMap(({ id }) => (id === self ? [] : [id]));
    const pushing = chain.length > 0 ? wire.push(path, spec, chain, signal).catch((): NodeId[] => []) : [];
    const isHere = chain.length < chosen.length && (await this.#keepHere(path, spec));
    const reached: NodeId[] = await pushing;
    signal.throwIfAborted();
    const broken = chain.find((node) => !reached.includes(node));
    return {
      held: chosen.filter(({ id }) => (id === self ? isHere : reached.includes(id))),
      failed: chosen.filter(({ id }) => (id === self ? !isHere : id === broken)),
    };
  }

  /** It does not look for copies elsewhere, so its answer says nothing of what other people have stored. */
  async #keepOnlyHere(path: string, spec: CopySpec): Promise<boolean> {
    const { context } = this.#parts;
    const isWilling = context.online().some((pc) => pc.id === context.self && this.#isWilling(pc));
    return spec.fileBytes >= LATE_CHUNK_BYTES_MIN && isWilling && this.#keepHere(path, spec);
  }

  async #keepHere(path: string, spec: CopySpec): Promise<boolean> {
    const { context, copies } = this.#parts;
    using room = copies.reserve(copies.get(spec.id) ? 0 : spec.fileBytes, true);
    try {
      if (room) await copies.keep(path, spec);
      return room !== undefined;
    } catch (error) {
      context.runtime.log.warn({ error, chunk: spec.id }, 'could not store a copy');
      return false;
    }
  }

  async #confirm(owner: string, homes: Holders, signal: AbortSignal): Promise<Holders> {
    const confirmed = await this.#claim(owner, homes, signal);
    if (unheld(confirmed).length === 0) return confirmed;
    throw new UserError(
      'upload-lost',
      'The PCs that took part of this data went off before it was all stored. Store it again.',
    );
  }

  /** Gives the PCs that confirmed each chunk. */
  async #claim(owner: string, homes: Holders, signal: AbortSignal): Promise<Holders> {
    const confirmed = await this.#claimAt(owner, homes, signal);
    const missing = unheld(confirmed);
    if (missing.length === 0) return confirmed;
    // Trimming or a drain may have moved them.
    const located = Object.fromEntries(await this.#parts.locations.locate(missing, signal));
    return { ...confirmed, ...(await this.#claimAt(owner, located, signal)) };
  }

  async #claimAt(owner: string, holders: Holders, signal: AbortSignal): Promise<Holders> {
    const { context } = this.#parts;
    const all = Object.keys(holders);
    const confirmed = new Map<NodeId, Set<string>>();
    const claimAll = async ({ id: node }: Member): Promise<void> => {
      const held = new Set<string>();
      confirmed.set(node, held);
      const wanted = all.filter((id) => holders[id]!.includes(node));
      for (const ids of wanted.length > 0 ? batchesOf(wanted, CLAIMS_PER_MESSAGE) : []) {
        for (const id of await context.ask(node, claim, { owner, ids }, CLAIM_TIMEOUT_MS, signal))
          held.add(id);
      }
    };
    await Promise.allSettled(context.online().map(claimAll));
    signal.throwIfAborted();
    return Object.fromEntries(
      all.map((id) => [id, holders[id]!.filter((node) => confirmed.get(node)?.has(id))]),
    );
  }
}
