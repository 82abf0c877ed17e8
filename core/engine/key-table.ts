import { Bytes, compareBytes, firstWord, hashBytes, secondWord } from './bytes.ts';

/** A slot holds a key's first two words, its length, and its number plus one, so most keys match in place. */
const SLOT_WORDS = 4;
const SLOTS_MIN = 1024;

/** Numbers distinct byte strings from 0, in the order in which they first come. Open-addressed. */
export class KeyTable {
  size = 0;
  readonly keys = new Bytes();
  /** Key n is the bytes of `keys` from `starts[n]` to `starts[n + 1]`. */
  starts = new Int32Array(SLOTS_MIN);
  #slots = new Int32Array(SLOTS_MIN * SLOT_WORDS);

  /** A new key gets the number that `size` had. */
  numberOf(source: Bytes, start: number, end: number): number {
    const { view } = source;
    const length = end - start;
    const first = firstWord(view, start, length);
    const second = secondWord(view, start, length);
    const slots = this.#slots;
    const mask = slots.length - 1;
    for (let at = (hashBytes(view, start, length) << 2) & mask; ; at = (at + SLOT_WORDS) & mask) {
      const number = slots[at + 3]! - 1;
      if (number < 0) return this.#add(at, source, start, end);
      if (slots[at] !== first || slots[at + 1] !== second || slots[at + 2] !== length) continue;
      if (length <= 8 || this.#restMatches(number, view, start, length)) return number;
    }
  }

  clear(): void {
    this.size = this.keys.length = 0;
    this.#slots.fill(0);
  }

  #restMatches(number: number, view: DataView, start: number, length: number): boolean {
    return (
      compareBytes(view, start + 8, length - 8, this.keys.view, this.starts[number]! + 8, length - 8) === 0
    );
  }

  #add(at: number, source: Bytes, start: number, end: number): number {
    const number = this.size++;
    this.keys.copy(source, start, end);
    this.starts[number + 1] = this.keys.length;
    this.#fill(at, number);
    if (this.size * 2 * SLOT_WORDS > this.#slots.length) this.#grow();
    return number;
  }

  #fill(at: number, number: number): void {
    const start = this.starts[number]!;
    const length = this.starts[number + 1]! - start;
    const slots = this.#slots;
    slots[at] = firstWord(this.keys.view, start, length);
    slots[at + 1] = secondWord(this.keys.view, start, length);
    slots[at + 2] = length;
    slots[at + 3] = number + 1;
  }

  #grow(): void {
    const slots = (this.#slots = new Int32Array(this.#slots.length * 2));
    const starts = new Int32Array(slots.length / SLOT_WORDS);
    starts.set(this.starts);
    this.starts = starts;
    const mask = slots.length - 1;
    for (let number = 0; number < this.size; number++) {
      const start = starts[number]!;
      let at = (hashBytes(this.keys.view, start, starts[number + 1]! - start) << 2) & mask;
      while (slots[at + 3] !== 0) at = (at + SLOT_WORDS) & mask;
      this.#fill(at, number);
    }
  }
}
