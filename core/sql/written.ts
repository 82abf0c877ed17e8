// SQL that reads one cell of text as people write it, and gives NULL for any other. Pure.
// The patterns are those of core/formats/csv, which decide what a column holds.
import {
  CENTURY_TURN,
  CLOCK,
  EITHER_WAY,
  FORMS,
  MONTHS,
  TIME,
  WEEKDAY,
  ZONES,
} from '../formats/csv/dates.ts';
import { AFFIXES, MISSING, NUMBER_CHARS_MAX, SHAPES } from '../formats/csv/numbers.ts';
import type { Notation } from '../formats/typed/table.ts';
import { literal } from './text.ts';

export const pattern = ({ source, ignoreCase }: RegExp): string =>
  literal(`${ignoreCase ? '(?i)' : ''}${source}`);
const list = (items: string[]): string => `[${items.map(literal).join()}]`;
const groups = (text: string, regExp: RegExp, names: string[]): string =>
  `regexp_extract(${text}, ${pattern(regExp)}, ${list(names)})`;
/**
 * The planner divides a query only if it takes a field of `name` by subscript.
 * SQL has no `let`, and DuckDB would work a repeated expression out again in each branch.
 */
const bind = (name: string, value: string, body: string): string =>
  `list_transform([${value}], lambda ${name}: ${body})[1]`;

const SPACES = String.raw`\s\x0b\p{Z}\x{feff}`;
export const trimmed = (text: string): string =>
  `regexp_replace(${text}, '^[${SPACES}]+|[${SPACES}]+$', '', 'g')`;

const WIDE =
  '０１２３４５６７８９．，＇＋－（）％ｅＥｉｎｆｔｙＩＮＦＴＹ\xa0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000';
const narrowed = (text: string): string =>
  `translate(${trimmed(text)}, ${literal(`−–’${WIDE}`)}, ${literal(`--'${WIDE.normalize('NFKC')}`)})`;

/** Whether the cell is empty, or a word such as NA. */
export const isMissingSql = (text: string): string =>
  `coalesce(regexp_matches(${trimmed(text)}, ${pattern(MISSING)}), true)`;

/** The cell as a number of `type`. One such as 1.200 is NULL unless the notation has a decimal mark. */
export function numberSql(text: string, { decimal }: Notation = {}, type = 'DOUBLE'): string {
  const fits = (mark: '.' | ','): string => `regexp_matches(_n['digits'], ${pattern(SHAPES[mark])})`;
  const readWith = (mark: '.' | ','): string =>
    `when ${fits(mark)} then '0' || translate(_n['digits'], ${literal(mark === '.' ? ".,' " : ",.' ")}, '.') || _e`;
  const unsigned = `case when _n['digits'] ilike 'inf%' then 'inf'
    ${decimal ? '' : `when ${fits('.')} and ${fits(',')} and regexp_matches(_n['digits'], '[.,]') then null`}
    ${readWith(decimal ?? '.')} ${readWith(decimal === ',' ? '.' : ',')} end`;
  const power = `coalesce(try_cast(_n['exponent'] as BIGINT), 0) - 2 * length(_n['percent'])`;
  const exponent = `if(_n['exponent'] || _n['percent'] = '', '', 'e' || (${power}))`;
  const signs = `if(_t like '(%)', '-', '') || _n['sign1'] || _n['sign2'] || _n['sign3']`;
  const sign = `case ${signs} when '' then '' when '+' then '' when '-' then '-' end`;
  const names = ['sign1', 'sign2', 'digits', 'exponent', 'percent', 'sign3'];
  const parts = groups(`if(_t like '(%)', _t[2:-2], _t)`, AFFIXES, names);
  const plain = `case when _n['digits'] <> '' and length(_t) <= ${NUMBER_CHARS_MAX} then ${sign} || ${bind('_e', exponent, unsigned)} end`;
  return `try_cast(${bind('_t', narrowed(text), bind('_n', parts, plain))} as ${type})`;
}

/** `parts` is a struct of text. */
function microseconds(parts: string): string {
  const hour = `try_cast(${parts}['h'] as BIGINT)`;
  const hours = `if(${parts}['half'] = '', ${hour}, ${hour} % 12 + if(${parts}['half'] ilike 'pm', 12, 0))`;
  const seconds = `coalesce(cast(try_cast(left(${parts}['s'], 9) as DECIMAL(18,6)) * 1000000 as BIGINT), 0)`;
  return `((${hours} * 60 + try_cast(${parts}['m'] as BIGINT)) * 60000000 + ${seconds})`;
}

