// One cell of a sheet, as XML. Whatever a spreadsheet would change is written as text.
import { types } from 'node:util';
import { cellText } from '../json/json.ts';
import { DIGITS_MAX } from './numerals.ts';
import { STYLE } from './workbook-parts.ts';

const DAY_MS = 86_400_000;
const DAY_ZERO = Date.UTC(1899, 11, 30);
/** Spreadsheets disagree on the days before, since Excel takes 1900 for a leap year. */
const FIRST_DATE = Date.UTC(1900, 2);
const END_OF_DATES = Date.UTC(10_000, 0);
const ROUNDED_FROM = 10 ** DIGITS_MAX;
/** From here on a double prints with an exponent, and is a measurement and no id. */
const PRINTED_WITH_EXPONENT_FROM = 1e21;
const SHOWN_WITH_EXPONENT_FROM = 1e11;

/** XML has no way to hold these, so a workbook spells them as `_x0001_`. */
const NOT_XML = String.raw`\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff`;
/** That includes the `_` of text that would read as such a spelling. */
const ESCAPED = new RegExp(String.raw`[&<>\r${NOT_XML}]|_(?=x[\da-fA-F]{4}[_${NOT_XML}])`, 'g');
/** LibreOffice also takes fewer digits, as in `mean_x1_all`. Such text is cut here into runs, which readers join. */
const INSIDE_LOOKALIKE = new RegExp(String.raw`(?<=_)(?=x[\da-f]{1,3}[_${NOT_XML}])`, 'i');
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#13;' };

const escape = (sign: string): string =>
  ENTITIES[sign] ?? `_x${sign.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`;

const textXml = (text: string): string =>
  `<t${/\s/.test(text) ? ' xml:space="preserve"' : ''}>${text.replace(ESCAPED, escape)}</t>`;

/** The text is in the cell itself, because a table of shared strings would grow with the result. */
export function textCell(place: string, text: string, style = STYLE.text): string {
  if (text === '') return '';
  const xml = INSIDE_LOOKALIKE.test(text)
    ? text
        .split(INSIDE_LOOKALIKE)
        .map((run) => `<r>${textXml(run)}</r>`)
        .join('')
    : textXml(text);
  return `<c r="${place}" s="${style}" t="inlineStr"><is>${xml}</is></c>`;
}

const numberCell = (place: string, value: number, style: number): string =>
  `<c r="${place}"${style === STYLE.general ? '' : ` s="${style}"`}><v>${value}</v></c>`;

function staysExact(value: number | bigint): boolean {
  const size = Math.abs(Number(value));
  if (typeof value === 'bigint') return size < ROUNDED_FROM;
  if (!Number.isInteger(size)) return Number.isFinite(size);
  return size < ROUNDED_FROM || size >= PRINTED_WITH_EXPONENT_FROM;
}

/** `place` is such as `B7`. A cell with no value is left out. Dates are in UTC. */
export function cellXml(place: string, cell: unknown): string {
  if (typeof cell === 'string') return textCell(place, cell);
  if (typeof cell === 'boolean') return `<c r="${place}" t="b"><v>${Number(cell)}</v></c>`;
  if ((typeof cell === 'number' || typeof cell === 'bigint') && staysExact(cell)) {
    const value = Number(cell);
    const isLong = Number.isSafeInteger(value) && Math.abs(value) >= SHOWN_WITH_EXPONENT_FROM;
    return numberCell(place, value, isLong ? STYLE.digits : STYLE.general);
  }
  const ms = types.isDate(cell) ? cell.getTime() : NaN;
  if (!(ms >= FIRST_DATE && ms < END_OF_DATES)) return textCell(place, cellText(cell));
  const style = ms % DAY_MS === 0 ? STYLE.day : ms % 1000 === 0 ? STYLE.second : STYLE.millisecond;
  return numberCell(place, (ms - DAY_ZERO) / DAY_MS, style);
}
