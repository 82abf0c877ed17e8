import { ask } from '../../../cluster/rpc.ts';
import type { Member } from '../../../cluster/types.ts';
import { UserError, type Problem } from '../../../errors.ts';
import { drainKey } from '../../../storage/catalog/setting-keys.ts';
import { drainState, type DrainState } from '../../../storage/replication/drain.ts';
import { findPc } from './find-pc.ts';
import { callGroup, type CallGroup } from '../../server/call-group.ts';
import { drainCallSchemas, type DrainAnswers, type DrainProgress } from '../../contract/drain-calls.ts';
import type { ClusterServices } from '../../server/services.ts';

const STATE_TIMEOUT_MS = 10_000;

const UNKNOWN: DrainState = { chunksLeft: 0, bytesLeft: 0, copies: 0, done: false, obstacle: null };

function obstacleProblem(obstacle: NonNullable<DrainState['obstacle']> | 'pc-off', pc: string): Problem {
  if (obstacle === 'pc-off') {
    const message = `${pc} is off or out of reach. It will empty itself when it is back.`;
    return { code: 'drain-pc-off', message, detail: { pc } };
  }
  if (obstacle === 'no-other-pc') {
    const message = `No other PC is on to take the data of ${pc}. Switch one on.`;
    return { code: 'drain-no-other-pc', message, detail: { pc } };
  }
  const message = `Too few PCs could take the data of ${pc}. Switch on another, or free some disk space.`;
  return { code: 'drain-no-room', message, detail: { pc } };
}

export function drainCalls(services: Pick<ClusterServices, 'cluster' | 'runtime' | 'catalog'>): CallGroup {
  const { cluster, catalog } = services;
  const memberOf = (pc?: string): Member => findPc(cluster.view(), pc ?? cluster.view().self);

  async function progressOf({ id, name, online }: Member, signal: AbortSignal): Promise<DrainProgress> {
    const options = { timeoutMs: STATE_TIMEOUT_MS, signal };
    const state = online
      ? await ask(services, id, drainState, null, options).catch(() => undefined)
      : undefined;
    const { obstacle, ...figures } = state ?? UNKNOWN;
    const draining = catalog.setting(drainKey(id)) === true;
    const reason = state ? obstacle : 'pc-off';
    const waiting = draining && !figures.done && reason ? obstacleProblem(reason, name) : null;
    return { pc: id, name, draining, ...figures, waiting };
  }

  return callGroup<typeof drainCallSchemas, DrainAnswers>(drainCallSchemas, {
    async drain({ pc, draining }, caller) {
      await catalog.catchUp(caller.signal);
      const member = memberOf(pc);
      if (draining && cluster.view().members.length === 1) {
        throw new UserError('only-pc', `${member.name} is the only PC. Add another to take its data first.`, {
          pc: member.name,
        });
      }
      await catalog.set(drainKey(member.id), draining);
      return progressOf(member, caller.signal);
    },
    drainProgress: ({ pc }, { signal }) => progressOf(memberOf(pc), signal),
  });
}
