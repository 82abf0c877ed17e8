import { describe, expect, test } from 'vitest';
import { openLab } from './lab.ts';

const reducers = (count: number) => ({ options: { reducers: count } });

describe('a job', () => {
  test.each([
    { name: 'hashed', partition: 'hash', count: 3, parts: 3, inOrder: false },
    { name: 'ranged', partition: 'range', count: 3, parts: 3, inOrder: true },
    { name: 'with no reducers', partition: 'hash', count: 0, parts: 20, inOrder: true },
  ] as const)(
    '$name runs each task once and leaves nothing behind',
    async ({ partition, count, parts, inOrder }) => {
      const lab = await openLab(4);
      const job = await lab.submit({ maps: 20 }, {}, { traits: { partition }, ...reducers(count) });
      const outcome = await lab.outcome(job);
      expect(outcome).toMatchObject({
        state: 'succeeded',
        result: { parts: { chunkCounts: Array(parts).fill(1), inOrder } },
      });
      const samples = lab.started('sample').length;
      expect(samples > 0).toBe(partition === 'range');
      const { attempts, logs, rates } = await lab.detail(job);
      expect(attempts.map(({ state }) => state)).toEqual(Array(samples + 20 + count).fill('committed'));
      expect(new Set(attempts.map(({ node }) => node)).size).toBe(4);
      expect(logs).toHaveLength(samples + 20);
      expect(rates.at(-1)!.input).toBeCloseTo(1e5, -1);
      await lab.until(() => lab.pcs.every((pc) => pc.process!.executor.files.size === 0));
    },
  );

  test.each([0, 2])('with no input and %i reducers succeeds', async (count) => {
    const lab = await openLab(2);
    const job = await lab.submit(await lab.put({ chunks: 0 }), {}, reducers(count));
    expect(await lab.outcome(job)).toMatchObject({ state: 'succeeded', tally: { recordsIn: 0 } });
  });

  test('of tiny tasks waits for no timer', async () => {
    const lab = await openLab(3);
    const job = await lab.submit({ maps: 60 }, { mapMs: 0, reduceMs: 0 }, reducers(4));
    expect((await lab.outcome(job)).durationMs).toBeLessThan(60);
  });

  test.each([
    { reduceMs: 0, pcs: 1 },
    { reduceMs: 60, pcs: 1 },
    { reduceMs: 3000, pcs: 3 },
  ])(
    'that is small, and mapped by one PC, has reduces of $reduceMs ms on $pcs',
    async ({ reduceMs, pcs }) => {
      const lab = await openLab(3);
      const job = await lab.submit({ maps: 1 }, { mapMs: 50, reduceMs }, reducers(reduceMs ? 6 : 2));
      await lab.outcome(job);
      expect(new Set((await lab.detail(job)).attempts.map(({ node }) => node)).size).toBe(pcs);
    },
  );

  test('reads at least 90% of a large input where it is stored', async () => {
    const lab = await openLab(9);
    const dataset = await lab.put({ chunks: 60, chunkBytes: 64e6 });
    const job = await lab.submit(dataset, { mapMs: 1500, spread: 0.3 }, reducers(4));
    await lab.outcome(job);
    const maps = (await lab.detail(job)).attempts.filter(({ kind }) => kind === 'map');
    expect(maps.filter(({ local }) => local).length / maps.length).toBeGreaterThanOrEqual(0.9);
  });

  test('shuffles while its maps run, and tells its time left', async () => {
    const lab = await openLab(3);
    const seen = lab.watch();
    const job = await lab.submit({ maps: 60 }, { mapMs: 1000, reduceMs: 3000 }, reducers(6));
    await lab.until(() => seen.jobs[0]?.map.fraction > 0.6);
    const [{ shuffle, remainingMs, waiting }] = seen.jobs;
    expect(shuffle.fraction).toBeGreaterThan(0.4);
    expect(waiting).toBeNull();
    expect(seen.pcs.flatMap(({ slots }) => slots)).toMatchObject(Array(6).fill({ job, kind: 'map' }));
    const actualMs = await lab.until(() => lab.pcs[0].process!.catalog.outcome(job));
    expect(Math.abs(remainingMs! / actualMs - 1)).toBeLessThan(0.35);
  });

  test('fails at its first bad record', async () => {
    const lab = await openLab(3);
    const job = await lab.submit({ maps: 60 }, { badRecord: 2 });
    expect(await lab.outcome(job)).toMatchObject({ state: 'failed', failure: { message: 'Bad record 2' } });
    expect(lab.attempts.length).toBeLessThanOrEqual(12);
  });

  test('is cancelled from any PC, even one that has lost its master', async () => {
    const lab = await openLab(4);
    const [first, second] = [
      await lab.submit({ maps: 9 }, { endless: true }),
      await lab.submit({ maps: 9 }, { endless: true }),
    ];
    await lab.cancel(first);
    expect((await lab.detail(first)).attempts[0].state).toBe('cancelled');
    lab.world.kill(lab.pcs[0], { powerCut: true });
    await lab.cancel(second);
    expect((await lab.outcome(second)).state).toBe('cancelled');
    await lab.until(() => lab.pcs.flatMap(lab.runningOn).length === 0, 5000);
  });

  test('keeps to its limit of PCs', async () => {
    const lab = await openLab(6);
    await lab.outcome(await lab.submit({ maps: 30 }, {}, { options: { maxPcs: 2, reducers: 8 } }));
    expect(new Set(lab.attempts.map(({ pc }) => pc)).size).toBe(2);
  });
});

