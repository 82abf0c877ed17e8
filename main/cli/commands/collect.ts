import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import type { Connection } from '../../../core/api/client/connection.ts';
import type { HandIn, HandInAnswers } from '../../../core/api/contract/hand-in-calls.ts';
import { endingsOf, formFor, FORMS } from '../../../core/api/contract/saved-forms.ts';
import { UserError } from '../../../core/errors.ts';
import { listFiles } from '../../client/files.ts';
import { FolderNames, isFolderFor, saveHandIn, TABLE_FILE } from '../../client/hand-in-folder.ts';
import { isFolder, requireWritable, saveFile } from '../../client/save.ts';
import { upload } from '../../client/submit.ts';
import { describeFault } from '../output/faults.ts';
import { connectToNode, counted, printTable, say, stopSignal } from '../shared.ts';

interface CollectFlags {
  output: string;
  expect?: string;
  group?: string;
}

const SAVED_AT_ONCE = 4;
const HEADINGS = ['who', 'when', 'seconds', 'equal', 'folder', 'note'] as const;
type Row = Partial<Record<(typeof HEADINGS)[number], string>>;

async function storeExpected(node: Connection, path: string): Promise<string> {
  formFor(path);
  const files = await listFiles([path]);
  if (files.length !== 1 || isFolder(path))
    throw new UserError('bad-expected', 'The expected result must be one file.');
  return (await upload(node, files, { name: null, reading: { verbatim: true } }, {})).dataset;
}

function resultEnding(expect: string | undefined): string | undefined {
  if (expect === undefined) return undefined;
  const { ending } = endingsOf(expect);
  return ending in FORMS ? ending : '.txt';
}

function rowOf({ dataset, durationMs, verdict, problem }: HandIn, folder: string, fault?: string): Row {
  const notes = [
    dataset.job === null && 'a stored file rather than a result',
    verdict === 'reordered' && 'the same lines in another order',
    fault ? `not saved in full: ${fault}` : problem && `not compared: ${problem.message}`,
  ];
  return {
    who: dataset.owner.name,
    // Swedish writes local time as ISO 8601 does.
    when: new Date(dataset.at).toLocaleString('sv'),
    seconds: durationMs === null ? '' : (durationMs / 1000).toFixed(1),
    equal: verdict === null ? '' : verdict === 'equal' ? 'yes' : 'no',
    folder,
    note: notes.filter(Boolean).join('; '),
  };
}

/** A spreadsheet would run a cell that starts as a formula does. */
function csvCell(text: string): string {
  const inert = text.replace(/^(?=[=+\-@\t\r])/, "'");
  return /[",\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

async function report(rows: Row[], { output, expect }: CollectFlags): Promise<void> {
  const columns = HEADINGS.filter((heading) => heading !== 'equal' || expect !== undefined);
  const cells = rows.map((row) => columns.map((column) => row[column] ?? ''));
  const text = [columns, ...cells].map((row) => `${row.map(csvCell).join(',')}\n`).join('');
  // Excel reads a file as UTF-8 only if it starts with this mark.
  await saveFile(join(output, TABLE_FILE), [/\P{ASCII}/u.test(text) ? '\uFEFF' : '', text]);
  await printTable([columns.map((column) => column.toUpperCase()), ...cells]);
}

async function collectHandIns(given: string, flags: CollectFlags, command: Command): Promise<void> {
  const { output, group } = flags;
  const name = given.replace(/^@/, '');
  if (existsSync(output) && !isFolder(output))
    throw new UserError('bad-output', `${output} is a file. Give a folder.`);
  requireWritable(join(output, TABLE_FILE));
  using node = await connectToNode(command);
  const signal = stopSignal();
  const expect = flags.expect === undefined ? undefined : await storeExpected(node, flags.expect);
  const asked = { name, expect, group };
  const { handIns, missing } = await node.post<HandInAnswers['handIns']>('handIns', asked, signal);
  if (handIns.length + missing.length === 0) {
    const message = `Nobody has shared a "${name}" with you. Each hands in with: labreduce share ${name} --with YOUR-NAME`;
    throw new UserError('no-hand-ins', message);
  }

  const names = new FolderNames([TABLE_FILE]);
  let unread = 0;
  const { default: pLimit } = await import('p-limit');
  const rows = await pLimit(SAVED_AT_ONCE).map(handIns, async (handIn) => {
    const { dataset } = handIn;
    const folder = names.take(dataset.owner.name, (free) => isFolderFor(join(output, free), dataset));
    const saving = saveHandIn(node, dataset, join(output, folder), resultEnding(flags.expect), signal);
    const fault = await saving.then(() => undefined, describeFault);
    if (fault ?? handIn.problem) unread++;
    return rowOf(handIn, folder, fault);
  });
  signal.throwIfAborted();
  await report([...rows, ...missing.map((who) => ({ who, note: 'not handed in' }))], flags);
  say(`Collected ${counted(handIns.length, 'hand-in')} in ${output}. The table is in ${TABLE_FILE} there.`);
  if (unread === 0) return;
  say(`${counted(unread, 'hand-in')} could not be read in full. The same command fetches what is missing.`);
  process.exitCode = 1;
}

export function addCollectCommand(program: Command): void {
  program
    .command('collect')
    .description("save everybody's NAME that you can see, with its code, and list who handed in")
    .argument('<NAME>')
    .requiredOption('-o, --output <folder>', 'where to save them, each in a folder of its own')
    .option('--expect <file>', 'the right result, in any format that -o writes')
    .option('--group <group>', 'also list who in this group has not handed in')
    .action(collectHandIns);
}
