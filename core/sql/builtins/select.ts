// One SELECT in the making. Expressions are functions, so that a CTE passes on only what a later step asks for.
import { looseName, noSuchColumn } from '../../formats/csv/columns.ts';
import type { Column } from '../../formats/typed/table.ts';
import { printedSql } from '../render/values.ts';
import { nameKey, quoted } from '../text.ts';

export type Sql = () => string;

/** A column of the rows that a step reads. */
export interface Field {
  name: string;
  /** What `value` is. */
  column: Column;
  value: Sql;
  /** The cell as it prints. NULL if it is empty. */
  written: Sql;
  /** Set if the result holds `value`, and not `written`. */
  isValue?: boolean;
  /** How to read `written`, if that is not as `column` says. */
  writtenAs?: Column;
  /** The stored columns whose cells it holds. */
  origins: { table: string; column: Column }[];
  /** A table that was read as part of these rows, and lacks it. */
  missingFrom?: Rows['title'];
}

export interface SortKey {
  sql: Sql;
  /** Such as `desc`. NULL comes last in either direction, unless this says otherwise. */
  how?: string;
}

export interface Rows {
  /** For messages. */
  title: { file: string; names: string[] };
  from: string;
  fields: Field[];
  order: SortKey[];
  /** Whether they are in that order with no ORDER BY. */
  isOrdered: boolean;
  /** Whether every stored row is still among them. */
  isWhole: boolean;
}

export interface Select extends Rows {
  /** Set for a summary with no groups. */
  isOneRow?: boolean;
  /** From WHERE to QUALIFY. */
  clauses: string[];
  limit?: number;
}

/** After `as` or a point, even a keyword needs no quotes. */
export const identifier = (name: string): string => (/^[a-z_]\w*$/i.test(name) ? name : quoted(name));

/** Takes `name`, or else the first of `name_2`, `name_3`… that is free. */
export function freeName(name: string, taken: Set<string>, next?: (name: string) => string): string {
  let free = name;
  for (let count = 2; taken.has(nameKey(free)); count++) free = next?.(free) ?? `${name}_${count}`;
  taken.add(nameKey(free));
  return free;
}

/** A column that no file had as text. */
export const asValue = ({ name, type }: Column, value: Sql): Omit<Field, 'origins'> => ({
  name,
  column: { name, type },
  value,
  written: () => printedSql({ name, type }, { sql: value(), type }),
  isValue: true,
  writtenAs: undefined,
});

export function findField({ title, fields }: Rows, name: string): Field {
  const field =
    fields.find((each) => each.name === name) ??
    fields.find((each) => looseName(each.name) === looseName(name));
  if (field && !field.missingFrom) return field;
  const { file, names } = field?.missingFrom ?? title;
  throw noSuchColumn(file, name, names);
}

export const orderSql = (keys: SortKey[]): string =>
  [...new Set(keys.map(({ sql, how }) => (how ? `${sql()} ${how}` : sql())))].join(', ') || 'null';

export function selectSql(select: Select, items: [sql: string, name: string][], isLast: boolean): string {
  const list = items.map(([sql, name]) =>
    /^\w+\./.exec(sql)?.[0] + identifier(name) === sql ? sql : `${sql} as ${identifier(name)}`,
  );
  const sorts = select.order.length > 0 && !select.isOrdered && (isLast || select.limit !== undefined);
  return [
    'select',
    `  ${list.join(',\n  ') || (select.isOneRow ? 'count(*)' : 'null')}`,
    `from ${select.from}`,
    ...select.clauses,
    ...(sorts ? [`order by ${orderSql(select.order)}`] : []),
    ...(select.limit === undefined ? [] : [`limit ${select.limit}`]),
  ].join('\n');
}

/** Makes `selects` one CTE, whose columns are those that are asked of `pass`. */
export class Passage {
  readonly name: string;
  readonly #selects: Select[];
  /** Each name, by its expressions in the selects. */
  readonly #items = new Map<string, { name: string; sqls: string[] }>();
  /** A column of that name would hide the table's own. */
  readonly #taken = new Set(['rowid']);

  constructor(name: string, selects: Select[]) {
    this.name = name;
    this.#selects = selects;
  }

  /** `sqls` has an expression for each select. */
  pass(alias: string, name: string, sqls: Sql[]): Sql {
    return () => {
      const own = sqls.map((sql) => sql());
      const key = own.join('\0');
      if (!this.#items.has(key)) this.#items.set(key, { name: freeName(name, this.#taken), sqls: own });
      return `${alias}.${identifier(this.#items.get(key)!.name)}`;
    };
  }

  /** Ask for this only after the text of everything that reads the CTE. */
  text(): string {
    const items = [...this.#items.values()];
    return this.#selects
      .map((select, index) =>
        selectSql(
          select,
          items.map(({ name, sqls }) => [sqls[index]!, name]),
          false,
        ),
      )
      .join('\nunion all by name\n');
  }
}

export const writtenName = ({ name, column }: Pick<Field, 'name' | 'column'>): string =>
  column.type === 'VARCHAR' ? name : `${name}_written`;

/** The select's rows, as the next step reads them through `passage`. */
export function through(passage: Passage, select: Select, alias: string): Rows {
  return {
    title: select.title,
    from: `${passage.name} as ${alias}`,
    fields: select.fields.map((field) => ({
      ...field,
      value: passage.pass(alias, field.name, [field.value]),
      written: passage.pass(alias, writtenName(field), [field.written]),
    })),
    order: select.order.map(({ sql, how }) => ({ sql: passage.pass(alias, 'place', [sql]), how })),
    isOrdered: select.isOrdered,
    isWhole: select.isWhole,
  };
}
