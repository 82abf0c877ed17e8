// Finds the fields of JSON objects in place, which is faster than parsing them and keeps each number's digits.
import { isPlainObject, parseJson } from '../../formats/json/json.ts';
import { ORIGIN } from './examine.ts';
import type { Rows, Slot } from './rows.ts';

const [SPACE, QUOTE, COMMA, MINUS, POINT, ZERO, NINE, COLON] = [
  0x20, 0x22, 0x2c, 0x2d, 0x2e, 0x30, 0x39, 0x3a,
];
const [OPEN_BRACKET, BACKSLASH, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] = [0x5b, 0x5c, 0x5d, 0x7b, 0x7d];
const LETTER_E = 0x65;
const WORDS = ['null', 'true', 'false', 'NaN', 'Infinity', '-Infinity'].map((word) => Buffer.from(word));

interface Field {
  /** With its quotes. */
  written: Buffer;
  key: string;
  slot: Slot;
}

export class JsonRows {
  readonly #rows: Rows;
  /** By place, the fields of the last object. The next is likely to have the same. */
  #fields: Field[] = [];
  #bytes: Buffer = Buffer.alloc(0);
  #end = 0;
  #hasEscapes = false;

  constructor(rows: Rows) {
    this.#rows = rows;
  }

  /** Sets a row's cells. A value that is no object is the cell of the column `value`. */
  read(bytes: Buffer, start: number, end: number): void {
    this.#bytes = bytes;
    this.#end = end;
    const rows = this.#rows;
    const width = rows.slots.length;
    const first = this.#pastSpace(start);
    if (bytes[first] === OPEN_BRACE ? this.#readObject(first) : this.#readAlone(first)) return;
    rows.drop(width);
    this.#fields = [];
    // This says what is wrong.
    const value = parseJson(bytes.toString('utf8', start, end));
    for (const [key, cell] of Object.entries(isPlainObject(value) ? value : { value }))
      rows.slotOf(key).setValue(cell, ORIGIN.quoted);
  }

  #readAlone(start: number): boolean {
    const after = this.#readValue(start, this.#rows.slotOf('value'));
    return after > 0 && this.#pastSpace(after) === this.#end;
  }

  #readObject(open: number): boolean {
    const bytes = this.#bytes;
    let at = this.#pastSpace(open + 1);
    for (let place = 0; place > 0 || bytes[at] !== CLOSE_BRACE; place++) {
      let field = this.#fields[place];
      if (field === undefined || !this.#has(field.written, at)) {
        field = this.#readKey(at);
        if (field === undefined) return false;
        this.#fields[place] = field;
      }
      at = this.#pastSpace(at + field.written.length);
      if (bytes[at] !== COLON) return false;
      field.slot = this.#rows.slotOf(field.key, field.slot);
      at = this.#readValue(this.#pastSpace(at + 1), field.slot);
      if (at < 0) return false;
      at = this.#pastSpace(at);
      if (bytes[at] !== COMMA) break;
      at = this.#pastSpace(at + 1);
    }
    return bytes[at] === CLOSE_BRACE && this.#pastSpace(at + 1) === this.#end;
  }

  #readKey(at: number): Field | undefined {
    const after = this.#bytes[at] === QUOTE ? this.#pastString(at) : -1;
    const key = after < 0 ? undefined : (this.#parse(at, after) as string | undefined);
    if (key === undefined) return undefined;
    return { written: Buffer.from(this.#bytes.subarray(at, after)), key, slot: this.#rows.slotOf(key) };
  }

  /** Like the others here, it gives where the value ends, or -1 if it is not valid. */
  #readValue(at: number, slot: Slot): number {
    const bytes = this.#bytes;
    const first = bytes[at];
    if (first === QUOTE) {
      const after = this.#pastString(at);
      if (after < 0) return -1;
      if (this.#hasEscapes) {
        const text = this.#parse(at, after);
        if (text === undefined) return -1;
        slot.setText(text as string, ORIGIN.quoted);
      } else slot.set(bytes, at + 1, after - 1, ORIGIN.quoted);
      return after;
    }
    if (first === OPEN_BRACE || first === OPEN_BRACKET) {
      const after = this.#pastNested(at);
      slot.nested = after < 0 ? undefined : this.#parse(at, after);
      slot.set(bytes, at, after, ORIGIN.nested);
      return slot.nested === undefined ? -1 : after;
    }
    let after = this.#pastNumber(at);
    if (after < 0) {
      const word = WORDS.find((one) => this.#has(one, at));
      if (word === undefined) return -1;
      after = at + word.length;
      if (word === WORDS[0]) {
        slot.bytes = undefined;
        return after;
      }
    }
    slot.set(bytes, at, after, ORIGIN.literal);
    return after;
  }

  #parse(start: number, end: number): unknown {
    try {
      return parseJson(this.#bytes.toString('utf8', start, end));
    } catch {
      return undefined;
    }
  }

  #has(expected: Buffer, at: number): boolean {
    const bytes = this.#bytes;
    const { length } = expected;
    if (at + length > this.#end) return false;
    for (let index = 0; index < length; index++) if (bytes[at + index] !== expected[index]) return false;
    return true;
  }

  #pastSpace(from: number): number {
    const bytes = this.#bytes;
    if (from >= this.#end || bytes[from]! > SPACE) return from;
    let at = from;
    for (; at < this.#end; at++) {
      const byte = bytes[at]!;
      if (byte > SPACE || (byte !== SPACE && byte !== 0x09 && byte !== 0x0a && byte !== 0x0d)) break;
    }
    return at;
  }

  #pastString(open: number): number {
    const bytes = this.#bytes;
    this.#hasEscapes = false;
    for (let at = open + 1, end = this.#end; at < end; at++) {
      const byte = bytes[at]!;
      if (byte === QUOTE) return at + 1;
      if (byte < SPACE) break;
      if (byte !== BACKSLASH) continue;
      this.#hasEscapes = true;
      at++;
    }
    return -1;
  }

  /** It only matches brackets. */
  #pastNested(open: number): number {
    const bytes = this.#bytes;
    for (let at = open, depth = 0; at >= 0 && at < this.#end;) {
      const byte = bytes[at];
      at = byte === QUOTE ? this.#pastString(at) : at + 1;
      if (byte === OPEN_BRACE || byte === OPEN_BRACKET) depth++;
      else if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --depth === 0) return at;
    }
    return -1;
  }

  #pastNumber(start: number): number {
    const bytes = this.#bytes;
    const first = bytes[start] === MINUS ? start + 1 : start;
    let at = bytes[first] === ZERO ? first + 1 : this.#pastDigits(first);
    if (at > 0 && bytes[at] === POINT) at = this.#pastDigits(at + 1);
    if (at < 0 || (bytes[at]! | SPACE) !== LETTER_E) return at;
    return this.#pastDigits(bytes[at + 1] === MINUS || bytes[at + 1] === 0x2b ? at + 2 : at + 1);
  }

  #pastDigits(from: number): number {
    const bytes = this.#bytes;
    let at = from;
    while (at < this.#end && bytes[at]! >= ZERO && bytes[at]! <= NINE) at++;
    return at > from ? at : -1;
  }
}
