import type { Command } from 'commander';
import prettyBytes from 'pretty-bytes';
import type { Connection } from '../../../core/api/client/connection.ts';
import type { EnvironmentSummary } from '../../../core/api/contract/calls.ts';
import { findNode } from '../../find-node.ts';
import { homeOf, printJson, printTable, say } from '../shared.ts';

/** With no node running, these commands work on what `run` has installed for this account. */
async function withNode(command: Command, action: (node: Connection) => Promise<void>): Promise<void> {
  const home = homeOf(command);
  using found = await findNode(home);
  if (found) return await action(found);
  await using embedded = await (await import('../../node/embedded.ts')).startEmbeddedNode(home, false);
  await action(embedded.connection);
}

async function printList(environments: EnvironmentSummary[]): Promise<void> {
  if (environments.length === 0)
    return say('No environments are stored. A job makes one with: labreduce run JOB.py INPUT --with numpy');
  const rows = environments.map(({ id, platform, bytes, owner, requested }) => [
    id,
    platform,
    bytes > 0 ? prettyBytes(bytes) : '-',
    owner.name,
    requested.join(', '),
  ]);
  await printTable([['ID', 'PLATFORM', 'SIZE', 'OWNER', 'ASKED FOR'], ...rows]);
}

function printPackages({ packages }: EnvironmentSummary): Promise<void> {
  const rows = packages
    .filter(({ kind }) => kind !== 'installer')
    .map(({ name, version, file }) => [name, version, file]);
  return printTable([['PACKAGE', 'VERSION', 'FILE'], ...rows.sort(([a], [b]) => a!.localeCompare(b!))]);
}

export function addEnvCommands(program: Command): void {
  const env = program
    .command('env')
    .description('list and delete the environments that --with and --env store');
  env
    .command('list')
    .description('list the environments')
    .option('--json', 'print JSON')
    .action(({ json }: { json?: boolean }, command: Command) =>
      withNode(command, async (node) => (json ? printJson : printList)(await node.call('environments', {}))),
    );
  env
    .command('show')
    .description("list an environment's exact packages")
    .argument('<ID>')
    .option('--json', 'print JSON')
    .action((id: string, { json }: { json?: boolean }, command: Command) =>
      withNode(command, async (node) =>
        (json ? printJson : printPackages)(await node.call('environment', { id })),
      ),
    );
  env
    .command('rm')
    .description('delete environments, so that the next job gets the newest versions')
    .argument('<ID...>')
    .action((ids: string[], _, command: Command) =>
      withNode(command, async (node) => {
        for (const id of ids) {
          await node.call('removeEnvironment', { id });
          say(`Deleted the environment ${id}.`);
        }
      }),
    );
}
