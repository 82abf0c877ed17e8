import { Option, type Command } from 'commander';
import { builtPath, VERSION } from '../../../core/installed.ts';

export const WHEEL = builtPath(`labreduce-${VERSION}-py3-none-any.whl`);

export function addPythonClientCommand(program: Command): void {
  program
    .command('python-client')
    .description('print the path of the Python client, for pip install or PYTHONPATH')
    .addOption(new Option('--serve').hideHelp())
    .action(async ({ serve }: { serve?: boolean }) => {
      if (serve) await (await import('../../python-bridge.ts')).serveBridge(process.stdin, process.stdout);
      else console.log(WHEEL);
    });
}
