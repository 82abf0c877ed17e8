// What the sandbox costs the yardstick's jobs, on Linux. Two nodes take turns, and one of them has no bubblewrap.
// Usage: node test/bench/speed/sandbox.ts [MEGABYTES] [RUNS] [CHECKOUT]
// Both still move and verify what a runner writes. To count that too, name a built CHECKOUT from before the sandbox.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Room } from '../../support/nodes.ts';
import { generate } from '../yardstick/generate.ts';
import { Product, SETTLE_MS, WORKLOADS } from '../yardstick/product.ts';

const [megabytes = 512, runs = 5] = process.argv.slice(2, 4).map(Number);
const checkout = process.argv[4];
const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;
const percent = (ratio: number) => `${(100 * (ratio - 1)).toFixed(1)}%`;

await using room = new Room();

async function startUnconfined(): Promise<Product> {
  if (checkout) {
    const older = await import(resolve(checkout, 'test/bench/yardstick/product.ts'));
    return older.Product.start(availableParallelism());
  }
  const PATH = room.path('bin');
  mkdirSync(PATH);
  for (const name of readdirSync('/usr/bin'))
    if (name !== 'bwrap') symlinkSync(join('/usr/bin', name), join(PATH, name));
  const product = await Product.start(availableParallelism(), { PATH });
  assert.match((await product.pc.attempt('doctor')).stdout, /bubblewrap/);
  return product;
}

await using confined = await Product.start(availableParallelism());
assert.doesNotMatch((await confined.pc.attempt('doctor')).stdout, /bubblewrap/);
await using unconfined = await startUnconfined();

const ratios: number[] = [];
for (const [name, workload] of Object.entries(WORKLOADS).filter(([, { job }]) => job)) {
  const sides = [confined, unconfined].map((product) => ({ product, seconds: [] as number[] }));
  for (const file of Object.values(workload.files))
    if (!existsSync(room.path(file))) generate(room.folder, file, megabytes, 1);
  for (const { product } of sides) await product.store(room.folder, workload);
  // The first run warms up, and each side goes first as often as the other.
  for (let run = 0; run <= runs; run++) {
    for (const { product, seconds } of run % 2 ? sides : sides.toReversed()) {
      rmSync(room.path('out'), { recursive: true, force: true });
      await delay(SETTLE_MS);
      const took = await product.time(workload, room.path('out'));
      if (run > 0) seconds.push(took);
    }
  }
  const [withIt, without] = sides.map(({ seconds }) => median(seconds)) as [number, number];
  ratios.push(withIt / without);
  console.log(
    `${name}: ${withIt.toFixed(2)} s, and ${without.toFixed(2)} s without: ${percent(withIt / without)}`,
  );
}
const product = ratios.reduce((all, ratio) => all * ratio);
console.log(`The sandbox adds ${percent(product ** (1 / ratios.length))}, as a geometric mean`);
