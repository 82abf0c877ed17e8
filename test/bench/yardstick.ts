// LabReduce's side of the yardstick. Usage: node test/bench/yardstick.ts DATA OUT CORES RUNS WORKLOAD...
// Prints "WORKLOAD SECONDS" for each run.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Product, SETTLE_MS, WORKLOADS } from './yardstick/product.ts';

const [data, out, cores, runs, ...names] = process.argv.slice(2);
await using product = await Product.start(Number(cores));
for (const name of names) {
  await product.store(data, WORKLOADS[name]);
  for (let run = 0; run < Number(runs); run++) {
    rmSync(join(out, name), { recursive: true, force: true });
    await delay(SETTLE_MS);
    console.log(name, await product.time(WORKLOADS[name], join(out, name)));
  }
}
