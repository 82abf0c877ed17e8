import { extensionOf } from './names.ts';
import type { Contents, Format, ReadOptions } from './types.ts';

const EXTENSIONS: [Format, string[]][] = [
  ['csv', ['csv', 'tsv', 'tab', 'psv', 'xlsx', 'xlsm']],
  ['jsonl', ['jsonl', 'ndjson', 'json', 'parquet']],
  ['files', ['pdf', 'png', 'jpg', 'jpeg', 'gif', 'webp', 'tif', 'tiff', 'mp3', 'mp4', 'wav', 'docx', 'pptx']],
];

/** The options that change where records lie or what is in them. */
const CUT_BY = [
  'separator',
  'columns',
  'headerLine',
  'decimal',
  'noQuotes',
  'escape',
  'totals',
  'currencies',
  'recordSeparator',
  'recordBytes',
] as const;

/** How to read a table that we have written. */
export const OWN_TABLE = { separator: ',', headerLine: 1, totals: 'keep' } as const;

export function formatByName(name: string): Format | undefined {
  const extension = extensionOf(name);
  return EXTENSIONS.find(([, extensions]) => extensions.includes(extension))?.[0];
}

export const keepsBytes = ({ format, verbatim }: ReadOptions): boolean =>
  verbatim || format === 'files' || format === 'binary';

/** The format that was named, or that the other options belong to. */
export function impliedFormat(readOptions: ReadOptions): Format | undefined {
  if (readOptions.format) return readOptions.format;
  if (readOptions.recordBytes) return 'binary';
  if (readOptions.recordSeparator) return 'lines';
  return CUT_BY.some((option) => readOptions[option]) || readOptions.sheet ? 'csv' : undefined;
}

/** 0.1.0 did not note hidden files, so any of its datasets with several files may hold some. */
export function storedReading({ reading, files }: Contents): Contents['reading'] {
  return { ...reading, hasHidden: reading.hasHidden ?? files > 1 };
}

/** Whether a job can read a dataset as it is cut. What the job leaves out stays as it was stored. */
export function readsAs(stored: Contents['reading'], wanted: ReadOptions): boolean {
  const format = impliedFormat(wanted) ?? stored.format;
  if (stored.format === 'runs') return false;
  if (stored.format === 'parquet') return format === 'parquet' && !wanted.verbatim && !wanted.exclude?.length;
  if (stored.format === 'pairs') return format === 'pairs' && !wanted.verbatim;
  if (wanted.verbatim) return !wanted.exclude?.length;
  if (stored.verbatim) return false;
  if (stored.isGrid && format === 'lines') return true;
  if (wanted.exclude?.length || (wanted.noQuotes === false && stored.noQuotes)) return false;
  if (stored.mixed || format !== stored.format || (wanted.skipHidden && stored.hasHidden)) return false;
  return CUT_BY.every(
    (option) => !wanted[option] || JSON.stringify(wanted[option]) === JSON.stringify(stored[option]),
  );
}

/** The options for cutting a dataset's stored files again. */
export function optionsForRecut(stored: Contents['reading'], wanted: ReadOptions): ReadOptions {
  if (wanted.verbatim) return { verbatim: true, exclude: wanted.exclude };
  // Nothing has been decided about such files yet.
  if (stored.verbatim || stored.format === 'runs') return wanted;
  if (stored.format === 'pairs' && wanted.format && wanted.format !== 'csv') return { format: wanted.format };
  if (stored.format === 'pairs')
    return { ...OWN_TABLE, format: 'csv', decimal: wanted.decimal, currencies: wanted.currencies };
  const { mixed, hasHidden: _, ...before } = stored;
  const format = impliedFormat(wanted) ?? stored.format;
  const given = Object.fromEntries(Object.entries(wanted).filter(([, value]) => value !== undefined));
  const readOptions = { ...(format === stored.format && !mixed ? before : {}), ...given, format };
  // Each file is known by its bytes, and an empty one of another kind may be among them.
  if (format === 'parquet') return { ...readOptions, format: undefined };
  readOptions.chunkBytes ??= stored.chunkBytes;
  // Text became UTF-8 when it was first stored.
  if (!keepsBytes(stored)) delete readOptions.encoding;
  if (!keepsBytes(stored) && !mixed) delete readOptions.encodings;
  return readOptions;
}