function daySql(text: string, order: Notation['dates']): string {
  const inOrder = (places: number[]): string => `'${places.map((place) => `\\${place}`).join(' ')}'`;
  const forms = [...FORMS, ...EITHER_WAY.map((form): [RegExp, number[]] => [form, [3, 1, 2, 3]])].map(
    ([form, places]) =>
      `when regexp_matches(_d, ${pattern(form)}) then regexp_replace(_d, ${pattern(form)}, ${inOrder(places)})`,
  );
  const year = `if(length(_p[1]) > 2, '', if(_p[1] < '${CENTURY_TURN}', '20', '19')) || nullif(_p[1], '0000')`;
  const date = (month: string, day: string): string =>
    `try_cast(${year} || '-' || ${month} || '-' || ${day} as DATE)`;
  const [mdy, dmy] = [date('_p[2]', '_p[3]'), date('_p[3]', '_p[2]')];
  const eitherWay = order ? { dmy, mdy }[order] : `if(${dmy} <> ${mdy}, null, coalesce(${dmy}, ${mdy}))`;
  const month = `coalesce(cast(list_position(${list(MONTHS)}, lower(_p[2])) as VARCHAR), _p[2])`;
  // A fourth part marks a form that can have either order.
  const body = `if(len(_p) = 4, ${eitherWay}, ${date(month, '_p[3]')})`;
  return bind('_d', text, bind('_p', `string_split(case ${forms.join(' ')} end, ' ')`, body));
}

/** The cell as a TIMESTAMP in UTC. A date is its midnight. One such as 1/2/2026 is NULL unless the notation has an order. */
export function instantSql(text: string, { dates }: Notation = {}): string {
  const time = groups('_t', TIME, ['h', 'm', 's', 'half', 'sign', 'zh', 'zm', 'name']);
  const named = `[0,${[...ZONES.values()].join()}][list_position(${list(['', ...ZONES.keys()])}, upper(_c['name']))]`;
  const offset = `if(_c['sign'] = '-', -1, 1) * (coalesce(try_cast(_c['zh'] as BIGINT), 0) * 60 + coalesce(try_cast(_c['zm'] as BIGINT), 0))`;
  const since = `if(_c['h'] = '', 0, ${microseconds('_c')} - (${offset} + 60 * ${named}) * 60000000)`;
  const day = daySql(`regexp_replace(_t, ${pattern(TIME)}, '')`, dates);
  const cell = `regexp_replace(${trimmed(text)}, ${pattern(WEEKDAY)}, '')`;
  return bind('_t', cell, `${day} + ${bind('_c', time, `to_microseconds(${since})`)}`);
}

/** The cell as an INTERVAL. A time of day is the time since midnight. */
export function durationSql(text: string): string {
  const clock = groups(trimmed(text), CLOCK, ['sign', 'h', 'm', 's', 'half']);
  return bind('_c', clock, `to_microseconds(if(_c['sign'] = '-', -1, 1) * ${microseconds('_c')})`);
}

export const booleanSql = (text: string): string => `try_cast(${trimmed(text)} as BOOLEAN)`;

/** As `numberSql`, and several times faster for the usual ways of writing an amount. */
export function quickNumberSql(text: string, notation: Notation = {}, type: string): string {
  const [mark, thousands] = notation.decimal === ',' ? [',', '.'] : ['.', ','];
  const digits = notation.decimal
    ? String.raw`(?:\d+|[1-9]\d?\d?(?:[${thousands} ]\d{3})+)(?:[${mark}]\d+)?`
    : String.raw`\d+`;
  const bare = `replace(regexp_replace(${text}, '[^-0-9${mark}]+', '', 'g'), ',', '.')`;
  return `case when regexp_full_match(${text}, '-?[$€£¥]?${digits}(?: ?€)?') then try_cast(${bare} as ${type})
    when regexp_full_match(${text}, '-?${digits} ?%') then try_cast(${bare} || 'e-2' as ${type})
    else ${numberSql(text, notation, type)} end`;
}

/** As `instantSql`, and several times faster for a date in digits with a plain time. */
export function quickInstantSql(text: string, notation: Notation = {}): string {
  const days: [RegExp, string][] = [
    [/\d\d?\.\d\d?\.[12]\d{3}/, '%d.%m.%Y'],
    [/[12]\d{3}\/\d\d?\/\d\d?/, '%Y/%m/%d'],
  ];
  if (notation.dates)
    days.unshift([/\d\d?\/\d\d?\/[12]\d{3}/, { dmy: '%d/%m/%Y', mdy: '%m/%d/%Y' }[notation.dates]]);
  const usual = days.map(([{ source }, format]) => {
    const formats = list(['', ' %H:%M:%S', ' %H:%M'].map((time) => format + time));
    return String.raw`when regexp_full_match(${text}, '${source}( \d\d?(:\d\d){1,2})?') then try_strptime(${text}, ${formats})`;
  });
  return `coalesce(case ${usual.join(' ')} end, ${instantSql(text, notation)})`;
}
