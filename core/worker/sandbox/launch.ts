import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { lowerPriority, rankBelowNode, withNice } from '../idle-policy/priority.ts';
import { confinedCommand } from './mxc.ts';
import { jobObject, loneProcess, processGroup, type ProcessTree } from './process-tree.ts';
import type { Ending, SandboxedProcess, SandboxLimits, SandboxRequest } from './types.ts';
import { folderBytes, groupUsage, Namespace, type Usage } from './usage.ts';
import type { View } from './view.ts';
import { signalFamily } from './pause.ts';

const PROGRAMS_POLL_MS = 200;
/** A command that starts no programs keeps its own limits, unless its guards have failed. */
const GUARDED_POLL_MS = 2000;
const PAUSE_AGAIN_POLLS = 10;

/** Starts a command and holds it to its limits. Without a view it is not confined. */
export async function launch(request: SandboxRequest, view: View | undefined): Promise<SandboxedProcess> {
  const { lowPriority = false, startsPrograms } = request;
  const isUnix = process.platform !== 'win32';
  // Its own session keeps it from the node's terminal. Windows would not end a detached process with its parent.
  const leadsGroup = isUnix && (view !== undefined || lowPriority || startsPrograms);
  // What the executor starts inherits its priority, so that is set before it runs.
  const [program, ...args] = view ? withNice(confinedCommand(request, view), lowPriority) : request.command;
  const child = spawn(program!, args, {
    cwd: request.scratch,
    env: view ? undefined : request.variables,
    detached: leadsGroup,
    windowsHide: true,
  });
  let exceeded: Ending['exceeded'];
  const ended = new Promise<Ending>((resolve) => {
    child.on('error', (error) => resolve({ status: error.message, succeeded: false }));
    child.on('close', (code, signal) =>
      resolve({ status: signal ?? statusOf(code!), succeeded: code === 0, exceeded }),
    );
  });
  if (child.pid === undefined) throw new Error((await ended).status);
  const { stdin, stdout, stderr, pid } = child;
  // A broken pipe means that the process died, which `ended` reports.
  for (const pipe of [stdin, stdout, stderr]) pipe.on('error', () => {});
  let tree: ProcessTree;
  if (leadsGroup) tree = processGroup(child);
  else tree = startsPrograms || view ? jobObject(child) : loneProcess(child);
  let running = true;
  let paused = false;
  let pausedPolls = 0;
  const setPaused = (wanted: boolean): void => {
    if (running && wanted !== paused) signalFamily(pid, wanted ? 'SIGSTOP' : 'SIGCONT');
    paused = wanted;
  };
  const kill = (): void => {
    if (running) tree.kill();
  };
  child.on('exit', () => {
    kill();
    running = false;
  });
  if (lowPriority) void lowerPriority(pid);
  else if (!view || !isUnix) rankBelowNode(pid);
  const namespace = view && process.platform === 'linux' ? new Namespace(pid) : undefined;

  async function enforce(limits: () => SandboxLimits): Promise<void> {
    while (!exceeded) {
      await sleep(startsPrograms ? PROGRAMS_POLL_MS : GUARDED_POLL_MS, undefined, { ref: false });
      if (!running) return;
      // A program can have a timer wake it.
      if (paused && ++pausedPolls % PAUSE_AGAIN_POLLS === 0) signalFamily(pid, 'SIGSTOP');
      const usage = await (namespace?.usage(limits().processes) ??
        (isUnix && startsPrograms ? groupUsage(pid) : undefined));
      exceeded = await firstExceeded(limits(), request.scratch, usage);
    }
    kill();
  }
  if (request.limits) void enforce(request.limits);
  await tree.ready;
  const otherProcesses = (): number => Math.max(0, (namespace?.processes().length ?? 0) - 1);
  return { stdin, stdout, stderr, ended, kill, otherProcesses, isolated: namespace !== undefined, setPaused };
}

async function firstExceeded(
  limits: SandboxLimits,
  scratch: string,
  usage: Usage = { processes: 0, memoryBytes: 0, deletedFileBytes: 0 },
): Promise<Ending['exceeded']> {
  if (usage.processes > limits.processes) return 'processes';
  if (usage.memoryBytes > limits.memoryBytes) return 'memoryBytes';
  const bytes = usage.deletedFileBytes + (await folderBytes(scratch, limits.scratchBytes));
  return bytes > limits.scratchBytes ? 'scratchBytes' : undefined;
}

/** Bubblewrap reports a signal as shells do. */
function statusOf(code: number): string {
  const [signal] = Object.entries(constants.signals).find(([, number]) => number === code - 128) ?? [];
  return signal ?? `exit code ${code}`;
}
