// The flags of `run` that describe a Hadoop Streaming job.
import { Option, type Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import type { TypedCommands } from '../../core/job/streaming/types.ts';
import type { Program } from '../../core/job/types.ts';
import { collect } from './shared.ts';

export interface StreamingFlags extends TypedCommands {
  file?: string[];
  files?: string[];
  cmdenv?: string[];
  define?: string[];
  partitioner?: string;
  inputformat?: string;
  outputformat?: string;
  archives?: string;
}

const SAME_NAME =
  'mapper combiner reducer file files archives cmdenv partitioner inputformat outputformat'.split(' ');

/** What stands in for each of Hadoop's flags. `-input` needs nothing, since inputs are plain arguments. */
const HADOOP_FLAGS = new Map<string, string[]>([
  ...SAME_NAME.map((name): [string, string[]] => [`-${name}`, [`--${name}`]]),
  ['-jobconf', ['--define']],
  ['-numReduceTasks', ['--reducers']],
  ['-output', ['--parts']],
  ['-input', []],
  ['-verbose', []],
  ['-lazyOutput', []],
]);

/** Rewrites Hadoop's one-dash flags, which a parser would read as bundles of letters. */
export function respellHadoopFlags(argv: string[]): string[] {
  const streaming = argv.some((word) => /^--?(mapper|reducer)(=|$)/.test(word));
  return streaming ? argv.flatMap((word) => HADOOP_FLAGS.get(word) ?? [word]) : argv;
}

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
  for (const name of ['inputformat', 'outputformat', 'archives'])
    run.addOption(new Option(`--${name} <value>`).hideHelp());
  return run;
}

/** If so, every argument of `run` is an input. */
export function isStreaming({ mapper, reducer }: StreamingFlags): boolean {
  return mapper !== undefined || reducer !== undefined;
}

export async function streamingProgram(flags: StreamingFlags): Promise<Program> {
  const { compileStreaming, noJava } = await import('../../core/job/streaming/compile.ts');
  const { shippedFiles } = await import('../../core/job/streaming/shipping.ts');
  // A mapper gets the same lines from either input format.
  for (const format of [flags.inputformat, flags.outputformat]) {
    if (format && !/(^|\.)(KeyValue)?Text(In|Out)putFormat$/.test(format)) throw noJava(format);
  }
  if (flags.archives) {
    throw new UserError(
      'streaming-option',
      'In place of -archives, unpack the archive and send it with --file FOLDER#NAME.',
    );
  }
  return compileStreaming({
    ...flags,
    files: shippedFiles(
      [...(flags.file ?? []), ...(flags.files ?? []).flatMap((list) => list.split(','))],
      flags,
    ),
    environment: assignments('--cmdenv', flags.cmdenv),
    properties: assignments('-D', flags.define),
  });
}

export function assignments(flag: string, given: string[] = []): Record<string, string> {
  return Object.fromEntries(
    given.map((text) => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
      if (name === undefined) throw new UserError('bad-option', `${flag} takes NAME=VALUE, not "${text}".`);
      return [name, value!];
    }),
  );
}
