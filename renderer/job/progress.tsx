import type { ReactNode } from 'react';
import type { JobSummary } from '../../core/api/contract/calls.ts';
import type { JobProgress } from '../../core/scheduler/types.ts';
import { useLiveFigures } from '../api/live.ts';
import { formatNumber, formatPercent, formatTimeLeft } from '../i18n/format.ts';
import { problemText, t } from '../i18n/index.ts';
import { Bar } from '../parts/display.tsx';
import { useDebounced } from '../parts/hooks.ts';

/** A wait is shown only once it has lasted this long, since a healthy job has short waits all the time. */
const WAIT_MS_MIN = 1000;

const PHASES = ['map', 'shuffle', 'reduce'] as const;
type Phase = (typeof PHASES)[number];

export function useProgress(id: string | undefined): JobProgress | undefined {
  const progress = useLiveFigures(({ activity }) => activity.jobs.find((job) => job.id === id));
  const waits = Boolean(progress?.waiting);
  const hasWaited = useDebounced(waits, WAIT_MS_MIN);
  return progress && waits && !hasWaited ? { ...progress, waiting: null } : progress;
}

export function progressSentence(name: string, progress: JobProgress | undefined): string {
  if (!progress) return t('progress.starting', { name });
  const percent = formatPercent(progress.fraction);
  if (progress.waiting)
    return t('progress.waiting', { name, percent, reason: problemText(progress.waiting) });
  if (progress.remainingMs === null) return t('progress.running', { name, percent });
  return t('progress.runningFor', { name, percent, left: formatTimeLeft(progress.remainingMs) });
}

export function PhaseBars({ job, progress }: { job: JobSummary; progress: JobProgress }): ReactNode {
  // A command's runs are counted as its map phase.
  const titleOf = (phase: Phase): string => (job.runs ? t('runs.title') : t(`phase.${phase}`));
  return (
    <div className="phases">
      {PHASES.filter((phase) => progress[phase].total > 0).map((phase) => (
        <div key={phase}>
          <b>{titleOf(phase)}</b>
          <span className="number muted">
            {formatNumber(progress[phase].done)}/{formatNumber(progress[phase].total)}
          </span>
          <Bar label={titleOf(phase)} fraction={progress[phase].fraction} colour={phase} />
        </div>
      ))}
    </div>
  );
}
