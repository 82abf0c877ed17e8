// `labreduce run`. Each file in this folder adds one command, or a group, to the program.
// A command parses its arguments, calls the node and prints the answer.
import { existsSync } from 'node:fs';
import { Option, type Command } from 'commander';
import prettyBytes from 'pretty-bytes';
import type { JobSummary } from '../../../core/api/contract/calls.ts';
import { UserError } from '../../../core/errors.ts';
import { builtinNames } from '../../../core/job/builtin-programs.ts';
import { ReconnectingClient } from '../../client/reconnecting-client.ts';
import {
  datasetNamedBy,
  loadProgram,
  submit,
  type NamedSource,
  type JobRequest,
} from '../../client/submit.ts';
import { parseRange } from '../../client/sweeps.ts';
import { findNode, requireNode } from '../../find-node.ts';
import { addOutputOptions, checkOutputs, deliver, follow, type OutputFlags } from '../output/deliver.ts';
import {
  addReadingOptions,
  duration,
  readingFrom,
  size,
  uploadWatcher,
  type ReadingFlags,
} from '../options/values.ts';
import { ProgressLine } from '../output/progress.ts';
import { paramsFrom } from '../options/repeats.ts';
import { collect, counted, homeOf, Interrupted, say, stopSignal, wholeNumber } from '../shared.ts';
import {
  addStreamingOptions,
  isStreaming,
  streamingProgram,
  type StreamingFlags,
} from '../options/streaming.ts';

/** An unnamed result above this size is deleted from the cluster once it is synced to a file. */
const KEPT_RESULT_BYTES_MAX = 64 * 2 ** 20;

interface RunFlags extends ReadingFlags, OutputFlags, StreamingFlags {
  as?: string;
  param?: string[];
  side?: string[];
  with?: string[];
  env?: string;
  platform?: string;
  range?: string;
  list?: string;
  reducers?: number;
  local?: boolean;
  detach?: boolean;
  skipBadRecords?: boolean;
  backupTasks: boolean;
  memory?: number;
  stall?: number;
  maxOutput?: number;
  maxPcs?: number;
}

/** `NAME=PATH`, unless a file or a folder is really called that. */
function namedSource(text: string): NamedSource {
  const [, name, source] = /^([\p{L}_][\p{L}\d_.-]*)=(.+)$/su.exec(text) ?? [];
  return name && source && !existsSync(text.split(/[/\\]/)[0]!)
    ? { name, source }
    : { name: '', source: text };
}

async function requestFrom(args: string[], flags: RunFlags): Promise<JobRequest> {
  const [job, inputs] = isStreaming(flags) ? [null, args] : [args[0], args.slice(1)];
  if (job === undefined)
    throw new UserError('no-job', 'Give a job and its input, such as: labreduce run wordcount notes.txt');
  const sweeps = [flags.range && parseRange(flags.range), flags.list && { list: flags.list.split(',') }];
  const { skipBadRecords, backupTasks, maxPcs } = flags;
  return {
    program: await (job === null ? streamingProgram(flags) : loadProgram(job, flags.local)),
    inputs: [
      ...inputs.map(namedSource),
      ...sweeps.flatMap((source) => (source ? [{ name: '', source }] : [])),
    ],
    sides: (flags.side ?? []).map(namedSource),
    reading: readingFrom(flags),
    options: {
      params: paramsFrom(job, flags.param),
      reducers: flags.reducer === 'NONE' ? 0 : flags.reducers,
      skipBadRecords,
      backupTasks,
      maxPcs,
      memoryBytes: flags.memory,
      stallMs: flags.stall,
      outputBytesMax: flags.maxOutput,
    },
    packages: flags.with,
    environmentFile: flags.env,
    platform: flags.platform,
    resultName: flags.as ?? null,
  };
}

async function runAndFollow(
  client: ReconnectingClient,
  request: JobRequest,
  signal: AbortSignal,
): Promise<JobSummary> {
  using progress = new ProgressLine();
  const { id } = await submit(client.node, request, { signal, ...uploadWatcher(progress) });
  try {
    return await follow(client, id, progress, signal);
  } catch (error) {
    // Only Ctrl-C cancels. A closed terminal or a shutdown leaves the job to the cluster.
    if (error instanceof Interrupted && error.signal === 'SIGINT') {
      await client.node.call('cancel', { id });
      progress.say(`Cancelled job ${id}.`);
    }
    throw error;
  }
}

