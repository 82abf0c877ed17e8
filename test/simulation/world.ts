import type { Profile } from '../../core/cluster/types.ts';
import { decode, encode } from '../../core/codec.ts';
import { Emitter, type Runtime } from '../../core/runtime.ts';
import { startScheduling } from '../../core/scheduler/index.ts';
import { startStorage } from '../../core/storage/start.ts';
import { electedCluster, type Packet } from '../support/elected-cluster.ts';
import { testProfile } from '../support/memory-cluster.ts';
import { MemoryDisk, MemoryWires } from '../support/memory-disk.ts';
import { Clock, seededRandom, type Random } from './clock.ts';
import { FakeExecutor } from './executor.ts';
import type { JobModel, Pair } from './model.ts';

const TRANSFER_TIMEOUT_MS = 3000;
/** Far below the real limit, as the simulated jobs are far smaller than real ones. */
const MESSAGE_BYTES_MAX = 2 ** 19;

/** A message with the items of a channel's frame decoded, but for those that come in several pieces. */
function readable(body: any) {
  const itemIn = ([bytes]: [Uint8Array]) => {
    try {
      return decode(bytes);
    } catch {
      return `${bytes.length} bytes`;
    }
  };
  return JSON.stringify(body?.pieces ? { ...body, pieces: body.pieces.map(itemIn) } : body);
}

/** One start of a node. */
export class Process {
  dead = false;
  /** What fell due while it was stopped or asleep. */
  backlog: (() => void)[] | null = null;
  sleptMs = 0;
  /** The message that it is handling. */
  handling: { from: string; body: any } | null = null;
  runtime!: Runtime;
  election!: ReturnType<typeof electedCluster>;
  catalog!: ReturnType<typeof startStorage>['catalog'];
  storage!: ReturnType<typeof startStorage>['storage'];
  executor!: FakeExecutor;
  jobs!: ReturnType<typeof startScheduling>;
  readonly pc: Pc;

  constructor(pc: Pc) {
    this.pc = pc;
  }

  get view() {
    return this.election.cluster.view();
  }
}

export interface Pc {
  id: string;
  profile: Profile;
  disk: MemoryDisk;
  process: Process | null;
  /** Whether its system still answers for the dead process, as it does after a kill but not after a power cut. */
  powered: boolean;
  memory?: ReturnType<Process['election']['memory']>;
  clockSkewMs: number;
  slowdown: number;
  /** Every task fails here, with this blame. */
  broken: 'pc' | 'job' | null;
  scratchFull: boolean;
  programs: string[];
  /** Map outputs that outlive a restart, by attempt. They are not synced. */
  preserved: Map<string, { job: string; attempt: string; note: Uint8Array; output: Pair[][] }>;
  /** When the last message from each PC arrives, which keeps them in order. */
  arrivals: Map<string, number>;
}

/** A room of PCs that run the real election, catalog, storage and scheduler on a fake clock, network and disks. */
export class World {
  readonly clock = new Clock();
  readonly random: Random;
  readonly pcs = new Map<string, Pc>();
  readonly models = new Map<string, JobModel>();
  /** Every chunk that was ever written, by id. */
  readonly contents = new Map<string, Uint8Array>();
  /** `a>b` stops what a sends to b. The bulk cuts stop only transfers. */
  readonly cuts = new Set<string>();
  readonly bulkCuts = new Set<string>();
  readonly started = new Emitter<Process>();
  readonly attempted = new Emitter<{
    process: Process;
    job: string;
    attempt: string;
    stage?: number;
    kind: string;
    task: number;
  }>();
  /** A PC starts to store a dataset, a job, a part or an outcome. */
  readonly deposited = new Emitter<{ process: Process; owner: string }>();
  delayMs = 0.5;
  lossRate = 0;
  syncMs = 4;
  bytesPerMs = 100_000;
  repairAfterMs = 20_000;
  forgetAfterMs: number | undefined;
  /** Whose step this is. */
  acting: Process | null = null;
  trace: ((text: string) => void) | null = null;
  /** A broken promise, or an error that the product logged. */
  fault: Error | null = null;
  readonly #wires = new MemoryWires((from, to, bytes, signal) => this.carry(from, to, bytes, signal));

  constructor(seed: number) {
    this.random = seededRandom(seed);
    this.clock.afterStep = () => {
      if (this.fault) throw this.fault;
    };
  }

  get running() {
    return [...this.pcs.values()].flatMap((pc) => pc.process ?? []);
  }

  newId = () =>
    Math.floor(2 ** 48 + this.random() * 2 ** 24 + this.random.int(0, 2 ** 24 - 2) * 2 ** 24)
      .toString(16)
      .slice(1);

  note(text: string) {
    this.trace?.(`${this.clock.now.toFixed(1).padStart(9)} ${text}`);
  }

