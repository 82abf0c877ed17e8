import { Option, type Command } from 'commander';
import { loadQuery } from '../../client/query.ts';
import { explain, type JobRequest } from '../../client/submit.ts';
import { launch, withAnyNode, type LaunchFlags } from '../launch.ts';
import {
  addLimitOptions,
  addPlaceOptions,
  limitsFrom,
  namedSource,
  type LimitFlags,
  replaceOption,
  shareOption,
} from '../options/job.ts';
import { assignments } from '../options/repeats.ts';
import { addReadingOptions, readingFrom, type ReadingFlags } from '../options/values.ts';
import { addOutputOptions, checkOutputs } from '../output/deliver.ts';
import { stagesText } from '../output/stages.ts';
import { collect, homeOf, wholeNumber } from '../shared.ts';
import { PARTITIONS_MAX } from '../../../core/sql/limits.ts';

interface SqlFlags extends ReadingFlags, LaunchFlags, LimitFlags {
  param?: string[];
  explain?: boolean;
  tasks?: number;
}

async function requestFrom([query, ...inputs]: string[], flags: SqlFlags): Promise<JobRequest> {
  return {
    program: await loadQuery(query!),
    inputs: inputs.map(namedSource),
    sides: [],
    reading: readingFrom(flags),
    options: { params: assignments('--param', flags.param), reducers: flags.tasks, ...limitsFrom(flags) },
    resultName: flags.as ?? null,
    replace: flags.replace,
    share: flags.share,
  };
}

async function sql(args: string[], flags: SqlFlags, home: string): Promise<void> {
  checkOutputs(flags);
  if (!flags.explain) return launch(home, requestFrom(args, flags), flags);
  console.log(stagesText(await withAnyNode(home, await requestFrom(args, flags), flags, explain)));
}

export function addSqlCommand(program: Command): void {
  const command = program
    .command('sql')
    .description('run a SELECT and print its result')
    .argument('<QUERY>', "a SELECT in DuckDB's SQL, or a .sql file")
    .argument(
      '[INPUT...]',
      "a table, named as its file is or by NAME=INPUT; the query's other tables are stored datasets",
    )
    .optionsGroup('The query:')
    .option('--param <name=value>', 'the value of $name', collect)
    .addOption(
      new Option('--explain', 'print its stages, and do not run it').conflicts([
        'detach',
        'as',
        'share',
        'output',
      ]),
    )
    .option('--skip-bad-records', 'skip and list the rows that cannot be read')
    .optionsGroup('Where it runs:')
    .addOption(new Option('--local', 'on this PC alone').conflicts(['detach', 'as']))
    .option(
      '--tasks <n>',
      'how many tasks each divided stage has (default: by its size)',
      wholeNumber(1, PARTITIONS_MAX),
    )
    // Benchmarks pass this to be sure that they time real work. No result is ever reused.
    .addOption(new Option('--no-reuse').hideHelp());
  addLimitOptions(addPlaceOptions(command));
  addOutputOptions(command)
    .option('--as <name>', 'keep it as a dataset')
    .addOption(replaceOption())
    .addOption(shareOption());
  addReadingOptions(command).action(() => sql(command.args, command.opts<SqlFlags>(), homeOf(command)));
}
