import { sep } from 'node:path';
import { Option, type Command } from 'commander';
import prettyBytes from 'pretty-bytes';
import type { Connection } from '../../../core/api/client/connection.ts';
import type { TableSchema } from '../../../core/api/contract/calls.ts';
import { looseName } from '../../../core/formats/csv/columns.ts';
import { formFor } from '../../../core/api/contract/saved-forms.ts';
import {
  download,
  formForStored,
  isFolder,
  runsGoInFolder,
  saveFile,
  saveFiles,
  saveParts,
} from '../../client/save.ts';
import { put, type Growing } from '../../client/submit.ts';
import { tuneForTransfers } from '../../transfer-tuning.ts';
import { requireYes } from '../confirm.ts';
import { replaceOption, shareOption } from '../options/job.ts';
import { addReadingOptions, readingFrom, uploadWatcher, type ReadingFlags } from '../options/values.ts';
import { ProgressLine } from '../output/progress.ts';
import { pcNamer } from '../output/report.ts';
import { connectToNode, counted, grouped, print, printJson, printTable, say, stopSignal } from '../shared.ts';

/** `@NAME`, as `run` spells it, works here too. */
const bare = (name: string): string => name.replace(/^@/, '');

async function store(
  paths: string[],
  flags: ReadingFlags & Growing & { as: string; share?: string[] },
  command: Command,
): Promise<void> {
  using node = await connectToNode(command);
  using progress = new ProgressLine();
  tuneForTransfers();
  const { share, append, replace } = flags;
  const options = { name: flags.as, reading: readingFrom(flags), share, append, replace };
  const stored = await put(node, paths, options, uploadWatcher(progress));
  const what = `${counted(stored.files, 'file')}, ${prettyBytes(stored.bytes)}, ${counted(stored.records, 'record')}`;
  const how = `${counted(stored.chunkCount, 'chunk')} with ${counted(stored.copies, 'copy', 'copies')}`;
  progress.say(
    `${append ? 'Appended to' : 'Stored'} @${flags.as}: ${what}, in ${how}.${stored.copies < 3 ? ' More copies are made when PCs arrive.' : ''}`,
  );
  if (options.reading.types) await warnOfTypes(node, stored.dataset, Object.keys(options.reading.types));
}

/** The files are stored whatever their types, which each query may choose again. */
async function warnOfTypes(node: Connection, dataset: string, chosen: string[]): Promise<void> {
  const { columns } = await node.call('schema', { dataset });
  for (const name of chosen) {
    const column = columns.find((other) => looseName(other.name) === looseName(name));
    if (!column)
      say(`--type names "${name}", but no such column was found. See them with: labreduce ls NAME`);
    else if (column.problem) say(column.problem.message);
  }
}

async function listAll(node: Connection, json?: boolean): Promise<void> {
  const datasets = await node.call('datasets', {});
  if (json) return printJson(datasets);
  if (datasets.length === 0)
    return say('Nothing is stored yet that you can see. Store files with: labreduce put PATH --as NAME');
  const rows = datasets.map((dataset) => [
    dataset.fullName,
    dataset.job ? 'result' : dataset.reading.format,
    grouped(dataset.files),
    prettyBytes(dataset.bytes),
    grouped(dataset.records),
    dataset.owner.name,
    dataset.sharedWith?.join(', ') ?? 'you',
    dataset.title === dataset.name ? '' : dataset.title,
  ]);
  await printTable([['NAME', 'FORMAT', 'FILES', 'SIZE', 'RECORDS', 'OWNER', 'SHARED WITH', 'FROM'], ...rows]);
}

async function printSchema({ columns, complete }: TableSchema): Promise<void> {
  const heading = ['COLUMN', complete ? 'TYPE' : 'TYPE (FIRST ROWS)', 'IN SQL'];
  await printTable([heading, ...columns.map(({ name, kind, type }) => [name, kind, type]), ['']]);
  for (const { problem } of columns) if (problem) say(problem.message);
}

