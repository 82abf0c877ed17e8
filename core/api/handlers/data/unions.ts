import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { ClusterServices } from '../../server/services.ts';
import { addChecked } from './pending-entries.ts';

/** These datasets as one that never changes, so that a job can name it. Whoever may read all of `sources` may read it. */
export async function unionOf(
  { catalog, runtime }: Pick<ClusterServices, 'catalog' | 'runtime'>,
  members: string[],
  sources: string[],
): Promise<Dataset> {
  const start = catalog.unionStarting(members, sources);
  if (start?.count === members.length) return catalog.dataset(start.id)!;
  const id = runtime.newId();
  await addChecked(catalog, {
    kind: 'union',
    id,
    at: runtime.wallClock(),
    ...(start && { extends: start.id }),
    members: members.slice(start?.count),
    sources,
  });
  return catalog.dataset(id)!;
}
