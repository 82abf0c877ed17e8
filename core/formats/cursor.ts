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

/** Which cells of a table's rows a job needs. Leaving out the rest makes reading several times faster. */
export interface Selection {
  /** The only columns to read. A table that lacks one throws the code `no-such-column`. */
  select?: readonly string[];
  /** Columns to read as numbers, with null for an empty cell. */
  numbers?: readonly string[];
}

export function decodeText(bytes: Buffer): string {
  return bytes.toString(isAscii(bytes) ? 'latin1' : 'utf8');
}
