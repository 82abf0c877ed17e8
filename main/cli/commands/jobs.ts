import { Option, type Command } from 'commander';
import prettyMs from 'pretty-ms';
import type { JobSummary } from '../../../core/api/contract/calls.ts';
import { UserError } from '../../../core/errors.ts';
import { ReconnectingClient } from '../../client/reconnecting-client.ts';
import { addOutputOptions, checkOutputs, deliver, follow, type OutputFlags } from '../output/deliver.ts';
import { ProgressLine } from '../output/progress.ts';
import { logText } from '../output/report.ts';
import {
  connectToNode,
  grouped,
  homeOf,
  printable,
  printJson,
  printTable,
  say,
  stopSignal,
} from '../shared.ts';
import { checkRunOutputs } from '../output/runs.ts';

const STATES: JobSummary['state'][] = ['running', 'succeeded', 'failed', 'cancelled'];

const LISTED_MAX = 1000;

async function list(
  { json, all, state }: { json?: boolean; all?: boolean; state?: JobSummary['state'] },
  command: Command,
): Promise<void> {
  using node = await connectToNode(command);
  const jobs = await node.call('jobs', { state, limit: json || all ? undefined : LISTED_MAX });
  if (json) return printJson(jobs);
  if (jobs.length === 0 && state) return say(`No job is in the state "${state}".`);
  if (jobs.length === 0) return say('No job has run yet. Start one with: labreduce run JOB INPUT');
  const rows = jobs.map((job) => [
    job.id,
    job.name,
    job.state,
    job.owner.name,
    job.sharedWith?.join(', ') ?? (job.hidden ? '' : 'you'),
    new Date(job.at).toLocaleString(undefined, { dateStyle: 'short', timeStyle: 'short' }),
    job.durationMs === null ? '' : prettyMs(Math.round(job.durationMs)),
  ]);
  await printTable([['ID', 'JOB', 'STATE', 'OWNER', 'SHARED WITH', 'STARTED', 'TOOK'], ...rows]);
  if (!all && jobs.filter((job) => job.state !== 'running').length === LISTED_MAX)
    say(`These are the latest ${grouped(LISTED_MAX)} that have ended. For all, add --all.`);
}

async function untilEnded(client: ReconnectingClient, id: string, signal: AbortSignal): Promise<JobSummary> {
  using progress = new ProgressLine();
  return await follow(client, id, progress, signal);
}

async function wait(id: string, flags: OutputFlags, command: Command): Promise<void> {
  using client = new ReconnectingClient(homeOf(command), await connectToNode(command));
  const { runs } = await client.node.call('job', { id });
  (runs ? checkRunOutputs : checkOutputs)(flags);
  const signal = stopSignal();
  const job = await untilEnded(client, id, signal);
  await deliver(client.node, job, flags, false, signal);
}

async function logs(id: string, _: unknown, command: Command): Promise<void> {
  using node = await connectToNode(command);
  const [detail, cluster] = await Promise.all([node.call('jobDetail', { id }), node.call('cluster', {})]);
  if (detail.logs.length === 0) return say(`Job ${id} has written nothing to its log.`);
  console.log(printable(logText(detail, cluster)));
}

async function cancel(id: string, _: unknown, command: Command): Promise<void> {
  using node = await connectToNode(command);
  await node.call('cancel', { id });
  const { state } = await node.call('job', { id });
  if (state === 'succeeded' || state === 'failed')
    throw new UserError('job-ended', `Job ${id} had already ${state}.`);
  say(`Cancelled job ${id}.`);
}

async function forget(ids: string[], { results }: { results?: boolean }, command: Command): Promise<void> {
  using node = await connectToNode(command);
  for (const id of new Set(ids)) {
    const { result } = await node.call('forgetJob', { id, withResult: results });
    const fate = results ? `Deleted its result, @${result}.` : `Its result stays as @${result}.`;
    say(result === null ? `Forgot job ${id}.` : `Forgot job ${id}. ${fate}`);
  }
}

export function addJobCommands(program: Command): void {
  program
    .command('jobs')
    .description("list the cluster's jobs")
    .addOption(new Option('--state <state>', 'only those in this state').choices(STATES))
    .option('--all', `and not only the latest ${grouped(LISTED_MAX)}`)
    .option('--json', 'print JSON')
    .action(list)
    .command('rm')
    .description('forget jobs that have ended, with their logs and code')
    .argument('<ID...>')
    .option('--results', 'delete their results too')
    .action(forget);
  addOutputOptions(
    program.command('wait').description('follow a job and print its result').argument('<ID>'),
  ).action(wait);
  program.command('logs').description('print what a job has logged').argument('<ID>').action(logs);
  program.command('cancel').description('stop a job').argument('<ID>').action(cancel);
}
