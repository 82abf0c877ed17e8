import type { Command } from 'commander';
import { collect, connectToNode, say } from '../shared.ts';

const NAME = "a dataset's or result's name, or a job's or environment's id";
const WHO = 'a person, a group, or everyone; repeatable';

function tell(dataset: string, readers: string[]): void {
  say(readers.length > 0 ? `${dataset} is shared with: ${readers.join(', ')}.` : `${dataset} is private.`);
}

export function addShareCommands(program: Command): void {
  program
    .command('share')
    .description("let others read a dataset, or a result with its job's code and log")
    .argument('<NAME>', NAME)
    .requiredOption('--with <who>', WHO, collect)
    .action(async (name: string, flags: { with: string[] }, command: Command) => {
      using node = await connectToNode(command);
      const dataset = name.replace(/^@/, '');
      tell(dataset, await node.call('share', { dataset, with: flags.with }));
    });
  program
    .command('unshare')
    .description('take a share back')
    .argument('<NAME>', NAME)
    .option('--with <who>', `${WHO} (default: all of them)`, collect)
    .action(async (name: string, flags: { with?: string[] }, command: Command) => {
      using node = await connectToNode(command);
      const dataset = name.replace(/^@/, '');
      tell(dataset, await node.call('unshare', { dataset, with: flags.with }));
    });
}
