import { Bytes } from '../../engine/codec/bytes.ts';
import { BATCH_KEYS_MAX, KeyTable } from '../../engine/combine/key-table.ts';
import { readKey, STRING_KEY } from '../../engine/codec/keys.ts';
import type { Sink } from '../../engine/types.ts';

const KEYS_MAX = 2 ** 18;
const KEY_BYTES_MAX = 2 ** 23;

/** Counts the text keys that Python yields with a value of 1, without making a string of each. */
export class KeyCounts {
  readonly #sink: Sink;
  readonly #table = new KeyTable();
  readonly #keys = new Bytes();
  readonly #edges = new Int32Array(2 * BATCH_KEYS_MAX + 1);
  readonly #numbers = new Int32Array(BATCH_KEYS_MAX);
  readonly #counts: number[] = [];

  constructor(sink: Sink) {
    this.#sink = sink;
  }

  /** Each key is UTF-8, after the byte that starts a string key. No key holds that byte. */
  add(joined: Uint8Array): void {
    const [keys, edges, numbers, counts] = [this.#keys, this.#edges, this.#numbers, this.#counts];
    keys.length = 0;
    keys.append(joined);
    for (let at = 0; at < keys.length;) {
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

/** Fills in the edges of a batch of keys, the first of which starts at `from`. Returns how many there are. */
function findKeys({ buffer, length }: Bytes, from: number, edges: Int32Array): number {
  let count = 0;
  edges[0] = from;
  // No branch depends on a key's length, which the processor could not predict.
  for (let at = from + 1; at < length && count < BATCH_KEYS_MAX; at++) {
    edges[2 * count + 1] = edges[2 * count + 2] = at;
    count += ((buffer[at]! ^ STRING_KEY) - 1) >>> 31;
  }
  if (count < BATCH_KEYS_MAX) edges[2 * count++ + 1] = length;
  return count;
}
