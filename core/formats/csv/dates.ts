// Dates and times as people write them: 2026-01-31  31.01.2026  Jan 31, 2026 2:30 pm CET  2026年1月31日  36:00:00
// core/sql/written.ts reads them in SQL with the same patterns, so these keep to what RE2 has.

export const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
export const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
/** After a date: hour, minute, second, am or pm, an offset's sign, hours and minutes, or a zone's name. */
export const TIME =
  /(?:,? +|T)([01]?\d|2[0-4]):([0-5]\d)(?::((?:[0-5]\d|60)(?:\.\d+)?))? ?([ap]m\b)? ?(?:(?:Z|UTC|GMT)?([+-])(\d\d?):?(\d\d)?(?: ?[([].*[)\]])?|([a-z]{1,5}|[a-z]+(?:\/[\w-]+)+))?$/i;
/** With no date: a sign, hours, minutes, seconds, and am or pm. */
export const CLOCK = /^(-?)(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?$/i;
/** In hours. Names with several meanings, such as CST, IST and BST, are not here. */
// prettier-ignore
export const ZONES = new Map(Object.entries({
  Z: 0, UTC: 0, GMT: 0, WET: 0, WEST: 1, CET: 1, CEST: 2, EET: 2, EEST: 3, MSK: 3, HKT: 8, SGT: 8, JST: 9, KST: 9,
  AEST: 10, AEDT: 11, NZST: 12, NZDT: 13, EDT: -4, EST: -5, CDT: -5, MDT: -6, MST: -7, PDT: -7, PST: -8,
}));
/** Each with the groups of its year, month and day. */
export const FORMS: [RegExp, number[]][] = [
  [/^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?$/, [1, 2, 3]],
  [/^(\d\d?)\.(\d\d?)\.(\d{4})$/, [3, 2, 1]],
  [/^(\d\d?)[ -]([a-z]{3})[a-z]*\.?[ -](\d{4}|\d\d)$/i, [3, 2, 1]],
  [/^([a-z]{3})[a-z]*\.? (\d\d?),? (\d{4})$/i, [3, 1, 2]],
];
/** The day or the month, the other, and the year. */
export const EITHER_WAY = [/^(\d\d?)\/(\d\d?)\/(\d{4}|\d\d)$/, /^(\d\d?)-(\d\d?)-(\d{4})$/];
/** Two digits from this on are a year of the 1900s. */
export const CENTURY_TURN = 70;
const DATE_CHARS_MAX = 100;

export interface WrittenDate {
  kind: 'date' | 'timestamp' | 'instant' | 'unknownZone';
  /** The order that it proves, or `either` if the order matters and it proves none. */
  order?: 'dmy' | 'mdy' | 'either';
}

export function isDay(year: number, month: number, day: number): boolean {
  if (year < 1 || month < 1 || month > 12 || day < 1) return false;
  if (month !== 2) return day <= 30 + ((month + (month >> 3)) & 1);
  return day <= (year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28);
}

function exists([year, month, day]: string[]): boolean {
  const century = year!.length > 2 ? 0 : Number(year) < CENTURY_TURN ? 2000 : 1900;
  return isDay(
    century + Number(year),
    Number(month) || MONTHS.indexOf(month!.toLowerCase()) + 1,
    Number(day),
  );
}

function examineDay(text: string): Pick<WrittenDate, 'order'> | undefined {
  for (const [form, groups] of FORMS) {
    const match = form.exec(text);
    if (match) return exists(groups.map((group) => match[group]!)) ? {} : undefined;
  }
  const [, first, second, year] = EITHER_WAY[0]!.exec(text) ?? EITHER_WAY[1]!.exec(text) ?? [];
  if (year === undefined) return undefined;
  const [dmy, mdy] = [exists([year, second!, first!]), exists([year, first!, second!])];
  if (dmy && mdy) return Number(first) === Number(second) ? {} : { order: 'either' };
  return dmy || mdy ? { order: dmy ? 'dmy' : 'mdy' } : undefined;
}

/** Undefined for text that is no date. */
export function examineDate(cell: string): WrittenDate | undefined {
  if (cell.length > DATE_CHARS_MAX) return undefined;
  const text = cell.trim().replace(WEEKDAY, '');
  const time = TIME.exec(text);
  const day = examineDay(text.slice(0, time?.index));
  if (!day || !time) return day && { ...day, kind: 'date' };
  const [sign, zone] = [time[5], time[8]];
  if (zone && !ZONES.has(zone.toUpperCase())) return { ...day, kind: 'unknownZone' };
  return { ...day, kind: sign || zone ? 'instant' : 'timestamp' };
}

/** A duration has seconds, since 45:30 could be hours or minutes. */
export function examineClock(cell: string): 'time' | 'duration' | undefined {
  const [, sign, hours, , seconds, half] = CLOCK.exec(cell.trim()) ?? [];
  if (hours === undefined) return undefined;
  if (!sign && Number(hours) < (half ? 13 : 24)) return 'time';
  return seconds && !half ? 'duration' : undefined;
}
