// From command to last line, for a word count of a few megabytes. Usage: node test/bench/speed/small-jobs.ts [FOLDER]
import { setTimeout as delay } from 'node:timers/promises';
import { BOOKS, Room, type Pc } from '../../support/nodes.ts';
import { seconds } from './big-file.ts';

const RUNS = 9;
const folder = process.argv[2] ?? BOOKS;
if (!folder) throw new Error('Give a folder of text, or set LABREDUCE_BOOKS.');

async function time(label: string, pc: Pc, ...args: string[]) {
  const times = [];
  for (let run = 0; run < RUNS; run++) {
    // As when a person types the command: the runners of the job before have been replaced.
    await delay(1500);
    times.push(await seconds(() => pc.cli('run', 'wordcount', ...args)));
  }
  times.sort((a, b) => a - b);
  console.log(
    `${label}: median ${times[RUNS >> 1]!.toFixed(2)} s (${times[0]!.toFixed(2)} to ${times.at(-1)!.toFixed(2)})`,
  );
}

await using room = new Room();
await time('no node running', room.pc('alone'), folder);
await time('--local', room.pc('local'), folder, '--local');
const [pc] = await room.cluster(3);
await time('three nodes, from files', pc, folder);
const idleRuns: string[] = [];
for (let run = 0; run < 3; run++) {
  // By then every runner has ended.
  await delay(32_000);
  idleRuns.push((await seconds(() => pc.cli('run', 'wordcount', folder))).toFixed(2));
}
console.log(`three idle nodes, from files: ${idleRuns.join(', ')} s`);
await pc.cli('put', folder, '--as', 'text');
await time('three nodes, stored', pc, '@text');
