// Columns' names, and the words that users have for their types. Runners and the command line load this, so it imports nothing.

/** What `--type` takes. */
export const CHOSEN_KINDS = [
  'text',
  'integer',
  'decimal',
  'double',
  'boolean',
  'date',
  'time',
  'timestamp',
  'duration',
] as const;
export type ChosenKind = (typeof CHOSEN_KINDS)[number];
export type ColumnKind = ChosenKind | 'nested';

const KINDS: [ColumnKind, RegExp][] = [
  ['nested', /\]$|^(?:STRUCT|MAP|UNION|TUPLE|JSON|VARIANT)/],
  ['integer', /^U?(?:TINY|SMALL|BIG|HUGE)INT$|^U?INTEGER$|^BIGNUM$|^DECIMAL\(\d+, ?0\)$/],
  ['decimal', /^DECIMAL/],
  ['double', /^(?:DOUBLE|FLOAT)$/],
  ['boolean', /^BOOLEAN$/],
  ['date', /^DATE$/],
  ['timestamp', /^TIMESTAMP/],
  ['time', /^TIME/],
  ['duration', /^INTERVAL$/],
];

/** `type` is as DuckDB spells it. */
export const kindOf = (type: string): ColumnKind =>
  KINDS.find(([, pattern]) => pattern.test(type))?.[0] ?? 'text';

/** DuckDB takes names that differ only in the case of ASCII letters as one. */
export const nameKey = (name: string): string => name.replace(/[A-Z]+/g, (upper) => upper.toLowerCase());
