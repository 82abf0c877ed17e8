import { isDeepStrictEqual } from 'node:util';
import type { NodeId } from '../../../cluster/types.ts';
import type { Catalog } from '../../../storage/types.ts';
import {
  arrangementCallSchemas,
  placeSchema,
  type ArrangementAnswers,
} from '../../contract/arrangement-calls.ts';
import { callGroup, type CallGroup } from '../../server/call-group.ts';
import type { PcSummary } from '../../contract/calls.ts';
import type { ClusterServices } from '../../server/services.ts';

const tileKey = (pc: NodeId): string => `tile/${pc}`;

export const placeOf = (catalog: Catalog, pc: NodeId): PcSummary['place'] =>
  placeSchema.safeParse(catalog.setting(tileKey(pc))).data ?? null;

export function arrangementCalls({ cluster, catalog }: ClusterServices): CallGroup {
  return callGroup<typeof arrangementCallSchemas, ArrangementAnswers>(arrangementCallSchemas, {
    async arrangeTiles({ places }) {
      const moved = cluster
        .view()
        .members.filter(({ id }) => id in places && !isDeepStrictEqual(places[id], placeOf(catalog, id)));
      await Promise.all(moved.map(({ id }) => catalog.set(tileKey(id), places[id]!)));
      return null;
    },
  });
}
