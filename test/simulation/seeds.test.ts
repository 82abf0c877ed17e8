import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { PLANTED_BUGS } from './planted-bugs.ts';
import { FIRST_SEED_WITH_FORGETTING, FIRST_SEED_WITH_STAGES, simulate } from './scenario.ts';

test.each([
  [100, 1],
  [40, FIRST_SEED_WITH_STAGES],
  [15, FIRST_SEED_WITH_FORGETTING],
])('no promise is broken in %i seeded storms from seed %i', async (count, first) => {
  let succeeded = 0;
  for (let seed = first; seed < first + count; seed++) {
    const run = await simulate(seed).catch((cause) => {
      throw new Error(`Replay it with: npm run simulate -- --seed ${seed}`, { cause });
    });
    succeeded += run.succeeded;
  }
  expect(succeeded).toBeGreaterThan(first === FIRST_SEED_WITH_FORGETTING ? 0 : count);
});

test.each([
  [4129, 'a job is submitted when no disk has a byte free'],
  [8189, 'a PC joins while a reduce waits at the one PC where it has failed'],
])('no promise is broken by seed %i, in which %s', async (seed) => {
  await expect(simulate(seed)).resolves.toMatchObject({ pcs: 2 });
});

test('a seed replays the same story', async () => {
  const stories: string[][] = [[], []];
  for (const story of stories) await simulate(7, (line) => story.push(line));
  expect(stories[0].length).toBeGreaterThan(100);
  expect(stories[1]).toEqual(stories[0]);
});

test.each(Object.entries(PLANTED_BUGS))(
  'the planted bug %s is caught',
  { timeout: 600_000 },
  async (bug, { seed }) => {
    const script = fileURLToPath(new URL('simulate.ts', import.meta.url));
    const { stdout } = await promisify(execFile)(process.execPath, [
      script,
      '--plant',
      bug,
      '--from',
      String(seed),
    ]);
    const caughtBy = Number(new RegExp(`^${bug} is caught by seed (\\d+): `).exec(stdout)![1]);
    // The seed must break a promise because of the bug, and not by itself.
    await expect(simulate(caughtBy)).resolves.toBeDefined();
  },
);
