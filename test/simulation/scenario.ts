import assert from 'node:assert/strict';
import { membersOf, type Dataset } from '../../core/storage/catalog/entries.ts';
import { FAULTS, retired } from './faults.ts';
import { BULKY_COUNTERS } from './model.ts';
import { hasLeft, isOnDisk, Promises } from './promises.ts';
import { randomStages } from './stages.ts';
import { User } from './user.ts';
import { World, type Pc, type Process } from './world.ts';

const STORM_MS = 20_000;
/** Long enough for a benched PC to return, and for a held task to be tried again. */
const RECOVERY_MS_MAX = 20 * 60_000;
const CHECK_EVERY_MS = 250;

/** Seeds below this tell the stories that tests name them for. From here on, most jobs have stages. */
export const FIRST_SEED_WITH_STAGES = 1_000_000;

/** From here on, people also append, replace and forget, and the master forgets within seconds. */
export const FIRST_SEED_WITH_FORGETTING = 2_000_000;

export interface Run {
  pcs: number;
  steps: number;
  simulatedMs: number;
  faults: number;
  succeeded: number;
  /** Acknowledged entries that have left the catalog. */
  forgotten: number;
}

/** One seed: a room, some users and a storm of faults. Then all is put right, and every job must end. */
export async function simulate(seed: number, trace: World['trace'] = null): Promise<Run> {
  const world = new World(seed);
  world.trace = trace;
  const { random, clock } = world;
  const promises = new Promises(world);
  const onRejection = (error: any) =>
    void (world.fault ??= new Error('unhandled rejection', { cause: error }));
  process.on('unhandledRejection', onRejection);
  try {
    // Most rooms are small, where a fault is likelier to hit the PC that matters.
    const size = Math.floor(random.scale(2, random.chance(0.25) ? 41 : 10));
    world.repairAfterMs = random.pick([3000, 600_000]);
    const hasCommands = seed % 7 === 0;
    const forgets = seed >= FIRST_SEED_WITH_FORGETTING;
    if (forgets) world.forgetAfterMs = random.scale(50, 3000);
    for (let count = 0; count < size; count++) {
      const pc = world.add({
        slots: random.int(1, 3),
        alwaysOn: random.chance(0.1),
        allowsPrograms: hasCommands,
      });
      clock.at(random.scale(1, 1000), () => pc.process || retired.has(pc) || world.start(pc));
    }
    const actions = planUsers(world, promises, hasCommands, seed >= FIRST_SEED_WITH_STAGES, forgets);
    const repairs = planFaults(world, promises);
    await clock.run(
      STORM_MS,
      () => clock.steps % 64 === 0 && actions.pending === 0 && unfinished(world, promises).length === 0,
    );
    repairs.all();
    await recover(world, promises);
    const [{ catalog }] = world.running;
    const succeeded = catalog.jobs().filter(({ id }) => catalog.outcome(id)?.state === 'succeeded').length;
    const forgotten = [...promises.acknowledged.keys()].filter((id) =>
      hasLeft(world.running[0].pc, id),
    ).length;
    return {
      forgotten,
      pcs: size,
      steps: clock.steps,
      simulatedMs: clock.now,
      faults: repairs.struck,
      succeeded,
    };
  } finally {
    process.off('unhandledRejection', onRejection);
  }
}

