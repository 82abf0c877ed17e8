import type { Promises } from './promises.ts';
import type { Pc, World } from './world.ts';

/** Strikes, and returns what puts things right. */
type Fault = (world: World, pc: Pc, promises: Promises) => (() => void) | void;

const everyone = (world: World) => [...world.pcs.values()].filter((pc) => !retired.has(pc));
const some = (world: World, pc: Pc) =>
  everyone(world).filter((other) => other === pc || world.random.chance(0.4));
const restart = (world: World, pc: Pc) => () => {
  if (!pc.process && !retired.has(pc)) world.start(pc);
};

/** PCs that were re-imaged, and came back under another identity. */
export const retired = new WeakSet<Pc>();

function setting<Target extends object, Key extends keyof Target>(
  world: World,
  target: Target,
  key: Key,
  value: Target[Key],
  normal: Target[Key],
) {
  world.note(`${'id' in target ? String(target.id) : 'room'} ${String(key)} = ${String(value)}`);
  target[key] = value;
  return () => void (target[key] = normal);
}

export const FAULTS: Record<string, Fault> = {
  kill(world, pc) {
    world.kill(pc);
    return restart(world, pc);
  },
  quickRestart(world, pc) {
    world.kill(pc, { powerCut: world.random.chance(0.5) });
    world.clock.at(world.clock.now + world.random.scale(1, 500), restart(world, pc));
    return restart(world, pc);
  },
  powerCut(world, pc) {
    const { master, backup } = pc.process?.view ?? {};
    const leaders = everyone(world).filter(({ id }) => id === master || id === backup);
    const victims = world.random.pick([[pc], leaders, some(world, pc), everyone(world)]);
    for (const victim of victims) world.kill(victim, { powerCut: true });
    return () => {
      for (const victim of victims)
        world.clock.at(world.clock.now + world.random.scale(1, 4000), restart(world, victim));
    };
  },
  freeze: (world, pc) =>
    pc.process ? world.freeze(pc.process, { asleep: world.random.chance(0.5) }) : undefined,
  cable: (world, pc) => world.cut([pc], everyone(world), { oneWay: world.random.chance(0.25) }),
  partition(world, pc) {
    const side = some(world, pc);
    const rest = everyone(world).filter((other) => !side.includes(other));
    return world.cut(side, rest, { oneWay: world.random.chance(0.3) });
  },
  partialPartition: (world, pc) => world.cut([pc], some(world, pc), { oneWay: world.random.chance(0.3) }),
  bulkFirewall: (world, pc) => world.cut([pc], some(world, pc), { links: world.bulkCuts }),
  loss: (world) => setting(world, world, 'lossRate', world.random.scale(0.01, 0.5), 0),
  delay: (world) => setting(world, world, 'delayMs', world.random.scale(5, 1500), 0.5),
  slowDisks: (world) => setting(world, world, 'syncMs', world.random.scale(20, 800), 4),
  slowPc: (world, pc) => setting(world, pc, 'slowdown', world.random.scale(3, 100), 1),
  fullScratch: (world, pc) => setting(world, pc, 'scratchFull', true, false),
  fullDisk: (world, pc) => setting(world, pc.disk, 'capacityBytes', world.random.pick([0, 1]), 2 ** 42),
  brokenPc(world, pc, promises) {
    promises.pcsFailed = true;
    return setting(world, pc, 'broken', 'pc', null);
  },
  clockJump: (world, pc) => void setting(world, pc, 'clockSkewMs', 1e12 + world.random() * 3e12, 0),
  personArrives(world, pc) {
    const { slots } = pc.profile;
    world.setProfile(
      pc,
      world.random.pick([
        { availability: 'in-use', reason: 'person' },
        { availability: 'paused' },
        { slots: 1 },
      ] as const),
    );
    return () => world.setProfile(pc, { availability: 'free', slots });
  },
  lostDisk(world, pc, promises) {
    world.kill(pc, { powerCut: true });
    if (!promises.canSpare(pc)) return restart(world, pc);
    world.note(`${pc.id} loses its disk`);
    const promised = new Set(promises.promisedChunks());
    for (const id of [...pc.disk.chunks.keys(), ...pc.disk.entries.keys()])
      if (!promised.has(id)) promises.harmed.set(id, world.clock.now);
    pc.disk.wipe();
    pc.preserved.clear();
    if (world.random.chance(0.5)) return restart(world, pc);
    retired.add(pc);
    return restart(world, world.add({ slots: pc.profile.slots, allowsPrograms: pc.profile.allowsPrograms }));
  },
  corruptChunk(world, pc, promises) {
    const id = world.random.pick([...pc.disk.chunks.keys()]);
    if (!id || !promises.promisedChunks().includes(id) || !promises.canSpare(pc, id)) return;
    world.note(`${pc.id} has a corrupt copy of ${id}`);
    pc.disk.corrupt(id);
  },
  lostScratchFiles(world, pc) {
    world.note(`${pc.id} loses temporary files`);
    for (const { outputs, runs } of pc.process?.executor.files.values() ?? []) {
      for (const files of [outputs, runs])
        for (const name of files.keys()) if (world.random.chance(0.5)) files.delete(name);
    }
  },
};
