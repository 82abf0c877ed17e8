// Records the latest change of join code. It drops every link for a moment, which the map must not show as PCs going off.
import * as z from 'zod';
import type { Member, View } from '../../../cluster/types.ts';
import type { Catalog } from '../../../storage/types.ts';
import type { ClusterServices } from '../../server/services.ts';

const KEY = 'code-change';

const noticeSchema = z.object({
  id: z.string(),
  removed: z.array(z.object({ id: z.string(), name: z.string() })),
});
export type CodeChangeNotice = z.infer<typeof noticeSchema>;

/** `witnesses` are the boot ids of the PCs that were on. Only they show the notice, which needs no clocks to agree. */
const storedSchema = noticeSchema.extend({ witnesses: z.array(z.string()) });

export async function announceCodeChange(
  { cluster, catalog, runtime }: ClusterServices,
  leaving: Member[],
): Promise<void> {
  const witnesses = cluster.view().members.flatMap(({ online, boot }) => (online ? [boot] : []));
  const removed = leaving.map(({ id, name }) => ({ id, name }));
  // A full disk must not keep an admin from shutting a PC out.
  await catalog
    .set(KEY, { id: runtime.newId(), removed, witnesses })
    .catch((error: unknown) => runtime.log.warn({ error }, 'could not announce the change of code'));
}

export function witnessedCodeChange({ self, members }: View, catalog: Catalog): CodeChangeNotice | null {
  const stored = storedSchema.safeParse(catalog.setting(KEY)).data;
  const own = members.find(({ id }) => id === self);
  return own && stored?.witnesses.includes(own.boot) ? { id: stored.id, removed: stored.removed } : null;
}
