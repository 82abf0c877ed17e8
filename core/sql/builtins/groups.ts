// Rows grouped by their labels: the different ones, and a summary of each group.
import type { Column } from '../../formats/typed/table.ts';
import { keysSql, labelOf, textOf, type Label } from './labels.ts';
import type { Checked, Figure } from './params.ts';
import { AMOUNT_TYPE, strictly, suits, valuesOf, type Scope } from './readings.ts';
import {
  asValue,
  findField,
  freeName,
  orderSql,
  type Field,
  type Rows,
  type Select,
  type Sql,
} from './select.ts';
import { decimalType, digitsOf, isExact, isInstant, isNumeric } from './tables.ts';

/** Planning takes minutes with a thousand keys, so a wide row's other cells are compared as one list. */
const KEYS_MAX = 32;

type Figured = Pick<Column, 'type'> & { value: Sql };

export function distinct(rows: Rows, { columns, exact }: Checked<'distinct'>): Select {
  if (columns.length > 0) return grouped(rows, columns, exact, []);
  // In order of their names, so that the result does not depend on which file came first.
  const fields = rows.fields.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const labels = fields.slice(0, KEYS_MAX).map((field) => labelOf(field, exact));
  if (fields.length > KEYS_MAX) {
    const rest = (): string =>
      `[${fields
        .slice(KEYS_MAX)
        .map((field) => textOf(field, exact)())
        .join(', ')}]`;
    labels.push({ field: fields[KEYS_MAX]!, keys: [rest], order: [{ sql: rest }] });
  }
  const window = `partition by ${keysSql(labels)} order by ${orderSql(rows.order)}`;
  return {
    ...rows,
    clauses: [`qualify row_number() over (${window}) = 1`],
    order: labels.flatMap(({ order }) => order),
    isOrdered: false,
  };
}

export function summarise(rows: Rows, { by, figures, exact }: Checked<'summarise'>, scope: Scope): Select {
  const computed = figures.map(([figure, name]) => {
    const field = findField(rows, name);
    const figured =
      figure === 'distinct' ? countOf(labelOf(field, exact)) : figureOf(figure, field, rows, scope);
    return computedField(`${figure}_${name}`, figured);
  });
  return grouped(rows, by, exact, [
    computedField('count', { type: 'BIGINT', value: () => 'count(*)' }),
    ...computed,
  ]);
}

function grouped(rows: Rows, by: string[], exact: boolean, figures: Field[]): Select {
  const labels = by.map((name) => labelOf(findField(rows, name), exact));
  const taken = new Set<string>();
  const fields = [...labels.map(({ field }, index) => ({ ...field, name: by[index]! })), ...figures].map(
    (field) => ({ ...field, name: freeName(field.name, taken) }),
  );
  return {
    title: { file: 'The summary', names: fields.map(({ name }) => name) },
    from: rows.from,
    fields,
    clauses: [labels.length > 0 ? `group by ${keysSql(labels)}` : ''].filter(Boolean),
    order: labels.flatMap(({ order }) => order),
    isOrdered: false,
    isWhole: false,
    isOneRow: labels.length === 0,
  };
}

const countOf = ({ keys: [key] }: Label): Figured => ({
  type: 'BIGINT',
  value: () => `count(distinct ${key()})`,
});

function figureOf(figure: Exclude<Figure, 'distinct'>, field: Field, rows: Rows, scope: Scope): Figured {
  const { column } = field;
  const applied = (name: string, cell: Sql, type: string): Figured => ({
    type,
    value: () => `${name}(${cell()})`,
  });
  if (figure === 'min' || figure === 'max') {
    if (!isNumeric(column) && suits(field, 'rank', scope))
      return applied(figure, valuesOf(field), column.type);
    if (isInstant(column) || column.problem?.detail?.kind === 'date')
      return applied(figure, strictly(field, rows, 'date', scope), 'TIMESTAMP');
  }
  const cell = strictly(field, rows, 'amount', scope);
  const type = isExact(column) ? column.type : isNumeric(column) ? 'DOUBLE' : AMOUNT_TYPE;
  const { whole, scale } = digitsOf({ name: '', type });
  switch (figure) {
    case 'sum':
      if (type !== 'DOUBLE') return applied('sum', cell, `DECIMAL(38,${scale})`);
      // Like a spreadsheet, it shows 15 digits of a fraction, so that 0.1 and 0.2 make 0.3.
      return {
        type,
        value: () =>
          `cast(printf(if(abs(fsum(${cell()})) < 1e15, '%.15g', '%.17g'), fsum(${cell()})) as DOUBLE)`,
      };
    case 'mean':
      return applied(type === 'DOUBLE' ? 'favg' : 'avg', cell, 'DOUBLE');
    case 'stddev':
      return applied('stddev_samp', cell, 'DOUBLE');
    case 'median': {
      // Halfway between two numbers has one more digit than they have.
      const finer = decimalType(whole, scale + 1);
      return type === 'DOUBLE'
        ? applied('median', cell, type)
        : applied('median', () => `cast(${cell()} as ${finer})`, finer);
    }
    default:
      return applied(figure, cell, type);
  }
}

const computedField = (name: string, { type, value }: Figured): Field => ({
  ...asValue({ name, type }, value),
  origins: [],
});
