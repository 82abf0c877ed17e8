import { Bytes, compareBytes, hashBytes } from './bytes.ts';
import { STRING_KEY } from './keys.ts';

/** Three words that stand for the key, and its number. */
const SLOT_WORDS = 4;
/** Up to this length, the words are the key itself, little-endian, and a byte for its length, so it matches in place. */
const SHORT_BYTES_MAX = 11;
/** In place of the length of a longer key, which has a hash of all its bytes beside it. */
const LONG = 1 << 31;
const SLOT_BITS_MIN = 12;
const RECENT_BITS = 13;
export const BATCH_KEYS_MAX = 1024;

/** For each length, the bits of the three words that belong to the key. */
const MASKS = new Int32Array(
  Uint8Array.from({ length: (SHORT_BYTES_MAX + 1) * 16 }, (_, at) => (at % 16 < at >> 4 ? 255 : 0)).buffer,
);

/** For each key of a batch that was not a recent one: its three words, and its index in the batch. */
const sought = new Int32Array((BATCH_KEYS_MAX + 1) * SLOT_WORDS);

/**
 * Numbers distinct keys from 0, in the order in which they first come. No key is empty.
 *
 * The open-addressed table soon outgrows the processor's cache, so a small one of recent keys stands before
 * it. Keys come in batches, so that the trips to memory for the rest can overlap.
 */
export class KeyTable {
  size = 0;
  readonly keys = new Bytes();
  /** Key n is the bytes of `keys` from `starts[n]` to `starts[n + 1]`. */
  starts = new Int32Array(2 ** SLOT_BITS_MIN);
  /** The numbers of the last batch's keys that were not recent, the new ones included. */
  readonly coldNumbers = new Int32Array(BATCH_KEYS_MAX);
  coldCount = 0;
  readonly #recent = new Int32Array(2 ** RECENT_BITS * SLOT_WORDS);
  #slots = new Int32Array(2 ** SLOT_BITS_MIN * SLOT_WORDS);
  #shift = 32 - SLOT_BITS_MIN;

  /** Key n of the batch is the bytes from `edges[2n]` to `edges[2n + 1]`. */
  numberBatch(source: Bytes, edges: Int32Array, count: number, numbers: Int32Array): void {
    const cold = (this.coldCount = this.#numberRecent(source.view, edges, count, numbers));
    const { coldNumbers } = this;
    const slots = this.#slots;
    const shift = this.#shift;
    // This loop only fetches the slots. It is so short that the processor runs far ahead in it.
    for (let index = 0; index < cold; index++)
      coldNumbers[index] = slots[placeOf(sought, index << 2, shift)]!;
    for (let index = 0; index < cold; index++) {
      const inBatch = sought[(index << 2) + 3]!;
      const number = this.#numberCold(index << 2, source, edges[2 * inBatch]!, edges[2 * inBatch + 1]!);
      numbers[inBatch] = coldNumbers[index] = number;
    }
  }

  /** The number of a short string if it is a recent key, or else -1. It needs no encoding. */
  recentNumberOf(text: string): number {
    const { length } = text;
    if (length >= SHORT_BYTES_MAX) return -1;
    let first = 0;
    let second = 0;
    let third = 0;
    let all = 0;
    for (let index = length - 1; index >= 0; index--) {
      const code = text.charCodeAt(index);
      first |= code;
      all |= code;
      third = (third << 8) | (second >>> 24);
      second = (second << 8) | (first >>> 24);
      first <<= 8;
    }
    first |= STRING_KEY;
    third |= (length + 1) << 24;
    const recent = this.#recent;
    const at = (mix(first, second, third) >>> (32 - RECENT_BITS)) << 2;
    const difference =
      (recent[at]! ^ first) | (recent[at | 1]! ^ second) | (recent[at | 2]! ^ third) | (all >> 7);
    return difference === 0 ? recent[at | 3]! : -1;
  }

  clear(): void {
    this.size = this.keys.length = 0;
    this.#slots.fill(0);
    this.#recent.fill(0);
  }

  /** Returns how many keys it left in `sought`. */
  #numberRecent(view: DataView, edges: Int32Array, count: number, numbers: Int32Array): number {
    const recent = this.#recent;
    let next = 0;
    for (let index = 0; index < count; index++) {
      const start = edges[index << 1]!;
      const length = (edges[(index << 1) | 1]! - start) | 0;
      let first = view.getInt32(start, true);
      let second = view.getInt32((start + 4) | 0, true);
      let third: number;
      if (length > SHORT_BYTES_MAX) third = hashBytes(view, start, length) | LONG;
      else {
        first &= MASKS[length << 2]!;
        second &= MASKS[(length << 2) | 1]!;
        third = (view.getInt32((start + 8) | 0, true) & MASKS[(length << 2) | 2]!) | (length << 24);
      }
      const at = (mix(first, second, third) >>> (32 - RECENT_BITS)) << 2;
      numbers[index] = recent[at | 3]!;
      // Written for every key but kept only for a miss, since a branch would often be guessed wrong.
      sought[next] = first;
      sought[next | 1] = second;
      sought[next | 2] = third;
      sought[next | 3] = index;
      const difference = (recent[at]! ^ first) | (recent[at | 1]! ^ second) | (recent[at | 2]! ^ third);
      next = (next + (((difference | (0 - difference)) >> 31) & SLOT_WORDS)) | 0;
    }
    return next >> 2;
  }

