// Gives any table as a typed one.
import { UserError } from '../../../errors.ts';
import type { ReadOptions } from '../../../formats/types.ts';
import type { JobOptions } from '../../../job/types.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { Caller } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';

export interface TypedFormRequest {
  given: ReadOptions;
  /** For an input that is stored for one job: the only columns that it reads, in any letter case. */
  columns?: string[];
  options: JobOptions;
}

/** The dataset that a job reads in place of `dataset`. Its `contents.typed` has the user's choices, which the catalog's lacks. */
export async function typedFormOf(
  _services: NodeServices,
  dataset: Dataset,
  _request: TypedFormRequest,
  _caller: Caller,
): Promise<Dataset> {
  if (dataset.contents.typed) return dataset;
  throw new UserError('bad-request', 'This version cannot type a table.');
}

/** Starts no job. Undefined where only reading every row can tell, as for JSON. */
export async function columnNamesOf(
  _services: NodeServices,
  { contents }: Dataset,
  _given: ReadOptions,
  _caller: Caller,
): Promise<string[] | undefined> {
  return contents.typed?.columns.map(({ name }) => name);
}