describe('a PC', () => {
  test('in use gives way at once, at no cost to the job, but runs its own user’s jobs', async () => {
    const lab = await openLab(2);
    const [other, desk] = lab.pcs;
    const seen = lab.watch();
    const job = await lab.submit({ maps: 4 }, { mapMs: 5000 }, { at: other });
    for (let round = 0; round < 6; round++) {
      await lab.until(() => lab.runningOn(desk).length === 2);
      lab.world.setProfile(desk, { availability: 'in-use' });
      await lab.until(() => lab.runningOn(desk).length === 0, 10);
      if (round < 5) lab.world.setProfile(desk, { availability: 'free' });
    }
    lab.world.setProfile(other, { availability: 'paused' });
    expect((await lab.outcome(await lab.submit({ maps: 4 }, {}, { at: desk }))).state).toBe('succeeded');
    expect(seen.jobs.find(({ id }) => id === job)!.waiting!.message).toBe(
      `Waiting until nobody is using ${desk.id}.`,
    );
    lab.world.setProfile(desk, { availability: 'free' });
    expect((await lab.outcome(job)).state).toBe('succeeded');
  });

  test.each(['drain', 'pause'])('under a %s setting runs nothing', async (setting) => {
    const lab = await openLab(3);
    const pc = lab.pcs[1];
    const job = await lab.submit({ maps: 30 });
    await lab.until(() => lab.runningOn(pc).length > 0);
    await lab.settle(lab.pcs[0].process!.catalog.set(`${setting}/${pc.id}`, true));
    const since = lab.clock.now;
    expect(lab.runningOn(pc)).toEqual([]);
    await lab.outcome(job);
    expect(lab.attempts.filter((attempt) => attempt.pc === pc && attempt.at > since)).toEqual([]);
  });

  test('runs a native program only if it allows and has it', async () => {
    const lab = await openLab(3);
    const seen = lab.watch();
    const job = await lab.submit({ maps: 6 }, {}, { traits: { programs: ['awk'] } });
    await lab.until(() => seen.jobs[0]?.waiting?.message.includes('a PC that may run programs'));
    lab.world.setProfile(lab.pcs[0], { allowsPrograms: true });
    await lab.until(() => seen.jobs[0].waiting?.message.includes('a PC that has awk'));
    lab.pcs[1].programs = ['awk'];
    lab.world.setProfile(lab.pcs[1], { allowsPrograms: true });
    expect((await lab.outcome(job)).state).toBe('succeeded');
    expect(new Set(lab.attempts.map(({ pc }) => pc))).toEqual(new Set([lab.pcs[1]]));
  });
});