  add(profile: Partial<Profile> = {}): Pc {
    const id = `pc${String(this.pcs.size + 1).padStart(2, '0')}`;
    const pc: Pc = {
      id,
      profile: testProfile(id, profile),
      disk: new MemoryDisk(() => this.sleep(pc.process, this.syncMs * (0.5 + this.random()))),
      process: null,
      powered: false,
      clockSkewMs: 1e12 + this.random() * 3e12,
      slowdown: 1,
      broken: null,
      scratchFull: false,
      programs: [],
      preserved: new Map(),
      arrivals: new Map(),
    };
    this.pcs.set(id, pc);
    return pc;
  }

  start(pc: Pc): Process {
    this.note(`${pc.id} starts`);
    const process = (pc.process = new Process(pc));
    pc.powered = true;
    const runtime = (process.runtime = this.#runtime(process));
    process.election = electedCluster({
      id: pc.id,
      profile: pc.profile,
      memory: pc.memory,
      runtime,
      send: (to, packet) => this.#send(process, to, packet),
      announce: (rank) => {
        for (const other of process.dead ? [] : this.running) {
          if (other === process) continue;
          this.#travel(
            pc.id,
            other.pc,
            () => other.backlog ?? this.#act(other, () => other.election.sighted(pc.id, rank)),
          );
        }
      },
    });
    const { cluster } = process.election;
    const disk = pc.disk.mount();
    const limits = () => ({
      diskCapBytes: Infinity,
      freeFloorBytes: 0,
      repairAfterMs: this.repairAfterMs,
      forgetAfterMs: this.forgetAfterMs,
    });
    const { catalog, storage } = startStorage({
      cluster,
      runtime,
      disk,
      wire: this.#wires.connect(pc.id, pc.disk),
      limits,
    });
    const openWriter = storage.openWriter.bind(storage);
    storage.openWriter = (...args) => {
      this.deposited.emit({ process, owner: args[0] });
      return openWriter(...args);
    };
    Object.assign(process, { catalog, storage });
    const executor = (process.executor = new FakeExecutor(this, process));
    process.jobs = startScheduling({
      cluster,
      catalog,
      storage,
      executor,
      checkpoints: disk.checkpoints,
      runtime,
    });
    this.started.emit(process);
    return process;
  }

  /** Nothing is disposed of, and only part of what was not synced reaches the disk. */
  kill(pc: Pc, { powerCut = false } = {}) {
    const { process } = pc;
    if (!process) return;
    this.note(`${pc.id} ${powerCut ? 'loses power' : 'is killed'}`);
    pc.memory = process.election.memory();
    pc.process = null;
    pc.powered = !powerCut;
    process.dead = true;
    pc.disk.crash(this.random());
    for (const attempt of powerCut ? pc.preserved.keys() : [])
      if (this.random.chance(0.3)) pc.preserved.delete(attempt);
    if (powerCut) return;
    for (const other of this.running)
      this.#travel(pc.id, other.pc, () => this.#act(other, () => other.election.lost(pc.id)));
  }

  /** As SIGSTOP does. Asleep, the monotonic clock stops too. Returns what wakes it. */
  freeze(process: Process, { asleep = false } = {}) {
    if (process.backlog) return () => {};
    this.note(`${process.pc.id} ${asleep ? 'sleeps' : 'is stopped'}`);
    const since = this.clock.now;
    const backlog = (process.backlog = []);
    return () => {
      if (process.backlog !== backlog) return;
      this.note(`${process.pc.id} goes on`);
      if (asleep) process.sleptMs += this.clock.now - since;
      const next = () => {
        const action = backlog.shift();
        if (!action || process.dead) return void (process.backlog = null);
        this.acting = process;
        action();
        this.clock.at(this.clock.now, next);
      };
      next();
    };
  }

  setProfile(pc: Pc, change: Partial<Profile>) {
    this.note(`${pc.id} becomes ${JSON.stringify(change)}`);
    pc.profile = { ...pc.profile, ...change };
    pc.process?.election.cluster.updateProfile(change);
  }

  cut(from: Pc[], to: Pc[], { oneWay = false, links = this.cuts } = {}) {
    const pairs = from.flatMap((a) =>
      to.flatMap((b) => (a === b ? [] : [`${a.id}>${b.id}`, ...(oneWay ? [] : [`${b.id}>${a.id}`])])),
    );
    const named = `${from.map(({ id }) => id).join()} ${oneWay ? '>' : '|'} ${to.map(({ id }) => id).join()}`;
    this.note(`${links === this.cuts ? 'cut' : 'bulk cut'} ${named}`);
    for (const pair of pairs) links.add(pair);
    return () => {
      this.note(`healed ${named}`);
      for (const pair of pairs) links.delete(pair);
    };
  }

