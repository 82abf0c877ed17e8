// put, get and a sort's shuffle on shaped links, against plain TCP on the same links. Needs network namespaces.
// node test/bench/room/wire.ts [RATE] [MEGABYTES] [text | jobs]: by default 1gbit with 512 MB, then 100mbit with 128 MB.
// The data is random, which compression cannot help, or with `text` like prose.
// With `jobs`, it times three commands from a file to their answer instead, against the same with no node.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, statSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { filesIn } from '../../chaos/chaos.ts';
import { hasNamespaces, Lan } from '../../support/namespaces.ts';
import { agreement, Room, until, type Pc } from '../../support/nodes.ts';
import { hashOf, seconds, writeRandomLines } from '../speed/big-file.ts';
import { generate } from '../yardstick/generate.ts';

/** Sorts as the built-in does, but its reducers never end, which holds the map output still for timing. */
const HELD_SORT = `export default {
  partition: 'range',
  reducers: 2,
  setup(task) {
    if (task.phase !== 'reduce') return;
    task.log('reducing');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500_000);
  },
  map(line, emit) { emit(line); },
  reduce(line, values, emit) { for (const _ of values) emit(line); },
};`;

async function plainTcpSeconds({ hosts: [from, to] }: Lan, bytes: number): Promise<number> {
  const sink = `const server = net.createServer((socket) => { socket.resume(); server.close(); });
    server.listen(5000, '${to!.address}', () => console.log());`;
  const source = `const [block, start] = [Buffer.alloc(1e6), performance.now()];
    const socket = net.connect(5000, '${to!.address}').on('close', () => console.log(performance.now() - start));
    stream.Readable.from(Array(${bytes / 1e6}).fill(block)).pipe(socket).resume();`;
  const firstLine = async ({ namespace }: { namespace: string }, code: string) =>
    String(
      await once(spawn('ip', ['netns', 'exec', namespace, process.execPath, '-e', code]).stdout, 'data'),
    );
  await firstLine(to!, sink);
  return Number(await firstLine(from!, source)) / 1000;
}

const receivedBytes = (pc: Pc) =>
  Number(/eth0:\s*(\d+)/.exec(readFileSync(`/proc/${pc.node!.child.pid}/net/dev`, 'utf8'))![1]);

/** Maps run on one PC and reducers on another, one after the other, so that the shuffle has the link to itself. */
async function shuffleSeconds(room: Room, mapper: Pc, reducer: Pc, pcs: Pc[]): Promise<number> {
  await mapper.cli('admin', 'pause', ...pcs.filter((pc) => pc !== mapper).map(({ name }) => name));
  const id = (
    await mapper.cli('run', room.write('sort.js', HELD_SORT), '@big', '--no-backup-tasks', '--detach')
  ).trim();
  await until(
    'the maps to end',
    async () => (await delay(1000), (await mapper.cli('logs', id)).includes('reducing')),
  );
  await mapper.cli('admin', 'pause', mapper.name);
  const before = receivedBytes(reducer);
  const resuming = mapper.cli('admin', 'resume', reducer.name);
  const samples: { at: number; bytes: number }[] = [];
  const isOver = () =>
    samples.at(-1)!.bytes > 1e7 && samples.at(-1)!.bytes - (samples.at(-150)?.bytes ?? 0) < 1e5;
  do {
    await delay(10);
    samples.push({ at: performance.now(), bytes: receivedBytes(reducer) - before });
    assert.ok(samples.length < 12_000, 'the shuffle never ended');
  } while (!isOver());
  await resuming;
  await mapper.cli('cancel', id);
  await mapper.cli('admin', 'resume', ...pcs.map(({ name }) => name));
  const total = samples.at(-1)!.bytes;
  console.log(`  (the reducers' PC received ${Math.round(total / 1e6)} MB)`);
  return (
    (samples.find(({ bytes }) => bytes > total - 3e5)!.at -
      samples.findLast(({ bytes }) => bytes < 3e5)!.at) /
    1000
  );
}

