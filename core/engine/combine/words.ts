// The `words` reader. Words repeat, so each is made into a string once and found again by its bytes.
import { recordsOf, type Block, type Cursor } from '../../formats/records/records.ts';
import { Bytes } from '../codec/bytes.ts';
import { BATCH_KEYS_MAX } from './key-table.ts';
import { STRING_KEY } from '../codec/keys.ts';
import { COUNT, ENTRY_FIELDS, FOLD, WORD, type Vocabulary } from './vocabulary.ts';

const WORDS_MAX = 2 ** 18;
const WORD_BYTES_MAX = 2 ** 23;
/** Bytes scanned in one step, with one bit of a 32-bit mask for each. */
export const STEP_BYTES = 32;
const LF = 10;
const CR = 13;

const PADDING = Buffer.alloc(STEP_BYTES, LF);

/** Gathers the top bit of each of four bytes. */
export function topBits(word: number): number {
  return Math.imul(word & 0x80808080, 0x00204081) >>> 28;
}

/**
 * A bit for each of four bytes, set for an ASCII letter and for every byte of other characters, which a
 * regular expression sorts out later.
 */
function letterBits(word: number): number {
  const lower = (word | 0x20202020) & 0x7f7f7f7f;
  // A byte's top bit comes on in the first sum from a on, and in the second after z.
  return topBits(((lower + 0x1f1f1f1f) & ~(lower + 0x05050505)) | word);
}

/** Some programs save é as e and an accent, which is no letter. That must not cut the word in two. */
function wordsIn(run: string): string[] {
  return (/[\p{M}\u1160-\u11ff]/u.test(run) ? run.normalize() : run).match(/\p{L}+/gu) ?? [];
}

/** Takes the words that have a fold out of a batch. Returns how many are left. */
function countKnown(entries: number[], numbers: Int32Array, edges: Int32Array, count: number): number {
  let left = 0;
  for (let index = 0; index < count; index++) {
    const at = numbers[index]! * ENTRY_FIELDS;
    const counted = entries[at + COUNT]!;
    if (counted > 0) entries[at + COUNT] = entries[at + FOLD] = counted + 1;
    else {
      numbers[left] = numbers[index]!;
      edges[2 * left] = edges[2 * index]!;
      edges[2 * left++ + 1] = edges[2 * index + 1]!;
    }
  }
  return left;
}

export class WordCursor implements Cursor<string> {
  readonly #vocabulary: Vocabulary;
  readonly #text = new Bytes();
  readonly #edges = new Int32Array(2 * BATCH_KEYS_MAX);
  readonly #numbers = new Int32Array(BATCH_KEYS_MAX);
  #entries: unknown[] = [];
  #block!: Block;
  /** A run with other characters than ASCII may hold any number of words. These are still to come, last first. */
  #restOfRun: string[] = [];
  #count = 0;
  /** The same, but 0 while a run's words are still to come. */
  #quickCount = 0;
  #index = 0;
  #batchEnd = 0;
  #line = 0;
  #lineCountedTo = 0;

  constructor(vocabulary: Vocabulary) {
    this.#vocabulary = vocabulary;
  }

  load(block: Block): this {
    this.#block = block;
    this.#line = block.line;
    this.#text.length =
      this.#quickCount =
      this.#count =
      this.#index =
      this.#batchEnd =
      this.#lineCountedTo =
        0;
    // Every word then has a byte before it and after it.
    this.#text.writeByte(LF);
    this.#text.append(block.bytes);
    this.#text.append(PADDING);
    return this;
  }

  next(): boolean {
    const vocabulary = this.#vocabulary;
    const index = this.#index + 1;
    if (index >= this.#quickCount || vocabulary.entries !== this.#entries) return this.#nextSlowly();
    const at = this.#numbers[index]! * ENTRY_FIELDS;
    const word = this.#entries[at + WORD];
    if (word === undefined) return this.#nextSlowly();
    this.#index = index;
    vocabulary.word = word as string;
    vocabulary.current = at;
    return true;
  }

  value(): string {
    return this.#vocabulary.word;
  }

  /** The word's whole line, which is more useful in an error. */
  text(): string {
    const lines = recordsOf(this.#block);
    while (lines.next() && lines.line < this.line);
    return lines.text();
  }

  get line(): number {
    const { bytes } = this.#block;
    const start =
      this.#index >= 0 && this.#index < this.#count ? this.#edges[2 * this.#index]! : this.#lineCountedTo;
    for (let at = this.#lineCountedTo; at < start; at++) {
      if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) this.#line++;
    }
    this.#lineCountedTo = start;
    return this.#line;
  }

  #nextSlowly(): boolean {
    const vocabulary = this.#vocabulary;
    vocabulary.current = -1;
    while (this.#restOfRun.length === 0) {
      while (this.#index + 1 >= this.#count) if (!this.#nextBatch()) return false;
      const index = ++this.#index;
      const at = this.#numbers[index]! * ENTRY_FIELDS;
      const start = this.#edges[2 * index]! + 1;
      const end = this.#edges[2 * index + 1]!;
      const run = this.#text.readText(start, end);
      const words = run.length === end - start ? undefined : wordsIn(run);
      if (words === undefined || words[0] === run) {
        if (vocabulary.entries === this.#entries) vocabulary.current = at;
        this.#quickCount = this.#count;
        vocabulary.word = (this.#entries[at + WORD] ??= run) as string;
        return true;
      }
      this.#restOfRun = words.reverse();
    }
    vocabulary.word = this.#restOfRun.pop()!;
    this.#quickCount = 0;
    return true;
  }

  #nextBatch(): boolean {
    const vocabulary = this.#vocabulary;
    const { table } = vocabulary;
    vocabulary.combiner?.foldWaiting();
    if (table.size > WORDS_MAX || table.keys.length > WORD_BYTES_MAX) vocabulary.clear();
    this.#entries = vocabulary.entries;
    const edgeCount = this.#findRuns();
    const { buffer } = this.#text;
    const edges = this.#edges;
    // With the tag in the byte before it, a word is its own key.
    for (let edge = 0; edge < edgeCount; edge += 2) buffer[--edges[edge]!] = STRING_KEY;
    this.#index = -1;
    this.#count = edgeCount >> 1;
    vocabulary.numberBatch(this.#text, edges, this.#count, this.#numbers);
    if (vocabulary.countsWords)
      this.#count = countKnown(this.#entries as number[], this.#numbers, edges, this.#count);
    return edgeCount > 0;
  }

  /** Notes where each run of letters starts and ends, and returns how many edges that makes. */
  #findRuns(): number {
    const { view, length } = this.#text;
    const edges = this.#edges;
    let count = 0;
    let at = this.#batchEnd;
    for (let before = 0; at + STEP_BYTES <= length && count + STEP_BYTES <= edges.length; at += STEP_BYTES) {
      let letters = 0;
      for (let shift = 0; shift < STEP_BYTES; shift += 8) {
        const eight =
          letterBits(view.getInt32(at + shift, true)) |
          (letterBits(view.getInt32(at + shift + 4, true)) << 4);
        letters |= eight << shift;
      }
      for (let changes = letters ^ ((letters << 1) | before); changes !== 0;) {
        const lowest = changes & ((0 - changes) | 0);
        edges[count++] = at + 31 - Math.clz32(lowest);
        changes ^= lowest;
      }
      before = letters >>> 31;
    }
    // A run that the batch would cut goes to the next one.
    this.#batchEnd = count % 2 === 1 ? edges[--count]! : at;
    return count;
  }
}
