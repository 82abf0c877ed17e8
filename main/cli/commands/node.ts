import { once } from 'node:events';
import type { Command } from 'commander';
import { ADMISSION_PROBLEMS } from '../../../core/api/contract/admission-problems.ts';
import type { ClusterSummary, PcSummary } from '../../../core/api/contract/calls.ts';
import { resumptionText } from '../../../core/cluster/resumption.ts';
import type { Admission, Reason } from '../../../core/cluster/types.ts';
import type { SettingsInput } from '../../settings/index.ts';
import { tuneForTransfers } from '../../transfer-tuning.ts';
import { collect, connectToNode, homeOf, printJson, printTable, say, stopSignal } from '../shared.ts';

type NodeFlags = SettingsInput & { peer?: string[]; firstRun?: boolean };

async function runNode({ peer, firstRun, ...flags }: NodeFlags, command: Command): Promise<void> {
  const stopped = once(stopSignal(), 'abort');
  const { startNode } = await import('../../node/index.ts');
  await using node = await startNode({
    home: homeOf(command),
    flags: { ...flags, peers: peer },
    firstRun,
    announce: say,
  });
  tuneForTransfers();
  await Promise.race([stopped, node.failure]);
}

const OUTSIDE = { waiting: 'never met its cluster', outdated: 'code outdated', removed: 'removed' };

const GIVING_WAY: Partial<Record<Reason, string>> = {
  'outside-hours': 'outside hours',
  'on-battery': 'on battery',
  'low-memory': 'low on memory',
};

const admissionIn = ({ self, pcs }: ClusterSummary): Admission =>
  pcs.find(({ id }) => id === self)?.admission ?? 'member';

function stateOf(pc: PcSummary): string {
  if (!pc.compatible) return `needs update (${pc.version})`;
  if (!pc.online) return 'off';
  if (pc.admission && pc.admission !== 'member') return OUTSIDE[pc.admission];
  if (pc.draining) return 'draining';
  if (pc.availability === 'paused') return 'paused';
  if (pc.availability === 'in-use') return GIVING_WAY[pc.reason ?? 'person'] ?? 'in use';
  return pc.diskLow ? 'disk low' : 'online';
}

function statusJson(cluster: ClusterSummary): object {
  const { self, master, backup, epoch, pcs } = cluster;
  const nameOf = (id: string | null): string | null => pcs.find((pc) => pc.id === id)?.name ?? null;
  const nodes = pcs.map((pc) => ({
    name: pc.name,
    online: pc.online,
    id: pc.id,
    state: stateOf(pc),
    resumes: (pc.online && pc.resumes) || null,
    slots: pc.slots,
    version: pc.version,
  }));
  return {
    self: nameOf(self),
    master: nameOf(master),
    backup: nameOf(backup),
    epoch,
    admission: admissionIn(cluster),
    nodes,
  };
}

async function status({ json }: { json?: boolean }, command: Command): Promise<void> {
  using node = await connectToNode(command);
  const cluster = await node.call('cluster', {});
  cluster.pcs.sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
  if (json) return printJson(statusJson(cluster));
  const rows = cluster.pcs.map((pc) => [
    pc.id === cluster.self ? `${pc.name} (this PC)` : pc.name,
    pc.id === cluster.master ? 'master' : pc.id === cluster.backup ? 'backup' : '',
    pc.online && pc.resumes ? `${stateOf(pc)}, resumes ${resumptionText(pc.resumes)}` : stateOf(pc),
    String(pc.slots),
  ]);
  await printTable([['PC', 'ROLE', 'STATE', 'SLOTS'], ...rows]);
  const admission = admissionIn(cluster);
  if (admission === 'member') return;
  const { message, advice } = ADMISSION_PROBLEMS[admission];
  console.log(`\n${message}\n${advice}`);
}

async function ui(flags: { open: boolean }, command: Command): Promise<void> {
  using node = await connectToNode(command);
  const url = await node.uiUrl();
  console.log(url);
  if (flags.open) await (await import('../../open-page.ts')).openPage(url);
}

export function addNodeCommands(program: Command): void {
  program
    .command('node')
    .description('run a node in the foreground; with no code and no saved cluster, create a cluster')
    .option('--name <name>', "this PC's name (default: its host name)")
    .option('--join <code>', 'the code that `labreduce invite` prints on a member')
    .option('--peer <host:port>', 'a member to call where multicast is blocked', collect)
    .option('--listen <address>', 'the one address to use; 127.0.0.1 sends nothing to the LAN')
    .option('--port <port>', 'where other PCs call this one')
    .option('--slots <n>', 'tasks at once (default: one for each core)')
    .option('--allow-programs', 'run programs even if the sandbox does not work here, unguarded')
    .option('--always-on', 'prefer this PC as master and for copies')
    .option('--first-run', 'with no saved cluster, leave the choice of one to the UI')
    .action(runNode);
  program
    .command('status')
    .description("list the cluster's PCs")
    .option('--json', 'print JSON')
    .action(status);
  program
    .command('ui')
    .description("print the UI's address and open it in a browser")
    .option('--no-open', 'only print the address')
    .action(ui);
}
