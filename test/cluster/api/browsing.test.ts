import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { Room, until, type Pc } from '../../support/nodes.ts';

function chunksFolder(pc: Pc) {
  const clusters = join(pc.home, 'clusters');
  return join(clusters, readdirSync(clusters)[0]!, 'chunks');
}

test('browsing gets past a damaged copy, which is then made again', async () => {
  await using room = new Room();
  const [pc] = await room.cluster(2, { args: ['--slots', '1'] });
  await pc.cli('put', room.write('words.txt', 'b a b\n'), '--as', 'words');
  await pc.cli('run', 'wordcount', '@words', '--as', 'counts', '--reducers', '1');
  using node = await pc.connect();

  async function withDamage<Value>(dataset: string, look: () => Promise<Value>) {
    const path = join(chunksFolder(pc), (await node.call('contents', { dataset })).chunks[0]!.id);
    const good = readFileSync(path);
    writeFileSync(path, good.with(1, good[1]! ^ 1));
    const seen = await look();
    await until('a good copy', () => readFileSync(path).equals(good));
    return seen;
  }

  const rows = await withDamage('words', () => node.call('rows', { dataset: 'words', start: 0, count: 9 }));
  expect(rows.rows).toEqual([['words.txt', '1', 'b a b']]);
  const found = await withDamage('counts', () =>
    node.call('search', { dataset: 'counts', text: 'a', count: 9 }),
  );
  expect(found.rows).toEqual([['a', '1']]);
  const bars = await withDamage('counts', () =>
    node.call('chart', { dataset: 'counts', kind: 'bar', x: 'key', y: 'value' }),
  );
  expect(bars.points[0]).toMatchObject({ label: 'b', y: 2 });
  expect(await withDamage('counts', () => pc.cli('get', 'counts'))).toBe('a\t1\nb\t2\n');
});

test('a download says so when its dataset is deleted meanwhile', async () => {
  await using room = new Room();
  const [pc] = await room.cluster(1);
  // Far more than the sockets between the node and this reader can hold.
  const lines = Array.from({ length: 64 }, (_, n) => `${String(n).padEnd(2 ** 20 - 1)}\n`);
  await pc.cli('put', room.write('big.txt', lines.join('')), '--as', 'big', '--chunk-size', '2MB');
  using node = await pc.connect();
  const last = (await node.call('contents', { dataset: 'big' })).chunks.at(-1)!.id;
  const download = node.stream('download', { options: { dataset: 'big' } });
  await download.next();
  await pc.cli('rm', 'big');
  await until('the chunks to go', () => !readdirSync(chunksFolder(pc)).includes(last));
  await expect(buffer(download)).rejects.toMatchObject({
    code: 'dataset-deleted',
    message: 'The dataset "big" was deleted while it was being read.',
  });
});
