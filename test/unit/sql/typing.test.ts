import { tmpdir } from 'node:os';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { examineDate } from '../../../core/formats/csv/dates.ts';
import { isMissing, readNumber } from '../../../core/formats/csv/numbers.ts';
import { mergeFindings } from '../../../core/formats/typed/findings.ts';
import { instantSql, isMissingSql, numberSql, valueSql } from '../../../core/sql/cells.ts';
import { Database } from '../../../core/sql/database.ts';
import { literal } from '../../../core/sql/text.ts';
import { quickInstantSql, quickNumberSql } from '../../../core/sql/written.ts';
import { decideColumn } from '../../../core/sql/typing/decide.ts';
import { examine, ORIGIN } from '../../../core/sql/typing/examine.ts';
import { JsonRows } from '../../../core/sql/typing/json-rows.ts';
import { Rows } from '../../../core/sql/typing/rows.ts';

const database = await Database.open({ folders: [], spillFolder: tmpdir(), memoryBytes: 2 ** 30 });
const seed = 14;

const each = async (cells: string[], sql: string) =>
  (
    await database.rows(
      `select cast(${sql} as VARCHAR) from (select unnest(from_json($1, '["VARCHAR"]')) as c)`,
      [JSON.stringify(cells)],
    )
  ).map(([value]) => value as string | null);

function profiled(cells: string[]) {
  const rows = new Rows({ known: ['c'] });
  for (const cell of cells) {
    rows.line++;
    rows.slots[0]!.setText(cell, ORIGIN.written);
    rows.add();
  }
  return { stored: rows.slots[0]!.profile.storedType, columns: rows.takeFindings(), skipped: 0 };
}

/** Types the chunks as one column, and reads each as it would be stored. */
async function typed(chunks: string[][], choices = {}) {
  const profiles = chunks.map(profiled);
  const [found] = profiles.reduce<any>((sum, next) => mergeFindings(sum, next), undefined).columns;
  const column = decideColumn(found, choices, chunks.length);
  const values: (string | null)[] = [];
  for (const [index, { stored }] of profiles.entries()) {
    const sql = `cast(c as ${stored})`;
    expect(await each(chunks[index]!, sql)).toEqual(chunks[index]);
    values.push(...(await each(chunks[index]!, valueSql(column, { sql, type: stored }))));
  }
  return { ...column, values };
}

const oneOf = (...choices: string[]) => fc.constantFrom(...choices);
const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((some) => some.join(''));
const rarely = (...choices: string[]) =>
  fc.oneof({ weight: 4, arbitrary: fc.constant('') }, oneOf(...choices));
const numberLike = joined(
  rarely(' ', '(', '-', '−', '+', '$', '€ ', '-$', '\u3000'),
  oneOf(
    '',
    '0',
    '1',
    '12',
    '999',
    '1234',
    '１２',
    '07',
    '9223372036854775807',
    '9223372036854775808',
    'inf',
    'NA',
  ),
  rarely(',000', '.200', ' 345', "'345", '\u202f345', ',12,345', '.200.300', ',200,300'),
  oneOf('', '', '.5', ',5', '.50', '.000', ',250', '.', '.0'),
  rarely('e3', 'E-2', '%', ' %', ' €', '-', ')', ' ', ' kg'),
);
const NUMBERS = await fc.sample(numberLike, { seed, numRuns: 6000 });
const asDouble = (text: string | null) =>
  text === null ? null : Number(text.replace('inf', 'Infinity')) + 0;

test.each(['.', ',', '?'] as const)('SQL reads numbers as jobs do, with the mark %s', async (mark) => {
  const values = await each(NUMBERS, numberSql('c', { decimal: mark === '?' ? undefined : mark }));
  for (const [index, cell] of NUMBERS.entries()) {
    const number = readNumber(cell, mark);
    const expected = number === undefined || number === 'ambiguous' ? null : Number(number) + 0;
    expect([cell, asDouble(values[index]!)]).toEqual([cell, expected]);
  }
  const quick = await each(
    NUMBERS,
    quickNumberSql('c', { decimal: mark === '?' ? undefined : mark }, 'DOUBLE'),
  );
  expect(quick.map(asDouble)).toEqual(values.map(asDouble));
  expect(await each(NUMBERS, isMissingSql('c'))).toEqual(NUMBERS.map((cell) => String(isMissing(cell))));
});

