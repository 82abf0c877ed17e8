import { isAscii } from 'node:buffer';

/** Steps through the records of one block. */
export interface Cursor<Value = unknown> {
  /** Moves to the next record, without parsing it. False at the block's end. */
  next(): boolean;
  /** The record as a job sees it. A malformed one throws the code `bad-record`, and `next` still works. */
  value(): Value;
  /** The record as it is written, for messages. */
  text(): string;
  /** Where the record starts in its file, from 1. */
  readonly line: number;
}

/**
 * How to read a cell. `number` gives null for an empty cell and refuses text. `exact` is the same, with a
 * bigint for a whole number that a double would round. `auto` gives a number or a
 * bigint where the cell holds one, null where it is empty, and otherwise its text. `row` is the whole row.
 */
type CellKind = 'string' | 'number' | 'exact' | 'auto' | 'row';

/** The cells that a job needs, each under its column's name or another. Fewer cells are read faster. */
export type Select = Record<string, CellKind | { column: string; as: CellKind }>;
/** A list of names gives the row as it is, with only those of its columns. */
export type Cells = Select | string[];

export function decodeText(bytes: Buffer): string {
  return bytes.toString(isAscii(bytes) ? 'latin1' : 'utf8');
}
