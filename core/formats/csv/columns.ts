import { UserError } from '../../errors.ts';
import type { Layout } from '../chunk/chunk-index.ts';

/** Names that differ only in this way mean one column. */
export const looseName = (name: string): string => name.trim().normalize().toLowerCase();

/** The file's own, and then those that its folders give. */
export const columnsOf = ({ columns = [], folderCells = [] }: Layout): string[] => [
  ...columns,
  ...folderCells.map(([name]) => name),
];

const NO_VALUE = '__HIVE_DEFAULT_PARTITION__';

const unescaped = (text: string): string =>
  text.replaceAll(/(?:%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll('%', ''), 'hex').toString());

/** Spark, Hive and `each` keep a column in folders' names, as in `site=north/part-0.parquet`. */
export function folderCellsOf(path: string, columns: string[]): Layout['folderCells'] {
  const taken = new Set(columns.map(looseName));
  const cells: [string, string][] = [];
  for (const folder of path.split('/').slice(0, -1)) {
    for (const part of folder.split(/,(?=[^,=]+=)/)) {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(part)?.map(unescaped) ?? [];
      if (name === undefined || taken.has(looseName(name))) continue;
      taken.add(looseName(name));
      cells.push([name, value === NO_VALUE ? '' : value!]);
    }
  }
  return cells.length > 0 ? cells : undefined;
}

export function noSuchColumn(file: string, wanted: string, columns: string[]): UserError {
  return new UserError(
    'no-such-column',
    `${file} has no column "${wanted}". Its columns are ${listColumns(columns)}. ` +
      'If those are not its names, add --header-line, --columns or --separator.',
    { file, column: wanted, columns: listColumns(columns) },
  );
}

export function listColumns(columns: string[]): string {
  const shown = columns.slice(0, 30).map((name) => JSON.stringify(name.slice(0, 60)));
  return shown.join(', ') + (columns.length > shown.length ? ' and more' : '');
}
