import { describe, expect, test } from 'vitest';
import { workbookOf } from './packed.ts';
import { store } from './support.ts';

const read = (sheets, reading = {}, parts = {}) => store({ 'a.xlsx': workbookOf(sheets, parts) }, reading);

/** The column names, and then each record, with `|` between cells. */
async function table(...given: Parameters<typeof read>) {
  const stored = await read(...given);
  const columns = stored.contents.columns!;
  return [columns, ...stored.values().map((row) => columns.map((name) => row[name]))].map((cells) =>
    cells.join('|'),
  );
}

/** `a|1` is a row of a text and a number. */
const rowsOf = (lines) =>
  lines.map((line) =>
    line.split('|').map((cell) => (cell === '' ? null : /^[1-9][\d.]*$/.test(cell) ? Number(cell) : cell)),
  );

test.each([
  {
    name: 'a label belongs to each of its rows',
    merges: ['A4:A5', 'A2:A3'],
    rows: ['team|hours', 'red|1', '|2', 'blue|8', '|16', '|32'],
    want: ['team|hours', 'red|1', 'red|2', 'blue|8', 'blue|16', '|32'],
  },
  {
    name: 'an amount counts once, even as text or with a copy hidden under it',
    merges: ['B2:B3', 'C2:C3', 'D2:D3'],
    rows: ['who|fee|tax|tip', 'a|100|$5|7', 'b|||7'],
    want: ['who|fee|tax|tip', 'a|100|$5|7', 'b|||'],
  },
  {
    name: 'a whole number in the first column, a code and a date are labels',
    merges: ['A2:A3', 'B2:B3', 'C2:C3'],
    rows: ['year|zip|day|n', '2024|00420|2024-01-02|1', '|||2'],
    want: ['year|zip|day|n', '2024|00420|2024-01-02|1', '2024|00420|2024-01-02|2'],
  },
  {
    name: 'a record that is two rows high is one record',
    merges: ['A1:A2', 'B1:B2', 'A3:A4', 'B3:B4'],
    rows: ['k|n', '', 'a|1', '', 'b|2'],
    want: ['k|n', 'a|1', 'b|2'],
  },
  {
    name: 'a value that is merged across stays in its first column',
    merges: ['B2:C3', 'A2:A1048576'],
    rows: ['k|from|to|n', 'a|closed||1', '|||2'],
    want: ['k|from|to|n', 'a|closed||1', 'a|closed||2'],
  },
  {
    name: 'titles are no header',
    merges: ['A1:D2', 'A3:B3', 'C3:D3'],
    rows: ['Report', '', 'North||Printed today', 'a|b|c|d', 'x|1|2|3', 'y|1|2|3', 'z|1|2|3'],
    want: ['a|b|c|d', 'x|1|2|3', 'y|1|2|3', 'z|1|2|3'],
  },
  {
    name: 'nor are titles beside a logo',
    merges: ['A1:A2', 'B1:E1', 'B2:E2'],
    rows: ['ACME|Report', '|Spring', 'a|b|c|d|e', 'x|1|2|3|4', 'y|1|2|3|4'],
    want: ['a|b|c|d|e', 'x|1|2|3|4', 'y|1|2|3|4'],
  },
  {
    name: 'a name over two columns names both',
    merges: ['B1:C1'],
    rows: ['id|name||n', 'x|Ann|Lee|1', 'y|Bo|Ek|2'],
    want: ['id|name|name_2|n', 'x|Ann|Lee|1', 'y|Bo|Ek|2'],
  },
  {
    name: 'a header of two rows is joined',
    merges: ['A1:E1', 'A2:A3', 'B2:C2', 'D2:E2'],
    rows: ['Report', 'team|2023||2024', '|Q1|Q2|Q1|Q2', 'red|1|2|3|4'],
    want: ['team|2023 Q1|2023 Q2|2024 Q1|2024 Q2', 'red|1|2|3|4'],
  },
  {
    name: 'so is one with nothing merged down, if its lower names repeat',
    merges: ['B1:C1', 'D1:E1'],
    rows: ['|plan||real', 'team|in|out|in|out', 'red|1|2|3|4'],
    want: ['team|plan in|plan out|real in|real out', 'red|1|2|3|4'],
  },
  {
    name: 'lower names that differ are enough',
    merges: ['A1:A3', 'B1:D1', 'B2:C2', 'D2:D3'],
    rows: ['team|sales', '|EU||US', '|old|new', 'red|1|2|3'],
    want: ['team|old|new|US', 'red|1|2|3'],
  },
  {
    name: 'groups above a whole header are left out',
    merges: ['B1:C1'],
    rows: ['Details|Values', 'city|amount|n', 'Oslo|1|2'],
    want: ['city|amount|n', 'Oslo|1|2'],
  },
  {
    name: 'the header line may be its last row',
    merges: ['A1:A2', 'B1:C1'],
    reading: { headerLine: 2 },
    rows: ['team|sales', '|2023|2024', 'red|1|2'],
    want: ['team|sales 2023|sales 2024', 'red|1|2'],
  },
  {
    name: 'a table with no header keeps its first rows',
    merges: ['A1:A2'],
    reading: { columns: ['team', 'who'] },
    rows: ['red|Ann', '|Bo'],
    want: ['team|who', 'red|Ann', 'red|Bo'],
  },
])('merged cells: $name', async ({ rows, merges, reading, want }) => {
  expect(await table({ Data: { rows: rowsOf(rows), merges } }, reading)).toEqual(want);
});

