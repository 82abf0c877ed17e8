import { Bytes } from '../../engine/codec/bytes.ts';
import { BATCH_KEYS_MAX, type KeyTable } from '../../engine/combine/key-table.ts';
import { STEP_BYTES, topBits } from '../../engine/combine/words.ts';
import { readKey, STRING_KEY } from '../../engine/codec/keys.ts';
import type { Sink } from '../../engine/types.ts';

const KEYS_MAX = 2 ** 18;
const KEY_BYTES_MAX = 2 ** 23;
/** Ends the last key, and fills the last step. */
const PADDING = Buffer.alloc(STEP_BYTES).fill(STRING_KEY, 0, 1);

/** Counts the text keys that Python yields with a value of 1, without making a string of each. */
export class KeyCounts {
  readonly #sink: Sink;
  readonly #table: KeyTable;
  readonly #keys = new Bytes();
  readonly #edges = new Int32Array(2 * BATCH_KEYS_MAX + 1);
  readonly #numbers = new Int32Array(BATCH_KEYS_MAX);
  readonly #counts: number[] = [];

  constructor(table: KeyTable, sink: Sink) {
    table.clear();
    this.#table = table;
    this.#sink = sink;
  }

  /** Each key is UTF-8, after the byte that starts a string key. No key holds that byte. */
  add(joined: Uint8Array): void {
    const [keys, edges, numbers, counts] = [this.#keys, this.#edges, this.#numbers, this.#counts];
    keys.length = 0;
    keys.append(joined);
    keys.append(PADDING);
    for (let at = 0; at < joined.length;) {
      const count = findKeys(keys, at, edges);
      at = edges[2 * count - 1]!;
      this.#table.numberBatch(keys, edges, count, numbers);
      while (counts.length < this.#table.size) counts.push(0);
      for (let index = 0; index < count; index++) counts[numbers[index]!]!++;
    }
    if (counts.length > KEYS_MAX || this.#table.keys.length > KEY_BYTES_MAX) this.flush();
  }

  flush(): void {
    const { keys, starts } = this.#table;
    this.#counts.forEach((count, number) =>
      this.#sink.emit(readKey(keys, starts[number]!, starts[number + 1]!), count),
    );
    this.#counts.length = 0;
    this.#table.clear();
  }
}

/** A bit for each of four bytes, set for one that starts a key. */
function startBits(word: number): number {
  const differences = word ^ (STRING_KEY * 0x01010101);
  return topBits(~(((differences & 0x7f7f7f7f) + 0x7f7f7f7f) | differences));
}

/** Fills in the edges of a batch of keys, the first of which starts at `from`. Returns how many there are. */
function findKeys({ view, length }: Bytes, from: number, edges: Int32Array): number {
  let count = 0;
  edges[0] = from;
  for (
    let at = from + 1;
    at + STEP_BYTES <= length && count + STEP_BYTES <= BATCH_KEYS_MAX;
    at += STEP_BYTES
  ) {
    let starts = 0;
    for (let shift = 0; shift < STEP_BYTES; shift += 8) {
      const eight =
        startBits(view.getInt32(at + shift, true)) | (startBits(view.getInt32(at + shift + 4, true)) << 4);
      starts |= eight << shift;
    }
    for (; starts !== 0; count++) {
      const lowest = starts & ((0 - starts) | 0);
      edges[(count << 1) + 1] = edges[(count << 1) + 2] = at + 31 - Math.clz32(lowest);
      starts ^= lowest;
    }
  }
  return count;
}
