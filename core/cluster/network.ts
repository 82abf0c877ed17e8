import pLimit from 'p-limit';
import * as z from 'zod';
import { builtPath } from '../installed.ts';
import {
  addressText,
  DEFAULT_PORT,
  hostsToTry,
  parseListen,
  parsePeer,
  type Address,
} from '../network/discovery/addresses.ts';
import { QueueBudget } from '../network/control/queue-budget.ts';
import { BulkChannel } from '../network/bulk/bulk.ts';
import { openCertificate, type Certificate } from '../network/bulk/certificate.ts';
import { fetchRotation, serveRotation } from '../network/admission/key-rotation.ts';
import type { Identity } from '../network/admission/identity.ts';
import { keyOf, keyTagOf } from '../network/admission/join-code.ts';
import { WIRE_VERSION } from '../network/control/link.ts';
import {
  acceptRotation,
  amend,
  nextRotation,
  replaces,
  type Membership,
  type KeyRotation,
} from '../network/admission/membership.ts';
import type { Survey } from '../network/discovery/peer-locator.ts';
import { listenPinned } from '../network/bulk/pinned-tls.ts';
import { startThread, type Thread } from '../network/control/thread.ts';
import { realRuntime, type Log, type Runtime, type Stop } from '../runtime.ts';
import { throttledLog } from '../throttled-log.ts';
import { answer, ask, question } from './rpc.ts';
import type { RosterEntry } from './election/messages.ts';
import type { RosterView } from './election/state.ts';
import { ClusterProxy } from './cluster-proxy.ts';
import { MemoryFile } from './memory-file.ts';
import { answerReachChecks } from './reach.ts';
import type { ToNetworkThread, FromNetworkThread, ThreadInit } from './thread-messages.ts';
import { admissionOf, profileSchema, type Admission, type NodeId, type Profile } from './types.ts';

const ROTATION_RETRY_MS = 10_000;
const ROTATION_MS = 10_000;
/** Several of a master's announcements. */
const OUTDATED_MS = 10_000;

/** Asks a member to fetch the new join code from the sender. The code itself never travels under the old key. */
const codeChanged = question('code-changed', z.null(), z.boolean());

const callBack = { name: 'call-back', schema: z.null() };

export interface NetworkInit {
  home: string;
  identity: Identity;
  membership: Membership;
  profile: Profile;
  listen?: string | null;
  port?: number | null;
  peers: string[];
  log: Log;
  /** Lets a test play another version. */
  wire?: number;
}

export async function startNetwork(init: NetworkInit): Promise<Network> {
  const listen = parseListen(init.listen);
  const peers = init.peers.map((peer) => parsePeer(peer, listen));
  const certificate = await openCertificate(init.home, `${init.identity.id} ${init.membership.enrolment}`);
  const network = new Network(init, listen, peers, certificate);
  await network.start().catch(async (error: unknown) => {
    await network[Symbol.asyncDispose]();
    throw error;
  });
  return network;
}

/** This node's networking: the thread that runs the election, the bulk channel, and the join code. */
export class Network implements AsyncDisposable {
  readonly cluster: ClusterProxy;
  readonly bulk: BulkChannel;
  readonly listen: string;
  readonly startedAt = performance.now();
  readonly #init: NetworkInit;
  readonly #runtime: Runtime;
  /** A throttled log, for faults that a peer or a retry can repeat. */
  readonly #faults: Log;
  readonly #peers: Address[];
  readonly #certificate: Certificate;
  readonly #memory: MemoryFile;
  readonly #stack = new AsyncDisposableStack();
  readonly #surveys: ((survey: Survey) => void)[] = [];
  readonly #rotationsSought = new Set<string>();
  #membership: Membership;
  #clusterName: string | null = null;
  #keyTag = '';
  #stopOutdatedTimer: Stop | undefined;
  #thread: Thread<ToNetworkThread> | undefined;
  #outbox = new QueueBudget();
  #inbox = new QueueBudget();
  /** Changes of join code and restarts of the thread run one at a time. */
  readonly #inTurn = pLimit(1);

  constructor(init: NetworkInit, listen: string, peers: Address[], certificate: Certificate) {
    this.#init = init;
    this.listen = listen;
    this.#peers = peers;
    this.#certificate = certificate;
    this.#membership = init.membership;
    this.#runtime = realRuntime(init.log);
    this.#faults = throttledLog(init.log);
    this.#memory = this.#stack.use(new MemoryFile(init.home, init.membership.storeId, init.log));
    const askToCall = (id: NodeId): void => this.cluster.send(id, callBack, null);
    this.bulk = this.#stack.use(new BulkChannel({ own: certificate, listen, askToCall }, init.log));
    const { id } = init.identity;
    const profile = profileSchema.parse({ ...init.profile, admission: init.membership.admission });
    const contact = { hosts: [], port: 0, bulkPort: 0, certificate: certificate.fingerprint };
    const self = {
      ...profile,
      id,
      boot: this.#runtime.newId(),
      online: true,
      compatible: true,
      subnet: '',
      contact,
    };
    const roster = { self: id, epoch: 0, master: id, backup: null, members: [self] };
    this.cluster = new ClusterProxy(
      roster,
      profile,
      (command, transfer) => this.#post(command, transfer),
      this.#faults,
    );
  }

