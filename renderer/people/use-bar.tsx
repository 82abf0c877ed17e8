import type { ReactNode } from 'react';
import type { Use } from '../../core/api/contract/people-calls.ts';
import { formatBytes } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { Bar } from '../parts/display.tsx';

const NEARLY_FULL = 0.9;

/** What somebody stores, against their quota. */
export function UseBar({ usedBytes, quotaBytes }: Use): ReactNode {
  const used = formatBytes(usedBytes);
  if (quotaBytes === null) return <span className="number">{t('account.usedFreely', { used })}</span>;
  const fraction = usedBytes >= quotaBytes ? 1 : usedBytes / quotaBytes;
  const text = t('account.used', { used, quota: formatBytes(quotaBytes) });
  return (
    <div className="use-bar">
      <span className="number">{text}</span>
      <Bar label={text} fraction={fraction} colour={fraction < NEARLY_FULL ? 'accent' : 'bad'} />
    </div>
  );
}
