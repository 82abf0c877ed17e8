import assert from 'node:assert/strict';
import type { Profile } from '../../core/cluster/types.ts';
import type { Activity } from '../../core/scheduler/types.ts';
import type { Dataset } from '../../core/storage/catalog/entries.ts';
import { Promises } from './promises.ts';
import { never, User } from './user.ts';
import { World, type Pc } from './world.ts';

type Submit = Parameters<User['submit']>;

/** A simulated room for one scripted story. The promises are checked after every step, as in a seeded run. */
export async function openLab(
  size: number,
  profile: Partial<Profile> = {},
  { checked = true, beforeStart }: { checked?: boolean; beforeStart?: (pcs: Pc[]) => void } = {},
) {
  const world = new World(1);
  const { clock } = world;
  const promises = checked ? new Promises(world) : undefined;
  const user = new User(world);
  if (promises) user.onAcknowledged = promises.acknowledge;
  const attempts: {
    pc: Pc;
    job: string;
    attempt: string;
    kind: string;
    stage?: number;
    task: number;
    at: number;
  }[] = [];
  world.attempted.on(({ process, ...attempt }) =>
    attempts.push({ ...attempt, pc: process.pc, at: clock.now }),
  );
  const all = Array.from({ length: size }, () => world.add(profile));
  beforeStart?.(all);
  for (const pc of all) world.start(pc);

  /** Returns how long it took. */
  async function until(done: () => unknown, limitMs = 600_000) {
    const start = clock.now;
    assert(await clock.run(limitMs, () => !!done()), `still waiting for ${done.toString()}`);
    return clock.now - start;
  }

  async function settle<Value>(work: Promise<Value>) {
    let settled = false;
    work.finally(() => (settled = true)).catch(() => {});
    await until(() => settled);
    return work;
  }

  await clock.run(1000);
  const isWhole = ({ process }: Pc) => process!.view.members.filter(({ online }) => online).length === size;
  while (!all.every(isWhole)) await clock.run(1000);
  await clock.run(1000);
  const { master, backup } = all[0].process!.view;
  const rank = ({ id }: Pc) => (id === master ? 0 : id === backup ? 1 : 2);
  /** The first master, its backup, then the rest. */
  const pcs = all.toSorted((a, b) => rank(a) - rank(b));
  const desk = () => pcs.findLast((pc) => pc.process && !pc.process.backlog)!.process!;
  const put = (options?: Parameters<User['put']>[1]) => settle(user.put(desk(), options));

  return {
    world,
    clock,
    promises: promises!,
    pcs,
    attempts,
    until,
    settle,
    put,
    /** With no dataset, the job has one map task for each of `maps` records. */
    async submit(input: Dataset | { maps: number }, model?: Submit[2], how?: Submit[3] & { at?: Pc }) {
      const dataset = 'maps' in input ? await put({ chunks: 1, recordsEach: input.maps }) : input;
      return (await settle(user.submit(how?.at?.process ?? desk(), dataset, model, how))).id;
    },
    stages: async (...given: Parameters<User['stages']> extends [unknown, ...infer Rest] ? Rest : never) =>
      (await settle(user.stages(desk(), ...given))).id,
    command: async (values: number, model?: Submit[2], how?: Submit[3]) =>
      (await settle(user.command(desk(), values, model, how))).id,
    async outcome(job: string, at?: Pc) {
      const outcome = () => (at?.process ?? desk()).catalog.outcome(job);
      await until(outcome);
      return outcome()!;
    },
    detail: (job: string) => settle(desk().jobs.detail(job, never)),
    cancel(job: string) {
      promises?.cancelled.add(job);
      return settle(desk().jobs.cancel(job));
    },
    /** The latest activity, as the last PC sees it. */
    watch(at = pcs.at(-1)!) {
      const seen: Activity = { jobs: [], pcs: [] };
      at.process!.jobs.watch((activity) => Object.assign(seen, activity));
      return seen;
    },
    runningOn: (pc: Pc) =>
      [...(pc.process?.executor.running.values() ?? [])].filter(({ signal }) => !signal.aborted),
    started: (kind: string) => attempts.filter((attempt) => attempt.kind === kind),
  };
}
