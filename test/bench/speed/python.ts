// One word count on the bundled Python, on CPython and on PySpark's RDDs, on two cores. CPython needs a solver.
// Usage: node test/bench/speed/python.ts [MEGABYTES] [RUNS]
// LABREDUCE_SPARK names a folder whose bin/python has pyspark. Each engine's first run warms it up and is not counted.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Room } from '../../support/nodes.ts';
import { generate } from '../yardstick/generate.ts';
import { Product } from '../yardstick/product.ts';

const [megabytes = 256, runs = 3] = process.argv.slice(2).map(Number);
const spark = process.env.LABREDUCE_SPARK;

const FUNCTIONS = `
def map(line):
    for word in line.split(' '):
        yield word, 1

def combine(a, b):
    return a + b
`;

const DRIVER = `
import time
from pyspark import SparkConf, SparkContext
local = [('spark.ui.enabled', 'false'), ('spark.driver.host', '127.0.0.1'), ('spark.driver.bindAddress', '127.0.0.1')]
context = SparkContext('local[2]', conf=SparkConf().setAll(local))
for run in range(${runs + 1}):
    start = time.perf_counter()
    counts = context.textFile('text.txt').flatMap(map).reduceByKey(combine)
    counts.map(lambda pair: '%s\\t%d' % pair).saveAsTextFile(f'spark-{run}')
    print(time.perf_counter() - start)
`;

await using room = new Room();
generate(room.folder, 'text.txt', megabytes, 1);

const medians: Record<string, number> = {};

function report(engine: string, [, ...seconds]: number[]) {
  medians[engine] = seconds.toSorted((a, b) => a - b)[runs >> 1]!;
  console.log(`${engine}: ${seconds.map((each) => each.toFixed(2)).join(', ')} s for ${megabytes} MB`);
}

function linesIn(folder: string) {
  const parts = readdirSync(room.path(folder)).filter((name) => name.startsWith('part-'));
  return parts
    .flatMap((name) =>
      readFileSync(room.path(`${folder}/${name}`), 'utf8')
        .split('\n')
        .filter(Boolean),
    )
    .sort()
    .join('\n');
}

{
  await using product = await Product.start(2);
  const workload = { job: room.write('count.py', FUNCTIONS), files: { '': 'text.txt' } };
  await product.store(room.folder, workload);
  // Spark's own version of Python, so that only the engines differ.
  const version = spark && /\d+\.\d+/.exec(String(execFileSync(join(spark, 'bin/python'), ['-V'])))![0];
  const pythons = { bundled: [], CPython: [version ? `python=${version}` : 'python'] };
  for (const [name, packages] of Object.entries(pythons)) {
    const seconds = [];
    for (let run = 0; run <= runs; run++)
      seconds.push(await product.time({ ...workload, packages }, room.path(`${name}-${run}`)));
    report(`LabReduce, ${name}`, seconds);
  }
  if (linesIn('bundled-0') !== linesIn('CPython-0')) throw new Error('The two Pythons differ.');
}

if (spark) {
  const python = join(spark, 'bin/python');
  const env = { ...process.env, PYSPARK_PYTHON: python, SPARK_LOCAL_IP: '127.0.0.1' };
  const output = execFileSync(python, [room.write('driver.py', FUNCTIONS + DRIVER)], {
    cwd: room.folder,
    env,
    stdio: 'pipe',
  });
  report('PySpark', String(output).trim().split('\n').map(Number));
  if (linesIn('CPython-0') !== linesIn('spark-0')) throw new Error('The results differ.');
  console.log(
    `On CPython, ${(medians.PySpark! / medians['LabReduce, CPython']!).toFixed(2)} times PySpark's speed`,
  );
} else console.log('Set LABREDUCE_SPARK to compare with PySpark.');
