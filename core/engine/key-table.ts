import { Bytes, codeAt, compareBytes, hashBytes, lengthOf } from './bytes.ts';
import { STRING_KEY } from './keys.ts';

/** Four words that stand for the key, and then its number. The fourth is 0 only in an empty slot. */
const SLOT_WORDS = 5;
/** Up to this length, the words are the key itself, little-endian, and a byte for its length. */
const SHORT_BYTES_MAX = 15;
/** Marks the fourth word of a longer key, which holds a hash of all its bytes. */
const LONG = 1 << 31;
const SLOT_BITS_MIN = 12;
/** A table that has grown past this gives its memory back when it is cleared. */
const KEPT_SLOT_BITS_MAX = 18;
const RECENT_BITS = 14;
export const BATCH_KEYS_MAX = 1024;

/** For each length, the bits of the four words that belong to the key. */
const MASKS = new Int32Array(
  Uint8Array.from({ length: (SHORT_BYTES_MAX + 1) * 16 }, (_, at) => (at % 16 < at >> 4 ? 255 : 0)).buffer,
);

/** For each key of a batch that was not a recent one: its words, and its index in the batch. */
const sought = new Int32Array((BATCH_KEYS_MAX + 1) * SLOT_WORDS);

/**
 * Numbers distinct keys from 0, in the order in which they first come. No key is empty.
 *
 * The open-addressed table soon outgrows the processor's cache, so a small one of recent short keys stands
 * before it. Keys come in batches, so that the trips to memory for the rest can overlap.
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
  #bits = SLOT_BITS_MIN;

  /** Key n of the batch is the bytes from `edges[2n]` to `edges[2n + 1]`. */
  numberBatch(source: Bytes, edges: Int32Array, count: number, numbers: Int32Array): void {
    const cold = (this.coldCount = this.#numberRecent(source.view, edges, count, numbers));
    const { coldNumbers } = this;
    const slots = this.#slots;
    const bits = this.#bits;
    // This loop only fetches the slots. It is so short that the processor runs far ahead in it.
    for (let index = 0; index < cold; index++) {
      coldNumbers[index] = slots[placeOf(hashAt(sought, index * SLOT_WORDS), bits) + 3]!;
    }
    for (let index = 0; index < cold; index++) {
      const inBatch = sought[index * SLOT_WORDS + 4]!;
      const number = this.#numberCold(
        index * SLOT_WORDS,
        source,
        edges[2 * inBatch]!,
        edges[2 * inBatch + 1]!,
      );
      numbers[inBatch] = coldNumbers[index] = number;
    }
  }

  /** The number of a short string if it is a recent key, or else -1. It needs no encoding. */
  recentNumberOf(text: string): number {
    const length = lengthOf(text);
    if (length >= SHORT_BYTES_MAX) return -1;
    let a = 0;
    let b = 0;
    let c = 0;
    let d = 0;
    let all = 0;
    for (let index = length - 1; index >= 0; index--) {
      const code = codeAt(text, index);
      all |= code;
      d = (d << 8) | (c >>> 24);
      c = (c << 8) | (b >>> 24);
      b = (b << 8) | (a >>> 24);
      a = (a | code) << 8;
    }
    a |= STRING_KEY;
    d |= (length + 1) << 24;
    const recent = this.#recent;
    const at = placeOf(mix(a, b, c, d), RECENT_BITS);
    return (differenceAt(recent, at, a, b, c, d) | (all >> 7)) === 0 ? recent[at + 4]! : -1;
  }

  clear(): void {
    if (this.size === 0) return;
    this.size = this.keys.length = 0;
    this.#recent.fill(0);
    if (this.#bits <= KEPT_SLOT_BITS_MAX) this.#slots.fill(0);
    else this.#slots = new Int32Array(2 ** (this.#bits = KEPT_SLOT_BITS_MAX) * SLOT_WORDS);
  }

  /** Returns how many keys it left in `sought`. */
  #numberRecent(view: DataView, edges: Int32Array, count: number, numbers: Int32Array): number {
    const recent = this.#recent;
    let next = 0;
    for (let index = 0; index < count; index++) {
      const start = edges[index << 1]!;
      const length = (edges[(index << 1) | 1]! - start) | 0;
      let a = view.getInt32(start, true);
      let b = view.getInt32((start + 4) | 0, true);
      let c = view.getInt32((start + 8) | 0, true);
      let d = length << 24;
      if (length > SHORT_BYTES_MAX) d = hashBytes(view, start, length) | LONG;
      else {
        a &= MASKS[length << 2]!;
        b &= MASKS[(length << 2) | 1]!;
        c &= MASKS[(length << 2) | 2]!;
        if (length > 12) d |= view.getInt32(start + 12, true) & MASKS[(length << 2) | 3]!;
      }
      const at = placeOf(mix(a, b, c, d), RECENT_BITS);
      const difference = differenceAt(recent, at, a, b, c, d);
      numbers[index] = recent[at + 4]!;
      // Written for every key but kept only for a miss, since a branch would often be guessed wrong.
      sought[next] = a;
      sought[next + 1] = b;
      sought[next + 2] = c;
      sought[next + 3] = d;
      sought[next + 4] = index;
      next = (next + (((difference | (0 - difference)) >> 31) & SLOT_WORDS)) | 0;
    }
    return (next / SLOT_WORDS) | 0;
  }

  #numberCold(from: number, source: Bytes, start: number, end: number): number {
    const hash = hashAt(sought, from);
    const d = sought[from + 3]!;
    const slots = this.#slots;
    let at = placeOf(hash, this.#bits);
    for (; slots[at + 3] !== 0; at = nextPlace(slots, at)) {
      if (differenceAt(slots, at, sought[from]!, sought[from + 1]!, sought[from + 2]!, d) !== 0) continue;
      const number = slots[at + 4]!;
      if (d > 0) fillSlot(this.#recent, placeOf(hash, RECENT_BITS), sought, from, number);
      if (d > 0 || this.#matches(number, source.view, start, end)) return number;
    }
    const number = this.size++;
    fillSlot(slots, at, sought, from, number);
    this.keys.copy(source, start, end);
    this.starts[number + 1] = this.keys.length;
    if (this.size * 2 * SLOT_WORDS > slots.length) this.#grow();
    return number;
  }

  #matches(number: number, view: DataView, start: number, end: number): boolean {
    const from = this.starts[number]! + 12;
    return (
      compareBytes(
        view,
        start + 12,
        end - start - 12,
        this.keys.view,
        from,
        this.starts[number + 1]! - from,
      ) === 0
    );
  }

  #grow(): void {
    const old = this.#slots;
    const slots = (this.#slots = new Int32Array(old.length * 2));
    const bits = ++this.#bits;
    const starts = new Int32Array(2 ** bits);
    starts.set(this.starts.subarray(0, this.size + 1));
    this.starts = starts;
    for (let from = 0; from < old.length; from += SLOT_WORDS) {
      if (old[from + 3] === 0) continue;
      let at = placeOf(hashAt(old, from), bits);
      while (slots[at + 3] !== 0) at = nextPlace(slots, at);
      fillSlot(slots, at, old, from, old[from + 4]!);
    }
  }
}

