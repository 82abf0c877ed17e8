import type { DatasetSummary, JobSummary } from '../../core/api/contract/calls.ts';
import { formatList } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { EVERYONE } from './known-names.ts';

type Owned = Pick<DatasetSummary, 'sharedWith'>;

/** Only its owner and the admins are told with whom a thing is shared, and only they can change it. */
export const canChange = ({ sharedWith }: Owned): boolean => sharedWith !== null;

export const granteeText = (name: string): string => (name === EVERYONE ? t('share.everyone') : name);

export function sharingText({ sharedWith }: Owned): string {
  if (sharedWith === null) return t('share.withYou');
  if (sharedWith.length === 0) return t('share.private');
  return t('share.with', { names: formatList(sharedWith.map(granteeText)) });
}

/** Several people may have a dataset of one name. */
export const ownedTitle = ({ mine, title, owner }: DatasetSummary): string =>
  mine ? title : t('share.ownedBy', { title, name: owner.name });

export const jobName = ({ hidden, name, owner }: JobSummary): string =>
  hidden ? t('share.jobOf', { name: owner.name }) : name;
