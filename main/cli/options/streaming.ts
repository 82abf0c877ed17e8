// The flags of `run` that describe a Hadoop Streaming job.
import { Option, type Command } from 'commander';
import type { TypedCommands } from '../../../core/job/streaming/types.ts';
import type { Program } from '../../../core/job/types.ts';
import { needsPrograms } from './hadoop-flags.ts';
import { assignments } from './repeats.ts';
import { collect } from '../shared.ts';

export interface StreamingFlags extends TypedCommands {
  file?: string[];
  files?: string[];
  cmdenv?: string[];
  define?: string[];
  partitioner?: string;
  inputformat?: string;
  outputformat?: string;
  io?: string;
  lazyOutput?: boolean;
}

/** The flags that need --mapper or --reducer. */
const DEPENDENT = [
  'combiner',
  'file',
  'files',
  'cmdenv',
  'define',
  'partitioner',
  'inputformat',
  'outputformat',
  'io',
] as const;

export function addStreamingOptions(run: Command): Command {
  run
    .optionsGroup('Hadoop Streaming, in place of a job (-mapper, -input, -output and the like work too):')
    .option('--mapper <command>', 'a program that turns input lines into key<TAB>value lines')
    .option('--combiner <command>', "a program that shrinks a mapper's sorted output")
    .option('--reducer <command>', 'a program that reads the lines sorted by key, or NONE, or aggregate')
    .option('--file <path>', 'send a file or folder to where the programs run; repeatable', collect)
    .option('--files <paths>', 'the same, separated by commas', collect)
    .option('--cmdenv <name=value>', 'set an environment variable for the programs; repeatable', collect)
    .option('-D, --define <property=value>', "set one of Hadoop's properties; repeatable", collect)
    .option('--partitioner <class>', 'KeyFieldBasedPartitioner, to partition by some fields of the key');
  for (const flags of ['--inputformat <class>', '--outputformat <class>', '--io <kind>', '--lazy-output'])
    run.addOption(new Option(flags).hideHelp());
  return run;
}

/** A Streaming job has no JOB argument, so every argument of `run` is then an input. */
export function isStreaming(flags: StreamingFlags): boolean {
  if (flags.mapper !== undefined || flags.reducer !== undefined) return true;
  const stray = DEPENDENT.find((name) => flags[name] !== undefined);
  if (stray) throw needsPrograms(`--${stray}`);
  return false;
}

export async function streamingProgram(
  flags: StreamingFlags & { range?: string; list?: string; grid?: string[] },
): Promise<Program> {
  const { compileStreaming } = await import('../../../core/job/streaming/compile.ts');
  const { possiblePaths } = await import('../../../core/job/streaming/commands.ts');
  const { shippedFiles } = await import('../../../core/job/streaming/shipping.ts');
  return compileStreaming({
    ...flags,
    sweeps: (flags.range ?? flags.list ?? flags.grid) !== undefined,
    files: shippedFiles(
      [...(flags.file ?? []), ...(flags.files ?? []).flatMap((list) => list.split(','))],
      [flags.mapper, flags.combiner, flags.reducer].flatMap((typed) => (typed ? possiblePaths(typed) : [])),
    ),
    environment: assignments('--cmdenv', flags.cmdenv),
    properties: assignments('-D', flags.define),
  });
}
