// Storing and typing speed on one core, by CPU time.
// Usage: node test/bench/speed/typing.ts [MEGABYTES=64] [NAME...]
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { importFiles } from '../../../core/formats/index.ts';
import { jobOptionsSchema } from '../../../core/job/types.ts';
import { Database } from '../../../core/sql/database.ts';
import { runTyping } from '../../../core/sql/typing/step.ts';
import { columns, csvOfOrders, orders } from './orders.ts';

const named = (row) => Object.fromEntries(columns.map((name, index) => [name, row[index]]));
const json = (rows, change = (row) => row) =>
  orders(rows / 2)
    .map((row) => JSON.stringify(change(named(row))))
    .toArray()
    .join('\n');

/** The file's name, how to make it, and the columns to type. */
const cases: Record<string, any[]> = {
  csv: ['a.csv', csvOfOrders],
  'csv-two-columns': ['a.csv', csvOfOrders, ['city', 'cents']],
  jsonl: ['a.jsonl', json],
  'jsonl-two-columns': ['a.jsonl', json, ['city', 'cents']],
  'jsonl-nested': [
    'a.jsonl',
    (rows) => json(rows, ({ city, cents, ...rest }) => ({ ...rest, sale: { city, cents } })),
  ],
  lines: ['a.txt', csvOfOrders],
};

async function timed(work: () => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return user + system;
}

const [megabytes = '64', ...names] = process.argv.slice(2);
using root = mkdtempDisposableSync(join(tmpdir(), 'labreduce-bench-'));
const folder = root.path;
const database = await Database.open({ folders: [folder], spillFolder: folder, memoryBytes: 2 ** 30 });
for (const name of names.length > 0 ? names : Object.keys(cases)) {
  const [file, make, only] = cases[name];
  const content = Buffer.from(make(Number(megabytes) * 17_000));
  async function* bytes() {
    for (let at = 0; at < content.length; at += 2 ** 20) yield content.subarray(at, at + 2 ** 20);
  }
  const paths: string[] = [];
  const storing = await timed(() =>
    importFiles(ReadableStream.from([{ name: file, bytes: bytes() }]), {
      reading: {},
      folder,
      freeBytes: () => Infinity,
      signal: new AbortController().signal,
      onChunk: async ({ path }) => void paths.push(path),
    }),
  );
  const typing = await timed(() =>
    runTyping(
      { op: 'type', only },
      {
        database,
        setup: { options: jobOptionsSchema.parse({}), reducers: 0, sides: [] },
        spec: { kind: 'stage', folder, step: '', task: 0, scans: [paths], reads: [] },
        host: { progress() {}, log() {} },
        workFolder: folder,
      },
    ),
  );
  const speed = (microseconds) => (content.length / microseconds).toFixed(0).padStart(4);
  console.log(`${name.padEnd(17)} stored at ${speed(storing)} MB/s, typed at ${speed(typing)} MB/s`);
}
