import { expect, test } from 'vitest';
import { openLab } from './lab.ts';

async function jobOnLateInput(mapMs: number) {
  const lab = await openLab(6);
  const submitter = lab.pcs.at(-1)!;
  const input = await lab.put({
    chunks: 16,
    recordsEach: 1,
    chunkBytes: 32e6,
    named: false,
    copiesLater: true,
  });
  expect(new Set(Object.values(input.homes).flat())).toEqual(new Set([submitter.id]));
  const job = await lab.submit(input, { mapMs }, { options: { reducers: 1 } });
  const copies = () => input.contents.chunks.map(({ id }) => lab.pcs[0]!.process!.storage.holders(id).length);
  return { lab, submitter, job, copies };
}

test('a quick job runs where its input lies, and the input is never copied', async () => {
  const { lab, submitter, job, copies } = await jobOnLateInput(100);
  let most = 0;
  await lab.until(() => ((most = Math.max(most, ...copies())), submitter.process!.catalog.outcome(job)));
  expect(await lab.outcome(job)).toMatchObject({ state: 'succeeded' });
  expect(new Set(lab.started('map').map(({ pc }) => pc.id))).toEqual(new Set([submitter.id]));
  expect(most).toBe(1);
});

test('a long job spreads over the room, and soon outlives its submitter', async () => {
  const { lab, submitter, job, copies } = await jobOnLateInput(60_000);
  await lab.until(() => new Set(lab.started('map').map(({ pc }) => pc)).size === 6, 4000);
  await lab.until(() => copies().every((count) => count === 3), 30_000);
  lab.world.kill(submitter);
  expect(await lab.outcome(job)).toMatchObject({ state: 'succeeded' });
});

test('a job whose submitter goes before the copies are made waits for it', async () => {
  const { lab, submitter, job } = await jobOnLateInput(1000);
  const seen = lab.watch(lab.pcs[0]);
  lab.world.kill(submitter);
  await lab.until(() => seen.jobs[0]?.waiting?.code === 'holders-offline');
  lab.world.start(submitter);
  expect(await lab.outcome(job, lab.pcs[0])).toMatchObject({ state: 'succeeded' });
});