function planUsers(
  world: World,
  promises: Promises,
  hasCommands: boolean,
  hasStages: boolean,
  forgets: boolean,
) {
  const { random, clock } = world;
  const user = new User(world);
  user.onAcknowledged = promises.acknowledge;
  user.isDeleted = (id) => promises.deleted.has(id);
  const actions = { pending: 0 };
  /** A user may be refused, but only with a message. */
  const later = (ms: number, act: (at: Process) => Promise<unknown>) => {
    actions.pending++;
    clock.at(clock.now + ms, () => {
      const at = random.pick(world.running.filter((process) => !process.backlog));
      if (!at) {
        actions.pending--;
        return;
      }
      act(at)
        .catch((error) => {
          world.note(`${at.pc.id} is refused: ${error}`);
          if (error.name !== 'UserError' && !at.dead) world.fault ??= error;
        })
        .finally(() => actions.pending--);
    });
  };
  const submit = async (at: Process, dataset: Dataset) => {
    const records = dataset.contents.chunks.reduce((total, chunk) => total + chunk.records, 0);
    const model = {
      mapMs: random.scale(20, 1500),
      reduceMs: random.scale(20, 2500),
      spread: 0.5,
      quiet: random.chance(0.2),
      randomKeys: random.chance(0.4),
      badRecord: records > 0 && random.chance(0.05) ? random.int(0, records - 1) : undefined,
      skipEvery: random.chance(0.25) ? random.int(1, 7) : undefined,
      ...(random.chance(0.04) && { counters: () => BULKY_COUNTERS, log: 'x'.repeat(2 ** 16) }),
    };
    const manifest = { partition: random.pick(['hash', 'range'] as const), splits: random.int(1, 12) };
    const options = {
      reducers: random.int(0, 5),
      backupTasks: random.chance(0.8),
      maxPcs: random.chance(0.1) ? 2 : undefined,
    };
    const { id } =
      hasStages && random.chance(0.85)
        ? await user.stages(
            at,
            dataset,
            randomStages(random, dataset.contents.chunks.length),
            { ...model, badRecord: undefined },
            { options },
          )
        : await user.submit(at, dataset, model, { traits: manifest, options });
    attend(at, id);
  };
  /** As a PC does it that may not have heard of the others' changes. */
  const change = async (at: Process, id: string) => {
    const dataset = at.catalog.current(id);
    if (!dataset) return;
    const members = membersOf(dataset);
    const act = random.pick(['append', 'append', 'replace', 'delete', 'read'] as const);
    if (act === 'read')
      return at.catalog.isKept(id) && !promises.deleted.has(id) && submit(at, at.catalog.dataset(id)!);
    if (act === 'append')
      return user.put(at, { entry: { appendsTo: { dataset: id, place: members.length } } });
    for (const member of members) promises.deleted.add(member);
    if (act === 'replace') return user.put(at, { entry: { replaces: members } });
    return user.add(at, {
      kind: 'deletion',
      id: world.newId(),
      at: 0,
      target: id,
      appends: members.slice(1),
    });
  };
  const attend = (at: Process, id: string) => {
    if (random.chance(0.3)) promises.watchWaits(at);
    for (let tries = forgets ? 3 : 0; tries > 0; tries--) {
      later(random.scale(500, 12_000), async (other) => {
        const outcome = other.catalog.outcome(id);
        if (!outcome || other.catalog.isForgotten(id)) return;
        promises.forgotten.add(id);
        if (outcome.result && random.chance(0.7)) {
          promises.resultsDeleted.add(id);
          await user.add(other, { kind: 'deletion', id: world.newId(), at: 0, target: outcome.id });
        }
        await user.add(other, { kind: 'deletion', id: world.newId(), at: 0, target: id });
      });
    }
    if (random.chance(0.12)) {
      later(random.scale(1, 6000), async (other) => {
        promises.cancelled.add(id);
        await other.jobs.cancel(id);
      });
    }
  };
  for (let count = random.int(1, 3); count > 0; count--) {
    later(random.scale(300, 5000), async (at) => {
      const chunks = random.chance(0.03) ? 0 : random.int(1, 4);
      const dataset = await user.put(at, {
        chunks,
        chunkBytes: Math.round(random.scale(1e3, 1e7)),
        named: random.chance(0.7),
      });
      await submit(at, dataset);
      for (let count = forgets && dataset.name !== null ? 4 : 0; count > 0; count--)
        later(random.scale(100, 12_000), (other) => change(other, dataset.id));
      if (dataset.name === null || !random.chance(0.25)) return;
      promises.deleted.add(dataset.id);
      await user.add(at, { kind: 'deletion', id: world.newId(), at: 0, target: dataset.id });
    });
  }
  for (let count = hasCommands ? 2 : 0; count > 0; count--) {
    later(random.scale(300, 5000), async (at) => {
      const [values, failing] = [Math.floor(random.scale(1, 2000)), random.pick([NaN, NaN, 11, 2])];
      const mapMs = random.scale(1000, 15_000) / values;
      const runMs = (run: number) => (run % 400 === 7 ? 4000 : mapMs);
      attend(
        at,
        (await user.command(at, values, { runMs, spread: 0.5, failsRun: (run) => run % failing === 0 })).id,
      );
    });
  }
  return actions;
}