test('a merged whole number in the first column is a label only by its name', async () => {
  const under = (name) =>
    table({ Data: { rows: rowsOf([`${name}|who`, '100|a', '|b']), merges: ['A2:A3'] } });
  await expect(under('fee')).rejects.toThrow(/row 2: 100 is merged over several rows/);
  await expect(under('paid')).rejects.toThrow(/could be an amount or a label/);
  for (const name of ['order_id', 'No.', '序号'])
    expect(await under(name)).toEqual([`${name}|who`, '100|a', '100|b']);
});

describe('a cell means what the spreadsheet shows', () => {
  async function shown(cases, parts = {}) {
    const rows = cases.map(([number, format]) => ['x', { number, format }]);
    const values = (await read({ Data: [['k', 'v'], ...rows] }, {}, parts)).values();
    return cases.map(([number, format], index) => [number, format, values[index].v]);
  }

  test('in the 1900 system', async () => {
    const cases = [
      [15, 14, '1900-01-15'],
      [59.5, 22, '1900-02-28T12:00:00'],
      [60, 14, '1900-02-29'],
      [61, 14, '1900-03-01'],
      [0, 14, '1900-01-00'],
      [-2, 14, '1899-12-28'],
      [46040, 31, '2026-01-18'],
      [46040, 'yyyy"年"m"月"', '2026-01-18'],
      [46040, 'yyyy年m月d日', '2026-01-18'],
      [46040, '[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy', '2026-01-18'],
      [46040, 'DD.MM.YYYY;@', '2026-01-18'],
      [46040.5, 'yyyy-mm-ddThh:mm:ss', '2026-01-18T12:00:00'],
      [46040.5, 14, '2026-01-18T12:00:00'],
      [46040.999999999, 22, '2026-01-19'],
      [1e10, 14, '10000000000'],
      [0, 20, '00:00:00'],
      [0.75, 'h:mm AM/PM', '18:00:00'],
      [1.25, 'hh:mm', '06:00:00'],
      [46040.25, 'hh:mm', '2026-01-18T06:00:00'],
      [1.234 / 86_400, 'mm:ss.000', '00:00:01.234'],
      [1.5 / 86_400, 47, '00:00:01.500'],
      [1.5, '[h]:mm', '36:00:00'],
      [500, 46, '12000:00:00'],
      [-0.0625, '[mm]:ss', '-01:30:00'],
    ];
    expect(await shown(cases)).toEqual(cases);
  });

  test.each(['1', 'true'])('in the 1904 system, marked %s', async (mark) => {
    const cases = [
      [0, 14, '1904-01-01'],
      [60, 14, '1904-03-01'],
      [44578.5, 22, '2026-01-18T12:00:00'],
      [0.5, 20, '12:00:00'],
      [-0.5, 20, '-12:00:00'],
      [1.5, 46, '36:00:00'],
    ];
    expect(await shown(cases, { settings: `<workbookPr date1904="${mark}"/>` })).toEqual(cases);
  });

  test('codes keep their zeros, and amounts their digits', async () => {
    const cases = [
      [420, '00000', '00420'],
      [123456, '00000', '123456'],
      [12345678, '000\\-00\\-0000', '012-34-5678'],
      [42, '"ID-"0000', 'ID-0042'],
      [612345678, '0#" "##" "##" "##" "##', '06 12 34 56 78'],
      [4.5, '00000', '4.5'],
      [1234.567, '#,##0.00 "EUR"', '1234.567'],
      [5, '00" kg"', '5'],
      [5, '0 "days"', '5'],
      [5, '0.0 h', '5'],
      [5, 'Standard', '5'],
      [5, 'G/通用格式', '5'],
      [5, '[Red]General', '5'],
      [5, '0.00E+00', '5'],
      [0.125, 9, '0.125'],
      [5, '0[', '5'],
      ['1790000000000000101', 1, '1790000000000000101'],
    ];
    expect(await shown(cases)).toEqual(cases);
  });
});

