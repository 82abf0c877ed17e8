import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import bytes from 'bytes';
import type { Command } from 'commander';
import type {
  Enrolled,
  NewCode,
  PeopleAnswers,
  PeopleInput,
} from '../../../core/api/contract/people-calls.ts';
import { UserError } from '../../../core/errors.ts';
import { size } from '../options/values.ts';
import { connectToNode, counted, printable, printJson, printTable, say } from '../shared.ts';

async function call<Name extends keyof PeopleAnswers>(
  command: Command,
  name: Name,
  input: PeopleInput<Name>,
): Promise<PeopleAnswers[Name]> {
  using node = await connectToNode(command);
  return await node.post(name, input);
}

const printCode = ({ name, code }: NewCode): void => console.log(printable(`${name}\t${code}`));

function printEnrolled({ added, existing }: Enrolled): void {
  added.forEach(printCode);
  if (added.length > 0)
    say(
      `Added ${counted(added.length, 'person', 'people')}. Each code is shown only now, and works once with: labreduce login NAME`,
    );
  if (existing.length > 0)
    say(
      `Already on the list, so given no new code: ${existing.join(', ')}. For a new code, run: labreduce people reset NAME`,
    );
}

async function importList(
  file: string,
  flags: Omit<PeopleInput<'importPeople'>, 'fileName' | 'base64'>,
  command: Command,
): Promise<void> {
  const { CLASS_LIST_BYTES_MAX } = await import('../../../core/api/contract/people-calls.ts');
  const found = await stat(file).catch(() => undefined);
  if (!found || found.isDirectory() || found.size > CLASS_LIST_BYTES_MAX)
    throw new UserError(
      'not-a-class-list',
      `${file} is not a file of at most 4 MB. Give a class list, as CSV or .xlsx.`,
    );
  const base64 = await readFile(file, 'base64');
  const answer = await call(command, 'importPeople', { ...flags, fileName: basename(file), base64 });
  const groups = answer.groupColumn === null ? '' : `, and the groups from "${answer.groupColumn}"`;
  say(`Took the names from "${answer.nameColumns.join('" and "')}"${groups}.`);
  printEnrolled(answer);
}

async function list({ json }: { json?: boolean }, command: Command): Promise<void> {
  const people = await call(command, 'people', {});
  people.sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
  if (json) return printJson(people);
  if (people.length === 0) return say('Nobody is on the list. Add people with: labreduce people add NAME');
  const rows = people.map(({ name, groups, hasPassphrase, usedBytes, quotaBytes }) => [
    name,
    groups.join(', '),
    hasPassphrase ? 'used' : 'unused',
    bytes(usedBytes)!,
    quotaBytes === null ? 'none' : bytes(quotaBytes)!,
  ]);
  await printTable([['NAME', 'GROUPS', 'CODE', 'STORES', 'QUOTA'], ...rows]);
}

async function remove(names: string[], { group }: { group?: string }, command: Command): Promise<void> {
  for (const given of names) {
    const { name, datasets, bytes: left } = await call(command, 'removePerson', { name: given, group });
    const data =
      datasets === 0
        ? 'They stored no data.'
        : `Nothing was deleted: their data (${counted(datasets, 'dataset')}, ${bytes(left)}) stays for the admins, and for those they shared it with. See it with: labreduce ls`;
    say(
      group === undefined
        ? `Removed ${name}, and signed them out. ${data}`
        : `${name} is no longer in ${group}.`,
    );
  }
}

async function setQuota(
  words: string[],
  { group, all }: { group?: string; all?: boolean },
  command: Command,
): Promise<void> {
  const [given = '', name, ...extra] = words.toReversed();
  if (extra.length > 0 || [name, group, all].filter((whom) => whom !== undefined).length !== 1)
    throw new UserError(
      'quota-usage',
      'Give one of NAME, --group G and --all, and then a size such as 2GB, or none.',
    );
  const quota = given === 'none' || given === 'default' ? given : size('0B', '1000TB')(given);
  await call(command, 'setQuota', { name, group, quota });
}

export function addPeopleCommands(program: Command): void {
  const people = program
    .command('people')
    .description('add, list and remove the people who can sign in; set quotas');
  people
    .command('add <names...>')
    .description("add people, and print each one's one-time code")
    .option('--group <group>', 'put them in this group, also those who are on the list already')
    .action(async (names: string[], { group }: { group?: string }) =>
      printEnrolled(await call(people, 'addPeople', { names, group })),
    );
  people
    .command('import <file>')
    .description('add the new people in a class list (CSV or .xlsx), and print their codes')
    .option('--group <group>', 'also put them all in this group')
    .option('--column <header>', 'the column of names (default: found by its header)')
    .option('--sheet <name>', "a workbook's sheet")
    .option('--encoding <name>', 'of a CSV file that is not UTF-8, such as gbk or windows-1252')
    .action(importList);
  people
    .command('list')
    .description('list people, their groups and what they store')
    .option('--json', 'print JSON')
    .action(list);
  people
    .command('reset <name>')
    .description('print a new one-time code, and end their passphrase and sessions')
    .action(async (name: string) => printCode(await call(people, 'resetPerson', { name })));
  people
    .command('rm <names...>')
    .description('remove people; their data stays')
    .option('--group <group>', 'only take them out of this group')
    .action(remove);
  people
    .command('quota <words...>')
    .usage('NAME|--group G|--all SIZE|none|default')
    .description('set how much a person may store; `default` follows their groups or --all again')
    .option('--group <group>', 'for each member of this group')
    .option('--all', 'for everybody but admins')
    .action(setQuota);
}
