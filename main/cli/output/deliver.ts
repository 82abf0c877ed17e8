// This folder is what a command shows of a job: progress, errors, the report and the result.
// This file writes an ended job's result where the flags say.
import { join } from 'node:path';
import type { Command } from 'commander';
import type { JobSummary } from '../../../core/api/contract/calls.ts';
import type { Connection } from '../../../core/api/client/connection.ts';
import { UserError } from '../../../core/errors.ts';
import { requireResult, type ReconnectingClient } from '../../client/reconnecting-client.ts';
import { formFor } from '../../../core/api/contract/saved-forms.ts';
import { download, requireWritable, saveFile, saveParts } from '../../client/save.ts';
import { tuneForTransfers } from '../../transfer-tuning.ts';
import { describeFault } from './faults.ts';
import type { ProgressLine } from './progress.ts';
import { closingSummary, logText, pcCount, reportText } from './report.ts';
import { print, say } from '../shared.ts';
import { summariseRuns, writeRuns } from './runs.ts';

export interface OutputFlags {
  output?: string;
  parts?: string;
  report?: string;
  print: boolean;
}

export function addOutputOptions(command: Command): Command {
  return command
    .optionsGroup('The result:')
    .option(
      '-o, --output <file>',
      'write it to a file; .xlsx, .csv, .tsv, .json, .jsonl and .parquet choose that format, and a further .gz or .zst compresses it',
    )
    .option('--parts <folder>', "write the reducers' own files, part-00000 and so on")
    .option('--report <file>', 'write counters, totals and every attempt as JSON')
    .option('--no-print', 'leave it on the cluster');
}

export function checkOutputs({ output, parts, report: reportPath }: OutputFlags): void {
  for (const path of [output, parts && join(parts, 'part-00000'), reportPath])
    if (path) requireWritable(path);
  if (output) formFor(output);
}

export function follow(
  client: ReconnectingClient,
  id: string,
  progress: ProgressLine,
  signal: AbortSignal,
): Promise<JobSummary> {
  const onNodeLost = (): void =>
    progress.say("This PC's node stopped. The job goes on; waiting for the node to return.");
  return client.follow(id, { signal, onProgress: progress.onProgress, onNodeLost });
}

/** Resolves with whether the whole result is now synced to a file. */
async function writeResult(
  node: Connection,
  dataset: string,
  flags: OutputFlags,
  signal: AbortSignal,
): Promise<boolean> {
  const { output, parts } = flags;
  tuneForTransfers();
  const synced = [
    parts && (await saveParts(node, dataset, parts, signal)),
    output && (await saveFile(output, download(node, { dataset, ...formFor(output) }, signal))),
  ];
  if (!parts && !output && flags.print) await print(download(node, { dataset }, signal));
  return synced.includes(true);
}

/** Adds to the error how to get the result later. `keptAs` is null if no node keeps it. */
function notDelivered(error: unknown, keptAs: string | null): UserError {
  const next =
    keptAs === null
      ? 'No node is running to keep the result, so run the job again.'
      : `The result is kept as @${keptAs}. Save it with: labreduce get ${keptAs} -o FILE`;
  return new UserError('not-delivered', `${describeFault(error)}\n${next}`, undefined, { cause: error });
}

/**
 * Writes an ended job's report, result and summary, and resolves with whether the result is synced to a file.
 * An `embedded` node ends with this command, so its log and its result cannot be fetched later.
 */
export async function deliver(
  node: Connection,
  job: JobSummary,
  flags: OutputFlags,
  embedded: boolean,
  signal: AbortSignal,
): Promise<boolean> {
  const fail = async (error: NodeJS.ErrnoException): Promise<never> => {
    if (!job.result || signal.aborted || error.code === 'EPIPE') throw error;
    if (embedded) throw notDelivered(error, null);
    const kept = await node.call('dataset', { dataset: job.result }, signal).catch(() => undefined);
    throw notDelivered(error, kept?.name ?? job.result);
  };
  const reporting = flags.report !== undefined;
  const [detail, cluster] = await Promise.all([
    // A result should not be held back because the PCs that hold its report are off.
    node.call('jobDetail', { id: job.id }, signal).catch((error) => {
      if (reporting || !job.tally) throw error;
      return { attempts: [], logs: [], rates: [], tally: job.tally };
    }),
    node.call('cluster', {}, signal),
  ]);
  if (flags.report) await saveFile(flags.report, reportText(node, job, detail, cluster, signal)).catch(fail);
  if (detail.logs.length > 0)
    say(
      embedded
        ? logText(detail, cluster)
        : `The job wrote to its log. Read it with: labreduce logs ${job.id}`,
    );
  if (job.runs && job.result) {
    tuneForTransfers();
    const synced = await writeRuns(node, job, flags, embedded, signal).catch(fail);
    await summariseRuns(node, job, pcCount(detail), embedded, signal);
    return synced;
  }
  const synced = await writeResult(node, requireResult(job), flags, signal).catch(fail);
  say(closingSummary(job, detail));
  return synced;
}
