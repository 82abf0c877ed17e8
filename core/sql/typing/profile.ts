// Looks at every cell of one column in one chunk. Pure.
// Cells of one form, such as -12.50 and -34.75, have one verdict, so most are never made into strings.
import { isDay, MONTHS } from '../../formats/csv/dates.ts';
import { addSighting, widest } from '../../formats/typed/findings.ts';
import { fitsShape, mergeShapes, shapeOf, type Shape } from '../../formats/typed/shapes.ts';
import type { ColumnFindings } from '../../formats/typed/table.ts';
import { examine, ORIGIN, TEXT, type Origin, type Verdict } from './examine.ts';

const [PLUS, COMMA, MINUS, POINT, ZERO, NINE, COLON] = [0x2b, 0x2c, 0x2d, 0x2e, 0x30, 0x39, 0x3a];
const [SPACE, LETTER_T, LETTER_Z] = [0x20, 0x54, 0x5a];
const NO_FORM = 0;
/** With at most four marks, the form of a number this long fits in a double. */
const FORM_BYTES_MAX = 30;
const FORM_MARKS_MAX = 4;
/** The later columns of a wide table remember fewer verdicts, which bounds the memory that all take. */
const TALLIES_MAX = { columns: 64, early: 2000, late: 32 };
/** A column with this many cells of text, and more of them than of all else, is text beyond doubt. */
const TEXT_CELLS_ENOUGH = 1000;
const EXAMINED_BYTES_MAX = 1200;
const SHOWN_BYTES_MAX = 80;
const SHOWN_NAME_LENGTH_MAX = 200;

export interface Place {
  file: string;
  line: number;
}

interface Tally {
  verdict: Verdict;
  count: number;
}

export class Profile {
  readonly #place: Place;
  readonly #talliesMax: number;
  readonly #seen: ColumnFindings['seen'] = {};
  /** By form, or by origin and text. Null for a form that proved to be no number's. */
  readonly #tallies = new Map<number | string, Tally | null>();
  #lastForm = NO_FORM;
  #lastTally: Tally | undefined;
  #digits: number[] = [];
  #plainType: string | undefined;
  #shape: Shape | undefined;
  #isText = false;
  #isTidy = true;
  #isWords = true;
  #glanced = 0;
  #cells = 0;
  #textCells = 0;
  /** How many cells were whole numbers, each at least the one before. */
  #rising = 0;
  #least = 0;
  #greatest = -Infinity;

  /** `place` is always that of the current row. */
  constructor(place: Place, column: number) {
    this.#place = place;
    this.#talliesMax = column < TALLIES_MAX.columns ? TALLIES_MAX.early : TALLIES_MAX.late;
  }

  /** How a chunk can hold these cells with no loss. */
  get storedType(): string {
    return this.#plainType ?? 'VARCHAR';
  }

