import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useCall } from '../../api/client.ts';
import { t } from '../../i18n/index.ts';
import { RunDetail } from '../../job/runs/run-detail.tsx';
import { unfinishedCount } from '../../job/runs/run-states.ts';
import { Button } from '../../parts/controls.tsx';
import { Answered, Card } from '../../parts/display.tsx';
import { useDraft } from '../draft/draft-store.ts';
import type { Draft } from '../draft/draft.ts';

/** Takes the place of the data step while a draft retries a job, whose files or values cannot change. */
export function RetryStep({ id, failedRun }: NonNullable<Draft['retrying']>): ReactNode {
  const [, change] = useDraft();
  const job = useCall('job', { id });
  const run = useCall('runSummaries', failedRun === undefined ? null : { id, indexes: [failedRun] })
    .data?.[0];
  const tools = (
    <>
      <span className="grow" />
      <Link href={`/jobs/${id}`}>{t('map.openJob')}</Link>
      <Button look="quiet" act={() => change({ retrying: undefined })}>
        {t('command.runAll')}
      </Button>
    </>
  );
  return (
    <Card step={1} title={t('command.retrying')} tools={tools}>
      <Answered to={job}>
        {(found) => <p>{t('command.retryingText', { name: found.name, count: unfinishedCount(found) })}</p>}
      </Answered>
      {run && <RunDetail run={run} job={id} />}
    </Card>
  );
}
