import { useMemo, type ReactNode } from 'react';
import type { RunSummary } from '../../../core/api/contract/run-calls.ts';
import { useCall } from '../../api/client.ts';
import { formatDuration, formatNumber } from '../../i18n/format.ts';
import { problemText, t } from '../../i18n/index.ts';
import { ToneIcon } from '../../parts/display.tsx';
import { listedRuns, stateOf } from './run-states.ts';

const LISTED_MAX = 50;

/** A failed run's last words say more than its exit code. */
function gistOf({ failure, errors, output }: RunSummary): string {
  if (!failure) return output.trim().split('\n', 1)[0]!;
  return errors.trim().split('\n').at(-1) || problemText(failure);
}

interface Props {
  job: string;
  states: string;
  failedCount: number;
  selected: number;
  onSelect(this: void, index: number): void;
}

/** Gives names to the cells that matter most. */
export function RunList({ job, states, failedCount, selected, onSelect }: Props): ReactNode {
  const indexes = useMemo(() => listedRuns(states, LISTED_MAX), [states]);
  const runs = useCall('runSummaries', indexes.length > 0 ? { id: job, indexes } : null, {
    keepPreviousData: true,
  }).data;
  if (!runs?.length) return null;
  const isAll = states.length <= LISTED_MAX;
  const title = isAll
    ? t('runs.ended')
    : t(failedCount > LISTED_MAX ? 'runs.firstFailed' : 'runs.failedOnes', { number: LISTED_MAX });
  return (
    <>
      <h3 className={isAll ? 'unseen' : undefined}>{title}</h3>
      <ul className="rows run-list" aria-label={title}>
        {runs.map((run) => (
          <li key={run.index}>
            <button type="button" aria-pressed={run.index === selected} onClick={() => onSelect(run.index)}>
              <span className="muted number right">{formatNumber(run.index + 1)}</span>
              <ToneIcon tone={run.failure ? 'bad' : 'good'} />
              <span className="clip">{run.label}</span>
              <span className="unseen">{t(`runState.${stateOf(run)}`)}</span>
              <span className="clip muted">{gistOf(run)}</span>
              <span className="muted number right">{formatDuration(run.seconds * 1000)}</span>
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}
