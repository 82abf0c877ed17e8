// Three PCs with no route out and no conda run NumPy and R jobs that were submitted at a fourth.
// node test/bench/room/environments.ts
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import which from 'which';
import { hasNamespaces, Lan } from '../../support/namespaces.ts';
import { agreement, Room } from '../../support/nodes.ts';

if (!hasNamespaces) process.exit(1);
const ROUNDS = 9;
const PATH = '/usr/sbin:/usr/bin:/sbin:/bin';
for (const name of ['micromamba', 'mamba', 'conda']) assert(!which.sync(name, { path: PATH, nothrow: true }));

using lan = new Lan(4);
await using room = new Room();
const seconds = async (work: () => Promise<unknown>) => {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
};

// The fourth PC fetches the packages while it has a way out, and is then plugged into the room.
const desk = await room.pc('desk').start(['--slots', '0']);
for (const [language, packages] of [
  ['python', 'numpy'],
  ['streaming', 'r-base'],
] as const) {
  using node = await desk.connect();
  const took = await seconds(() => node.call('solveEnvironment', { language, packages }));
  console.log(`${packages}: solved and stored in ${took.toFixed(1)} s`);
}
await desk.stop('SIGTERM');
desk.options.namespace = lan.namespaces[3];
await desk.start();
const code = (await desk.cli('invite')).trim();
const env = { PATH, MAMBA_EXE: '', CONDA_EXE: '' };
const workers = lan.namespaces
  .slice(0, 3)
  .map((namespace, index) => room.pc(`pc${index + 1}`, { namespace, env }));
for (const host of lan.hosts) assert.equal(lan.exec(host, ['ip', 'route', 'show', 'default']), '');
await Promise.all(workers.map((pc) => pc.start(['--slots', '1', '--join', code])));
await agreement([desk, ...workers]);
console.log(await desk.cli('env', 'list'));

const numpy = room.write(
  'squares.py',
  'import numpy\n\ndef map(n):\n    yield "sum", int((numpy.arange(int(n) + 1) ** 2).sum())\n\ndef reduce(key, values):\n    yield key, sum(values)\n',
);
const r = room.write(
  'squares.R',
  '#!/usr/bin/env Rscript\nfor (n in readLines(file("stdin"))) cat("LongValueSum:sum\\t", sum((0:as.integer(n))^2), "\\n", sep = "")\n',
);
const jobs = {
  NumPy: [numpy, '--with', 'numpy'],
  R: ['--mapper', r, '--reducer', 'aggregate', '--with', 'r-base'],
};
for (const [name, job] of Object.entries(jobs)) {
  const ranOn = new Set<string>();
  // The first PC to have installed it may do all of a round's tasks.
  for (let round = 1; ranOn.size < workers.length; round++) {
    const took = await seconds(async () =>
      assert.equal(
        await desk.cli('run', ...job, '--range', '1..24', '--no-backup-tasks', '--report', 'report.json'),
        'sum\t32500\n',
      ),
    );
    for (const { pc, state, kind } of JSON.parse(readFileSync(room.path('report.json'), 'utf8')).attempts)
      if (state === 'committed' && kind === 'map') ranOn.add(pc);
    console.log(
      `${name}, job ${round}: right in ${took.toFixed(1)} s; so far on ${[...ranOn].sort().join(', ')}`,
    );
  }
}

const trivial = {
  Streaming: { job: ['--mapper', 'cat'], packages: 'r-base' },
  Python: { job: [room.write('echo.py', 'def map(value):\n    yield value, 1\n')], packages: 'numpy' },
};
for (const [name, { job, packages }] of Object.entries(trivial)) {
  const sides = [[], ['--with', packages]].map((options) => ({ options, times: [] as number[] }));
  // Each job differs, so that none finds its runner or its description ready.
  for (let round = 0; round < ROUNDS; round++)
    for (const { options, times } of sides)
      times.push(
        await seconds(() => desk.cli('run', ...job, '--list', 'a', '--param', `round=${round}`, ...options)),
      );
  const [without, withIt] = sides.map(({ times }) => times.sort((a, b) => a - b)[ROUNDS >> 1]!.toFixed(2));
  console.log(
    `A trivial ${name} job takes ${without} s, and ${withIt} s with ${packages}, which the PCs have`,
  );
}
