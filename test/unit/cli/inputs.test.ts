import { symlinkSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { listFiles } from '../../../main/client/files.ts';
import { parseRange } from '../../../core/job/sweeps.ts';
import { sweepFile } from '../../../main/client/sweeps.ts';
import { Room } from '../../support/nodes.ts';

test.each([
  { given: ['in'], names: ['a/x.txt', 'b/x.txt', 'b/y.csv', '～.txt', '😀.txt'] },
  { given: ['in/b/y.csv'], names: ['y.csv'] },
  { given: ['in/b/x.txt', 'in/a/x.txt'], names: ['a/x.txt', 'b/x.txt'] },
  { given: ['in/*/*.txt'], names: ['a/x.txt', 'b/x.txt'] },
  { given: ['in/b', 'in/b/x.txt'], names: ['x.txt', 'y.csv'] },
])(
  '$given is named from the folder that holds it all, once, in code point order',
  async ({ given, names }) => {
    await using room = new Room();
    for (const name of ['😀.txt', '～.txt', 'b/y.csv', 'b/x.txt', 'a/x.txt', 'a/.DS_Store'])
      room.write(`in/${name}`, 'text');
    symlinkSync(room.path('in'), room.path('in/a/loop'), 'junction');
    const files = await listFiles(given.map((path) => room.path(path)));
    expect(files.map((file) => file.name)).toEqual(names);
  },
);

test('the node is told which part of each path nobody named', async () => {
  await using room = new Room();
  for (const name of ['.git/a/x.txt', '.git/a/._x.txt', '.git/a/._y.txt']) room.write(name, 'text');
  const found = async (...given) =>
    (await listFiles(given.map((path) => room.path(path)))).map((file) => [
      file.name,
      file.found!.replaceAll('\\', '/'),
    ]);
  expect(await found('.git', '.git/a/._x.txt')).toEqual([
    ['a/._x.txt', ''],
    ['a/x.txt', 'a/x.txt'],
  ]);
  expect(await found('.git/a/*.txt')).toEqual([['x.txt', 'x.txt']]);
});

test.each([
  ['1..3', '1 2 3'],
  ['0..0.3:0.1', '0 0.1 0.2 0.3'],
  ['2..-2:-2', '2 0 -2'],
  ['1..6:2', '1 3 5'],
])('the range %s is %s', async (range, values) => {
  const lines = await text(Readable.from(sweepFile(parseRange(range), 'lines').open()));
  expect(lines.trim().replaceAll('\n', ' ')).toBe(values);
});

test.each(['3..1', '1..2:0', '1..99999999999', 'one..two'])('the range %s is refused', (range) => {
  expect(() => sweepFile(parseRange(range), 'lines')).toThrow(/range/);
});
