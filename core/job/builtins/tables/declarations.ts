// The parameters of every built-in. The jobs check what they are given against this, and the app's forms
// are made from it.

export interface ParamDeclaration {
  /** `columns` is a list with commas between the names. The first of a list of choices is the default. */
  kind: 'text' | 'number' | 'column' | 'columns' | readonly [string, ...string[]];
  required?: true;
}

const COLUMNS = { kind: 'columns' } as const;
export const FLAG = { kind: ['false', 'true'] } as const;
export const DATES = { kind: ['auto', 'dmy', 'mdy'] } as const;

export const BUILTIN_PARAMS = {
  wordcount: {},
  grep: { pattern: { kind: 'text', required: true }, plain: FLAG, numbered: FLAG, ignoreCase: FLAG },
  sort: {},
  index: {},
  segment: {},
  summarise: {
    by: COLUMNS,
    sum: COLUMNS,
    mean: COLUMNS,
    min: COLUMNS,
    max: COLUMNS,
    median: COLUMNS,
    stddev: COLUMNS,
    distinct: COLUMNS,
    dates: DATES,
    exact: FLAG,
  },
  filter: {
    column: { kind: 'column', required: true },
    is: { kind: ['=', '!=', '<', '<=', '>', '>=', 'contains', 'matches', 'empty', 'not-empty'] },
    /** `empty` and `not-empty` need none. */
    value: { kind: 'text', required: true },
    dates: DATES,
  },
  join: {
    on: { kind: 'columns', required: true },
    rightOn: COLUMNS,
    keep: { kind: ['matched', 'left', 'right', 'all'] },
    exact: FLAG,
  },
  sortby: {
    column: { kind: 'columns', required: true },
    order: { kind: ['ascending', 'descending'] },
    as: { kind: ['auto', 'text'] },
    dates: DATES,
  },
  distinct: { columns: COLUMNS, exact: FLAG },
  top: {
    column: { kind: 'column', required: true },
    n: { kind: 'number' },
    order: { kind: ['descending', 'ascending'] },
    by: COLUMNS,
    dates: DATES,
    exact: FLAG,
  },
} as const satisfies Record<string, Record<string, ParamDeclaration>>;

export type BuiltinParams = typeof BUILTIN_PARAMS;
