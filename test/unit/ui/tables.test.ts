import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { usualAxes } from '../../../renderer/data/chart/axes.ts';
import { numberTicks, timeTicks } from '../../../renderer/data/chart/ticks.ts';
import { layOutStages } from '../../../renderer/job/stages/stage-layout.ts';
import { isUntouched, type BuiltinJob } from '../../../renderer/workbench/draft/draft.ts';
import { inputNamesOf, programChoiceOf } from '../../../renderer/workbench/draft/request.ts';
import { namesUsed, paramNamesOf, sqlName } from '../../../renderer/workbench/sql/query-text.ts';

test('no two stages share a place, and no line between them passes behind a third', async () => {
  const plans = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 16 });
  await fc.assert(
    fc.property(plans, (plan) => {
      const stages = plan.map((picks, index) => ({
        reads: index === 0 ? [] : picks.map((pick) => ({ stage: pick % index, whole: false })),
      }));
      const cells = layOutStages(stages);
      expect(new Set(cells.map((cell) => JSON.stringify(cell))).size).toBe(cells.length);
      for (const [index, { reads }] of stages.entries())
        for (const { stage } of reads) {
          const [from, to] = [cells[stage]!, cells[index]!];
          expect(from.column).toBeLessThan(to.column);
          expect(
            cells.filter(({ row, column }) => row === from.row && column > from.column && column < to.column),
          ).toEqual([]);
        }
    }),
    { seed: 14 },
  );
});

test.each([
  [
    { city: 'text', count: 'integer', sum: 'decimal' },
    { kind: 'bar', x: 'city', y: 'sum' },
  ],
  [
    { month: 'date', region: 'text', revenue: 'double' },
    { kind: 'line', x: 'month', y: 'revenue' },
  ],
  [
    { year: 'integer', births: 'integer' },
    { kind: 'line', x: 'year', y: 'births' },
  ],
  [
    { height: 'double', weight: 'double' },
    { kind: 'scatter', x: 'height', y: 'weight' },
  ],
  [{ total: 'decimal' }, undefined],
  [{ a: 'text', b: 'date' }, undefined],
] as const)('the first chart of %o', (kinds, axes) => {
  expect(usualAxes(Object.entries(kinds).map(([name, kind]) => ({ name, kind })))).toEqual(axes);
});

test('an axis is brief, and its labels still differ', () => {
  expect(numberTicks([2020, 2025])).toEqual(['2020', '2025']);
  expect(numberTicks([0, 1_500_000, 3_000_000])).toEqual(['0', '1.5M', '3M']);
  expect(numberTicks([0.1 + 0.2, 0.00001])).toEqual(['0.3', '0.00001']);
  const labels = (...times: string[]) => timeTicks(times.map((time) => Date.parse(`${time}Z`)));
  expect(labels('2026-01-01T00:00', '2027-01-01T00:00')).toEqual(['2026', '2027']);
  expect(labels('2026-01-01T00:00', '2026-02-01T00:00')).toEqual(['2026-01', '2026-02']);
  expect(labels('2026-01-01T00:00', '2026-01-01T06:00')).toEqual(['01-01 00:00', '01-01 06:00']);
});

test("a query's parameters and names are not looked for in its strings or comments", () => {
  const query = `select '$no', $$ $none $$, "Big ""one""" -- $nor, other\nfrom 销售 where a > $least /* $x */ or b = $least`;
  expect(paramNamesOf(query)).toEqual(['least']);
  expect(namesUsed(query, ['big "one"', '销售', 'other'])).toEqual(['big "one"', '销售']);
  expect(['city', '城市', 'Order', 'sales-2', 'a"b'].map(sqlName)).toEqual([
    'city',
    '城市',
    '"Order"',
    '"sales-2"',
    '"a""b"',
  ]);
});

test('stacked steps are one program, and are not sent after a built-in that gives no table', () => {
  const job: BuiltinJob = {
    kind: 'builtin',
    builtin: 'distinct',
    params: {},
    setAside: {},
    more: [{ id: 2, builtin: 'join', params: { on: 'city,gone' } }],
  };
  expect(programChoiceOf(job, { 2: { main: ['city'], second: null } }).source).toEqual({
    steps: [
      { builtin: 'distinct', params: {} },
      { builtin: 'join', params: { on: 'city' }, right: 'right3' },
    ],
  });
  expect(inputNamesOf(job).further).toEqual(['right3']);
  expect(isUntouched(job)).toBe(false);
  expect(programChoiceOf({ ...job, builtin: 'sort' }, {}).source).toEqual({ builtin: 'sort' });
});
