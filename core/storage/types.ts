import type { NodeId } from '../cluster/types.ts';
import type { Chunk, OpenChunk, SealedChunk } from '../formats/types.ts';
import type { Stop } from '../runtime.ts';
import type { Dataset, Entry, JobEntry, OutcomeEntry } from './entries.ts';

export interface Catalog {
  /** Resolves, with the number of copies, once the entry is synced on three nodes or on all that are up. */
  add(entry: Entry): Promise<number>;
  /** Resolves once this node has all that the master had, so that a read sees what another PC just wrote. */
  catchUp(signal: AbortSignal): Promise<void>;
  onEntry(listener: (entry: Entry) => void): Stop;
  /** Those with a name that are not deleted. */
  datasets(): Dataset[];
  /** Also finds a deleted dataset, which a job that has not ended may still read. */
  dataset(id: string): Dataset | undefined;
  jobs(): JobEntry[];
  job(id: string): JobEntry | undefined;
  /** The one that stands, if partitions disagreed. */
  outcome(jobId: string): OutcomeEntry | undefined;
  /** `drain/NODE` set to true empties that PC and keeps tasks off it. */
  setting(key: string): unknown;
  settings(prefix: string): Map<string, unknown>;
  set(key: string, value: Extract<Entry, { kind: 'setting' }>['value']): Promise<void>;
}

/** Writes chunks for one owner. Disposing of it before the owner's entry exists lets the copies go. */
export interface Deposit extends Disposable {
  /** Takes the file over. Resolves with the holders once each has verified and synced its copy. */
  add(chunk: SealedChunk, signal: AbortSignal): Promise<NodeId[]>;
  addBlob(bytes: Uint8Array, signal: AbortSignal): Promise<{ chunk: Chunk; holders: NodeId[] }>;
}

export interface Storage {
  /**
   * `owner` is the id of a dataset to come, or of a job. When a job ends, only its program and what its
   * outcome names are kept. With `keepHere`, this PC is one of the holders.
   */
  deposit(owner: string, options?: { keepHere?: boolean }): Deposit;
  /** Rejects with the code `chunk-unavailable` when no good copy is online. */
  openChunk: OpenChunk;
  readBlob(id: string, signal: AbortSignal): Promise<Uint8Array>;
  holdsHere(id: string): boolean;
  /** Drops a copy that failed its checksum, so that the next `openChunk` gets another. */
  reportCorrupt(id: string): Promise<void>;
  /** Each chunk's known holders, absent ones included. Works on any node. */
  locate(ids: string[], signal: AbortSignal): Promise<Map<string, NodeId[]>>;
  /** The same from memory, on the master only. */
  holders(id: string): readonly NodeId[];
  onHoldersChange(listener: () => void): Stop;
  usage(): { chunks: number; bytes: number };
}
