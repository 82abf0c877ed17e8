import { describe, expect, test } from 'vitest';
import { openLab } from './lab.ts';
import { scanOf, stage } from './stages.ts';

// The lab itself checks each success against a run of the same stages on one PC.

type Lab = Awaited<ReturnType<typeof openLab>>;
const SUCCEEDED = { state: 'succeeded' };
const NO_BACKUPS = { options: { backupTasks: false } };

const reading = (...stages: number[]) => ({
  reads: stages.map((number) => ({ stage: number, whole: false })),
});
const whole = (number: number) => ({ reads: [{ stage: number, whole: true }] });
/** A scan, two shuffles and a gather. */
const chain = (tasks: number) => [
  stage(tasks, tasks, { scans: [scanOf(tasks, tasks)] }),
  stage(tasks, tasks, reading(0)),
  stage(tasks, 1, reading(1)),
  stage(1, 0, whole(2)),
];
const attemptsAt = (lab: Lab, number: number) => lab.attempts.filter((attempt) => attempt.stage === number);
const countsOf = (lab: Lab) => [0, 1, 2, 3].map((number) => attemptsAt(lab, number).length);

describe('with no fault', () => {
  test.each([1, 4])('four PCs of %i slots get one task of each stage, and nothing waits', async (slots) => {
    const lab = await openLab(4, { slots });
    const dataset = await lab.put({ chunks: 4, chunkBytes: 16e6 });
    const job = await lab.stages(dataset, chain(4), { mapMs: 50, reduceMs: 50 });
    const outcome = await lab.outcome(job);
    expect(outcome.result).toMatchObject({
      reading: { format: 'parquet' },
      files: 1,
      parts: { inOrder: true },
    });
    expect(countsOf(lab)).toEqual([4, 4, 4, 1]);
    for (const number of [0, 1, 2]) expect(new Set(attemptsAt(lab, number).map(({ pc }) => pc)).size).toBe(4);
    expect(outcome.durationMs).toBeLessThan(4 * 50 + 40);
    const { attempts } = await lab.detail(job);
    expect(attempts.filter((attempt) => attempt.stage === 0)).toMatchObject(
      Array(4).fill({ kind: 'map', local: true }),
    );
    expect(attempts.at(-1)).toMatchObject({ kind: 'reduce', stage: 3 });
  });

  test('independent stages run at once, and progress is shown for each', async () => {
    const lab = await openLab(4, { slots: 1 });
    const seen = lab.watch();
    const scan = stage(2, 2, { scans: [scanOf(2, 2)] });
    const job = await lab.stages(await lab.put(), [scan, scan, stage(2, 0, reading(0, 1))], { mapMs: 1000 });
    await lab.until(() => seen.jobs[0]?.map.running === 4);
    expect(seen.jobs[0].map.total).toBe(6);
    expect(seen.jobs[0].stages!.map(({ running }) => running)).toEqual([2, 2, 0]);
    expect(await lab.outcome(job)).toMatchObject(SUCCEEDED);
  });

  test('a PC fetches a whole output once, however many of its tasks read it', async () => {
    const lab = await openLab(3, { slots: 4 });
    const job = await lab.stages(await lab.put(), [stage(1, 1), stage(30, 0, whole(0))]);
    await lab.outcome(job);
    expect(lab.world.running.map(({ executor }) => executor.runsFetched).sort((a, b) => a - b)).toEqual([
      0, 1, 1,
    ]);
  });

  test('a stage may have no tasks', async () => {
    const lab = await openLab(2);
    const job = await lab.stages(await lab.put(), [stage(0, 2), stage(2, 0, reading(0))]);
    expect(await lab.outcome(job)).toMatchObject(SUCCEEDED);
  });

  test('a short job gets slots beside a long one, which can then be cancelled', async () => {
    const lab = await openLab(2, { slots: 2 });
    const dataset = await lab.put({ chunks: 4 });
    const long = await lab.stages(dataset, chain(4), { reduceMs: 1e6 }, { by: 'ann' });
    await lab.until(() => attemptsAt(lab, 1).length === 4);
    const short = await lab.stages(dataset, chain(4), {}, { by: 'bo' });
    expect((await lab.outcome(short)).durationMs).toBeLessThan(30_000);
    await lab.cancel(long);
    await lab.until(() => lab.world.running.every(({ executor }) => executor.files.size === 0));
  });
});

