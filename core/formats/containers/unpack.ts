// Files that hold other files or tables: gzip, zstd, bzip2, xz, tar and zip are expanded here, one inside
// another. Workbooks, and Parquet for a job that reads text, are converted in a child process (converter.ts).
import { UserError } from '../../errors.ts';
import { damaged, withDamageErrors } from '../import/damage.ts';
import { decodeInThread } from './decoder.ts';
import { decompress, DEFLATE, GZIP, GZIP_MAGIC, ZSTD, ZSTD_MAGIC, type Codec } from './decompress.ts';
import type { FileFilter } from '../import/litter.ts';
import { containedName, extensionOf } from '../names.ts';
import { isFileProblem, mayBeEndless, type ProblemFiles } from '../import/problem-files.ts';
import { keepsBytes } from '../read-options.ts';
import { Source, type SourceFile } from '../import/source.ts';
import type { FileStream, ReadOptions } from '../types.ts';
import type { Workspace } from '../import/workspace.ts';

const NESTING_MAX = 6;
/** The endings of a compressed file, and the short ones of a compressed tar. */
const COMPRESSED = /(?<=[^/])\.(?:gz|gzip|zstd?|deflate|bz2|bzip2|xz)$/i;
const COMPRESSED_TAR = /(?<=[^/])\.t(?:gz|zst|bz2?|xz)$/i;

type Expand = (file: SourceFile, readOptions: ReadOptions, workspace: Workspace) => AsyncIterable<FileStream>;

const CONTAINERS: { magic: RegExp; extensions: string[]; byNameOnly?: true; expand: Expand }[] = [
  { magic: GZIP_MAGIC, extensions: ['gz', 'gzip', 'tgz'], expand: decompressWith(GZIP) },
  {
    magic: ZSTD_MAGIC,
    extensions: ['zst', 'zstd', 'tzst'],
    expand: decompressWith(ZSTD),
  },
  {
    // Text can start with "BZh9" too, so the mark of a first block or of the end must follow.
    magic: /^425a683[1-9](?:314159265359|177245385090)/,
    extensions: ['bz2', 'bzip2', 'tbz2', 'tbz'],
    expand: expandWith((source) => decodeInThread(source, 'bzip2')),
  },
  {
    magic: /^fd377a585a00/,
    extensions: ['xz', 'txz'],
    expand: expandWith((source) => decodeInThread(source, 'xz')),
  },
  // What Hadoop's default codec writes.
  { magic: /^78/, extensions: ['deflate'], byNameOnly: true, expand: decompressWith(DEFLATE) },
  { magic: /^.{514}7573746172(?:00|2020)/, extensions: ['tar'], expand: tarEntries },
  // Workbooks and documents are zip files too.
  { magic: /^504b(?:0304|0506)/, extensions: ['zip', ''], byNameOnly: true, expand: zipEntries },
];

/** Takes a plain file, with the read options that apply to it. */
type Visit = (file: SourceFile, readOptions: ReadOptions) => Promise<void>;

export interface UnpackContext extends Workspace {
  filter: FileFilter;
  problems: ProblemFiles;
  /** The read options for the file at this path, or null if it is excluded. */
  readOptionsAt(path: string): ReadOptions | null;
  /** Whether no more files are wanted. */
  isDone(): boolean;
  visit: Visit;
}

/** Visits each plain file in `given`, and notes each that cannot be read. `path` is as in `ProblemFile`. */
export async function unpack(
  given: FileStream,
  path: string,
  context: UnpackContext,
  depth = 0,
): Promise<void> {
  const readOptions = context.filter.passes(given) && context.readOptionsAt(path);
  if (!readOptions) return;
  using source = new Source(given.bytes);
  try {
    await expand({ ...given, source, path }, readOptions, context, depth);
  } catch (error) {
    if (!isFileProblem(error)) throw error;
    const unreadable = error.code === 'unreadable-entry';
    // If the stream itself failed, blame the enclosing archive or the transfer, and not this file.
    if (source.failure !== undefined && !unreadable) throw source.failure;
    if (!unreadable && !given.last && !mayBeEndless(error)) await source.skipRest(context.signal);
    context.problems.add(path, error);
  }
}

async function expand(
  file: SourceFile & { path: string; stored?: boolean },
  readOptions: ReadOptions,
  context: UnpackContext,
  depth: number,
): Promise<void> {
  if (readOptions.verbatim) return context.visit(file, readOptions);
  const { name, source, path } = file;
  const start = (await source.peek(264)).toString('hex');
  const container = CONTAINERS.find(
    ({ magic, extensions, byNameOnly }) =>
      magic.test(start) &&
      (!(keepsBytes(readOptions) || byNameOnly) || extensions.includes(extensionOf(name))),
  );
  if (!container) {
    if (!file.stored) requireAsNamed(name, start, readOptions);
    return context.visit(file, readOptions);
  }
  if (depth === NESTING_MAX) {
    const message = `${name} is packed more than ${NESTING_MAX} times over. Unpack it first.`;
    throw new UserError('nested-too-deep', message, { file: name, limit: NESTING_MAX });
  }
  for await (const entry of withDamageErrors(container.expand(file, readOptions, context), file)) {
    context.signal.throwIfAborted();
    const bytes = withDamageErrors(entry.bytes, file);
    if (entry.found === undefined) {
      // A compressed file and what it expands to are one file to the user.
      using expanded = new Source(bytes);
      await expand(
        { name: entry.name, source: expanded, path, truncated: file.truncated },
        readOptions,
        context,
        depth + 1,
      );
    } else await unpack({ ...entry, bytes }, `${path}/${containedName(entry.found)}`, context, depth + 1);
    if (context.isDone()) return;
  }
}

/** Refuses a file that is named like a container but has no magic number of one. `start` is in hex. */
function requireAsNamed(name: string, start: string, readOptions: ReadOptions): void {
  const isArchive = /\.(?:zip|tar)$/i.test(expandedName(name));
  // A browser expands a .gz as it downloads it, and programs save text as .xlsx. Both keep the name.
  const mayBeText =
    COMPRESSED.test(name) || (!keepsBytes(readOptions) && /\.(?:parquet|xls[xm])$/i.test(name));
  if (!isArchive && !mayBeText) return;
  if (start === '') throw damaged(name, 'it is empty');
  if (/^(?:..){0,3}(?:00)*$/.test(start)) throw damaged(name, 'it holds next to nothing, or only zeros');
  if (/^(?:425a68|fd377a)/.test(start)) throw damaged(name, 'its start is cut or altered');
  if (isArchive) throw damaged(name, 'it does not start as an archive does');
}

function expandedName(name: string): string {
  return COMPRESSED.test(name) ? name.replace(COMPRESSED, '') : name.replace(COMPRESSED_TAR, '.tar');
}

function expandWith(decode: (source: Source) => AsyncIterable<Uint8Array>): Expand {
  return async function* ({ name, source }) {
    yield { name: expandedName(name), bytes: decode(source) };
  };
}

function decompressWith(codec: Codec): Expand {
  return expandWith((source) => decompress(source, codec));
}

async function* tarEntries(file: SourceFile, readOptions: ReadOptions): AsyncGenerator<FileStream, void> {
  const { readTar } = await import('./tar.ts');
  yield* readTar(file, readOptions);
}

async function* zipEntries(
  ...[file, readOptions, workspace]: Parameters<Expand>
): AsyncGenerator<FileStream, void> {
  const { readZip } = await import('./zip.ts');
  yield* readZip(file, readOptions, workspace);
}
