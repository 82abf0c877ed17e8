import bytes from 'bytes';
import type { ReactNode } from 'react';
import type { Use } from '../../core/api/contract/people-calls.ts';
import { t } from '../i18n/index.ts';
import { Bar } from '../parts/display.tsx';

const NEARLY_FULL = 0.9;

/** In powers of 1024, so that a quota reads as it was typed, here or in a command. */
const inQuotaUnits = (count: number): string => bytes(count, { unitSeparator: ' ', decimalPlaces: 1 })!;

/** What somebody stores, against their quota. */
export function UseBar({ usedBytes, quotaBytes }: Use): ReactNode {
  const used = inQuotaUnits(usedBytes);
  if (quotaBytes === null) return <span className="number">{t('account.usedFreely', { used })}</span>;
  const fraction = usedBytes >= quotaBytes ? 1 : usedBytes / quotaBytes;
  const text = t('account.used', { used, quota: inQuotaUnits(quotaBytes) });
  return (
    <div className="use-bar">
      <span className="number">{text}</span>
      <Bar label={text} fraction={fraction} colour={fraction < NEARLY_FULL ? 'accent' : 'bad'} />
    </div>
  );
}
