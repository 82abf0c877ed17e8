import { ScrollText } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { JobDetail } from '../../core/scheduler/types.ts';
import { pcName } from '../api/live.ts';
import { t } from '../i18n/index.ts';
import { Button } from '../parts/controls.tsx';
import { Empty } from '../parts/display.tsx';

const PAGE_LOGS = 30;

export function Logs({ detail: { logs, attempts } }: { detail: JobDetail }): ReactNode {
  const [shown, setShown] = useState(PAGE_LOGS);
  if (logs.length === 0) {
    return (
      <div className="card">
        <Empty icon={ScrollText} title={t('job.noLogs')} text={t('job.noLogsText')} />
      </div>
    );
  }
  return (
    <div className="card">
      {logs.slice(0, shown).map(({ attempt, node, text }, index) => {
        const record = attempts.find(({ id }) => id === attempt);
        return (
          <figure key={index} className="quote">
            <figcaption>
              <b>{record && t(`task.${record.kind}`, { number: record.task })}</b> {pcName(node)}
            </figcaption>
            <pre className="log" tabIndex={0}>
              {text}
            </pre>
          </figure>
        );
      })}
      {logs.length > shown && <Button act={() => setShown(shown + PAGE_LOGS)}>{t('common.showMore')}</Button>}
    </div>
  );
}
