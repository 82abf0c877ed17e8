// The practice cluster of `labreduce demo`: real nodes on loopback, in a temporary folder,
// which the UI can switch off and slow down.
import { join } from 'node:path';
import { callGroup, type CallGroup } from '../../core/api/server/call-group.ts';
import { demoCallSchemas, type DemoAnswers, type DemoPc } from '../../core/api/contract/demo-calls.ts';
import { UserError } from '../../core/errors.ts';
import { createCluster } from '../../core/network/admission/membership.ts';
import { requireNode } from '../find-node.ts';
import { startNode } from '../node/index.ts';
import type { SettingsInput } from '../settings/index.ts';
import { temporaryFolder } from '../temporary-folder.ts';
import { PracticePc, type PcControls } from './practice-pc.ts';

export interface Demo extends AsyncDisposable {
  home: string;
  uiUrl: string;
  failure: Promise<never>;
}

function demoCalls(pcs: PcControls[]): CallGroup {
  const states = (): { pcs: DemoPc[] } => ({ pcs: pcs.map(({ state }) => state) });
  function find(id: string): PcControls {
    const pc = pcs.find(({ state }) => state.id === id);
    if (pc) return pc;
    throw new UserError('unknown-pc', 'That PC is not one of the practice PCs.');
  }
  return callGroup<typeof demoCallSchemas, DemoAnswers>(demoCallSchemas, {
    demo: states,
    demoPower: ({ pc, on }) => find(pc).power(on).then(states),
    demoSlow: ({ pc, factor }) => find(pc).slow(factor).then(states),
  });
}

/** PC-1 runs in this process and serves the page. It starts last, so that the master is one that can be switched off. */
export async function startDemo(count: number): Promise<Demo> {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(await temporaryFolder()).path;
  // The settings of this PC's real node, such as its peers and its data drive, are not the practice PCs'.
  for (const name of Object.keys(process.env)) if (name.startsWith('LABREDUCE_')) delete process.env[name];
  const shared = { listen: '127.0.0.1', port: 0, slots: 2, giveWay: false, repairAfterMinutes: 1 };
  // The cluster is created in PC-2's home. The other PCs become members once they have met it.
  const { code } = await createCluster(join(folder, count > 1 ? 'PC-2' : 'PC-1'), null);
  const settingsOf = (number: number): SettingsInput => ({ ...shared, join: code, name: `PC-${number}` });

  const others = Array.from({ length: count - 1 }, (_, index) =>
    stack.use(new PracticePc(join(folder, `PC-${index + 2}`), settingsOf(index + 2))),
  );
  await Promise.all(others.map((pc) => pc.power(true)));
  await others[0]?.untilMasterElected();

  const home = join(folder, 'PC-1');
  const pcs: PcControls[] = [...others];
  const { failure } = stack.use(await startNode({ home, flags: settingsOf(1), extraCalls: demoCalls(pcs) }));
  const connection = stack.use(await requireNode(home));
  const state = { id: (await connection.call('cluster', {})).self, on: true, factor: 1, canSwitchOff: false };
  pcs.unshift({
    state,
    power: () => Promise.reject(new UserError('pc-serves-page', 'PC-1 serves this page, so it stays on.')),
    async slow(factor) {
      await connection.post('changeSettings', { values: { slowdown: factor } });
      state.factor = factor;
    },
  });
  const uiUrl = await connection.uiUrl();
  const running = stack.move();
  return { home, uiUrl, failure, [Symbol.asyncDispose]: () => running.disposeAsync() };
}
