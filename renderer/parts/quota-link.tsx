import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Problem } from '../../core/errors.ts';
import { t } from '../i18n/index.ts';

/** Leads from a full quota's refusal to the list of what can be deleted. */
export function QuotaLink({ problem }: { problem: Problem | undefined }): ReactNode {
  if (problem?.code !== 'quota-full') return null;
  return (
    <Link href="/account" className="button">
      {t('account.makeRoom')}
    </Link>
  );
}
