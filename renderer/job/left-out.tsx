import type { ReactNode } from 'react';
import type { JobSummary } from '../../core/api/contract/calls.ts';
import { t } from '../i18n/index.ts';
import { Notice } from '../parts/display.tsx';

/** The rows of a job's tables that were taken for totals, units or notes. */
export function LeftOutNotice({ job }: { job: JobSummary }): ReactNode {
  const all = job.inputs.flatMap(({ leftOut }) => leftOut ?? []);
  const count = all.reduce((sum, leftOut) => sum + leftOut.count, 0);
  if (count === 0) return null;
  return (
    <Notice tone="warn">
      <details open={count <= 3}>
        <summary>{t('reading.leftOut', { count })}</summary>
        <ul className="left-out">
          {all
            .flatMap(({ rows }) => rows)
            .map(({ file, line, text }, index) => (
              <li key={index} className="clip">
                {t('reading.leftOutRow', { file, line })} <code>{text}</code>
              </li>
            ))}
        </ul>
      </details>
    </Notice>
  );
}
