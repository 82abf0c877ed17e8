import { type Bytes, compareBytes, wordAt } from './bytes.ts';

const SIGN = 1 << 31;
/** Above the first word of any key. */
const RETIRED = 2 ** 31 - 1;

/** One sorted source of a merge, standing at its current key. */
export class Contender {
  readonly bytes: Bytes;
  keyStart = 0;
  keyLength = 0;
  /** The key's first eight bytes, which settle most matches, as words that compare as signed numbers. */
  first = 0;
  second = 0;
  done = false;

  constructor(bytes: Bytes) {
    this.bytes = bytes;
  }

  protected present(start: number, length: number): void {
    const { view } = this.bytes;
    this.keyStart = start;
    this.keyLength = length;
    this.first = wordAt(view, start, length) ^ SIGN;
    this.second = wordAt(view, start + 4, length - 4) ^ SIGN;
  }

  retire(): void {
    this.done = true;
    this.first = RETIRED;
    this.keyLength = 0;
  }
}

/** A tree of losers: finds the least key among k sources in log k matches. The earlier source wins a tie. */
export class Tournament<Source extends Contender> {
  /** `done` once every source is. */
  winner: Source;
  readonly #sources: Source[];
  /** By node, with the root at 1. Source n is the leaf after the last node. */
  readonly #losers: Int32Array;
  #winnerIndex: number;

  /** There must be a source, and each must stand at its first key. */
  constructor(sources: Source[]) {
    this.#sources = sources;
    this.#losers = new Int32Array(sources.length);
    this.#winnerIndex = this.#play(1);
    this.winner = sources[this.#winnerIndex]!;
  }

  /** Call it after moving the winner on. */
  replay(): void {
    const sources = this.#sources;
    const losers = this.#losers;
    let index = this.#winnerIndex;
    for (let node = (index + sources.length) >> 1; node > 0; node >>= 1) {
      const other = losers[node]!;
      // Arithmetic in place of a branch, which the processor would guess wrong half of the time.
      const swap = (index ^ other) & -this.#beats(other, index);
      losers[node] = other ^ swap;
      index ^= swap;
    }
    this.#winnerIndex = index;
    this.winner = sources[index]!;
  }

  #play(node: number): number {
    if (node >= this.#sources.length) return node - this.#sources.length;
    const left = this.#play(2 * node);
    const right = this.#play(2 * node + 1);
    const leftWins = this.#beats(left, right);
    this.#losers[node] = leftWins ? right : left;
    return leftWins ? left : right;
  }

  /** 1 or 0. */
  #beats(index: number, otherIndex: number): number {
    const a = this.#sources[index]!;
    const b = this.#sources[otherIndex]!;
    if (a.first !== b.first) return +(a.first < b.first);
    if (a.second !== b.second) return +(a.second < b.second);
    const order = compareBytes(
      a.bytes.view,
      a.keyStart + 8,
      a.keyLength - 8,
      b.bytes.view,
      b.keyStart + 8,
      b.keyLength - 8,
    );
    return +(order === 0 ? index < otherIndex : order < 0);
  }
}
