import type { NodeId } from '../../cluster/types.ts';
import { concatenate } from '../../formats/concatenate.ts';
import type { Chunk } from '../../formats/types.ts';
import { remember } from '../../remember.ts';
import {
  datasetsReadBy,
  type Dataset,
  type Entry,
  type Grantee,
  type JobEntry,
  type OutcomeEntry,
  type SettingEntry,
  type UnionEntry,
} from './entries.ts';
import { Marks } from './marks.ts';
import { Unions } from './unions.ts';
import { drainKey, isNameKey, nameKey, targetOfShareKey } from './setting-keys.ts';
import { granteesOf, shareChangeSchema, type ShareChange, type ShareChanges } from './shares.ts';
import { entryIdOf, UNKNOWN_OWNER } from '../chunks/owners.ts';

/** A union's list of chunks is made when it is asked for, and only the latest few are kept. */
const UNIONS_REMEMBERED_MAX = 32;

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
  /** The jobs and outcomes whose program, report or skip list it is. */
  blobOf: (JobEntry | OutcomeEntry)[];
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
  /** For each entry that is not wholly understood, what it mentions. */
  readonly #unknown = new Map<string, string[]>();
  readonly #marks = new Marks();
  /** For each dataset, its appends, deleted ones too. */
  readonly #appends = new Map<string, Dataset[]>();
  /** For each dataset with appends, what its members held when that was last asked. */
  readonly #grown = new Map<string, Pick<Dataset, 'members' | 'contents' | 'homes'>>();
  readonly #unionDatasets = new Map<string, Dataset>();
  #unions = new Unions();
  /** The running jobs that read each dataset as a member of a union. */
  #unionReaders: Map<string, string[]> | undefined;
  #jobs: JobEntry[] | undefined;
  #datasets: Dataset[] | undefined;

  add(entry: Entry): void {
    this.entries.set(entry.id, entry);
    this.#datasets = this.#unionReaders = undefined;
    if ('owner' in entry) append(this.#owned, entry.owner.id, [entry.id]);
    switch (entry.kind) {
      case 'dataset':
        if (entry.contents.typedFrom) append(this.#typedForms, entry.contents.typedFrom.dataset, [entry.id]);
        if (entry.appendsTo) append(this.#appends, entry.appendsTo.dataset, [entry]);
        this.#delete(entry.replaces ?? [], entry.readers);
        return this.#referToParts(entry.contents.chunks, entry.id);
      case 'union':
        return this.#unions.add(entry);
      case 'forgetting':
        this.#marks.add(entry.marks);
        this.#jobs = undefined;
        this.#grantees.clear();
        for (const job of this.#running) if (this.isGone(job)) this.#running.delete(job);
        return;
      case 'job':
        return this.#addJob(entry);
      case 'outcome':
        return this.#addOutcome(entry);
      case 'deletion':
        this.#jobs = undefined;
        return this.#delete([entry.target, ...(entry.appends ?? [])], entry.readers);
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
    this.#unknown.set(id, mentions);
    this.#uncertain.add(id);
    // Ending a job must not free output that the outcome may still want.
    if (entry?.kind === 'outcome') this.#uncertain.add(entry.job);
    for (const mentioned of mentions) append(this.#mentions, mentioned, [id]);
  }

  /** For entries that are gone. The marks say all that they did, so the rest is simply indexed again. */
  remove(ids: ReadonlySet<string>): void {
    const entries = [...this.entries.values()].filter(({ id }) => !ids.has(id));
    const unknown = [...this.#unknown].filter(([id]) => !ids.has(id));
    const tables = [
      this.entries,
      this.#outcomes,
      this.#running,
      this.#readers,
      this.#read,
      this.#heldBy,
      this.#typedForms,
      this.#owned,
      this.#deleted,
      this.#abandoned,
      this.#settings,
      this.#shareChanges,
      this.#grantees,
      this.#chunks,
      this.#results,
      this.#uncertain,
      this.#mentions,
      this.#unknown,
      this.#appends,
      this.#grown,
      this.#unionDatasets,
    ];
    for (const table of tables) table.clear();
    this.#unions = new Unions();
    this.#jobs = this.#datasets = this.#unionReaders = undefined;
    for (const entry of entries) this.add(entry);
    for (const [id, mentions] of unknown) this.addUnknown(id, mentions);
  }

  /** The entries that are not wholly understood, and what they mention. This version never forgets them. */
  uncertainIds(): string[] {
    return [...this.#uncertain, ...this.#mentions.keys()];
  }

  /** Whether the entry has left the catalog, or stays only because another names it. */
  isGone(id: string): boolean {
    return this.#marks.has('gone', id);
  }

  isForgotten(jobId: string): boolean {
    return this.#isDeleted(jobId);
  }

  hasEnded(jobId: string): boolean {
    return this.#outcomes.has(jobId) || this.isGone(jobId);
  }

  datasets(): Dataset[] {
    const isListed = (entry: Entry): boolean =>
      entry.kind === 'dataset'
        ? !entry.appendsTo && !this.#appends.has(entry.id)
        : entry.kind === 'outcome' && this.#isWinner(entry);
    this.#datasets ??= [...this.entries.values()]
      .flatMap((entry) => (isListed(entry) && this.isKept(entry.id) && this.dataset(entry.id)) || [])
      .concat([...this.#appends.keys()].flatMap((id) => this.#withAppends(id) ?? []))
      .filter(({ name }) => name !== null)
      .sort(byAge);
    return [...this.#datasets];
  }

  dataset(id: string): Dataset | undefined {
    const entry = this.entries.get(id);
    if (entry?.kind === 'dataset') return this.#renamed(entry);
    if (entry?.kind === 'union') return this.#unionOf(entry);
    const result = entry?.kind === 'outcome' ? this.#resultOf(entry) : undefined;
    return result && this.#renamed(result);
  }

  current(id: string): Dataset | undefined {
    const dataset = this.isKept(id) ? this.dataset(id) : undefined;
    const first = dataset?.appendsTo?.dataset ?? id;
    return dataset && this.#appends.has(first) ? this.#withAppends(first) : dataset;
  }

  membersOf(id: string): string[] {
    return this.#unions.membersOf(id) ?? [id];
  }

  /** A union that is kept and has these first members. One that has them all must also have these sources. */
  unionStarting(members: string[], sources: string[]): { id: string; count: number } | undefined {
    return this.#unions.longestStart(
      members,
      (union, count) =>
        !this.#isDeleted(union.id) && (count < members.length || union.sources.join() === sources.join()),
    );
  }

  /** What a typed form was made from. */
  originalOf(id: string): string | undefined {
    const entry = this.entries.get(id);
    const contents =
      entry?.kind === 'dataset' ? entry.contents : entry?.kind === 'outcome' ? entry.result : undefined;
    return contents?.typedFrom?.dataset;
  }

  /** Unlike `!isKept`, false for one whose entry may yet come. */
  isDead(id: string): boolean {
    return this.entries.has(id) ? !this.isKept(id) : this.isGone(id);
  }

  isKept(id: string): boolean {
    const entry = this.entries.get(id);
    const isHeld = (): boolean => !!this.#heldBy.get(id)?.some((result) => this.isKept(result));
    // A result that only one PC had may hold an input that the others have forgotten.
    if (this.isGone(id)) return entry?.kind === 'dataset' && entry.name === null && isHeld();
    if (this.#isDeleted(id)) return false;
    if (entry?.kind === 'union') return !!this.#unions.membersOf(id)?.every((member) => this.isKept(member));
    const original = this.originalOf(id);
    if (original !== undefined && this.isDead(original)) return false;
    if (original !== undefined && entry?.kind === 'dataset') return true;
    // A job that succeeded in two partitions acknowledged both results, so the loser stays until the winner is deleted.
    if (entry?.kind === 'outcome') {
      const winner = this.outcome(entry.job)!;
      return !!entry.result && !this.#isDeleted(winner.id) && !this.#marks.has('result-deleted', entry.job);
    }
    if (entry?.kind !== 'dataset') return false;
    if (entry.name !== null || isHeld()) return true;
    if (!this.wasRead(id)) return !this.isAbandoned(id);
    return [id, ...this.#typedFormIds(id)].some((read) => this.activeReaders(read).length > 0);
  }

  /** What counts against a person's quota. Typed forms, recuts and previews do not: the room made them for itself. */
  storedBy(personId: string): Dataset[] {
    return (this.#owned.get(personId) ?? [])
      .map((id) => this.outcome(id)?.id ?? id)
      .flatMap((id) => (this.isKept(id) && this.dataset(id)) || [])
      .filter(({ cutFrom, contents }) => !cutFrom && !contents.typedFrom);
  }

  isAbandoned(owner: string): boolean {
    return this.#abandoned.has(owner) || this.#marks.has('abandoned', owner) || this.isGone(owner);
  }

  /** Typing a dataset only prepares for the job that reads it, which does so through the typed form. */
  wasRead(datasetId: string): boolean {
    if (this.#isDeleted(datasetId) || this.#marks.has('read', datasetId)) return true;
    return [datasetId, ...this.#typedFormIds(datasetId)].some((id) => this.#read.has(id));
  }

  /** Those that are kept, the oldest first. */
  typedForms(datasetId: string): Dataset[] {
    return this.#typedFormIds(datasetId)
      .flatMap((id) => (this.isKept(id) && this.dataset(id)) || [])
      .sort(byAge);
  }

  #typedFormIds(datasetId: string): string[] {
    return (this.#typedForms.get(datasetId) ?? []).map((id) => this.outcome(id)?.id ?? id);
  }

  activeReaders(datasetId: string): string[] {
    const active = this.#readers.get(datasetId)?.filter((job) => !this.hasEnded(job));
    if (active) this.#readers.set(datasetId, [...active]);
    if (!this.#unionReaders) {
      this.#unionReaders = new Map();
      for (const job of this.runningJobs()) {
        const members = datasetsReadBy(job).flatMap((id) => this.#unions.membersOf(id) ?? []);
        for (const member of members) append(this.#unionReaders, member, [job.id]);
      }
    }
    return [...(active ?? []), ...(this.#unionReaders.get(datasetId) ?? [])];
  }

  runningJobs(): JobEntry[] {
    return [...this.#running].map((id) => this.job(id)!).sort(byAge);
  }

  jobs(): JobEntry[] {
    this.#jobs ??= [...this.entries.values()]
      .filter((entry) => entry.kind === 'job')
      .filter(({ id }) => !this.isForgotten(id))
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
    const sharesId = entry.sharesOf ?? id;
    const work = (): Grantee[] =>
      granteesOf(
        id,
        this.#marks.has('unshared', sharesId) ? [] : entry.sharedWith,
        this.shareChanges(sharesId),
      );
    if (entry.sharesOf) return work();
    if (!this.#grantees.has(id)) this.#grantees.set(id, work());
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
      if (this.isNeeded(id)) for (const node of entry.homes[chunkId] ?? []) homes.add(node);
    }
    return [...homes];
  }

  /** The chunks that some entry still needs. */
  *neededChunks(): Generator<Chunk> {
    for (const { chunk, blobOf, partOf } of this.#chunks.values()) {
      if (this.#blobOwner(blobOf) !== undefined || partOf.some((id) => this.isNeeded(id))) yield chunk;
    }
  }

  /**
   * The owners that still need a copy which was stored for `owners`. With none, the copy may be removed.
   * An owner whose entry is missing counts as live, since that entry may be on a PC that is off.
   */
  liveOwners(chunkId: string, owners: readonly string[]): string[] {
    const references = this.#chunks.get(chunkId);
    const blobOwner = this.#blobOwner(references?.blobOf ?? []);
    const partOf = references?.partOf ?? [];
    // One owner stands for all the known jobs that share a program.
    const keeps = (owner: string): boolean =>
      owner === UNKNOWN_OWNER
        ? !references
        : this.job(owner)?.program.id !== chunkId && this.#mayNeed(entryIdOf(owner), partOf);
    const mentioning = [chunkId, ...partOf, ...owners.map(entryIdOf)].flatMap((id) => this.#mentioning(id));
    return [
      ...new Set([
        ...(blobOwner === undefined ? [] : [blobOwner]),
        ...owners.filter(keeps),
        ...partOf.filter((id) => this.isNeeded(id)),
        ...mentioning,
      ]),
    ];
  }

  /** Whether an entry with this id may yet come. */
  isAwaited(id: string): boolean {
    return !this.entries.has(id) && !this.#uncertain.has(id) && !this.isAbandoned(id);
  }

  /** One that still needs the blob. */
  #blobOwner(entries: ChunkReferences['blobOf']): string | undefined {
    return entries.findLast((entry) => {
      const job = entry.kind === 'job' ? entry.id : entry.job;
      if (!this.isForgotten(job) || this.#running.has(job)) return true;
      // The queries that read a typed form list the records that its job skipped.
      if (entry.kind === 'outcome') return entry.result?.typedFrom !== undefined;
      // A Streaming job's program says where the lines of its result divide.
      return (
        entry.traits.programs.length > 0 && !entry.traits.runs && this.isKept(this.outcome(job)?.id ?? '')
      );
    })?.id;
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
    return this.entries.has(id) ? entries.filter((entry) => !this.hasEnded(entry)) : entries;
  }

  isNeeded(datasetId: string): boolean {
    return this.isKept(datasetId) || this.activeReaders(datasetId).length > 0;
  }

  #isDeleted(id: string): boolean {
    return this.#deleted.has(id) || this.#marks.has('deleted', id) || this.isGone(id);
  }

  #delete(ids: string[], readers: string[] = []): void {
    for (const id of ids) {
      this.#deleted.add(id);
      if (readers.length > 0) append(this.#readers, id, readers);
    }
  }

  /** Appends that the deletion of their dataset had not seen go on as one of their own. */
  #withAppends(firstId: string): Dataset | undefined {
    if (!this.entries.has(firstId) && !this.isGone(firstId)) return undefined;
    const appends = this.#appends
      .get(firstId)!
      .sort((a, b) => a.appendsTo!.place - b.appendsTo!.place || byId(a, b));
    const members = [firstId, ...appends.map(({ id }) => id)].filter((id) => this.isKept(id));
    if (members.length === 0) return undefined;
    const first = this.entries.get(members[0]!) as Dataset;
    const head = first.appendsTo
      ? this.#renamed({ ...first, name: `${first.name}-appended` })
      : this.dataset(firstId);
    if (!head || members.length === 1) return head;
    if (this.#grown.get(firstId)?.members!.join() !== members.join())
      this.#grown.set(firstId, this.#joined(members.map((id) => this.dataset(id)!)));
    // A hand-in that was added to is as late as its last append.
    const at = Math.max(...members.map((id) => this.entries.get(id)!.at));
    return { ...head, at, ...this.#grown.get(firstId) };
  }

  #unionOf({ id, at, sources }: UnionEntry): Dataset | undefined {
    if (this.#unionDatasets.has(id)) return this.#unionDatasets.get(id);
    const members = this.#unions.membersOf(id)?.map((member) => this.dataset(member));
    if (!members?.every((member) => member !== undefined)) return undefined;
    const { owner } = members[0]!;
    const union: Dataset = { kind: 'dataset', id, at, name: null, owner, sources, ...this.#joined(members) };
    remember(this.#unionDatasets, id, union, UNIONS_REMEMBERED_MAX);
    return union;
  }

  #joined(members: Dataset[]): Pick<Dataset, 'members' | 'contents' | 'homes'> {
    return {
      members: members.map(({ id }) => id),
      contents: concatenate(members.map(({ contents }) => contents)),
      homes: Object.fromEntries(members.flatMap(({ homes }) => Object.entries(homes))),
    };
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
    if (!this.hasEnded(job.id)) this.#running.add(job.id);
    this.#replaceIfDone(job.id);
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
    this.#replaceIfDone(outcome.job);
    const { holds = [], replaces } = outcome.result?.runs ?? {};
    for (const dataset of holds) append(this.#heldBy, dataset, [outcome.id]);
    if (replaces) this.#deleted.add(replaces);
    for (const blob of [outcome.report, ...(outcome.skipLists ?? [])]) {
      if (blob) this.#referToBlob(blob, outcome);
    }
    this.#referToParts(outcome.result?.chunks ?? [], outcome.id);
  }

  #replaceIfDone(jobId: string): void {
    if (this.outcome(jobId)?.state === 'succeeded') this.#delete(this.job(jobId)?.replaces ?? []);
  }

  #referencesTo(chunk: Chunk): ChunkReferences {
    const references = this.#chunks.get(chunk.id) ?? { chunk, partOf: [], blobOf: [], blobHomes: [] };
    this.#chunks.set(chunk.id, references);
    return references;
  }

  #referToParts(chunks: Chunk[], datasetId: string): void {
    for (const chunk of chunks) {
      const { partOf } = this.#referencesTo(chunk);
      if (partOf.at(-1) !== datasetId) partOf.push(datasetId);
    }
  }

  #referToBlob(chunk: Chunk, entry: JobEntry | OutcomeEntry): void {
    const references = this.#referencesTo(chunk);
    references.blobOf.push(entry);
    references.blobHomes = [...new Set([...references.blobHomes, ...(entry.homes[chunk.id] ?? [])])];
  }

  #resultOf({ id, at, job: jobId, state, result, homes }: OutcomeEntry): Dataset | undefined {
    const job = this.job(jobId);
    if (job && result && !this.#results.has(id)) {
      // What a command was to replace keeps its name until every run has succeeded.
      const chosen = job.replaces && state !== 'succeeded' ? null : job.resultName;
      const name = result.typedFrom ? null : (chosen ?? defaultResultName(jobId));
      const { owner } = job;
      this.#results.set(id, { kind: 'dataset', id, at, name, owner, contents: result, homes, job: jobId });
    }
    return this.#results.get(id);
  }
}
