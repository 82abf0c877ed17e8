import { expect, test } from 'vitest';
import { runStatesOf } from '../../core/formats/runs/parts.ts';
import { PAUSE_MS_MAX } from '../../core/scheduler/agent/slots.ts';
import { openLab } from './lab.ts';

const PROGRAMS = { allowsPrograms: true, slots: 2 };
const letters = ({ result }) =>
  runStatesOf(result)
    .map((state) => (state ? (state.failed ? 'f' : 's') : 'w'))
    .join('');

test('short runs share attempts, and long ones get their own', async () => {
  const lab = await openLab(3, PROGRAMS);
  const short = await lab.command(10_000, { mapMs: 2 });
  expect((await lab.outcome(short)).state).toBe('succeeded');
  expect(lab.attempts.splice(0).length).toBeLessThan(150);
  const long = await lab.command(120, { mapMs: 1000 });
  expect((await lab.outcome(long)).durationMs).toBeLessThan(20_000 / 0.95);
  expect(lab.attempts).toHaveLength(120);
});

test('a long run among short ones holds none of them up', async () => {
  const lab = await openLab(2, PROGRAMS);
  const seen = lab.watch();
  const runMs = (run) => (run === 700 ? 3_600_000 : 2);
  await lab.command(2000, { runMs }, { options: { backupTasks: false } });
  expect(await lab.until(() => seen.jobs[0]?.map.done === 1999)).toBeLessThan(8000);
});

test('a cancelled job keeps its finished runs, and a retry makes only the rest', async () => {
  const lab = await openLab(3, PROGRAMS);
  const seen = lab.watch();
  const first = await lab.command(60, { mapMs: 1000, failsRun: (run) => run === 4 });
  await lab.until(() => seen.jobs[0]?.map.done >= 18);
  lab.world.kill(lab.pcs[0]);
  await lab.cancel(first);
  const cancelled = await lab.outcome(first);
  expect(letters(cancelled)).toMatch(/^ssssfs{13}.*w$/);
  lab.attempts.length = 0;
  const retry = await lab.command(
    60,
    { mapMs: 1000 },
    { entry: { retryOf: { job: first, dataset: cancelled.id } } },
  );
  expect(letters(await lab.outcome(retry))).toBe('s'.repeat(60));
  const missing = [...letters(cancelled)].flatMap((letter, run) => (letter === 's' ? [] : [run]));
  expect(lab.attempts.map(({ task }) => task).sort((a, b) => a - b)).toEqual(missing);
  expect(lab.pcs[2].process!.catalog.isKept(cancelled.id)).toBe(false);
});

test('a job whose first runs all fail stops early, and one with a success among them does not', async () => {
  const lab = await openLab(2, PROGRAMS);
  const hopeless = await lab.outcome(await lab.command(5000, { failsRun: () => true }));
  expect(hopeless.failure!.code).toBe('first-runs-failed');
  expect(hopeless.result!.runs!.failed).toBeLessThan(100);
  const slowSuccess = { failsRun: (run) => run !== 2, runMs: (run) => (run === 2 ? 5000 : 20) };
  const mixed = await lab.outcome(await lab.command(300, slowSuccess));
  expect(mixed.result!.runs).toMatchObject({ succeeded: 1, failed: 299 });
});

test('the runs that a broken PC fails are made on others', async () => {
  const lab = await openLab(3, PROGRAMS);
  const failsRun = (_, pc) => pc === lab.pcs[1].id;
  expect((await lab.outcome(await lab.command(200, { failsRun }))).state).toBe('succeeded');
});

test.each([
  { stays: 40_000, backupTasks: true, attempts: 1 },
  { stays: 200_000, backupTasks: true, attempts: 2 },
  { stays: 200_000, backupTasks: false, attempts: 1 },
  { stays: 2 * PAUSE_MS_MAX, backupTasks: false, attempts: 2 },
])(
  'a person who stays $stays ms costs a run $attempts attempts',
  async ({ stays, backupTasks, attempts }) => {
    const lab = await openLab(3, PROGRAMS);
    const desk = lab.pcs[2];
    lab.world.setProfile(desk, { slots: 0 });
    const job = await lab.command(1, { mapMs: 100_000 }, { options: { backupTasks } });
    await lab.clock.run(50_000);
    const [{ pc }] = lab.attempts;
    lab.world.setProfile(pc, { availability: 'in-use', reason: 'person' });
    await lab.clock.run(1000);
    expect([...pc.process!.executor.paused]).toEqual([job]);
    await lab.clock.run(stays);
    lab.world.setProfile(pc, { availability: 'free', reason: null });
    expect((await lab.outcome(job)).state).toBe('succeeded');
    const made = (await lab.detail(job)).attempts;
    expect(made).toHaveLength(attempts);
    expect(made[0].endMs! - made[0].startMs - made[0].pausedMs!).toBeCloseTo(
      attempts === 1 ? 100_000 : 50_000,
      -4,
    );
  },
);

test('a run is not paused when its PC needs the memory', async () => {
  const lab = await openLab(3, PROGRAMS);
  lab.world.setProfile(lab.pcs[2], { slots: 0 });
  await lab.command(1, { mapMs: 100_000 });
  await lab.until(() => lab.attempts.length === 1);
  lab.world.setProfile(lab.attempts[0].pc, { availability: 'in-use', reason: 'low-memory' });
  expect(await lab.until(() => lab.attempts.length === 2)).toBeLessThan(2000);
});

test.each([300, 40_000])('runs of several cores get their turn beside runs of %i ms', async (mapMs) => {
  const lab = await openLab(2, { ...PROGRAMS, slots: 4 });
  const narrow = await lab.command(5000, { mapMs, spread: 0.5 });
  await lab.clock.run(2000);
  const wide = await lab.command(4, { mapMs: 1000 }, { options: { cores: 4 }, by: 'another' });
  expect((await lab.outcome(wide)).durationMs).toBeLessThan(30_000);
  expect(lab.pcs[0].process!.catalog.outcome(narrow)).toBeUndefined();
});
