// The rows of two tables that have the same labels in some columns, in order of those labels.
import { kindOf } from '../../formats/typed/kinds.ts';
import type { Column } from '../../formats/typed/table.ts';
import { nameKey } from '../text.ts';
import { textOf, textOrder, valueOrder } from './labels.ts';
import type { Checked } from './params.ts';
import { valuesOf } from './readings.ts';
import { findField, freeName, type Field, type Rows, type Select, type SortKey, type Sql } from './select.ts';
import { hasOneForm, isExact, isNumeric, united } from './tables.ts';

const JOINS = { matched: 'join', left: 'left join', right: 'right join', all: 'full join' };

/** pandas writes a column of ids as 7.0 once it has a gap. Three zeros may be thousands. */
const WHOLE_WITH_POINT = String.raw`^(-?(?:0|[1-9]\d*))[.,](?:00?|0{4,})$`;

interface Key {
  left: Field;
  right: Field;
  /** What must be equal. */
  sides: [Sql, Sql];
  /** The left's cell, or the right's in a row that has no left. */
  either: Field;
  order: SortKey[];
}

export function join(left: Rows, right: Rows, step: Checked<'join'>): Select {
  const keepsRight = step.keep === 'right' || step.keep === 'all';
  const keys = step.on.map((name, index) =>
    keyOf(findField(left, name), findField(right, step.rightOn[index]!), step.exact, keepsRight),
  );
  const taken = new Set(left.fields.map(({ name }) => nameKey(name)));
  const prefixed = (name: string): string => `right.${name}`;
  const fields = [
    ...left.fields.map((field) => (keepsRight && keys.find((key) => key.left === field)?.either) || field),
    ...right.fields
      .filter((field) => !keys.some((key) => key.right === field))
      .map((field) => ({
        ...field,
        name: freeName(keepsRight ? prefixed(field.name) : field.name, taken, prefixed),
      })),
  ];
  const tests = keys.map(({ sides: [own, other] }) => `${own()} = ${other()}`);
  // Of the rows with an empty key, the right's come first.
  const hasLeft = keepsRight
    ? left.order.slice(0, 1).map(({ sql }) => ({ sql: () => `${sql()} is not null` }))
    : [];
  return {
    title: { file: 'The joined table', names: fields.map(({ name }) => name) },
    from: `${left.from}\n${JOINS[step.keep]} ${right.from} on ${tests.join(' and ')}`,
    fields,
    clauses: [],
    order: [...keys.flatMap(({ order }) => order), ...hasLeft, ...left.order, ...right.order],
    isOrdered: false,
    isWhole: false,
  };
}

/** A long id equals every double that is near it, and codes such as 1.1 and 1.10 are one number. */
function matchByValue(a: Column, b: Column): boolean {
  if (![a, b].every(hasOneForm) && ![a, b].some((column) => hasOneForm(column) && !column.notation))
    return false;
  if (isExact(a) && isExact(b)) return true;
  if (isNumeric(a) && isNumeric(b)) return [a, b].every(({ type }) => kindOf(type) !== 'integer');
  return kindOf(a.type) === kindOf(b.type) && !['text', 'nested'].includes(kindOf(a.type));
}

function matchedText(field: Field, exact: boolean): Sql {
  const text = textOf(field, exact);
  const { isWords, type } = field.column;
  if (exact || isWords || (hasOneForm(field.column) && kindOf(type) === 'integer')) return text;
  return () => `regexp_replace(${text()}, '${WHOLE_WITH_POINT}', '\\1')`;
}

function keyOf(left: Field, right: Field, exact: boolean, keepsRight: boolean): Key {
  const first = ([own, other]: Sql[]): Sql => (keepsRight ? () => `coalesce(${own!()}, ${other!()})` : own!);
  const { values, ...common } = united([left, right]);
  const isByValue = matchByValue(left.column, right.column);
  const side = (field: Field): Sql => (isByValue ? valuesOf(field) : matchedText(field, exact));
  const sides: Key['sides'] = [side(left), side(right)];
  const written = first([left.written, isByValue ? right.written : sides[1]]);
  const either = { ...common, value: common.column.type === 'VARCHAR' ? written : first(values), written };
  const isWords = left.column.isWords && right.column.isWords;
  const order = isByValue ? valueOrder(first(sides)) : textOrder(first(sides), isWords);
  return { left, right, sides, either, order };
}
