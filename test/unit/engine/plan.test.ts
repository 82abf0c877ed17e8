import { expect, test } from 'vitest';
import { describeJob } from '../../../core/engine/index.ts';
import { planJob } from '../../../core/engine/plan.ts';
import { jobOptionsSchema } from '../../../core/job/types.ts';

function plan(chunkCount, bytes, records, steps = {}, options = {}) {
  const chunks = Array.from({ length: chunkCount }, (_, n) => ({ id: String(n), bytes, records }));
  const contents = { reading: { format: 'lines' as const }, files: 1, chunks };
  return planJob(describeJob({ map() {}, ...steps }, {}), jobOptionsSchema.parse(options), [
    { name: '', contents },
  ]);
}

test('a few megabytes make enough tasks for a room', () => {
  expect(plan(1, 3e6, 50_000).splits).toHaveLength(80);
});

test('each of a list of parameters gets a task', () => {
  expect(plan(1, 300, 100).splits).toHaveLength(100);
});

test('a terabyte makes a task for each chunk and 800 reducers', () => {
  const { splits, reducers } = plan(15_000, 66e6, 660_000);
  expect([splits.length, reducers]).toEqual([15_000, 792]);
});

test("the command's number of reducers beats the job's, and only ranges are sampled", () => {
  expect(plan(1, 3e6, 50_000, { reducers: 2 }, { reducers: 7 })).toMatchObject({
    reducers: 7,
    sampled: [],
    partsInOrder: false,
  });
  expect(plan(1, 3e6, 50_000, { partition: 'range' })).toMatchObject({
    sampled: [0, 10, 20, 30, 40, 50, 60, 70],
    partsInOrder: true,
  });
});
