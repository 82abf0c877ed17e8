import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sweepFile } from '../../../main/client/sweeps.ts';
import { Room } from '../../support/nodes.ts';

test.skipIf(process.platform === 'win32').each([
  [['--range', '1..12'], 12],
  [['--list', 'a,b,c'], 3],
  [['--range', '1..12', '-D', 'mapreduce.job.maps=1'], 1],
  [['three.txt'], 1],
])('a Streaming job on %j has %i maps', async (input, maps) => {
  await using room = new Room();
  room.write('three.txt', 'a\nb\nc\n');
  await room.pc('alone').cli('run', '--mapper', 'cat', ...input, '--report', 'report.json');
  const { attempts } = JSON.parse(readFileSync(room.path('report.json'), 'utf8'));
  expect(attempts.filter(({ kind, state }) => kind === 'map' && state === 'committed')).toHaveLength(maps);
});

test('a list keeps large integers and NaN', async () => {
  const file = sweepFile({ list: [2n ** 70n, NaN, { n: 1 }] }, 'jsonl');
  expect(String(Buffer.concat(await Array.fromAsync(file.open())))).toBe(
    '1180591620717411303424\nNaN\n{"n":1}\n',
  );
});
