// This folder shows a command's runs: their grid, one run's output, and what to do about those that failed.
// This file is the Runs tab of a job's page.
import { ArrowRight, ChevronLeft, ChevronRight, RotateCw, SearchX } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import useSWR from 'swr';
import { Link } from 'wouter';
import type { JobSummary } from '../../../core/api/contract/calls.ts';
import type { RunsOverview } from '../../../core/api/contract/run-calls.ts';
import { call, useCall } from '../../api/client.ts';
import { formatDuration, formatNumber, formatPercent } from '../../i18n/format.ts';
import { t } from '../../i18n/index.ts';
import { Button } from '../../parts/controls.tsx';
import { Answered, Card, Empty } from '../../parts/display.tsx';
import { useDebounced } from '../../parts/hooks.ts';
import { Failures } from '../failures/failures.tsx';
import { RunDetail } from './run-detail.tsx';
import { RunGrid } from './run-grid.tsx';
import { RunList } from './run-list.tsx';
import { countStates, hasEnded, nextFailed, stateAt, stateKey, type RunState } from './run-states.ts';
import { RunsNews } from './runs-news.tsx';
import { RunsOutcome } from './runs-outcome.tsx';

const REFRESH_MS = 500;
/** A held arrow key passes many runs, and only the last is worth asking for. */
const MOVING_MS = 60;

const SYMBOLS: Record<RunState, string> = { succeeded: '✓', failed: '×', running: '', waiting: '' };

function Legend({ counts, jobRuns }: { counts: Record<RunState, number>; jobRuns: boolean }): ReactNode {
  const shown = (Object.keys(counts) as RunState[]).filter((state) => jobRuns || counts[state] > 0);
  return (
    <div className="legend grow">
      {shown.map((state) => (
        <span key={state}>
          <i className={`swatch run-${state}`} aria-hidden>
            {SYMBOLS[state]}
          </i>
          {t(stateKey(state, jobRuns))} <b className="number">{formatNumber(counts[state])}</b>
        </span>
      ))}
    </div>
  );
}

function EndedRun({ job, index }: { job: string; index: number }): ReactNode {
  const indexes = [useDebounced(index, MOVING_MS)];
  return (
    <Answered to={useCall('runSummaries', { id: job, indexes }, { keepPreviousData: true })}>
      {([run]) => run && <RunDetail key={run.index} run={run} job={job} />}
    </Answered>
  );
}

function workText({ workMs, repeatedMs }: RunsOverview): string {
  const time = formatDuration(workMs);
  if (repeatedMs === 0) return t('runs.work', { time });
  return t('runs.workRepeated', {
    time,
    repeated: formatDuration(repeatedMs),
    percent: formatPercent(repeatedMs / workMs),
  });
}

function Runs({ job, overview }: { job: JobSummary; overview: RunsOverview }): ReactNode {
  const { states } = overview;
  const jobRuns = job.state === 'running';
  const counts = useMemo(() => countStates(states), [states]);
  const [picked, setPicked] = useState<number>();
  // Until the user picks one, the run on show is the one that most needs a look.
  const selected = picked ?? Math.max(0, states.indexOf('f'));
  const state = stateAt(states, selected);
  const title = t('runs.numbered', { number: selected + 1, total: states.length });
  const failedRun = state === 'failed' ? selected : states.indexOf('f');
  const goTo = (number: number): void =>
    setPicked(Math.min(states.length, Math.max(1, Math.floor(number))) - 1);
  const tools = (
    <>
      <span className="grow" />
      <input
        type="number"
        min={1}
        max={states.length}
        aria-label={t('runs.goTo')}
        placeholder={t('runs.goTo')}
        onChange={({ target }) => target.value && goTo(Number(target.value))}
      />
    </>
  );
  return (
    <>
      {!jobRuns && <RunsOutcome job={job} failedRun={failedRun < 0 ? undefined : failedRun} />}
      {!jobRuns && <RunsNews job={job.id} onSelect={setPicked} />}
      <div className="runs-view">
        <section className="card" aria-label={t('runs.title')}>
          <div className="row wraps">
            <Legend counts={counts} jobRuns={jobRuns} />
            {counts.failed > 0 && (
              <>
                <Button
                  look="quiet"
                  className="slim"
                  icon={ChevronLeft}
                  aria-label={t('runs.previousFailed')}
                  act={() => setPicked(nextFailed(states, selected, -1))}
                />
                <Button look="quiet" className="slim" act={() => setPicked(nextFailed(states, selected, 1))}>
                  {t('runs.nextFailed')}
                  <ChevronRight />
                </Button>
              </>
            )}
          </div>
          <RunGrid
            states={states}
            selected={selected}
            description={`${title}: ${t(stateKey(state, jobRuns))}`}
            onSelect={setPicked}
          />
          <RunList
            job={job.id}
            states={states}
            failedCount={counts.failed}
            selected={selected}
            onSelect={setPicked}
          />
          <footer className="row wraps">
            <small className="grow">{counts.succeeded + counts.failed > 0 && workText(overview)}</small>
            {job.runs!.retryOf && <Link href={`/jobs/${job.runs!.retryOf}`}>{t('runs.earlier')}</Link>}
          </footer>
        </section>
        <Card title={title} className="run-panel" tools={tools}>
          {hasEnded(state) ? (
            <EndedRun job={job.id} index={selected} />
          ) : (
            <p className="nothing">
              {t(!jobRuns ? 'runs.neverRan' : state === 'running' ? 'runs.isRunning' : 'runs.isWaiting')}
            </p>
          )}
        </Card>
      </div>
    </>
  );
}

/** A job with no result has no runs to show either. */
function NoRuns({ job }: { job: JobSummary }): ReactNode {
  const { retriedAs, succeeded, failed } = job.runs!;
  if (retriedAs) {
    return (
      <Empty icon={RotateCw} title={t('runs.retried')} text={t('runs.retriedText')}>
        <Link className="button primary" href={`/jobs/${retriedAs}`}>
          <ArrowRight />
          {t('runs.openRetry')}
        </Link>
      </Empty>
    );
  }
  if (job.failure && succeeded + failed === 0) return <Failures job={job} detail={undefined} />;
  return <Empty icon={SearchX} title={t('job.resultGone')} text={t('job.resultGoneText')} />;
}

export function RunsView({ job }: { job: JobSummary }): ReactNode {
  const running = job.state === 'running';
  const isKept = running || job.result !== null;
  const overview = useSWR(isKept ? ['runs', job.id, job.state] : null, () => call('runs', { id: job.id }), {
    refreshInterval: running ? REFRESH_MS : 0,
    dedupingInterval: 0,
    keepPreviousData: true,
    revalidateOnFocus: false,
    errorRetryInterval: REFRESH_MS,
    shouldRetryOnError: running,
  });
  if (!isKept) return <NoRuns job={job} />;
  return (
    // A job that is starting, or whose master is changing, has no answer for a moment.
    <Answered to={running ? { ...overview, error: undefined } : overview}>
      {(found) =>
        found.states ? <Runs job={job} overview={found} /> : <p className="card nothing">{t('runs.none')}</p>
      }
    </Answered>
  );
}
