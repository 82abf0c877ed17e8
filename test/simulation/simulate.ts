// npm run simulate -- [--seeds N] [--from SEED]   runs many seeds
//                     --seed SEED                 replays one and prints its story
//                     --plant BUG | all           plants a bug, and succeeds only if a seed catches it
import { spawnSync } from 'node:child_process';
import { inspect, parseArgs } from 'node:util';
import { plant, PLANTED_BUGS, type PlantedBug } from './planted-bugs.ts';

const { values } = parseArgs({
  options: {
    seeds: { type: 'string', default: '10000' },
    from: { type: 'string', default: '1' },
    seed: { type: 'string' },
    plant: { type: 'string' },
  },
});

if (values.plant === 'all') {
  const caught = Object.keys(PLANTED_BUGS).map((bug) => {
    const args = [import.meta.filename, '--plant', bug, '--seeds', values.seeds, '--from', values.from];
    return spawnSync(process.execPath, args, { stdio: 'inherit' }).status === 0;
  });
  process.exit(Number(caught.includes(false)));
}
if (values.plant) plant(values.plant as PlantedBug);
const { simulate } = await import('./scenario.ts');

if (values.seed) {
  console.log(await simulate(Number(values.seed), console.log));
  process.exit();
}

const firstLine = (text: string) => text.split('\n')[0];
const totals = {
  seeds: 0,
  broken: 0,
  fewestPcs: Infinity,
  mostPcs: 0,
  steps: 0,
  faults: 0,
  jobsSucceeded: 0,
  simulatedHours: 0,
};
for (let seed = Number(values.from); totals.seeds < Number(values.seeds); seed++) {
  totals.seeds++;
  try {
    const run = await simulate(seed);
    totals.fewestPcs = Math.min(totals.fewestPcs, run.pcs);
    totals.mostPcs = Math.max(totals.mostPcs, run.pcs);
    totals.steps += run.steps;
    totals.faults += run.faults;
    totals.jobsSucceeded += run.succeeded;
    totals.simulatedHours += run.simulatedMs / 3.6e6;
  } catch (error: any) {
    totals.broken++;
    const finding = `seed ${seed}: ${firstLine(error.message)}${error.cause ? ` (${firstLine(inspect(error.cause))})` : ''}`;
    console.log(values.plant ? `${values.plant} is caught by ${finding}` : finding);
    if (values.plant) process.exit();
  }
  if (totals.seeds % 1000 === 0) console.error(`${totals.seeds} seeds, ${totals.broken} broken`);
}
const { user, system } = process.cpuUsage();
console.log(
  values.plant
    ? `${values.plant} is NOT caught`
    : JSON.stringify({ ...totals, cpuSeconds: Math.round((user + system) / 1e6) }),
);
process.exitCode = Number(totals.broken > 0 || !!values.plant);
