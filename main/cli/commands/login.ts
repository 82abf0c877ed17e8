import bytes from 'bytes';
import type { Command } from 'commander';
import type { Connection } from '../../../core/api/client/connection.ts';
import type { PeopleAnswers } from '../../../core/api/contract/people-calls.ts';
import { UserError } from '../../../core/errors.ts';
import { findNode } from '../../find-node.ts';
import { forgetSession, savedSession, saveSession } from '../../session-file.ts';
import { connectToNode, homeOf, printable, printJson, say } from '../shared.ts';

async function askAndSignIn(node: Connection, name: string): Promise<PeopleAnswers['login']> {
  using reader = (await import('../ask-secret.ts')).openSecretReader();
  const secret = await reader.ask('Passphrase, or one-time code');
  try {
    return await node.post('login', { name, passphrase: secret });
  } catch (error) {
    if (!(error instanceof UserError) || error.code !== 'new-passphrase-needed') throw error;
  }
  const newPassphrase = await reader.ask('Choose a passphrase');
  if (process.stdin.isTTY && (await reader.ask('Type it again')) !== newPassphrase)
    throw new UserError('passphrases-differ', 'The two differ. Your code still works, so try again.');
  return await node.post('login', { name, code: secret, newPassphrase });
}

async function login(words: string[], _: object, command: Command): Promise<void> {
  using node = await connectToNode(command);
  const { session, name } = await askAndSignIn(node, words.join(' '));
  saveSession(homeOf(command), session);
  say(`Signed in as ${name}. Before you leave this PC, run: labreduce logout`);
}

async function logout(_: object, command: Command): Promise<void> {
  const home = homeOf(command);
  if (savedSession(home) === undefined) return say('Nobody is signed in.');
  try {
    using node = await findNode(home);
    await node?.post('logout', {});
    say(
      node
        ? 'Signed out.'
        : 'Signed out. The node is off, so close any LabReduce page that still shows your work.',
    );
  } finally {
    forgetSession(home);
  }
}

async function whoami({ json }: { json?: boolean }, command: Command): Promise<void> {
  using node = await connectToNode(command);
  const { person, admin, signedIn, groups, usedBytes, quotaBytes } = await node.call('session', {});
  if (json)
    return printJson({
      name: person.name,
      signedIn: signedIn !== null,
      admin,
      groups,
      usedBytes,
      quotaBytes,
    });
  const lines = [
    person.name,
    signedIn ? 'Signed in' : `Not signed in: this OS account${admin ? ', which is an admin' : ''}`,
    ...(groups.length > 0 ? [`Groups: ${groups.join(', ')}`] : []),
    `Stores ${bytes(usedBytes)}${quotaBytes === null ? ', with no quota' : ` of a quota of ${bytes(quotaBytes)}`}`,
  ];
  console.log(printable(lines.join('\n')));
}

export function addLoginCommands(program: Command): void {
  program
    .command('login <name...>')
    .description('act as this person on this PC; asks for the passphrase, or at first the code and a new one')
    .action(login);
  program.command('logout').description('act as this OS account again').action(logout);
  program
    .command('whoami')
    .description('print who you are, your groups and how much you store')
    .option('--json', 'print JSON')
    .action(whoami);
}