describe('slots', () => {
  test.each([500, 600_000])('are shared by submitter, not by job, when tasks take %i ms', async (mapMs) => {
    const lab = await openLab(4);
    for (let count = 0; count < 3; count++) await lab.submit({ maps: 100 }, { mapMs }, { by: 'greedy' });
    await lab.submit({ maps: 100 }, { mapMs }, { by: 'modest' });
    await lab.clock.run(4250);
    const owners = lab.pcs.flatMap(lab.runningOn).map(({ job }) => job.entry.owner.name);
    expect(owners.filter((name) => name === 'modest')).toHaveLength(4);
  });

  test('are shared by person, whatever their PCs and their names', async () => {
    const lab = await openLab(4);
    const owners = [
      ...lab.pcs.slice(0, 3).map(({ id }) => ({ id: 'roaming', pc: id })),
      { id: 'seated', pc: lab.pcs[0].id },
    ];
    for (const owner of owners)
      await lab.submit({ maps: 100 }, { mapMs: 500 }, { entry: { owner: { ...owner, name: 'student' } } });
    await lab.clock.run(4250);
    const running = lab.pcs.flatMap(lab.runningOn).map(({ job }) => job.entry.owner.id);
    expect(running.filter((id) => id === 'seated')).toHaveLength(4);
  });

  test('held by endless jobs still go round, and each wait has a reason', async () => {
    const lab = await openLab(2, { slots: 1 });
    const seen = lab.watch();
    const dataset = await lab.put();
    const endless = [];
    for (const by of ['a', 'b', 'c']) endless.push(await lab.submit(dataset, { endless: true }, { by }));
    const good = [];
    for (let count = 0; count < 27; count++)
      good.push(await lab.submit(dataset, { mapMs: 50 }, { by: `student ${count}` }));
    await lab.clock.run(1000);
    expect(seen.jobs.map(({ waiting }) => waiting?.code)).toEqual([
      undefined,
      ...Array(29).fill('slots-busy'),
    ]);
    for (const job of good) expect((await lab.outcome(job)).state).toBe('succeeded');
    for (const job of endless) await lab.cancel(job);
    await lab.until(() => lab.pcs.flatMap(lab.runningOn).length === 0, 100);
  });
});

describe('backup attempts', () => {
  async function duration(size: number, slow: boolean, backupTasks: boolean, model: object) {
    const lab = await openLab(size, { slots: 1 });
    if (slow) lab.pcs[2].slowdown = 10;
    const job = await lab.submit(
      { maps: 20 },
      { mapMs: 1500, reduceMs: 1500, ...model },
      { options: { reducers: 6, backupTasks } },
    );
    return (await lab.outcome(job)).durationMs;
  }

  test.each([{}, { quiet: true }, { headStart: 0.9 }, { headStart: 1 }])(
    'hide a PC that is ten times slower, with progress %j',
    async (model) => {
      const healthy = await duration(5, false, true, model);
      expect((await duration(6, true, true, model)) / healthy).toBeLessThan(1.15);
      expect((await duration(6, true, false, model)) / healthy).toBeGreaterThan(2);
    },
  );

  test.each([1, 10])(
    'cost under 3%% on healthy PCs, when one partition is %i times the others',
    async (skew) => {
      const lab = await openLab(6);
      const job = await lab.submit(
        { maps: 80 },
        { mapMs: 2000, reduceMs: 4000, spread: 0.5, skew },
        reducers(12),
      );
      await lab.outcome(job);
      const { attempts } = await lab.detail(job);
      const time = (some: typeof attempts) =>
        some.reduce((total, { startMs, endMs }) => total + endMs! - startMs, 0);
      expect(time(attempts.filter(({ backupOf }) => backupOf)) / time(attempts)).toBeLessThan(0.03);
    },
  );
});
