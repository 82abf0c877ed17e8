import { createHash } from 'node:crypto';
import { UserError } from '../../core/errors.ts';
import type { SealedChunk } from '../../core/formats/types.ts';
import type { Entry } from '../../core/storage/catalog/entries.ts';
import { encodeEntry } from '../../core/storage/catalog/entry-bytes.ts';
import type { Checkpoints, ChunkHost, ChunkWire, Disk, CopySpec } from '../../core/storage/ports.ts';

export interface MemoryFile {
  id: string;
  /** The size that the file claims, which may be far more than its content. */
  bytes: number;
  content: Uint8Array;
  corrupt: boolean;
}

const never = new Promise<never>(() => {});
const corruptError = () => new UserError('chunk-corrupt', 'A chunk failed its checksum.');
const diskFullError = () => Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
const pathOf = (id: string) => `chunks/${id}`;

/** One PC's disk. It outlives the node: `mount` gives each start of the node its ports. */
export class MemoryDisk {
  /** At 0, even the catalog cannot be written. */
  capacityBytes = 2 ** 42;
  /** What has been synced. A node writes bytes, and a test may also plant an entry. */
  readonly entries = new Map<string, Uint8Array | Entry>();
  readonly chunks = new Map<string, MemoryFile>();
  readonly owners = new Map<string, string[]>();
  readonly notes = new Map<string, unknown>();
  checkpoint: Uint8Array | undefined;
  /** Lost in a crash. */
  readonly scratch = new Map<string, MemoryFile>();

  readonly #sync: () => Promise<void>;
  #unsynced: (() => void)[] = [];
  readonly #awaitingCrash = new Set<(error: Error) => void>();
  #generation = 0;
  #scratchCount = 0;

  /** `sync` is the time that one write takes to reach the platter. */
  constructor(sync: () => Promise<void> = () => Promise.resolve()) {
    this.#sync = sync;
  }

  /** Changes at each crash. */
  get generation() {
    return this.#generation;
  }

  /** A power cut. The first `survivingFraction` of the unsynced writes get through, and none resolves. */
  crash(survivingFraction = 0) {
    const surviving = this.#unsynced.slice(0, Math.round(this.#unsynced.length * survivingFraction));
    for (const write of surviving) write();
    this.#unsynced = [];
    this.scratch.clear();
    this.#generation++;
    for (const reject of this.#awaitingCrash) reject(new Error('the PC crashed'));
    this.#awaitingCrash.clear();
  }

  /** For another PC that waits on this one, whose own writes never resolve after a crash. */
  unlessCrashed(work: Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#awaitingCrash.add(reject);
      void work.then(resolve, reject).finally(() => this.#awaitingCrash.delete(reject));
    });
  }

  /** The disk is lost or re-imaged. */
  wipe() {
    this.crash();
    for (const table of [this.entries, this.chunks, this.owners, this.notes]) table.clear();
    this.checkpoint = undefined;
  }

  corrupt(id: string) {
    const file = this.chunks.get(id);
    if (file) this.chunks.set(id, { ...file, corrupt: true });
  }

  /** Writes a scratch chunk, ready for a writer. */
  seal(content: Uint8Array, bytes = content.length, records = 1): SealedChunk {
    const id = createHash('sha256').update(content).digest('hex');
    return { id, bytes, records, path: this.stage({ id, bytes, content, corrupt: false }) };
  }

  stage(file: MemoryFile): string {
    const path = `scratch/${this.#scratchCount++}`;
    this.scratch.set(path, file);
    return path;
  }

  file(path: string): MemoryFile | undefined {
    return path.startsWith('chunks/') ? this.chunks.get(path.slice(7)) : this.scratch.get(path);
  }

  /** Reads a path that `openChunk` lent. */
  read(path: string): Uint8Array {
    const file = this.file(path);
    if (!file || file.corrupt) throw corruptError();
    return file.content;
  }

  freeBytes(): number {
    let free = this.capacityBytes;
    for (const file of this.chunks.values()) free -= file.bytes;
    for (const file of this.scratch.values()) free -= file.bytes;
    return Math.max(0, free);
  }

