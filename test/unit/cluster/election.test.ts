import { expect, test } from 'vitest';
import { room } from './room.ts';

const names = (count) => Array.from({ length: count }, (_, index) => `pc${String(index).padStart(3, '0')}`);
const without = (ids, ...gone) => ids.filter((id) => !gone.includes(id));

function running(count, options = {}) {
  const lab = room(options);
  const ids = names(count);
  for (const id of ids) lab.start(id);
  if (options.multicast === false) for (const id of ids) lab.nodes.get(id).sighted(ids[0]);
  lab.run(10_000);
  expect(lab.agree(ids)).toBe(true);
  const { master, backup, epoch } = lab.view(ids[0]);
  return { lab, ids, master, backup, epoch };
}

test('a lone node is master at once', () => {
  expect(room().start('a').cluster.view()).toMatchObject({ master: 'a', backup: null, epoch: 1 });
});

test.each([2, 4, 40])('%i nodes started at once agree within 3 s', (count) => {
  for (let seed = 1; seed <= 5; seed++) {
    const lab = room({ seed });
    for (const id of names(count)) lab.start(id);
    expect(lab.settle(names(count))).toBeLessThan(3000);
  }
});

test('nodes of the very same age do not wait for each other in a ring', () => {
  for (let seed = 1; seed <= 300; seed++) {
    const lab = room({ seed, delayMaxMs: seed % 2 ? 0.5 : 30 });
    const ids = names(3 + (seed % 6));
    for (const id of ids) lab.start(id);
    expect(lab.settle(ids), `seed ${seed}`).toBeLessThan(2000);
  }
});

test('a working master keeps its place and its epoch when others join or restart', () => {
  const lab = room();
  lab.start('z');
  lab.run(500);
  for (const id of ['a', 'b', 'c']) lab.start(id, { alwaysOn: true });
  lab.run(5000);
  lab.kill('b');
  lab.run(100);
  expect(lab.start('b').cluster.view().searching).toBe(true);
  lab.settle(['a', 'b', 'c', 'z']);
  expect(lab.view('b')).toMatchObject({ master: 'z', epoch: 1, searching: false });
});

test('the backup is on other hardware if any is, and always on if any is', () => {
  const lab = room();
  lab.start('a', { hardware: 'one' });
  lab.run(500);
  const backupAfter = (id, profile) => (lab.start(id, profile), lab.run(1000), lab.view('a').backup);
  expect(backupAfter('b', { hardware: 'one', alwaysOn: true })).toBe('b');
  expect(backupAfter('d', {})).toBe('d');
  expect(backupAfter('c', {})).toBe('d');
  expect(backupAfter('e', { alwaysOn: true })).toBe('e');
});

test.each([2, 3, 30])('of %i, the backup succeeds a killed master at once and loses nobody else', (count) => {
  const { lab, ids, master, backup, epoch } = running(count);
  const absent = new Set();
  lab.nodes
    .get(backup)
    .cluster.onView((view) => view.members.forEach((pc) => pc.online || absent.add(pc.id)));
  lab.kill(master);
  expect(lab.settle(without(ids, master))).toBeLessThan(200);
  expect(lab.view(backup)).toMatchObject({ master: backup, epoch: epoch + 1 });
  expect([...absent]).toEqual([master]);
});

test.each([2, 3, 30])('of %i, the backup succeeds a master whose cable is pulled within 4 s', (count) => {
  const { lab, ids, master, backup } = running(count);
  lab.cut([master], ids);
  expect(lab.settle(without(ids, master))).toBeLessThan(3500);
  expect(lab.view(backup).master).toBe(backup);
  lab.run(5000);
  expect(lab.agree([master])).toBe(true);
  lab.heal();
  expect(lab.settle(ids)).toBeLessThan(3000);
  expect(lab.view(master).master).toBe(backup);
});

test('with master and backup both gone, an always-on PC stands first', () => {
  const { lab, ids, master, backup } = running(12);
  const rest = without(ids, master, backup);
  for (const id of [backup, rest[6]]) {
    lab.nodes.get(id).cluster.updateProfile({ alwaysOn: true });
    lab.run(500);
  }
  lab.cut([master, backup], ids);
  expect(lab.settle(rest)).toBeLessThan(5500);
  expect(lab.view(rest[0]).master).toBe(rest[6]);
});

test('each side of a partition goes on, and the larger keeps its master when they merge', () => {
  const { lab, ids, master, backup } = running(9);
  const large = without(ids, master, backup).slice(0, 6);
  const small = without(ids, ...large);
  lab.cut(small, large);
  lab.run(10_000);
  expect([lab.agree(small), lab.agree(large)]).toEqual([true, true]);
  const winner = lab.view(large[0]).master;
  lab.heal();
  expect(lab.settle(ids)).toBeLessThan(3000);
  expect(lab.view(master).master).toBe(winner);
});

test.each([
  ['cut off from', (lab, a, b) => lab.cut([a], [b])],
  ['deaf to', (lab, a, b) => lab.cutOneWay([b], [a])],
  ['unheard by', (lab, a, b) => lab.cutOneWay([a], [b])],
])('a backup that is %s a working master does not unseat it', (_, cut) => {
  const { lab, ids, master, backup, epoch } = running(5);
  cut(lab, backup, master);
  lab.run(12_000);
  const rest = without(ids, backup);
  expect(lab.run(30_000, () => !lab.agree(rest) || !lab.agree([backup]))).toBe(Infinity);
  expect(lab.view(master)).toMatchObject({ master, epoch });
  lab.heal();
  expect(lab.settle(ids)).toBeLessThan(3000);
  expect(lab.view(backup).master).toBe(master);
});

