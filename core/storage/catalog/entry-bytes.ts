// Entries as nodes store them and pass them on. Only an entry's author encodes it, so no other node can alter it.
import prettyBytes from 'pretty-bytes';
import { UserError } from '../../errors.ts';
import { decode, encode } from '../../codec.ts';
import { entrySchema, type Entry } from './entries.ts';

/** The entries of 0.1.0 name no version, and are of this one. */
const VERSION = 1;
/** For the kinds that list chunks, at about 200 bytes each, or marks. */
const LISTING_BYTES_MAX = 64e6;
const OTHER_BYTES_MAX = 1e6;

const TOO_LARGE: Partial<Record<Entry['kind'], [subject: string, advice: string]>> = {
  dataset: [
    "The list of this dataset's chunks",
    'Use a larger --chunk-size, or store it as several datasets.',
  ],
  outcome: ["The list of this result's chunks", 'Use fewer tasks, or run the job on less input at a time.'],
  job: ["This job's list of parameters and inputs", 'Pass large data as a side file.'],
};

export interface StoredEntry {
  id: string;
  bytes: Uint8Array;
}

/** What this version makes of a stored entry. */
export interface Parsed {
  /** Undefined if the kind or the version is unknown, or the bytes are malformed. */
  entry: Entry | undefined;
  /** Undefined if all of it was understood. Otherwise the chunk ids and entry ids in the part that was not. */
  mentions: string[] | undefined;
}

/** Refuses an entry that is too large. Only its author does: a node takes whatever another has stored. */
export function encodeEntry(entry: Entry): StoredEntry {
  const bytes = encode({ version: VERSION, ...entry });
  const bytesMax = ['dataset', 'outcome', 'forgetting'].includes(entry.kind)
    ? LISTING_BYTES_MAX
    : OTHER_BYTES_MAX;
  if (bytes.length <= bytesMax) return { id: entry.id, bytes };
  const [subject, advice] = TOO_LARGE[entry.kind] ?? [`This ${entry.kind}`, 'Make it shorter.'];
  throw new UserError(
    'entry-too-large',
    `${subject} takes ${prettyBytes(bytes.length)}, and the limit is ${prettyBytes(bytesMax)}. ${advice}`,
    { kind: entry.kind, neededBytes: bytes.length, limitBytes: bytesMax },
  );
}

/** Never throws. */
export function parseEntry({ id, bytes }: StoredEntry): Parsed {
  try {
    const { version = VERSION, ...fields } = decode(bytes) as Record<string, unknown>;
    if (version === VERSION && fields.id === id) {
      const entry = entrySchema.parse(fields);
      const unknown = droppedFields(fields, entry);
      return { entry, mentions: unknown.length > 0 ? idsIn(encode(unknown)) : undefined };
    }
  } catch {
    // A malformed entry cannot be told from one in a later format, and is kept in the same way.
  }
  return { entry: undefined, mentions: idsIn(bytes) };
}

/** The values, at any depth, that the schema left out. */
function droppedFields(given: unknown, parsed: unknown, dropped: unknown[] = []): unknown[] {
  if (given === parsed || given === undefined) return dropped;
  if (parsed === undefined) dropped.push(given);
  else if (typeof given === 'object' && given !== null && parsed !== null) {
    // This runs on every entry at start-up, where `Object.entries` costs a fifth of the time.
    const [all, known] = [given, parsed] as Record<string, unknown>[];
    for (const name of Object.keys(given)) droppedFields(all![name], known![name], dropped);
  }
  return dropped;
}

/** A false match only keeps a copy for longer. */
function idsIn(bytes: Uint8Array): string[] {
  return [...new Set(new TextDecoder('latin1').decode(bytes).match(/[0-9a-f]{64}|[0-9a-f]{12}/g))];
}
