// Small Python calls through the executor and through Dask's client.map, on two cores.
// Usage: node test/bench/speed/python-calls.ts [CALLS] [RUNS]
// LABREDUCE_DASK names a folder whose bin/python has dask and distributed. Each engine's first run is not counted.
import { delimiter, join } from 'node:path';
import { python } from '../../cluster/python-client/python.ts';
import { Room } from '../../support/nodes.ts';

const [calls = 10_000, runs = 3] = process.argv.slice(2).map(Number);
const dask = process.env.LABREDUCE_DASK;
if (dask) process.env.PATH = [join(dask, 'bin'), process.env.PATH].join(delimiter);

const TIMING = `
import time

def square(number):
    return number * number

def measure(run_all):
    for run in range(${runs + 1}):
        # Other numbers each time, since Dask remembers a call's result.
        numbers = range(run * ${calls}, (run + 1) * ${calls})
        start = time.perf_counter()
        results = run_all(numbers)
        print(time.perf_counter() - start)
        assert results == [square(number) for number in numbers]
`;

// Each run includes making an executor, which has to learn anew how long a call takes.
const OURS = `
import labreduce
with labreduce.connect() as lab:
    def run_all(numbers):
        with lab.executor() as pool:
            return list(pool.map(square, numbers))
    measure(run_all)
`;

const DASK = `
if __name__ == '__main__':
    from distributed import Client, LocalCluster
    local = dict(host='127.0.0.1', dashboard_address=None, scheduler_kwargs={'dashboard_address': '127.0.0.1:0', 'dashboard': False})
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        measure(lambda numbers: client.gather(client.map(square, numbers)))
`;

await using room = new Room();
const [pc] = await room.cluster(1, { args: ['--slots', '2'] });

async function time(engine: string, script: string) {
  const printed = await python(pc, [room.write('timing.py', TIMING + script)]);
  const [, ...seconds] = printed.trim().split('\n').map(Number);
  console.log(`${engine}: ${seconds.map((each) => each.toFixed(2)).join(', ')} s for ${calls} calls`);
  return seconds.sort((a, b) => a - b)[Math.floor(runs / 2)]!;
}

const ours = await time('LabReduce', OURS);
await pc.stop('SIGTERM');
if (dask) console.log(`${((await time('Dask', DASK)) / ours).toFixed(1)} times Dask's speed`);
else console.log('Set LABREDUCE_DASK to compare with Dask.');
