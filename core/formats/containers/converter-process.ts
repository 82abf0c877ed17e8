// The other end of converter.ts. It answers a request, and then each 'next', with one piece of the converted file.
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { toProblem, type Problem } from '../../errors.ts';
import type { HeaderRow } from './workbook/merges.ts';

export const ENTRY = fileURLToPath(import.meta.url);
export const ARGUMENT = '--convert';

export type ConversionRequest = { name: string; path: string } & (
  | { kind: 'parquet'; format: 'csv' | 'jsonl' }
  | { kind: 'workbook'; wantedSheet: string | undefined; headerRow: HeaderRow }
);

export interface Pieces {
  parquet: Uint8Array;
  /** Each sheet's file name, and then its CSV. */
  workbook: string | Uint8Array;
}

export type Answer = { piece: Pieces[keyof Pieces] } | { done: true } | { problem: Problem };

/** Runs in a thread, since the main one may never yield. */
const WATCHDOG = `
  const { memoryBytes, parent } = process.getBuiltinModule('node:worker_threads').workerData;
  setInterval(() => {
    if (process.memoryUsage.rss() > memoryBytes || process.ppid !== parent) process.kill(process.pid, 'SIGKILL');
  }, 50);`;

async function* piecesOf(request: ConversionRequest): AsyncGenerator<Pieces[keyof Pieces], void> {
  if (request.kind === 'parquet') yield* (await import('./parquet-rows.ts')).parquetAsText(request);
  else yield* (await import('./workbook/sheets.ts')).sheetsAsCsv(request);
}

function serve(memoryBytes: number): void {
  process.title = 'labreduce';
  new Worker(WATCHDOG, { eval: true, workerData: { memoryBytes, parent: process.ppid } }).unref();
  let pieces: ReturnType<typeof piecesOf>;
  let coming: Promise<Answer>;
  const next = (): Promise<Answer> =>
    pieces.next().then(
      (step) => (step.done ? { done: true } : { piece: step.value }),
      (error: unknown) => ({ problem: toProblem(error) }),
    );
  process.on('message', (request: ConversionRequest | 'next') => {
    if (request !== 'next') {
      pieces = piecesOf(request);
      coming = next();
    }
    // The next piece is made while the node stores this one.
    void coming.then((answer) => {
      const sent = new Promise((resolve) => process.send!(answer, resolve));
      if ('piece' in answer) coming = sent.then(next);
    });
  });
}

if (process.argv[2] === ARGUMENT && process.send) serve(Number(process.argv[3]));
