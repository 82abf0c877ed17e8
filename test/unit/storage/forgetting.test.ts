import { expect, test } from 'vitest';
import { membersOf, type Entry } from '../../../core/storage/catalog/entries.ts';
import { chunkOf, datasetEntry, deletionEntry, idOf, jobEntry, outcomeEntry } from './entries.ts';
import { finish, Lab, MINUTE, pass, useFakeClock } from './lab.ts';

useFakeClock();

const [DATA, JOB, OUTCOME, LATE, OTHER] = [1, 2, 3, 4, 5].map(idOf) as [
  string,
  string,
  string,
  string,
  string,
];

async function room() {
  const lab = await Lab.of('ab');
  const add = async (pc: string, ...entries: Entry[]) => {
    for (const entry of entries) await finish(lab.node(pc).catalog.add(entry));
  };
  const remove = (pc: string, ...ids: string[]) =>
    add(pc, ...ids.map((id) => deletionEntry(lab.runtime.newId(), id)));
  /** Each works with the other off, long enough to forget. Then they meet, with `first` as the master. */
  const apart = async (onA: () => Promise<unknown>, onB: () => Promise<unknown>, first: string) => {
    lab.stop('b');
    await onA();
    await pass(3 * MINUTE);
    lab.stop('a');
    lab.start('b');
    await onB();
    await pass(3 * MINUTE);
    lab.stop('b');
    for (const pc of first === 'a' ? 'ab' : 'ba') lab.start(pc);
    await pass(3 * MINUTE);
    expect([...lab.disk('a').entries.keys()].sort()).toEqual([...lab.disk('b').entries.keys()].sort());
    expect(lab.warnings).toEqual([]);
  };
  const store = async (pc: string, id: string, more = {}) => {
    const { chunks, homes } = await lab.write(pc, id, [id]);
    await add(pc, { ...datasetEntry(id, 'logs', chunks, homes), ...more });
    return chunks[0]!;
  };
  return { lab, add, remove, apart, store };
}

test.each(['a', 'b'])('a PC that was off brings nothing back, with %s as the master', async (first) => {
  const { lab, add, remove, apart, store } = await room();
  const chunk = await store('a', DATA);
  const { chunks, homes } = await lab.write('a', JOB, ['code']);
  await add('a', jobEntry(JOB, [DATA], chunks[0], homes));
  await finish(lab.node('a').catalog.set(`name/${DATA}`, 'renamed'));
  await apart(
    async () => {
      await add('a', outcomeEntry(OUTCOME, JOB, 'succeeded', [chunkOf(1)]));
      await remove('a', DATA, OUTCOME, JOB);
    },
    // It ran the job again, as it had not heard of its end.
    () => add('b', outcomeEntry(idOf(0xffff), JOB, 'succeeded', [chunkOf(1)])),
    first,
  );
  for (const pc of 'ab') {
    const { catalog } = lab.node(pc);
    expect([catalog.datasets(), catalog.jobs(), catalog.runningJobs()]).toEqual([[], [], []]);
    expect(lab.disk(pc).entries.size).toBeLessThanOrEqual(2);
  }
  expect([lab.holders(chunk), lab.holders(chunks[0]!)]).toEqual([[], []]);
});

test.each(['a', 'b'])('what only the absent PC had is kept, with %s as the master', async (first) => {
  const { lab, add, remove, apart, store } = await room();
  const chunk = await store('a', DATA);
  await add('a', { ...jobEntry(JOB, []), sharedWith: [{ id: 'everyone', name: 'everyone' }] });
  await apart(
    async () => {
      await finish(lab.node('a').catalog.set(`share/${JOB}/1`, { revoke: null }));
      await add('a', outcomeEntry(OUTCOME, JOB, 'cancelled'));
      await remove('a', DATA, JOB);
    },
    async () => {
      await store('b', LATE, { appendsTo: { dataset: DATA, place: 1 } });
      await add('b', outcomeEntry(idOf(6), JOB, 'succeeded', [chunkOf(1)]), jobEntry(OTHER, [DATA]));
    },
    first,
  );
  for (const pc of 'ab') {
    const { catalog } = lab.node(pc);
    expect(catalog.datasets().map(({ name }) => name)).toEqual(['logs-appended', `job-${JOB}`]);
    expect(catalog.grantees(JOB)).toEqual([]);
    expect(catalog.dataset(DATA)?.contents.chunks).toEqual([chunk]);
  }
  expect(lab.holders(chunk)).toContain('b');
});

test('appends on both sides of a split both count, in one order', async () => {
  const { lab, apart, store } = await room();
  await store('a', DATA);
  const append = (pc: string, id: string) => () => store(pc, id, { appendsTo: { dataset: DATA, place: 1 } });
  await apart(append('a', OTHER), append('b', LATE), 'a');
  for (const pc of 'ab')
    expect(lab.node(pc).catalog.datasets().map(membersOf)).toEqual([[DATA, LATE, OTHER]]);
});

test('a program stays while one job has it, and forgettings merge into few entries', async () => {
  const { lab, add, remove } = await room();
  const { chunks, homes } = await lab.write('a', JOB, ['code']);
  await add('a', jobEntry(JOB, [], chunks[0], homes), outcomeEntry(OUTCOME, JOB, 'failed'));
  for (let round = 0; round < 20; round++) {
    const id = lab.runtime.newId();
    await add('a', jobEntry(id, [], chunks[0], homes), outcomeEntry(lab.runtime.newId(), id, 'failed'));
    await remove('b', id);
    await pass(2 * MINUTE);
  }
  expect(lab.disk('b').entries.size).toBeLessThanOrEqual(10);
  expect(lab.holders(chunks[0]!)).toEqual(['a', 'b']);
  await remove('a', JOB);
  await pass(MINUTE);
  expect(lab.holders(chunks[0]!)).toEqual([]);
});
