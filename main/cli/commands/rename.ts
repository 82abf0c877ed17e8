import type { Command } from 'commander';
import { toProblem } from '../../../core/errors.ts';
import { connectToNode, say } from '../shared.ts';

async function rename(target: string, name: string, _: unknown, command: Command): Promise<void> {
  using node = await connectToNode(command);
  const job = await node.call('job', { id: target }).catch((error: unknown) => {
    if (toProblem(error).code !== 'unknown-job-id') throw error;
  });
  if (job) {
    await node.call('renameJob', { id: target, name });
    return say(`Job ${target} is now called "${name}".`);
  }
  const [dataset = '', bareName = ''] = [target, name].map((each) => each.replace(/^@/, ''));
  await node.call('rename', { dataset, name: bareName });
  say(`@${dataset} is now @${bareName}.`);
}

export function addRenameCommand(program: Command): void {
  program
    .command('rename')
    .description('rename a dataset, a result or a job')
    .argument('<NAME>', "a dataset's or result's name, or a job's id")
    .argument('<NEW>')
    .action(rename);
}
