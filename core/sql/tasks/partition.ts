// Expressions that say which task a row goes to. Pure.
import { isExactType, isIntegerType } from '../planner/keys.ts';
import type { Ordered } from '../planner/query.ts';

/** A binary search: how many of the rising `bounds` are at most `key`. A null has none. */
export function byBounds(key: string, bounds: string[], first = 0): string {
  if (bounds.length === 0) return String(first);
  const middle = bounds.length >> 1;
  const [below, above] = [
    byBounds(key, bounds.slice(0, middle), first),
    byBounds(key, bounds.slice(middle + 1), first + middle + 1),
  ];
  return `case when ${key} >= ${bounds[middle]} then ${above} else ${below} end`;
}

/** Equal numbers go together whatever their types. */
export function byHash(key: string, type: string, partitions: number): string {
  const value = isExactType(type) ? `cast(${isIntegerType(type) ? key : `floor(${key})`} as HUGEINT)` : key;
  // Hashed twice, or a task's own hash tables would find the same bits in all its keys.
  return `hash(hash(${value})) % ${partitions}`;
}

/** Bytes that sort as the rows do. */
export function sortKey(orders: Ordered['orders']): string {
  const terms = orders.map(
    ({ output, descending, nullsFirst }) =>
      `c${output}, '${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}'`,
  );
  // Without the empty text, a short key would be a number.
  return `create_sort_key(${terms.join()}, '', 'ASC NULLS LAST')`;
}
