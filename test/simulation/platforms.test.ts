import { expect, test } from 'vitest';
import { openLab } from './lab.ts';

test('a job with an environment waits for a PC of its platform, and runs only there', async () => {
  // The second PC gives no platform, as one of an older version.
  const lab = await openLab(3, { allowsPrograms: true });
  lab.world.setProfile(lab.pcs[0], { platform: 'linux-64' });
  const seen = lab.watch();
  const environment = { dataset: (await lab.put()).id, platform: 'win-64' };
  const job = await lab.submit(
    { maps: 6 },
    {},
    { entry: { environment, platform: 'win-64' }, traits: { programs: ['Rscript'] } },
  );
  await lab.until(() => seen.jobs[0]?.waiting?.code === 'no-pc-of-platform');
  lab.world.setProfile(lab.pcs[2], { platform: 'win-64' });
  expect((await lab.outcome(job)).state).toBe('succeeded');
  expect(new Set(lab.attempts.map(({ pc }) => pc))).toEqual(new Set([lab.pcs[2]]));
});

test('a program waits for a sandbox when the only PC that has one has no slots', async () => {
  const lab = await openLab(2, { allowsPrograms: false });
  lab.world.setProfile(lab.pcs[0], { allowsPrograms: true, slots: 0 });
  const seen = lab.watch();
  const job = await lab.submit({ maps: 2 }, {}, { traits: { programs: ['Rscript'] } });
  await lab.until(() => Boolean(seen.jobs[0]?.waiting));
  expect(seen.jobs[0].waiting.code).toBe('programs-not-allowed');
  lab.pcs[1].programs = ['Rscript'];
  lab.world.setProfile(lab.pcs[1], { allowsPrograms: true });
  expect((await lab.outcome(job)).state).toBe('succeeded');
});