test('a column of numbers has their values, however it is cut into chunks', async () => {
  const cell = fc.constantFrom(
    ...NUMBERS.filter((one) => one !== '' && examine(one, ORIGIN.written).traits[0] === 'number'),
  );
  const chunks = fc.array(
    fc.array(fc.oneof(cell, oneOf('NA', '1.200', '-0', '3')), { minLength: 1, maxLength: 3 }),
    { minLength: 1, maxLength: 2 },
  );
  for (const [some, decimal] of await fc.sample(fc.tuple(chunks, oneOf('.', ',')), { seed, numRuns: 150 })) {
    const { type, values } = await typed(some, { decimal, currencies: 'ignore' });
    if (some.flat().every(isMissing)) continue;
    const expected = some
      .flat()
      .map((one) => (isMissing(one) ? null : Number(readNumber(one, decimal as '.')) || 0));
    expect([some, type, values.map((value) => (value === null ? null : asDouble(value) || 0))]).toEqual([
      some,
      type,
      expected,
    ]);
  }
});

test('cells of one form have one verdict', async () => {
  const cell = fc.oneof(
    fc.stringMatching(/^-?[0019]{1,20}([.,][0019]{1,4}){0,3}$/),
    fc.stringMatching(
      /^(2024|2023|0000)-(02|13)-(28|29)([ T](23|24):59:(59|60)(\.5{0,2})?(Z|\+01:00|-1:00)?)?$/,
    ),
  );
  const cells = (await fc.sample(cell, { seed, numRuns: 20_000 })).filter(
    (one) => examine(one, 0).traits[0] !== 'text',
  );
  const expected = Object.groupBy(
    cells.flatMap((one) => examine(one, 0).traits),
    String,
  );
  const { seen } = profiled(cells).columns[0]!;
  expect(Object.fromEntries(Object.entries(seen).map(([trait, { count }]) => [trait, count]))).toEqual(
    Object.fromEntries(Object.entries(expected).map(([trait, all]) => [trait, all!.length])),
  );
});

test('SQL reads a cell as a date just where typing does', async () => {
  const dateLike = joined(
    rarely('Mon, ', 'tuesday ', ' '),
    oneOf(
      '2026-01-31',
      '2026/2/3',
      '2026年1月31日',
      '29.02.2026',
      '29.2.2024',
      '31 Jan 2026',
      '1-march-69',
      'Sept. 3, 2026',
      '13/1/70',
      '1/13/2026',
      '2-2-2026',
      '1/2/2026',
      '13/13/2026',
      '3 Foo 2026',
      '0000-01-01',
    ),
    oneOf('', ' 9:05', 'T23:59:59.1234567', ', 12:30 am', ' 1:00:00PM', ' 24:00', ' 25:00'),
    rarely('Z', ' CET', '+0530', ' GMT-8 (Pacific)', ' CST', ' Europe/Oslo', ' '),
  );
  const cells = await fc.sample(dateLike, { seed, numRuns: 3000 });
  for (const dates of [undefined, 'dmy', 'mdy'] as const)
    expect(await each(cells, quickInstantSql('c', { dates }))).toEqual(
      await each(cells, instantSql('c', { dates })),
    );
  for (const [index, value] of (await each(cells, instantSql('c'))).entries()) {
    const date = examineDate(cells[index]!);
    expect([cells[index], value !== null]).toEqual([
      cells[index],
      !!date && date.kind !== 'unknownZone' && date.order !== 'either',
    ]);
  }
});

