import type { NodeId } from '../cluster/types.ts';
import type { Chunk, OpenChunk, SealedChunk } from '../formats/types.ts';
import type { Stop } from '../runtime.ts';
import type {
  Dataset,
  Entry,
  Grantee,
  JobEntry,
  NewEntry,
  OutcomeEntry,
  SettingEntry,
} from './catalog/entries.ts';
import type { ShareChanges } from './catalog/shares.ts';

export interface Catalog {
  /**
   * Resolves, with the number of copies, once the entry is synced on three nodes or on all that are up. Rejects with
   * the code `disk-full`, or with `entry-too-large`, which trying again does not mend.
   */
  add(entry: NewEntry): Promise<number>;
  /** Resolves once this node has all that the master had, so that a read sees what another PC just wrote. */
  catchUp(signal: AbortSignal): Promise<void>;
  onEntry(listener: (entry: Entry) => void): Stop;
  /** Those with a name that are not deleted, each with its appends. */
  datasets(): Dataset[];
  /** As its entry has it, without later appends. Also finds a deleted dataset, which a job may still read. */
  dataset(id: string): Dataset | undefined;
  /** A dataset that is kept, with its appends. */
  current(id: string): Dataset | undefined;
  /** A union's members. Any other dataset is its own only member. */
  membersOf(id: string): string[];
  /** The longest union whose members begin this list, and how many it has. */
  unionStarting(members: string[], sources: string[]): { id: string; count: number } | undefined;
  /** A dataset's typed forms, the oldest first. They have no names, and go when it does. */
  typedForms(datasetId: string): Dataset[];
  /** False once a dataset's chunks may have gone: it was deleted, or it was stored for a job that has ended. */
  isKept(datasetId: string): boolean;
  /** The datasets that are kept, and have this chunk. */
  datasetsHolding(chunkId: string): Dataset[];
  /** With whom a stored dataset or a job is shared now. */
  grantees(id: string): readonly Grantee[];
  shareChanges(id: string): ShareChanges;
  /** The datasets, results and inputs of jobs that count against a person's quota. */
  storedBy(personId: string): Dataset[];
  /** Those that are not forgotten, the oldest first. */
  jobs(): JobEntry[];
  runningJobs(): JobEntry[];
  /** Also true for a job whose entry and outcome have left the catalog. */
  hasEnded(jobId: string): boolean;
  /** Its log and code are then gone. */
  isForgotten(jobId: string): boolean;
  /** Also finds a forgotten job whose result is kept. */
  job(id: string): JobEntry | undefined;
  /** If network partitions ended the job differently, the outcome that wins. */
  outcome(jobId: string): OutcomeEntry | undefined;
  /** `drain/NODE` set to true empties that PC and keeps tasks off it. */
  setting(key: string): unknown;
  settings(prefix: string): Map<string, unknown>;
  /** The entry that `set` would add, for a caller that adds it in its own way. */
  revise(key: string, value: SettingEntry['value']): SettingEntry;
  set(key: string, value: SettingEntry['value']): Promise<void>;
}

/** Writes chunks for one owner. Its calls may overlap, and keeping two or three going fills the wire. */
export interface ChunkWriter extends Disposable {
  /**
   * Takes the file over. Resolves with the holders once each has verified and synced its copy. Rejects with
   * the code `disk-full` when no PC has room.
   */
  add(chunk: SealedChunk, signal: AbortSignal): Promise<NodeId[]>;
  addBlob(bytes: Uint8Array, signal: AbortSignal): Promise<{ chunk: Chunk; holders: NodeId[] }>;
  /**
   * Adds the owner to copies that exist already, given as chunk id to holders. Resolves with the ids for which
   * no PC confirmed a copy. A success claims its result first, or a PC that has heard of another outcome
   * could drop it.
   */
  claim(homes: Record<string, NodeId[]>, signal: AbortSignal): Promise<string[]>;
  /**
   * Has the holders of an upload's chunks keep them for good, and resolves with those that did. Rejects with the code
   * `upload-lost` if a chunk has none. The owner's entry may be added only after this.
   */
  confirm(homes: Record<string, NodeId[]>, signal: AbortSignal): Promise<Record<string, NodeId[]>>;
}

export interface WriterOptions {
  /** This PC is one of the holders, unless it has no room or the chunk is stored already. */
  keepHere?: boolean;
  /** A large chunk is stored on this PC alone, if it has room. Repair copies it soon after its entry is added. */
  copiesLater?: boolean;
  /** This node has yet to add the owner's entry. If it disposes of the writer or dies first, the copies are removed. */
  pending?: boolean;
  /** For an upload. Until `confirm`, holders also remove its copies if they do not hear from this node for a day. */
  unconfirmed?: boolean;
}

export interface Storage {
  /**
   * `owner` is the id of a dataset, a job or an outcome. When a job ends, only its program and what its
   * outcome names are kept.
   */
  openWriter(owner: string, options?: WriterOptions): ChunkWriter;
  /** Rejects with the code `chunk-unavailable` when no good copy is online. */
  openChunk: OpenChunk;
  /** For reading these chunks in order. It fetches ahead, and verifies each file before lending it. */
  openInOrder(chunks: readonly Chunk[]): OpenChunk;
  readBlob(id: string, signal: AbortSignal): Promise<Uint8Array>;
  holdsHere(id: string): boolean;
  /** Drops a copy that failed its checksum, so that the next `openChunk` gets another. */
  reportCorrupt(id: string): Promise<void>;
  /** Each chunk's known holders, absent ones included. Works on any node. */
  locate(ids: string[], signal: AbortSignal): Promise<Map<string, NodeId[]>>;
  /** As `locate`, but from memory. Works on the master only. */
  holders(id: string): readonly NodeId[];
  onHoldersChange(listener: () => void): Stop;
  usage(): { chunks: number; bytes: number };
}
