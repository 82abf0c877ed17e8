// A task's input in batches, since a crossing into Python costs as much as many records do.
import { shorten, type RecordName } from '../../engine/errors.ts';
import type { Groups } from '../../engine/sort/groups.ts';
import type { InputReader } from '../../engine/task/input.ts';
import type { RecordGuard } from '../../engine/task/record-guard.ts';
import { readKey } from '../../engine/codec/keys.ts';
import { Bytes } from '../../engine/codec/bytes.ts';
import { showValue } from '../../engine/codec/values.ts';
import type { InputOptions } from '../../job/index.ts';
import { toPython } from './python-values.ts';

const BATCH_MS = 20;
const BATCH_ITEMS_MAX = 2048;
export const BATCH_CHARACTERS_MAX = 2 ** 20;

export interface Batches {
  /** A line of JSON, which is null at the end. Records of plain text follow it as lines, which cross faster. */
  next(guard: RecordGuard): Uint8Array;
  /** How much of a map's input has been read. */
  readonly fraction?: number;
  /** Names the item with this number in the latest batch, or with no number the item being read. */
  name(number?: number): RecordName;
  /** Where a group's pairs go in the merged result. */
  keyBytes?(number: number): Uint8Array;
}

const encode = (head: unknown, lines: string[] = []): Uint8Array =>
  Buffer.from([JSON.stringify(head), ...lines].join('\n'));

/** Sizes batches by time, so that slow records still report progress. Results never depend on the size. */
export class BatchSizer {
  readonly #most: number;
  #size = 1;
  #lastMs = performance.now();

  constructor(oneByOne: boolean) {
    this.#most = oneByOne ? 1 : BATCH_ITEMS_MAX;
  }

  nextSize(): number {
    const now = performance.now();
    const growth = Math.min(4, BATCH_MS / (now - this.#lastMs));
    this.#lastMs = now;
    return (this.#size = Math.max(1, Math.min(this.#most, Math.floor(this.#size * growth))));
  }
}

export class RecordBatches implements Batches {
  readonly #input: InputReader;
  readonly #sizer: BatchSizer;
  /** Python reads JSON itself, which keeps 1.0 apart from 1. */
  readonly #asText: boolean;
  /** The input stands at a record that was admitted, and that opens the next batch. */
  #held = false;
  #file = '';
  #lines: number[] = [];
  #texts: string[] = [];

  constructor(input: InputReader, { format }: InputOptions, sizer: BatchSizer) {
    this.#input = input;
    this.#sizer = sizer;
    this.#asText = format === 'lines' || format === 'jsonl';
  }

  next(guard: RecordGuard): Uint8Array {
    const input = this.#input;
    const records: unknown[] = [];
    const lines: number[] = (this.#lines = []);
    const texts: string[] = (this.#texts = []);
    let characters = 0;
    for (const size = this.#sizer.nextSize(); records.length < size && characters < BATCH_CHARACTERS_MAX;) {
      if (!this.#held && (guard.ended || !input.next())) break;
      if (!this.#held && !guard.admit()) continue;
      this.#held = records.length > 0;
      if (this.#held && input.file !== this.#file) break;
      const text = input.text();
      try {
        const value = this.#asText ? text : input.value();
        characters += text.length + ((value as { bytes?: Uint8Array }).bytes?.byteLength ?? 0);
        records.push(toPython(value));
      } catch (thrown) {
        // The records before an unreadable one run first, so that failures come in input order.
        if (this.#held) break;
        guard.fail(thrown);
        continue;
      }
      this.#held = false;
      this.#file = input.file;
      lines.push(input.line);
      texts.push(text);
    }
    if (records.length === 0) return encode(null);
    const joinable = this.#asText && !texts.some((text) => text.includes('\n'));
    return joinable ? encode([this.#file, lines, null], texts) : encode([this.#file, lines, records]);
  }

  get fraction(): number {
    return this.#input.fraction;
  }

  name(number?: number): RecordName {
    if (number === undefined) return this.#input.name();
    return { file: this.#file, line: this.#lines[number], text: shorten(this.#texts[number]!) };
  }
}

/** A key with many values comes in pieces, all but the last of which say that more follow. */
type Piece = [number: number, key: unknown, values: unknown[], more: boolean];

export class GroupBatches implements Batches {
  readonly #groups: Groups;
  readonly #sizer: BatchSizer;
  #keys = new Map<number, Uint8Array>();
  #unfinished = false;

  constructor(groups: Groups, sizer: BatchSizer) {
    this.#groups = groups;
    this.#sizer = sizer;
  }

  next(guard: RecordGuard): Uint8Array {
    const groups = this.#groups;
    const pieces: Piece[] = [];
    // Python asks for more only when it is done with every group but the last.
    const last = this.#keys.get(groups.number);
    this.#keys = new Map(last && [[groups.number, last]]);
    let [room, characters] = [BATCH_ITEMS_MAX, 0];
    const hasRoom = (): boolean => room > 0 && characters < BATCH_CHARACTERS_MAX;
    for (const size = this.#sizer.nextSize(); pieces.length < size && hasRoom();) {
      if (!this.#unfinished) {
        if (guard.ended || !groups.next()) break;
        if (!guard.admit()) continue;
        this.#keys.set(groups.number, groups.keyBytes());
      }
      const values: unknown[] = [];
      for (; groups.hasValue && hasRoom(); room--) {
        const value = groups.value();
        characters += (value as { length?: number } | null | undefined)?.length ?? 0;
        values.push(toPython(value));
      }
      this.#unfinished = groups.hasValue;
      pieces.push([groups.number, toPython(groups.key()), values, groups.hasValue]);
    }
    return encode(pieces.length > 0 ? pieces : null);
  }

  keyBytes(number: number): Uint8Array {
    return this.#keys.get(number)!;
  }

  name(number?: number): RecordName {
    if (number === undefined) return this.#groups.name();
    const key = this.keyBytes(number);
    return { text: shorten(showValue(readKey(Bytes.from(key), 0, key.length))) };
  }
}
