// Times LabReduce and its peers on the same files and cores, checks that all agree, and prints the table.
//
//   npm run bench -- [--megabytes 512] [--seed 1] [--runs 4] [--workloads grep,sort] [--peers DIR] [--engines LIST]
//
// DuckDB is always at hand. Spark, Hadoop and Dask need Java 17 and --peers, a folder made with
//   micromamba create -y -p DIR -c conda-forge pyspark dask
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { createReadStream, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { generate } from './generate.ts';
import { WORKLOADS } from './product.ts';

const CLUSTER_PEERS = ['spark-sql', 'spark-rdd', 'hadoop', 'dask'];
const HADOOP_WORKLOADS = ['wordcount', 'grep', 'sort'];

const { values: options } = parseArgs({
  options: {
    megabytes: { type: 'string', default: '512' },
    seed: { type: 'string', default: '1' },
    runs: { type: 'string', default: '4' },
    workloads: { type: 'string', default: Object.keys(WORKLOADS).join() },
    peers: { type: 'string' },
    engines: { type: 'string' },
  },
});
const workloads = options.workloads.split(',');
const engines = options.engines?.split(',') ?? [
  ...(options.peers ? CLUSTER_PEERS : []),
  'duckdb',
  'labreduce',
];
const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

const asPeersKnow = (workload: string) => workload.split('-')[0];

function commandOf(engine: string, scratch: string): string[] {
  if (engine === 'labreduce') return [process.execPath, here('../yardstick.ts')];
  if (engine === 'duckdb') return [process.execPath, here('peers/duckdb-peer.mjs')];
  if (!options.peers) throw new Error(`${engine} needs --peers.`);
  const python = join(options.peers, 'bin/python3');
  if (engine === 'dask') return [python, here('peers/dask_peer.py')];
  const jars = `${String(execFileSync(python, ['-c', 'import pyspark; print(pyspark.__path__[0], end="")']))}/jars/*`;
  const main = engine === 'hadoop' ? ['HadoopPeer'] : ['SparkPeer', engine.replace('spark-', '')];
  execFileSync('javac', ['-proc:none', '-nowarn', '-cp', jars, '-d', scratch, here(`peers/${main[0]}.java`)]);
  const opened = ['java.nio', 'sun.nio.ch', 'java.lang', 'java.lang.invoke', 'java.util'];
  const opens = opened.map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`);
  return [
    'java',
    '-Xmx6g',
    '-XX:+UseParallelGC',
    `-Djava.io.tmpdir=${scratch}`,
    ...opens,
    '-cp',
    `${scratch}:${jars}`,
    ...main,
  ];
}

/** Equal for equal lines in any order. Sorted lines must also be in order. */
async function digest(folder: string, ordered: boolean): Promise<string> {
  const parts = readdirSync(folder).filter((name) => name.startsWith('part-'));
  let [count, sum, previous] = [0, 0, ''];
  for (const part of parts.sort(new Intl.Collator('en', { numeric: true }).compare)) {
    for await (const line of createInterface(createReadStream(join(folder, part)))) {
      if (ordered && line < previous) throw new Error(`${folder} is out of order at line ${count + 1}.`);
      previous = line;
      count++;
      sum = (sum + hash('md5', line, 'buffer').readUInt32LE()) % 2 ** 48;
    }
  }
  return `${count} lines, ${sum.toString(16)}`;
}

/** The median of the runs after the first, which warms the engine up. */
function warmMedian(printed: string, workload: string): number {
  const times = [...printed.matchAll(new RegExp(`^${workload} ([\\d.]+)$`, 'gm'))].map((match) =>
    Number(match[1]),
  );
  const warm = (times.length > 1 ? times.slice(1) : times).sort((a, b) => a - b);
  return Number(((warm[(warm.length - 1) >> 1] + warm[warm.length >> 1]) / 2).toFixed(2));
}

const table: Record<string, Record<string, number>> = {};
const answers: Record<string, string> = {};

async function measure(engine: string, scratch: string): Promise<void> {
  const known = engine === 'labreduce' ? workloads : [...new Set(workloads.map(asPeersKnow))];
  const names = known.filter((name) => engine !== 'hadoop' || HADOOP_WORKLOADS.includes(name));
  const out = join(scratch, engine);
  const [program, ...given] = commandOf(engine, scratch);
  const rest = [join(scratch, 'data'), out, String(availableParallelism()), options.runs, ...names];
  const env = { ...process.env, SPARK_LOCAL_IP: '127.0.0.1' };
  const printed = execFileSync(program, [...given, ...rest], {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    env,
    stdio: 'pipe',
  });
  for (const name of names) {
    const answer = await digest(join(out, name), name === 'sort');
    const expected = (answers[asPeersKnow(name)] ??= answer);
    if (answer !== expected)
      throw new Error(`${engine} gave ${answer} for ${name}, and the others ${expected}.`);
    table[name] = { ...table[name], [engine]: warmMedian(printed, name) };
    console.error(`${engine} ${name}: ${table[name][engine]} s, ${answer}`);
  }
  rmSync(out, { recursive: true });
}

const scratch = mkdtempSync(join(tmpdir(), 'labreduce-yardstick-'));
try {
  for (const file of new Set(workloads.flatMap((name) => Object.values<string>(WORKLOADS[name].files)))) {
    generate(join(scratch, 'data'), file, Number(options.megabytes), Number(options.seed));
  }
  for (const engine of engines) await measure(engine, scratch);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
for (const [name, row] of Object.entries(table)) {
  const leadOver = (peers: string[]) =>
    Math.min(...peers.map((peer) => table[asPeersKnow(name)]?.[peer] ?? Infinity)) / row.labreduce;
  const leads = {
    'lead over clusters': leadOver(CLUSTER_PEERS),
    'lead over RDDs': leadOver(['spark-rdd']),
    'lead over DuckDB': leadOver(['duckdb']),
  };
  for (const [title, lead] of Object.entries(leads))
    if (Number.isFinite(lead)) row[title] = Number(lead.toFixed(2));
}
console.table(table);
