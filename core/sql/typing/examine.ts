// What one cell is. Pure.
import { examineClock, examineDate } from '../../formats/csv/dates.ts';
import { currencyOf, isMissing, SHAPES, takeApart } from '../../formats/csv/numbers.ts';
import type { Trait } from '../../formats/typed/findings.ts';

/** Where a cell comes from, which says what it can be. They are numbers so that they can index arrays. */
export const ORIGIN = {
  /** A table's cell, which may be anything. */
  written: 0,
  /** A string of JSON or of a job. It may be a date, for which JSON has no type. */
  quoted: 1,
  /** A number or a boolean of JSON or of a job. */
  literal: 2,
  double: 3,
  /** Text, whatever it looks like. */
  text: 4,
  nested: 5,
} as const;
export type Origin = (typeof ORIGIN)[keyof typeof ORIGIN];

export interface Verdict {
  traits: Trait[];
  /** As in `ColumnFindings`. */
  digits?: number[];
  /** The type that would print it just as it is written. */
  plainType?: string;
}

const BIGINT_MAX = '9223372036854775807';
/** Up to this many digits, DuckDB turns a DECIMAL into the nearest DOUBLE. */
const PLAIN_DIGITS_MAX = 15;
const CASTABLE_NUMBER = /^-?\d+(?:\.\d+)?(?:e[+-]?\d+)?$/i;
const CASTABLE_DATE =
  /^\d{4}-\d\d-\d\d(?:[ T](?:[01]\d|2[0-3]):\d\d:[0-5]\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)?$/;
const PHONE_NUMBER = /^\+[\d ]{10,}$/;

export const TEXT: Verdict = { traits: ['text'] };

export function examine(cell: string, origin: Origin): Verdict {
  if (isMissing(cell)) return { traits: ['missing'] };
  const word = cell.trim().toLowerCase();
  if (/^(?:true|false|yes|no)$/.test(word)) {
    const isBoolean = word.length > 3 && origin !== ORIGIN.quoted;
    const traits: Trait[] = [isBoolean ? 'boolean' : 'answer'];
    if (cell.length !== word.length) traits.push('free');
    return { traits, plainType: isBoolean && cell === word ? 'BOOLEAN' : undefined };
  }
  if (!/[\d０-９]|inf/.test(word)) return TEXT;
  return examineNumber(cell, origin) ?? examineMoment(cell) ?? TEXT;
}

function examineNumber(cell: string, origin: Origin): Verdict | undefined {
  const parts = takeApart(cell);
  if (!parts) return undefined;
  const { digits, exponent, scientific } = parts;
  const isLiteral = origin === ORIGIN.literal || origin === ORIGIN.double;
  const isCode = /^0\d/.test(digits) || PHONE_NUMBER.test(cell);
  const traits: Trait[] = [origin === ORIGIN.quoted ? 'quotedNumber' : isCode ? 'code' : 'number'];
  if (isLiteral) traits.push('literal');
  if (cell !== '0' && cell !== '1') traits.push('notBit');
  const currency = currencyOf(cell);
  if (currency) traits.push(`currency ${currency}`);
  // An integer with no style prints as it was written, which these would not.
  if (cell === '-0' || isCode) traits.push('marks');
  if (!CASTABLE_NUMBER.test(cell)) traits.push(/^-?\d(?:[\d.,]*\d)?$/.test(cell) ? 'marks' : 'free');
  if (/^i/i.test(digits)) return { traits: [...traits, 'scientific'] };

  const withPoint = SHAPES['.'].exec(digits);
  const withComma = isLiteral ? null : SHAPES[','].exec(digits);
  if (!withPoint && !withComma) return undefined;
  if (!withPoint || !withComma) traits.push(withPoint ? 'point' : 'comma');
  else if (/[.,]/.test(digits)) traits.push('eitherMark');
  if (scientific || origin === ORIGIN.double) return { traits: [...traits, 'scientific'] };

  const [point, comma] = [withPoint ?? withComma!, withComma ?? withPoint!].map((match) => ({
    whole: match[1]!.replace(/\D/g, '').replace(/^0+/, ''),
    scale: (match[2]?.length ?? 0) - exponent,
  }));
  const significant = digits.replace(/\D/g, '').replace(/^0+/, '').length;
  const { whole, scale } = point!;
  const isHuge = [whole, comma!.whole].some(
    (one) => one.length > BIGINT_MAX.length || (one.length === BIGINT_MAX.length && one > BIGINT_MAX),
  );
  if (isHuge) traits.push('beyond64Bits');
  if (scale > 0 && comma!.scale > 0 && (exponent < 0 || /[.,]\d*[1-9]\d*$/.test(digits)))
    traits.push('fraction');
  const isPlain =
    /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/.test(cell) && !isHuge && !(parts.negative && significant === 0);
  const decimalType = whole.length + scale <= PLAIN_DIGITS_MAX ? `DECIMAL(18,${scale})` : undefined;
  return {
    traits,
    digits: [whole.length, scale, comma!.whole.length, comma!.scale, significant],
    plainType: isPlain ? (scale === 0 ? 'BIGINT' : decimalType) : undefined,
  };
}

function examineMoment(cell: string): Verdict | undefined {
  const clock = examineClock(cell);
  if (clock) {
    const isCastable = /^\d{2,4}:\d\d:\d\d$/.test(cell);
    return { traits: isCastable ? [clock] : [clock, 'free'] };
  }
  const date = examineDate(cell);
  if (!date) return undefined;
  const traits: Trait[] = date.order ? [date.kind, date.order] : [date.kind];
  if (!CASTABLE_DATE.test(cell)) return { traits: [...traits, 'free'] };
  if (date.kind === 'date') return { traits, plainType: 'DATE' };
  return { traits, plainType: /^.{10} .{8}$/.test(cell) ? 'TIMESTAMP' : undefined };
}