function planFaults(world: World, promises: Promises) {
  const { random, clock } = world;
  const open = new Set<() => void>();
  // Each seed draws on only some kinds, so that one kind can pile up without the others hiding what it does.
  const kinds = Object.values(FAULTS).filter(() => random.chance(0.4));
  const storm = {
    struck: 0,
    over: false,
    all() {
      storm.over = true;
      for (const repair of open) repair();
      open.clear();
      for (const pc of world.pcs.values())
        if (pc.profile.availability !== 'free') world.setProfile(pc, { availability: 'free' });
    },
  };
  const strike = (target?: Pc) => {
    if (kinds.length === 0 || clock.now > STORM_MS || storm.over) return;
    const pcs = [...world.pcs.values()].filter((pc) => !retired.has(pc));
    const anyone = random.pick(pcs);
    const busy = world.running.filter(({ executor }) => executor.files.size > 0).map(({ pc }) => pc);
    const master = world.pcs.get(anyone.process?.view.master ?? '');
    const pc = random.pick([anyone, target ?? random.pick(busy), target, master]) ?? anyone;
    if (retired.has(pc)) return;
    const repair = random.pick(kinds)(world, pc, promises);
    storm.struck++;
    if (!repair) return;
    open.add(repair);
    clock.at(clock.now + random.scale(200, 12_000), () => open.delete(repair) && repair());
  };
  for (let count = random.int(0, 8); count > 0; count--) clock.at(random() * STORM_MS, () => strike());
  // Most faults are aimed at the moments when something is half done.
  const harshness = random.scale(0.5, 8);
  const aim = (chance: number, { pc }: Process, withinMs: number) => {
    if (random.chance(chance * harshness))
      clock.at(clock.now + random.scale(0.1, withinMs), () => strike(pc));
  };
  world.attempted.on(({ process, kind, stage }) =>
    aim(kind === 'reduce' || stage ? 0.25 : 0.06, process, 2500),
  );
  world.deposited.on(({ process }) => aim(0.08, process, 30));
  return storm;
}

function unfinished(world: World, promises: Promises): string[] {
  const { running } = world;
  const jobs = [...promises.acknowledged.values()].filter(({ kind }) => kind === 'job');
  return jobs
    .map(({ id }) => id)
    .filter((id) => running.length === 0 || !running.every(({ catalog }) => catalog.hasEnded(id)));
}

/** What is not yet as it should be once the faults are over. */
function unsettled(world: World, promises: Promises, expected: number): string | undefined {
  const { running } = world;
  if (running.length < expected) return 'some PCs are off';
  const [first] = running;
  if (running.some(({ view }) => view.master !== first.view.master))
    return 'the PCs follow different masters';
  const [job] = unfinished(world, promises);
  if (job) return `job ${job} has not ended on every PC`;
  for (const { pc, catalog, executor } of running) {
    if (executor.files.size + executor.running.size > 0) return `${pc.id} still has a job's files or tasks`;
    const missing = [...promises.acknowledged.keys()].find((id) => !isOnDisk(pc, id));
    if (missing) return `${pc.id} lacks entry ${missing}`;
    const listed = new Set(catalog.datasets().flatMap(membersOf));
    for (const entry of promises.acknowledged.values()) {
      if (
        entry.kind === 'dataset' &&
        entry.name !== null &&
        !promises.deleted.has(entry.id) &&
        !listed.has(entry.id)
      )
        return `${pc.id} does not list dataset ${entry.id}`;
      const going =
        entry.kind === 'deletion'
          ? [entry.target, ...(entry.appends ?? [])]
          : entry.kind === 'dataset'
            ? entry.replaces
            : [];
      const back = going?.find((id) => listed.has(id) || catalog.jobs().some((other) => other.id === id));
      if (back) return `${pc.id} lists ${back}, which was deleted`;
    }
    if (
      world.forgetAfterMs &&
      [...pc.disk.entries.keys()].sort().join() !== [...first.pc.disk.entries.keys()].sort().join()
    )
      return `${pc.id} and ${first.pc.id} differ in entries ${[...new Set(pc.disk.entries.keys()).symmetricDifference(new Set(first.pc.disk.entries.keys()))].join()}`;
    if (catalog.jobs().some(({ id }) => catalog.outcome(id)?.id !== first.catalog.outcome(id)?.id)) {
      return `${pc.id} and ${first.pc.id} disagree on an outcome`;
    }
  }
  return undefined;
}

/** Promise 3: jobs end, even if one PC, the master included, now goes for good. */
async function recover(world: World, promises: Promises) {
  const { clock, random } = world;
  const present = () => [...world.pcs.values()].filter((pc) => !retired.has(pc));
  if (random.chance(0.3) && present().length > 1) {
    const pc = world.pcs.get(random.pick(world.running)?.view.master ?? '');
    if (pc && !retired.has(pc) && promises.canSpare(pc)) {
      world.kill(pc, { powerCut: random.chance(0.5) });
      retired.add(pc);
    }
  }
  const deadline = clock.now + RECOVERY_MS_MAX;
  for (;;) {
    await clock.run(CHECK_EVERY_MS);
    for (const job of promises.doomedJobs(present())) {
      promises.cancelled.add(job);
      void world.running.find(({ catalog }) => catalog.job(job))?.jobs.cancel(job);
    }
    const problem = unsettled(world, promises, present().length);
    if (!problem) return promises.checkNothingLost();
    if (clock.now < deadline) continue;
    let waits: unknown[] = [];
    world.running[0]?.jobs.watch(
      ({ jobs }) => (waits = jobs.map(({ id, waiting }) => [id, waiting?.message])),
    );
    await clock.run(1000);
    assert.fail(`long after the last fault, ${problem}: ${JSON.stringify(waits)}`);
  }
}
