import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Readable } from 'node:stream';
import type { Command } from 'commander';
import { requireInputs, inputNames } from '../../../core/api/contract/job-inputs.ts';
import { UserError } from '../../../core/errors.ts';
import type { ExportedJob } from '../../../core/job/export.ts';
import { withEnvironment } from '../../client/environment.ts';
import { listFiles } from '../../client/files.ts';
import { loadProgram } from '../../client/submit.ts';
import { assignments, paramsFrom } from '../options/repeats.ts';
import { collect, homeOf, say } from '../shared.ts';

interface ExportFlags {
  output?: string;
  param?: string[];
  side?: string[];
  with?: string[];
  env?: string;
}

async function readSide([name, path]: [string, string]): Promise<ExportedJob['sides'][number]> {
  const files = [];
  for (const file of await listFiles([path])) {
    files.push({ name: file.name, base64: (await buffer(Readable.from(file.open()))).toString('base64') });
  }
  return { name, files };
}

async function exportJob(job: string, flags: ExportFlags, home: string): Promise<void> {
  const [{ exportFiles }, { startEmbeddedNode }] = await Promise.all([
    import('../../../core/job/export.ts'),
    import('../../node/embedded.ts'),
  ]);
  const program = await loadProgram(job);
  if (program.language === 'sql') {
    const message = `${job} is SQL, which runs only in LabReduce. Give Spark SQL or Hive the same question, or write it as a job file and export that.`;
    throw new UserError('cannot-export', message);
  }
  const params = paramsFrom(job, flags.param);
  const sides = await Promise.all(Object.entries(assignments('--side', flags.side)).map(readSide));
  await using node = await startEmbeddedNode(home, true);
  const packages = { packages: flags.with, environmentFile: flags.env };
  const described = await withEnvironment(node.connection, program, packages, { onNote: say });
  const manifest = await node.connection.call('describe', { program: described, params });
  const inputs = inputNames(manifest.inputs);
  requireInputs(
    manifest,
    inputs.length > 0 ? inputs : [''],
    sides.map(({ name }) => name),
  );
  const files = exportFiles({ program, params, sides }, manifest);
  const folder = flags.output ?? `${parse(job).name}-export`;
  const taken = Object.keys(files)
    .map((name) => join(folder, name))
    .find(existsSync);
  if (taken)
    throw new UserError('file-exists', `${taken} exists already. Delete it, or name another folder with -o.`);
  await mkdir(folder, { recursive: true });
  for (const [name, text] of Object.entries(files))
    await writeFile(join(folder, name), text, { mode: 0o755 });
  const given = inputs.map((name) => `${name}=INPUT`).join(' ') || 'INPUT';
  say(`Wrote ${Object.keys(files).join(', ')} to ${folder}. Run the job with either of:`);
  say(
    `  spark-submit ${join(folder, 'spark.py')} OUTPUT ${given}\n  ${join(folder, 'hadoop.sh')} OUTPUT ${given}`,
  );
  if (described.environment) {
    const { requested } = await node.connection.call('environment', { id: described.environment.dataset });
    say(`These files hold no packages. The python3 of every worker needs: ${requested.join(', ')}`);
  }
}

export function addExportCommand(program: Command): void {
  const command = program
    .command('export')
    .description('write a job as a mapper and a reducer for Hadoop Streaming, with a driver for Spark')
    .argument('<JOB>', "a built-in's name, or a .ts, .js or .py file")
    .option('-o, --output <folder>', 'where to write them (default: JOB-export)')
    .option('--param <name=value>', 'a parameter of the job, which is built in', collect)
    .option('--side <name=path>', 'a side file, which is built in', collect)
    .option('--with <a,b=1.2>', 'the conda packages of a Python job, which are not built in', collect)
    .option('--env <file>', 'the same, from an environment.yml')
    .action((job: string, flags: ExportFlags) => exportJob(job, flags, homeOf(command)));
}