async function listOne(node: Connection, name: string, json?: boolean): Promise<void> {
  const [dataset, cluster] = await Promise.all([
    node.call('dataset', { dataset: name }),
    node.call('cluster', {}),
  ]);
  const nameOf = pcNamer(cluster);
  const chunks = dataset.chunks.map((chunk) => ({
    ...chunk,
    holders: chunk.holders.map(nameOf),
    absent: chunk.absent.map(nameOf),
  }));
  const { format, mixed } = dataset.reading;
  const isTable = dataset.isTable || (!mixed && ['csv', 'jsonl', 'parquet', 'lines'].includes(format));
  // The chunks are worth listing above all when they cannot be read.
  const isOnline = chunks.every(({ holders }) => holders.length > 0);
  const schema =
    isTable && isOnline
      ? await node.call('schema', { dataset: name }).catch((error: Error) => say(error.message))
      : undefined;
  if (json) return printJson({ ...dataset, chunks, schema });
  say(
    `${dataset.fullName}: ${counted(dataset.files, 'file')}, ${prettyBytes(dataset.bytes)}, ${counted(dataset.records, 'record')}`,
  );
  if (schema && schema.columns.map((column) => column.name).join() !== 'file,line,text')
    await printSchema(schema);
  const rows = chunks.map(({ id, bytes, holders, absent }) => [
    id.slice(0, 12),
    prettyBytes(bytes),
    [...holders, ...absent.map((pc) => `${pc} (off)`)].join(', '),
  ]);
  await printTable([['CHUNK', 'SIZE', 'HOLDERS'], ...rows]);
}

async function get(
  name: string,
  { output, parts }: { output?: string; parts?: string },
  command: Command,
): Promise<void> {
  using node = await connectToNode(command);
  tuneForTransfers();
  const dataset = bare(name);
  const signal = stopSignal();
  if (parts) await saveParts(node, dataset, parts, signal);
  if (!output) return parts ? undefined : await print(download(node, { dataset }, signal));
  const contents = await node.call('contents', { dataset });
  const isResult = (contents.parts ?? contents.runs) !== undefined;
  const wantsFolder = contents.runs
    ? runsGoInFolder(output)
    : isFolder(output) || output.endsWith('/') || output.endsWith(sep);
  const form = wantsFolder ? undefined : isResult ? formFor(output) : formForStored(output, contents);
  if (form) await saveFile(output, download(node, { dataset, ...form }, signal));
  else await saveFiles(node, dataset, output, signal);
}

async function remove(names: string[], { yes }: { yes?: boolean }, command: Command): Promise<void> {
  using node = await connectToNode(command);
  /** What to call each, by what to delete it by. A glob's go by id, so that only what was listed is deleted. */
  const going = new Map<string, string>();
  const listed = new Map<string, string>();
  for (const glob of names.map(bare)) {
    const found = glob.includes('*') ? await node.call('matchDatasets', { glob, strictly: true }) : undefined;
    if (!found?.isGlob) going.set(glob, glob);
    for (const { id, fullName, bytes } of found?.isGlob ? found.datasets : []) {
      going.set(id, fullName);
      listed.set(fullName, prettyBytes(bytes));
    }
  }
  for (const name of listed.keys()) going.delete(name);
  if (listed.size > 0 && !yes) {
    for (const [name, size] of listed) say(`  @${name}  ${size}`);
    await requireYes(`Delete ${counted(listed.size, 'dataset')}?`);
  }
  for (const [dataset, name] of going) {
    await node.call('remove', { dataset });
    say(`Deleted @${name}.`);
  }
}

export function addDataCommands(program: Command): void {
  addReadingOptions(
    program
      .command('put')
      .description('store files and folders as a dataset')
      .argument('<PATH...>', 'a file, folder or glob, or - for standard input')
      .requiredOption('--as <name>', "the dataset's name")
      .addOption(
        new Option('--append', 'add the files to that dataset, and read them as it was read').conflicts(
          'replace',
        ),
      )
      .addOption(replaceOption())
      .addOption(shareOption()),
  ).action(store);
  program
    .command('ls')
    .description("list the datasets, or one dataset's columns, chunks and who holds them")
    .argument('[NAME]')
    .option('--json', 'print JSON')
    .action(async (name: string | undefined, { json }: { json?: boolean }, command: Command) => {
      using node = await connectToNode(command);
      await (name === undefined ? listAll(node, json) : listOne(node, bare(name), json));
    });
  program
    .command('get')
    .description('print or save a dataset')
    .argument('<NAME>')
    .option(
      '-o, --output <path>',
      'a file, which .gz or .zst compresses; for several files, a folder or a .tar.gz',
    )
    .option('--parts <folder>', "write a result's parts")
    .action(get);
  program
    .command('rm')
    .description('delete datasets')
    .argument('<NAME...>', "a name, or a glob such as 'job-*'")
    .option('-y, --yes', 'delete what a glob matches without asking')
    .action(remove);
}
