// The `labreduce` command: its entry point, its subcommands and its exit codes.
// Commands reach a node through the local API, and load heavy code only when they need it.
import { constants } from 'node:os';
import { Command } from 'commander';
import { VERSION } from '../../core/installed.ts';
import { addAdminCommands } from './commands/admin.ts';
import { addCollectCommand } from './commands/collect.ts';
import { addDataCommands } from './commands/data.ts';
import { addDemoCommands } from './commands/demo.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addDrainCommands } from './commands/drain.ts';
import { addEachCommands } from './commands/each.ts';
import { addEnvCommands } from './commands/env.ts';
import { addExportCommand } from './commands/export.ts';
import { describeFault } from './output/faults.ts';
import { respellHadoopFlags } from './options/hadoop-flags.ts';
import { addJobCommands } from './commands/jobs.ts';
import { addLoginCommands } from './commands/login.ts';
import { addNodeCommands } from './commands/node.ts';
import { addPeopleCommands } from './commands/people.ts';
import { addPythonClientCommand } from './commands/python-client.ts';
import { addRenameCommand } from './commands/rename.ts';
import { refuseRepeatedOptions } from './options/repeats.ts';
import { addRunCommand } from './commands/run.ts';
import { Interrupted, say } from './shared.ts';
import { addServiceCommands } from './commands/service.ts';
import { addSettingsCommand } from './commands/settings.ts';
import { addShareCommands } from './commands/share.ts';
import { addSqlCommand } from './commands/sql.ts';

/** Says what went wrong, and returns the exit code. */
function explain(error: unknown): number {
  if (error instanceof SuppressedError) return explain(error.suppressed);
  if (error instanceof Interrupted) return 128 + constants.signals[error.signal];
  const { code, cause } = error as NodeJS.ErrnoException;
  if (cause instanceof Interrupted) return explain(cause);
  // The program reading our output has closed it, as `| head` does. That is no failure.
  if (code === 'EPIPE') return 0;
  say(describeFault(error));
  if (process.env.LABREDUCE_DEBUG) console.error(error);
  return 1;
}

// The idle policy recognises LabReduce's own CPU use by this title. It also hides --join from ps.
process.title = 'labreduce';
process.on('disconnect', () => process.exit(1));
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const program = new Command('labreduce')
  .description('Turns a room of ordinary PCs into one cluster, for programs, SQL and MapReduce.')
  .version(VERSION)
  .option('--home <folder>', "the node's data folder (default: LABREDUCE_HOME, or this system's usual one)")
  .configureHelp({ showGlobalOptions: true });
program.commandsGroup('Jobs:');
addRunCommand(program);
addSqlCommand(program);
addEachCommands(program);
addJobCommands(program);
addExportCommand(program);
addPythonClientCommand(program);
program.commandsGroup('Data:');
addDataCommands(program);
addRenameCommand(program);
addCollectCommand(program);
addShareCommands(program);
addEnvCommands(program);
program.commandsGroup('People:');
addLoginCommands(program);
addPeopleCommands(program);
program.commandsGroup('The cluster:');
addNodeCommands(program);
addAdminCommands(program);
addDrainCommands(program);
addDoctorCommand(program);
addSettingsCommand(program);
addServiceCommands(program);
addDemoCommands(program);
refuseRepeatedOptions(program);

const parse = async (): Promise<unknown> => program.parseAsync(respellHadoopFlags(process.argv));
const exitCode = await parse().then(() => process.exitCode, explain);
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
);
process.exit(exitCode);