  /** Never resolves if the process dies first. */
  sleep(process: Process | null, ms: number, signal?: AbortSignal) {
    return new Promise<void>((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = () => {
        stop?.();
        reject(signal!.reason);
      };
      const stop = process?.runtime.after(ms, () => {
        signal?.removeEventListener('abort', abort);
        resolve();
      });
      signal?.addEventListener('abort', abort);
    });
  }

  /** A bulk transfer, which needs both directions and both processes. */
  async carry(from: string, to: string, bytes: number, signal: AbortSignal) {
    const ends = [this.pcs.get(from)!.process, this.pcs.get(to)!.process];
    const wait = (ms: number) =>
      new Promise<void>((resolve) => {
        this.clock.at(this.clock.now + ms, () => {
          this.acting = null;
          resolve();
        });
      });
    const isCut = (links: Set<string>) =>
      links.size > 0 && (links.has(`${from}>${to}`) || links.has(`${to}>${from}`));
    await wait(this.delayMs * this.random() + bytes / this.bytesPerMs);
    const stalled = isCut(this.cuts) || isCut(this.bulkCuts) || ends.some((end) => end?.backlog);
    if (stalled) await wait(TRANSFER_TIMEOUT_MS);
    signal.throwIfAborted();
    if (stalled || ends.some((end) => !end || end.dead)) throw new Error(`${from} cannot reach ${to}`);
  }

  #act(process: Process, action: () => void) {
    if (process.dead) return;
    if (process.backlog) return void process.backlog.push(action);
    this.acting = process;
    action();
  }

  #travel(from: string, to: Pc, action: () => void) {
    if (this.cuts.size > 0 && this.cuts.has(`${from}>${to.id}`)) return;
    const delay = from === to.id ? 0 : this.delayMs * this.random();
    const time = Math.max(to.arrivals.get(from) ?? 0, this.clock.now + delay);
    to.arrivals.set(from, time);
    this.clock.at(time, action);
  }

  #send(sender: Process, to: string, packet: Packet) {
    const from = sender.pc.id;
    const pc = this.pcs.get(to)!;
    if (sender.dead) return;
    if (this.lossRate > 0 && to !== from && 'topic' in packet && this.random.chance(this.lossRate)) return;
    const bytes = 'topic' in packet ? encode(packet.body) : null;
    if (bytes && bytes.length > MESSAGE_BYTES_MAX) {
      this.fault ??= new Error(
        `${from} sent a message of ${bytes.length} bytes on ${packet.topic}, which is too long`,
      );
      return;
    }
    const receiver = pc.process;
    this.#travel(from, pc, () => {
      if (receiver && !receiver.dead)
        return this.#act(receiver, () => this.#deliver(receiver, from, packet, bytes));
      if (pc.powered)
        this.#travel(to, sender.pc, () => this.#act(sender, () => pc.process ?? sender.election.lost(to)));
    });
  }

  #deliver(receiver: Process, from: string, packet: Packet, bytes: Uint8Array | null) {
    if (!('topic' in packet)) return receiver.election.receive(from, packet);
    const body = decode(bytes!);
    if (this.trace) this.note(`  ${from} > ${receiver.pc.id} ${packet.topic} ${readable(body)}`);
    receiver.handling = { from, body };
    receiver.election.receive(from, { topic: packet.topic, body });
    receiver.handling = null;
  }

  #runtime(process: Process): Runtime {
    const now = () => this.clock.now - process.sleptMs;
    const after = (ms: number, action: () => void) => {
      const due = now() + ms;
      let live = true;
      const fire = () => {
        // Time asleep does not count towards a timer.
        if (live && due - now() > 1e-6) stop = this.clock.at(this.clock.now + due - now(), ring);
        else if (live) action();
      };
      const ring = () => this.#act(process, fire);
      let stop = this.clock.at(this.clock.now + ms, ring);
      return () => {
        live = false;
        stop();
      };
    };
    const every = (ms: number, action: () => void) => {
      const again = () => {
        stop = after(ms, again);
        action();
      };
      let stop = after(ms, again);
      return () => stop();
    };
    const say = (fields: any, message: string) =>
      this.trace &&
      this.note(`${process.pc.id} logs: ${message} ${JSON.stringify(fields)} ${fields.error ?? ''}`);
    const fail = (fields: any, message: string) => {
      if (!process.dead)
        this.fault ??= new Error(`${process.pc.id} logged: ${message} ${JSON.stringify(fields)}`, {
          cause: fields.error,
        });
    };
    const warn = (fields: any, message: string) => ('issue' in fields ? fail : say)(fields, message);
    return {
      now,
      wallClock: () => Math.round(this.clock.now + process.pc.clockSkewMs),
      after,
      every,
      random: this.random,
      newId: this.newId,
      log: { debug: say, info: say, warn, error: fail },
    };
  }
}
