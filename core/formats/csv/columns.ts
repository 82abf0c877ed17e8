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
