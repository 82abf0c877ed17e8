import * as z from 'zod';
import { taskStatsSchema } from '../../job/types.ts';
import { decode, encode } from '../../codec.ts';
import { packStats } from '../task-output.ts';
import { journalEntrySchema, type JournalEntry } from '../protocol.ts';

const VERSION = 2;

const version1EntrySchema = z.looseObject({ product: z.looseObject({ tally: taskStatsSchema }).nullish() });

/** Version 1 kept a task's skipped records in its output. Such a task runs again, to write its skip list. */
function fromVersion1(entry: unknown): unknown {
  const { product: output, ...rest } = version1EntrySchema.parse(entry);
  if (!output || output.tally.skipCount > 0) return { ...rest, product: null };
  return { ...rest, product: { ...output, ...packStats(output.tally), skipLists: [] } };
}

const checkpointSchema = z.discriminatedUnion('version', [
  z.object({ version: z.literal(1), facts: z.array(z.preprocess(fromVersion1, journalEntrySchema)) }),
  z.object({ version: z.literal(VERSION), facts: z.array(journalEntrySchema) }),
]);

export const encodeCheckpoint = (entries: JournalEntry[]): Uint8Array =>
  encode({ version: VERSION, facts: entries });

/** Throws if the bytes are damaged or from a newer version. */
export const decodeCheckpoint = (bytes: Uint8Array): JournalEntry[] =>
  checkpointSchema.parse(decode(bytes)).facts;
