import type { DatasetDetail, DatasetSummary } from '../../core/api/contract/calls.ts';
import { formatBytes } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';

/** Whether it is the result of a command, whose records are its runs and whose files are those that they wrote. */
export const holdsRuns = ({ reading }: DatasetSummary): boolean => reading.format === 'runs';

/** Whether it holds files that have not been cut into records: a command's input, or what its runs wrote. */
export const holdsUncutFiles = (dataset: DatasetSummary): boolean =>
  holdsRuns(dataset) ? dataset.files > 0 : Boolean(dataset.reading.verbatim);

export function describeDataset(dataset: DatasetSummary): string {
  const { records, bytes, files, job, reading } = dataset;
  const isRuns = holdsRuns(dataset);
  return [
    isRuns && t('count.runs', { count: records }),
    (isRuns ? files > 0 : !job) && t('count.files', { count: files }),
    !isRuns && !reading.verbatim && t('count.records', { count: records }),
    formatBytes(bytes),
  ]
    .filter(Boolean)
    .join(' · ');
}

/** How many of a dataset's chunks each PC holds, whether it is on or off. */
export function chunksByPc({ chunks }: DatasetDetail): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { holders, absent } of chunks) {
    for (const node of [...holders, ...absent]) counts.set(node, (counts.get(node) ?? 0) + 1);
  }
  return counts;
}
