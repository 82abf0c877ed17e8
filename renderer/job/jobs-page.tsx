import { History, Lock, Plus, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { JobSummary } from '../../core/api/contract/calls.ts';
import { call } from '../api/client.ts';
import { useLive, useLiveFigures } from '../api/live.ts';
import { formatDate, formatDuration } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { ConfirmButton } from '../parts/controls.tsx';
import { Empty } from '../parts/display.tsx';
import { ListPage, newestFirst } from '../parts/list-page.tsx';
import { canChange, jobName } from '../people/ownership.ts';
import { SampleButton } from '../workbench/files/drop-anywhere.tsx';
import { inputsText, JobBadge, ownerText } from './job-badge.tsx';

const STATES = ['running', 'waiting', 'succeeded', 'failed', 'cancelled'] as const;
type State = (typeof STATES)[number];

/** The filter matches a state by its command-line name and by its name in each language. */
const stateWords = (state: State): string[] => [
  state,
  ...['en', 'zh'].map((lng) => t(`jobState.${state}`, { lng })),
];

function ForgetJobs({ jobs }: { jobs: JobSummary[] }): ReactNode {
  const count = jobs.length;
  const results = jobs.filter(({ result }) => result !== null).length;
  return (
    <ConfirmButton
      icon={Trash2}
      question={t('job.forgetQuestion', { count })}
      consequence={results > 0 ? t('job.forgetKeeps', { count: results }) : t('job.forgetText')}
      answer={t('job.forget')}
      act={async () => {
        for (const { id } of jobs) await call('forgetJob', { id });
      }}
    >
      {t('job.forgetSeveral', { count })}
    </ConfirmButton>
  );
}

export function JobsPage(): ReactNode {
  const jobs = useLive((live) => live.jobs);
  const waiting = useLiveFigures(({ activity }) =>
    activity.jobs.flatMap((job) => (job.waiting ? job.id : [])).join(),
  );
  const stateOf = ({ id, state }: JobSummary): State =>
    state === 'running' && waiting.includes(id) ? 'waiting' : state;
  const [wanted, setWanted] = useState('');
  const stateFilter = (
    <select aria-label={t('job.state')} value={wanted} onChange={({ target }) => setWanted(target.value)}>
      <option value="">{t('job.anyState')}</option>
      {STATES.map((state) => (
        <option key={state} value={state}>
          {t(`jobState.${state}`)}
        </option>
      ))}
    </select>
  );
  const newJob = (
    <Link href="/new" className="button">
      <Plus />
      {t('nav.new')}
    </Link>
  );
  return (
    <ListPage
      title={t('nav.jobs')}
      tools={
        <>
          {stateFilter}
          {newJob}
        </>
      }
      keeps={(job) => !wanted || stateOf(job) === wanted}
      items={jobs}
      order={newestFirst}
      textOf={(job) =>
        [job.name, job.id, job.owner.name, inputsText(job), ...stateWords(stateOf(job))].join(' ')
      }
      headings={[
        t('job.job'),
        t('job.state'),
        t('job.input'),
        t('job.owner'),
        t('job.started'),
        t('job.took'),
      ]}
      numeric={[t('job.took')]}
      picking={{
        idOf: (job) => (canChange(job) && !job.hidden && job.state !== 'running' ? job.id : undefined),
        nameOf: jobName,
        actions: (picked) => <ForgetJobs jobs={picked} />,
      }}
      empty={
        <Empty icon={History} title={t('job.noneTitle')} text={t('job.noneText')}>
          <SampleButton />
          {newJob}
        </Empty>
      }
    >
      {(job, checkbox) => (
        <tr key={job.id}>
          {checkbox}
          <td>
            {job.hidden ? (
              <span className="row muted">
                <Lock />
                {t('share.privateJob')}
              </span>
            ) : (
              <Link href={`/jobs/${job.id}`}>{job.name}</Link>
            )}
          </td>
          <td>
            <JobBadge job={job} />
          </td>
          <td>{inputsText(job)}</td>
          <td>{ownerText(job)}</td>
          <td>{formatDate(job.at)}</td>
          <td className="numeric">{job.durationMs !== null && formatDuration(job.durationMs)}</td>
        </tr>
      )}
    </ListPage>
  );
}