describe('a lost PC', () => {
  async function killedDuring(number: number, victim: number, randomKeys = false) {
    const lab = await openLab(4, { slots: 1 });
    const job = await lab.stages(
      await lab.put({ chunks: 4 }),
      chain(4),
      { reduceMs: 1000, randomKeys },
      NO_BACKUPS,
    );
    await lab.until(() => attemptsAt(lab, number).length === 4);
    await lab.clock.run(500);
    lab.world.kill(lab.pcs[victim]);
    expect(await lab.outcome(job)).toMatchObject(SUCCEEDED);
    return lab;
  }

  test.each([
    ['a worker', 2],
    ['the master', 0],
  ])('that is %s costs only its own tasks, back to the first stage', async (_, victim) => {
    expect(countsOf(await killedDuring(2, victim))).toEqual([5, 5, 5, 1]);
  });

  test('whose output comes out differently costs every task that read it', async () => {
    const [, second, third] = countsOf(await killedDuring(2, 2, true));
    expect(Math.max(second, third)).toBeGreaterThanOrEqual(8);
  });

  test('costs nothing if its outputs have been fetched', async () => {
    const lab = await openLab(4, { slots: 1 });
    const job = await lab.stages(await lab.put({ chunks: 4 }), chain(4), { reduceMs: 8000 }, NO_BACKUPS);
    await lab.until(() => attemptsAt(lab, 3).length === 1);
    await lab.clock.run(500);
    lab.world.kill(lab.pcs.find((pc) => pc !== attemptsAt(lab, 3)[0].pc)!);
    expect(await lab.outcome(job)).toMatchObject(SUCCEEDED);
    expect(countsOf(lab)).toEqual([4, 4, 4, 1]);
  });

  test.each([1, 2])('with the last copy of a chunk is waited for by name (%i ranges)', async (ranges) => {
    const lab = await openLab(5, { slots: 1 });
    const dataset = await lab.put({ chunks: 1 });
    const holders = lab.pcs.filter(({ id }) => dataset.homes[dataset.contents.chunks[0].id].includes(id));
    const seen = lab.watch(lab.pcs.find((pc) => !holders.includes(pc)));
    const stages = [stage(1, 1), stage(2, 0, { ...whole(0), scans: [scanOf(1, ranges)] })];
    const job = await lab.stages(dataset, stages, { mapMs: 10_000 });
    await lab.until(() => lab.attempts.length > 0);
    for (const pc of holders) lab.world.kill(pc);
    await lab.until(() => seen.jobs[0]?.waiting?.code === 'holders-offline');
    for (const pc of holders) lab.world.start(pc);
    expect(await lab.outcome(job)).toMatchObject(SUCCEEDED);
  });
});

test('a slow PC is backed up in every stage', async () => {
  const lab = await openLab(4, { slots: 1 });
  lab.pcs[2].slowdown = 100;
  const job = await lab.stages(await lab.put({ chunks: 4 }), chain(4), { mapMs: 500, reduceMs: 500 });
  expect((await lab.outcome(job)).durationMs).toBeLessThan(8000);
  const backups = (await lab.detail(job)).attempts.filter(({ backupOf }) => backupOf);
  expect(new Set(backups.map((attempt) => attempt.stage))).toEqual(new Set([0, 1, 2]));
});

test.each([2, 4])(
  'a firewall that keeps one of %i PCs from moving data only delays the job',
  async (size) => {
    const lab = await openLab(size, { slots: 1 });
    const dataset = await lab.put({ chunks: 4 });
    const job = await lab.stages(dataset, chain(4));
    lab.world.cut([lab.pcs[1]], lab.pcs, { links: lab.world.bulkCuts });
    expect(await lab.outcome(job)).toMatchObject(SUCCEEDED);
  },
);
