import { join } from 'node:path';
import type { Command } from 'commander';
import type { JobSummary } from '../../core/api/calls.ts';
import type { Connection } from '../../core/api/connection.ts';
import { requireResult, type Line } from '../client/line.ts';
import { download, formFor, requireWritable, saveFile, saveParts } from '../client/save.ts';
import { tuneForTransfers } from '../transfer-tuning.ts';
import type { ProgressLine } from './progress.ts';
import { closingSummary, logText, report } from './report.ts';
import { print, say } from './shared.ts';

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
      'write it to a file; .csv, .tsv, .json, .jsonl and .parquet choose that format',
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
  line: Line,
  id: string,
  progress: ProgressLine,
  signal: AbortSignal,
): Promise<JobSummary> {
  const onNodeLost = (): void =>
    progress.say("This PC's node stopped. The job goes on; waiting for the node to return.");
  return line.follow(id, { signal, onProgress: progress.onProgress, onNodeLost });
}

async function writeResult(
  node: Connection,
  dataset: string,
  flags: OutputFlags,
  signal: AbortSignal,
): Promise<void> {
  const { output, parts } = flags;
  tuneForTransfers();
  if (parts) await saveParts(node, dataset, parts, signal);
  if (output) await saveFile(output, download(node, { dataset, as: formFor(output) }, signal));
  if (!parts && !output && flags.print) await print(download(node, { dataset }, signal));
}

/** Writes an ended job's report, result and summary. With `lastChance`, nobody can ask for its log later. */
export async function deliver(
  node: Connection,
  job: JobSummary,
  flags: OutputFlags,
  lastChance: boolean,
  signal: AbortSignal,
): Promise<void> {
  const reporting = flags.report !== undefined;
  const [detail, cluster] = await Promise.all([
    // A result should not be held back because the PCs that hold its report are off.
    node.call('jobDetail', { id: job.id }, signal).catch((error) => {
      if (reporting || !job.tally) throw error;
      return { attempts: [], logs: [], rates: [], tally: job.tally };
    }),
    node.call('cluster', {}, signal),
  ]);
  if (flags.report)
    await saveFile(flags.report, [`${JSON.stringify(report(job, detail, cluster), null, 2)}\n`]);
  if (detail.logs.length > 0)
    say(
      lastChance
        ? logText(detail, cluster)
        : `The job wrote to its log. Read it with: labreduce logs ${job.id}`,
    );
  await writeResult(node, requireResult(job), flags, signal);
  say(closingSummary(job, detail));
}