test.each([
  [2, true],
  [2, false],
  [5, true],
  [5, false],
])('of %i, a master that wakes steps down (its clock stopped: %s)', (count, sleep) => {
  const { lab, ids, master, backup } = running(count);
  const wake = lab.freeze(master, { sleep });
  lab.run(60_000);
  wake();
  expect(lab.settle(ids)).toBeLessThan(3000);
  expect(lab.view(master).master).toBe(backup);
});

test('a backup that wakes does not take over', () => {
  const { lab, ids, master, backup, epoch } = running(2);
  const wake = lab.freeze(backup);
  lab.run(60_000);
  wake();
  lab.settle(ids);
  expect(lab.view(backup)).toMatchObject({ master, epoch });
});

test.each([6, 20])(
  'of %i, short stalls, a stall of the whole room and clock jumps change nothing',
  (count) => {
    const { lab, ids } = running(count);
    let changes = 0;
    for (const node of lab.nodes.values()) node.cluster.onView(() => changes++);
    for (let round = 0; round < 60; round++) {
      const id = ids[round % ids.length];
      const wakes = round % 7 === 0 ? ids.map((each) => lab.freeze(each)) : [lab.freeze(id)];
      lab.run(round % 7 === 0 ? 20_000 : 1900);
      for (const wake of wakes) wake();
      lab.nodes.get(id).skewMs = lab.random() * 4e12;
      lab.run(1100 + lab.random() * 1000);
    }
    expect(changes).toBe(0);
  },
);

test('without multicast, restarted PCs find each other from memory, with a higher epoch', () => {
  const { lab, ids, master, epoch } = running(8, { multicast: false });
  for (const id of ids) lab.kill(id);
  lab.run(1000);
  const workers = without(ids, master);
  for (const id of workers) lab.start(id);
  expect(lab.settle(workers)).toBeLessThan(4000);
  expect(lab.view(workers[0]).epoch).toBeGreaterThan(epoch);
  lab.start(master);
  expect(lab.settle(ids)).toBeLessThan(2000);
});

test('a newcomer learns of absent PCs, and changes of profile reach everyone', () => {
  const { lab, ids, master, backup } = running(3);
  lab.kill(master);
  lab.start('new');
  lab.nodes.get(backup).cluster.updateProfile({ slots: 7 });
  lab.nodes.get('new').cluster.updateProfile({ slots: 9 });
  lab.run(5000);
  for (const id of [...without(ids, master), 'new']) {
    const members = Object.fromEntries(lab.view(id).members.map((pc) => [pc.id, pc]));
    expect(members).toMatchObject({ [master]: { online: false }, [backup]: { slots: 7 }, new: { slots: 9 } });
  }
});

test('an idle cluster sends about one message a second for each PC', () => {
  const { lab } = running(40);
  const before = lab.counts.messages;
  lab.run(10_000);
  expect(lab.counts.messages - before).toBeLessThanOrEqual(10 * (40 + 4));
});

test('any run of faults ends in one cluster, and no epoch ever falls', () => {
  for (let seed = 1; seed <= Number(process.env.LABREDUCE_SEEDS ?? 150); seed++) {
    const options = { seed, multicast: seed % 3 > 0, delayMaxMs: seed % 4 === 0 ? 200 : 3 };
    const { lab, ids } = running(seed % 25 === 0 ? 20 : 2 + (seed % 9), options);
    const some = () => ids.filter(() => lab.random() < 0.4);
    const wakes = new Map();
    for (let fault = 0; fault < 15; fault++) {
      const id = ids[Math.floor(lab.random() * ids.length)];
      const kind = lab.random();
      if (wakes.has(id)) {
        wakes.get(id)();
        wakes.delete(id);
      } else if (lab.nodes.get(id).dead) lab.start(id);
      else if (kind < 0.3) lab.kill(id);
      else if (kind < 0.5) wakes.set(id, lab.freeze(id, { sleep: kind < 0.4 }));
      else if (kind < 0.7) lab.cut(some(), some());
      else if (kind < 0.85) lab.cutOneWay(some(), some());
      else lab.heal();
      lab.run(lab.random() ** 2 * 8000);
    }
    // While the faults last, the PCs must still come to rest.
    lab.run(120_000);
    const live = ids.filter((id) => !lab.nodes.get(id).dead && !wakes.has(id));
    const views = live.map(lab.view);
    lab.run(20_000);
    expect(
      live.every((id, index) => lab.view(id) === views[index]),
      `seed ${seed} rests`,
    ).toBe(true);

    lab.heal();
    for (const wake of wakes.values()) wake();
    for (const id of ids) if (lab.nodes.get(id).dead) lab.start(id);
    lab.run(25_000);
    expect(lab.agree(ids), `seed ${seed} merges`).toBe(true);
    expect(lab.counts.epochFalls, `seed ${seed}`).toBe(0);
  }
});
