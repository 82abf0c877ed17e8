import { afterAll, beforeAll, expect, test } from 'vitest';
import { Room, type Pc } from '../../support/nodes.ts';

const room = new Room();
const rows = Array.from({ length: 150_000 }, (_, n) => `${n},${n % 3},note ${n}\n`);
const query = ['sql', 'select kind, count(*) as n from sales group by kind order by kind', 'sales.csv'];
let pcs: [Pc, ...Pc[]];

beforeAll(async () => {
  room.write('sales.csv', `id,kind,note\n${rows.join('')}`);
  pcs = await room.cluster(3, { args: ['--slots', '1'] });
});
afterAll(() => room[Symbol.asyncDispose]());

async function copiesOfLateUpload(): Promise<number> {
  using node = await pcs[0].connect();
  const options = { name: null, reading: {}, copiesLater: true, file: { name: 'a.txt', bytes: 2e6 } };
  const body = (async function* () {
    yield Buffer.alloc(2e6, 'word\n');
  })();
  const { dataset, copies } = await node.exchange<{ dataset: string; copies: number }>('upload', {
    options,
    body,
  });
  await node.call('remove', { dataset });
  return copies;
}

test('a waiting command gives what --local does', async () => {
  expect(await pcs[0].cli(...query)).toBe('kind\tn\n0\t50000\n1\t50000\n2\t50000\n');
  const grep = ['run', 'grep', 'sales.csv', '--param', 'pattern=note 14999'];
  expect(await pcs[0].cli(...grep)).toBe(await pcs[0].cli(...grep, '--local'));
});

test('--detach waits for three copies', async () => {
  expect((await pcs[0].attempt(...query, '--detach')).stderr).toContain('stored with 3 copies');
});

test("an upload's answer does not show whether the room already has its bytes", async () => {
  expect(await copiesOfLateUpload()).toBe(1);
  await pcs[0].cli('put', room.write('a.txt', Buffer.alloc(2e6, 'word\n')), '--as', 'words');
  expect(await copiesOfLateUpload()).toBe(1);
});
