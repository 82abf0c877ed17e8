import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../../core/worker/languages/programs.ts';
import { Room } from '../../support/nodes.ts';
import { hasPython, python } from './python.ts';

const canSolve =
  hasPython('cloudpickle') && ['micromamba', 'mamba', 'conda'].some((name) => findProgram(name));

test.skipIf(process.platform === 'win32' || !canSolve)(
  'the executor runs calls in few jobs, and leaves no results behind (needs cloudpickle and a solver)',
  { timeout: 600_000 },
  async () => {
    await using room = new Room();
    const [pc] = await room.cluster(1, { args: ['--slots', '2'] });
    await python(pc, [join(import.meta.dirname, 'executor_cases.py')]);
    using node = await pc.connect();
    const jobs = await node.call('jobs', {});
    expect(jobs.length).toBeLessThan(200);
    expect(jobs.filter((job) => job.result !== null)).toEqual([]);
    expect(await node.call('datasets', {})).toEqual([]);
  },
);

test.skipIf(!hasPython()).each([
  ['calls of unknown length get a slot each', '10000, None, 160, 100', '(60, 60)'],
  ['slow calls never wait on the cluster', '10000, 60, 160, 160', '(0, 0)'],
  ['slow calls gather a few slots for a job', '10000, 60, 160, 155', '(0, 0)'],
  ['the last slow calls do not', '3, 60, 160, 155', '(3, 3)'],
  ['calls of a second get a task each', '10000, 1, 160, 160', '(120, 120)'],
  ['tiny calls share tasks', '10000, 1e-6, 2, 0', '(10000, 2)'],
  ['only one job waits', '10000, 1e-6, 2, 3', '(0, 0)'],
])('%s (needs python3)', async (_, given, expected) => {
  await using room = new Room();
  const script = `from labreduce._batching import next_job; print(next_job(${given}))`;
  expect((await python(room.pc('pc'), ['-c', script])).trim()).toBe(expected);
});
