// The read options that both a command and a job's `input` can give. types.ts makes its schema from this,
// and the engine its checks of a job, because a runner must not load zod, which is slow to start.

/** Only a chunk that holds one larger record passes this. */
export const CHUNK_BYTES_MAX = 64 * 2 ** 20;

export type OptionSpec =
  | { type: 'text'; max?: number; mayBeEmpty?: true }
  /** A whole number from 1. */
  | { type: 'count'; max?: number }
  | { type: 'choice'; choices: readonly string[] }
  | { type: 'names' }
  | { type: 'flag' };

export const READ_OPTION_SPECS = {
  encoding: { type: 'text', max: 40, mayBeEmpty: true },
  /** Between the cells of a table. */
  separator: { type: 'text', max: 8 },
  /** Names for a table that has no header. */
  columns: { type: 'names' },
  /** The line of a table's header, from 1. */
  headerLine: { type: 'count' },
  /** A table's decimal mark, for numbers such as 1,234 that could be read two ways. */
  decimal: { type: 'choice', choices: ['.', ','] },
  /** Quotation marks in a table are plain text. */
  noQuotes: { type: 'flag' },
  /** How a quotation mark is written inside quotes: doubled, or after a backslash as Spark does. */
  escape: { type: 'choice', choices: ['quote', 'backslash'] },
  /** `keep` reads rows of totals, units and notes as data. */
  totals: { type: 'choice', choices: ['auto', 'keep'] },
  /** `ignore` lets a column of numbers mix currency signs. */
  currencies: { type: 'choice', choices: ['check', 'ignore'] },
  /** A workbook's sheet, or `*` for all. */
  sheet: { type: 'text', mayBeEmpty: true },
  /** Ends each record of `lines`, in place of a line end. */
  recordSeparator: { type: 'text', max: 256 },
  /** The length of each `binary` record. */
  recordBytes: { type: 'count', max: CHUNK_BYTES_MAX },
} as const satisfies Record<string, OptionSpec>;
