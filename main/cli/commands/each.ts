// `labreduce each` and `labreduce retry`.
import { readFileSync } from 'node:fs';
import { Option, type Command } from 'commander';
import type { Connection } from '../../../core/api/client/connection.ts';
import { UserError } from '../../../core/errors.ts';
import type { CommandJob } from '../../../core/job/command/types.ts';
import type { JobOptions, Program } from '../../../core/job/types.ts';
import { withEnvironment } from '../../client/environment.ts';
import { ReconnectingClient } from '../../client/reconnecting-client.ts';
import type { JobRequest, UploadWatcher } from '../../client/submit.ts';
import { launch, launchOnNode, type LaunchFlags } from '../launch.ts';
import {
  addPackageOptions,
  addPlaceOptions,
  addValueOptions,
  namedSource,
  packagesFrom,
  type PackageFlags,
  type ValueFlags,
  replaceOption,
  shareOption,
} from '../options/job.ts';
import { assignments } from '../options/repeats.ts';
import { duration, size } from '../options/values.ts';
import { checkRunOutputs } from '../output/runs.ts';
import { collect, connectToNode, homeOf, say, wholeNumber } from '../shared.ts';

interface LimitFlags extends LaunchFlags, PackageFlags {
  cores?: number;
  timeout?: number;
  memory?: number;
  maxOutput?: number;
  maxPcs?: number;
  backupTasks: boolean;
  cmdenv?: string[];
}

interface EachFlags extends LimitFlags, ValueFlags {
  file?: string[];
  side?: string[];
  exclude?: string[];
}

const commands = (): Promise<typeof import('../../client/command.ts')> => import('../../client/command.ts');

/** The parser gives the words on both sides of `--` as one list. */
function aroundDashes({ args }: Command): [before: string[], after: string[] | undefined] {
  const dashes = process.argv.indexOf('--');
  if (dashes < 0) return [args, undefined];
  const start = args.length - (process.argv.length - dashes - 1);
  return [args.slice(0, start), args.slice(start)];
}

async function optionsFrom({
  cores,
  memory,
  maxOutput,
  maxPcs,
  backupTasks,
}: LimitFlags): Promise<Partial<JobOptions>> {
  const memoryBytes = memory ?? (await commands()).memoryFor(cores);
  return { cores, memoryBytes, outputBytesMax: maxOutput, maxPcs, ...(!backupTasks && { backupTasks }) };
}

function limitsFrom(
  flags: LimitFlags,
  earlier: Partial<CommandJob> = {},
): Pick<CommandJob, 'timeoutMs' | 'printedBytesMax' | 'variables'> {
  return {
    timeoutMs: flags.timeout ?? earlier.timeoutMs,
    printedBytesMax: flags.maxOutput ?? earlier.printedBytesMax,
    variables: { ...earlier.variables, ...assignments('--cmdenv', flags.cmdenv) },
  };
}

async function requestFrom(inputs: string[], words: string[], flags: EachFlags): Promise<JobRequest> {
  const { commandProgram, commandSide, typedCommand, unsentFiles } = await commands();
  const command = typedCommand(words);
  const values = { range: flags.range, list: flags.list?.split(','), grid: flags.grid };
  const program = commandProgram({ command, values, ...limitsFrom(flags) });
  const files = (flags.file ?? []).map((source) => ({ name: '', source }));
  const sides = [...files, ...(flags.side ?? []).map(namedSource)].map(commandSide);
  for (const path of unsentFiles(command, sides))
    say(`The runs will not have ${path}. If they read it, add: --file ${path}`);
  return {
    program,
    inputs: inputs.map((source) => ({ name: '', source })),
    sides,
    reading: { exclude: flags.exclude },
    options: await optionsFrom(flags),
    ...packagesFrom(flags),
    resultName: flags.as ?? null,
    replace: flags.replace,
    share: flags.share,
  };
}

function each(command: Command): Promise<void> {
  const flags = command.opts<EachFlags>();
  const [inputs, words = []] = aroundDashes(command);
  checkRunOutputs(flags);
  return launch(homeOf(command), requestFrom(inputs, words, flags), flags);
}

function noteChangedScripts({ sources }: Program, typed: string): void {
  const isChanged = ({ name, text }: Program['sources'][number]): boolean => {
    try {
      return new TextDecoder().decode(readFileSync(name)).replaceAll('\r\n', '\n') !== text;
    } catch {
      return false;
    }
  };
  for (const { name } of sources.filter(isChanged))
    say(`This uses ${name} as the job had it. To use the one here, give the command again: -- ${typed}`);
}

