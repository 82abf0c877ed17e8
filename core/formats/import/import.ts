// Imports files as a dataset: each is unpacked, converted to UTF-8 and cut into chunks at record ends.
// Files that cannot be read are reported together.
import { UserError } from '../../errors.ts';
import type { Layout } from '../chunk/chunk-index.ts';
import { Converter, type ConverterLimits } from '../containers/converter.ts';
import { encodingName } from './encoding.ts';
import { allExcluded, Globs } from './globs.ts';
import { FileFilter } from './litter.ts';
import { containedName } from '../names.ts';
import { prepare } from './prepare.ts';
import { ProblemFiles } from './problem-files.ts';
import { impliedFormat } from '../read-options.ts';
import { FileStore, type StoreOptions } from './store.ts';
import type { Contents, FileStream, Format, Matches, ReadOptions } from '../types.ts';
import { unpack, type UnpackContext } from '../containers/unpack.ts';
import type { ParquetReader } from '../typed/parquet-survey.ts';
import { TableSurvey } from './table-survey.ts';

interface ImportOptions extends Omit<StoreOptions, 'chunkBytes' | 'onFile'> {
  reading: ReadOptions;
  parquetReader?: ParquetReader;
  /** Those of the dataset that the files are appended to. */
  earlierColumns?: string[];
  converterLimits?: Partial<ConverterLimits>;
  /** Finds the problem files, and makes no chunks. */
  checkOnly?: boolean;
  onMatches?: (matches: Matches) => void;
}

/** Cuts files into chunks. The chunks depend on the files and the options alone. */
export async function importFiles(
  files: AsyncIterable<FileStream>,
  options: ImportOptions,
): Promise<Contents> {
  const {
    exclude,
    encodings = [],
    ...readOptions
  } = { ...options.reading, format: impliedFormat(options.reading) };
  readOptions.encoding &&= encodingName(readOptions.encoding);
  const own = encodings.map(({ glob, encoding }) => ({ glob, encoding: encodingName(encoding) }));
  const [excluded, encoded] = [new Globs(exclude), new Globs(own.map(({ glob }) => glob))];
  const { folder, signal, enoughBytes, parquetReader } = options;
  await using converter = new Converter(signal, options.converterLimits);
  const workspace = {
    folder,
    signal,
    enoughBytes,
    freeBytes: () => options.freeBytes(),
    converter,
    parquetReader,
  };
  const [filter, survey, problems] = [
    new FileFilter(readOptions.skipHidden),
    new FormatSurvey(),
    new ProblemFiles(),
  ];
  const tables = new TableSurvey(options.earlierColumns);
  await using store = new FileStore({
    ...options,
    chunkBytes: readOptions.chunkBytes,
    onFile: (layout, empty) => survey.add(layout, empty),
  });
  const context: UnpackContext = {
    ...workspace,
    filter,
    problems,
    readOptionsAt(path) {
      if (excluded.find(path)) return null;
      const found = encoded.find(path);
      return found
        ? { ...readOptions, encoding: own.find(({ glob }) => glob === found)!.encoding }
        : readOptions;
    },
    isDone: () => problems.full || store.hasEnough,
    async visit(file, fileOptions) {
      if (problems.any || options.checkOnly) store.stopKeeping();
      for await (const prepared of prepare(file, fileOptions, workspace)) {
        if ('cut' in prepared) tables.add(prepared.cut);
        await ('cut' in prepared ? store.add(prepared) : store.addParquet(prepared));
        if (store.hasEnough) return;
      }
    },
  };
  let only: string | undefined;
  let count = 0;
  for await (const given of files) {
    const name = containedName(given.name);
    only = count++ === 0 ? name : undefined;
    await unpack({ ...given, name }, name, context);
    if (context.isDone() || (given.last && problems.any)) break;
  }
  problems.throwIfAny(only);
  if (survey.files === 0 && excluded.counts.some(([, matched]) => matched > 0)) throw allExcluded();
  if (survey.files === 0 && filter.leftOut > 0) {
    const message =
      'There is nothing to read here but hidden files and what systems leave behind. To read such a file, give it by itself.';
    throw new UserError('only-litter', message);
  }
  const cut = await store.finish();
  options.onMatches?.({ exclude: excluded.counts, encodings: encoded.counts });
  const stored = { ...survey.reading(readOptions), hasHidden: filter.keptHidden };
  const contents = { reading: stored, files: survey.files, ...cut };
  if (stored.format !== 'parquet' || options.checkOnly) return { ...contents, ...tables.findings() };
  const typed = await store.typedTable(cut.chunks, parquetReader!);
  return { ...contents, typed, columns: typed.columns.map(({ name }) => name) };
}

/** Finds the format of a dataset whose files each chose their own. */
class FormatSurvey {
  files = 0;
  readonly #formats = new Set<Format>();
  readonly #formatsOfEmpty = new Set<Format>();

  add({ format }: Layout, empty: boolean): void {
    this.files++;
    (empty ? this.#formatsOfEmpty : this.#formats).add(format);
  }

  reading(asked: ReadOptions): Contents['reading'] {
    if (asked.format) return { ...asked, format: asked.format };
    // An empty file has no records in any format but `files`, so only there does it count.
    const counted =
      this.#formats.size === 0 || this.#formats.has('files') || this.#formatsOfEmpty.has('files');
    const formats = counted ? this.#formats.union(this.#formatsOfEmpty) : this.#formats;
    // `parquet` promises a typed table, which a mixture is not.
    const [format = 'lines'] = formats.size > 1 ? formats.difference(new Set(['parquet'])) : formats;
    return formats.size > 1 || format === 'binary' ? { ...asked, format, mixed: true } : { ...asked, format };
  }
}