  mount(): Disk & { checkpoints: Checkpoints } {
    const generation = this.#generation;
    const write = (change: () => void, needsRoom = true) => this.#write(generation, change, needsRoom);
    return {
      entries: () =>
        Array.from(this.entries, ([id, entry]) =>
          entry instanceof Uint8Array ? { id, bytes: entry } : encodeEntry(entry),
        ),
      removeEntries: (ids) => write(() => ids.forEach((id) => this.entries.delete(id))),
      appendEntries: (entries) =>
        write(() => entries.forEach(({ id, bytes }) => this.entries.set(id, bytes))),
      note: (key) => structuredClone(this.notes.get(key)),
      setNote: (key, value) => {
        const snapshot = structuredClone(value);
        return write(() => this.notes.set(key, snapshot));
      },
      copies: () =>
        [...this.chunks].map(([id, { bytes }]) => ({
          id,
          fileBytes: bytes,
          owners: this.owners.get(id) ?? [],
        })),
      keep: async (path, id, owners) => {
        const file = this.scratch.get(path);
        if (!file) throw new Error(`${path} does not exist`);
        await write(() => {
          this.owners.set(id, owners);
          this.chunks.set(id, file);
          this.scratch.delete(path);
        });
      },
      setOwners: (id, owners) => write(() => this.owners.set(id, owners)),
      remove: (id) => write(() => [this.chunks, this.owners].forEach((table) => table.delete(id)), false),
      pathOf,
      sizeOf: (path) => this.file(path)?.bytes,
      isIntact: async (path) => this.file(path)?.corrupt === false,
      isFresh: () => false,
      discard: (path) => void this.scratch.delete(path),
      writeBlob: async (bytes) => this.seal(bytes),
      readBlob: async (path) => this.read(path),
      freeBytes: () => this.freeBytes(),
      checkpoints: {
        load: async () => this.checkpoint,
        save: (bytes) => write(() => (this.checkpoint = bytes)),
      },
    };
  }

  /** Writes reach the disk in order, so a sync also covers every write before it. */
  async #write(generation: number, change: () => void, needsRoom: boolean) {
    if (generation !== this.#generation) return never;
    if (needsRoom && this.capacityBytes === 0) throw diskFullError();
    this.#unsynced.push(change);
    await this.#sync();
    if (generation !== this.#generation) return never;
    for (const write of this.#unsynced.splice(0, this.#unsynced.indexOf(change) + 1)) write();
  }
}

interface Endpoint {
  disk: MemoryDisk;
  generation: number;
  host: ChunkHost;
}

/** Takes as long as the bytes would, and rejects if the link is cut or either PC stops. */
export type Carry = (from: string, to: string, bytes: number, signal: AbortSignal) => Promise<void>;

/** Chunk transfer between memory disks. */
export class MemoryWires {
  /** Bytes of chunks that each PC has sent. */
  readonly sent = new Map<string, number>();
  readonly #endpoints = new Map<string, Endpoint>();
  readonly #carry: Carry;

  constructor(carry: Carry = () => Promise.resolve()) {
    this.#carry = carry;
  }

  /** Call it at each start of a node. */
  connect(self: string, disk: MemoryDisk): ChunkWire {
    const { generation } = disk;
    const whileUp = <Value>(work: Promise<Value>) =>
      work.finally(() => (disk.generation === generation ? undefined : never));
    return {
      serve: (host) => void this.#endpoints.set(self, { disk, generation, host }),
      push: (path, spec, chain, signal) => whileUp(this.#push(self, disk.file(path), spec, chain, signal)),
      fetch: async (from, id, signal) => disk.stage(await whileUp(this.#fetch(self, from, id, signal))),
    };
  }

  #endpoint(node: string): Endpoint {
    const endpoint = this.#endpoints.get(node);
    if (endpoint?.generation !== endpoint?.disk.generation || !endpoint) throw new Error(`${node} is down`);
    return endpoint;
  }

  async #send(from: string, to: string, bytes: number, signal: AbortSignal) {
    await this.#carry(from, to, bytes, signal);
    signal.throwIfAborted();
    this.sent.set(from, (this.sent.get(from) ?? 0) + bytes);
  }

  async #push(
    from: string,
    file: MemoryFile | undefined,
    spec: CopySpec,
    [to, ...rest]: string[],
    signal: AbortSignal,
  ): Promise<string[]> {
    if (!file || to === undefined) return [];
    try {
      await this.#send(from, to, file.bytes, signal);
      const { disk, host } = this.#endpoint(to);
      using room = host.reserve(spec.fileBytes);
      if (!room || file.corrupt) return [];
      const [further] = await Promise.all([
        this.#push(to, file, spec, rest, signal),
        disk.unlessCrashed(host.keep(disk.stage(file), spec)),
      ]);
      await this.#send(to, from, 0, signal);
      return [to, ...further];
    } catch {
      signal.throwIfAborted();
      return [];
    }
  }

  async #fetch(self: string, from: string, id: string, signal: AbortSignal): Promise<MemoryFile> {
    await this.#send(self, from, 0, signal);
    const { disk, host } = this.#endpoint(from);
    using loan = host.lend(id);
    const file = loan && disk.file(loan.path);
    if (!file) throw new Error(`${from} does not hold ${id}`);
    await this.#send(from, self, file.bytes, signal);
    if (file.corrupt) throw corruptError();
    return file;
  }
}