async function retryProgram(
  node: Connection,
  id: string,
  words: string[] | undefined,
  flags: LimitFlags,
  { signal, onNote = say }: UploadWatcher,
): Promise<Program | undefined> {
  let job = await node.call('job', { id }, signal);
  while (job.runs?.retriedAs) job = await node.call('job', { id: job.runs.retriedAs }, signal);
  if (!job.runs) return undefined;
  const own = await node.call('jobProgram', { id: job.id }, signal);
  const earlier = JSON.parse(own.code) as CommandJob;
  const limits = limitsFrom(flags, earlier);
  const { commandProgram, typedCommand } = await commands();
  if (!words) noteChangedScripts(own, earlier.typed);
  const program = words
    ? { ...own, ...commandProgram({ command: typedCommand(words), values: earlier.values ?? {}, ...limits }) }
    : { ...own, code: JSON.stringify({ ...earlier, ...limits }) };
  return withEnvironment(node, program, packagesFrom(flags), { signal, onNote });
}

async function retry(command: Command): Promise<void> {
  const flags = command.opts<LimitFlags>();
  const [[id, stray], words] = aroundDashes(command);
  if (id === undefined || stray !== undefined)
    throw new UserError(
      'bad-option',
      'Give one job, and any new command after --: labreduce retry ID -- COMMAND',
    );
  checkRunOutputs(flags);
  using client = new ReconnectingClient(homeOf(command), await connectToNode(command));
  const options = await optionsFrom(flags);
  await launchOnNode(
    client,
    async (node, watcher) =>
      node.call('retry', { id, options, program: await retryProgram(node, id, words, flags, watcher) }),
    flags,
  );
}

function addLimitOptions(command: Command): Command {
  addPackageOptions(command, 'Packages:')
    .optionsGroup('Each run:')
    .option(
      '--cores <n>',
      'takes this many slots, and its libraries as many threads (default: 1)',
      wholeNumber(1, 4096),
    )
    .option('--timeout <time>', 'is stopped after this long, such as 30s or 2h', duration)
    .option('--memory <size>', 'may use this much (default: 1GB for each core)', size('64MB', '1TB'))
    .option(
      '--max-output <size>',
      'may write or print this much (default: 32GB of files)',
      size('1KB', '1000TB'),
    )
    .option('--cmdenv <name=value>', 'gets this environment variable; repeatable', collect)
    .optionsGroup('The result:')
    .option(
      '-o, --output <path>',
      "a folder for the runs' files, a table (.csv, .xlsx, .json…) of the runs, or a .txt; a further .gz or .zst compresses either",
    )
    .option('--report <file>', 'write totals and every attempt as JSON')
    .option('--no-print', 'do not print what the runs printed');
  return addPlaceOptions(command.optionsGroup('Where it runs:'));
}

export function addEachCommands(program: Command): void {
  const eachCommand = program
    .command('each')
    .description('run a command once for each file or value')
    .usage('[INPUT...] [options] -- COMMAND...')
    .argument('[INPUT...]', 'a file, folder or glob, or @NAME for a dataset')
    .optionsGroup('What it runs on:');
  addValueOptions(eachCommand)
    .option('--exclude <glob>', 'leave out the files that match; repeatable', collect)
    .option('--file <path>', 'a file or folder that every run can read; repeatable', collect)
    .option(
      '--side <[name=]input>',
      'the same, or a dataset, under a name of your choice; repeatable',
      collect,
    );
  addLimitOptions(eachCommand)
    .addOption(new Option('--local', 'on this PC alone').conflicts(['detach', 'as']))
    .optionsGroup('The result:')
    .option('--as <name>', 'keep it as a dataset')
    .addOption(replaceOption())
    .addOption(shareOption())
    .addHelpText(
      'after',
      `
In COMMAND, {} is the file or value, {.} is that without its ending, and {NAME} is a grid's value.
With none of these, the file or value is its standard input. One quoted COMMAND is a shell line.

  labreduce each videos -o small -- ffmpeg -i {} {.}.mp4
  labreduce each --grid rate=0..1:0.1 --grid seed=1..20 -o runs.csv -- Rscript sim.R {rate} {seed}`,
    )
    .action(() => each(eachCommand));
  const retryCommand = program
    .command('retry')
    .description('make the runs of an each job that failed or never ran, and give the whole result')
    .usage('ID [options] [-- COMMAND...]')
    .argument('<ID>')
    .argument('[COMMAND...]', 'a corrected command, after --');
  addLimitOptions(retryCommand).action(() => retry(retryCommand));
}
