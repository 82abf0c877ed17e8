// How fast a node stores a Parquet file, and gives it back in each format. Build first.
// Usage: node test/bench/speed/parquet.ts FILE.parquet [FORMAT...]
import { createReadStream, mkdtempDisposableSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { storeFiles } from '../../../core/api/handlers/data/upload.ts';
import { startEmbeddedNode } from '../../../main/node/embedded.ts';

const [path, ...formats] = process.argv.slice(2) as [string, ...any[]];
using home = mkdtempDisposableSync(join(tmpdir(), 'labreduce-bench-'));
await using node = await startEmbeddedNode(home.path, false);
const { connection, services } = node;
const { person } = await connection.call('session', {});

async function timed(name: string, work: () => Promise<number>) {
  const [started, cpu] = [performance.now(), process.cpuUsage()];
  const megabytes = (await work()) / 1e6;
  const seconds = (performance.now() - started) / 1000;
  const { user, system } = process.cpuUsage(cpu);
  console.log(
    `${name.padEnd(8)} ${(megabytes / seconds).toFixed(0).padStart(4)} MB/s: ${megabytes.toFixed(0)} MB in`,
    `${seconds.toFixed(2)} s, with ${((user + system) / 1e6).toFixed(2)} s of the node's own CPU time`,
  );
}

await timed('store', async () => {
  const file = { name: 'a.parquet', bytes: createReadStream(path, { highWaterMark: 2 ** 20 }) };
  const caller = { person, admin: true, signal: new AbortController().signal };
  await storeFiles(services, ReadableStream.from([file]), { name: 'a', reading: {} }, caller);
  return statSync(path).size;
});
for (const as of formats) {
  await timed(as, async () => {
    let bytes = 0;
    for await (const data of connection.stream('download', { options: { dataset: 'a', as } }))
      bytes += data.length;
    return bytes;
  });
}
