import * as z from 'zod';
import type { Problem } from '../errors.ts';
import { CHUNK_BYTES_MAX, READ_OPTION_SPECS, type OptionSpec } from './read-option-specs.ts';
import { CHOSEN_KINDS } from './typed/kinds.ts';
import { findingsSchema, typedFromSchema, typedTableSchema } from './typed/table.ts';

/** How stored bytes divide into records. `pairs` is a job's result, with its types intact, and `runs` a command's.
 * `parquet` is a typed table. */
export const formatSchema = z.enum(['lines', 'csv', 'jsonl', 'binary', 'files', 'pairs', 'runs', 'parquet']);
export type Format = z.infer<typeof formatSchema>;

const TYPES_MAX = 2000;
const NAME_LENGTH_MAX = 1000;
const GLOBS_MAX = 2000;
const globSchema = z.string().min(1).max(8192);

function schemaOf(spec: OptionSpec): z.ZodType {
  if (spec.type === 'flag') return z.boolean();
  if (spec.type === 'names') return z.array(z.string());
  if (spec.type === 'choice') return z.enum(spec.choices);
  const schema = spec.type === 'count' ? z.int().min(1) : spec.mayBeEmpty ? z.string() : z.string().min(1);
  return spec.max ? schema.max(spec.max) : schema;
}

type Specs = typeof READ_OPTION_SPECS;
type ValueOf<Spec extends OptionSpec> = Spec extends { choices: readonly (infer Choice)[] }
  ? Choice
  : { text: string; count: number; choice: never; names: string[]; flag: boolean }[Spec['type']];

const specSchemas = Object.fromEntries(
  Object.entries(READ_OPTION_SPECS).map(([name, spec]) => [name, schemaOf(spec).optional()]),
) as {
  -readonly [Name in keyof Specs]: z.ZodOptional<z.ZodType<ValueOf<Specs[Name]>, ValueOf<Specs[Name]>>>;
};

/** The columns whose decimal mark is a comma, or unknown. */
const decimalsSchema = z.array(z.tuple([z.string(), z.enum([',', '?'])]));

/** The read options of `put` and `run`. What is left out is worked out from each file. */
export const readOptionsSchema = z.object({
  format: formatSchema.optional(),
  ...specSchemas,
  /** Settles dates such as 1/2/2026 in a typed table. */
  dates: z.enum(['dmy', 'mdy']).optional(),
  /** The types that the user chose, by column. */
  types: z
    .record(z.string().max(NAME_LENGTH_MAX), z.enum(CHOSEN_KINDS))
    .refine((types) => Object.keys(types).length <= TYPES_MAX)
    .optional(),
  /** Leaves out what a folder holds under a name that starts with `.` or `_`, as Hadoop does. */
  skipHidden: z.boolean().optional(),
  /** Stores each file byte for byte, whatever its size. Nothing is expanded or converted. */
  verbatim: z.boolean().optional(),
  /** The values of a grid. They are objects even to a job that reads lines, which is the default. */
  isGrid: z.boolean().optional(),
  /** What is known of the marks in a result that is read as a table, whose own rows may be too few to show them. */
  knownDecimals: decimalsSchema.optional(),
  chunkBytes: z.int().min(1).max(CHUNK_BYTES_MAX).optional(),
  /** Leaves out the files that match, in archives too. A dataset does not keep this option or the next. */
  exclude: z.array(globSchema).max(GLOBS_MAX).optional(),
  /** The first glob that a file matches gives it an encoding of its own. */
  encodings: z
    .array(z.object({ glob: globSchema, encoding: z.string().max(READ_OPTION_SPECS.encoding.max) }))
    .max(GLOBS_MAX)
    .optional(),
});
export type ReadOptions = z.infer<typeof readOptionsSchema>;

export const chunkIdSchema = z.string().regex(/^[0-9a-f]{64}$/);

export const chunkSchema = z.object({
  /** The SHA-256 of the whole chunk file. */
  id: chunkIdSchema,
  /** The data's size, without the footer. */
  bytes: z.int().min(0),
  records: z.int().min(0),
});
export type Chunk = z.infer<typeof chunkSchema>;

/** A complete chunk file that is not yet synced or in the store. */
export interface SealedChunk extends Chunk {
  path: string;
}

