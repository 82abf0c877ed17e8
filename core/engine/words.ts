// The `words` reader. Words repeat, so each is made into a string once and found again by its bytes.
import { recordsOf, type Block, type Cursor } from '../formats/records.ts';
import { Bytes } from './bytes.ts';
import { KeyTable } from './key-table.ts';

const WORDS_MAX = 2 ** 18;
const WORD_BYTES_MAX = 2 ** 23;
const LF = 10;
const CR = 13;

/** ASCII letters, and every byte of other characters, which a regular expression sorts out later. */
const MAY_BE_LETTER = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte > 127 || /[a-z]/i.test(String.fromCharCode(byte))),
);

/** The words that one task has met. */
export class Vocabulary {
  /** The number of the word that is being mapped, or -1. */
  current = -1;
  /** By number. A run of bytes that proved not to be one word has the words in it. */
  readonly words: (string | string[])[] = [];
  /** By number: where the combiner keeps that word, or -1. A job that emits its word then needs no second search. */
  readonly entries: number[] = [];
  readonly text = new Bytes();
  readonly #table = new KeyTable();

  load(bytes: Uint8Array): void {
    this.text.length = 0;
    this.text.append(bytes);
    this.text.writeByte(LF);
  }

  numberOf(start: number, end: number): number {
    const number = this.#table.numberOf(this.text, start, end);
    return number < this.words.length ? number : this.#learn(start, end);
  }

  #learn(start: number, end: number): number {
    if (this.words.length >= WORDS_MAX || this.#table.keys.length - (end - start) > WORD_BYTES_MAX) {
      this.#table.clear();
      this.words.length = this.entries.length = 0;
      return this.numberOf(start, end);
    }
    const run = this.text.readText(start, end);
    const words = run.length === end - start ? undefined : (run.match(/\p{L}+/gu) ?? []);
    this.entries.push(-1);
    return this.words.push(words === undefined || words[0] === run ? run : words) - 1;
  }
}

export class WordCursor implements Cursor<string> {
  readonly #block: Block;
  readonly #vocabulary: Vocabulary;
  readonly #length: number;
  #end = 0;
  /** The words of a mixed run, and which of them is current. */
  #mixed: string[] = [];
  #mixedIndex = 0;
  #line: number;
  #lineCountedTo = 0;

  constructor(block: Block, vocabulary: Vocabulary) {
    this.#block = block;
    this.#vocabulary = vocabulary;
    this.#length = block.bytes.length;
    this.#line = block.line;
    vocabulary.load(block.bytes);
  }

  next(): boolean {
    const vocabulary = this.#vocabulary;
    if (vocabulary.current < 0 && ++this.#mixedIndex < this.#mixed.length) return true;
    const bytes = vocabulary.text.buffer;
    const length = this.#length;
    for (let start = this.#end + 1, end = this.#end; ; start = end + 1) {
      if (end === 0) start = 0;
      while (start < length && MAY_BE_LETTER[bytes[start]!] === 0) start++;
      if (start >= length) {
        vocabulary.current = -1;
        return false;
      }
      end = start + 1;
      while (MAY_BE_LETTER[bytes[end]!] === 1) end++;
      this.#end = end;
      const number = vocabulary.numberOf(start, end);
      const found = vocabulary.words[number]!;
      if (typeof found === 'string') {
        vocabulary.current = number;
        return true;
      }
      vocabulary.current = -1;
      this.#mixed = found;
      this.#mixedIndex = 0;
      if (found.length > 0) return true;
    }
  }

  value(): string {
    const { current, words } = this.#vocabulary;
    return current < 0 ? this.#mixed[this.#mixedIndex]! : (words[current] as string);
  }

  /** The whole line, which says more than the word. */
  text(): string {
    const lines = recordsOf(this.#block);
    while (lines.next() && lines.line < this.line);
    return lines.text();
  }

  get line(): number {
    const { bytes } = this.#block;
    for (let at = this.#lineCountedTo; at < this.#end; at++) {
      if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) this.#line++;
    }
    this.#lineCountedTo = this.#end;
    return this.#line;
  }
}
