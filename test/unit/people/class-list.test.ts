import { expect, test } from 'vitest';
import { readClassList } from '../../../core/api/handlers/people/class-list.ts';
import { foldName, requireName } from '../../../core/api/handlers/people/names.ts';

const read = (text: string, column?: string) =>
  readClassList('a.csv', text, column).entrants.map(({ name, groups }) => [name, ...groups].join('/'));

test.each([
  ['Name\nAnn Lee\n007\n', ['Ann Lee', '007']],
  ['Students\nName\nAnn\nBo', ['Ann', 'Bo']],
  ['Name\nLee, Ann\n"Wu, Bo"\n', ['Ann Lee', 'Bo Wu']],
  ['Biology\n\nNo;Surname;First name;Group\n1;Lee;Ann;A\n\n2;Wu;Bo;\nTotal;2;;\n', ['Ann Lee/A', 'Bo Wu']],
  ['Name,Surname\nAnn,Lee\n', ['Ann Lee']],
  [
    'Name,Biology\nNo,Student Name,Groups\n1,Ann,"A, B"\nNo,Student Name,Groups\n2,Bo,B\n3,,\n',
    ['Ann/A/B', 'Bo/B'],
  ],
  ['名单\n学号\t姓　名\t班级\n01\t张　三\t一班\n合计\t1\n', ['张三/一班']],
  ['姓,名\n李,四\n', ['李四']],
  ['Name\nCount Basie\nSum Ting\nTotal: 2\n', ['Count Basie', 'Sum Ting']],
])('reads %j', (text, expected) => expect(read(text)).toEqual(expected));

test.each([
  ['Ann\nBo\n', 'no column of names'],
  ['Name,Full name\nAnn,Ann Lee\n', 'several columns'],
  ['Name,No\nAnn,1\nANN,2\n', 'lines 2 and 3'],
  ['Name,No,Group\n,1,A\n', 'line 2: the row has no name'],
  ['Name,Group\nLee, Ann,A\n', 'more cells'],
  ['Name\n=1+1\n', 'cannot be a name'],
  ['Name\nAnn\n"Bo\nCy\n', 'never closed'],
])('refuses %j', (text, message) => expect(() => read(text)).toThrow(message));

test('another column tells namesakes apart', () =>
  expect(read('Name,No\nAnn,01\nAnn,02\n', 'no')).toEqual(['01', '02']));

test('names match in any case and form, and none can pass for something else', () => {
  expect(foldName('ZOE\u0308  STRAẞE')).toBe(foldName('ｚoë strasse\u200b'));
  for (const name of ['EVERY\u200bONE', 'ann (Account)', 'a/b', 'a／b', '-1', '@a', ' '])
    expect(() => requireName(name)).toThrow(/name/);
});
