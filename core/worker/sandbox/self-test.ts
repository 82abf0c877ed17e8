// Whether the sandbox works on this PC is decided by trying it, never by what is installed.
import { once } from 'node:events';
import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { RUNTIME_VARIABLES } from './view.ts';
import type { SandboxCheck, SandboxedProcess, SandboxRequest } from './types.ts';

const PATIENCE_MS = 30_000;

interface Targets {
  shown: string;
  secret: string;
  written: string;
  port: number;
}

/** Runs in the sandbox from its source text, and prints what is wrong. */
function probe({ shown, secret, written, port }: Targets): void {
  const { readFileSync, writeFileSync } = process.getBuiltinModule('node:fs');
  const can = (action: () => unknown): boolean => {
    try {
      action();
      return true;
    } catch {
      return false;
    }
  };
  const report = (connected: boolean): void => {
    const faults = [
      !can(() => readFileSync(shown)) && 'cannot read its input',
      !can(() => writeFileSync(written, '')) && 'cannot write its scratch folder',
      can(() => writeFileSync(shown, '')) && 'can change its input',
      can(() => readFileSync(secret)) && "can read the node's files",
      connected && 'can reach the network',
    ];
    writeFileSync(1, faults.find(Boolean) || 'confined');
    process.exit();
  };
  const socket = process.getBuiltinModule('node:net').connect({ port, host: '127.0.0.1', timeout: 2000 });
  socket.on('connect', () => report(true));
  for (const event of ['error', 'timeout']) socket.on(event, () => report(false));
}

export async function selfTest(
  spawn: (request: SandboxRequest) => Promise<SandboxedProcess>,
): Promise<SandboxCheck> {
  try {
    await using stack = new AsyncDisposableStack();
    const folder = await realpath(await mkdtemp(join(tmpdir(), 'labreduce-sandbox-')));
    stack.defer(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
    const [input, scratch] = [join(folder, 'input'), join(folder, 'scratch')];
    const files = { shown: join(input, 'shown'), secret: join(folder, 'secret') };
    await Promise.all([mkdir(input), mkdir(scratch)]);
    await Promise.all(Object.values(files).map((path) => writeFile(path, 'test')));
    const server = stack.use(createServer((socket) => socket.destroy()).listen(0, '127.0.0.1'));
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    const targets: Targets = { ...files, written: join(scratch, 'written'), port };
    const child = await spawn({
      command: [process.execPath, '-'],
      readOnly: [input],
      scratch,
      variables: RUNTIME_VARIABLES,
      startsPrograms: false,
    });
    stack.use(setTimeout(() => child.kill(), PATIENCE_MS));
    child.stdin.end(`(${probe.toString()})(${JSON.stringify(targets)})`);
    const [said, errors, { status }] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      child.ended,
    ]);
    if (said === 'confined') return { works: true };
    const cause = said.startsWith('can') ? `a program in it ${said}` : (errors + said).trim().split('\n')[0];
    return { works: false, reason: cause?.slice(0, 300) || status };
  } catch (error) {
    return { works: false, reason: (error as Error).message.split('\n')[0]! };
  }
}
