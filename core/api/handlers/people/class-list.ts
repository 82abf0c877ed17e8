// Finds the people in the text of a class list. Pure.
// A table's header is usually told from the numbers below it. A class list may have none, so its header is known by its words.
import { UserError } from '../../../errors.ts';
import { SEPARATORS } from '../../../formats/csv/header.ts';
import { sampleRows, type Row } from '../../../formats/csv/sample.ts';
import { PEOPLE_MAX } from '../../contract/people-calls.ts';
import type { Entrant } from './enrol.ts';
import { foldName, requireName, tidyName } from './names.ts';

const TITLE_ROWS_MAX = 30;
const HEADERS = {
  whole: /^((student|full|display|participant|pupil)?s?names?|(学生|學生|学员)?(姓名|名字))$/,
  first: /^((student)?(first|given|fore)(names?)?|名)$/,
  last: /^((student)?(last|family|sur)(names?)?|姓|姓氏)$/,
  /** Used only where the list has none of the above. */
  other: /^(students?|person|people|username|user|login|学生|學生|用户名)$/,
};
/** In order of preference. */
const GROUP_HEADERS = [
  /^(groups?(name)?|组|組|小组|分组|组别|組別)$/,
  /^(class(name)?|班级|班級|班|行政班)$/,
  /^(section|team)$/,
];
const SUM = /^(?:(?:grand |sub)?totals?\b|(?:sum|count|average)\P{L}*$|合计|总计|共计|小计|总人数|共 ?\d)/iu;
const CJK = /^[\p{Script=Han}\p{Script=Hangul}\p{Script=Hiragana}\p{Script=Katakana}]*$/u;

export interface ClassList {
  entrants: Entrant[];
  nameColumns: string[];
  groupColumn: string | null;
}

/** Without spaces, signs, or a note in brackets. */
const keyOf = (header: string): string => foldName(header).replaceAll(/\(.*\)|[^\p{L}\p{N}]/gu, '');

const columnsLike = ({ cells }: Row, words: RegExp): number[] =>
  cells.flatMap((cell, index) => (words.test(keyOf(cell)) ? [index] : []));

/** Each way to make a name from a row's columns, as the whole name or as the first and the last. */
function waysToName(row: Row, column: string | undefined): number[][] {
  if (column !== undefined)
    return row.cells.flatMap((cell, index) => (foldName(cell) === foldName(column) ? [[index]] : []));
  const [whole, first, last] = [HEADERS.whole, HEADERS.first, HEADERS.last].map((words) =>
    columnsLike(row, words),
  ) as [number[], number[], number[]];
  const pairs = (firsts: number[], lasts: number[]): number[][] =>
    firsts.flatMap((a) => lasts.map((b) => [a, b]));
  // Beside "Surname" or "First name" alone, "Name" is the other half.
  const ways = [
    last.length === 0 ? pairs(first, whole) : [],
    first.length === 0 ? pairs(whole, last) : [],
    whole.map((index) => [index]),
    pairs(first, last),
    columnsLike(row, HEADERS.other).map((index) => [index]),
  ];
  return ways.find((found) => found.length > 0) ?? [];
}

function findHeader(
  text: string,
  column: string | undefined,
): { header: Row; separator: string } | undefined {
  const found = SEPARATORS.flatMap((separator) =>
    sampleRows({ text, whole: true }, { separator }, 1, TITLE_ROWS_MAX)
      .filter((row) => waysToName(row, column).length > 0)
      .map((header) => ({ header, separator })),
  );
  // A title such as "Students" is narrower than the header below it, and "Name: Biology" has a value beside it.
  return found.sort((a, b) => b.header.filled - a.header.filled || b.header.line - a.header.line)[0];
}

function nameFrom(parts: string[]): string {
  // "Lee, Ann" is the last name and then the first.
  const [first = '', last = ''] =
    parts.length === 1 && parts[0]!.split(',').length === 2 ? parts[0]!.split(',').reverse() : parts;
  // Such names have the family name first, and are often spaced out to fill their column.
  const joined = (last + first).replaceAll(/\s/g, '');
  return CJK.test(joined) ? joined : tidyName(`${first} ${last}`);
}

export function readClassList(file: string, text: string, column?: string): ClassList {
  const found = findHeader(text, column);
  if (!found) {
    const message =
      column === undefined
        ? `${file} has no column of names. Put "Name" above them, or "First name" and "Last name", or give their header with --column.`
        : `${file} has no column called "${column}".`;
    throw new UserError('no-name-column', message, { file, field: 'column' });
  }
  const { separator } = found;
  const rows = sampleRows({ text, whole: true }, { separator }, 1, 2 * PEOPLE_MAX);
  // A list that was made for printing repeats its header.
  const isHeader = ({ cells }: Row): boolean => cells.join() === found.header.cells.join();
  const header = rows.find(isHeader)!;
  const ways = waysToName(header, column);
  const headersOf = (indexes: number[]): string[] => indexes.map((index) => header.cells[index]!);
  if (ways.length > 1) {
    const columns = headersOf([...new Set(ways.flat())]).join(', ');
    const message = `${file} has several columns that could hold the names: ${columns}. Choose one with --column, or delete the others.`;
    throw new UserError('several-name-columns', message, { file, columns, field: 'column' });
  }
  const nameColumns = ways[0]!;
  const [groupColumn] = GROUP_HEADERS.flatMap((words) => columnsLike(header, words));
  const badRow = (line: number, why: string): UserError =>
    new UserError('bad-class-row', `${file}, line ${line}: ${why} Nobody was added.`, { file, line });
  const lines = new Map<string, number>();
  const entrants = rows.flatMap((row): Entrant[] => {
    const { cells, line, filled } = row;
    if (line < header.line || isHeader(row) || SUM.test(cells.find(Boolean) ?? '')) return [];
    const name = nameFrom(nameColumns.map((index) => cells[index] ?? ''));
    if (name === '' && filled <= 1) return [];
    if (name === '') throw badRow(line, 'the row has no name. Fill it in, or delete the row.');
    if (cells.slice(header.cells.length).some(Boolean))
      throw badRow(
        line,
        `the row has more cells than the header. Put quotes around a cell that holds "${separator}".`,
      );
    const earlier = lines.get(foldName(name));
    if (earlier !== undefined) {
      const message = `${file}: "${name}" is on lines ${earlier} and ${line}. Delete one, or tell the two apart, or take the names from a column such as the student number with --column. Nobody was added.`;
      throw new UserError('name-twice', message, { name, earlier, line });
    }
    lines.set(foldName(name), line);
    const groups = (cells[groupColumn ?? -1] ?? '')
      .split(/[,;，；、]/)
      .filter((group) => tidyName(group) !== '');
    try {
      return [{ name: requireName(name), groups: groups.map(requireName) }];
    } catch (error) {
      throw badRow(line, `${(error as Error).message.replace(/\.$/, '')}.`);
    }
  });
  const last = rows.at(-1)!;
  if (entrants.length <= PEOPLE_MAX && /[\p{L}\p{N}]/u.test(text.slice(last.after)))
    throw badRow(last.nextLine, 'a quotation mark is never closed, or the list is too long.');
  if (entrants.length === 0) throw badRow(header.line, 'there are no names below this header.');
  return {
    entrants,
    nameColumns: headersOf(nameColumns),
    groupColumn: header.cells[groupColumn ?? -1] ?? null,
  };
}
