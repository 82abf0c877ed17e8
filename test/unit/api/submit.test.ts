import { expect, test } from 'vitest';
import type { Storage } from '../../../core/storage/types.ts';
import { submitJob } from '../../../core/api/handlers/jobs/submit.ts';
import { describeJob } from '../../../core/engine/task/describe.ts';
import { jobOptionsSchema } from '../../../core/job/types.ts';
import { requireRoomFor } from '../../../core/scheduler/queue-limits.ts';
import { openLab } from '../../simulation/lab.ts';
import { never } from '../../simulation/user.ts';
import { stage } from '../../simulation/stages.ts';

const person = (id: string) => ({ id, name: id, pc: 'pc' });

test.each(['this PC', 'another PC'])(
  'a job is refused if %s deletes its input while its code is being stored',
  async (where) => {
    const lab = await openLab(2, {}, { checked: false });
    const dataset = await lab.put();
    const { catalog, storage, runtime } = lab.pcs[1].process!;
    const deleter = lab.pcs[where === 'this PC' ? 1 : 0].process!;
    const racing: Storage = {
      ...storage,
      openWriter(owner, options) {
        const real = storage.openWriter(owner, options);
        const addBlob = async (bytes, signal) => {
          await deleter.catalog.add({ kind: 'deletion', id: runtime.newId(), at: 0, target: dataset.id });
          return real.addBlob(bytes, signal);
        };
        return { ...real, addBlob };
      },
    };
    const executor = { describe: async () => describeJob({ map() {} }, {}) };
    const submission = {
      program: { name: 'job' },
      options: jobOptionsSchema.parse({}),
      inputs: [{ name: '', dataset: dataset.id }],
      sides: [],
    };
    const services = { catalog, runtime, storage: racing, executor };
    const submitting = submitJob(services, submission, null, { person: person('ada'), signal: never });
    await expect(lab.settle(submitting)).rejects.toMatchObject({ code: 'input-deleted' });
    expect(catalog.jobs()).toEqual([]);
  },
);

const planOf = (maps: number, reducers = 0) => ({
  version: 1 as const,
  inputs: [{ index: 0, splitCounts: [maps] }],
  reducers,
  sampled: [],
  partsInOrder: true,
});
const stagesOf = (...counts: number[]) => ({
  ...planOf(0),
  stages: counts.map((tasks, number) =>
    stage(tasks, counts[number + 1] ?? 0, { reads: number > 0 ? [{ stage: number - 1, whole: false }] : [] }),
  ),
});
const queued = (owner: string, jobs: number, maps: number) =>
  Array(jobs).fill({ owner: person(owner), plan: planOf(maps) });

test.each([
  ['the most tasks', planOf(200_000), [], undefined],
  ['one task more', planOf(200_000, 1), [], 'too-many-tasks'],
  ['too many runs', planOf(2001, 10_000), [], 'shuffle-too-wide'],
  ['the most tasks in stages', stagesOf(199_999, 1), [], undefined],
  ['one task more in stages', stagesOf(200_000, 1), [], 'too-many-tasks'],
  ['too many runs between stages', stagesOf(4000, 4000, 2000), [], 'stages-too-wide'],
  ["a person's last job", planOf(1), queued('ada', 999, 1), undefined],
  ['one job more', planOf(1), queued('ada', 1000, 1), 'own-queue-full'],
  ['too many tasks over several jobs', planOf(1), queued('ada', 2, 100_000), 'own-queue-full'],
  ["somebody else's full queue", planOf(100_000), queued('bo', 1000, 200), undefined],
  ['a full room', planOf(1), [...queued('bo', 1000, 1), ...queued('cy', 1000, 1)], 'queue-full'],
])('admission with %s', (_, plan, unfinished, code) => {
  let refusal;
  try {
    requireRoomFor(person('ada'), plan, unfinished);
  } catch (error) {
    refusal = error.code;
  }
  expect(refusal).toBe(code);
});
