import type { Tally } from '../job/types.ts';

import { addTables } from './rows.ts';

export const HEAVY_KEYS_MAX = 10;

export function emptyTally(): Tally {
  return { recordsIn: 0, recordsOut: 0, bytesIn: 0, bytesOut: 0, counters: [], heavyKeys: [], skipped: [] };
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** Add tallies in task order, so that counters with fractions repeat exactly. */
export function addTallies(a: Tally, b: Tally): Tally {
  const counters = new Map(a.counters);
  for (const [name, n] of b.counters) counters.set(name, (counters.get(name) ?? 0) + n);
  return {
    recordsIn: a.recordsIn + b.recordsIn,
    recordsOut: a.recordsOut + b.recordsOut,
    bytesIn: a.bytesIn + b.bytesIn,
    bytesOut: a.bytesOut + b.bytesOut,
    counters: [...counters].sort(([x], [y]) => compareText(x, y)),
    // A key goes to one reducer, so no two tallies name the same one.
    heavyKeys: [...a.heavyKeys, ...b.heavyKeys]
      .sort((x, y) => y.values - x.values || compareText(x.key, y.key))
      .slice(0, HEAVY_KEYS_MAX),
    skipped: b.skipped.length === 0 ? a.skipped : [...a.skipped, ...b.skipped],
    table: addTables(a.table, b.table),
  };
}
