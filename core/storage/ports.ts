import type { NodeId } from '../cluster/types.ts';
import type { SealedChunk } from '../formats/types.ts';
import type { StoredEntry } from './catalog/entry-bytes.ts';

/** The master's newest snapshot, on this PC's disk. `save` replaces it whole, and resolves once synced. */
export interface Checkpoints {
  load(): Promise<Uint8Array | undefined>;
  save(bytes: Uint8Array): Promise<void>;
}

export interface Limits {
  diskCapBytes: number;
  freeFloorBytes: number;
  /** How long the copies on one of a few absent PCs still count. */
  repairAfterMs: number;
  /** How long after a change the master looks for entries to forget. A minute by default. */
  forgetAfterMs?: number;
}

export interface Copy {
  id: string;
  fileBytes: number;
  owners: string[];
}

/** What storage keeps on one PC. A write is durable once it resolves, and rejects if the disk is full. */
export interface Disk {
  entries(): StoredEntry[];
  appendEntries(entries: StoredEntry[]): Promise<void>;
  removeEntries(ids: string[]): Promise<void>;

  /** Small values that this node keeps for itself. */
  note(key: string): unknown;
  setNote(key: string, value: unknown): Promise<void>;

  /** The chunk files that are in the store. One whose record was lost has no owners. */
  copies(): Copy[];
  /** Moves a scratch file into the store, over any earlier copy. */
  keep(path: string, id: string, owners: string[]): Promise<void>;
  setOwners(id: string, owners: string[]): Promise<void>;
  remove(id: string): Promise<void>;
  pathOf(id: string): string;

  /** Undefined if the file is gone. */
  sizeOf(path: string): number | undefined;
  /** Reads the whole file. Rejects if that says nothing about the file, as when handles run out. */
  isIntact(path: string, id: string): Promise<boolean>;
  /** Whether a copy was stored in the last few minutes, and nothing has touched its file since. */
  isFresh(id: string): boolean;
  /** Deletes a scratch file soon, if it is there. */
  discard(path: string): void;
  writeBlob(bytes: Uint8Array): Promise<SealedChunk>;
  /** Rejects with the code `chunk-corrupt`. */
  readBlob(path: string): Promise<Uint8Array>;
  freeBytes(): number;
}

/** A chunk file on its way to a holder. */
export interface CopySpec {
  id: string;
  fileBytes: number;
  owner: string;
}

export type Loan = { path: string } & Disposable;

/** The store, as other PCs' transfers see it. */
export interface ChunkHost {
  /** Sets room aside until disposed. Undefined if there is none. */
  reserve(fileBytes: number): Disposable | undefined;
  /** Takes over a scratch file whose hash has been verified. */
  keep(path: string, spec: CopySpec): Promise<void>;
  lend(id: string): Loan | undefined;
}

/** Moves chunk files between PCs. Every receiver verifies the hash. */
export interface ChunkWire {
  serve(host: ChunkHost): void;
  /**
   * Sends a file to the first PC, which passes it on as it arrives. Resolves with the PCs that synced it, and
   * rejects only when aborted or the file is gone. The file is opened before this returns, so the caller may then move it.
   */
  push(path: string, spec: CopySpec, chain: NodeId[], signal: AbortSignal): Promise<NodeId[]>;
  /** Resolves with a scratch file. Rejects with the code `chunk-corrupt` if the hash is wrong. */
  fetch(from: NodeId, id: string, signal: AbortSignal): Promise<string>;
}