describe('a formula with no saved result', () => {
  const sheet = (...cells) => [['k', 'cost'], ...cells.map((cell) => ['x', cell])];
  const unsaved = { xml: '<f>1+1</f><v/>' };

  test('is an error that names the cells', async () => {
    const Data = sheet(unsaved, 7, { xml: '<f t="shared" si="0"/>' }, { xml: '<f>A1</f>', type: 'str' });
    await expect(read({ Data })).rejects.toThrow(
      /sheet "Data": B2, B4, B5\. Open it in a spreadsheet.*save it/,
    );
    await expect(read({ Data: sheet(...Array(500).fill(unsaved)) })).rejects.toThrow('B9, B10 … B501.');
    await expect(read({ Data: [[unsaved]] })).rejects.toMatchObject({ code: 'unsaved-formulas' });
  });

  test('is told from an empty result, and matters only in the sheet that is read', async () => {
    const Data = sheet({ xml: '<f>""</f><v></v>', type: 'str' }, { xml: '<f>1+1</f><v>2</v>' });
    expect(await table({ Notes: [['Printed'], [unsaved]], Data })).toEqual(['k|cost', 'x|', 'x|2']);
  });

  test('may have a 0 in its place', async () => {
    const [zero, two] = [0, 2].map((result) => ({ xml: `<f>A1</f><v>${result}</v>` }));
    const parts = { settings: '<calcPr fullCalcOnLoad="1"/>' };
    await expect(read({ Data: sheet(zero, zero) }, {}, parts)).rejects.toThrow(/0 in place.*B2, B3/);
    expect(await table({ Data: sheet(zero, two) }, {}, parts)).toEqual(['k|cost', 'x|0', 'x|2']);
    expect(await table({ Data: sheet(zero) })).toEqual(['k|cost', 'x|0']);
  });
});

test('charts, dialogs and macros are passed over, unless one is asked for', async () => {
  const others = {
    Chart: { type: 'chartsheet' },
    Dialog: { type: 'dialogsheet' },
    Macros: { type: 'xlMacrosheet', rows: rowsOf(['a|b']) },
  };
  const sheets = { ...others, Data: rowsOf(['k|v', 'a|1']) };
  for (const sheet of [undefined, '*', 'data'])
    expect(await table(sheets, { sheet })).toEqual(['k|v', 'a|1']);
  await expect(read(sheets, { sheet: 'chart' })).rejects.toThrow('"Chart" of a.xlsx is a chart');
  await expect(read(others)).rejects.toMatchObject({ code: 'sheet-no-cells' });
});

test('text is read however a program wrote it', async () => {
  const strings =
    '<si/><si><r><t>東</t></r><r><t xml:space="preserve"> 京</t></r><rPh><t>とう</t></rPh></si>';
  const inline = (xml) => `<x:c t="inlineStr"><x:is><x:t>${xml}</x:t></x:is></x:c>`;
  const rows = [
    inline('a') + inline('<![CDATA[<b>]]>'),
    '<x:c t="s"><x:v>1</x:v></x:c>' + inline('&#128512;&#x41;&amp;lt;_x005F_x0041_'),
    '<x:c t="d"><x:v>2026-01-18T00:00:00</x:v></x:c>\n <x:c t="d">\n <x:v>02:24:00</x:v>\n </x:c>',
  ];
  const xml = `\ufeff<x:worksheet xmlns:x="x"><x:sheetData><x:row>${rows.join('</x:row><x:row>')}</x:row></x:sheetData></x:worksheet>`;
  expect(await table({ Data: { xml } }, {}, { strings })).toEqual([
    'a|<b>',
    '東 京|😀A&lt;_x0041_',
    '2026-01-18|02:24:00',
  ]);
});

test.each([
  ['damaged-file', '<row r="1"><c r="A1"><v>1</v></c>'],
  ['damaged-file', '<row r="1"><c r="A1" t="s"><v>9</v></c></row></worksheet>'],
  ['damaged-file', '<row r="1"><c r="A1"><v>1</v></c><c r="A1"><v>2</v></c></row></worksheet>'],
  ['workbook-too-large', '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></worksheet>'],
])('a sheet that cannot be read is refused as %s: %s', async (code, xml) => {
  await expect(read({ Data: { xml: `<worksheet>${xml}` } })).rejects.toMatchObject({ code });
});

test('plain cells read alike beside others, and a cell in a comment is none', async () => {
  const text = (place: string, xml: string) => `<c r="${place}" t="inlineStr"><is>${xml}</is></c>`;
  const rows = [
    text('A1', '<t>a</t>') + text('B1', '<t xml:space="preserve">b</t>'),
    text('A2', '<t>x &amp; y</t>') + '<c r="B2" s="0"><f>1+1</f><v>2</v></c><c r="C2" s="0"/>',
    text('A3', '<t>p > q</t>') + '<c t="n" r="B3"><v>3</v></c>',
    text('A4', '<r><t>r,</t></r><r><t>s</t></r>') + '<c><v>4</v></c>',
  ].map((cells, index) => `<row r="${index + 1}" spans="1:2">${cells}</row>`);
  for (const comment of ['', '<!-- <c r="D4"><v>9</v></c> -->']) {
    const xml = `<worksheet><sheetData>${rows.join('')}${comment}</sheetData></worksheet>`;
    expect(await table({ Sheet: { xml } })).toEqual(['a|b', 'x & y|2', 'p > q|3', 'r,s|4']);
  }
});
