// This folder turns command-line words into options: sizes, times, read options and Hadoop's flags.
// A wrong or repeated value is refused here, before any work starts.
import bytes from 'bytes';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { UserError } from '../../../core/errors.ts';
import { CHOSEN_KINDS, type ChosenKind } from '../../../core/formats/typed/kinds.ts';
import type { ReadOptions } from '../../../core/formats/types.ts';
import type { UploadWatcher } from '../../client/submit.ts';
import type { ProgressLine } from '../output/progress.ts';
import { collect, wholeNumber } from '../shared.ts';

export function size(least: string, most: string): (text: string) => number {
  return (text) => {
    const value = /^(\d+ *b?|\d+(\.\d+)? *[kmgt]b)$/i.test(text) ? bytes.parse(text) : null;
    if (value !== null && value >= bytes.parse(least)! && value <= bytes.parse(most)!) return value;
    throw new InvalidArgumentError(`Give a size from ${least} to ${most}, written like 64KB or 32MB.`);
  };
}

export function duration(text: string): number {
  const [, count, unit = 's'] = /^(\d+(?:\.\d+)?)(ms|s|m|h)?$/.exec(text) ?? [];
  const ms = Math.round(Number(count) * { ms: 1, s: 1000, m: 60_000, h: 3_600_000 }[unit]!);
  if (ms >= 1 && ms < 2 ** 31) return ms;
  throw new InvalidArgumentError('Give a time such as 30s, 10m or 2h.');
}

/** Tabs and line ends are hard to type in a shell. */
const unescaped = (text: string): string =>
  text === 'tab'
    ? '\t'
    : text.replaceAll(/\\[tnr0\\]/g, (pair) => ({ t: '\t', n: '\n', r: '\r', 0: '\0' })[pair[1]!] ?? '\\');

/** What people call a format, and how it is stored. */
const FORMATS: Record<string, ReadOptions> = {
  lines: { format: 'lines' },
  text: { format: 'lines' },
  csv: { format: 'csv' },
  tsv: { format: 'csv', separator: '\t' },
  xlsx: { format: 'csv' },
  jsonl: { format: 'jsonl' },
  json: { format: 'jsonl' },
  binary: { format: 'binary' },
  files: { format: 'files' },
  verbatim: { verbatim: true },
};

export interface ReadingFlags extends Omit<ReadOptions, 'format' | 'chunkBytes' | 'encodings' | 'types'> {
  type?: string[];
  encodingOf?: string[];
  format?: string;
  chunkSize?: number;
  quotes: boolean;
}

export function addReadingOptions(command: Command): Command {
  return command
    .optionsGroup('Reading files:')
    .addOption(
      new Option(
        '--format <format>',
        'how files divide into records (default: by the job, or by file name)',
      ).choices(Object.keys(FORMATS)),
    )
    .option('--encoding <name>', 'of text that is not UTF-8 or UTF-16, such as gbk or windows-1252')
    .option('--encoding-of <glob=name>', 'the encoding of the files that match; repeatable', collect)
    .option('--exclude <glob>', 'leave out the files that match, in archives too; repeatable', collect)
    .option('--separator <text>', "between a table's cells (default: worked out from the file)", unescaped)
    .option('--columns <a,b,c>', 'names for a table that has no header', (text) => text.split(','))
    .option('--header-line <n>', "the line of a table's header", wholeNumber(1))
    .option('--sheet <name>', 'the sheet of a workbook')
    .addOption(new Option('--decimal <mark>', "the decimal mark of a table's numbers").choices(['.', ',']))
    .addOption(new Option('--dates <order>', 'settles dates such as 1/2/2026').choices(['dmy', 'mdy']))
    .option('--type <column=type>', `one of ${CHOSEN_KINDS.join(', ')}; repeatable`, collect)
    .option('--no-quotes', 'read " in a table as an ordinary character')
    .addOption(
      new Option('--escape <how>', 'how a quote is written inside quotes (default: by the file)').choices([
        'quote',
        'backslash',
      ]),
    )
    .addOption(
      new Option('--totals <how>', 'keep reads rows of totals, units and notes as data').choices([
        'auto',
        'keep',
      ]),
    )
    .addOption(
      new Option('--currencies <how>', 'ignore lets a column mix currency signs').choices([
        'check',
        'ignore',
      ]),
    )
    .option('--record-separator <text>', 'ends each record, in place of a line end', unescaped)
    .option('--record-bytes <n>', 'the length of each binary record', wholeNumber(1))
    .option('--chunk-size <size>', 'such as 64KB or 16MB (default: 32MB)', size('1B', '64MB'));
}

export const uploadWatcher = (progress: ProgressLine): UploadWatcher => ({
  onUpload: progress.onUpload,
  onPreparing: () => progress.show(() => 'Preparing the input'),
  onNote: (note) => progress.say(note),
});

function ownEncoding(text: string): { glob: string; encoding: string } {
  const [, glob, encoding] = /^(.+)=([^=]+)$/s.exec(text) ?? [];
  if (glob && encoding) return { glob, encoding };
  throw new UserError(
    'bad-option',
    `--encoding-of takes GLOB=ENCODING, such as "old/*.log=gbk", not "${text}".`,
  );
}

function chosenType(text: string): [string, ChosenKind] {
  const [, column, word] = /^(.+)=([^=]+)$/s.exec(text) ?? [];
  const kind = CHOSEN_KINDS.find((choice) => choice === word?.toLowerCase());
  if (column && kind) return [column, kind];
  const message = `--type takes COLUMN=TYPE, such as "zip=text", not "${text}". The types are ${CHOSEN_KINDS.join(', ')}.`;
  throw new UserError('bad-option', message);
}

export function readingFrom(flags: ReadingFlags): ReadOptions {
  const { encoding, separator, columns, headerLine, sheet, recordSeparator, recordBytes, decimal } = flags;
  const given = {
    encoding,
    separator,
    columns,
    headerLine,
    sheet,
    recordSeparator,
    recordBytes,
    decimal,
    dates: flags.dates,
    types: flags.type && Object.fromEntries(flags.type.map(chosenType)),
    escape: flags.escape,
    totals: flags.totals,
    currencies: flags.currencies,
    exclude: flags.exclude,
    encodings: flags.encodingOf?.map(ownEncoding),
    chunkBytes: flags.chunkSize,
    noQuotes: !flags.quotes || undefined,
  };
  const set = Object.entries(given).filter(([, value]) => value !== undefined);
  return { ...FORMATS[flags.format ?? ''], ...Object.fromEntries(set) };
}
