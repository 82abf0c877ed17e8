import type { ReactNode } from 'react';
import type { JobSummary } from '../../core/api/contract/calls.ts';
import { pcName } from '../api/live.ts';
import { formatPercent } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { Badge } from '../parts/display.tsx';
import { useProgress } from './progress.tsx';
import { failedRunsOf } from './runs/run-states.ts';

export const JOB_TONES = { running: 'busy', succeeded: 'good', failed: 'bad', cancelled: 'plain' } as const;

export function JobBadge({ job }: { job: JobSummary }): ReactNode {
  const { id, state, runs } = job;
  const progress = useProgress(state === 'running' ? id : undefined);
  const failed = failedRunsOf(job);
  if (runs?.retriedAs) return <Badge tone="plain">{t('jobState.retried')}</Badge>;
  if (failed) return <Badge tone="bad">{t('jobState.runsFailed', failed)}</Badge>;
  return (
    <Badge tone={progress?.waiting ? 'warn' : JOB_TONES[state]}>
      {t(`jobState.${progress?.waiting ? 'waiting' : state}`)} {progress && formatPercent(progress.fraction)}
    </Badge>
  );
}

export function ownerText({ owner }: JobSummary): string {
  return t('job.ownerAt', { name: owner.name, pc: pcName(owner.pc) });
}

export function inputText({ title, files }: JobSummary['inputs'][number]): string {
  // An input always has a file, so none means that the caller may not read it.
  if (title === null && files === 0) return t('share.privateInput');
  return title ?? t('count.files', { count: files });
}

export function inputsText({ inputs, runs }: JobSummary): string {
  if (runs && inputs.length === 0) return t('count.values', { count: runs.total });
  return inputs.map(inputText).join(', ');
}
