// How time and memory grow with ten times the data, on one node with two slots. Linux only.
// Usage: node test/bench/speed/growth.ts [WORKLOAD...]    MEGABYTES sets the smaller size, 512 by default.
// Sorting 5 GB needs about 21 GB of free disk.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { generate } from '../yardstick/generate.ts';
import { Product, WORKLOADS, type Workload } from '../yardstick/product.ts';
import { residentMegabytes } from './memory.ts';

const smaller = Number(process.env.MEGABYTES ?? 512);
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WORKLOADS);

async function measure(workload: Workload, megabytes: number, runs: number) {
  const folder = mkdtempSync(join(tmpdir(), 'labreduce-growth-'));
  let peak = 0;
  const timer = setInterval(() => (peak = Math.max(peak, residentMegabytes(process.pid))), 100);
  try {
    await using product = await Product.start(2);
    for (const file of Object.values(workload.files)) generate(folder, file, megabytes, 1);
    await product.store(folder, workload);
    let seconds = 0;
    for (let run = 0; run < runs; run++) {
      rmSync(folder, { recursive: true });
      await delay(500);
      seconds = await product.time(workload, folder);
    }
    return { seconds, peak };
  } finally {
    clearInterval(timer);
    rmSync(folder, { recursive: true, force: true });
  }
}

for (const name of names) {
  const small = await measure(WORKLOADS[name], smaller, 2);
  const large = await measure(WORKLOADS[name], 10 * smaller, 1);
  const shown = ({ seconds, peak }) => `${seconds.toFixed(2)} s and ${Math.round(peak)} MB of memory`;
  const ratio = (large.seconds / small.seconds).toFixed(1);
  console.log(
    `${name}: ${smaller} MB in ${shown(small)}; ten times that in ${shown(large)}; ${ratio} times as long`,
  );
}
