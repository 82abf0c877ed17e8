import type { NodeId } from '../../cluster/types.ts';
import type { Chunk } from '../../formats/types.ts';
import {
  datasetsReadBy,
  type Dataset,
  type Entry,
  type Grantee,
  type JobEntry,
  type OutcomeEntry,
  type SettingEntry,
} from './entries.ts';
import { drainKey, isNameKey, nameKey, targetOfShareKey } from './setting-keys.ts';
import { granteesOf, shareChangeSchema, type ShareChange, type ShareChanges } from './shares.ts';
import { entryIdOf, UNKNOWN_OWNER } from '../chunks/owners.ts';

const OUTCOME_RANKS = { succeeded: 0, cancelled: 1, failed: 2 };
/** Only a command's outcome has a result without success, and its finished runs must not be lost. */
const rankOf = ({ state, result }: OutcomeEntry): number => OUTCOME_RANKS[state] + (result ? 0 : 3);

/** A result has this name until it is given one, and can still be found by it afterwards. */
export const defaultResultName = (jobId: string): string => `job-${jobId}`;

export const bytesIn = (datasets: Dataset[]): number =>
  datasets.flatMap(({ contents }) => contents.chunks).reduce((total, { bytes }) => total + bytes, 0);

interface ChunkReferences {
  chunk: Chunk;
  /** The datasets and results that it is part of. */
  partOf: string[];
  /** A job or an outcome whose program, report or skip list it is. Those are never deleted. */
  blobOf?: string;
  /** The first holders that those jobs and outcomes list. */
  blobHomes: readonly NodeId[];
}

const byId = (a: { id: string }, b: { id: string }): number => (a.id < b.id ? -1 : 1);
const byAge = (a: Entry, b: Entry): number => a.at - b.at || byId(a, b);

function append<Value>(lists: Map<string, Value[]>, key: string, values: Value[]): void {
  if (!lists.has(key)) lists.set(key, []);
  for (const value of values) lists.get(key)!.push(value);
}

/** What a set of entries means. It does no I/O, and the order of `add` makes no difference. */
export class CatalogIndex {
  /** The entries that this version can read. */
  readonly entries = new Map<string, Entry>();
  readonly #outcomes = new Map<string, OutcomeEntry>();
  readonly #running = new Set<string>();
  /** The jobs that read each dataset, whether or not their entries have arrived. `activeReaders` prunes ended ones. */
  readonly #readers = new Map<string, string[]>();
  /** The datasets that a job has read, other than to type them. */
  readonly #read = new Set<string>();
  /** For each dataset, the results with runs still to make, whose retry would read it. */
  readonly #heldBy = new Map<string, string[]>();
  /** For each dataset, its typed forms: datasets, or the jobs that make them. */
  readonly #typedForms = new Map<string, string[]>();
  /** For each person, their datasets and their jobs. */
  readonly #owned = new Map<string, string[]>();
  readonly #deleted = new Set<string>();
  readonly #abandoned = new Set<string>();
  readonly #settings = new Map<string, SettingEntry>();
  readonly #shareChanges = new Map<string, Map<string, ShareChange>>();
  readonly #grantees = new Map<string, Grantee[]>();
  readonly #chunks = new Map<string, ChunkReferences>();
  readonly #results = new Map<string, Dataset>();
  /** Owners that may need copies in ways that this version cannot see. */
  readonly #uncertain = new Set<string>();
  /** For the id of a chunk or an entry, the entries that mention it in a part that is not understood. */
  readonly #mentions = new Map<string, string[]>();
  #jobs: JobEntry[] | undefined;
  #datasets: Dataset[] | undefined;