test.each<[string[], string, (string | null)[]]>([
  [['9223372036854775807', '-5'], 'BIGINT', ['9223372036854775807', '-5']],
  [['1', 'NA', '-'], 'BIGINT', ['1', null, null]],
  [['1.5', '2', '1,234.25'], 'DECIMAL(18,2)', ['1.50', '2.00', '1234.25']],
  [['0.30000000000000004', 'NaN'], 'DOUBLE', ['0.30000000000000004', null]],
  [['1.000000000000000001'], 'DECIMAL(38,18)', ['1.000000000000000001']],
  [['36:00:00', ' ', '-', 'n/a'], 'INTERVAL', ['36:00:00', null, null, null]],
  [['10:00:00', ' ', '-', 'none'], 'TIME', ['10:00:00', null, null, null]],
  [['2026-01-31', ' ', '-', 'NaN'], 'DATE', ['2026-01-31', null, null, null]],
  [['true', ' ', '-', 'None'], 'BOOLEAN', ['true', null, null, null]],
  [['00420', '420'], 'VARCHAR', ['00420', '420']],
  [['+4712345678'], 'VARCHAR', ['+4712345678']],
  [['NA', 'NO'], 'VARCHAR', ['NA', 'NO']],
  [['True', ' false', 'NA'], 'BOOLEAN', ['true', 'false', null]],
  [['31 Jan 69', 'Feb 3, 2026', '2026年1月31日'], 'DATE', ['2069-01-31', '2026-02-03', '2026-01-31']],
  [['1/2/2026', '1/13/2026 1:05 pm'], 'TIMESTAMP', ['2026-01-02 00:00:00', '2026-01-13 13:05:00']],
  [['2026-01-31', '2026-01-31T02:24:00.5'], 'TIMESTAMP', ['2026-01-31 00:00:00', '2026-01-31 02:24:00.5']],
  [
    ['2026-01-31T10:00:00+05:30', '2026-01-31 00:30 CET'],
    'TIMESTAMP WITH TIME ZONE',
    ['2026-01-31 04:30:00+00', '2026-01-30 23:30:00+00'],
  ],
  [['12:05 am', '14:00:01.5'], 'TIME', ['00:05:00', '14:00:01.5']],
  [['36:00:00', '-0:30:00', '08:00:00'], 'INTERVAL', ['36:00:00', '-00:30:00', '08:00:00']],
])('%j are %s', async (cells, type, values) => {
  expect(await typed([cells])).toMatchObject({ type, values });
  expect(await typed(cells.map((cell) => [cell]))).toMatchObject({ type, values });
});

test.each<[string[], object, string, string]>([
  [['1', '2', '#DIV/0!'], {}, 'cells', '#DIV/0!'],
  [['2026-01-31', '2026-02-30'], {}, 'cells', '2026-02-30'],
  [['1,5', '1.5', '1.200'], {}, 'number', '1.200'],
  [['13/1/2026', '1/13/2026'], {}, 'order', '13/1/2026'],
  [['13/1/2026'], { dates: 'mdy' }, 'order', '13/1/2026'],
  [['2026-01-31 10:00 CST'], {}, 'zone', '2026-01-31 10:00 CST'],
  [['7.0', '7.5'], { types: { c: 'integer' } }, 'type', '7.5'],
  [['7', '1.250'], { types: { c: 'integer' } }, 'type', '1.250'],
  [['1', '2'], { types: { c: 'boolean' } }, 'type', '2'],
  [['2026-01-31 10:00'], { types: { c: 'date' } }, 'type', '2026-01-31 10:00'],
])('%j with %j have the problem %s', async (cells, choices, fault, cell) => {
  expect(await typed([cells], choices)).toMatchObject({
    type: 'VARCHAR',
    problem: { detail: { fault, cell } },
  });
});

test('products of two decimals, and their sums, do not overflow', async () => {
  for (const cell of ['9999999.99', '99999999.99', '9999999999999999.99']) {
    const { type } = await typed([[cell]]);
    const value = `cast(${literal(cell)} as ${type})`;
    await database.run(
      `select sum(${value} * ${value}), sum(${value} * 1000000), sum(${value} + ${value}) from range(9)`,
    );
  }
});

test('JSON is read in place just where it is valid', () => {
  const damaged = fc
    .tuple(
      fc.dictionary(oneOf('a', 'é', 'b"'), fc.jsonValue({ maxDepth: 2 })),
      fc.nat(),
      rarely(',', '"', '}', '0', '\t', '\\', '.', 'e'),
    )
    .map(([value, at, extra]) =>
      Array.from(JSON.stringify(value))
        .toSpliced(at % JSON.stringify(value).length, 0, extra)
        .join(''),
    );
  const attempt = (work: () => unknown) => Promise.try(work).catch(() => 'invalid');
  return fc.assert(
    fc.asyncProperty(damaged, async (text) => {
      const [rows, bytes] = [new Rows({}), Buffer.from(text)];
      const read = () => {
        new JsonRows(rows).read(bytes, 0, bytes.length);
        const cells = rows.slots.map(({ key, bytes: own, start, end, origin }) => {
          const cell = own?.toString('utf8', start, end) ?? 'null';
          return [key, own && origin === ORIGIN.quoted ? cell : JSON.parse(cell)];
        });
        return Object.fromEntries(cells);
      };
      expect(await attempt(read)).toEqual(await attempt(() => JSON.parse(text)));
    }),
    { seed, numRuns: 2000 },
  );
});
