// A workbook stores dates, times, durations and codes as numbers. Only a cell's format tells which it shows. Pure.
import { format, getFormatFromId, tokenize, type Token } from 'numfmt';

/** Turns a number as it is stored into the cell's text. */
export type NumberWriter = (stored: string) => string;

type Kind = 'date' | 'time' | 'moment' | 'duration';

const DAY_MS = 86_400_000;
const DAY_0_OF_1900 = Date.UTC(1899, 11, 30);
const DAY_0_OF_1904 = Date.UTC(1904, 0, 1);
/** Spreadsheets count this day, 29 February 1900, which never was. */
const FALSE_LEAP_DAY = 60;
/** In the year 9999 at the latest. */
const DAYS_MAX = 2_958_465;
/** A time of day with more days than this behind it is a timestamp, and not a sum of times that passed midnight. */
const TIME_DAYS_MAX = 366;

/** `ownPattern` is missing for a built-in format. */
export function numberWriter(id: number, ownPattern: string | undefined, from1904: boolean): NumberWriter {
  const pattern = ownPattern ?? builtInPattern(id);
  const tokens = tokensOf(pattern);
  const kind = kindOf(tokens);
  if (!kind) return isCode(pattern, tokens) ? (stored) => codeText(stored, pattern) : numberText;
  // Some programs store too few digits of a day for its milliseconds to be right.
  const stepMs = /s\]?[.,]000/i.test(pattern) ? 1 : 10;
  return (stored) => {
    const days = Number(stored);
    if (!(Math.abs(days) < DAYS_MAX + 1)) return numberText(stored);
    return timeText(Math.round((days * DAY_MS) / stepMs) * stepMs, kind, from1904);
  };
}

/** Excel shows 15 digits and stores 17, so that 0.3 can be 0.30000000000000004. Whole numbers keep all theirs. */
export function numberText(stored: string): string {
  if (/^-?\d+$/.test(stored)) return stored;
  const number = Number(stored);
  if (Number.isNaN(number)) return stored;
  return String(stored.length > 15 ? Number(number.toPrecision(15)) : number);
}

/** For the few programs that store a date or a time as ISO 8601 text. */
export function isoText(stored: string): string {
  const local = /^\d{4}-\d\d-\d\dT[\d:.]+$/.test(stored);
  const ms = /^\d{4}-/.test(stored) ? Date.parse(local ? `${stored}Z` : stored) : NaN;
  if (Number.isNaN(ms)) return stored.replace(/^T/, '');
  return momentText(ms).replace(/^1899-12-3[01]T/, '');
}

function builtInPattern(id: number): string {
  // Chinese, Japanese, Korean and Thai dates and times, whose patterns depend on the reader's language.
  if (id === 79) return '[h]:mm:ss';
  if ([32, 33, 75, 76, 78, 80].includes(id)) return 'h:mm:ss';
  if ((id >= 27 && id <= 36) || (id >= 50 && id <= 58) || (id >= 71 && id <= 81)) return 'yyyy-mm-dd h:mm';
  return (id < 50 && getFormatFromId(id)) || 'General';
}

function tokensOf(pattern: string): Token[] {
  try {
    return tokenize(pattern);
  } catch {
    // A spreadsheet shows the plain number for a pattern that it cannot follow.
    return [];
  }
}

function kindOf(tokens: Token[]): Kind | undefined {
  // Letters beside digits, as in `0 days`, are a unit that lacks its quotes. Zeros after a point are part of a second.
  const isDigit = ({ type }: Token, index: number): boolean =>
    ['HASH', 'QMARK', 'GENERAL'].includes(type) ||
    (type === 'ZERO' && !/^[.,0]/.test(tokens[index - 1]?.raw ?? ''));
  const end = tokens.findIndex(({ type }) => type === 'BREAK');
  if (tokens.slice(0, end < 0 ? undefined : end).some(isDigit)) return undefined;
  if (tokens.some(({ type }) => type === 'DURATION')) return 'duration';
  const letters = tokens.flatMap(({ type, raw }) => (type === 'DATETIME' ? [raw.toLowerCase()] : [])).join();
  // Some programs write a word for a pattern, such as Standard or BOOLEAN.
  const isWord = tokens.some(({ type, raw }) => type === 'CHAR' && /[a-su-y]/i.test(raw));
  if (isWord || !/[ymdhs]|aaa/.test(letters)) return undefined;
  if (!/[hs]/.test(letters)) return 'date';
  return /[^hms,]|mmm/.test(letters) ? 'moment' : 'time';
}

/** Whether it pads a whole number with zeros, as for a postcode. Units, decimals and thousands mark an amount. */
function isCode(pattern: string, tokens: Token[]): boolean {
  if (tokens.length === 0 || tokens.some(({ type }) => type === 'GROUP' || type === 'POINT')) return false;
  return /0[ -]*1$/.test(format(pattern, 1, { throws: false }).trim());
}

function codeText(stored: string, pattern: string): string {
  const text = numberText(stored);
  return /^\d{1,15}$/.test(text)
    ? format(pattern, Number(text), { throws: false, nbsp: false }).trim()
    : text;
}

function timeText(ms: number, kind: Kind, from1904: boolean): string {
  const day = Math.floor(ms / DAY_MS);
  if (kind === 'duration' || (kind === 'time' && ms < 0)) return clockText(ms);
  if (kind === 'time' && day <= TIME_DAYS_MAX) return clockText(ms % DAY_MS);
  if (from1904) return momentText(DAY_0_OF_1904 + ms);
  if (day === 0) return ms === 0 && kind === 'date' ? '1900-01-00' : clockText(ms);
  if (day === FALSE_LEAP_DAY) return momentText(DAY_0_OF_1900 + ms).replace('02-28', '02-29');
  return momentText(DAY_0_OF_1900 + ms + (day > 0 && day < FALSE_LEAP_DAY ? DAY_MS : 0));
}

function momentText(ms: number): string {
  return new Date(ms).toISOString().replace(/(?:T00:00:00)?\.000Z$|Z$/, '');
}

/** The hours may pass 24. */
function clockText(ms: number): string {
  const hours = String(Math.floor(Math.abs(ms) / 3_600_000)).padStart(2, '0');
  const rest = new Date(Math.abs(ms))
    .toISOString()
    .slice(-11)
    .replace(/(?:\.000)?Z$/, '');
  return `${ms < 0 ? '-' : ''}${hours}${rest}`;
}
