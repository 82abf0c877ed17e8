import type { ReactNode } from 'react';
import { useScan } from '../../api/client.ts';
import { t } from '../../i18n/index.ts';
import { Button } from '../../parts/controls.tsx';
import { Notice } from '../../parts/display.tsx';

/** What a grid of ticks would hide: runs that wrote the same name, or left something out. */
export function RunsNews({ job, onSelect }: { job: string; onSelect: (index: number) => void }): ReactNode {
  const news = useScan('runsNews', { id: job }).data;
  if (!news) return null;
  const {
    clashes: [clash],
    clashCount,
    noted: [noted],
    notedCount,
  } = news;
  return (
    <>
      {clash && <Notice tone="warn">{t('runs.clashes', { name: clash.name, count: clashCount })}</Notice>}
      {noted && (
        <Notice
          tone="warn"
          action={
            <Button className="slim" act={() => onSelect(noted.index)}>
              {t('runs.seeFirst')}
            </Button>
          }
        >
          {t('runs.noted', { count: notedCount })}
        </Notice>
      )}
    </>
  );
}
