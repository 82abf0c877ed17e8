// Which entries may leave the catalog, and which must stay because others name them. Pure.
import type { CatalogIndex } from './catalog-index.ts';
import { datasetsReadBy, type Entry, type JobEntry } from './entries.ts';
import { decodeMarks, encodeMarks, MARK_BYTES, markOf, type MarkKind } from './marks.ts';
import { targetOfNameKey, targetOfShareKey } from './setting-keys.ts';

/** Each PC indexes its whole catalog again to forget, so that waits until this share of it can go. */
const GOING_SHARE_MIN = 1 / 50;
/** A new forgetting takes in the small earlier ones once there are this many. */
const SMALL_FORGETTINGS_MAX = 8;
const SMALL_MARKS_MAX = 100_000;

/** The entries without which this one could not be used or shown. */
function namedBy(index: CatalogIndex, entry: Entry): (string | undefined)[] {
  switch (entry.kind) {
    case 'dataset':
      return [entry.appendsTo?.dataset];
    case 'union':
      return [entry.extends, ...entry.members];
    case 'outcome':
      return [entry.job];
    case 'job': {
      const originals = [...entry.inputs, ...entry.sides].map(({ cutFrom }) => cutFrom);
      return [entry.retryOf?.job, ...datasetsReadBy(entry), ...originals];
    }
    default:
      return [];
  }
}

/** These ids and all that they lead to, whether or not the entries are here. */
function withNamed(index: CatalogIndex, ids: Set<string>): Set<string> {
  for (const id of ids) {
    const entry = index.entries.get(id);
    for (const named of entry ? namedBy(index, entry) : []) if (named !== undefined) ids.add(named);
  }
  return ids;
}

/**
 * A PC holds an entry that is gone for as long as one that is not names it. So a job that ran apart from the rest
 * of the room still finds its input, and a result that only one PC had still finds its job.
 */
export const heldIds = (index: CatalogIndex): Set<string> =>
  withNamed(index, new Set(index.entries.keys().filter((id) => !index.isGone(id))));

function isListed(index: CatalogIndex, { id, resultColumns }: JobEntry): boolean {
  if (!index.hasEnded(id)) return true;
  const typed = resultColumns?.typedFrom?.dataset;
  return !index.isForgotten(id) && (typed === undefined || !index.isDead(typed));
}

function staysByItself(index: CatalogIndex, entry: Entry): boolean {
  switch (entry.kind) {
    case 'job':
      return isListed(index, entry);
    case 'dataset':
      return index.isNeeded(entry.id);
    case 'outcome':
      return index.isNeeded(entry.id) || index.isAwaited(entry.job);
    case 'union':
      return !index.isGone(entry.id) && !entry.members.some((member) => index.isDead(member));
    case 'deletion':
      return !(entry.readers ?? []).every((job) => index.hasEnded(job));
    default:
      return false;
  }
}

/** What an entry says of others, which must outlast it. */
function factsIn(index: CatalogIndex, entry: Entry): [MarkKind, string][] {
  const all = (kind: MarkKind, ids: (string | undefined)[] = []): [MarkKind, string][] =>
    ids.flatMap((id) => (id === undefined ? [] : [[kind, id]]));
  switch (entry.kind) {
    case 'dataset':
      return all('deleted', entry.replaces);
    case 'deletion':
      return all('deleted', [entry.target, ...(entry.appends ?? [])]);
    case 'abandonment':
      return all('abandoned', [entry.target]);
    case 'outcome':
      return [
        ...all('deleted', [entry.result?.runs?.replaces]),
        ...all('result-deleted', entry.state === 'succeeded' ? [entry.job] : []),
      ];
    case 'job': {
      const read = entry.resultColumns?.typedFrom ? [] : datasetsReadBy(entry);
      const originals = read.map((id) => index.originalOf(id));
      // Only an input that was stored for one job goes once it is read.
      const unnamed = [...read, ...originals].filter(
        (id) => id !== undefined && index.entries.get(id)?.kind !== 'union' && !index.dataset(id)?.name,
      );
      const isDone = index.outcome(entry.id)?.state === 'succeeded';
      return [...all('read', unnamed), ...all('deleted', isDone ? entry.replaces : [])];
    }
    case 'setting':
      return all('unshared', [targetOfShareKey(entry.key)]);
    default:
      return [];
  }
}

function goingEntries(index: CatalogIndex): Entry[] {
  const entries = [...index.entries.values()];
  const alone = entries.filter((entry) => staysByItself(index, entry)).map(({ id }) => id);
  const staying = withNamed(index, new Set([...alone, ...index.uncertainIds()]));
  const sharing = new Set(
    entries.map((entry) => staying.has(entry.id) && 'sharesOf' in entry && entry.sharesOf),
  );
  const isOver = (id: string): boolean => !staying.has(id) && (index.entries.has(id) || index.isGone(id));
  return entries.filter((entry) => {
    if (staying.has(entry.id) || entry.kind === 'forgetting') return false;
    if (entry.kind === 'outcome') return !staying.has(entry.job) || !index.entries.has(entry.job);
    if (entry.kind !== 'setting') return true;
    const shared = targetOfShareKey(entry.key);
    const target = shared ?? targetOfNameKey(entry.key);
    return target !== undefined && isOver(target) && !(shared && sharing.has(shared));
  });
}

/** The marks of the next forgetting, or undefined if too little would go. */
export function marksToAdd(index: CatalogIndex): Uint8Array | undefined {
  const going = goingEntries(index);
  const news = going.filter(({ id }) => !index.isGone(id));
  if (news.length === 0 || news.length < GOING_SHARE_MIN * index.entries.size) return undefined;
  const ids = new Set(going.map(({ id }) => id));
  const marks = news.map(({ id }) => markOf('gone', id));
  for (const [kind, id] of going.flatMap((entry) => factsIn(index, entry))) {
    const isImplied = ['deleted', 'abandoned', 'read'].includes(kind) && (ids.has(id) || index.isGone(id));
    if (!isImplied) marks.push(markOf(kind, id));
  }
  const small = [...index.entries.values()]
    .filter((entry) => entry.kind === 'forgetting')
    .filter((entry) => entry.marks.length < SMALL_MARKS_MAX * MARK_BYTES);
  for (const earlier of small.length >= SMALL_FORGETTINGS_MAX ? small : []) {
    marks.push(markOf('gone', earlier.id));
    for (const mark of decodeMarks(earlier.marks)) marks.push(mark);
  }
  return encodeMarks(marks);
}
