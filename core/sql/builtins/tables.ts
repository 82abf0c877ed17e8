// Stored tables as rows, alone or several read as one.
import { looseName } from '../../formats/csv/columns.ts';
import { kindOf } from '../../formats/typed/kinds.ts';
import type { Column, Notation, TypedTable } from '../../formats/typed/table.ts';
import { nameKey, quoted } from '../text.ts';
import {
  asValue,
  identifier,
  writtenName,
  type Field,
  type Passage,
  type Rows,
  type Select,
} from './select.ts';

export interface NamedTable {
  /** What the query calls it. */
  name: string;
  table: TypedTable;
  /** The job's name for the input, if that is another. The tables of one input are read as one. */
  input?: string;
  /** What messages call it, if that is not its name. */
  title?: string;
  /** Columns, each with a file that lacks it. A step that names one would take that file's cells for empty. */
  lacking?: [column: string, file: string][];
}

export const DECIMAL_DIGITS_MAX = 38;
const STYLES = [undefined, 'gaps', 'marks', 'free', 'unchecked'] as const;

export const isExact = ({ type }: Column): boolean => ['integer', 'decimal'].includes(kindOf(type));
export const isNumeric = (column: Column): boolean => isExact(column) || kindOf(column.type) === 'double';
export const isInstant = ({ type }: Column): boolean => ['date', 'timestamp'].includes(kindOf(type));

/** Whether equal values were written alike, which 1.1 and 1.10 were not. A column with no notation came as values. */
export function hasOneForm({ type, notation }: Column): boolean {
  if (type === 'VARCHAR' || kindOf(type) === 'nested') return false;
  return !notation || (!notation.style && ['integer', 'date'].includes(kindOf(type)));
}

/** Of an exact number: the most digits before and after the point. */
export function digitsOf({ type }: Column): { whole: number; scale: number } {
  const [digits = type.includes('HUGE') ? DECIMAL_DIGITS_MAX : 20, scale = 0] =
    type.match(/\d+/g)?.map(Number) ?? [];
  return { whole: digits - scale, scale };
}

/** Few columns use all the digits of their type. A cast fails on a number that has more, and never rounds it. */
export const decimalType = (whole: number, scale: number): string =>
  `DECIMAL(${Math.min(whole + scale, DECIMAL_DIGITS_MAX)},${Math.min(scale, DECIMAL_DIGITS_MAX)})`;

export function storedRows({ name, table, title = name, lacking = [] }: NamedTable, alias: string): Rows {
  const files = new Map(lacking);
  const names = table.columns.map((column) => column.name).filter((each) => !files.has(each));
  const fields = table.columns.map((column): Field => {
    const cell = `${alias}.${identifier(column.name)}`;
    const file = files.get(column.name);
    const field = {
      ...asValue(column, () => cell),
      column,
      origins: [{ table: name, column }],
      ...(file !== undefined && { missingFrom: { file, names } }),
    };
    const written = (): string => `written(${cell})`;
    // A query may order a column of mostly numbers as text only if it says so.
    if (column.problem) return { ...field, value: written, written };
    if (column.type === 'VARCHAR') return { ...field, written: field.value };
    // Values are smaller than their text, and sort and save faster.
    return hasOneForm(column) || !column.notation ? field : { ...field, written, isValue: false };
  });
  return {
    title: { file: title, names: fields.map((field) => field.name) },
    from: `${quoted(name)} as ${alias}`,
    fields,
    order: [{ sql: () => (hidesRowid(table) ? 'row_number() over ()' : `${alias}.rowid`) }],
    isOrdered: true,
    isWhole: true,
  };
}

export const hidesRowid = ({ columns }: TypedTable): boolean =>
  columns.some(({ name }) => nameKey(name) === 'rowid');

