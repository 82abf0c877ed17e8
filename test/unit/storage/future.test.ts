// Entries that a later version might write, met by today's code.
import { expect, test } from 'vitest';
import { encode } from '../../../core/codec.ts';
import type { Entry } from '../../../core/storage/catalog/entries.ts';
import { parseEntry } from '../../../core/storage/catalog/entry-bytes.ts';
import { datasetEntry, deletionEntry, idOf, jobEntry, outcomeEntry } from './entries.ts';
import { finish, Lab, MINUTE, pass, useFakeClock } from './lab.ts';

useFakeClock();

const add = (lab: Lab, entry: Entry) => finish(lab.node('a').catalog.add(entry));

/** A PC with a later version comes by, and leaves these behind. */
async function visit(lab: Lab, entries: Record<string, object>) {
  lab.start('newer');
  lab.stop('newer');
  for (const [id, entry] of Object.entries(entries))
    lab.disk('newer').entries.set(id, entry instanceof Uint8Array ? entry : encode({ ...entry, id }));
  lab.start('newer');
  await pass(1000);
  lab.stop('newer');
}

async function restart(lab: Lab) {
  lab.stop('a');
  lab.start('a');
  await pass(MINUTE);
}

test('entries from the future pass through a node byte for byte, and hold up no others', async () => {
  const lab = await Lab.of('a');
  const entries = {
    [idOf(1)]: encode({ version: 1, id: idOf(1), kind: 'person', salt: Uint8Array.of(1, 2) }),
    [idOf(2)]: encode({ ...datasetEntry(idOf(2), 'later version', []), version: 2 }),
    [idOf(3)]: encode({ ...datasetEntry(idOf(3), 'new field', []), labels: ['red'] }),
    [idOf(4)]: encode({ ...datasetEntry(idOf(4), 'new format', []), contents: { reading: 'columns' } }),
    [idOf(5)]: Uint8Array.of(0xc1, 0xff, 0xdd),
    [idOf(6)]: new Uint8Array(),
    // The number 1 in five bytes, which encoding it again would shorten.
    [idOf(7)]: Uint8Array.of(0x81, 0xa1, 0x6e, 0xce, 0, 0, 0, 1),
    [idOf(8)]: encode(datasetEntry(idOf(1), 'under another id', [])),
    'a longer id': encode({ version: 3 }),
    [idOf(9)]: encode(datasetEntry(idOf(9), 'ordinary', [])),
  };
  await visit(lab, entries);
  await restart(lab);
  lab.start('b');
  await pass(1000);
  expect(Object.fromEntries(lab.disk('b').entries)).toEqual(entries);
  const { catalog } = lab.node('b');
  expect(catalog.datasets().map(({ name }) => name)).toEqual(['new field', 'ordinary']);
  lab.topics.length = 0;
  await pass(MINUTE);
  expect(new Set(lab.topics)).toEqual(new Set(['catalog/compare', 'reply']));
});

test('what this version writes carries its version, and is wholly understood', async () => {
  const lab = await Lab.of('a');
  await add(lab, jobEntry(idOf(1), [idOf(2)]));
  const [stored] = lab.disk('a').mount().entries();
  expect(Buffer.from(stored!.bytes).includes('\xa7version\x01', 0, 'latin1')).toBe(true);
  expect(parseEntry(stored!)).toEqual({ entry: jobEntry(idOf(1), [idOf(2)]), mentions: undefined });
});

test('a listener that throws keeps no later entry from the others', async () => {
  const lab = await Lab.of('a');
  const heard: string[] = [];
  lab.node('a').catalog.onEntry(({ id }) => {
    if (heard.push(id) === 1) throw new Error('a bug');
  });
  await visit(lab, { [idOf(1)]: datasetEntry('', 'x', []), [idOf(2)]: datasetEntry('', 'y', []) });
  expect(heard.sort()).toEqual([idOf(1), idOf(2)]);
});

test.each([
  ['an unknown kind', { kind: 'environment' }],
  ['a later version', { ...datasetEntry('', 'later', []), version: 2 }],
  ['a known kind with an unknown field', { ...datasetEntry('', 'indexed', []), manifest: 'elsewhere' }],
])('copies stay whose owner is of %s', async (_, entry) => {
  const lab = await Lab.of('a');
  const { chunks } = await lab.write('a', idOf(1), ['unlisted']);
  await visit(lab, { [idOf(1)]: entry });
  await restart(lab);
  expect(lab.onlineHolders(chunks[0]!)).toEqual(['a']);
});

test('a chunk stays that an unknown field names, though the dataset that stored it is deleted', async () => {
  const lab = await Lab.of('a');
  const { id, chunks } = await lab.put('a', 'data', 2);
  const other = datasetEntry('', 'other', []);
  await visit(lab, { [idOf(1)]: { ...other, contents: { ...other.contents, typed: [chunks[0]] } } });
  await add(lab, deletionEntry(idOf(2), id));
  await restart(lab);
  expect(chunks.map(lab.onlineHolders)).toEqual([['a'], []]);
});

test('deleting a dataset or a result that has an unknown field frees its own chunks', async () => {
  const lab = await Lab.of('a');
  const [dataset, job, outcome] = [idOf(1), idOf(2), idOf(3)];
  await add(lab, jobEntry(job, []));
  const input = await lab.write('a', dataset, ['input']);
  const output = await lab.write('a', job, ['result', 'something else']);
  await visit(lab, {
    [dataset]: { ...datasetEntry('', 'data', input.chunks), colour: 'red' },
    [outcome]: { ...outcomeEntry('', job, 'succeeded', output.chunks.slice(0, 1)), colour: 'red' },
  });
  await add(lab, deletionEntry(idOf(4), dataset));
  await add(lab, deletionEntry(idOf(5), outcome));
  await pass(MINUTE);
  expect([...input.chunks, ...output.chunks].map(lab.onlineHolders)).toEqual([[], [], ['a']]);
});

test.each([
  ['a later version', (input: string) => ({ ...jobEntry('', [input]), version: 2 })],
  ['an unknown field', (input: string) => ({ ...jobEntry('', []), stages: [{ reads: input }] })],
])('a deleted dataset stays until a job that reads it through %s has ended', async (_, jobOf) => {
  const lab = await Lab.of('a');
  const { id, chunk } = await lab.put('a', 'data');
  await visit(lab, { [idOf(1)]: jobOf(id) });
  await add(lab, deletionEntry(idOf(2), id));
  await restart(lab);
  expect(lab.onlineHolders(chunk)).toEqual(['a']);
  await add(lab, outcomeEntry(idOf(3), idOf(1), 'cancelled'));
  await pass(MINUTE);
  expect(lab.onlineHolders(chunk)).toEqual([]);
});

test("a job's output stays when a later version ends the job, even if this one then cancels it", async () => {
  const lab = await Lab.of('a');
  await add(lab, jobEntry(idOf(1), []));
  const { chunks } = await lab.write('a', idOf(1), ['result']);
  await visit(lab, { [idOf(2)]: { version: 2, kind: 'outcome', job: idOf(1), manifest: 'elsewhere' } });
  await add(lab, outcomeEntry(idOf(3), idOf(1), 'cancelled'));
  await restart(lab);
  expect(lab.onlineHolders(chunks[0]!)).toEqual(['a']);
});
