import { mergeFindings } from '../formats/typed/findings.ts';
import type { TaskStats } from '../job/types.ts';
import { addTables } from './codec/rows.ts';

export const HEAVY_KEYS_MAX = 10;

export function emptyStats(): TaskStats {
  return { recordsIn: 0, recordsOut: 0, bytesIn: 0, bytesOut: 0, counters: [], heavyKeys: [], skipCount: 0 };
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** Give the stats in task order, so that counters with fractions repeat exactly. */
export function sumStats(taskStats: Iterable<TaskStats>): TaskStats {
  const sum = emptyStats();
  const counters = new Map<string, number>();
  for (const stats of taskStats) {
    for (const total of ['recordsIn', 'recordsOut', 'bytesIn', 'bytesOut', 'skipCount'] as const)
      sum[total] += stats[total];
    for (const [name, n] of stats.counters) counters.set(name, (counters.get(name) ?? 0) + n);
    // A key goes to one reducer, so no two tasks name the same one.
    sum.heavyKeys = [...sum.heavyKeys, ...stats.heavyKeys]
      .sort((x, y) => y.values - x.values || compareText(x.key, y.key))
      .slice(0, HEAVY_KEYS_MAX);
    sum.table = addTables(sum.table, stats.table);
    if (stats.findings) sum.findings = mergeFindings(sum.findings, stats.findings);
  }
  return { ...sum, counters: [...counters].sort(([x], [y]) => compareText(x, y)) };
}