function commonType(columns: Column[]): string {
  const [{ type }] = columns as [Column];
  if (columns.every((column) => column.type === type)) return type;
  if (columns.every(isInstant)) return 'TIMESTAMP';
  if (!columns.every(isExact)) return columns.every(isNumeric) ? 'DOUBLE' : 'VARCHAR';
  const digits = columns.map(digitsOf);
  const most = (part: 'whole' | 'scale'): number => Math.max(...digits.map((each) => each[part]));
  return decimalType(most('whole'), most('scale'));
}

/** `isShared` says whether one notation reads the written cells of them all. */
function commonNotation(columns: Column[]): { notation: Notation; isShared: boolean } {
  const hasPoint = ({ type }: Column): boolean => ['decimal', 'double'].includes(kindOf(type));
  const marks = new Set(
    columns.flatMap((column) => column.notation?.decimal ?? (hasPoint(column) ? '.' : [])),
  );
  const orders = new Set(columns.flatMap(({ notation }) => notation?.dates ?? []));
  const only = <Item>(items: Set<Item>): Item | undefined => (items.size === 1 ? [...items][0] : undefined);
  const style = STYLES[Math.max(...columns.map(({ notation }) => STYLES.indexOf(notation?.style)))];
  return {
    notation: { decimal: only(marks), dates: only(orders), style },
    isShared: marks.size <= 1 && orders.size <= 1,
  };
}

/** What a column is when its cells come from several, and each one's values as that. */
export function united(fields: Field[]): Omit<Field, 'value' | 'written'> & { values: Field['value'][] } {
  const [{ name }] = fields as [Field];
  const columns = fields.map(({ column }) => column);
  const type = commonType(columns);
  const { notation, isShared } = commonNotation(columns);
  const column: Column = { name, type };
  if (columns.some((each) => each.notation)) column.notation = notation;
  if (type === 'VARCHAR') {
    column.problem = columns.find(({ problem }) => problem)?.problem;
    column.isTidy = columns.every(({ isTidy }) => isTidy);
    column.isWords = columns.every(({ isWords }) => isWords);
  }
  const isReadable = isShared && fields.every(({ writtenAs }) => !writtenAs);
  return {
    name,
    column,
    ...(!isReadable && { writtenAs: { name, type: 'VARCHAR' } }),
    isValue: type !== 'VARCHAR' && fields.every(({ isValue }) => isValue),
    origins: fields.flatMap(({ origins }) => origins),
    values: fields.map((field) => {
      if (field.column.type === type) return field.value;
      return type === 'VARCHAR' ? field.written : () => `cast(${field.value()} as ${type})`;
    }),
  };
}

/** The selects' rows one after another. Columns are matched in any letter case, and spelled as in the first. */
export function unitedRows(passage: Passage, selects: Select[], alias: string): Rows {
  const keys = new Set(selects.flatMap(({ fields }) => fields.map(({ name }) => looseName(name))));
  const byName = selects.map(({ fields }) => new Map(fields.map((field) => [looseName(field.name), field])));
  const fields = [...keys].map((key): Field => {
    const own = byName.map((named) => named.get(key));
    const { values, ...field } = united(own.filter((each) => each !== undefined));
    const none = (type: string) => () => `cast(null as ${type})`;
    const each = own.map((found) => (found ? values.shift()! : none(field.column.type)));
    return {
      ...field,
      value: passage.pass(alias, field.name, each),
      written: passage.pass(
        alias,
        writtenName(field),
        own.map((found) => found?.written ?? none('VARCHAR')),
      ),
      missingFrom:
        selects[own.indexOf(undefined)]?.title ?? own.find((found) => found?.missingFrom)?.missingFrom,
    };
  });
  const parts = selects.map((_, index) => () => String(index + 1));
  const places = selects.map(({ order }) => order[0]!.sql);
  return {
    title: { file: selects[0]!.title.file, names: fields.map(({ name }) => name) },
    from: `${passage.name} as ${alias}`,
    fields,
    order: [{ sql: passage.pass(alias, 'part', parts) }, { sql: passage.pass(alias, 'place', places) }],
    isOrdered: false,
    isWhole: true,
  };
}
