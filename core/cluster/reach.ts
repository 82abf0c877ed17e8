import { z } from 'zod';
import type { Bulk } from '../network/types.ts';
import type { Runtime } from '../runtime.ts';
import { answer, ask, question } from './ask.ts';
import type { Cluster, NodeId } from './types.ts';

const PING_MS = 4000;
const AT_ONCE = 16;

const callBack = question('call-back', z.null(), z.boolean());

/** Whether each of two PCs can open a connection to the other. */
export interface Reach {
  pc: NodeId;
  outward: boolean;
  /** Null when it could not be asked. */
  inward: boolean | null;
}

function ping(bulk: Bulk, to: NodeId): Promise<boolean> {
  return bulk.request(to, { method: 'GET', path: '/ping/', signal: AbortSignal.timeout(PING_MS) }).then(
    (response) => Boolean(response.resume()),
    () => false,
  );
}

export function answerReachChecks(cluster: Cluster, bulk: Bulk): void {
  // Closed after use, so that each check opens a new connection.
  bulk.route('ping', async (_, response) => void response.writeHead(204, { connection: 'close' }).end());
  answer(cluster, callBack, (_, from) => ping(bulk, from));
}

/** Tries every PC that is online. Heartbeats prove nothing here: they use whichever direction happened to work. */
export async function checkReach(node: { cluster: Cluster; bulk: Bulk; runtime: Runtime }): Promise<Reach[]> {
  const { self, members } = node.cluster.view();
  const queue = members.filter((pc) => pc.online && pc.id !== self).values();
  const results: Reach[] = [];
  const work = async (): Promise<void> => {
    for (const { id } of queue) {
      const asking = ask(node, id, callBack, null, { timeoutMs: PING_MS + 1000 }).catch(() => null);
      results.push({ pc: id, outward: await ping(node.bulk, id), inward: await asking });
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return results;
}
