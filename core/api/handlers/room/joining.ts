import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Network } from '../../../cluster/network.ts';
import { UserError } from '../../../errors.ts';
import { VERSION } from '../../../installed.ts';
import { clusterIdOf, newJoinCode, parseJoinCode } from '../../../network/admission/join-code.ts';
import {
  earlierClusters,
  moveTo,
  newSavedCluster,
  savedClusterFor,
  type SavedCluster,
} from '../../../network/admission/membership.ts';
import { listenForClusters } from '../../../network/discovery/nearby.ts';
import type { AdminAnswers, adminSchemas, EarlierCluster } from '../../contract/admin-calls.ts';
import { refusal, settledAdmission } from '../../server/member-guard.ts';
import { type Handlers } from '../../server/call-group.ts';
import type { ClusterServices } from '../../server/services.ts';

export interface JoiningInit {
  home: string;
  /** Holds a folder for each cluster that this PC has been in. */
  storesFolder: string;
  listen: string | null;
  peers: string[];
  /** The join code in the settings. */
  configuredCode: string | null;
  /** Undefined until a cluster has been created or joined. */
  network: Network | undefined;
  /** Restarts the node's services with the saved membership. */
  rejoin(): Promise<void>;
}

type Calls = Pick<
  Handlers<typeof adminSchemas, AdminAnswers>,
  'nearbyClusters' | 'createCluster' | 'joinCluster' | 'earlierClusters' | 'reopenCluster' | 'startAfresh'
>;

async function holdsChunks(store: string): Promise<boolean> {
  const entries = await readdir(join(store, 'chunks'), { withFileTypes: true }).catch(() => []);
  return entries.some((entry) => entry.isFile());
}

/** The clusters whose join codes are saved, then those of which only data is left. */
async function listEarlierClusters({ network, storesFolder }: JoiningInit): Promise<EarlierCluster[]> {
  const saved = network ? earlierClusters(network.membership) : [];
  const clusters = saved.map(({ code, label }) => ({ id: clusterIdOf(code), name: label, hasCode: true }));
  for (const id of await readdir(storesFolder)) {
    const isKnown = id === network?.membership.storeId || clusters.some((cluster) => cluster.id === id);
    if (!isKnown && /^[\dA-Z]{5}$/.test(id) && (await holdsChunks(join(storesFolder, id))))
      clusters.push({ id, name: null, hasCode: false });
  }
  return clusters;
}

/** Resolves if a member takes the code. */
async function requireAnswer(init: JoiningInit, code: string, signal: AbortSignal): Promise<void> {
  const { checkJoinCode } = await import('../../../network/admission/code-check.ts');
  const answer = await checkJoinCode({ code, listen: init.listen, peers: init.peers }, signal);
  if (answer.kind === 'other-code') {
    const message =
      'That cluster is on, and has another join code: this one is outdated. Get the present code from a PC in the cluster.';
    throw new UserError('join-code-outdated', message);
  }
  if (answer.kind === 'other-version') {
    const detail = { pcs: answer.pc, theirs: answer.version, ours: VERSION };
    const message = `LabReduce ${answer.version} on ${answer.pc} cannot work with ${VERSION} on this PC. Upgrade the older one.`;
    throw new UserError('version-mismatch', message, detail);
  }
  if (answer.kind === 'nobody') {
    const message =
      'No PC of that cluster answered. Its PCs may be off or out of reach, or the code may be outdated.';
    throw new UserError('no-member-answered', message);
  }
}

/** `clusterName` gives the name of the cluster that this PC is in now. */
export function joiningCalls(
  services: ClusterServices,
  init: JoiningInit,
  clusterName: () => string | null,
): Calls {
  const { network } = init;

  async function move(place: SavedCluster, evenIfLast: boolean): Promise<void> {
    const leaves =
      network?.membership.admission === 'member' && network.membership.storeId !== clusterIdOf(place.code);
    // PCs that are off may have been moved already.
    if (leaves && !evenIfLast && services.cluster.view().members.filter((pc) => pc.online).length === 1) {
      const detail = { name: clusterName(), datasets: services.catalog.datasets().length };
      const message = `No other PC of "${detail.name}" is on, so this may be its last. Its data stays on this disk, out of reach until you reopen that cluster.`;
      throw new UserError('last-pc', message, detail);
    }
    await moveTo(init.home, place, { name: clusterName(), configuredCode: init.configuredCode });
    await init.rejoin();
  }

  return {
    async nearbyClusters(_, { signal }) {
      const beacons = await listenForClusters(init.listen, signal);
      return beacons.map(({ cluster, name, size }) => ({ id: cluster, name, pcs: size }));
    },
    async createCluster({ name }) {
      // A second click must not leave the cluster that the first one made.
      if (network?.membership.admission === 'member')
        throw new UserError('in-cluster', 'This PC is in a cluster already.');
      const code = newJoinCode();
      await move(newSavedCluster(code, 'member', name), false);
      return { name, code };
    },
    async joinCluster({ code: typed, wait, evenIfLast }, caller) {
      const code = parseJoinCode(typed);
      const known = savedClusterFor(network?.membership, code);
      const isOwn = known?.admission === 'member';
      if (!isOwn && !wait) await requireAnswer(init, code, caller.signal);
      const place = isOwn ? known : newSavedCluster(code, wait ? 'waiting' : 'member');
      if (place !== network?.membership) await move(place, evenIfLast);
      return null;
    },
    earlierClusters() {
      return listEarlierClusters(init);
    },
    async reopenCluster({ cluster, evenIfLast }) {
      const matches = (await listEarlierClusters(init)).filter(
        ({ id, name }) => id === cluster.toUpperCase() || name === cluster,
      );
      if (matches.length !== 1) {
        const message = `${matches.length === 0 ? 'No' : 'More than one'} earlier cluster is called "${cluster}". Give an id from: labreduce admin earlier`;
        throw new UserError('no-such-cluster', message, { cluster });
      }
      const { id } = matches[0]!;
      const saved = network?.membership.earlier.find(({ code }) => clusterIdOf(code) === id);
      await move(saved ?? newSavedCluster(newJoinCode(id), 'member'), evenIfLast);
      return null;
    },
    async startAfresh() {
      const admission = network && (await settledAdmission(network));
      if (admission === 'outdated' || admission === 'removed') throw refusal(admission);
      if (admission !== 'waiting')
        throw new UserError('not-waiting', 'This PC is not waiting for a cluster.');
      await network!.admit();
      return null;
    },
  };
}
