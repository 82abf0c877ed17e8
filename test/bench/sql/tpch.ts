// How evenly four PCs share TPC-H's queries, and whether the answers survive the loss of the master and a worker.
// Usage: node test/bench/sql/tpch.ts TABLES QUERIES, which are folders of Parquet and .sql files.
import { readdirSync, readFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { agreement, Room, until } from '../../support/nodes.ts';

const [tables, queries] = process.argv.slice(2) as [string, string];
await using room = new Room();
const pcs = await room.cluster(4, { args: ['--slots', '1'] });
const duckdb = await (await DuckDBInstance.create()).connect();
for (const file of readdirSync(tables)) {
  await pcs[0].cli('put', join(tables, file), '--as', parse(file).name);
  await duckdb.run(`create view ${parse(file).name} as from '${join(tables, file)}'`);
}

async function isRight(path: string) {
  const read = async (sql: string) => (await duckdb.runAndReadAll(sql)).getRowsJson() as number[][];
  const [expected, got] = [
    await read(readFileSync(path, 'utf8')),
    await read(`from '${room.path('answer.parquet')}'`),
  ];
  const same = (a: number, b: number) => a === b || Math.abs(a - b) <= 1e-9 * Math.abs(a);
  return (
    expected.length === got.length &&
    expected.every((row, at) => row.every((cell, column) => same(cell, got[at]![column]!)))
  );
}

const figures: Record<string, object> = {};
const paths = readdirSync(queries)
  .sort()
  .map((name) => join(queries, name));
for (const path of paths) {
  for (let run = 0; run < 2; run++)
    await pcs[0].cli('sql', path, '-o', 'answer.parquet', '--report', 'report.json');
  const { attempts } = JSON.parse(readFileSync(room.path('report.json'), 'utf8'));
  const times = pcs.map(({ name }) =>
    attempts.filter(({ pc }) => pc === name).reduce((sum, { startMs, endMs }) => sum + endMs - startMs, 0),
  );
  const busiest = Math.round((100 * Math.max(...times)) / times.reduce((a, b) => a + b));
  figures[parse(path).name] = { right: await isRight(path), 'busiest PC, %': busiest };
}

for (const path of paths) {
  const { master } = await agreement(pcs);
  const [pc, worker] = pcs.filter((each) => each !== master);
  using node = await pc!.connect();
  const id = (await pc!.cli('sql', path, '--tasks', '12', '--detach')).trim();
  await until('a task to end', async () =>
    (await node.call('jobDetail', { id })).attempts.some(({ state }) => state === 'committed'),
  );
  await Promise.all([master.stop(), worker!.stop()]);
  const hit = (await node.call('job', { id })).state === 'running';
  await pc!.cli('wait', id, '-o', 'answer.parquet');
  Object.assign(figures[parse(path).name]!, {
    'killed in mid-job': hit,
    'right after that': await isRight(path),
  });
  await Promise.all([master.start(), worker!.start()]);
}
console.table(figures);
