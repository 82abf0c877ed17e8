import pLimit from 'p-limit';
import * as z from 'zod';
import type { BulkChannel } from '../network/bulk/bulk.ts';
import type { Runtime } from '../runtime.ts';
import { answer, ask, question } from './rpc.ts';
import type { Cluster, NodeId } from './types.ts';

const ANSWER_MS = 7000;
const AT_ONCE = 16;

const canYouDial = question('can-you-dial', z.null(), z.boolean());

/** Whether each of two PCs can open a connection to the other. */
export interface Reach {
  pc: NodeId;
  outward: boolean;
  /** Null when it could not be asked. */
  inward: boolean | null;
}

export function answerReachChecks(cluster: Cluster, bulk: BulkChannel): void {
  answer(cluster, canYouDial, (_, from) => bulk.canDial(from));
}

/** Tries every PC that is online. Heartbeats prove nothing here: they use whichever direction happened to work. */
export async function checkReach(node: {
  cluster: Cluster;
  bulk: BulkChannel;
  runtime: Runtime;
}): Promise<Reach[]> {
  const { self, members } = node.cluster.view();
  const others = members.filter((pc) => pc.online && pc.id !== self);
  return pLimit(AT_ONCE).map(others, async ({ id }) => {
    const asking = ask(node, id, canYouDial, null, { timeoutMs: ANSWER_MS }).catch(() => null);
    return { pc: id, outward: await node.bulk.canDial(id), inward: await asking };
  });
}
