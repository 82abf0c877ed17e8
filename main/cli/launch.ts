// Starts a job on this PC's node, or on one inside this process, and sees it through to its result.
import prettyBytes from 'pretty-bytes';
import type { JobSummary } from '../../core/api/contract/calls.ts';
import type { Connection } from '../../core/api/client/connection.ts';
import { UserError } from '../../core/errors.ts';
import { ReconnectingClient } from '../client/reconnecting-client.ts';
import {
  datasetNamedBy,
  submit,
  withMatches,
  type JobRequest,
  type UploadWatcher,
} from '../client/submit.ts';
import { findNode, requireNode } from '../find-node.ts';
import { uploadWatcher } from './options/values.ts';
import { deliver, follow, type OutputFlags } from './output/deliver.ts';
import { ProgressLine } from './output/progress.ts';
import { counted, Interrupted, KEPT_RESULT_BYTES_MAX, say, stopSignal } from './shared.ts';
import { isQuery, withTables } from '../client/query.ts';
import type { EmbeddedNode } from '../node/embedded.ts';

export interface LaunchFlags extends OutputFlags {
  as?: string;
  replace?: boolean;
  share?: string[];
  local?: boolean;
  detach?: boolean;
}

type Start = (node: Connection, watcher: UploadWatcher) => Promise<{ id: string; copies: number }>;

/** Resolves with whether the result is synced to a file. */
async function seeThrough(
  client: ReconnectingClient,
  start: Start,
  flags: LaunchFlags,
  embedded: boolean,
  signal: AbortSignal,
): Promise<{ job: JobSummary; synced: boolean }> {
  using progress = new ProgressLine();
  const { id } = await start(client.node, { signal, ...uploadWatcher(progress) });
  const job = await follow(client, id, progress, signal).catch(async (error: unknown) => {
    // Only Ctrl-C cancels. A closed terminal or a shutdown leaves the job to the cluster, if there is one.
    if (!(error instanceof Interrupted) || (error.signal !== 'SIGINT' && !embedded)) throw error;
    await client.node.call('cancel', { id });
    progress.say(`Cancelled job ${id}.`);
    progress[Symbol.dispose]();
    const cancelled = await client.node.call('job', { id });
    if (cancelled.runs && cancelled.result) {
      await deliver(client.node, cancelled, flags, embedded, new AbortController().signal).catch(
        (fault: Error) => say(fault.message),
      );
    }
    throw error;
  });
  progress[Symbol.dispose]();
  return { job, synced: await deliver(client.node, job, flags, embedded, signal) };
}

async function detach(node: Connection, start: Start, signal: AbortSignal): Promise<void> {
  using progress = new ProgressLine();
  const { id, copies } = await start(node, { signal, ...uploadWatcher(progress) });
  progress.say(
    `The job is stored with ${counted(copies, 'copy', 'copies')}. Get its result with: labreduce wait ${id}`,
  );
  console.log(id);
}

export async function launchOnNode(
  client: ReconnectingClient,
  start: Start,
  flags: LaunchFlags,
): Promise<void> {
  const signal = stopSignal();
  if (flags.detach) return detach(client.node, start, signal);
  const { job, synced } = await seeThrough(client, start, flags, false, signal);
  const delivered = flags.print || flags.output || flags.parts;
  if (flags.as || flags.share || !delivered) return say(`Stored as @${flags.as ?? `job-${job.id}`}.`);
  const { bytesOut } = job.tally!;
  if (bytesOut <= KEPT_RESULT_BYTES_MAX) return;
  if (synced) await client.node.call('remove', { dataset: job.result! });
  else {
    say(`The result, ${prettyBytes(bytesOut)}, stays on the cluster as @job-${job.id}.`);
    say(
      `  Save it with:   labreduce get job-${job.id} -o FILE\n  Delete it with: labreduce rm job-${job.id}`,
    );
  }
}

/** Starts a node in this process, with copies of the stored datasets that the job reads. */
async function embeddedNodeFor(
  home: string,
  request: JobRequest,
  flags: LaunchFlags,
  signal: AbortSignal,
): Promise<EmbeddedNode> {
  const namesIn = ({ inputs, sides }: JobRequest): string[] =>
    [...inputs, ...sides].flatMap(({ source }) => datasetNamedBy(source) ?? []);
  using cluster =
    namesIn(request).length > 0
      ? await requireNode(home)
      : flags.local && isQuery(request.program)
        ? await findNode(home)
        : undefined;
  const named = cluster && isQuery(request.program) ? await withTables(cluster, request, signal) : request;
  const names = cluster ? namesIn({ ...named, inputs: await withMatches(cluster, named.inputs) }) : [];
  const { startEmbeddedNode, copyDataset } = await import('../node/embedded.ts');
  const inProcess = flags.local === true && !['command', 'sql'].includes(request.program.language);
  await using stack = new AsyncDisposableStack();
  const node = stack.use(await startEmbeddedNode(home, inProcess));
  for (const name of new Set(names)) await copyDataset(cluster!, name, node.services, signal);
  // A job in this process may never yield, and then only the default handler can stop it.
  if (inProcess) for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.removeAllListeners(name);
  stack.move();
  return node;
}

/** For work that leaves no job behind. */
export async function withAnyNode<Value>(
  home: string,
  request: JobRequest,
  flags: LaunchFlags,
  work: (node: Connection, request: JobRequest, watcher: UploadWatcher) => Promise<Value>,
): Promise<Value> {
  const signal = stopSignal();
  using running = flags.local ? undefined : await findNode(home);
  await using embedded = running ? undefined : await embeddedNodeFor(home, request, flags, signal);
  using progress = new ProgressLine();
  return await work(running ?? embedded!.connection, request, { signal, ...uploadWatcher(progress) });
}

async function launchEmbedded(
  home: string,
  request: JobRequest,
  start: Start,
  flags: LaunchFlags,
): Promise<void> {
  const needsNode = flags.detach
    ? '--detach'
    : flags.as
      ? '--as'
      : flags.share
        ? '--share'
        : !flags.print && !flags.output && !flags.parts && '--no-print';
  if (needsNode)
    throw new UserError(
      'no-node',
      `${needsNode} needs a running node to keep the job. Open the app, or start one with: labreduce node`,
    );
  const signal = stopSignal();
  await using node = await embeddedNodeFor(home, request, flags, signal);
  await seeThrough(new ReconnectingClient(home, node.connection), start, flags, true, signal);
}

export async function launch(
  home: string,
  requesting: Promise<JobRequest>,
  flags: LaunchFlags,
): Promise<void> {
  const [request, node] = await Promise.all([requesting, flags.local ? undefined : findNode(home)]);
  const start: Start = (connection, watcher) =>
    submit(connection, { ...request, waits: !flags.detach }, watcher);
  if (!node) return launchEmbedded(home, request, start, flags);
  using client = new ReconnectingClient(home, node);
  await launchOnNode(client, start, flags);
}