  add(entry: Entry): void {
    this.entries.set(entry.id, entry);
    this.#datasets = undefined;
    if ('owner' in entry) append(this.#owned, entry.owner.id, [entry.id]);
    switch (entry.kind) {
      case 'dataset':
        if (entry.contents.typedFrom) append(this.#typedForms, entry.contents.typedFrom.dataset, [entry.id]);
        return this.#referToParts(entry.contents.chunks, entry.id);
      case 'job':
        return this.#addJob(entry);
      case 'outcome':
        return this.#addOutcome(entry);
      case 'deletion':
        this.#deleted.add(entry.target);
        return append(this.#readers, entry.target, entry.readers ?? []);
      case 'abandonment':
        this.#abandoned.add(entry.target);
        return;
      case 'setting': {
        this.#addShareChange(entry);
        const rival = this.#settings.get(entry.key);
        if (!rival || (rival.revision - entry.revision || byId(entry, rival)) < 0) {
          this.#settings.set(entry.key, entry);
          if (isNameKey(entry.key)) this.#jobs = undefined;
        }
      }
    }
  }

  /** For an entry that this version cannot read, or after `add` for one that has fields which it does not know. */
  addUnknown(id: string, mentions: string[]): void {
    const entry = this.entries.get(id);
    this.#uncertain.add(id);
    // Ending a job must not free output that the outcome may still want.
    if (entry?.kind === 'outcome') this.#uncertain.add(entry.job);
    for (const mentioned of mentions) append(this.#mentions, mentioned, [id]);
  }

  datasets(): Dataset[] {
    this.#datasets ??= [...this.entries.values()]
      .filter((entry) => entry.kind === 'dataset' || (entry.kind === 'outcome' && this.#isWinner(entry)))
      .flatMap(({ id }) => (this.#deleted.has(id) ? [] : (this.dataset(id) ?? [])))
      .filter(({ name }) => name !== null)
      .sort(byAge);
    return [...this.#datasets];
  }

  dataset(id: string): Dataset | undefined {
    const entry = this.entries.get(id);
    if (entry?.kind === 'dataset') return this.#renamed(entry);
    const result = entry?.kind === 'outcome' ? this.#resultOf(entry) : undefined;
    return result && this.#renamed(result);
  }

  isKept(id: string): boolean {
    const entry = this.entries.get(id);
    if (this.#deleted.has(id)) return false;
    const original = this.dataset(id)?.contents.typedFrom?.dataset;
    if (original !== undefined && this.entries.has(original) && !this.isKept(original)) return false;
    if (original !== undefined && entry?.kind === 'dataset') return true;
    // A job that succeeded in two partitions acknowledged both results, so the loser stays until the winner is deleted.
    if (entry?.kind === 'outcome') return !!entry.result && !this.#deleted.has(this.outcome(entry.job)!.id);
    if (entry?.kind !== 'dataset') return false;
    if (entry.name !== null || this.#heldBy.get(id)?.some((result) => this.isKept(result))) return true;
    if (!this.wasRead(id)) return !this.#abandoned.has(id);
    return [id, ...this.#typedFormIds(id)].some((read) => this.activeReaders(read).length > 0);
  }

  /** What counts against a person's quota. Typed forms, recuts and previews do not: the room made them for itself. */
  storedBy(personId: string): Dataset[] {
    return (this.#owned.get(personId) ?? [])
      .flatMap((id) => this.dataset(this.outcome(id)?.id ?? id) ?? [])
      .filter(({ id, cutFrom, contents }) => !cutFrom && !contents.typedFrom && this.isKept(id));
  }

  isAbandoned(owner: string): boolean {
    return this.#abandoned.has(owner);
  }

  /** Typing a dataset only prepares for the job that reads it, which does so through the typed form. */
  wasRead(datasetId: string): boolean {
    if (this.#deleted.has(datasetId)) return true;
    return [datasetId, ...this.#typedFormIds(datasetId)].some((id) => this.#read.has(id));
  }

  /** Those that are kept, the oldest first. */
  typedForms(datasetId: string): Dataset[] {
    return this.#typedFormIds(datasetId)
      .flatMap((id) => (this.isKept(id) ? [this.dataset(id)!] : []))
      .sort(byAge);
  }

  #typedFormIds(datasetId: string): string[] {
    return (this.#typedForms.get(datasetId) ?? []).map((id) => this.outcome(id)?.id ?? id);
  }

  activeReaders(datasetId: string): string[] {
    const active = this.#readers.get(datasetId)?.filter((job) => !this.#outcomes.has(job));
    if (active) this.#readers.set(datasetId, [...active]);
    return active ?? [];
  }

  jobs(): JobEntry[] {
    this.#jobs ??= [...this.entries.values()]
      .filter((entry) => entry.kind === 'job')
      .map((job) => this.#renamed(job))
      .sort(byAge);
    return [...this.#jobs];
  }

  job(id: string): JobEntry | undefined {
    const entry = this.entries.get(id);
    return entry?.kind === 'job' ? this.#renamed(entry) : undefined;
  }

  outcome(jobId: string): OutcomeEntry | undefined {
    return this.#outcomes.get(jobId);
  }

  get hasRunningJobs(): boolean {
    return this.#running.size > 0;
  }

  setting(key: string): SettingEntry | undefined {
    return this.#settings.get(key);
  }

  settings(prefix: string): Map<string, unknown> {
    const matching = [...this.#settings.values()].filter(({ key }) => key.startsWith(prefix));
    return new Map(matching.map(({ key, value }) => [key, value]));
  }

  shareChanges(id: string): ShareChanges {
    return this.#shareChanges.get(id) ?? new Map();
  }

  grantees(id: string): readonly Grantee[] {
    const entry = this.entries.get(id);
    if (entry?.kind !== 'dataset' && entry?.kind !== 'job') return [];
    if (!this.#grantees.has(id)) this.#grantees.set(id, granteesOf(entry.sharedWith, this.shareChanges(id)));
    return this.#grantees.get(id)!;
  }

  datasetsHolding(chunkId: string): Dataset[] {
    const ids = this.#chunks.get(chunkId)?.partOf ?? [];
    return ids.flatMap((id) => (this.isKept(id) && this.dataset(id)) || []);
  }

  isDraining(node: NodeId): boolean {
    return this.#settings.get(drainKey(node))?.value === true;
  }

  /** Undefined unless some entry refers to the chunk. */
  chunk(id: string): Chunk | undefined {
    return this.#chunks.get(id)?.chunk;
  }

  /** The chunk's first holders, from the entries that still need it. Other entries' copies may be gone. */
  homes(chunkId: string): readonly NodeId[] {
    const { partOf = [], blobHomes = [] } = this.#chunks.get(chunkId) ?? {};
    const homes = new Set(blobHomes);
    for (const id of partOf) {
      const entry = this.entries.get(id) as Dataset | OutcomeEntry;
      if (this.#isNeeded(id)) for (const node of entry.homes[chunkId] ?? []) homes.add(node);
    }
    return [...homes];
  }

  /** The chunks that some entry still needs. */
  *neededChunks(): Generator<Chunk> {
    for (const { chunk, blobOf, partOf } of this.#chunks.values()) {
      if (blobOf !== undefined || partOf.some((id) => this.#isNeeded(id))) yield chunk;
    }
  }

  /**
   * The owners that still need a copy which was stored for `owners`. With none, the copy may be removed.
   * An owner whose entry is missing counts as live, since that entry may be on a PC that is off.
   */
  liveOwners(chunkId: string, owners: readonly string[]): string[] {
    const references = this.#chunks.get(chunkId);
    if (references?.blobOf !== undefined) return [references.blobOf];
    const partOf = references?.partOf ?? [];
    const keeps = (owner: string): boolean =>
      owner === UNKNOWN_OWNER ? !references : this.#mayNeed(entryIdOf(owner), partOf);
    const mentioning = [chunkId, ...partOf, ...owners.map(entryIdOf)].flatMap((id) => this.#mentioning(id));
    return [
      ...new Set([...owners.filter(keeps), ...partOf.filter((id) => this.#isNeeded(id)), ...mentioning]),
    ];
  }

  /** Whether an entry with this id may yet come. */
  isAwaited(id: string): boolean {
    return !this.entries.has(id) && !this.#uncertain.has(id) && !this.#abandoned.has(id);
  }

  #mayNeed(owner: string, partOf: string[]): boolean {
    if (this.isAwaited(owner) || this.#running.has(owner)) return true;
    if (!this.#uncertain.has(owner)) return false;
    // An owner with unknown fields keeps all its copies, except the chunks of its own dataset or result.
    const result = this.entries.has(owner) ? this.outcome(owner)?.id : undefined;
    return !partOf.some((id) => id === owner || id === result);
  }

  /** The entries whose unknown parts mention this id. A job that mentions an entry counts only until it ends. */
  #mentioning(id: string): string[] {
    const entries = this.#mentions.get(id) ?? [];
    return this.entries.has(id) ? entries.filter((entry) => !this.#outcomes.has(entry)) : entries;
  }

  #isNeeded(datasetId: string): boolean {
    return this.isKept(datasetId) || this.activeReaders(datasetId).length > 0;
  }

  #renamed<Named extends Dataset | JobEntry>(named: Named): Named {
    const name = this.#settings.get(nameKey(named.id))?.value;
    return typeof name === 'string' && named.name !== null ? { ...named, name } : named;
  }

  #isWinner(outcome: OutcomeEntry): boolean {
    return this.#outcomes.get(outcome.job) === outcome;
  }

  #addShareChange({ key, value }: SettingEntry): void {
    const target = targetOfShareKey(key);
    const change = target && shareChangeSchema.safeParse(value).data;
    if (!change) return;
    this.#shareChanges.set(target, (this.#shareChanges.get(target) ?? new Map()).set(key, change));
    this.#grantees.delete(target);
  }

  #addJob(job: JobEntry): void {
    this.#jobs = undefined;
    if (!this.#outcomes.has(job.id)) this.#running.add(job.id);
    const original = job.resultColumns?.typedFrom?.dataset;
    if (original !== undefined) append(this.#typedForms, original, [job.id]);
    for (const dataset of datasetsReadBy(job)) {
      append(this.#readers, dataset, [job.id]);
      if (dataset !== original) this.#read.add(dataset);
    }
    this.#referToBlob(job.program, job);
  }

  #addOutcome(outcome: OutcomeEntry): void {
    const rival = this.#outcomes.get(outcome.job);
    if (!rival || (rankOf(outcome) - rankOf(rival) || byId(outcome, rival)) < 0) {
      this.#outcomes.set(outcome.job, outcome);
    }
    this.#running.delete(outcome.job);
    const { holds = [], replaces } = outcome.result?.runs ?? {};
    for (const dataset of holds) append(this.#heldBy, dataset, [outcome.id]);
    if (replaces) this.#deleted.add(replaces);
    for (const blob of [outcome.report, ...(outcome.skipLists ?? [])]) {
      if (blob) this.#referToBlob(blob, outcome);
    }
    this.#referToParts(outcome.result?.chunks ?? [], outcome.id);
  }

  #referencesTo(chunk: Chunk): ChunkReferences {
    const references = this.#chunks.get(chunk.id) ?? { chunk, partOf: [], blobHomes: [] };
    this.#chunks.set(chunk.id, references);
    return references;
  }

  #referToParts(chunks: Chunk[], datasetId: string): void {
    for (const chunk of chunks) {
      const { partOf } = this.#referencesTo(chunk);
      if (partOf.at(-1) !== datasetId) partOf.push(datasetId);
    }
  }

  #referToBlob(chunk: Chunk, { id, homes }: JobEntry | OutcomeEntry): void {
    const references = this.#referencesTo(chunk);
    references.blobOf = id;
    references.blobHomes = [...new Set([...references.blobHomes, ...(homes[chunk.id] ?? [])])];
  }

  #resultOf({ id, at, job: jobId, result, homes }: OutcomeEntry): Dataset | undefined {
    const job = this.job(jobId);
    if (job && result && !this.#results.has(id)) {
      const name = result.typedFrom ? null : (job.resultName ?? defaultResultName(jobId));
      const { owner } = job;
      this.#results.set(id, { kind: 'dataset', id, at, name, owner, contents: result, homes, job: jobId });
    }
    return this.#results.get(id);
  }
}