  add(bytes: Buffer, start: number, end: number, origin: Origin): void {
    if (origin === ORIGIN.text && !this.#isText) {
      this.#note(TEXT, bytes, start, end);
      this.#isText = true;
    }
    if (this.#isText) return this.#glance(bytes, start, end);
    this.#cells++;
    const form = 4 * (this.#numberForm(bytes, start, end) || dateForm(bytes, start, end));
    if (form === NO_FORM) return this.#addText(bytes, start, end, origin);
    if (form + origin === this.#lastForm) {
      this.#lastTally!.count++;
      return;
    }
    let tally = this.#tallies.get(form + origin);
    if (tally === undefined) {
      const verdict = examine(bytes.toString('latin1', start, end), origin);
      // 31.01.2026 and 99.99.2026 have one form.
      tally =
        verdict.digits || verdict.traits.includes('scientific') || form < 0 ? { verdict, count: 0 } : null;
      if (tally) this.#note(verdict, bytes, start, end);
      this.#keep(form + origin, tally);
    }
    if (tally === null) return this.#addText(bytes, start, end, origin);
    tally.count++;
    this.#lastForm = form + origin;
    this.#lastTally = tally;
  }

  addNested(value: unknown, bytes: Buffer, start: number, end: number): void {
    this.#cells++;
    if (!this.#shape) this.#note({ traits: ['nested'] }, bytes, start, end);
    this.#seen.nested!.count++;
    if (!this.#shape || !fitsShape(this.#shape, value))
      this.#shape = mergeShapes(this.#shape ?? 'null', shapeOf(value));
  }

  finish(rows: number): Pick<ColumnFindings, 'seen' | 'digits' | 'shape' | 'ranges'> {
    this.#countTallies();
    if (this.#isText) this.#seen.text!.count += this.#glanced;
    if (!this.#isTidy) this.#seen.untidy = { count: 1, first: [] };
    if (!this.#isWords) this.#seen.unread = { count: 1, first: [] };
    return {
      seen: this.#seen,
      digits: this.#digits,
      ...(this.#shape && { shape: this.#shape }),
      ...(rows > 0 && this.#rising === rows && { ranges: [[this.#least, this.#greatest]] }),
    };
  }

  /** Stands for the sign, the leading and trailing zeros, and each run of digits and the mark after it. */
  #numberForm(bytes: Buffer, start: number, end: number): number {
    if (end - start > FORM_BYTES_MAX) return NO_FORM;
    const first = bytes[start] === MINUS ? start + 1 : start;
    let form = 1 + first - start;
    let value = 0;
    let runStart = first;
    let marks = 0;
    let zeros = 0;
    let fraction = 0;
    for (let at = first; at < end; at++) {
      const byte = bytes[at]!;
      if (byte >= ZERO && byte <= NINE) {
        value = value * 10 + (byte - ZERO);
        if (value === 0) zeros++;
        fraction |= byte - ZERO;
      } else if ((byte === POINT || byte === COMMA) && marks++ < FORM_MARKS_MAX) {
        form = form * 64 + (at - runStart) * 2 + (byte === COMMA ? 1 : 0);
        runStart = at + 1;
        fraction = 0;
      } else return NO_FORM;
    }
    // Only its digits tell whether such a number fits in 64 bits.
    if (runStart >= end || (end - first >= 19 && bytes[first + zeros] === NINE)) return NO_FORM;
    if (marks === 0 && value <= Number.MAX_SAFE_INTEGER) this.#follow(first > start ? -value : value);
    const isSimple = marks === 0 ? value <= 1 : fraction === 0;
    return ((form * 32 + (end - runStart)) * 32 + zeros) * 2 + (isSimple ? 1 : 0);
  }

  #follow(value: number): void {
    if (value < this.#greatest) return;
    if (this.#rising++ === 0) this.#least = value;
    this.#greatest = value;
  }

  #addText(bytes: Buffer, start: number, end: number, origin: Origin): void {
    const cell = bytes.toString('utf8', start, Math.min(end, start + EXAMINED_BYTES_MAX));
    const isLong = end - start > EXAMINED_BYTES_MAX;
    const key = `${origin}${isLong ? '+' : ' '}${cell}`;
    let tally = this.#tallies.get(key);
    if (!tally) {
      tally = { verdict: isLong ? TEXT : examine(cell, origin), count: 0 };
      this.#note(tally.verdict, bytes, start, end);
      this.#keep(key, tally);
      this.#isTidy &&= !isLong && isTidy(cell);
    }
    tally.count++;
    if (tally.verdict !== TEXT) return;
    this.#isText = ++this.#textCells >= TEXT_CELLS_ENOUGH && 2 * this.#textCells > this.#cells;
  }

  /** Once a column is text, all that is left to learn is whether the built-ins may compare its cells as they are. */
  #glance(bytes: Buffer, start: number, end: number): void {
    this.#glanced++;
    if (!this.#isTidy && !this.#isWords) return;
    let all = 0;
    for (let at = start; at < end; at++) all |= bytes[at]!;
    if (all >= 0x80) {
      const cell = bytes.toString('utf8', start, end);
      this.#isTidy &&= isTidy(cell);
      this.#isWords &&= !/[\d０-９]|inf/i.test(cell) || examine(cell, ORIGIN.written) === TEXT;
      return;
    }
    if (start === end || bytes[start]! <= SPACE || bytes[end - 1]! <= SPACE) this.#isTidy = false;
    if (!this.#isWords || start === end) return;
    const letter = bytes[start]! | SPACE;
    const opening = (letter << 16) | ((bytes[start + 1]! | SPACE) << 8) | bytes[start + 2]! | SPACE;
    if (letter < 0x61 || letter > 0x7a) this.#isWords = false;
    else if (OPENINGS.has(opening)) {
      const cell = bytes.toString('latin1', start, end);
      this.#isWords = !/\d|^inf/i.test(cell) || examine(cell, ORIGIN.written) === TEXT;
    }
  }

  /** Takes in all of a verdict but how many cells have it. */
  #note({ traits, digits, plainType = 'VARCHAR' }: Verdict, bytes: Buffer, start: number, end: number): void {
    this.#plainType = (this.#plainType ?? plainType) === plainType ? plainType : 'VARCHAR';
    if (digits) this.#digits = widest(this.#digits, digits);
    for (const trait of traits) {
      if (trait !== 'text' && this.#seen[trait]) continue;
      const { file, line } = this.#place;
      const cell = bytes.toString('utf8', start, Math.min(end, start + SHOWN_BYTES_MAX));
      const name = file.slice(-SHOWN_NAME_LENGTH_MAX).toWellFormed();
      addSighting(this.#seen, trait, { count: 0, first: UNNAMED.has(trait) ? [] : [[name, line, cell]] });
    }
  }

  #keep(key: number | string, tally: Tally | null): void {
    if (this.#tallies.size >= this.#talliesMax) this.#countTallies();
    this.#tallies.set(key, tally);
  }

  #countTallies(): void {
    for (const tally of this.#tallies.values()) {
      for (const trait of tally?.verdict.traits ?? [])
        if (this.#seen[trait]) this.#seen[trait].count += tally!.count;
    }
    this.#tallies.clear();
    this.#lastForm = NO_FORM;
  }
}

const isTidy = (cell: string): boolean => cell !== '' && cell === cell.trim().normalize();

/** The only letters that a number or a date can start with. */
const OPENINGS = new Set(
  [...MONTHS, 'mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun', 'inf'].map((word) =>
    Buffer.from(word).readUIntBE(0, 3),
  ),
);

/** No message names a cell for having these. */
const UNNAMED = new Set(['missing', 'literal', 'marks', 'free', 'beyond64Bits']);

/** NaN unless both bytes are digits. */
function twoDigits(bytes: Buffer, at: number): number {
  const tens = bytes[at]! - ZERO;
  const ones = bytes[at + 1]! - ZERO;
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? tens * 10 + ones : NaN;
}

/** For a valid date of ISO 8601, with or without a time, a fraction and a zone. It is negative, unlike a number's. */
function dateForm(bytes: Buffer, start: number, end: number): number {
  const length = end - start;
  if (length < 10 || length > 40 || bytes[start + 4] !== MINUS || bytes[start + 7] !== MINUS) return NO_FORM;
  const year = twoDigits(bytes, start) * 100 + twoDigits(bytes, start + 2);
  const month = twoDigits(bytes, start + 5);
  const day = twoDigits(bytes, start + 8);
  if (Number.isNaN(year + month + day) || !isDay(year, month, day)) return NO_FORM;
  if (length === 10) return -1;
  const between = bytes[start + 10];
  if (length < 19 || (between !== SPACE && between !== LETTER_T)) return NO_FORM;
  if (!isClock(bytes, start + 11) || bytes[start + 16] !== COLON || !(twoDigits(bytes, start + 17) < 60))
    return NO_FORM;
  let at = start + 19;
  if (at + 1 < end && bytes[at] === POINT) {
    for (at++; at < end && bytes[at]! >= ZERO && bytes[at]! <= NINE;) at++;
    if (at === start + 20) return NO_FORM;
  }
  const hasOffset = end - at === 6 && (bytes[at] === PLUS || bytes[at] === MINUS) && isClock(bytes, at + 1);
  if (at < end && !hasOffset && !(end - at === 1 && bytes[at] === LETTER_Z)) return NO_FORM;
  return -((length * 8 + (end - at)) * 2 + (between === SPACE ? 1 : 0));
}

const isClock = (bytes: Buffer, at: number): boolean =>
  twoDigits(bytes, at) < 24 && bytes[at + 2] === COLON && twoDigits(bytes, at + 3) < 60;
