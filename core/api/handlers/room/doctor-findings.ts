import type { Reach } from '../../../cluster/reach.ts';
import { admissionOf, type Member, type NodeId, type View } from '../../../cluster/types.ts';
import type { Problem } from '../../../errors.ts';
import { addressText, isLoopback } from '../../../network/discovery/addresses.ts';
import type { Contact } from '../../../network/contact.ts';
import type { Survey } from '../../../network/discovery/peer-locator.ts';
import type { DialFault } from '../../../network/types.ts';
import { ADMISSION_PROBLEMS } from '../../contract/admission-problems.ts';
import type { Finding } from '../../contract/doctor-calls.ts';
import type { SandboxCheck } from '../../../worker/sandbox/types.ts';

export interface NetworkFacts extends Survey {
  reach: Reach[];
  listen: string;
  cluster: string;
  keyTag: string;
  contact: Contact;
}

export interface JobWait {
  id: string;
  job: string;
  waiting: Problem;
}

const LEVELS = ['problem', 'note', 'ok'];
const NAMES_MAX = 8;
const FIREWALL = 'allow LabReduce to accept incoming connections in its firewall';

const DIAL_FAULTS: Record<DialFault, [what: string, advice: string]> = {
  refused: ['nothing listens on that port', 'Start LabReduce on that PC, or correct the port.'],
  'no-route': ['no route leads there', 'Check the address, and that the PC is on and plugged in.'],
  'no-answer': ['it does not answer', `Check that the PC is on, and ${FIREWALL}.`],
  'other-key': [
    'it has another join code',
    'Give both PCs the code that `labreduce invite` prints on one of them.',
  ],
  'unknown-name': ['that name is not known', "Correct the name, or give the PC's IPv4 address."],
};

function finding(
  level: Finding['level'],
  code: string,
  detail: Finding['detail'],
  message: string,
  advice?: string,
): Finding {
  return { level, code, detail, message, advice: advice ?? null };
}

