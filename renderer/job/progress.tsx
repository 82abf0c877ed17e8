import type { ReactNode } from 'react';
import type { JobSummary } from '../../core/api/contract/calls.ts';
import type { JobProgress, PhaseProgress } from '../../core/scheduler/types.ts';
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

interface Part extends Pick<PhaseProgress, 'done' | 'total' | 'fraction'> {
  title: string;
  colour: Phase | 'accent';
}

function partsOf(job: JobSummary, progress: JobProgress): Part[] {
  const { stages, map } = progress;
  if (stages) {
    const done = stages.filter((stage) => stage.done === stage.total).length;
    return [
      {
        title: t('stages.title'),
        colour: 'accent',
        done,
        total: stages.length,
        fraction: done / stages.length,
      },
      { title: t('totals.tasks'), colour: 'accent', ...map },
    ];
  }
  // A command's runs are counted as its map phase.
  return PHASES.filter((phase) => progress[phase].total > 0).map((phase) => ({
    title: job.runs ? t('runs.title') : t(`phase.${phase}`),
    colour: phase,
    ...progress[phase],
  }));
}

export function PhaseBars({ job, progress }: { job: JobSummary; progress: JobProgress }): ReactNode {
  return (
    <div className="phases">
      {partsOf(job, progress).map(({ title, colour, done, total, fraction }) => (
        <div key={title}>
          <b>{title}</b>
          <span className="number muted">
            {formatNumber(done)}/{formatNumber(total)}
          </span>
          <Bar label={title} fraction={fraction} colour={colour} />
        </div>
      ))}
    </div>
  );
}
