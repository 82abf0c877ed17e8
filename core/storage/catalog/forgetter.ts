import type { Context } from '../context.ts';
import type { Catalog } from '../types.ts';
import type { CatalogReplica } from './catalog-replica.ts';
import { marksToAdd } from './forgetting.ts';

/** Long enough for a burst of deletions to share one forgetting. */
const FORGET_AFTER_MS = 60_000;

/** Has the master replace the entries that nothing needs by their marks. Two masters may do so at once. */
export function startForgetting(context: Context, replica: CatalogReplica, catalog: Catalog): void {
  const { runtime } = context;
  const forget = context.debounced(
    'forgetting',
    context.limits().forgetAfterMs ?? FORGET_AFTER_MS,
    async () => {
      const marks = context.isMaster ? marksToAdd(replica.index) : undefined;
      if (marks)
        await catalog.add({ kind: 'forgetting', id: runtime.newId(), at: runtime.wallClock(), marks });
    },
  );
  let wasMaster = context.isMaster;
  context.onView(() => {
    if (context.isMaster && !wasMaster) forget();
    wasMaster = context.isMaster;
  });
  replica.onEntry(({ kind }) => context.isMaster && kind !== 'forgetting' && forget());
  if (wasMaster) forget();
}
