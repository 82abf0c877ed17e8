// Types a table across the room, as a job of one stage.
import { errorOf } from '../../../engine/errors.ts';
import type { Stage } from '../../../engine/types.ts';
import { UserError } from '../../../errors.ts';
import type { Contents, Piece } from '../../../formats/types.ts';
import type { JobOptions } from '../../../job/types.ts';
import type { TableSource } from '../../../sql/typing/sources.ts';
import type { TypingStep } from '../../../sql/typing/step.ts';
import type { Dataset, JobEntry, OutcomeEntry } from '../../../storage/catalog/entries.ts';
import type { Catalog } from '../../../storage/types.ts';
import type { Caller } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { enqueueStages } from '../jobs/submit.ts';
import { unfinishedJobs } from './lookup.ts';
import { bytesOf, SMALL_BYTES } from './table-reading.ts';

const TASKS_WANTED = 8;
/** The master holds each task's findings for each column, so a wide table gets fewer tasks. */
const FINDINGS_MAX = 32_768;
const COLUMNS_GUESSED = 64;

export interface Typing {
  original: Dataset;
  cut: Dataset;
  source: TableSource;
  options: JobOptions;
  /** What the typed form's contents have, besides its chunks and findings. */
  known: NonNullable<JobEntry['resultColumns']>;
}

/** It depends on the table alone, so that sums of doubles come out the same in any room. */
function divide({ cut, source }: Typing): { range: [number, number]; piece: Piece }[] {
  const { chunks, parts } = cut.contents;
  const whole = { index: 0, count: 1 };
  const tasksMax = Math.ceil(FINDINGS_MAX / ((source.only ?? source.known)?.length || COLUMNS_GUESSED));
  const needsOneReader = source.result && (parts?.inOrder === false || chunks.length > tasksMax);
  if (needsOneReader || chunks.length === 0) return [{ range: [0, chunks.length], piece: whole }];
  if (source.result || chunks.length >= Math.min(tasksMax, TASKS_WANTED)) {
    const tasks = Math.min(chunks.length, tasksMax);
    const edge = (task: number): number => Math.floor((task * chunks.length) / tasks);
    return Array.from({ length: tasks }, (_, task) => ({
      range: [edge(task), edge(task + 1)],
      piece: whole,
    }));
  }
  const pieceBytes = Math.max(SMALL_BYTES, bytesOf(cut) / Math.min(tasksMax, TASKS_WANTED));
  return chunks.flatMap(({ bytes }, chunk) => {
    const count = Math.max(1, Math.round(bytes / pieceBytes));
    return Array.from({ length: count }, (_, index) => ({
      range: [chunk, chunk + 1],
      piece: { index, count },
    }));
  });
}

async function submit(services: NodeServices, typing: Typing, caller: Caller): Promise<string> {
  const { original, cut, source, options, known } = typing;
  const tasks = divide(typing);
  const table = original.name ?? 'input';
  const step: TypingStep = { op: 'type', ...source, pieces: tasks.map(({ piece }) => piece) };
  const scans = [{ input: 0, ranges: tasks.map(({ range }) => range) }];
  const stage: Stage = {
    kind: 'type',
    tables: [table],
    tasks: tasks.length,
    scans,
    reads: [],
    partitions: 0,
  };
  const { id } = await enqueueStages(
    services,
    {
      name: `types (${table})`.slice(0, 200).toWellFormed(),
      program: { name: 'types', language: 'sql', code: '', sources: [], steps: [JSON.stringify(step)] },
      options: { ...options, params: {}, reducers: undefined },
      inputs: [{ name: table, dataset: cut, ...(cut !== original && { cutFrom: original.id }) }],
      stages: [stage],
      resultName: null,
      known,
    },
    caller,
  );
  return id;
}

function outcomeOf(catalog: Catalog, job: string, signal: AbortSignal): Promise<OutcomeEntry> {
  return new Promise((resolve, reject) => {
    const check = (): void => {
      const outcome = catalog.outcome(job);
      if (!outcome && !signal.aborted) return;
      stop();
      signal.removeEventListener('abort', check);
      if (outcome) resolve(outcome);
      else reject(signal.reason as Error);
    };
    const stop = catalog.onEntry(check);
    signal.addEventListener('abort', check);
    check();
  });
}

/** Waits for a job that another PC started, if there is one. It resolves with nothing if that one did not succeed. */
export async function joinTypingJob(
  { catalog }: NodeServices,
  { dataset, key }: NonNullable<Contents['typedFrom']>,
  { skipBadRecords }: JobOptions,
  signal: AbortSignal,
): Promise<Dataset | undefined> {
  const running = unfinishedJobs(catalog).find(({ id, resultColumns }) => {
    const from = resultColumns?.typedFrom;
    return (
      from?.dataset === dataset &&
      from.key === key &&
      catalog.job(id)?.options.skipBadRecords === skipBadRecords
    );
  });
  return running && catalog.dataset((await outcomeOf(catalog, running.id, signal)).id);
}

export async function runTypingJob(services: NodeServices, typing: Typing, caller: Caller): Promise<Dataset> {
  const { catalog, jobs, runtime } = services;
  const job = await submit(services, typing, caller);
  const outcome = await outcomeOf(catalog, job, caller.signal).catch((error: unknown) => {
    jobs
      .cancel(job)
      .catch((cause: unknown) => runtime.log.warn({ error: cause, job }, 'could not cancel a typing job'));
    throw error;
  });
  if (outcome.failure) throw errorOf(outcome.failure);
  if (outcome.state === 'succeeded') return catalog.dataset(outcome.id)!;
  throw new UserError(
    'typing-cancelled',
    `The job ${job}, which was reading the table's types, was cancelled.`,
  );
}