  get membership(): Membership {
    return this.#membership;
  }

  get keyTag(): string {
    return this.#keyTag;
  }

  /** This PC as the others know it. */
  get self(): RosterEntry {
    return this.cluster.roster.members.find((pc) => pc.id === this.#init.identity.id)!;
  }

  async start(): Promise<void> {
    if (this.#membership.admission === 'removed') return;
    this.#stack.defer(() => this.#stopOutdatedTimer?.());
    const server = this.#stack.use(
      await listenPinned(this.#certificate, this.listen, (socket, certificate, purpose) => {
        if (purpose === 'join-code') serveRotation(socket, certificate, this.#membership);
        else void this.bulk.admit(socket, certificate, purpose);
      }),
    );
    this.cluster.on(callBack, (_, from) => void this.bulk.callBack(from));
    answerReachChecks(this.cluster, this.bulk);
    answer(this.cluster, codeChanged, (_, from) => {
      const contact = this.cluster.roster.members.find((pc) => pc.id === from)?.contact;
      const hosts = hostsToTry(contact?.hosts ?? [], this.listen);
      return this.#seekRotation(hosts.map((host) => ({ host, port: contact!.bulkPort })));
    });
    const { port } = this.#init;
    await this.#startThread(typeof port === 'number' ? [port] : [DEFAULT_PORT, 0], server.port);
  }

  /** The name that a PC with no cluster sees for this one. */
  advertiseAs(name: string | null): void {
    this.#clusterName = name;
    this.#thread?.post({ type: 'cluster-name', name });
  }

  /** Undefined on a removed PC, which is off the network. */
  survey(): Promise<Survey | undefined> {
    return this.#inTurn(async () => {
      this.#thread?.post({ type: 'survey' });
      return this.#thread && new Promise<Survey>((resolve) => this.#surveys.push(resolve));
    });
  }

  /** Makes a waiting PC a member, at once. Resolves when that is saved. */
  admit(): Promise<void> {
    this.#stopOutdatedTimer?.();
    this.#init.log.info({}, 'this PC is now a member of its cluster');
    const saving = this.#record('member');
    this.#showAs('member');
    return saving;
  }

  /** Gives a new join code to these PCs and no others. Resolves with those that have it already. */
  changeCode(heirs: NodeId[]): Promise<NodeId[]> {
    return this.#inTurn(async () => {
      const { self, members } = this.cluster.roster;
      const staying = members.filter((pc) => heirs.includes(pc.id));
      await this.#accept(
        nextRotation(
          this.#membership,
          staying.map((pc) => pc.contact.certificate),
        ),
      );
      const context = { cluster: this.cluster, runtime: this.#runtime };
      const tell = async ({ id }: RosterEntry): Promise<NodeId[]> =>
        id === self ||
        (await ask(context, id, codeChanged, null, { timeoutMs: ROTATION_MS }).catch(() => false))
          ? [id]
          : [];
      // The others are asked too, and learn from the answer that they have been removed.
      const told = await Promise.all(members.filter((pc) => pc.online).map(tell));
      await this.#restartThread();
      return told.flat();
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#inTurn(async () => {
      await this.#stopThread();
      await this.#stack.disposeAsync();
    });
  }

  /** A failed save is only logged: after a restart, this PC learns its admission from the others again. */
  async #record(admission: Membership['admission']): Promise<void> {
    this.#membership = { ...this.#membership, admission };
    await amend(this.#init.home, this.#membership, { admission }).catch((error: unknown) =>
      this.#init.log.warn({ error, admission }, "could not save this PC's admission"),
    );
  }

  #showAs(admission: Admission): void {
    this.cluster.updateProfile({ admission });
    this.cluster.show(this.cluster.roster);
  }

  /** A removed PC leaves the network, so that no PC that slept through the change of code follows it. */
  async #withdraw(): Promise<void> {
    this.#init.log.warn({}, 'this PC has been removed from its cluster');
    await this.#record('removed');
    await this.#stopThread();
    this.bulk.setOnline([]);
    this.cluster.updateProfile({ admission: 'removed' });
    this.cluster.show({ ...this.cluster.roster, members: [this.self] });
  }

  async #accept(rotation: KeyRotation): Promise<void> {
    this.#membership = await acceptRotation(this.#init.home, this.#membership, rotation);
    this.#init.log.info({}, 'the join code has changed');
  }

  async #seekRotation(addresses: Address[]): Promise<boolean> {
    const trusted = this.cluster.roster.members.map((pc) => pc.contact.certificate);
    const { code } = this.#membership;
    const rotation = await fetchRotation(this.#certificate, code, addresses, trusted).catch(() => undefined);
    return this.#inTurn(async () => {
      if (!rotation || !this.#thread) return false;
      if (rotation === 'removed') {
        if (code === this.#membership.code) await this.#withdraw();
        return false;
      }
      if (replaces(rotation, this.#membership)) {
        await this.#accept(rotation);
        // Not at once: the others are fetching the code too, and would lose their master in the middle.
        this.#runtime.after(1000, () => void this.#inTurn(() => this.#restartThread()));
      }
      return rotation.code === this.#membership.code;
    });
  }

  /** Every link was admitted under the old key, so all must go. To the rest of the node it is a brief partition. */
  async #restartThread(): Promise<void> {
    if (!this.#thread) return;
    await this.#stopThread();
    const { port, bulkPort } = this.self.contact;
    await this.#startThread([port, 0], bulkPort);
  }

  async #stopThread(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    await thread?.[Symbol.asyncDispose]();
  }

  async #startThread(ports: number[], bulkPort: number): Promise<void> {
    const key = await keyOf(this.#membership.code);
    const keyTag = (this.#keyTag = keyTagOf(key));
    // What was on its way to or from the last thread has gone with it.
    [this.#outbox, this.#inbox] = [new QueueBudget(), new QueueBudget()];
    const threadInit: ThreadInit = {
      outbox: this.#outbox.memory,
      inbox: this.#inbox.memory,
      self: { ...this.self, ...this.cluster.profile, contact: { ...this.self.contact, bulkPort } },
      memory: await this.#memory.recall(keyTag, this.#membership),
      key,
      keyTag,
      cluster: this.#membership.storeId,
      listen: this.listen,
      ports,
      peers: this.#peers,
      wire: this.#init.wire ?? WIRE_VERSION,
    };
    const firstReport = Promise.withResolvers<void>();
    this.#thread = await startThread<ToNetworkThread, FromNetworkThread>(
      builtPath('network-thread.mjs'),
      threadInit,
      (report) => {
        this.#onReport(report);
        if (report.type === 'view') firstReport.resolve();
      },
    );
    this.#thread.post({ type: 'profile', change: this.cluster.profile });
    this.advertiseAs(this.#clusterName);
    await firstReport.promise;
  }

  #post(command: ToNetworkThread, transfer?: ArrayBuffer): void {
    if (!this.#thread) return;
    if (command.type !== 'send' || this.#outbox.take(command.bytes.length))
      this.#thread.post(command, transfer);
    else this.#faults.error({ to: command.to }, 'dropped a message, as too many wait for the network thread');
  }

  #onReport(report: FromNetworkThread): void {
    switch (report.type) {
      case 'message':
        this.#inbox.giveBack(report.bytes.length);
        return this.cluster.receive(report.from, report.bytes);
      case 'view':
        return this.#show(report.view);
      case 'survey':
        return this.#surveys.shift()?.(report.survey);
      case 'log':
        return this.#init.log[report.level](report.fields, report.message);
      case 'other-code':
        return this.#followOtherCode(report.address);
    }
  }

  #followOtherCode(address: Address): void {
    if (this.#membership.admission === 'waiting') {
      this.#showAs('outdated');
      this.#stopOutdatedTimer?.();
      this.#stopOutdatedTimer = this.#runtime.after(OUTDATED_MS, () => this.#showAs('waiting'));
      return;
    }
    const key = addressText(address);
    if (this.#rotationsSought.has(key) || this.#rotationsSought.size >= 16) return;
    this.#rotationsSought.add(key);
    setTimeout(() => this.#rotationsSought.delete(key), ROTATION_RETRY_MS).unref();
    this.#seekRotation([address]).catch((error: unknown) =>
      this.#init.log.error({ error }, 'could not save a new join code'),
    );
  }

  #show(view: RosterView): void {
    logChanges(this.#init.log, this.cluster.roster, view);
    this.#memory.note(this.#keyTag, view);
    this.bulk.setOnline(view.members.filter((pc) => pc.online));
    this.cluster.show(view);
    const meetsMember = view.members.some((pc) => pc.online && admissionOf(pc) === 'member');
    if (meetsMember && this.#membership.admission === 'waiting') void this.admit();
  }
}

function logChanges(log: Log, before: RosterView, after: RosterView): void {
  const onlineIn = ({ members }: RosterView): Set<NodeId> =>
    new Set(members.filter((pc) => pc.online).map((pc) => pc.id));
  const [was, is] = [onlineIn(before), onlineIn(after)];
  const nameOf = (id: NodeId | null): string | null => after.members.find((pc) => pc.id === id)?.name ?? id;
  const [came, went] = [Array.from(is.difference(was), nameOf), Array.from(was.difference(is), nameOf)];
  const { epoch, master, backup } = after;
  const sameRoles = before.epoch === epoch && before.master === master && before.backup === backup;
  if (sameRoles && came.length + went.length === 0) return;
  log.info(
    { epoch, master: nameOf(master), backup: nameOf(backup), online: is.size, came, went },
    'The cluster has changed',
  );
}
