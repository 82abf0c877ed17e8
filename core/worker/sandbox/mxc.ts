// The command line of MXC's executor, which drives bubblewrap, Seatbelt or a Windows process container.
// The executor is run as a plain child, because importing the SDK would cost every node 120 ms and 24 MB.
import { randomUUID } from 'node:crypto';
import { builtPath } from '../../installed.ts';
import { EXECUTORS } from './executors.ts';
import type { SandboxRequest } from './types.ts';
import type { View } from './view.ts';

/** The kernel's own limit, which counts threads too. It holds a fork bomb until the next measurement. */
const THREADS_MAX = 4096;

const quoteForShell = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
const quoteForWindows = (word: string): string =>
  `"${word.replace(/(\\*)("|$)/g, (_, slashes: string, quote: string) => slashes + slashes + (quote && '\\"'))}"`;

function commandLine(command: string[]): string {
  if (process.platform === 'win32') return command.map(quoteForWindows).join(' ');
  const words = command.map(quoteForShell).join(' ');
  if (process.platform !== 'linux') return `exec ${words}`;
  // Bubblewrap leaves root its capabilities, with which it could make a read-only folder writable.
  const drop = process.getuid!() === 0 ? '/usr/bin/setpriv --bounding-set=-all --inh-caps=-all ' : '';
  return `exec ${drop}/usr/bin/prlimit --core=0 --nproc=${THREADS_MAX} ${words}`;
}

export function confinedCommand({ command, scratch, variables }: SandboxRequest, view: View): string[] {
  const config = {
    version: '1.0.0',
    containerId: randomUUID(),
    containment: process.platform === 'linux' ? 'bubblewrap' : 'process',
    telemetry: { enabled: false },
    network: { egress: { default: 'deny' }, ingress: { default: 'deny', hostLoopback: 'deny' } },
    filesystem: { readonlyPaths: view.readOnly, readwritePaths: [scratch], deniedPaths: view.hidden },
    process: {
      commandLine: commandLine(command),
      cwd: scratch,
      env: Object.entries(variables).map(([name, value]) => `${name}=${value}`),
      timeout: 0,
    },
  };
  return [
    // Bubblewrap ends with the executor, and this ends the executor with the node.
    ...(process.platform === 'linux' ? ['/usr/bin/setpriv', '--pdeathsig', 'KILL'] : []),
    builtPath(`sandbox/${process.arch}/${EXECUTORS[process.platform]}`),
    '--config-base64',
    Buffer.from(JSON.stringify(config)).toString('base64'),
  ];
}
