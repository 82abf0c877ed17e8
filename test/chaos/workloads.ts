import { readFileSync } from 'node:fs';
import type { Room } from '../support/nodes.ts';

export function seededRandom(seed: number) {
  let state = seed;
  // Mulberry32, whose neighbouring seeds give unrelated sequences.
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  return { next, pick: <Item>(items: readonly Item[]) => items[Math.floor(next() * items.length)]! };
}

export const CHUNKING = ['--chunk-size', '32KB'];

/** Tasks mostly wait, so that a job lasts long enough to be hit however many cores there are. */
const jobFile = (body: string) => `
  const wait = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
  export default {
    setup(task) { wait(Number(task.params.pauseMs) * (task.phase === 'reduce' ? 2 : 1)); },
    teardown(emit, task) { task.log('done'); },
    splits: 16,
    ${body}
  };`;

/** Each result depends on the order of values, so a record that is lost, repeated or late changes it. */
const JOBS = {
  sums: `
    reducers: 6,
    map(line, emit, task) { const [key, number] = line.split(' '); emit(key, number / 7); task.count('lines'); },
    combine: (a, b) => a + b,`,
  histories: `
    reducers: 5,
    map(line, emit, task) { emit(line.split(' ')[0], task.line); task.count('lines'); },
    reduce(key, values, emit, task) { emit(key, [...values].join()); task.count('keys'); },`,
  sorted: `
    reducers: 4,
    partition: 'range',
    map(line, emit, task) { const [key, number] = line.split(' '); emit(Number(number) % 5000, key); task.count('lines'); },`,
  filtered: `
    reducers: 0,
    map(line, emit, task) { if (line.includes('7')) emit(line, task.line); task.count('lines'); },`,
};

export interface Workload {
  job: string;
  /** What `--local` gives. */
  bytes: Buffer;
  counters: Record<string, number>;
}

/** Writes an input of about 14 chunks, and works out each job's result with no cluster. */
export async function prepareWorkloads(room: Room, names = Object.keys(JOBS)) {
  const { next } = seededRandom(1);
  const lines = Array.from(
    { length: 30_000 },
    () => `key${Math.floor(next() ** 2 * 900)} ${Math.floor(next() * 1e8)}\n`,
  );
  const input = room.write('input.txt', lines.join(''));
  const alone = room.pc('alone');
  const workloads: Workload[] = [];
  for (const name of names) {
    const job = room.write(`${name}.js`, jobFile(JOBS[name as keyof typeof JOBS]));
    const report = room.path(`${name}.json`);
    const text = await alone.cli(
      'run',
      job,
      input,
      ...CHUNKING,
      '--param',
      'pauseMs=0',
      '--local',
      '--report',
      report,
    );
    workloads.push({
      job,
      bytes: Buffer.from(text),
      counters: JSON.parse(readFileSync(report, 'utf8')).counters,
    });
  }
  return { input, workloads };
}
