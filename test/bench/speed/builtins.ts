// From a CSV file to a saved answer, with no node running, against one DuckDB on every core. The aim is 2.5 times its time.
// Usage, after a build: node test/bench/speed/builtins.ts [MEGABYTES] [RUNS] [summarise] [join] [sortby]
import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import { Room } from '../../support/nodes.ts';
import { columns, csvLine, orders } from './orders.ts';

const ROW_BYTES = 56;
const [megabytes = 256, runs = 3] = process.argv.slice(2).map(Number).filter(Number.isFinite);
await using room = new Room();
const pc = room.pc('alone');

const rows = Math.round((megabytes * 1e6) / ROW_BYTES);
const ordersPath = room.write('orders.csv', csvLine(columns));
const lines: string[] = [];
for (const row of orders(rows))
  if (lines.push(csvLine(row)) === 1e5) appendFileSync(ordersPath, lines.splice(0).join(''));
appendFileSync(ordersPath, lines.join(''));
// From 224 MB up, every order has its user.
const users = Array.from({ length: Math.min(1e6, rows >> 2) }, (_, n) => `u${n},name-${n},land-${n % 50}\n`);
const usersPath = room.write('users.csv', `user_id,name,country\n${users.join('')}`);

const JOBS = {
  summarise: {
    args: ['orders.csv', '--param', 'by=city', '--param', 'sum=cents', '--param', 'max=cents'],
    ending: 'csv',
    sql: `select city, count(*), sum(cents), max(cents) from '${ordersPath}' group by city order by city`,
  },
  join: {
    args: ['orders.csv', 'users.csv', '--param', 'on=user_id'],
    ending: 'csv',
    sql: `from '${ordersPath}' join '${usersPath}' using (user_id)`,
  },
  sortby: {
    args: ['orders.csv', '--param', 'column=cents'],
    ending: 'parquet',
    sql: `from '${ordersPath}' order by cents`,
  },
};

async function duckdb(sql: string) {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  const answer = (await connection.runAndReadAll(sql)).getRowsJson();
  connection.closeSync();
  instance.closeSync();
  return answer;
}

async function seconds(work: () => Promise<unknown>) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;
const named = Object.entries(JOBS).filter(([name]) => process.argv.includes(name));
for (const [name, { args, ending, sql }] of named.length > 0 ? named : Object.entries(JOBS)) {
  const [ours, theirs] = [room.path(`ours.${ending}`), room.path(`theirs.${ending}`)];
  const times: [number[], number[]] = [[], []];
  for (let run = 0; run < runs; run++) {
    times[0].push(await seconds(() => pc.cli('run', name, ...args, '-o', ours)));
    times[1].push(await seconds(() => duckdb(`copy (${sql}) to '${theirs}'`)));
  }
  const digest = (path: string) =>
    duckdb(`select count(*), sum(hash(concat_ws(',', *columns(*)))) from '${path}'`);
  assert.deepEqual(await digest(ours), await digest(theirs));
  const [own, other] = times.map(median) as [number, number];
  const ratio = (own / other).toFixed(1);
  console.log(
    `${name} of ${megabytes} MB: ${own.toFixed(2)} s, DuckDB ${other.toFixed(2)} s, ${ratio} times as long`,
  );
}
