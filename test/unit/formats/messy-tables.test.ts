import { describe, expect, test } from 'vitest';
import { store } from './support.ts';

const table = async (text, select?, reading = {}) =>
  (await store(typeof text === 'string' ? { 'a.csv': text } : text, { format: 'csv', ...reading })).values(
    select,
  );
const numbers = async (text, reading?) => (await table(text, { n: 'number' }, reading)).map(({ n }) => n);
/** Over a megabyte, so that its start does not show its end. */
const LONG = `item,note,n\n${`a,${'x'.repeat(200)},1\n`.repeat(6000)}`;

describe('rows that are no data', () => {
  test.each([
    ['subtotals', 'item,n\na,1\nb,2\nSubtotal,3\nc,4\nSubtotal,4\nGrand Total,7\n'],
    [
      'subtotals named after their groups',
      'city,n\nOslo,1\nOslo,2\nOslo Total,3\nRio,4\nRio Total,4\nGrand Total,7\n',
    ],
    ['German totals', 'Ort;n\na;1\nb;2\na Ergebnis;3\nc;4\nGesamtergebnis;7\n'],
    ['French totals', 'ville;n\na;1\nb;2\nc;4\nTotal général;7\n'],
    ['Chinese totals', '城市,n\n甲,1\n乙,2\n小计,3\n丙,4\n合计：,7\n'],
    ['a label in a later column', 'id,item,n\n1,a,1\n2,b,2\n3,c,4\n,TOTAL (EUR),7\n'],
    ['a rounded total', 'item,n\na,1\nb,2\nc,4\nTotal,7.05\n'],
    ['footnotes', 'item,n\na,1\nb,2\nc,4\nTotal,7\n\n* provisional\nSource: the lab,\n'],
    ['totals on top', 'item,n\nTotal,7\na,1\nb,2\nc,4\n'],
    ['units', 'item,n,t\n,kg,°C\na,1,5\nb,2,5\nc,4,5\n'],
    ['units in brackets', 'item;n\n;[m/s]\na;1\nb;2\nc;4\n'],
    ['a Markdown fence', '```csv\nitem,n\na,1\nb,2\nc,4\n```\n'],
  ])('%s are left out', async (_, text) => {
    expect(await numbers(text)).toEqual([1, 2, 4]);
  });

  test('they are named, with or without a header line, and can be kept', async () => {
    const text = 'brand,n\nShell,4\nEsso,6\nTotal,10\n';
    for (const headerLine of [undefined, 1]) {
      const { contents } = await store({ 'a.csv': text }, { format: 'csv', headerLine });
      expect(contents.leftOut).toEqual({ count: 1, rows: [{ file: 'a.csv', line: 4, text: 'Total,10' }] });
    }
    expect(await numbers(text, { totals: 'keep' })).toEqual([4, 6, 10]);
  });

  test.each([
    'film,n\nAlien,1\nTotal Recall,1\n',
    'grade,n\nA,-\nB,1\nC,1\n',
    'metric,n,year\ntotal in,1,2024\ntotal out,1,2024\ntotal lost,2,2024\ntotal up,5,2025\ntotal down,9,2026\n',
    'from,to\nEUR,USD\nNOK,SEK\n',
    'item,n\nsumac,1\ntotally,1\n',
  ])('the rows of %j are data', async (text) => {
    expect(await table(text)).toHaveLength(text.split('\n').length - 2);
  });

  test.each([
    ['item,n\na,1\nb,2\nGrand Total,70\n', /looks like totals/],
    [`${LONG}Gesamtergebnis,x,1\n`, /looks like totals/],
    [`${LONG}Total,,6000\n* provisional,,\n`, /looks like totals/],
    [LONG.replace('1\n', '1\nb,,2\nSubtotal,,3\n'), /add up those above them, as on line 4/],
    ...['Subtotal', 'ZWISCHENSUMME', '小计', 'Итого', 'TOTAL GÉNÉRAL'].map((label) => [
      `${LONG}${label},,6000\n${'b,x,1\n'.repeat(20)}`,
      /add up those above them, as on line 6002,/,
    ]),
  ])('totals that cannot be shown to be are an error (%#)', async (text, message) => {
    await expect(numbers(text, { headerLine: 1 })).rejects.toThrow(message);
  });

  const longGroup = (row: (index: number) => string) =>
    `city,n\n${Array.from({ length: 150_000 }, (_, index) => `${row(index)}\n`).join('')}`;
  const [OSLO, MIXED] = [longGroup(() => 'Oslo,200'), longGroup((index) => `Oslo,${index % 2 ? -300 : 300}`)];

  test.each([
    ...['Total', 'Oslo Total', 'SUM', 'Soma', 'Totaal', 'Gesamt', 'Yhteensä', '汇总', 'Всего', 'ИТОГ'].map(
      (label, index) => [label, `${OSLO}${' '.repeat(index % 3)}${label},30000000\n`],
    ),
    ['a group that cancels out', `${MIXED}Oslo,7\nOslo Total,7\n`],
    ['a short group', `${OSLO}Rio,1\nRio,2\nTotal,3\n`],
  ])('a subtotal past the first megabyte is refused: %s', async (_, text) => {
    await expect(store({ 'a.csv': `${text}Bern,1\n` }, { format: 'csv' })).rejects.toThrow(
      /as on line 15000\d/,
    );
  });

  test('a long table may have a firm or a product called Total', async () => {
    const rows = 'Total,150\nRio,1\nColgate,1\nColgate,5\nColgate Total,4\nBern,1\n';
    expect((await store({ 'a.csv': OSLO + rows }, { format: 'csv' })).contents.leftOut).toBeUndefined();
  });

  test('a long table may speak of subtotals, and may keep them', async () => {
    expect(await numbers(`${LONG}b,see the subtotal,2\nc,x,4\n`)).toHaveLength(6002);
    expect(await numbers(`${LONG}Subtotal,,2\nc,x,4\n`, { totals: 'keep' })).toHaveLength(6002);
  });
});