async function runOnCluster(
  client: ReconnectingClient,
  request: JobRequest,
  flags: RunFlags,
  signal: AbortSignal,
): Promise<void> {
  const job = await runAndFollow(client, request, signal);
  const synced = await deliver(client.node, job, flags, false, signal);
  const delivered = flags.print || flags.output || flags.parts;
  if (flags.as || !delivered) return say(`Stored as @${flags.as ?? `job-${job.id}`}.`);
  const { bytesOut } = job.tally!;
  if (bytesOut <= KEPT_RESULT_BYTES_MAX) return;
  if (synced) await client.node.call('remove', { dataset: job.result! });
  else {
    say(`The result, ${prettyBytes(bytesOut)}, stays on the cluster as @job-${job.id}.`);
    say(
      `  Save it with:   labreduce get job-${job.id} -o FILE\n  Delete it with: labreduce rm job-${job.id}`,
    );
  }
}

async function detach(client: ReconnectingClient, request: JobRequest, signal: AbortSignal): Promise<void> {
  using progress = new ProgressLine();
  const { id, copies } = await submit(client.node, request, { signal, ...uploadWatcher(progress) });
  progress.say(
    `The job is stored with ${counted(copies, 'copy', 'copies')}. Get its result with: labreduce wait ${id}`,
  );
  console.log(id);
}

async function runEmbedded(
  home: string,
  request: JobRequest,
  flags: RunFlags,
  signal: AbortSignal,
): Promise<void> {
  const needsNode = flags.detach
    ? '--detach'
    : flags.as
      ? '--as'
      : !flags.print && !flags.output && !flags.parts && '--no-print';
  if (needsNode)
    throw new UserError(
      'no-node',
      `${needsNode} needs a running node to keep the job. Open the app, or start one with: labreduce node`,
    );
  const sources = [...request.inputs, ...request.sides];
  using cluster = sources.some(({ source }) => datasetNamedBy(source)) ? await requireNode(home) : undefined;
  const { startEmbeddedNode, copyDataset } = await import('../../node/embedded.ts');
  await using node = await startEmbeddedNode(home, flags.local === true);
  for (const name of new Set(sources.map(({ source }) => datasetNamedBy(source))))
    if (name) await copyDataset(cluster!, name, node.services, signal);
  // A job in this process may never yield, and then only the default handler can stop it.
  if (flags.local) for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.removeAllListeners(name);
  const job = await runAndFollow(new ReconnectingClient(home, node.connection), request, signal);
  await deliver(node.connection, job, flags, true, signal);
}

async function run(args: string[], flags: RunFlags, home: string): Promise<void> {
  checkOutputs(flags);
  const [request, node] = await Promise.all([
    requestFrom(args, flags),
    flags.local ? undefined : findNode(home),
  ]);
  const signal = stopSignal();
  if (!node) return runEmbedded(home, request, flags, signal);
  using client = new ReconnectingClient(home, node);
  await (flags.detach ? detach(client, request, signal) : runOnCluster(client, request, flags, signal));
}

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description('run a job and print its result')
    .usage('JOB INPUT... [options]')
    .argument('[JOB]', "a built-in's name, or a .ts, .js or .py file")
    .argument(
      '[INPUT...]',
      'a file, folder or glob, - for standard input, @NAME for a dataset; NAME=INPUT names one',
    )
    .optionsGroup('The job:')
    .option('--param <name=value>', 'a parameter of the job', collect)
    .option('--side <[name=]input>', 'a small file that every task can read', collect)
    .option('--range <from..to[:step]>', 'take these numbers as the input')
    .option('--list <a,b,c>', 'take these values as the input')
    .option('--reducers <n>', 'how many reduce tasks; 0 means map only', wholeNumber(0, 10_000))
    .option('--skip-bad-records', 'skip and list the records that throw, crash or hang')
    .optionsGroup('Packages, for Python and Streaming:')
    .option('--with <a,b=1.2>', 'conda packages, which each PC installs once', collect)
    .option('--env <file>', 'the packages of an environment.yml')
    .option('--platform <name>', "the PCs that they are for, such as win-64 (default: this PC's)")
    .optionsGroup('Where it runs:')
    .addOption(new Option('--local', 'in this process, where a debugger works').conflicts(['detach', 'as']))
    .addOption(
      new Option('--detach', "print the job's id and leave it running").conflicts([
        'output',
        'parts',
        'report',
      ]),
    )
    .option('--max-pcs <n>', 'on at most this many PCs', wholeNumber(1))
    .option('--memory <size>', 'for each task (default: 1GB)', size('64MB', '1TB'))
    .option('--stall <time>', 'the longest that one record may take (default: 10m)', duration)
    .option('--max-output <size>', 'the most that one task may write (default: 32GB)', size('1KB', '1000TB'))
    .option('--no-backup-tasks', 'never start a second attempt at a slow task');
  addOutputOptions(command).option('--as <name>', 'keep it as a dataset');
  addStreamingOptions(addReadingOptions(command))
    .addHelpText('after', () => `\nBuilt-in jobs: ${builtinNames().join(', ')}`)
    .action(() => run(command.args, command.opts<RunFlags>(), homeOf(command)));
}
