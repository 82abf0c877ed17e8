// npm run simulate -- [--seeds N] [--from SEED]   runs many seeds, which from 1000000 have jobs of stages, and from 2000000 forgetting
//                     --seed SEED                 replays one and prints its story
//                     --plant BUG | all           plants a bug, and succeeds only if a seed catches it
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { inspect, parseArgs } from 'node:util';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { plant, PLANTED_BUGS, type PlantedBug } from './planted-bugs.ts';
import type { Run } from './scenario.ts';

const { values } = parseArgs({
  options: {
    seeds: { type: 'string', default: '10000' },
    from: { type: 'string', default: '1' },
    seed: { type: 'string' },
    plant: { type: 'string' },
  },
});

/** A world that ends with a wait still open stays in memory, so each block of seeds gets a thread of its own. */
const BLOCK_SEEDS = 250;
const firstLine = (text: string) => text.split('\n')[0];

/** With a planted bug, it stops at the first seed that catches it. */
async function runBlock({ from, count, bug }: { from: number; count: number; bug?: PlantedBug }) {
  if (bug) plant(bug);
  const { simulate } = await import('./scenario.ts');
  const [runs, findings] = [[] as Run[], [] as string[]];
  for (let seed = from; seed < from + count && !(bug && findings.length > 0); seed++) {
    try {
      runs.push(await simulate(seed));
    } catch (error: any) {
      const cause = error.cause ? ` (${firstLine(inspect(error.cause))})` : '';
      findings.push(`seed ${seed}: ${firstLine(error.message)}${cause}`);
    }
  }
  return { runs, findings };
}

async function runSeeds(from: number, seeds: number, bug?: PlantedBug) {
  const [runs, findings] = [[] as Run[], [] as string[]];
  let next = from;
  const takeBlocks = async () => {
    while (next < from + seeds && !(bug && findings.length > 0)) {
      const block = { from: next, count: Math.min(BLOCK_SEEDS, from + seeds - next), bug };
      next += block.count;
      const thread = new Worker(import.meta.filename, { workerData: block });
      const [done] = await once(thread, 'message');
      await thread.terminate();
      runs.push(...done.runs);
      findings.push(...done.findings);
      if (!bug)
        console.error(
          [...done.findings, `${runs.length + findings.length} seeds, ${findings.length} broken`].join('\n'),
        );
    }
  };
  await Promise.all(Array.from({ length: bug ? 1 : availableParallelism() }, takeBlocks));
  return { runs, findings };
}

const [from, seeds] = [Number(values.from), Number(values.seeds)];
if (!isMainThread) {
  parentPort!.postMessage(await runBlock(workerData));
} else if (values.seed) {
  if (values.plant) plant(values.plant as PlantedBug);
  console.log(await (await import('./scenario.ts')).simulate(Number(values.seed), console.log));
} else if (values.plant) {
  for (const bug of (values.plant === 'all' ? Object.keys(PLANTED_BUGS) : [values.plant]) as PlantedBug[]) {
    const [finding] = (await runSeeds(from, seeds, bug)).findings;
    console.log(finding ? `${bug} is caught by ${finding}` : `${bug} is NOT caught`);
    if (!finding) process.exitCode = 1;
  }
} else {
  const { runs, findings } = await runSeeds(from, seeds);
  const sum = (name: keyof Run) => runs.reduce((total, run) => total + run[name], 0);
  const pcs = runs.map((run) => run.pcs).sort((a, b) => a - b);
  const totals = {
    steps: sum('steps'),
    faults: sum('faults'),
    entriesForgotten: sum('forgotten'),
    jobsSucceeded: sum('succeeded'),
    simulatedHours: sum('simulatedMs') / 3.6e6,
  };
  console.log(
    JSON.stringify({ seeds, broken: findings.length, fewestPcs: pcs[0], mostPcs: pcs.at(-1), ...totals }),
  );
  process.exitCode = Number(findings.length > 0);
}