  #numberCold(from: number, source: Bytes, start: number, end: number): number {
    const first = sought[from]!;
    const second = sought[from | 1]!;
    const third = sought[from | 2]!;
    const hash = mix(first, second, third);
    const slots = this.#slots;
    let at = (hash >>> this.#shift) << 2;
    for (; slots[at | 2] !== 0; at = (at + SLOT_WORDS) & (slots.length - 1)) {
      if (slots[at] !== first || slots[at | 1] !== second || slots[at | 2] !== third) continue;
      const number = slots[at | 3]!;
      if (third > 0) {
        fillSlot(this.#recent, (hash >>> (32 - RECENT_BITS)) << 2, sought, from, number);
        return number;
      }
      if (this.#matches(number, source.view, start, end)) return number;
    }
    const number = this.size++;
    fillSlot(slots, at, sought, from, number);
    this.keys.copy(source, start, end);
    this.starts[number + 1] = this.keys.length;
    if (this.size * 2 * SLOT_WORDS > slots.length) this.#grow();
    return number;
  }

  #matches(number: number, view: DataView, start: number, end: number): boolean {
    const from = this.starts[number]! + 8;
    return (
      compareBytes(
        view,
        start + 8,
        end - start - 8,
        this.keys.view,
        from,
        this.starts[number + 1]! - from,
      ) === 0
    );
  }

  #grow(): void {
    const old = this.#slots;
    const slots = (this.#slots = new Int32Array(old.length * 2));
    const shift = --this.#shift;
    const starts = new Int32Array(slots.length / SLOT_WORDS);
    starts.set(this.starts);
    this.starts = starts;
    for (let from = 0; from < old.length; from += SLOT_WORDS) {
      if (old[from | 2] === 0) continue;
      let at = placeOf(old, from, shift);
      while (slots[at | 2] !== 0) at = (at + SLOT_WORDS) & (slots.length - 1);
      fillSlot(slots, at, old, from, old[from | 3]!);
    }
  }
}

function fillSlot(slots: Int32Array, at: number, words: Int32Array, from: number, number: number): void {
  slots[at] = words[from]!;
  slots[at | 1] = words[from | 1]!;
  slots[at | 2] = words[from | 2]!;
  slots[at | 3] = number;
}

function placeOf(words: Int32Array, from: number, shift: number): number {
  return (mix(words[from]!, words[from | 1]!, words[from | 2]!) >>> shift) << 2;
}

/** Its high bits are the well-mixed ones. */
function mix(first: number, second: number, third: number): number {
  const hash = Math.imul(first, 0x9e3779b1) + Math.imul(second, 0xc2b2ae35) + Math.imul(third, 0x27d4eb2f);
  return Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
}
