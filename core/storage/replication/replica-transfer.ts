import * as z from 'zod';
import { question } from '../../cluster/rpc.ts';
import type { NodeId } from '../../cluster/types.ts';
import { chunkIdSchema } from '../../formats/types.ts';
import type { Context } from '../context.ts';
import type { Copies } from '../chunks/copies.ts';
import type { CatalogIndex } from '../catalog/catalog-index.ts';
import { ownerSchema } from '../chunks/owners.ts';
import { COPIES } from './placement.ts';
import type { Copy } from '../ports.ts';

const vouch = question(
  'chunks/vouch',
  z.object({ id: chunkIdSchema, owners: z.array(ownerSchema) }),
  z.enum(['held', 'missing', 'leaving']),
);

/** Generous for a slow link or disk that is shared with a job. A PC that goes offline ends the wait sooner. */
export const transferTimeoutMs = (bytes: number): number => 10_000 + bytes / 250;

type Vouches = Partial<Record<'held' | 'missing' | 'leaving' | 'silent', NodeId[]>>;

/** Has each PC verify its copy and durably add these owners. Gives the PCs by their answers. */
export async function askToVouch(
  context: Context,
  nodes: NodeId[],
  { id, fileBytes, owners }: Copy,
  signal?: AbortSignal,
): Promise<Vouches> {
  const timeoutMs = transferTimeoutMs(fileBytes);
  const answers = await Promise.all(
    nodes.map((node) =>
      context.ask(node, vouch, { id, owners }, timeoutMs, signal).catch(() => 'silent' as const),
    ),
  );
  return Object.groupBy(nodes, (_, index) => answers[index]!);
}

/** Gives this PC's copies to others. */
export class ReplicaTransfer {
  readonly #context: Context;
  readonly #index: CatalogIndex;
  readonly #copies: Copies;

  constructor(context: Context, index: CatalogIndex, copies: Copies) {
    this.#context = context;
    this.#index = index;
    this.#copies = copies;
    context.answer(vouch, ({ id, owners }) => copies.vouch(id, owners));
  }

  /** Resolves with those of `nodes` that now have a verified copy, with this copy's owners on their disks. */
  async share(id: string, nodes: NodeId[]): Promise<NodeId[]> {
    const context = this.#context;
    const copy = this.#copies.get(id);
    const owners = copy ? this.#index.liveOwners(id, copy.owners) : [];
    if (!copy || owners.length === 0) return [];
    const askAll = (asked: NodeId[]): Promise<Vouches> => askToVouch(context, asked, { ...copy, owners });
    const { held = [], missing = [] } = await askAll(nodes.filter((node) => node !== context.self));
    if (missing.length === 0) return held;

    using loan = this.#copies.lend(id);
    if (!loan) return held;
    const spec = { id, fileBytes: copy.fileBytes, owner: owners[0]! };
    const reached = await context.wire.push(loan.path, spec, missing, context.stopping);
    // They may have refused it because this copy is the damaged one.
    if (reached.length === 0) await this.#copies.verify(id);
    return [...held, ...(owners.length === 1 ? reached : ((await askAll(reached)).held ?? []))];
  }

  /** As `share`, and drops this copy if that leaves three elsewhere. */
  async leave(id: string, targets: NodeId[]): Promise<NodeId[]> {
    let confirmed: NodeId[] = [];
    await this.#copies.leave(id, async () => {
      confirmed = await this.share(id, targets);
      return new Set(confirmed).size >= COPIES;
    });
    return confirmed;
  }
}
