// The node's side of a command's runs: it lays out the files that they share, and finds the run that ends a runner.
import { mkdir, link, writeFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { emptyStats } from '../../engine/task-stats.ts';
import { UserError } from '../../errors.ts';
import { containedName } from '../../formats/names.ts';
import { storedFiles } from '../../formats/records/stored.ts';
import { RunPartWriter } from '../../formats/runs/part-writer.ts';
import { commandOf } from '../../job/command/compile.ts';
import type { Failure, JobOptions, Program, TaskStats } from '../../job/types.ts';
import type { RunsWork } from '../../scheduler/types.ts';
import type { Storage } from '../../storage/types.ts';
import type { Notice, Outcome, RunsCall } from '../runner/protocol.ts';
import { wroteTooMuch } from '../runs/problems.ts';
import { deathFailure, emptyFolder, memoryCapFailure } from './bad-records.ts';
import { needChunk, withGoodCopies, type NamedContents } from './open-chunks.ts';
import type { Assignment, Pool } from './pool.ts';

/** With less room than this beside its input, it is the PC and not the run that is at fault when the disk fills. */
const FAIR_ROOM_BYTES = 2 ** 30;
/** Any of them may be a program. */
const SHARED_MODE = process.platform === 'win32' ? 0o666 : 0o555;

/**
 * Writes the scripts and side files. A side of several files, or whose name ends in `/`, is a folder. A lone file
 * has the side's name, and also its own.
 */
export async function layOutShared(
  folder: string,
  program: Program,
  sides: NamedContents[],
  storage: Storage,
  signal: AbortSignal,
): Promise<void> {
  await emptyFolder(folder);
  const taken = new Set<string>();
  const write = async (name: string, bytes: Uint8Array | AsyncIterable<Uint8Array>): Promise<string> => {
    const path = join(folder, containedName(name));
    if (taken.has(path)) return path;
    taken.add(path);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, bytes, { mode: SHARED_MODE, flag: 'wx', signal });
    return path;
  };
  for (const { name, base64 } of commandOf(program).files) await write(name, Buffer.from(base64, 'base64'));
  const aliases: [path: string, name: string][] = [];
  for (const { name, contents } of sides) {
    const open = storage.openInOrder(contents.chunks);
    for await (const file of storedFiles(contents, (id) => needChunk(id, open(id, signal)), signal)) {
      if (contents.files > 1 || name.endsWith('/')) await write(`${name}/${file.name}`, file.bytes);
      else aliases.push([await write(name, file.bytes), posix.basename(file.name)]);
    }
  }
  // The name may be taken, and some disks have no hard links.
  for (const [path, name] of aliases) await link(path, join(folder, containedName(name))).catch(() => {});
}

export interface RunsRequest {
  work: RunsWork;
  /** Empty for values. */
  chunkIds: string[];
  options: JobOptions;
  assignment: Assignment;
  /** It exists and is empty. */
  folder: string;
  signal: AbortSignal;
}

interface RunsServices {
  storage: Storage;
  pool: Pool;
  freeBytes(): number;
}

export type RunsOutcome = Extract<Outcome, { kind: 'runs' | 'failed' | 'disk-full' }>;

/** A run that passes a limit takes its sandbox with it. That is the run's failure, and not the job's. */
export function superviseRuns(request: RunsRequest, services: RunsServices): Promise<RunsOutcome> {
  const { work, options, assignment, folder, signal } = request;
  const { split } = work;
  return withGoodCopies<RunsOutcome>(services.storage, signal, async (openChunks) => {
    const chunkPaths: string[] = [];
    for (const id of request.chunkIds) chunkPaths.push(await openChunks.path(id));
    const { outputBytesMax, cores = 1 } = options;
    const call: RunsCall = {
      kind: 'runs',
      folder,
      first: split.number,
      count: work.count,
      chunkPaths,
      file: split.index,
      inputBytes: split.bytes,
      cores,
      outputBytesMax,
      salt: assignment.owner,
    };
    for (;;) {
      const freeBytes = services.freeBytes();
      const startedAt = performance.now();
      let current: Extract<Notice, { kind: 'run' }> | undefined;
      const notify = (notice: Notice): void => {
        if (notice.kind === 'run') current = notice;
      };
      const outcome = await services.pool.perform(assignment, { call, notify, signal });
      if (outcome.kind === 'runs') return checked(outcome, call);
      await emptyFolder(folder);
      if (outcome.kind === 'chunk-corrupt') return outcome;
      let failure: Failure | undefined;
      if (outcome.kind === 'died') failure = deathFailure(outcome, assignment.limits);
      else if (outcome.kind === 'disk-full') {
        if (freeBytes < FAIR_ROOM_BYTES + 2 * split.bytes) return outcome;
        failure = wroteTooMuch(freeBytes);
      } else if (outcome.kind !== 'failed') throw new Error(`Runs ended as ${outcome.kind}.`);
      // A run can signal its runner. Had something else on the PC done that, `retry` mends it.
      else if (outcome.blame === 'job' || outcome.failure.code === 'runner-killed') failure = outcome.failure;
      else return outcome;
      if (!current) return { kind: 'failed', blame: 'pc', failure };
      const { memoryBytes, pcMemoryBytes } = assignment.limits;
      if (failure.code === 'out-of-memory' && pcMemoryBytes < memoryBytes)
        return memoryCapFailure(pcMemoryBytes);
      if (!(current.offset > 0 && current.offset < call.count))
        return failedRun(call, current, failure, performance.now() - startedAt);
      // The runs before it were short, and went with the sandbox.
      call.count = current.offset;
    }
  });
}

function failedRun(
  call: RunsCall,
  { input, folder }: Extract<Notice, { kind: 'run' }>,
  { code, message, detail }: Failure,
  ms: number,
): RunsOutcome {
  using writer = new RunPartWriter(call.folder, call.first, call.salt);
  const nothing = { exit: null, notes: [], errors: '', outputBytes: 0, files: [] };
  writer.add({ input, folder, ms, failure: { code, message, detail }, ...nothing });
  return { kind: 'runs', runs: { ...writer.finish(), bytesIn: 0 } };
}

/** The master believes these figures, and a run could have changed them. */
function checked(outcome: Extract<Outcome, { kind: 'runs' }>, call: RunsCall): RunsOutcome {
  const { first, count, failed, chunks } = outcome.runs;
  const isOwn = (run: number): boolean => Number.isInteger(run) && run >= first && run < first + count;
  const fits = first === call.first && count <= call.count && isOwn(first + count - 1) && chunks.length > 0;
  if (fits && failed.length <= count && failed.every(isOwn)) return outcome;
  throw new UserError('crashed', 'The job crashed its runner (it reported other runs than its own).', {
    ending: 'wrong runs',
  });
}

export function statsOfRuns({ runs }: Extract<Outcome, { kind: 'runs' }>): TaskStats {
  const { count, failed, chunks, bytesIn } = runs;
  const bytesOut = chunks.reduce((sum, { bytes }) => sum + bytes, 0);
  return { ...emptyStats(), recordsIn: count, recordsOut: count - failed.length, bytesIn, bytesOut };
}
