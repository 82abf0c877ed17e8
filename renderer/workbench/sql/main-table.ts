import { useLive } from '../../api/live.ts';
import type { Draft } from '../draft/draft.ts';
import { asDataset } from '../files/picked-files.ts';

/** A query's name for the main data. Unless it has been set, it is that of the file, the folder or the dataset. */
export function mainTableOf({ job, staged, dataset }: Draft): string {
  if (job.kind === 'sql' && job.mainName?.trim()) return job.mainName.trim();
  if (staged) return asDataset(staged.files).title;
  return useLive.getState().datasets.find(({ id }) => id === dataset)?.name ?? '';
}
