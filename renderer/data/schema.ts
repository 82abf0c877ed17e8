import type { Answers, CallInput, DatasetSummary } from '../../core/api/contract/calls.ts';
import { call } from '../api/client.ts';

export type SchemaColumn = Answers['schema']['columns'][number];

export const schemaOf = async (input: CallInput<'schema'>): Promise<SchemaColumn[]> =>
  (await call('schema', input)).columns;

/** Lines and whole files have no columns of their own, though a job may still read them as a table. */
export const hasColumns = ({ reading }: DatasetSummary): boolean =>
  !reading.verbatim && !['lines', 'files', 'binary'].includes(reading.format);
