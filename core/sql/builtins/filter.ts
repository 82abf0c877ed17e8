// The rows whose cell in one column passes a test.
import { UserError } from '../../errors.ts';
import { literal } from '../text.ts';
import { textOf } from './labels.ts';
import type { Checked } from './params.ts';
import { longIdSql, loosely, strictly, suits, type Scope } from './readings.ts';
import { findField, type Field, type Rows, type Select } from './select.ts';
import { DECIMAL_DIGITS_MAX, digitsOf, isExact } from './tables.ts';
import { targetOf } from './target.ts';

const THOUSANDS_OR_DECIMAL = /^-?[1-9]\d{0,2}\.\d{3}$/;
const LONG_ID = /^-?\d{16,38}$/;

export function filter(rows: Rows, step: Checked<'filter'>, scope: Scope): Select {
  const test = testOf(findField(rows, step.column), rows, step, scope);
  return { ...rows, clauses: [`where ${test}`], isWhole: false };
}

function testOf(field: Field, rows: Rows, { is, value }: Checked<'filter'>, scope: Scope): string {
  const text = textOf(field);
  if (is === 'empty') return `${text()} is null`;
  if (is === 'not-empty') return `${text()} is not null`;
  if (is === 'matches') return `regexp_matches(coalesce(${text()}, ''), ${literal(value)})`;
  if (is === 'contains') return value ? `contains(${text()}, ${literal(value)})` : 'true';

  const operator = is === '!=' ? 'is distinct from' : is;
  const { kind, value: target } = targetOf(value, scope.dates);
  if (kind === 'text') {
    const isEmptiness = value === '' && (is === '=' || is === '!=');
    return isEmptiness
      ? `${text()} is ${is === '=' ? '' : 'not '}null`
      : `${text()} ${operator} ${literal(value)}`;
  }
  const cell = (is === '=' || is === '!=' ? loosely : strictly)(field, rows, kind, scope)();
  if (kind === 'date')
    return `${cell} ${operator} ${target.includes(' ') ? 'timestamp' : 'date'} ${literal(target)}`;
  requireOneMeaning(field, target);
  if (suits(field, kind, scope)) return `${cell} ${operator} ${numberFor(field, target)}`;
  if (!LONG_ID.test(target)) return `${cell} ${operator} ${target}`;
  return `coalesce(${longIdSql(field.written())} ${is} ${target}, ${cell} ${operator} ${target})`;
}

/** DuckDB compares exact numbers as one decimal type, which has only so many digits. */
function numberFor({ column }: Field, number: string): string {
  const [whole, fraction = ''] = number.replace('-', '').split('.') as [string, string?];
  if (!isExact(column) || /e/i.test(number)) return number;
  const digits = whole.length + Math.max(digitsOf(column).scale, fraction.length);
  return digits <= DECIMAL_DIGITS_MAX ? number : `${number}e0`;
}

function requireOneMeaning({ column }: Field, value: string): void {
  if (column.notation?.decimal !== ',' || !THOUSANDS_OR_DECIMAL.test(value)) return;
  const [whole, fraction] = [value.replace('.', ''), `${value}0`];
  const message = `This column has decimal commas, so "${value}" could mean two things. Write ${whole} for the whole number, or ${fraction} for the fraction.`;
  throw new UserError('param-two-faced', message, {
    param: 'value',
    field: 'params.value',
    value,
    whole,
    fraction,
  });
}