function differenceAt(slots: Int32Array, at: number, a: number, b: number, c: number, d: number): number {
  return (slots[at]! ^ a) | (slots[at + 1]! ^ b) | (slots[at + 2]! ^ c) | (slots[at + 3]! ^ d);
}

function fillSlot(slots: Int32Array, at: number, words: Int32Array, from: number, number: number): void {
  slots[at] = words[from]!;
  slots[at + 1] = words[from + 1]!;
  slots[at + 2] = words[from + 2]!;
  slots[at + 3] = words[from + 3]!;
  slots[at + 4] = number;
}

function placeOf(hash: number, bits: number): number {
  return Math.imul(hash >>> (32 - bits), SLOT_WORDS);
}

function nextPlace(slots: Int32Array, at: number): number {
  return at + SLOT_WORDS < slots.length ? at + SLOT_WORDS : 0;
}

function hashAt(words: Int32Array, from: number): number {
  return mix(words[from]!, words[from + 1]!, words[from + 2]!, words[from + 3]!);
}

/** Its high bits are the well-mixed ones. */
function mix(a: number, b: number, c: number, d: number): number {
  const front = Math.imul(a, 0x9e3779b1) + Math.imul(b ^ (b >>> 16), 0xc2b2ae35);
  const hash = (front + Math.imul(c ^ (c >>> 13), 0x27d4eb2f) + Math.imul(d ^ (d >>> 11), 0x165667b1)) | 0;
  return Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
}
