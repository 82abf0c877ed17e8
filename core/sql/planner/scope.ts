// What the names in an expression mean, by DuckDB's rules. Where a rule is in doubt, the query is not divided.
import { nameKey } from '../text.ts';
import { Indivisible } from './query.ts';
import { constant, type Expr } from './syntax.ts';

/** A column that a FROM clause offers. One with no name can be had only through `*`. */
export interface Offered {
  name: string;
  expr: Expr;
  /** It is not in `*`. */
  hidden?: boolean;
}

export interface Names {
  /** What `*` gives, and what a name with no table can mean. */
  columns: Offered[];
  tables: { name: string; columns: Offered[] }[];
}

export interface Scope extends Names {
  /** The select list's aliases, by `nameKey`. */
  aliases: Map<string, Expr>;
  outer?: Scope;
}

export const NO_NAMES: Names = { columns: [], tables: [] };

export const isNamed =
  (wanted: string) =>
  ({ name }: { name: string }): boolean =>
    nameKey(name) === nameKey(wanted);

export const sideBySide = (left: Names, right: Names): Names => ({
  columns: [...left.columns, ...right.columns],
  tables: [...left.tables, ...right.tables],
});

const field = (struct: Expr, name: string): Expr => ({
  class: 'OPERATOR',
  type: 'STRUCT_EXTRACT',
  children: [struct, constant('STRING', name)],
});

export function findColumn({ columns, tables }: Names, [first, ...rest]: string[]): Expr | undefined {
  const qualified = rest.length > 0 && tables.find(isNamed(first!))?.columns.find(isNamed(rest[0]!));
  if (qualified) return rest.slice(1).reduce(field, qualified.expr);
  const named = columns.filter(isNamed(first!));
  const found = named.find(({ hidden }) => !hidden) ?? named[0];
  return found && rest.reduce(field, found.expr);
}

/** A column goes before an alias, and both before anything further out. */
export function lookUp(scope: Scope, names: string[]): Expr {
  for (let level: Scope | undefined = scope; level; level = level.outer) {
    const column = findColumn(level, names);
    if (column) return column;
    const aliased = level.aliases.get(nameKey(names[0]!));
    const hasRival = level.tables.some(isNamed(names[0]!));
    if (!aliased && !hasRival) continue;
    if (aliased && !hasRival && level === scope && names.length === 1 && !isOffered(level.outer, names))
      return aliased;
    break;
  }
  throw new Indivisible(`the name ${names.join('.')}`);
}

const isOffered = (scope: Scope | undefined, names: string[]): boolean =>
  scope !== undefined && (findColumn(scope, names) !== undefined || isOffered(scope.outer, names));

/** The columns of `*` or `t.*`. `resolve` is for those that it replaces. */
export function expandStar(star: Expr, scope: Scope, resolve: (expr: Expr) => Expr): Offered[] {
  const {
    relation_name: table,
    exclude_list: excluded,
    replace_list: replaced,
    ...rest
  } = star as unknown as {
    relation_name: string;
    exclude_list: string[];
    replace_list: { key: string; value: Expr }[];
    rename_list: unknown[];
    qualified_exclude_list: unknown[];
    columns: boolean;
  };
  const offered = table ? scope.tables.find(isNamed(table))?.columns : scope.columns;
  if (!offered || rest.columns || rest.rename_list.length + rest.qualified_exclude_list.length > 0)
    throw new Indivisible('this kind of *');
  return offered
    .filter((column) => !column.hidden && !excluded.some((name) => isNamed(name)(column)))
    .map((column) => {
      const replacement = replaced.find(({ key }) => isNamed(key)(column));
      return replacement ? { name: column.name, expr: resolve(replacement.value) } : column;
    });
}
