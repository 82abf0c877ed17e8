// What a file's name says of the form in which a result is saved there.
import { extname } from 'node:path';
import { UserError } from '../../errors.ts';
import type { DownloadOptions } from './calls.ts';

export const FORMS: Record<string, DownloadOptions['as']> = {
  '.csv': 'csv',
  '.tsv': 'tsv',
  '.json': 'json',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
  '.parquet': 'parquet',
  '.xlsx': 'xlsx',
};

export type Form = Pick<DownloadOptions, 'as' | 'compression'>;

/** `a.csv.gz` has the ending `.csv` and the compression `gz`. */
export function endingsOf(path: string): Pick<Form, 'compression'> & { ending: string } {
  const name = path.toLowerCase();
  const compression = (['gz', 'zst'] as const).find((each) => name.endsWith(`.${each}`));
  return { ending: extname(compression ? name.slice(0, -compression.length - 1) : name), compression };
}

/** How a result is saved under this name. */
export function formFor(path: string): Form {
  const { ending, compression } = endingsOf(path);
  // Text under such a name would not open.
  if (/^\.(xls|ods|gz|zst|zip|bz2|xz)$/.test(ending) || (compression && ending === '.tar')) {
    const endings = compression ? `${ending}.${compression}` : ending;
    const advice =
      'Use .xlsx, .csv, .tsv, .json, .jsonl, .parquet or .txt, and add .gz or .zst to compress it.';
    throw new UserError('bad-output', `A result cannot be saved as ${endings}. ${advice}`);
  }
  return { as: FORMS[ending] ?? 'text', compression };
}
