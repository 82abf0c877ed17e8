// Keeps the rows of a table whose `column` `is` equal to a `value`, or less, or greater, and so on.
import { defineJob, type Emit, type Params } from 'labreduce';
import { isMissing, tidy, type Row } from './tables/cells.ts';
import { dateReader } from './tables/dates.ts';
import { BUILTIN_PARAMS } from './tables/declarations.ts';
import { allowOnly, choice } from './tables/params.ts';
import { compilePattern } from './tables/pattern.ts';
import { missingParam, Refusal } from './tables/refusal.ts';

const COMPARISONS = {
  '=': (order: number) => order === 0,
  '!=': (order: number) => order !== 0,
  '<': (order: number) => order < 0,
  '<=': (order: number) => order <= 0,
  '>': (order: number) => order > 0,
  '>=': (order: number) => order >= 0,
};

const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i;

const THOUSANDS_OR_DECIMAL = /^-?[1-9]\d{0,2}\.\d{3}$/;

/** Whether a number was read otherwise than it would be with a decimal point. */
const showsDecimalComma = (written: string, cell: unknown): boolean =>
  typeof cell === 'number' &&
  /^-?[\d.,]+$/.test(written.trim()) &&
  cell !== Number(written.replaceAll(',', ''));

function twoFaced(value: string): Refusal {
  const [whole, fraction] = [value.replace('.', ''), `${value}0`];
  const message = `This column has decimal commas, so "${value}" could mean two things. Write ${whole} for the whole number, or ${fraction} for the fraction.`;
  return new Refusal('param-two-faced', message, { param: 'value', value, whole, fraction });
}

interface Test {
  as: 'string' | 'auto';
  passes: (cell: unknown) => boolean;
}

export default defineJob((params) => {
  allowOnly(params, BUILTIN_PARAMS.filter);
  const { column } = params;
  if (!column) throw missingParam('column', 'column');
  const { as, passes } = chooseTest(params, column);
  const isTwoFaced = as === 'auto' && THOUSANDS_OR_DECIMAL.test(params.value!.trim());
  return {
    input: {
      format: 'csv',
      select: { cell: { column, as }, ...(isTwoFaced && { written: { column, as: 'string' } }), row: 'row' },
    },
    map({ cell, written, row }: Record<string, unknown>, emit: Emit) {
      if (isTwoFaced && showsDecimalComma(written as string, cell)) throw twoFaced(params.value!.trim());
      if (passes(cell)) emit([], row as Row);
    },
    reducers: 0,
  };
});

function chooseTest(params: Params, column: string): Test {
  const is = choice(params, 'is', BUILTIN_PARAMS.filter.is);
  const ofText = (passes: (text: string) => boolean): Test => ({
    as: 'string',
    passes: (cell) => passes(tidy(cell as string)),
  });
  if (is === 'empty' || is === 'not-empty') return ofText((text) => (text === '') === (is === 'empty'));
  if (params.value === undefined) throw missingParam('value', 'value');
  if (is === 'matches') {
    const pattern = compilePattern('value', params.value);
    return ofText((text) => pattern.test(text));
  }
  const value = tidy(params.value);
  if (is === 'contains') return ofText((text) => text.includes(value));

  const holds = COMPARISONS[is];
  const equality = is === '=' || is === '!=';
  /** `read` gives undefined for a cell of another kind than the value. */
  const ofKind = (
    kind: 'number' | 'date',
    target: number | bigint,
    read: (cell: unknown) => number | bigint | undefined,
  ): Test => ({
    as: 'auto',
    passes(cell) {
      const found = read(cell);
      if (found !== undefined) return holds(Number(found > target) - Number(found < target));
      if (equality || isMissing(cell)) return is === '!=';
      throw new Refusal(
        kind === 'number' ? 'cell-not-number' : 'cell-not-date',
        `"${String(cell)}" in the column "${column}" is not a ${kind}. Correct the cell or empty it.`,
        { cell: String(cell), column },
      );
    },
  });
  if (NUMBER.test(value)) {
    const target = /^-?\d{16,}$/.test(value) ? BigInt(value) : Number(value);
    return ofKind('number', target, (cell) =>
      typeof cell === 'number' || typeof cell === 'bigint' ? cell : undefined,
    );
  }
  const readDate = dateReader(params);
  const date = readDate(value);
  if (date !== undefined)
    return ofKind('date', date, (cell) => (typeof cell === 'string' ? readDate(cell) : undefined));
  if (!equality && /^[-+\p{Sc}]*[\d., ]+[%\p{Sc}]?$/u.test(value)) {
    throw new Refusal('param-not-number', `Write the value "${value}" as a plain number, such as 1234.5.`, {
      param: 'value',
      value,
    });
  }
  return ofText((text) => (equality || text !== '') && holds(compareText(text, value)));
}

/** By code point, as keys sort. The `<` operator would put an emoji before ～. */
function compareText(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}
