import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connect, type Lab, type Result } from '../../../main/client.ts';
import { descendants } from '../../support/executors.ts';
import { agreement, Room, until, type Pc } from '../../support/nodes.ts';

const ROWS = 3000;
const room = new Room();
let pcs: Pc[];
let lab: Lab;

beforeAll(async () => {
  pcs = await room.cluster(3, { args: ['--slots', '1'] });
  const { master } = await agreement(pcs);
  pcs = [...pcs.filter((pc) => pc !== master), master];
  lab = await connect({ home: pcs[0].home });
  const rows = Array.from({ length: ROWS }, (_, n) => `${n},${n % 100}\n`);
  await lab.put(room.write('numbers.csv', `n,k\n${rows.join('')}`), 'numbers', { chunkBytes: 4000 });
});
afterAll(async () => {
  await lab.close();
  await room[Symbol.asyncDispose]();
});

const rowsOf = async (result: AsyncIterable<[unknown, unknown]>) =>
  (await Array.fromAsync(result)).map(([, row]) => row);

test('a script runs a query with inputs and parameters, and learns its columns', async () => {
  const codes = {
    path: room.write('codes.csv', 'k,code\n7,12\n8,13\n'),
    reading: { types: { code: 'text' } },
  } as const;
  const query =
    'select code, count(*) as n from numbers join codes using (k) where n >= $least group by 1 order by 1';
  const result = await lab.sql(query, codes, { params: { least: 108 } });
  expect(await rowsOf(result)).toEqual([
    { code: '12', n: 28 },
    { code: '13', n: 29 },
  ]);
  expect(await result.columns()).toEqual([
    { name: 'code', type: 'VARCHAR' },
    { name: 'n', type: 'BIGINT' },
  ]);
  expect(await rowsOf(await lab.sql('select sum(n) as n from t', [], { inputs: { t: result } }))).toEqual([
    { n: 57 },
  ]);
});

const onLinux = test.runIf(process.platform === 'linux');
const RANKS =
  'select sum(place) as total from (select row_number() over (partition by k order by n) as place from numbers)';
const TOTAL = [{ total: 100 * ((30 * 31) / 2) }];
const ranks = () => lab.sql(RANKS, [], { tasks: 3, backupTasks: false });
const runnersOf = (pc: Pc) => descendants(pc.node!.child.pid!);

async function attemptsOf({ job }: Result<unknown, unknown>) {
  using node = await pcs[0].connect();
  return (await node.call('jobDetail', { id: job.id })).attempts;
}

onLinux('every PC takes tasks, and keeps its runner from query to query', async () => {
  await ranks();
  const before = pcs.map(runnersOf);
  const result = await ranks();
  expect(await rowsOf(result)).toEqual(TOTAL);
  expect(pcs.flatMap(runnersOf).filter((pid) => !before.flat().includes(pid))).toEqual([]);
  const attempts = await attemptsOf(result);
  expect(attempts.map(({ stage }) => stage)).toEqual([0, 0, 0, 1, 1, 1, 2]);
  expect(new Set(attempts.filter(({ stage }) => stage === 1).map(({ node }) => node)).size).toBe(3);
  expect(result.job.tally).toMatchObject({ recordsIn: ROWS, recordsOut: 1 });
});

/** Strikes while the second PC's frozen runner holds the first stage open, and the other two have their outputs. */
async function struckBetweenStages(strike: (outputs: string[]) => unknown) {
  const outputs = () =>
    globSync('homes/*/**/work-*/[0-9]*/output', { cwd: room.folder }).map((path) => room.path(path));
  await ranks();
  await until("the last job's outputs to go", () => outputs().length === 0);
  const frozen = runnersOf(pcs[1]);
  for (const pid of frozen) process.kill(pid, 'SIGSTOP');
  const running = ranks();
  try {
    await until('two outputs', () => outputs().length === 2);
    await strike(outputs());
  } finally {
    for (const pid of frozen) process.kill(pid, 'SIGCONT');
  }
  const result = await running;
  expect(await rowsOf(result)).toEqual(TOTAL);
  return (await attemptsOf(result)).filter(({ stage }) => stage === 0);
}

onLinux('a damaged output is made again', async () => {
  const scans = await struckBetweenStages(([path]) => writeFileSync(path, readFileSync(path).reverse()));
  expect(scans.filter(({ state }) => state === 'lost')).toHaveLength(1);
});

onLinux('a query outlives its master, whose output is made again', async () => {
  const scans = await struckBetweenStages(() => pcs[2].stop());
  expect(scans.filter(({ state }) => state === 'committed')).toHaveLength(3);
});
