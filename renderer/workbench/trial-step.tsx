import { useEffect, useRef, type ReactNode } from 'react';
import type { Trial } from '../../core/api/contract/calls.ts';
import type { RunSummary } from '../../core/api/contract/run-calls.ts';
import { formatDuration } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { FailureCard } from '../job/failures/failure-card.tsx';
import { RunDetail } from '../job/runs/run-detail.tsx';
import { Card, Notice, RowsTable } from '../parts/display.tsx';

type SampleOutcome = Trial & { tookMs: number; isQuery: boolean };
export type TrialOutcome = SampleOutcome | { run: RunSummary };

function SampleTrial({ failure, log, mapped, reduced, tookMs, included, isQuery }: SampleOutcome): ReactNode {
  return (
    <>
      {!failure && included !== undefined && (
        <Notice tone={included ? 'good' : 'warn'}>
          {t(included ? 'trial.included' : 'trial.notIncluded')}
        </Notice>
      )}
      {failure ? (
        <FailureCard failure={failure} />
      ) : (
        <Card
          step={3}
          title={t('trial.title')}
          tools={<span className="muted">{t('trial.took', { time: formatDuration(tookMs) })}</span>}
        >
          {isQuery ? (
            <RowsTable label={t('job.result')} rows={reduced} />
          ) : (
            <div className="halves">
              {(
                [
                  ['map', mapped],
                  ['reduce', reduced],
                ] as const
              ).map(([phase, rows]) => (
                <div key={phase} className="stack">
                  <h3>{t(`trial.${phase}`)}</h3>
                  <RowsTable label={t(`trial.${phase}`)} rows={rows} />
                </div>
              ))}
            </div>
          )}
        </Card>
      )}
      {log && (
        <Card title={t('job.logs')}>
          <pre className="log" tabIndex={0}>
            {log}
          </pre>
        </Card>
      )}
    </>
  );
}

export function TrialStep({ tried }: { tried: TrialOutcome }): ReactNode {
  const place = useRef<HTMLDivElement>(null);
  useEffect(() => {
    place.current!.scrollIntoView({ block: 'nearest' });
  }, [tried]);
  return (
    <div ref={place} className="trial" aria-live="polite">
      {'run' in tried ? (
        <Card
          step={3}
          title={t('command.tried')}
          tools={<span className="muted">{t('command.triedHere')}</span>}
        >
          <RunDetail run={tried.run} />
        </Card>
      ) : (
        <SampleTrial {...tried} />
      )}
    </div>
  );
}
