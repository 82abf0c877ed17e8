// What a filter's `value` is: a plain number, a date, or else text.
import {
  CENTURY_TURN,
  EITHER_WAY,
  examineDate,
  FORMS,
  MONTHS,
  TIME,
  WEEKDAY,
  ZONES,
} from '../../formats/csv/dates.ts';
import { UserError } from '../../errors.ts';

export interface Target {
  kind: 'number' | 'date' | 'text';
  /** A date is as DuckDB writes it, in UTC. */
  value: string;
}

const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i;

/** Why text that has the form of a date cannot be read as one. */
export function dateFault(cell: string, dates: 'dmy' | 'mdy' | undefined): UserError | undefined {
  const { kind, order } = examineDate(cell) ?? {};
  if (kind === 'unknownZone') {
    const message = `The time zone in "${cell}" is unknown, or has several meanings. Write it as an offset, such as +08:00.`;
    return new UserError('date-zone-unknown', message, { cell });
  }
  const detail = { param: 'dates', field: 'params.dates', cell };
  if (order === 'either' && !dates) {
    const message = `"${cell}" could have its day or its month first. Add --param dates=dmy or --param dates=mdy.`;
    return new UserError('date-ambiguous', message, detail);
  }
  if (!dates || !order || order === 'either' || order === dates) return undefined;
  const message = `"${cell}" is no date in the order ${dates}. Check --param dates.`;
  return new UserError('date-not-in-order', message, { ...detail, order: dates });
}

export function targetOf(value: string, dates: 'dmy' | 'mdy' | undefined): Target {
  if (NUMBER.test(value)) return { kind: 'number', value };
  const date = examineDate(value);
  if (!date) return { kind: 'text', value };
  const fault = dateFault(value, dates);
  if (fault) throw fault;
  const text = value.replace(WEEKDAY, '');
  const time = TIME.exec(text);
  const midnight = midnightOf(text.slice(0, time?.index), (dates ?? date.order) === 'dmy');
  const [day, clock] = new Date(midnight + (time ? secondsOf(time) * 1000 : 0)).toISOString().split(/[T.]/);
  const fraction = /\.\d+/.exec(time?.[3] ?? '')?.[0] ?? '';
  return { kind: 'date', value: time ? `${day} ${clock}${fraction}` : day! };
}

function midnightOf(text: string, isDayFirst: boolean): number {
  const eitherWay = EITHER_WAY.map((form): [RegExp, number[]] => [form, isDayFirst ? [3, 2, 1] : [3, 1, 2]]);
  const [form, groups] = [...FORMS, ...eitherWay].find(([each]) => each.test(text))!;
  const [year, month, day] = groups.map((group) => form.exec(text)![group]) as [string, string, string];
  const century = year.length > 2 ? 0 : Number(year) < CENTURY_TURN ? 2000 : 1900;
  const monthIndex = Number(month) ? Number(month) - 1 : MONTHS.indexOf(month.toLowerCase());
  return new Date(0).setUTCFullYear(century + Number(year), monthIndex, Number(day));
}

/** Whole seconds since midnight in UTC. */
function secondsOf([
  ,
  hour,
  minute,
  second = '0',
  half,
  sign,
  zoneHours,
  zoneMinutes,
  zone = 'Z',
]: RegExpExecArray): number {
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : Number(hour);
  const offset = (sign === '-' ? -1 : 1) * (Number(zoneHours ?? 0) * 60 + Number(zoneMinutes ?? 0));
  return (
    ((hours - ZONES.get(zone.toUpperCase())!) * 60 + Number(minute) - offset) * 60 + Number.parseInt(second)
  );
}