/** The rows among a result's pairs. */
export const tableSchema = z.object({
  rows: z.int().min(1),
  /** Null unless every row has just these. */
  columns: z.array(z.string()).nullable(),
  ascii: z.boolean(),
});
export type Table = z.infer<typeof tableSchema>;

export const runPartSchema = z.object({
  first: z.int().min(0),
  count: z.int().min(1),
  failed: z.array(z.int().min(0)),
  /** How many files its runs wrote. */
  files: z.int().min(0),
});
/** Some consecutive runs of a command, by their places in its input. */
export type RunPartSummary = z.infer<typeof runPartSchema>;

const runsSchema = z.object({
  total: z.int().min(0),
  succeeded: z.int().min(0),
  failed: z.int().min(0),
  parts: z.array(runPartSchema.extend({ chunkCount: z.int().min(1) })),
  /** The result of the job that was retried. This one has all that it had, and takes its place. */
  replaces: z.string().optional(),
  /** The datasets that a retry would read. */
  holds: z.array(z.string()).optional(),
});

/** What a dataset holds. File names live in the chunks' own footers. */
export const contentsSchema = z.object({
  reading: readOptionsSchema.extend({
    format: formatSchema,
    /** The files are of several formats, so they are cut again for every job. */
    mixed: z.boolean().optional(),
    /** Whether `skipHidden` would leave some of the files out. Read it through `storedReading`. */
    hasHidden: z.boolean().optional(),
  }),
  files: z.int().min(0),
  chunks: z.array(chunkSchema),
  /** For each chunk, how many files start in it, and whether it begins with the rest of one. 0.1.0 did not note it. */
  fileStarts: z.array(z.tuple([z.int().min(0), z.boolean()])).optional(),
  /** The first table's column names. A result has them if they were known before its job ran. */
  columns: z.array(z.string()).optional(),
  /** Those that only its later files have. Earlier versions did not note them. */
  laterColumns: z.array(z.string()).optional(),
  /** The first columns that not all its files have, each with a file that lacks it. */
  lacking: z.array(z.tuple([z.string(), z.string()])).optional(),
  decimals: decimalsSchema.optional(),
  /** The rows that were taken for totals, units or notes, and the first of them. */
  leftOut: z
    .object({
      count: z.int(),
      rows: z.array(z.object({ file: z.string(), line: z.int(), text: z.string() })),
    })
    .optional(),
  /** A result's layout: how many chunks each part has, and whether the parts follow one another in order. */
  parts: z.object({ chunkCounts: z.array(z.int().min(0)), inOrder: z.boolean() }).optional(),
  table: tableSchema.optional(),
  runs: runsSchema.optional(),
  /** Set if the format is `parquet`. */
  typed: typedTableSchema.optional(),
  /** A typed form has these two, and `typed` is decided from them at each use. */
  typedFrom: typedFromSchema.optional(),
  findings: findingsSchema.optional(),
});
export type Contents = z.infer<typeof contentsSchema>;

/** Piece `index` of `count` of one chunk. The chunk's record index turns it into a byte range. */
export interface Piece {
  index: number;
  count: number;
}

/** A file on its way in or out. Read `bytes` to its end before asking for the next file. */
export interface FileStream {
  /** The `/`-separated path within the dataset. */
  name: string;
  /** The part of its path below the folder or archive that the user named. Only this is checked for litter. */
  found?: string;
  /** It comes from a dataset or from Hadoop, and so was accepted once. */
  stored?: boolean;
  /** No file follows, so a problem with this one can be reported without reading the rest of it. */
  last?: boolean;
  /** It is only the first lines of a file, as a preview sends, so its last record may be incomplete. */
  truncated?: boolean;
  bytes: AsyncIterable<Uint8Array>;
}

/** How many files each glob of `exclude` and `encodings` matched. An archive that is left out counts as one. */
export type Matches = Record<'exclude' | 'encodings', [glob: string, files: number][]>;

/** A file that cannot be read as asked. The problem `problem-files` has a list of them, as JSON, in `files`. */
export interface ProblemFile {
  /** As on disk, and on into any archive: `logs.tar.gz/a.log.gz`. */
  path: string;
  /** Matches this file alone. */
  glob: string;
  problem: Problem;
}

/** Lends a chunk's file on this PC's disk, fetching it first if need be. */
export type OpenChunk = (id: string, signal: AbortSignal) => Promise<{ path: string } & Disposable>;
