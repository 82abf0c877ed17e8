/** `npm run simulate -- [--seeds N] [--from SEED]` runs many seeds. `--seed SEED` replays one and prints its story. */
import { inspect, parseArgs } from 'node:util';
import { simulate } from './scenario.ts';

const { values } = parseArgs({
  options: {
    seeds: { type: 'string', default: '10000' },
    from: { type: 'string', default: '1' },
    seed: { type: 'string' },
    'stop-at-first': { type: 'boolean' },
  },
});

if (values.seed) {
  console.log(await simulate(Number(values.seed), console.log));
} else {
  const first = Number(values.from);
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
  for (let seed = first; seed < first + Number(values.seeds); seed++) {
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
      console.log(
        `seed ${seed}: ${error.message.split('\n')[0]}${error.cause ? ` (${inspect(error.cause).split('\n')[0]})` : ''}`,
      );
      if (values['stop-at-first']) break;
    }
    if (totals.seeds % 1000 === 0) console.error(`${totals.seeds} seeds, ${totals.broken} broken`);
  }
  const { user, system } = process.cpuUsage();
  console.log(JSON.stringify({ ...totals, cpuSeconds: Math.round((user + system) / 1e6) }));
  process.exitCode = Number(totals.broken > 0);
}
