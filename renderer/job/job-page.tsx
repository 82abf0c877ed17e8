// The Jobs pages: the list of jobs, and one job's progress, result, failures, logs and timeline.
// This file is the page of one job.
import { Ban, Lock, Pencil, RotateCw, SearchX } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import useSWR from 'swr';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-hash-location';
import type { JobSummary } from '../../core/api/contract/calls.ts';
import type { JobDetail } from '../../core/scheduler/types.ts';
import { call, useCall } from '../api/client.ts';
import { useLive } from '../api/live.ts';
import { DatasetView } from '../data/dataset-view.tsx';
import { RenameIcon } from '../data/rename.tsx';
import { formatDate, formatDuration } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { Button, ConfirmButton, Segments } from '../parts/controls.tsx';
import { Answered, Empty, ErrorNotice, Loading, Notice, ToneIcon } from '../parts/display.tsx';
import { canChange, jobName } from '../people/ownership.ts';
import { editJob } from '../workbench/actions.ts';
import { Failures, SkipsNotice } from './failures/failures.tsx';
import { HowItRan } from './how-it-ran.tsx';
import { inputsText, JobBadge, ownerText } from './job-badge.tsx';
import { JobSetup, setupInBrief } from './job-setup.tsx';
import { LeftOutNotice } from './left-out.tsx';
import { Logs } from './logs.tsx';
import { PhaseBars, progressSentence, useProgress } from './progress.tsx';
import { RunsView } from './runs/runs-view.tsx';

/** A large job's detail is megabytes, so it is asked for less often. */
const refreshMs = (detail?: JobDetail): number => Math.max(400, (detail?.attempts.length ?? 0) / 10);

function Running({ job }: { job: JobSummary }): ReactNode {
  const progress = useProgress(job.id);
  return (
    <div className="card headline">
      <ToneIcon tone={progress?.waiting ? 'warn' : 'busy'} />
      <h2 className="grow">{progressSentence(job.name, progress)}</h2>
      {progress && <PhaseBars job={job} progress={progress} />}
      <Link href="/" className="button">
        {t('job.watch')}
      </Link>
    </div>
  );
}

/** The node starts such a job by itself, when a table is first used. Its result is kept with the table. */
const findsTypes = ({ stages }: JobSummary): boolean => stages?.[0]?.kind === 'type';

function JobActions({ job }: { job: JobSummary }): ReactNode {
  const { id, name } = job;
  if (job.state === 'running') {
    if (!canChange(job)) return null;
    return (
      <ConfirmButton
        icon={Ban}
        question={t('job.cancelQuestion', { name })}
        consequence={t(job.runs ? 'runs.cancelText' : 'job.cancelText')}
        answer={t('job.cancel')}
        act={() => call('cancel', { id })}
      >
        {t('job.cancel')}
      </ConfirmButton>
    );
  }
  if (findsTypes(job)) return null;
  return (
    <>
      <Button icon={Pencil} act={() => editJob(job)}>
        {t('job.edit')}
      </Button>
      <Button icon={RotateCw} act={async () => navigate(`/jobs/${(await call('runAgain', { id })).id}`)}>
        {t('job.again')}
      </Button>
    </>
  );
}

type Tab = 'runs' | 'result' | 'work' | 'logs' | 'setup';

/** The first is the one that opens. A query logs nothing, and each run of a command keeps what it printed. */
function tabsOf(job: JobSummary): Tab[] {
  const { runs, stages, state, result } = job;
  if (findsTypes(job)) return ['work', 'setup'];
  if (runs) return ['runs', ...(result ? (['result'] as const) : []), 'work', 'setup'];
  return [
    ...(state === 'succeeded' ? (['result'] as const) : []),
    'work',
    ...(stages ? [] : (['logs'] as const)),
    'setup',
  ];
}

function Job({ job, onRenamed }: { job: JobSummary; onRenamed: () => unknown }): ReactNode {
  const [picked, setPicked] = useState<Tab>();
  const tabs = tabsOf(job);
  const tab = picked && tabs.includes(picked) ? picked : tabs[0]!;
  const running = job.state === 'running';
  const detail = useSWR(
    tab === 'work' || tab === 'logs' ? ['jobDetail', job.id, job.state] : null,
    () => call('jobDetail', { id: job.id }),
    {
      refreshInterval: running ? refreshMs : 0,
      dedupingInterval: 0,
      keepPreviousData: true,
      revalidateOnFocus: false,
      errorRetryInterval: 500,
      shouldRetryOnError: running,
      // Comparing 50,000 attempts takes longer than drawing them.
      compare: Object.is,
    },
  );
  const about = [
    inputsText(job),
    ...setupInBrief(job),
    ownerText(job),
    formatDate(job.at),
    job.durationMs !== null && t('job.tookTime', { time: formatDuration(job.durationMs) }),
  ];
  const skipped = job.tally?.skipCount ?? 0;
  return (
    <div className={tab === 'work' || tab === 'setup' ? 'page' : 'page fills'}>
      <header className="row">
        <div className="grow">
          <div className="row">
            <h1 className="clip">{job.name}</h1>
            {canChange(job) && (
              <RenameIcon
                name={job.name}
                rename={(name) => call('renameJob', { id: job.id, name }).then(onRenamed)}
              />
            )}
            <JobBadge job={job} />
          </div>
          <p className="muted clip">{about.filter(Boolean).join(' · ')}</p>
        </div>
        <Segments
          label={t('job.show')}
          value={tab}
          choices={tabs.map((name) => [name, t(`job.${name}`)])}
          onChange={setPicked}
        />
        <JobActions job={job} />
      </header>
      {findsTypes(job) && <Notice tone="plain">{t('stages.typing')}</Notice>}
      {running && <Running job={job} />}
      {tab === 'work' && detail.data && <SkipsNotice job={job} detail={detail.data} />}
      {tab === 'work' && <Failures job={job} detail={detail.data} />}
      {tab === 'result' && skipped > 0 && (
        <Notice tone="warn" action={<Button act={() => setPicked('work')}>{t('job.seeSkipped')}</Button>}>
          {t('job.skipped', { count: skipped })}
        </Notice>
      )}
      {tab === 'result' && <LeftOutNotice job={job} />}
      {tab === 'runs' ? (
        <RunsView job={job} />
      ) : tab === 'result' ? (
        job.result ? (
          <DatasetView id={job.result} showsName />
        ) : (
          <Empty icon={SearchX} title={t('job.resultGone')} text={t('job.resultGoneText')} />
        )
      ) : tab === 'setup' ? (
        <JobSetup job={job} />
      ) : (
        // During a change of master, keep showing the last answer and not an error.
        <Answered to={detail.data ? { ...detail, error: undefined } : detail}>
          {(found) =>
            tab === 'work' ? <HowItRan job={job} detail={found} /> : <Logs name={job.name} detail={found} />
          }
        </Answered>
      )}
    </div>
  );
}

export function JobPage({ id }: { id: string }): ReactNode {
  const listed = useLive(({ jobs }) => jobs.find((other) => other.id === id));
  // The event stream leaves out old jobs, and may not yet have one that was just submitted.
  const asked = useCall('job', listed ? null : { id });
  const job = listed ?? asked.data;
  if (job?.hidden) {
    return (
      <Empty icon={Lock} title={jobName(job)} text={t('share.privateJobText')}>
        <JobBadge job={job} />
      </Empty>
    );
  }
  if (job) return <Job key={job.id} job={job} onRenamed={() => asked.mutate()} />;
  return <div className="page">{asked.error ? <ErrorNotice error={asked.error} /> : <Loading />}</div>;
}