describe('headers', () => {
  test.each([
    [',name,,name\n1,a,1.5,aa\n2,b,2.5,bb\n', ['column1', 'name', 'column3', 'name_2']],
    ['a,a,a_2,,Column4\nv,w,x,y,z\n', ['a', 'a_3', 'a_2', 'column4_2', 'Column4']],
  ])('%j has names of its own', async (text, names) => {
    expect(Object.keys((await table(text))[0])).toEqual(names);
  });

  test.each(['Details,,Values\nitem,kind,n\na,x,1\nb,y,2\n', 'Where,Size,Size\nitem,n,m\na,1,2\nb,3,4\n'])(
    'two rows of names in %j are a question',
    async (text) => {
      await expect(table(text)).rejects.toThrow(/lines 1 and 2 both look like column names.*--header-line/);
      expect(await table(text, undefined, { headerLine: 2 })).toHaveLength(2);
    },
  );

  test('a first row with a word for a number is data', async () => {
    expect(await table('item,n,m\na,TBD,TBD\nb,1,2\n')).toHaveLength(2);
  });

  test("later files' names are spelled as the first file's are", async () => {
    expect(
      await table({ 'a.csv': 'shop,kg\nx,1\n', 'b.csv': 'KG,Shop\n2,y\n', 'c.csv': 'kg,Kg\n3,4\n' }),
    ).toEqual([
      { shop: 'x', kg: '1' },
      { shop: 'y', kg: '2' },
      { kg: '3', Kg: '4' },
    ]);
  });

  test('folders named NAME=VALUE give columns', async () => {
    const files = {
      'site=a%2Fb/year=2024/0.csv': 'n\n1\n',
      'site=__HIVE_DEFAULT_PARTITION__,year=2025/0.csv': 'n\n2\n',
      'site=other/year=2026/0.csv': 'n,site\n3,own\n',
    };
    expect(await table(files, { site: 'string', year: 'number' })).toEqual([
      { site: 'a/b', year: 2024 },
      { site: '', year: 2025 },
      { site: 'own', year: 2026 },
    ]);
  });
});

describe('quotes after a backslash', () => {
  test.each([
    [String.raw`"say \"hi\" now"`, 'say "hi" now'],
    [String.raw`"5\""`, '5"'],
    [String.raw`"a \"b\", c\\"`, 'a "b", c\\'],
    [String.raw`"C:\dir\"`, 'C:\\dir\\'],
  ])('%s is %s', async (written, text) => {
    expect(await table(`text,more\n${written},"x"\n`)).toEqual([{ text, more: 'x' }]);
  });

  test('that first appear late in a file name the option', async () => {
    const text = `${LONG}b,"say \\"hi\\"",2\n`;
    await expect(table(text)).rejects.toThrow(/--escape backslash/);
    expect((await table(text, undefined, { escape: 'backslash' })).at(-1).note).toBe('say "hi"');
  });
});

test.each([['shop,n\na,$10\na,€20\n'], [{ 'a.csv': 'shop,n\na,$10\n', 'b.csv': 'shop,n\na,20 €\n' }]])(
  'mixed currencies in %j are an error that names them',
  async (files) => {
    await expect(numbers(files)).rejects.toThrow(/is in €, and others are in \$/);
    expect(await numbers(files, { currencies: 'ignore' })).toEqual([10, 20]);
  },
);
