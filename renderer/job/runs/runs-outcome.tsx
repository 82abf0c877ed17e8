import { Download, RotateCw, Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-hash-location';
import type { JobSummary } from '../../../core/api/contract/calls.ts';
import { call } from '../../api/client.ts';
import { useLive } from '../../api/live.ts';
import { usualDownload } from '../../data/dataset-actions.tsx';
import { problemText, t } from '../../i18n/index.ts';
import { Button } from '../../parts/controls.tsx';
import { ToneIcon } from '../../parts/display.tsx';
import { fixRuns } from '../../workbench/actions.ts';
import { JOB_TONES } from '../job-badge.tsx';
import { canRetry, failedRunsOf, unfinishedCount } from './run-states.ts';
import { canChange } from '../../people/ownership.ts';
import { ShareButton } from '../../people/share.tsx';

function outcomeText(job: JobSummary): string {
  const { total, succeeded } = job.runs!;
  if (job.failure && !failedRunsOf(job)) return problemText(job.failure);
  return succeeded === total
    ? t('runs.allSucceeded', { count: total })
    : t('runs.someSucceeded', { succeeded, count: total });
}

/** How a job of runs ended, and what can be done next. `failedRun` is shown beside the command that is to be fixed. */
export function RunsOutcome({
  job,
  failedRun,
}: {
  job: JobSummary;
  failedRun: number | undefined;
}): ReactNode {
  const result = useLive(({ datasets }) => datasets.find(({ id }) => id === job.result));
  const retry = async (): Promise<void> => navigate(`/jobs/${(await call('retry', { id: job.id })).id}`);
  const retries = canRetry(job) && canChange(job);
  return (
    <div className="card headline runs-outcome">
      <ToneIcon tone={JOB_TONES[job.state]} />
      <h2 className="grow">{outcomeText(job)}</h2>
      {retries && (
        <>
          <Button look="primary" icon={RotateCw} act={retry}>
            {t('runs.retry', { count: unfinishedCount(job) })}
          </Button>
          <Button icon={Wrench} act={() => fixRuns(job, failedRun)}>
            {t('runs.fix')}
          </Button>
        </>
      )}
      {result && <ShareButton dataset={result} />}
      {result && job.runs!.succeeded > 0 && (
        <a className={retries ? 'button' : 'button primary'} {...usualDownload(result)}>
          <Download />
          {result.files > 0 ? t('runs.saveFiles', { count: result.files }) : t('runs.saveTable')}
        </a>
      )}
    </div>
  );
}
