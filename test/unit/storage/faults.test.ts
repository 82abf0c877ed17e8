import { describe, expect, test } from 'vitest';
import { Context } from '../../../core/storage/context.ts';
import { CatalogIndex } from '../../../core/storage/catalog/catalog-index.ts';
import { chunkOf, datasetEntry, deletionEntry, idOf, never, roomyLimits } from './entries.ts';
import { finish, Lab, MB, MINUTE, pass, useFakeClock } from './lab.ts';

useFakeClock();

const HOUR = 60 * MINUTE;

describe('an exception', () => {
  async function setUp() {
    const lab = await Lab.of('a');
    const [disk, wire] = [lab.disk('a').mount(), lab.wires.connect('a', lab.disk('a'))];
    const { cluster } = lab.node('a');
    const context = new Context({ cluster, runtime: lab.runtime, disk, wire, limits: () => roomyLimits });
    return { lab, context };
  }

  test('in background work is a warning, and is tried less and less often', async () => {
    const { lab, context } = await setUp();
    context.debounced('tidying', 0, () => Promise.reject(new TypeError('a bug')))();
    await pass(5 * MINUTE);
    // After 1, 2, 4, 8, 16 and 32 seconds, and then once a minute.
    expect(lab.warnings).toEqual(Array(10).fill('tidying failed, and will be tried again'));
  });

  test('in a question to the master reaches the caller', async () => {
    const { context } = await setUp();
    await expect(finish(context.withMaster(() => Promise.reject(new TypeError('a bug'))))).rejects.toThrow(
      'a bug',
    );
  });

  test('is not what a master that does not answer is', async () => {
    const lab = await Lab.of('ab');
    lab.losesMessage = () => true;
    const catchingUp = lab.node('b').catalog.catchUp(never);
    await pass(MINUTE);
    lab.losesMessage = () => false;
    await finish(catchingUp);
    expect(lab.warnings).toEqual([]);
  });
});

test("a chunk's first holders are those of the entries that need it, whatever the clocks said", () => {
  const chunk = chunkOf(1);
  const stored = (id: number, at: number, homes: string[]) => ({
    ...datasetEntry(idOf(id), 'data', [chunk], { [chunk.id]: homes }),
    at,
  });
  const entries = [
    stored(1, 9e12, ['a']),
    deletionEntry(idOf(2), idOf(1)),
    stored(3, 0, ['b']),
    stored(4, 5, ['c']),
  ];
  for (const order of [entries, entries.toReversed()]) {
    const index = new CatalogIndex();
    for (const entry of order) index.add(entry);
    expect(index.homes(chunk.id).toSorted()).toEqual(['b', 'c']);
  }
});

describe('an upload', () => {
  async function begin() {
    const lab = await Lab.of('abc');
    const { writer, chunks, homes } = await lab.write('c', idOf(1), ['part'], MB, true);
    return { lab, writer, chunks, chunk: chunks[0]!, homes };
  }

  test('whose PC vanishes is reclaimed after a day of being on, across restarts', async () => {
    const { lab, chunk } = await begin();
    lab.stop('c');
    await pass(23 * HOUR);
    expect(lab.onlineHolders(chunk)).toEqual(['a', 'b']);
    lab.stop('a');
    lab.start('a');
    await pass(2 * HOUR);
    expect(lab.onlineHolders(chunk)).toEqual([]);
  });

  test('that takes more than a day is kept while its PC is on', async () => {
    const { writer, homes } = await begin();
    await pass(25 * HOUR);
    expect(await finish(writer.confirm(homes, never))).toEqual(homes);
  });

  test('that was confirmed is kept, though its entry is only on a PC that is off', async () => {
    const { lab, writer, chunk, chunks, homes } = await begin();
    await finish(writer.confirm(homes, never));
    lab.stop('a', 'b');
    await finish(lab.node('c').catalog.add(datasetEntry(idOf(1), 'data', chunks, homes)));
    lab.stop('c');
    for (const name of 'ab') lab.start(name);
    await pass(25 * HOUR);
    expect(lab.node('a').catalog.datasets()).toEqual([]);
    expect(lab.onlineHolders(chunk)).toEqual(['a', 'b']);
  });

  test('counts only the holders that confirm, and fails if a chunk has none', async () => {
    const { lab, writer, chunk } = await begin();
    lab.stop('a');
    expect(await finish(writer.confirm({ [chunk.id]: ['a', 'b'] }, never))).toEqual({ [chunk.id]: ['b'] });
    const confirming = writer.confirm({ [chunkOf(7).id]: ['a'] }, never);
    await expect(finish(confirming)).rejects.toMatchObject({ code: 'upload-lost' });
  });
});

test.each([
  [{ diskCapBytes: 3e6 }, 'this PC has used 2 MB of the 3 MB that its diskCap setting allows'],
  [{ freeFloorBytes: 7e6 }, 'this PC has 8 MB free, but its freeFloor setting keeps 7 MB free'],
])('a refusal names the limit that is in the way: %o', async (limits, reason) => {
  const lab = await Lab.of('a');
  lab.disk('a').capacityBytes = 10e6;
  lab.limits.set('a', limits);
  await lab.put('a', 'first', 1, 2e6);
  await expect(lab.put('a', 'second', 1, 2e6)).rejects.toThrow(`2 MB is needed, and ${reason}.`);
});

test('a deletion that no disk can record frees its chunks on every PC, and is recorded once there is room', async () => {
  const lab = await Lab.of('abc');
  const { id, chunk } = await lab.put('a', 'data');
  for (const name of 'abc') lab.disk(name).capacityBytes = 0;
  const deleting = lab.node('b').catalog.add(deletionEntry(idOf(1), id));
  await expect(finish(deleting)).rejects.toMatchObject({ code: 'deletion-unsaved' });
  expect(lab.holders(chunk)).toEqual([]);
  lab.disk('c').capacityBytes = MB;
  await pass(MINUTE / 2);
  expect(lab.disk('c').entries.has(idOf(1))).toBe(true);
});
