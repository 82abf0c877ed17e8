import { lazy, Suspense, type ReactNode } from 'react';
import type { JobSummary } from '../../core/api/contract/calls.ts';
import type { JobDetail } from '../../core/scheduler/types.ts';
import { formatBytes, formatNumber, formatPercent } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { BarChart, Card, Facts } from '../parts/display.tsx';
import { QueryCard } from './job-setup.tsx';
import { StageGraph } from './stages/stage-graph.tsx';
import { Timeline } from './timeline/timeline.tsx';

const Rates = lazy(() => import('./timeline/rates.tsx'));

function totals(job: JobSummary, { attempts }: JobDetail): [string, string][] {
  const tasks = { map: 0, sample: 0, reduce: 0, local: 0, backups: 0, lost: 0 };
  for (const { kind, state, local, backupOf } of attempts) {
    if (state === 'committed') tasks[kind]++;
    if (state === 'committed' && kind === 'map' && local) tasks.local++;
    if (state === 'lost') tasks.lost++;
    if (backupOf) tasks.backups++;
  }
  const amount = (records: number, bytes: number): string =>
    `${t('count.records', { count: records })} · ${formatBytes(bytes)}`;
  const ended: [string, string][] =
    job.tally && !job.runs
      ? [
          [t('totals.read'), amount(job.tally.recordsIn, job.tally.bytesIn)],
          [t('totals.written'), amount(job.tally.recordsOut, job.tally.bytesOut)],
        ]
      : [];
  return [
    ...ended,
    [
      t('totals.tasks'),
      job.runs || job.stages
        ? formatNumber(tasks.map + tasks.reduce)
        : t('totals.taskCounts', { maps: formatNumber(tasks.map), reduces: formatNumber(tasks.reduce) }),
    ],
    [
      t(job.stages ? 'stages.locality' : 'totals.locality'),
      tasks.map > 0 ? formatPercent(tasks.local / tasks.map) : '–',
    ],
    [t('totals.backups'), formatNumber(tasks.backups)],
    [t('totals.lost'), formatNumber(tasks.lost)],
  ];
}

function Tallies({ stats }: { stats: JobDetail['tally'] }): ReactNode {
  return (
    <>
      <Card title={t('job.counters')}>
        {stats.counters.length === 0 && <p className="muted">{t('job.noCounters')}</p>}
        <Facts facts={stats.counters.map(([name, value]) => [name, formatNumber(value)])} />
      </Card>
      <Card title={t('job.heavyKeys')}>
        <small>{t(stats.heavyKeys.length === 0 ? 'job.noHeavyKeys' : 'job.heavyKeysHint')}</small>
        <BarChart
          bars={stats.heavyKeys.map(({ key, values }) => ({
            name: key,
            value: values,
            text: formatNumber(values),
          }))}
        />
      </Card>
    </>
  );
}

export function HowItRan({ job, detail }: { job: JobSummary; detail: JobDetail }): ReactNode {
  const { attempts, rates, tally: stats } = detail;
  return (
    <>
      {job.stages && job.stages.length > 0 && (
        <StageGraph id={job.id} stages={job.stages} attempts={attempts} />
      )}
      {attempts.length > 0 ? (
        <Timeline attempts={attempts} ofRuns={Boolean(job.runs)} nowMs={rates.at(-1)?.atMs ?? 0} />
      ) : (
        <p className="card nothing">{t('timeline.none')}</p>
      )}
      <Suspense>{rates.length > 0 && <Rates samples={rates} />}</Suspense>
      <div className="thirds">
        <Card title={t('totals.title')}>
          <Facts facts={totals(job, detail)} />
        </Card>
        {job.stages ? <QueryCard id={job.id} /> : !job.runs && <Tallies stats={stats} />}
      </div>
    </>
  );
}
