// Other people at a PC, through its local API.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Connection } from '../../core/api/client/connection.ts';
import type { Events } from '../../core/api/contract/calls.ts';
import type { Pc } from './nodes.ts';

/** An OS account that is no admin. With a session, it is signed in. */
export function account(pc: Pc, userName: string, session?: string): Connection {
  const { port, token } = JSON.parse(readFileSync(join(pc.home, 'api.json'), 'utf8'));
  return new Connection(port, { token, userName, secret: `secret of ${userName}`, session });
}

/** An open event stream: the latest of each event, and all that it has said. */
export function watchEvents(node: Connection) {
  const stop = new AbortController();
  const watched = { latest: {} as Partial<Events>, text: '', [Symbol.dispose]: () => stop.abort() };
  async function read() {
    let name = '';
    for await (const line of node.lines('events', { signal: stop.signal })) {
      watched.text += `${line}\n`;
      if (line.startsWith('event: ')) name = line.slice(7);
      if (line.startsWith('data: ')) watched.latest[name] = JSON.parse(line.slice(6));
    }
  }
  read().catch(() => {});
  return watched;
}

/** Resolves with the job once it has ended. */
export async function ended(node: Connection, { id }: { id: string }) {
  await Array.fromAsync(node.lines('follow', { options: { id } }));
  return node.call('job', { id });
}
