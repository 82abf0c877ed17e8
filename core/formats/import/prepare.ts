// Decides an unpacked file's format, converts it if need be, and says how it is cut into records.
import { isUtf8 } from 'node:buffer';
import { rm } from 'node:fs/promises';
import { UserError } from '../../errors.ts';
import type { Cut } from './cutter.ts';
import { damaged, withDamageErrors } from './damage.ts';
import { encodingName, markedEncoding, toUtf8 } from './encoding.ts';
import { tableFromJson } from '../json/json-table.ts';
import { extensionOf } from '../names.ts';
import { HEAD_BYTES, openText } from './text-start.ts';
import { formatByName, OWN_TABLE } from '../read-options.ts';
import { Source, type SourceFile } from './source.ts';
import { FileStore, type Prepared } from './store.ts';
import { CHUNK_BYTES_MAX } from '../read-option-specs.ts';
import type { Format, ReadOptions } from '../types.ts';
import type { ParquetFile } from '../typed/parquet-file.ts';
import type { ImportWorkspace } from './workspace.ts';

const NO_TABLE = ['header-unclear', 'too-many-columns', 'subtotals'];
const BLOB_RECORD_BYTES = 2 ** 20;

type TextFormat = 'lines' | 'csv' | 'jsonl';

/** Yields one file, or one for each sheet of a workbook. */
export async function* prepare(
  file: SourceFile,
  readOptions: ReadOptions,
  workspace: ImportWorkspace,
): AsyncGenerator<Prepared | ParquetFile, void> {
  const { name, source } = file;
  if (readOptions.verbatim) return yield { cut: asBlob(name), bytes: source };
  const head = await source.peek(HEAD_BYTES);
  const { parquetReader } = workspace;
  if (parquetReader && isParquet(name, head) && (readOptions.format ?? 'parquet') === 'parquet') {
    const { openParquet } = await import('../typed/parquet-file.ts');
    await using cleanup = new AsyncDisposableStack();
    return yield await openParquet(file, workspace, parquetReader, cleanup);
  }
  const format = readOptions.format ?? guessFormat(name, head, readOptions);
  // The dialect of the CSV that the converters write.
  const ours = { separator: ',', noQuotes: undefined, escape: undefined };
  if (format === 'parquet') throw damaged(name, 'it does not start as Parquet does');
  if (format === 'pairs' || format === 'runs') {
    throw new UserError(
      'not-a-result',
      `Only a job's result can be read as ${format}, and ${name} is a file.`,
    );
  }
  if (format === 'files' || format === 'binary') {
    yield { cut: await openBytes(file, format, readOptions), bytes: source };
  } else if (isParquet(name, head)) {
    const { convertParquet } = await import('../containers/parquet.ts');
    const converted = format === 'csv' ? 'csv' : 'jsonl';
    const bytes = withDamageErrors(convertParquet(file, converted, workspace), file);
    yield* prepareText(`${name}.${converted}`, bytes, format, {
      ...OWN_TABLE,
      currencies: readOptions.currencies,
    });
  } else if (/^xls[xm]?$/.test(extensionOf(name)) && /^(?:504b|d0cf)/.test(head.toString('hex', 0, 2))) {
    const { convertWorkbook } = await import('../containers/xlsx.ts');
    for await (const sheet of withDamageErrors(convertWorkbook(file, readOptions, workspace), file)) {
      yield* prepareText(sheet.name, withDamageErrors(sheet.bytes, file), format, {
        ...readOptions,
        ...ours,
      });
    }
  } else if (format === 'csv' && isJson(name, head)) {
    const bytes = convertJson(file, readOptions, workspace);
    yield* prepareText(`${name}.csv`, bytes, format, { ...OWN_TABLE, currencies: readOptions.currencies });
  } else {
    const encoding = markedEncoding(head) ?? encodingName(readOptions.encoding);
    using text = encoding === 'utf-8' ? source : new Source(toUtf8(source, encoding));
    const cut = openOrFallBack(name, await text.peek(HEAD_BYTES), format, readOptions);
    yield { cut: { ...cut, truncated: file.truncated }, bytes: text };
  }
}

/** The JSON is first cut into chunks of its own, which can then be read twice. */
async function* convertJson(
  file: SourceFile,
  { encoding }: ReadOptions,
  workspace: ImportWorkspace,
): AsyncGenerator<Buffer, void> {
  await using cleanup = new AsyncDisposableStack();
  const paths: string[] = [];
  await using store = new FileStore({
    ...workspace,
    onChunk: async ({ path }) => void paths.push(cleanup.adopt(path, rm)),
  });
  for await (const json of prepare(file, { format: 'jsonl', encoding }, workspace))
    await store.add(json as Prepared);
  await store.finish();
  yield* tableFromJson(paths, workspace.signal);
}

async function* prepareText(
  name: string,
  bytes: AsyncIterable<Uint8Array>,
  format: TextFormat,
  readOptions: ReadOptions,
): AsyncGenerator<Prepared, void> {
  using source = new Source(bytes);
  yield { cut: openOrFallBack(name, await source.peek(HEAD_BYTES), format, readOptions), bytes: source };
}

function isParquet(name: string, head: Buffer): boolean {
  const start = head.toString('latin1', 0, 5);
  return start === 'PAR1\x15' || (start.startsWith('PAR') && extensionOf(name) === 'parquet');
}

function isJson(name: string, head: Buffer): boolean {
  return (
    formatByName(name) === 'jsonl' || /^\s*(?:\[\s*)?\{\s*"[^"]*"\s*:/.test(head.toString('utf8', 0, 256))
  );
}

function guessFormat(name: string, head: Buffer, readOptions: ReadOptions): Format {
  const named = isParquet(name, head) ? 'jsonl' : formatByName(name);
  if (named) return named;
  const isText = markedEncoding(head) || readOptions.encoding || !head.includes(0) || isUtf8(head);
  return isText ? 'lines' : 'files';
}

const asBlob = (name: string): Cut => ({
  name,
  skipBytes: 0,
  line: 1,
  layout: { format: 'binary', recordBytes: BLOB_RECORD_BYTES },
  ragged: true,
});

async function openBytes(
  { name, source }: SourceFile,
  format: 'files' | 'binary',
  readOptions: ReadOptions,
): Promise<Cut> {
  const start = { name, skipBytes: 0, line: 1 };
  if (format === 'binary') {
    const { recordBytes } = readOptions;
    if (recordBytes) return { ...start, layout: { format, recordBytes } };
    throw new UserError(
      'needs-record-bytes',
      'The binary format needs the length of a record. Add --record-bytes.',
      { field: 'recordBytes' },
    );
  }
  // With no format named, a file of any size can at least be stored and fetched.
  if (!readOptions.format && (await source.isLongerThan(CHUNK_BYTES_MAX))) return asBlob(name);
  return { ...start, layout: { format } };
}

/** A table with no clear header can still be stored. The question comes up when a job reads it as a table. */
function openOrFallBack(name: string, head: Buffer, format: TextFormat, readOptions: ReadOptions): Cut {
  try {
    return openText(name, head, format, readOptions);
  } catch (error) {
    if (readOptions.format || !(error instanceof UserError) || !NO_TABLE.includes(error.code)) throw error;
    return openText(name, head, 'lines', readOptions);
  }
}
