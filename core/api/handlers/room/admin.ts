// The calls about the room: its cluster, PCs, settings, drains and health.
// This file has the admin's calls that name, pause, forget and remove PCs.
import type { Network } from '../../../cluster/network.ts';
import type { Member, NodeId, View } from '../../../cluster/types.ts';
import { UserError } from '../../../errors.ts';
import type { Log, Stop } from '../../../runtime.ts';
import { nameKey, pauseKey } from '../../../storage/catalog/setting-keys.ts';
import type { Catalog } from '../../../storage/types.ts';
import { adminSchemas, type AdminAnswers } from '../../contract/admin-calls.ts';
import { refusal, requireMember } from '../../server/member-guard.ts';
import { callGroup, type CallGroup, type Handlers } from '../../server/call-group.ts';
import { announceCodeChange } from './code-change.ts';
import { findPc } from './find-pc.ts';
import { joiningCalls, type JoiningInit } from './joining.ts';
import { givenName, requireUnusedName, textSetting } from './pc-names.ts';
import type { ClusterServices } from '../../server/services.ts';

const CLUSTER_NAME = 'cluster-name';

type Calls = Handlers<typeof adminSchemas, AdminAnswers>;

const renamed = (catalog: Catalog, pc: Member): Member => ({
  ...pc,
  name: givenName(catalog, pc.id) ?? pc.name,
});

/** Applies the admin's names and forgotten PCs, which are catalog settings, to this node's view. */
export function followAdmin(network: Network, catalog: Catalog, log: Log): Stop {
  const set = (key: string, value: string | boolean): void =>
    void catalog
      .set(key, value)
      .catch((error: unknown) => log.warn({ error, key }, 'could not save a setting'));
  const forgottenHere = `forgotten/${network.self.id}`;
  const apply = (): void => {
    network.advertiseAs(textSetting(catalog, CLUSTER_NAME));
    network.cluster.relabel((pc) => {
      if (!pc.online && catalog.setting(`forgotten/${pc.id}`) === true) return null;
      return renamed(catalog, pc);
    });
    if (catalog.setting(forgottenHere) === true) set(forgottenHere, false);
  };
  const { name } = network.membership;
  if (name !== null && textSetting(catalog, CLUSTER_NAME) === null) set(CLUSTER_NAME, name);
  apply();
  return catalog.onEntry((entry) => {
    if (entry.kind === 'setting' && /^(name\/|forgotten\/|cluster-name$)/.test(entry.key)) apply();
  });
}

function requireNetwork({ network }: JoiningInit): Network {
  if (network) return network;
  throw new UserError('no-cluster', 'This PC is not in a cluster yet. Create or join one first.');
}

/** Null for a cluster that this PC knows nothing of. */
function clusterName({ catalog, cluster }: ClusterServices, { network }: JoiningInit): string | null {
  if (!network) return null;
  const { master, members } = cluster.view();
  const masterName = members.find((pc) => pc.id === master)?.name;
  return textSetting(catalog, CLUSTER_NAME) ?? network.membership.name ?? masterName ?? null;
}

/** The PCs on the map, and those that are hidden from it while they are off. */
function withHidden({ cluster, catalog }: ClusterServices, network: Network): View {
  const view = cluster.view();
  const shown = new Set(view.members.map(({ id }) => id));
  const hidden = network.cluster.roster.members.filter(({ id }) => !shown.has(id));
  return { ...view, members: [...view.members, ...hidden.map((pc) => renamed(catalog, pc))] };
}

async function requireOtherCopies(
  { catalog, storage }: ClusterServices,
  leaving: Member[],
  signal: AbortSignal,
): Promise<void> {
  const isLeaving = (id: NodeId): boolean => leaving.some((pc) => pc.id === id);
  for (const { name, contents, homes } of catalog.datasets()) {
    const ids = contents.chunks.map(({ id }) => id);
    const located = await storage.locate(ids, signal);
    const stranded = ids.some((id) => {
      const holders = located.get(id)?.length ? located.get(id)! : (homes[id] ?? []);
      return holders.length > 0 && holders.every(isLeaving);
    });
    if (!stranded) continue;
    const pcs = leaving.map((pc) => pc.name).join(', ');
    const message = `Part of the dataset "${name}" is only on ${pcs}. Drain first with \`labreduce drain\`, or give that data up with --force.`;
    throw new UserError('pc-holds-data', message, { dataset: name, pcs });
  }
}

function codeCalls(services: ClusterServices, init: JoiningInit): Pick<Calls, 'invite' | 'changeJoinCode'> {
  return {
    invite() {
      const network = requireNetwork(init);
      const { admission, code, storeId } = network.membership;
      if (admission === 'removed') throw refusal(admission);
      return { name: clusterName(services, init) ?? storeId, code };
    },
    async changeJoinCode({ remove, force }, caller) {
      const network = requireNetwork(init);
      await requireMember(network);
      const view = withHidden(services, network);
      const leaving = remove.map((pc) => findPc(view, pc));
      if (leaving.some((pc) => pc.id === view.self)) {
        throw new UserError('cannot-remove-self', 'A PC cannot remove itself. Do this from another PC.');
      }
      if (leaving.length > 0 && !force) await requireOtherCopies(services, leaving, caller.signal);
      const staying = view.members.filter((pc) => !leaving.includes(pc));
      await announceCodeChange(services, leaving);
      const told = await network.changeCode(staying.map((pc) => pc.id));
      const waiting = staying.filter((pc) => !told.includes(pc.id)).map((pc) => pc.name);
      return { code: network.membership.code, waiting };
    },
  };
}

export function adminCalls(services: ClusterServices, init: JoiningInit): CallGroup {
  const { cluster, catalog } = services;
  return callGroup<typeof adminSchemas, AdminAnswers>(adminSchemas, {
    ...joiningCalls(services, init, () => clusterName(services, init)),
    ...codeCalls(services, init),
    clusterName: () => clusterName(services, init),
    async renameCluster({ name }) {
      await catalog.set(CLUSTER_NAME, name);
      return null;
    },
    async renamePc({ pc, name }) {
      const { id } = findPc(cluster.view(), pc);
      if (name !== null) requireUnusedName(cluster.view(), id, name);
      await catalog.set(nameKey(id), name);
      return null;
    },
    async pausePc({ pc, paused }) {
      await catalog.set(pauseKey(findPc(cluster.view(), pc).id), paused);
      return null;
    },
    async forgetPc({ pc }) {
      const { id, name, online } = findPc(cluster.view(), pc);
      if (online)
        throw new UserError('pc-online', `${name} is on. To shut it out, remove it instead.`, { pc: name });
      await catalog.set(`forgotten/${id}`, true);
      return null;
    },
  });
}
