// The `words` reader. Words repeat, so each is made into a string once and found again by its bytes.
import { recordsOf, type Block, type Cursor } from '../formats/records.ts';
import { Bytes } from './bytes.ts';
import { BATCH_KEYS_MAX } from './key-table.ts';
import { STRING_KEY } from './keys.ts';
import { ENTRY_FIELDS, WORD, type Vocabulary } from './vocabulary.ts';

const WORDS_MAX = 2 ** 18;
const WORD_BYTES_MAX = 2 ** 23;
const BATCH_BYTES = 2 * BATCH_KEYS_MAX;
const LF = 10;
const CR = 13;

/** ASCII letters, and every byte of other characters, which a regular expression sorts out later. */
const MAY_BE_LETTER = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte > 127 || /[a-z]/i.test(String.fromCharCode(byte))),
);

/** Some programs save é as e and an accent, which is no letter. That must not cut the word in two. */
function wordsIn(run: string): string[] {
  return (/[\p{M}\u1160-\u11ff]/u.test(run) ? run.normalize() : run).match(/\p{L}+/gu) ?? [];
}

export class WordCursor implements Cursor<string> {
  readonly #vocabulary: Vocabulary;
  readonly #text = new Bytes();
  readonly #edges = new Int32Array(BATCH_BYTES + 2);
  readonly #numbers = new Int32Array(BATCH_KEYS_MAX);
  #entries: unknown[] = [];
  #block!: Block;
  /** The current word, where the vocabulary does not have it. */
  #word = '';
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
    this.#text.writeByte(LF);
    return this;
  }

  next(): boolean {
    const vocabulary = this.#vocabulary;
    const index = this.#index + 1;
    if (index >= this.#quickCount || vocabulary.entries !== this.#entries) return this.#nextSlowly();
    const at = this.#numbers[index]! * ENTRY_FIELDS;
    if (this.#entries[at + WORD] === undefined) return this.#nextSlowly();
    this.#index = index;
    vocabulary.current = at;
    return true;
  }

  value(): string {
    const { entries, current } = this.#vocabulary;
    return current < 0 ? this.#word : (entries[current + WORD] as string);
  }

  /** The whole line, which says more than the word. */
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
      if (this.#index + 1 >= this.#count && !this.#nextBatch()) return false;
      const index = ++this.#index;
      const at = this.#numbers[index]! * ENTRY_FIELDS;
      const start = this.#edges[2 * index]! + 1;
      const end = this.#edges[2 * index + 1]!;
      const run = this.#text.readText(start, end);
      const words = run.length === end - start ? undefined : wordsIn(run);
      if (words === undefined || words[0] === run) {
        if (vocabulary.entries === this.#entries) vocabulary.current = at;
        this.#quickCount = this.#count;
        this.#word = (this.#entries[at + WORD] ??= run) as string;
        return true;
      }
      this.#restOfRun = words.reverse();
    }
    this.#word = this.#restOfRun.pop()!;
    this.#quickCount = 0;
    return true;
  }

  #nextBatch(): boolean {
    const vocabulary = this.#vocabulary;
    const { table } = vocabulary;
    vocabulary.combiner?.foldWaiting();
    if (table.size > WORDS_MAX || table.keys.length > WORD_BYTES_MAX) vocabulary.clear();
    this.#entries = vocabulary.entries;
    let edgeCount = 0;
    while (edgeCount === 0 && this.#batchEnd < this.#text.length) edgeCount = this.#findRuns();
    const { buffer } = this.#text;
    const edges = this.#edges;
    // With the tag in the byte before it, a word is its own key.
    for (let edge = 0; edge < edgeCount; edge += 2) buffer[--edges[edge]!] = STRING_KEY;
    this.#index = -1;
    this.#count = edgeCount >> 1;
    vocabulary.numberBatch(this.#text, edges, this.#count, this.#numbers);
    return edgeCount > 0;
  }

  /** Notes where each run of letters starts and ends, and returns how many edges that makes. */
  #findRuns(): number {
    const { buffer, length } = this.#text;
    const edges = this.#edges;
    const end = Math.min(length, this.#batchEnd + BATCH_BYTES);
    let count = 0;
    let at = this.#batchEnd;
    // No branch here depends on the text, so none is guessed wrong.
    for (let before = 0; at < end; at++) {
      const letter = MAY_BE_LETTER[buffer[at]!]!;
      edges[count] = at;
      count += letter ^ before;
      before = letter;
    }
    if (count % 2 === 1) {
      while (MAY_BE_LETTER[buffer[at]!] === 1) at++;
      edges[count++] = at;
    }
    this.#batchEnd = at;
    return count;
  }
}