function listed(names: string[]): string {
  const sorted = names.toSorted((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  const more = names.length - NAMES_MAX;
  return sorted.slice(0, NAMES_MAX).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

const memberOf = (view: View, id: NodeId | null): Member | undefined =>
  view.members.find((pc) => pc.id === id);
const nameOf = (view: View, id: NodeId | null): string => memberOf(view, id)?.name ?? String(id);
const isAlone = (view: View): boolean => view.members.filter((pc) => pc.online).length === 1;

function* checkAdapters({ adapters, listen, port }: NetworkFacts): Generator<Finding> {
  if (isLoopback(listen)) {
    const message = `This node listens on ${listen} alone, so only nodes on this PC can meet it.`;
    return yield finding(
      'note',
      'loopback-only',
      { listen },
      message,
      'To meet other PCs, start it without --listen.',
    );
  }
  if (adapters.every(({ host }) => isLoopback(host))) {
    const advice = 'Plug in the cable or join the Wi-Fi. LabReduce needs an IPv4 address.';
    return yield finding('problem', 'no-network', {}, 'This PC is not connected to any network.', advice);
  }
  const addresses = adapters.map(({ host, name }) => `${host}:${port} (${name})`).join(', ');
  yield finding('ok', 'listening', { addresses }, `This PC listens on ${addresses}.`);
  if (adapters.every(({ virtual }) => virtual)) {
    const message =
      'This node uses only virtual adapters (a VPN, containers or virtual machines), which the room may not reach.';
    yield finding(
      'note',
      'virtual-adapter',
      {},
      message,
      "Connect to the room's network, and leave out --listen.",
    );
  }
  for (const { name, multicastFault: reason, virtual } of adapters) {
    if (reason === null || virtual) continue;
    const message = `This PC cannot use multicast on ${name} (${reason}), so it cannot find others by itself.`;
    yield finding(
      'problem',
      'multicast-failed',
      { adapter: name, reason },
      message,
      'Name a member with --peer HOST:PORT.',
    );
  }
}

function* checkBeacons(view: View, facts: NetworkFacts): Generator<Finding> {
  const otherClusters = new Map<string, string>();
  for (const beacon of new Map(facts.beacons.map((each) => [each.id, each])).values()) {
    const { id, name, host, port, cluster, keyTag } = beacon;
    const known = memberOf(view, id);
    const detail = { pc: known?.name ?? name, address: addressText(beacon) };
    if (cluster !== facts.cluster) {
      otherClusters.set(cluster, name);
    } else if (keyTag !== facts.keyTag) {
      const message = `${detail.pc} (${host}) has another join code for this cluster: the code was changed, and one of the two PCs was left out.`;
      const advice = 'If both belong, run `labreduce admin join CODE` on the one that has the old code.';
      yield finding(isAlone(view) ? 'problem' : 'note', 'other-code', detail, message, advice);
    } else if (!known?.online && known?.compatible !== false) {
      const fault =
        facts.faults.find((each) => each.host === host && each.port === port)?.fault ?? 'no-answer';
      const message = `${detail.pc} announces itself at ${detail.address}, but ${DIAL_FAULTS[fault][0]}.`;
      yield finding(
        'problem',
        'heard-not-reached',
        { ...detail, fault },
        message,
        `On both PCs, ${FIREWALL}.`,
      );
    }
  }
  if (otherClusters.size === 0) return;
  const clusters = listed([...otherClusters.values()]);
  const message = `Other clusters share this network: ${clusters}. They stay apart, as their join codes differ.`;
  const advice = isAlone(view)
    ? 'To move this PC to one of them, run `labreduce admin join CODE`.'
    : undefined;
  yield finding('note', 'other-clusters', { clusters }, message, advice);
}

function* checkMeeting(view: View, facts: NetworkFacts): Generator<Finding> {
  for (const { fault, ...peer } of facts.peers) {
    if (fault === null) continue;
    const [what, advice] = DIAL_FAULTS[fault];
    const address = addressText(peer);
    const level = isAlone(view) ? 'problem' : 'note';
    yield finding(
      level,
      'peer-failed',
      { address, fault },
      `Cannot meet the peer ${address}: ${what}.`,
      advice,
    );
  }
  const address = addressText({ host: facts.contact.hosts[0] ?? '', port: facts.port });
  const advice = `Start the other PCs with --peer ${address}, and allow UDP port 5353 in each firewall.`;
  if (isAlone(view) && !facts.beacons.some(({ cluster }) => cluster === facts.cluster)) {
    const message =
      'No other PC of this cluster can be heard. If one is on, multicast is blocked or it is on another subnet.';
    yield finding('note', 'alone', { address }, message, advice);
  } else if (
    view.master !== null &&
    view.master !== view.self &&
    !facts.beacons.some(({ id }) => id === view.master)
  ) {
    const pc = nameOf(view, view.master);
    const message = `Multicast from ${pc} does not reach this PC, so new PCs may not find the cluster by themselves.`;
    yield finding('note', 'no-multicast', { pc, address }, message, advice);
  }
}

function* checkReach(view: View, { reach, port, contact }: NetworkFacts): Generator<Finding> {
  const names = (which: (each: Reach) => boolean): string =>
    listed(reach.filter(which).map(({ pc }) => nameOf(view, pc)));
  const [unreached, unreaching] = [names(({ outward }) => !outward), names(({ inward }) => inward === false)];
  if (unreached) {
    const message = `This PC cannot open a connection to ${unreached}. Data moves only if one of each two PCs accepts connections.`;
    yield finding('problem', 'blocked-there', { pcs: unreached }, message, `On ${unreached}, ${FIREWALL}.`);
  }
  if (unreaching) {
    const ports = `${port} and ${contact.bulkPort}`;
    const message = `${unreaching} cannot open a connection to this PC. Data moves only if one of each two PCs accepts connections.`;
    yield finding(
      'problem',
      'blocked-here',
      { pcs: unreaching, port, bulkPort: contact.bulkPort },
      message,
      `On this PC, ${FIREWALL} (TCP ports ${ports}).`,
    );
  }
  if (reach.length > 0 && reach.every(({ outward, inward }) => outward && inward)) {
    yield finding('ok', 'reachable', {}, 'Connections work in both directions with every PC that is on.');
  }
}

function* checkMembers(view: View): Generator<Finding> {
  const names = (which: (pc: Member) => boolean): string =>
    listed(view.members.filter(which).map((pc) => pc.name));
  const online = view.members.filter((pc) => pc.online);
  const detail = { online: online.length, known: view.members.length, master: nameOf(view, view.master) };
  if (view.master !== null)
    yield finding(
      'ok',
      'members',
      detail,
      `PCs online: ${detail.online} of ${detail.known}. The master is ${detail.master}.`,
    );
  const ours = memberOf(view, view.self)!.version;
  for (const [theirs, pcs] of Map.groupBy(
    view.members.filter((pc) => !pc.compatible),
    (pc) => pc.version,
  )) {
    const detail = { pcs: listed(pcs.map((pc) => pc.name)), theirs, ours };
    const message = `LabReduce ${theirs} on ${detail.pcs} cannot work with ${ours} on this PC.`;
    yield finding('problem', 'version-mismatch', detail, message, 'Upgrade the older one.');
  }
  const off = names((pc) => !pc.online && pc.compatible);
  if (off)
    yield finding(
      'note',
      'pcs-off',
      { pcs: off },
      `Off or out of reach: ${off}.`,
      'If one of them is on, run the doctor there.',
    );
  const full = names((pc) => pc.online && pc.diskLow);
  if (full) {
    const advice = 'Delete datasets that are no longer needed, or raise the disk cap.';
    yield finding(
      'problem',
      'disk-low',
      { pcs: full },
      `Too little disk space for more data: ${full}.`,
      advice,
    );
  }
  if (!online.some((pc) => pc.availability === 'free' && pc.slots > 0)) {
    const message =
      "Every PC that is on is in use, paused, outside its working hours, on battery or without slots. A PC in use runs only its own user's jobs.";
    yield finding(
      'note',
      'no-free-pc',
      {},
      message,
      'Wait, resume a paused PC, or change the policy in Settings.',
    );
  }
}

export function checkSandbox(check: SandboxCheck, allowPrograms: boolean, platform: string): Finding[] {
  if (check.works)
    return [finding('ok', 'sandbox-works', {}, 'Jobs run in a sandbox here, so this PC runs programs.')];
  const { reason } = check;
  const found = `The sandbox, which programs and packages need, does not work here (${reason}).`;
  const missing =
    platform === 'linux'
      ? finding(
          'note',
          'no-sandbox-linux',
          { reason },
          found,
          'Install bubblewrap (sudo apt install bubblewrap) and restart LabReduce. Ubuntu 24.04 and later also need the AppArmor profile that the .deb installs.',
        )
      : finding(
          'note',
          'no-sandbox',
          { reason },
          found,
          'It needs Windows 11 24H2 or later, or a Mac with Apple silicon.',
        );
  if (!allowPrograms) return [missing];
  const message = "Programs run here without a sandbox, so any member can read the cluster's key.";
  return [missing, finding('note', 'programs-unconfined', {}, message, 'Turn allowPrograms off.')];
}

/** Says why PCs do not meet or a job does not run. `facts` is undefined for a PC that is off the network. */
export function diagnose(
  view: View,
  facts: NetworkFacts | undefined,
  waits: JobWait[],
  sandbox: Finding[] = [],
): Finding[] {
  const admission = admissionOf(memberOf(view, view.self)!);
  const outside: Finding[] =
    admission === 'member' ? [] : [{ level: 'problem', ...ADMISSION_PROBLEMS[admission] }];
  if (admission === 'removed') return outside;
  const advice = 'Create a cluster in the app, or run `labreduce admin join CODE`.';
  const network = facts
    ? [
        ...checkAdapters(facts),
        ...checkBeacons(view, facts),
        ...checkMeeting(view, facts),
        ...checkReach(view, facts),
      ]
    : [finding('note', 'no-cluster', {}, 'This PC is not in a cluster yet.', advice)];
  const jobs = waits.map(({ id, job, waiting }) => ({
    ...finding('note', 'job-waiting', { id, job }, `The job ${job} (${id}) waits. ${waiting.message}`),
    because: waiting,
  }));
  return [...outside, ...network, ...checkMembers(view), ...sandbox, ...jobs].sort(
    (a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level),
  );
}
