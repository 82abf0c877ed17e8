import type { Command } from 'commander';
import type { SettingsInput } from '../../settings/index.ts';
import { collect, say } from '../shared.ts';

type InstallFlags = SettingsInput & { peer?: string[]; settings?: string };

async function install({ peer, settings, ...flags }: InstallFlags): Promise<void> {
  const { installService } = await import('../../service/index.ts');
  const file = settings ?? (process.env.LABREDUCE_SETTINGS || undefined);
  const { started, hasCode } = await installService({ ...flags, peers: peer }, file);
  say(started ? 'The service is running, and starts at every boot.' : 'The service starts at the next boot.');
  if (hasCode) return;
  say('With no join code it keeps the cluster it has, or creates one. `labreduce invite` prints the code.');
}

async function uninstall({ purge = false }: { purge?: boolean }): Promise<void> {
  const { uninstallService } = await import('../../service/index.ts');
  await uninstallService(purge);
  say(purge ? 'The service and its data are gone.' : 'The service is gone. Its settings and data are kept.');
}

export function addServiceCommands(program: Command): void {
  const service = program.command('service').description('run a node at boot, with nobody logged in');
  service
    .command('install')
    .description('install or update the service; LABREDUCE_* variables are saved as its settings too')
    .option('--join <code>', 'the code that `labreduce invite` prints on a member')
    .option('--settings <file>', 'a JSON file of settings to copy in')
    .option('--peer <host:port>', 'a member to call where multicast is blocked', collect)
    .option('--listen <address>', 'the one address to use')
    .option('--storage-folder <folder>', 'a new or empty folder for chunks, such as one on a data drive')
    .option('--disk-cap <size>', 'the most that chunks may take, such as 50GB')
    .option('--policy <policy>', 'idle, always or hours')
    .option('--allow-programs', 'run programs even if the sandbox does not work here, unguarded')
    .option('--always-on', 'prefer this PC as master and for copies')
    .action(install);
  // For the Windows installer.
  service
    .command('prepare', { hidden: true })
    .action(async () => (await import('../../service/index.ts')).prepareService());
  service
    .command('uninstall')
    .description('stop and remove the service')
    .option('--purge', "also delete its settings, its key and this PC's copies of data")
    .action(uninstall);
}
