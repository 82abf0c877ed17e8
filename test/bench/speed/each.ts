// `labreduce each` on one node with a slot for each core, timed from the command's start to its end.
// Usage: node test/bench/speed/each.ts [trivial] [busy] [files] [large] [pause]
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { busyProgram, startApart } from '../../support/desk.ts';
import { agreement, Room, until } from '../../support/nodes.ts';
import { hashOf, seconds } from './big-file.ts';
import { residentMegabytes } from './memory.ts';

const SLOTS = availableParallelism();
await using room = new Room();
const [pc] = await room.cluster(1);
await pc.cli('settings', `slots=${SLOTS}`);
assert.match(await pc.cli('doctor'), /Jobs run in a sandbox/);
const shell = async (line: string) =>
  (await promisify(execFile)('sh', ['-c', line], { cwd: room.folder })).stdout;

const BENCHES = {
  async trivial() {
    for (let round = 0; round < 3; round++) {
      const printed: string[] = [];
      const ours = await seconds(async () =>
        printed.push(await pc.cli('each', '--range', '1..10000', '--', 'echo', '{}')),
      );
      const theirs = await seconds(async () =>
        printed.push(await shell(`seq 10000 | parallel -k -j ${SLOTS} echo {}`)),
      );
      assert.equal(printed[0], printed[1]);
      const rates = `${Math.round(10_000 / ours)} a second, GNU parallel ${Math.round(10_000 / theirs)}`;
      console.log(`10,000 runs of echo: ${rates}: ${(theirs / ours).toFixed(2)} times`);
    }
  },

  async busy() {
    const took = await seconds(() => pc.cli('each', '--range', '1..200', '--', 'sleep', '1'));
    console.log(
      `200 runs of 1 s: ${took.toFixed(1)} s, slots ${((100 * 200) / SLOTS / took).toFixed(1)}% busy`,
    );
  },

  async files() {
    for (let n = 0; n < 10_000; n++) room.write(`small/${n % 100}/${n}.bin`, randomBytes(10_000));
    const ours = await seconds(() => pc.cli('each', 'small', '-o', 'copies', '--', 'cp', '{}', '{.}.copy'));
    const theirs = await seconds(() =>
      shell(`find small -name '*.bin' | parallel -j ${SLOTS} cp {} {.}.copy`),
    );
    assert.equal(readdirSync(room.path('copies'), { recursive: true }).length, 10_100);
    console.log(
      `10,000 files of 10 KB, copied and saved: ${ours.toFixed(1)} s, GNU parallel ${theirs.toFixed(1)} s`,
    );
  },

  async large() {
    for (const megabytes of [500, 5000]) {
      mkdirSync(room.path('large'));
      for (let written = 0; written < megabytes; written += 10)
        appendFileSync(room.path('large/video.mov'), randomBytes(1e7));
      let peak = 0;
      const own = residentMegabytes(process.pid) - residentMegabytes(pc.node!.child.pid!);
      using _timer = setInterval(() => (peak = Math.max(peak, residentMegabytes(process.pid) - own)), 100);
      const took = await seconds(() => pc.cli('each', 'large', '-o', 'large', '--', 'cp', '{}', '{.}.mp4'));
      assert.equal(await hashOf(room.path('large/video.mp4')), await hashOf(room.path('large/video.mov')));
      console.log(
        `a file of ${megabytes} MB in and out: ${took.toFixed(1)} s, at most ${Math.round(peak)} MB of memory`,
      );
      rmSync(room.path('large'), { recursive: true });
    }
  },

  /** Needs root, to make a node seem to be on another PC. */
  async pause() {
    const lent = room.pc('lent');
    await using _node = startApart(room, lent, ['--join', (await pc.cli('invite')).trim()]);
    await agreement([pc, lent]);
    await pc.cli('settings', 'slots=0');
    await lent.cli('settings', 'giveWay=true');
    const running = pc.spawn([
      'each',
      '--list',
      'a',
      '--',
      'for n in $(seq 100); do sleep 0.1; date +%s; done',
    ]);
    using node = await pc.connect();
    await until('the run to start', async () => {
      const [job] = await node.call('jobs', {});
      return job && (await node.call('runs', { id: job.id })).states === 'r';
    });
    {
      using _person = busyProgram();
      await sleep(5000);
    }
    const { stdout, stderr } = await running.ended;
    const times = stdout.trim().split('\n').map(Number);
    const gap = Math.max(...times.slice(1).map((time, index) => time - times[index]));
    console.log(
      `a run of 10 s, and a person for 5 s: ${times.length} steps, paused for ${gap} s.${stderr.split('\n').at(-2)}`,
    );
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHES))
  await BENCHES[name]();