async function measure(rate: string, megabytes: number) {
  using lan = new Lan(4);
  await using room = new Room();
  for (const host of lan.hosts) lan.shape(host, rate);
  const input = room.path('text.txt');
  if (process.argv.includes('text')) generate(room.folder, 'text.txt', megabytes, 1);
  else writeRandomLines(input, megabytes * 1e6);
  const tcpSeconds = await plainTcpSeconds(lan, megabytes * 1e6);
  const show = (what: string, taken: number) =>
    console.log(
      `${rate} ${what}: ${taken.toFixed(2)} s, ${(megabytes / taken).toFixed(1)} MB/s, ${Math.round((100 * tcpSeconds) / taken)}% of plain TCP`,
    );
  show(`plain TCP, ${megabytes} MB`, tcpSeconds);

  const args = ['--slots', '2'];
  const holders = await room.cluster(3, { args, namespaces: lan.namespaces });
  const [source] = holders;
  show('put with three copies', await seconds(() => source.cli('put', input, '--as', 'big')));
  const { chunks } = JSON.parse(await source.cli('ls', 'big', '--json'));
  assert.ok(chunks.every(({ holders }) => holders.length === 3));

  // A PC that joins afterwards holds nothing, so all that it reads crosses the wire.
  const reader = room.pc('pc4', { namespace: lan.namespaces[3] });
  await reader.start([...args, '--join', (await source.cli('invite')).trim()]);
  const pcs = [...holders, reader];
  await agreement(pcs);
  const { epoch } = await reader.status();
  show('get', await seconds(() => reader.cli('get', 'big', '-o', 'output.txt')));
  assert.equal(await hashOf(room.path('output.txt')), await hashOf(input));
  rmSync(room.path('output.txt'));

  show("a sort's shuffle", await shuffleSeconds(room, source, reader, pcs));
  console.log(`${rate} elections meanwhile: ${(await reader.status()).epoch - epoch}`);
}

/** The aim is 1.3 times. All the nodes share this machine's cores, so the room's other PCs can only add to the time. */
async function compareJobs(rate: string, megabytes: number) {
  using lan = new Lan(4);
  await using room = new Room();
  for (const host of lan.hosts) lan.shape(host, rate);
  for (const file of ['text.txt', 'orders.csv']) generate(room.folder, file, megabytes, 1);
  const pcs = await room.cluster(4, { args: ['--slots', '2'], namespaces: lan.namespaces });
  const alone = room.pc('alone', { namespace: lan.namespaces[0] });
  const commands = {
    grep: ['run', 'grep', 'text.txt', '--param', 'pattern=abcd'],
    wordcount: ['run', 'wordcount', 'text.txt'],
    aggregate: [
      'sql',
      'select city, count(*), sum(cents) from orders group by city order by city',
      'orders.csv',
    ],
  };
  const traffic = () => pcs.reduce((sum, pc) => sum + receivedBytes(pc), 0);
  for (const [name, args] of Object.entries(commands)) {
    const aloneSeconds = await seconds(() => alone.cli(...args, '-o', 'alone.txt'));
    const before = traffic();
    const roomSeconds = await seconds(() => pcs[0].cli(...args, '-o', 'room.txt'));
    const sent = Math.round((traffic() - before) / 1e6);
    assert.equal(await hashOf(room.path('room.txt')), await hashOf(room.path('alone.txt')));
    console.log(
      `${rate} ${name}: ${roomSeconds.toFixed(2)} s, with no node ${aloneSeconds.toFixed(2)} s, ${(roomSeconds / aloneSeconds).toFixed(2)} times as long, ${sent} MB sent`,
    );
    // Data that is stored already would not be sent again.
    await until('the copies to go', () =>
      pcs
        .flatMap((pc) => filesIn(pc, 'chunks'))
        .every((path) => (statSync(path, { throwIfNoEntry: false })?.size ?? 0) < 2e7),
    );
    for (const file of ['alone.txt', 'room.txt']) rmSync(room.path(file));
  }
}

const [rate, megabytes = 512] = process.argv.slice(2);
if (hasNamespaces && rate)
  await (process.argv.includes('jobs') ? compareJobs : measure)(rate, Number(megabytes));
else if (hasNamespaces) {
  await measure('1gbit', 512);
  await compareJobs('1gbit', 512);
  await measure('100mbit', 128);
}
