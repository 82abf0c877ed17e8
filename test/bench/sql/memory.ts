// Queries over ten times a task's memory. Usage: node test/bench/sql/memory.ts [MEMORY_MB [TIMES]]
import { statSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import { Room } from '../../support/nodes.ts';
import { residentMegabytes } from '../speed/memory.ts';

const [megabytes = 128, times = 10] = process.argv.slice(2).map(Number);
const ROW_BYTES = 44;
const rows = Math.round((times * megabytes * 2 ** 20) / ROW_BYTES);
const QUERIES = {
  join: 'select count(*), max(a.s || b.s) from big a join big b on a.id = b.id',
  sort: 'select s, id from big order by s',
  window:
    'select sum(place), max(s) from (select s, rank() over (partition by id % 1000 order by s) as place from big)',
  'count distinct': 'select count(distinct s) from big',
  'join, one key with half the rows':
    'select count(*), max(a.s || b.s) from big a join big b on a.hot = b.id',
  'window, one key with half the rows':
    'select sum(place), max(s) from (select s, rank() over (partition by hot order by s) as place from big)',
  'window with no partitions':
    'select sum(total), max(s) from (select s, sum(hot) over (order by id) as total from big)',
  'groups, one key with half the rows':
    'select max(n) from (select count(distinct s) as n from big group by hot)',
};

await using room = new Room();
const [pc] = await room.cluster(1);
const duckdb = await (await DuckDBInstance.create()).connect();
const path = room.path('big.parquet');
await duckdb.run(`
  copy (select i * 7919 % ${rows} as id, if(i % 2 = 0, 7, (hash(i) % ${rows})::bigint) as hot, md5(i::varchar) as s from range(${rows}) t(i)) to '${path}';
  create view big as from '${path}'`);
await pc.cli('put', path, '--as', 'big');
console.log(`${rows} rows, ${Math.round(statSync(path).size / 1e6)} MB of Parquet, --memory ${megabytes}MB`);

const digest = async (sql: string) =>
  JSON.stringify(
    (
      await duckdb.runAndReadAll(
        `select count(*), bit_xor(hash(n, concat(*columns(* exclude n)))) from (select *, row_number() over () as n from (${sql}))`,
      )
    ).getRowsJson(),
  );
for (const [name, sql] of Object.entries(QUERIES).filter(([name]) => name.match(process.env.ONLY ?? ''))) {
  let peak = 0;
  const watching = setInterval(() => (peak = Math.max(peak, residentMegabytes(pc.node!.child.pid!))), 100);
  const start = performance.now();
  const { code, stderr } = await pc.attempt('sql', sql, '--memory', `${megabytes}MB`, '-o', 'answer.parquet');
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  clearInterval(watching);
  const verdict =
    code !== 0
      ? stderr.trim().split('\n').at(-1)
      : (await digest(sql)) === (await digest(`from '${room.path('answer.parquet')}'`))
        ? 'right'
        : 'WRONG';
  console.log(`${name}: ${seconds} s, node and runners at most ${Math.round(peak)} MB, ${verdict}`);
}
