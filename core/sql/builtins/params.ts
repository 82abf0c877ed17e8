// Checks a step's parameters. That needs no table, so it is done before anything is uploaded.
import { UserError } from '../../errors.ts';
import type { Notation } from '../../formats/typed/table.ts';
import { BUILTIN_PARAMS, DATES, FLAG, type BuiltinParams } from '../../job/builtins/tables/declarations.ts';
import { allowOnly, choice, columnList, requiredColumns } from '../../job/builtins/tables/params.ts';
import { missingParam, Refusal } from '../../job/builtins/tables/refusal.ts';
import type { Params } from '../../job/index.ts';
import type { TableStep } from '../../job/table-steps.ts';
import { toRe2 } from './re2.ts';
import { targetOf } from './target.ts';

export const FIGURES = ['sum', 'mean', 'min', 'max', 'median', 'stddev', 'distinct'] as const;
export type Figure = (typeof FIGURES)[number];
type DateOrder = Notation['dates'];

const NUMBER_LIKE = /^[-+\p{Sc}]*[\d., ]+[%\p{Sc}]?$/u;

interface Steps {
  summarise: { by: string[]; figures: [Figure, column: string][] };
  filter: { column: string; is: BuiltinParams['filter']['is']['kind'][number]; value: string };
  sortby: { columns: string[]; descending: boolean; asText: boolean };
  top: { column: string; n: number; descending: boolean; by: string[] };
  distinct: { columns: string[] };
  join: {
    on: string[];
    rightOn: string[];
    keep: BuiltinParams['join']['keep']['kind'][number];
    right: string;
  };
}
export type Checked<Name extends keyof Steps = keyof Steps> = {
  [Each in Name]: { builtin: Each; exact: boolean; dates: DateOrder } & Steps[Each];
}[Name];

/** An error of a later step says which, counting from 0, so that a form can show it there. */
export function inStep<Value>(index: number, work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    if (index === 0 || !(error instanceof UserError)) throw error;
    throw new UserError(error.code, error.message, { ...error.detail, step: index });
  }
}

export const checkStep = (step: TableStep, index = 0): Checked => inStep(index, () => checkAlone(step));

function checkAlone(step: TableStep): Checked {
  try {
    return check(step);
  } catch (error) {
    // The checks are shared with jobs, which cannot import UserError.
    throw error instanceof Refusal ? new UserError(error.code, error.message, error.detail) : error;
  }
}

function check({ builtin, params = {}, right = 'right' }: TableStep): Checked {
  allowOnly(params, BUILTIN_PARAMS[builtin]);
  const order = choice(params, 'dates', DATES);
  const common = {
    exact: choice(params, 'exact', FLAG) === 'true',
    dates: order === 'auto' ? undefined : order,
  };
  const list = (name: string): string[] => [...new Set(columnList(params, name))];
  switch (builtin) {
    case 'summarise': {
      const figures = FIGURES.flatMap((figure) =>
        list(figure).map((name): [Figure, string] => [figure, name]),
      );
      return { builtin, ...common, by: list('by'), figures };
    }
    case 'filter':
      return { builtin, ...common, column: oneColumn(params), ...testOf(params, common.dates) };
    case 'sortby': {
      const asText = choice(params, 'as', BUILTIN_PARAMS.sortby.as) === 'text';
      const descending = choice(params, 'order', BUILTIN_PARAMS.sortby.order) === 'descending';
      return { builtin, ...common, columns: requiredColumns(params, 'column'), descending, asText };
    }
    case 'top': {
      const descending = choice(params, 'order', BUILTIN_PARAMS.top.order) === 'descending';
      return {
        builtin,
        ...common,
        column: oneColumn(params),
        n: countOf(params),
        descending,
        by: list('by'),
      };
    }
    case 'distinct':
      return { builtin, ...common, columns: list('columns') };
    case 'join':
      return {
        builtin,
        ...common,
        ...keysOf(params),
        keep: choice(params, 'keep', BUILTIN_PARAMS.join.keep),
        right,
      };
  }
}

function oneColumn({ column }: Params): string {
  if (!column) throw missingParam('column', 'column');
  return column;
}

function countOf(params: Params): number {
  const n = Number(params.n || 10);
  if (Number.isInteger(n) && n >= 1) return Math.min(n, Number.MAX_SAFE_INTEGER);
  throw new Refusal('param-not-count', `n must be a whole number from 1 up. It is "${params.n}".`, {
    param: 'n',
    value: String(params.n),
  });
}

function testOf(params: Params, dates: DateOrder): Omit<Steps['filter'], 'column'> {
  const is = choice(params, 'is', BUILTIN_PARAMS.filter.is);
  if (is === 'empty' || is === 'not-empty') return { is, value: '' };
  if (params.value === undefined) throw missingParam('value', 'value');
  if (is === 'matches') return { is, value: toRe2('value', params.value) };
  const value = params.value.trim().normalize();
  if (/^[<>]/.test(is) && targetOf(value, dates).kind === 'text' && NUMBER_LIKE.test(value)) {
    throw new Refusal('param-not-number', `Write the value "${value}" as a plain number, such as 1234.5.`, {
      param: 'value',
      value,
    });
  }
  return { is, value };
}

function keysOf(params: Params): Pick<Steps['join'], 'on' | 'rightOn'> {
  const on = requiredColumns(params, 'on');
  const rightOn = params.rightOn ? columnList(params, 'rightOn') : on;
  if (rightOn.length === on.length) return { on, rightOn };
  throw new Refusal('join-columns-uneven', 'on and rightOn must list as many columns as each other.', {
    param: 'rightOn',
  });
}
