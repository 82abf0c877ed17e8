// The built-ins that pass their input's cells on, and what is therefore known of their results before they run.
import type { Params } from 'labreduce';
import { columnList } from './params.ts';

export interface KnownColumns {
  columns?: string[];
  /** The columns whose decimal mark is not a point. */
  decimals?: [name: string, mark: ',' | '?'][];
}

/** An unmatched right row cannot see the left's names, so when those rows are kept, every right column gets the prefix. */
export function rightName(name: string, keepsRight: boolean, isTaken: (name: string) => boolean): string {
  let free = keepsRight ? `right.${name}` : name;
  while (isTaken(free)) free = `right.${free}`;
  return free;
}

function merged(tables: KnownColumns[]): Required<KnownColumns> {
  const columns = [...new Set(tables.flatMap((table) => table.columns ?? []))];
  // 0.1.0 did not note the marks.
  const markIn = ({ decimals }: KnownColumns, name: string): string =>
    decimals ? (decimals.find(([other]) => other === name)?.[1] ?? '.') : '?';
  const decimals = columns.flatMap((name): [string, ',' | '?'][] => {
    const marks = new Set(
      tables.filter((table) => table.columns?.includes(name)).map((table) => markIn(table, name)),
    );
    return marks.size > 1 || marks.has('?') ? [[name, '?']] : marks.has(',') ? [[name, ',']] : [];
  });
  return { columns, decimals };
}

function joined(params: Params, left: Required<KnownColumns>, right: Required<KnownColumns>): KnownColumns {
  const keys = columnList(params, params.rightOn ? 'rightOn' : 'on').map((name) => name.toLowerCase());
  const kept = right.columns.filter((name) => !keys.includes(name.toLowerCase()));
  const renamed = (name: string): string =>
    rightName(name, params.keep === 'right' || params.keep === 'all', (other) =>
      left.columns.includes(other),
    );
  const decimals = right.decimals.filter(([name]) => kept.includes(name));
  return {
    columns: [...left.columns, ...kept.map(renamed)],
    decimals: [
      ...left.decimals,
      ...decimals.map(([name, mark]): [string, ',' | '?'] => [renamed(name), mark]),
    ],
  };
}

export function resultColumns(
  builtin: string,
  params: Params,
  inputs: { name: string; contents: KnownColumns }[],
): KnownColumns | undefined {
  const named = (side?: string): Required<KnownColumns> =>
    merged(inputs.filter(({ name }) => side === undefined || name === side).map(({ contents }) => contents));
  if (inputs.some(({ contents }) => !contents.columns)) return undefined;
  if (builtin === 'join') return joined(params, named('left'), named('right'));
  const wholeRows =
    ['filter', 'sortby', 'top'].includes(builtin) || (builtin === 'distinct' && !params.columns);
  return wholeRows ? named() : undefined;
}
