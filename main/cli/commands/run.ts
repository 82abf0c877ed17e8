// `labreduce run`. Each file in this folder adds one command, or a group, to the program.
// A command parses its arguments, calls the node and prints the answer.
import { Option, type Command } from 'commander';
import { UserError } from '../../../core/errors.ts';
import { builtinNames } from '../../../core/job/builtin-programs.ts';
import { parseGrid, parseRange, type Sweep } from '../../../core/job/sweeps.ts';
import { loadProgram, type JobRequest } from '../../client/submit.ts';
import { launch, type LaunchFlags } from '../launch.ts';
import { addOutputOptions, checkOutputs } from '../output/deliver.ts';
import {
  addLimitOptions,
  limitsFrom,
  type LimitFlags,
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
import { addReadingOptions, readingFrom, type ReadingFlags } from '../options/values.ts';
import { paramsFrom } from '../options/repeats.ts';
import { collect, homeOf, wholeNumber } from '../shared.ts';
import {
  addStreamingOptions,
  isStreaming,
  streamingProgram,
  type StreamingFlags,
} from '../options/streaming.ts';

interface RunFlags extends ReadingFlags, LaunchFlags, StreamingFlags, ValueFlags, PackageFlags, LimitFlags {
  param?: string[];
  side?: string[];
  reducers?: number;
}

function sweepsFrom({ range, list, grid }: ValueFlags): Sweep[] {
  const sweeps = [range && parseRange(range), list && { list: list.split(',') }, grid && parseGrid(grid)];
  return sweeps.flatMap((sweep) => sweep || []);
}

async function requestFrom(args: string[], flags: RunFlags): Promise<JobRequest> {
  const [job, inputs] = isStreaming(flags) ? [null, args] : [args[0], args.slice(1)];
  if (job === undefined)
    throw new UserError('no-job', 'Give a job and its input, such as: labreduce run wordcount notes.txt');
  return {
    program: await (job === null ? streamingProgram(flags) : loadProgram(job, flags.local)),
    inputs: [...inputs.map(namedSource), ...sweepsFrom(flags).map((source) => ({ name: '', source }))],
    sides: (flags.side ?? []).map(namedSource),
    reading: readingFrom(flags),
    options: {
      params: paramsFrom(job, flags.param),
      reducers: flags.reducer === 'NONE' ? 0 : flags.reducers,
      ...limitsFrom(flags),
    },
    ...packagesFrom(flags),
    resultName: flags.as ?? null,
    replace: flags.replace,
    share: flags.share,
  };
}

function run(args: string[], flags: RunFlags, home: string): Promise<void> {
  checkOutputs(flags);
  return launch(home, requestFrom(args, flags), flags);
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
    .option('--side <[name=]input>', 'a small file that every task can read', collect);
  addValueOptions(command)
    .option('--reducers <n>', 'how many reduce tasks; 0 means map only', wholeNumber(0, 10_000))
    .option('--skip-bad-records', 'skip and list the records that throw, crash or hang');
  addPackageOptions(command, 'Packages, for Python and Streaming:')
    .optionsGroup('Where it runs:')
    .addOption(new Option('--local', 'in this process, where a debugger works').conflicts(['detach', 'as']));
  addLimitOptions(addPlaceOptions(command));
  addOutputOptions(command)
    .option('--as <name>', 'keep it as a dataset')
    .addOption(replaceOption())
    .addOption(shareOption());
  addStreamingOptions(addReadingOptions(command))
    .addHelpText('after', () => `\nBuilt-in jobs: ${builtinNames().join(', ')}`)
    .action(() => run(command.args, command.opts<RunFlags>(), homeOf(command)));
}
