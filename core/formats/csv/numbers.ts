// Numbers as people write them: 1,234.5  1.234,5  1 234,5  (20)  20-  −20  $20  12%  １２
// core/sql/written.ts reads them in SQL with the same patterns.

/** `?` means that the mark is unknown. */
export type DecimalMark = '.' | ',' | '?';

export const MISSING = /^(?:|-|n\/?a|nan|null|none)$/i;
const INFINITY = /^inf(?:inity)?$/i;
export const AFFIXES =
  /^([+-]?) ?\p{Sc}? ?([+-]?)([\d.,' ]*\d[.,]?|inf(?:inity)?)(?:e([+-]?\d+))? ?(?:\p{Sc}|(%))?(-?)$/iu;
/** Thousands come in threes, or in twos before the last three as in India. */
export const SHAPES = {
  '.': /^(\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?$/,
  ',': /^(\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d*))?$/,
};
export const NUMBER_CHARS_MAX = 400;

interface Parts {
  negative: boolean;
  digits: string;
  exponent: number;
  /** It is written with an exponent, as a double is. */
  scientific: boolean;
}

export function takeApart(cell: string): Parts | undefined {
  if (cell.length > NUMBER_CHARS_MAX) return undefined;
  // Compatibility forms cover full-width digits and every kind of space, but would turn 10² into 102.
  const text = cell
    .replace(/[\s\uff01-\uff5e\uffe0-\uffe6]/g, (wide) => wide.normalize('NFKC'))
    .replace(/[−–]/g, '-')
    .replaceAll('’', "'")
    .trim();
  const bracketed = text.startsWith('(') && text.endsWith(')');
  const match = AFFIXES.exec(bracketed ? text.slice(1, -1) : text);
  if (!match) return undefined;
  const [, before, between, digits, exponent, percent, after] = match;
  const signs = `${bracketed ? '-' : ''}${before}${between}${after}`;
  if (signs.length > 1) return undefined;
  return {
    negative: signs === '-',
    digits: digits!,
    exponent: Number(exponent ?? 0) - (percent ? 2 : 0),
    scientific: exponent !== undefined,
  };
}

/** The decimal mark that a cell proves its writer to use, if it proves one. */
export function provenMark(cell: string): DecimalMark {
  const digits = takeApart(cell)?.digits ?? '';
  const withPoint = SHAPES['.'].test(digits);
  if (withPoint === SHAPES[','].test(digits)) return '?';
  return withPoint ? '.' : ',';
}

/** Full-width signs count as the plain ones. */
export const currencyOf = (cell: string): string | undefined => /\p{Sc}/u.exec(cell)?.[0].normalize('NFKC');

export function isMissing(cell: string): boolean {
  return MISSING.test(cell.trim());
}

/** A bigint for a whole number that a double would round. Undefined for text that is no number. */
export function readNumber(cell: string, mark: DecimalMark): number | bigint | 'ambiguous' | undefined {
  const parts = takeApart(cell);
  if (!parts) return undefined;
  const { negative, digits, exponent } = parts;
  if (INFINITY.test(digits)) return negative ? -Infinity : Infinity;
  const withPoint = SHAPES['.'].exec(digits);
  const withComma = SHAPES[','].exec(digits);
  if (withPoint && withComma && mark === '?' && /[.,]/.test(digits)) return 'ambiguous';
  const match = mark === ',' ? (withComma ?? withPoint) : (withPoint ?? withComma);
  if (!match) return undefined;
  const whole = `${negative ? '-' : ''}0${match[1]!.replace(/\D/g, '')}`;
  const value = Number(`${whole}.${match[2] ?? ''}e${exponent}`);
  if (Number.isNaN(value)) return undefined;
  return match[2] === undefined && exponent === 0 && !Number.isSafeInteger(value) ? BigInt(whole) : value;
}

/** Reads `-123` or `-123.45` in place, exactly as `Number` would. NaN for anything else. */
export function readPlainNumber(text: string, start: number, end: number, pointIsDecimal: boolean): number {
  const negative = text.charCodeAt(start) === 0x2d;
  const first = negative ? start + 1 : start;
  // Up to 15 digits, both the integer and the power of ten are exact, so the division rounds correctly.
  if (end <= first || end - first > 15) return NaN;
  let value = 0;
  let scale = 0;
  for (let at = first; at < end; at++) {
    const digit = text.charCodeAt(at) - 0x30;
    if (digit >= 0 && digit <= 9) {
      value = value * 10 + digit;
      scale *= 10;
    } else if (digit === -2 && scale === 0 && pointIsDecimal && at > first) scale = 1;
    else return NaN;
  }
  if (scale > 1) value /= scale;
  return negative ? -value : value;
}
