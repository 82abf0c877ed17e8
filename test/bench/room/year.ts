// A room after 100,000 jobs, kept and then forgotten: start-up, `jobs`, a small job, joining and memory.
// The jobs are copies of a real one's entries, so they share its chunks. Give another number as the argument.
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Entry } from '../../../core/storage/catalog/entries.ts';
import { encodeEntry, parseEntry } from '../../../core/storage/catalog/entry-bytes.ts';
import { Database } from '../../../core/storage/disk/database.ts';
import { Room, until, type Pc } from '../../support/nodes.ts';
import { seconds } from '../speed/big-file.ts';

const JOBS = Number(process.argv[2] ?? 100_000);
const PATIENCE_MS = 600_000;
const newId = () => randomBytes(6).toString('hex');

await using room = new Room();
const [first] = await room.cluster(1);
await first.cli('put', room.write('a.txt', 'fig fig\n'), '--as', 'notes');
await first.cli('run', 'wordcount', '@notes');
const code = (await first.cli('invite')).trim();
const folder = join(first.home, 'clusters', readdirSync(join(first.home, 'clusters'))[0]!);

async function addEntries(make: (known: Entry[]) => Entry[]) {
  await first.stop('SIGTERM');
  await using database = await Database.open(folder);
  const known = [...database.read('entries')].map(([id, bytes]) => parseEntry({ id, bytes }).entry!);
  await database.write(
    'entries',
    make(known).map((entry) => [entry.id, encodeEntry(entry).bytes]),
  );
}

/** Of the launcher's child, which is the node. */
function residentMb({ node }: Pc): number {
  const { pid } = node!.child;
  const child = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ')[0] || pid;
  return Math.round(Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${child}/status`, 'utf8'))![1]) / 1024);
}

async function measure(name: string) {
  await first.stop('SIGTERM');
  const catalogMb = statSync(join(folder, 'catalog.db')).size / 2 ** 20;
  const startUp = await seconds(() => first.start());
  const memoryMb = residentMb(first);
  // A node that has just started first looks for the PCs that it remembers.
  await first.cli('ls', 'notes');
  const jobs = await seconds(() => first.cli('jobs'));
  const smallJob = await seconds(() => first.cli('run', 'wordcount', '@notes'));
  const other = room.pc(name);
  const joining = await seconds(async () => {
    await other.start(['--join', code]);
    await until(
      'the catalog',
      async () => (await other.attempt('run', 'wordcount', '@notes')).code === 0,
      PATIENCE_MS,
    );
  });
  await other.stop();
  const figures = Object.entries({ startUp, jobs, smallJob, joining, memoryMb, catalogMb });
  console.log(name.padEnd(10), figures.map(([what, figure]) => `${what} ${figure.toFixed(1)}`).join('  '));
}

console.log('Times are in seconds. Joining ends when the new PC has run a job.');
await measure('new');
await addEntries((known) => {
  const job = known.find((entry) => entry.kind === 'job')!;
  const outcome = known.filter((entry) => entry.kind === 'outcome').find((entry) => entry.job === job.id)!;
  return Array.from({ length: JOBS }, (_, age) => ({
    ...job,
    id: newId(),
    at: job.at - age * 300_000,
  })).flatMap((copy) => [copy, { ...outcome, id: newId(), job: copy.id, at: copy.at }]);
});
await measure('kept');
await addEntries((known) =>
  known
    .filter(({ kind }) => kind === 'job' || kind === 'outcome')
    .map(({ id }) => ({ kind: 'deletion', id: newId(), at: 0, target: id })),
);
const bytesBefore = statSync(join(folder, 'catalog.db')).size;
await first.start();
await until('the forgetting', () => statSync(join(folder, 'catalog.db')).size < bytesBefore / 4, PATIENCE_MS);
await measure('forgotten');
