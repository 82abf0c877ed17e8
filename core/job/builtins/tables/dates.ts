// Dates as people write them, so that they sort and compare as dates and not as text.
import type { Params } from 'labreduce';
import { DATES } from './declarations.ts';
import { choice } from './params.ts';
import { Refusal } from './refusal.ts';

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const TIME =
  /(?:,? +|T)(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m\b)? ?(?:(?:Z|UTC|GMT)?([+-])(\d\d?):?(\d\d)?(?: ?[([].*[)\]])?|([a-z]{1,5}|[a-z]+(?:\/[\w-]+)+))?$/i;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
/** In hours. Names with several meanings, such as CST, IST and BST, are not here. */
const ZONES = new Map(
  Object.entries({
    Z: 0,
    UTC: 0,
    GMT: 0,
    WET: 0,
    WEST: 1,
    CET: 1,
    CEST: 2,
    EET: 2,
    EEST: 3,
    MSK: 3,
    HKT: 8,
    SGT: 8,
    JST: 9,
    KST: 9,
    AEST: 10,
    AEDT: 11,
    NZST: 12,
    NZDT: 13,
    EDT: -4,
    EST: -5,
    CDT: -5,
    MDT: -6,
    MST: -7,
    PDT: -7,
    PST: -8,
  }),
);
const FORMS = [
  /^(?<year>\d{4})[-/.年](?<month>\d\d?)[-/.月](?<day>\d\d?)日?$/,
  /^(?<day>\d\d?)\.(?<month>\d\d?)\.(?<year>\d{4})$/,
  /^(?<day>\d\d?)[ -](?<month>[a-z]{3})[a-z]*\.?[ -](?<year>\d{4}|\d\d)$/i,
  /^(?<month>[a-z]{3})[a-z]*\.? (?<day>\d\d?),? (?<year>\d{4})$/i,
];
const EITHER_WAY = /^(\d\d?)(?:\/(\d\d?)\/(\d{4}|\d\d)|-(\d\d?)-(\d{4}))$/;

/** Makes the function that reads a date as milliseconds since 1970, or gives undefined for other text. */
export function dateReader(params: Params): (text: string) => number | undefined {
  const order = choice(params, 'dates', DATES);
  return (cell) => {
    if (cell.length > 100 || !/\d/.test(cell)) return undefined;
    const text = cell.trim().replace(WEEKDAY, '');
    const time = TIME.exec(text);
    const parts = dateParts(text.slice(0, time?.index), order);
    if (!parts) return undefined;
    const month = Number(parts.month) || MONTHS.indexOf(parts.month!.toLowerCase()) + 1;
    const century = parts.year!.length > 2 ? 0 : Number(parts.year) < 70 ? 2000 : 1900;
    const date = new Date(0);
    date.setUTCFullYear(century + Number(parts.year), month - 1, Number(parts.day));
    // A day or a month that does not exist rolls over.
    if (date.getUTCMonth() === month - 1) return date.getTime() + (time ? timeOfDay(time) : 0);
    if (order === 'auto' || !EITHER_WAY.test(text.slice(0, time?.index))) return undefined;
    throw new Refusal(
      'date-not-in-order',
      `"${text}" is no date in the order ${order}. Check --param dates.`,
      { param: 'dates', cell: text, order },
    );
  };
}

function dateParts(
  text: string,
  order: 'auto' | 'dmy' | 'mdy',
): Record<string, string | undefined> | undefined {
  for (const form of FORMS) {
    const parts = form.exec(text)?.groups;
    if (parts) return parts;
  }
  const [, first, second, year] = EITHER_WAY.exec(text)?.filter(Boolean) ?? [];
  if (year === undefined) return undefined;
  const [a, b] = [Number(first), Number(second)];
  if (order === 'auto' && a <= 12 && b <= 12 && a !== b) {
    throw new Refusal(
      'date-ambiguous',
      `"${text}" could have its day or its month first. Add --param dates=dmy or --param dates=mdy.`,
      { param: 'dates', cell: text },
    );
  }
  const dayFirst = order === 'auto' ? a > 12 : order === 'dmy';
  return dayFirst ? { day: first, month: second, year } : { day: second, month: first, year };
}

function timeOfDay(time: RegExpExecArray): number {
  const [, hour, minute, second, half, sign, zoneHours, zoneMinutes, name = 'Z'] = time;
  const named = ZONES.get(name.toUpperCase());
  if (named === undefined) {
    const message = `The time zone in "${time.input}" is unknown, or has several meanings. Write it as an offset, such as +08:00.`;
    throw new Refusal('date-zone-unknown', message, { cell: time.input });
  }
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : Number(hour);
  const zone =
    (sign === '-' ? -1 : 1) * (Number(zoneHours ?? 0) * 60 + Number(zoneMinutes ?? 0)) + 60 * named;
  return ((hours * 60 + Number(minute) - zone) * 60 + Number(second ?? 0)) * 1000;
}
